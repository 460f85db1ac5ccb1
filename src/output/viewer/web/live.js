// Fetches the frames of a run that is going on, and passes on its buttons.

import { byId } from "./dom.js";
import { Reader } from "./reel.js";

/** In the order of `feed.rs`. */
const STATUSES = ["Live", "Paused", "Stopped", "Ended"];
const POLL_MILLISECONDS = 25;

/**
 * Follows the run to its end, and leaves the page as a recording of it.
 * @param {import("./reel.js").Reel} reel
 * @param {import("./player.js").Player} player
 * @param {() => void} onFrames
 */
export async function followRun(reel, player, onFrames) {
  const [label, stop] = [byId("status", HTMLElement), byId("stop", HTMLButtonElement)];
  let status = "Live";
  // A press that fails shows as a lost connection at the next poll.
  /** @param {string} button */
  const press = (button) => void fetch(button, { method: "POST" }).catch(() => {});
  player.toggleRun = () => press(status === "Paused" ? "resume" : "pause");
  stop.addEventListener("click", () => press("stop"));
  [stop.hidden, player.speed.hidden] = [false, true];

  for (let next = 0; status !== "Ended"; ) {
    const bytes = await fetch(`frames/${next}`).then((reply) => (reply.ok ? reply.arrayBuffer() : null)).catch(() => null);
    if (!bytes) {
      label.textContent = "Connection lost";
      break;
    }
    const reader = new Reader(new Uint8Array(bytes));
    [status, next] = [STATUSES[reader.byte()], reader.number()];
    if (reel.extend(reader)) onFrames();
    label.textContent = status;
    player.isPlaying = status === "Live";
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }

  player.advance(0);
  [player.toggleRun, player.isPlaying] = [undefined, false];
  [stop.hidden, player.speed.hidden] = [true, false];
  player.offerSpeeds();
}
