// The time on show, and the controls that move it.

import { append, byId } from "./dom.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 50];

export class Player {
  button = byId("play", HTMLButtonElement);
  scrubber = byId("scrubber", HTMLInputElement);
  speed = byId("speed", HTMLSelectElement);
  clock = byId("clock", HTMLElement);
  isPlaying = true;
  /** While a run is live, the button is its own. @type {(() => void) | undefined} */ toggleRun;
  /** Whether the newest frame of a live run is kept on show. */ isAtHead = true;

  /** @param {import("./reel.js").Reel} reel */
  constructor(reel) {
    this.reel = reel;
    this.time = reel.start;
    this.offerSpeeds();
    this.button.addEventListener("click", () => this.toggle());
    this.scrubber.addEventListener("input", () => this.seek(this.scrubber.valueAsNumber));
    addEventListener("keydown", (event) => {
      if (event.target instanceof HTMLSelectElement) return;
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) this.seek(reel.frames[reel.indexAt(this.time) + step]?.time ?? this.time);
      else if (event.key === " " && !(event.target instanceof HTMLButtonElement)) this.toggle();
      else return;
      event.preventDefault();
    });
  }

  /** A run of milliseconds or of days also gets a speed that plays it in seconds. */
  offerSpeeds() {
    const length = this.reel.end - this.reel.start;
    const isExtreme = length > 0 && (length < 0.5 || length > 1000);
    const chosen = isExtreme ? Number(`1e${Math.round(Math.log10(length / 20))}`) : 1;
    this.speed.replaceChildren();
    for (const speed of [...new Set([...SPEEDS, chosen])].sort((a, b) => a - b)) {
      Object.assign(append(this.speed, "option", "", `${speed}×`), { value: speed, selected: speed === chosen });
    }
  }

  toggle() {
    if (this.toggleRun) {
      this.isAtHead = true;
      return this.toggleRun();
    }
    this.isPlaying = !this.isPlaying;
    if (this.isPlaying && this.time >= this.reel.end) this.time = this.reel.start;
  }

  /** @param {number} time */
  seek(time) {
    this.time = Math.max(this.reel.start, Math.min(this.reel.end, time));
    this.isAtHead = this.reel.end - this.time <= 0.005 * (this.reel.end - this.reel.start);
    if (!this.toggleRun) this.isPlaying = false;
  }

  /** @param {number} seconds By the wall clock, since the last call. */
  advance(seconds) {
    const { start, end } = this.reel;
    if (this.toggleRun) {
      if (this.isAtHead) this.time = end;
    } else if (this.isPlaying) {
      this.time += seconds * Number(this.speed.value);
      this.isPlaying = this.time < end;
    }
    this.time = Math.max(start, Math.min(end, this.time));

    const label = this.isPlaying ? "Pause" : "Play";
    const decimals = Math.max(0, Math.min(12, 3 - Math.floor(Math.log10(end - start || 10))));
    const clock = `${this.time.toFixed(decimals)} / ${end.toFixed(decimals)} s`;
    if (this.button.ariaLabel !== label) this.button.ariaLabel = label;
    if (this.clock.textContent === clock) return;
    this.clock.textContent = clock;
    this.clock.style.minWidth = `${2 * end.toFixed(decimals).length + 2}ch`;
    Object.assign(this.scrubber, { min: start, max: end, value: this.time });
  }
}
