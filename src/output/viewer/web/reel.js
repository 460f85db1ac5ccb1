// The frames of a run, as `page.rs` and `frame.rs` write them.

import { History } from "./codec.js";
import { readPicture } from "./picture.js";

/**
 * @typedef {object} Frame
 * @property {boolean} isKey
 * @property {number} time
 * @property {number[]} low The lowest corner of what the camera frames, or NaN.
 * @property {number[]} high
 * @property {number[]} signals
 * @property {Uint8Array} code
 */

/** A live page forgets its oldest frames past this many bytes. */
const MOST_BYTES = 100e6;
/** @param {Frame} frame */
const sizeOf = (frame) => 500 + 8 * frame.signals.length + frame.code.length;

export class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  byte() { return this.bytes[this.at++]; }
  count() { return this.view.getUint32((this.at += 4) - 4, true); }
  number() { return this.view.getFloat64((this.at += 8) - 8, true); }
  /** @param {number} length */
  numbers(length) { return Array.from({ length }, () => this.number()); }
  text() { return new TextDecoder().decode(this.counted()); }
  counted() {
    const length = this.count();
    return this.bytes.subarray(this.at, (this.at += length));
  }
}

export class Reel {
  /** @type {Frame[]} */ frames = [];
  size = 0;
  history = new History();
  /** The frame that `history` holds. @type {Frame | undefined} */ decoded;
  /** The last two that were asked for. @type {Map<Frame, import("./picture.js").Picture>} */ pictures = new Map();

  /** @param {Reader} reader */
  constructor(reader) {
    this.isLive = reader.byte() === 1;
    this.title = reader.text();
    this.signals = Array.from({ length: reader.count() }, () => ({ name: reader.text(), width: reader.count() }));
    this.extend(reader);
  }

  get start() { return this.frames[0]?.time ?? 0; }
  get end() { return this.frames.at(-1)?.time ?? 0; }

  /** Takes the rest of `reader` as frames, and says whether there were any. @param {Reader} reader */
  extend(reader) {
    const scalars = this.signals.reduce((sum, signal) => sum + signal.width, 0);
    const hasFrames = reader.at < reader.bytes.length;
    while (reader.at < reader.bytes.length) {
      const [isKey, time] = [reader.byte() === 1, reader.number()];
      const [low, high, signals] = [reader.numbers(3), reader.numbers(3), reader.numbers(scalars)];
      const frame = { isKey, time, low, high, signals, code: reader.counted() };
      while (this.frames.length > 0 && this.end >= time) this.forget(this.frames.length - 1, 1);
      this.frames.push(frame);
      this.size += sizeOf(frame);
    }
    while (this.isLive && this.size > MOST_BYTES) {
      const key = this.frames.findIndex((frame, index) => index > 0 && frame.isKey);
      if (key < 0) break;
      this.forget(0, key);
    }
    return hasFrames;
  }

  /** @param {number} first @param {number} count */
  forget(first, count) {
    for (const frame of this.frames.splice(first, count)) this.size -= sizeOf(frame);
  }

  /** The last frame that is not after `time`, but for rounding. @param {number} time */
  indexAt(time) {
    const latest = time + 1e-9 * (this.end - this.start);
    let [low, high] = [0, this.frames.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.frames[middle].time <= latest) low = middle;
      else high = middle;
    }
    return low;
  }

  /** @param {number} index */
  picture(index) {
    const known = this.pictures.get(this.frames[index]);
    if (known) return known;
    let from = index;
    while (from > 0 && !this.frames[from].isKey && this.frames[from] !== this.decoded) from--;
    if (this.frames[from] === this.decoded) from++;
    else this.history = new History();
    for (; from <= index; from++) this.history.decode(this.frames[from].code);
    this.decoded = this.frames[index];
    const picture = readPicture(this.history.values);
    this.pictures = new Map([...this.pictures].slice(-1)).set(this.decoded, picture);
    return picture;
  }
}
