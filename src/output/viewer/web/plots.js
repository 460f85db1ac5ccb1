// A plot of each signal against time, with a cursor that all of them share.

import { append, brief, matchScreen } from "./dom.js";

const COLOURS = ["#58b0ff", "#ffa94d", "#69db7c", "#f783ac", "#b197fc", "#ffe066"];
/** The room around the axes, in pixels. The cursor's top and bottom are in `page.css`. */
const [LEFT, RIGHT, TOP, BOTTOM] = [56, 22, 8, 22];

/** Round numbers in a range, with their labels. @param {number} low @param {number} high @param {number} most */
function ticks(low, high, most) {
  const rough = (high - low) / Math.max(2, most);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 50) || 0;
  return Array.from({ length }, (_, index) => {
    const value = (first + index) * step;
    return { value, label: brief(value, Math.ceil(Math.log10(Math.abs(first + index) + 1)) + 1) };
  });
}

export class Plot {
  /**
   * @param {HTMLElement} parent
   * @param {import("./reel.js").Reel} reel
   * @param {{name: string, width: number}} signal
   * @param {number} first The index of the signal's first scalar in a frame.
   * @param {(time: number) => void} seek
   */
  constructor(parent, reel, { name, width }, first, seek) {
    this.reel = reel;
    this.first = first;
    this.width = width;
    const figure = append(parent, "figure");
    const caption = append(figure, "figcaption");
    append(caption, "span", "name", name);
    this.readings = COLOURS.slice(0, width).map((colour) => {
      const reading = append(caption, "span", "reading");
      reading.style.color = colour;
      return reading;
    });
    if (width > COLOURS.length) append(caption, "span", "", `and ${width - COLOURS.length} more`);
    const chart = append(figure, "div", "chart");
    this.canvas = append(chart, "canvas");
    this.cursor = append(chart, "div", "cursor");

    /** @param {PointerEvent} event */
    const drag = (event) => {
      if (event.buttons !== 1) return;
      chart.setPointerCapture(event.pointerId);
      const part = (event.clientX - chart.getBoundingClientRect().left - LEFT) / (chart.clientWidth - LEFT - RIGHT);
      seek(reel.start + part * (reel.end - reel.start));
    };
    chart.addEventListener("pointerdown", drag);
    chart.addEventListener("pointermove", drag);
    new ResizeObserver(() => this.draw()).observe(chart);
  }

  /** How far through the run a time is. @param {number} time */
  part(time) {
    return (time - this.reel.start) / (this.reel.end - this.reel.start || 1);
  }

  /** @param {import("./reel.js").Frame} frame */
  point(frame) {
    this.cursor.style.left = `calc(${LEFT}px + ${this.part(frame.time)} * (100% - ${LEFT + RIGHT}px))`;
    this.readings.forEach((reading, index) => {
      const label = this.width > 1 ? `[${index}] ` : "";
      reading.textContent = label + brief(frame.signals[this.first + index]);
      // A reading that never narrows keeps its neighbours still.
      reading.style.minWidth = `${Math.max(parseFloat(reading.style.minWidth) || 0, 0.9 * reading.textContent.length)}ch`;
    });
  }

  range() {
    let [low, high] = [Infinity, -Infinity];
    for (const { signals } of this.reel.frames) {
      for (let index = this.first; index < this.first + this.width; index++) {
        if (!Number.isFinite(signals[index])) continue;
        low = Math.min(low, signals[index]);
        high = Math.max(high, signals[index]);
      }
    }
    if (low > high) return [-1, 1];
    const margin = high - low > 1e-12 * Math.abs(high) ? 0.06 * (high - low) : 0.1 * Math.abs(high) || 1;
    return [low - margin, high + margin];
  }

  draw() {
    const { canvas, reel } = this;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    matchScreen(canvas);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    const [width, height] = [canvas.clientWidth - LEFT - RIGHT, canvas.clientHeight - TOP - BOTTOM];
    const [low, high] = this.range();
    /** @param {number} time */
    const xOf = (time) => LEFT + width * this.part(time);
    /** @param {number} value */
    const yOf = (value) => TOP + (height * (high - value)) / (high - low);

    /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} textAlign */
    const label = (text, x, y, textAlign) => {
      Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle", fillStyle: "#8e9bad", textAlign });
      pen.fillText(text, x, y, LEFT - 8);
      pen.fillStyle = "#252f3d";
    };
    for (const tick of ticks(low, high, Math.max(4, height / 36))) {
      label(tick.label, LEFT - 6, yOf(tick.value), "right");
      pen.fillRect(LEFT, Math.round(yOf(tick.value)), width, 1);
    }
    for (const tick of ticks(reel.start, reel.end, width / 46)) {
      label(`${tick.label} s`, xOf(tick.value), TOP + height + 12, "center");
      pen.fillRect(Math.round(xOf(tick.value)), TOP, 1, height);
    }

    Object.assign(pen, { lineWidth: 1.5, lineJoin: "round", lineCap: "round" });
    for (let index = 0; index < this.width; index++) {
      pen.strokeStyle = COLOURS[index % COLOURS.length];
      pen.beginPath();
      // Within one column of pixels, only a new extreme adds anything.
      let [column, top, bottom] = [NaN, 0, 0];
      for (const { time, signals } of reel.frames) {
        const [x, y] = [xOf(time), yOf(signals[this.first + index])];
        if (!Number.isFinite(y)) {
          column = NaN;
          continue;
        }
        if (Number.isNaN(column)) pen.moveTo(x, y);
        if (Math.floor(2 * x) !== column) [column, top, bottom] = [Math.floor(2 * x), Infinity, -Infinity];
        if (y < top || y > bottom) pen.lineTo(x, y);
        [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
      }
      pen.stroke();
    }
  }
}
