// Starts the page, and redraws whatever has changed.

import { blend } from "./blend.js";
import { Camera } from "./camera.js";
import { brief, byId } from "./dom.js";
import { Hud } from "./hud.js";
import { followRun } from "./live.js";
import { Player } from "./player.js";
import { Plot } from "./plots.js";
import { Reader, Reel } from "./reel.js";
import { gridSpacing, Renderer } from "./renderer.js";
import { mix } from "./vector.js";

/** A live page draws its plots again at most this often, in milliseconds. */
const PLOT_PERIOD = 100;

function embeddedData() {
  const text = atob(byId("data", HTMLElement).textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

const reel = new Reel(new Reader(embeddedData()));
const [canvas, status, follow] = [byId("view", HTMLCanvasElement), byId("status", HTMLElement), byId("follow", HTMLElement)];
const player = new Player(reel);
const hud = new Hud(byId("hud", HTMLElement));
const camera = new Camera(canvas, () => (isViewStale = true));
let scalars = 0;
const plots = reel.signals.map((signal) => {
  const first = (scalars += signal.width) - signal.width;
  return new Plot(byId("plots", HTMLElement), reel, signal, first, (time) => player.seek(time));
});

let [isViewStale, isHudStale, arePlotsStale, hasNewFrames] = [true, true, true, true];
let [lastPlot, lastTick, lastPart] = [-Infinity, NaN, 0];
/** @type {Renderer | undefined} */ let renderer;
/** @type {{frame: import("./reel.js").Frame, picture: import("./picture.js").Picture} | undefined} */ let shown;

/** @param {import("./picture.js").Picture} picture @param {number} index @param {number} part Of the way to the next frame. */
function drawScene({ shapes }, index, part) {
  const gl = canvas.getContext("webgl2", { stencil: true });
  if (!gl) status.textContent = "This browser has no WebGL2, which the 3-D view needs";
  if (!gl || gl.isContextLost() || canvas.clientHeight === 0) return;
  const aspect = canvas.clientWidth / canvas.clientHeight;
  const view = camera.view(reel.frames, index, aspect);
  if (part > 0) {
    shapes = blend(shapes, reel.picture(index + 1).shapes, part);
    view.target = mix(view.target, camera.view(reel.frames, index + 1, aspect).target, part);
  }
  (renderer ??= new Renderer(canvas, gl)).draw(shapes, view);
  byId("grid", HTMLElement).textContent = `Grid ${brief(gridSpacing(view.distance))} m`;
  follow.ariaPressed = String(camera.follows);
}

/** @param {number} now */
function tick(now) {
  requestAnimationFrame(tick);
  // A tab that was hidden goes on from where it was.
  player.advance(Math.min((now - lastTick) / 1000 || 0, 0.5));
  lastTick = now;
  const index = reel.indexAt(player.time);
  const frame = reel.frames[index];
  if (!frame) return;

  if (frame !== shown?.frame) {
    shown = { frame, picture: reel.picture(index) };
    isViewStale = true;
    if (shown.picture.hasShapes) document.body.classList.add("has-shapes");
    if (shown.picture.rows.length > 1) document.body.classList.add("has-hud");
  }
  if (hasNewFrames) {
    [hasNewFrames, arePlotsStale, isViewStale] = [false, true, true];
    camera.survey(reel.frames, shown.picture.shapes.length);
  }
  if (arePlotsStale && now - lastPlot >= PLOT_PERIOD) {
    [arePlotsStale, lastPlot] = [false, now];
    for (const plot of plots) plot.draw();
  }
  // A page that stands still shows only what was computed.
  const next = player.isPlaying && !player.toggleRun && reel.frames[index + 1];
  const part = next ? Math.max(0, (player.time - frame.time) / (next.time - frame.time)) : 0;
  [isViewStale, lastPart] = [isViewStale || part !== lastPart, part];
  if (isViewStale) {
    if (document.body.classList.contains("has-shapes")) drawScene(shown.picture, index, part);
    for (const plot of plots) plot.point(frame);
  }
  if (isViewStale || isHudStale) isHudStale = hud.draw(shown.picture);
  isViewStale = false;
}

document.title = byId("title", HTMLElement).textContent = reel.title;
follow.addEventListener("click", () => {
  [camera.wantsToFollow, isViewStale] = [!camera.follows, true];
});
byId("fit", HTMLElement).addEventListener("click", () => {
  camera.reset();
  isViewStale = true;
});
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => ([renderer, isViewStale] = [undefined, true]));
new ResizeObserver(() => (isViewStale = true)).observe(canvas);
if (reel.isLive) followRun(reel, player, () => (hasNewFrames = true));
else if (reel.frames.length === 0) status.textContent = "The run ended before its first frame";
requestAnimationFrame(tick);
