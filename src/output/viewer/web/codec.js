// Decodes tracks of integers, as `codec.rs` describes.

/** The memory of a decoder. A new one starts at a key frame. */
export class History {
  /** @type {number[][]} */ values = [];
  /** @type {number[][]} */ rates = [];

  /** Moves `values` on by a frame. @param {Uint8Array} bytes */
  decode(bytes) {
    let [nibbles, zeros] = [0, 0];
    // The numbers pass 32 bits, so there is no shifting them.
    const unsigned = () => {
      for (let number = 0, weight = 1; ; weight *= 8) {
        const nibble = bytes[nibbles >> 1] >> (4 * (nibbles++ & 1));
        number += (nibble & 7) * weight;
        if (!(nibble & 8)) return number;
      }
    };
    const take = () => {
      if (zeros > 0) {
        zeros--;
        return 0;
      }
      const code = unsigned();
      if (code === 0) zeros = unsigned();
      return code % 2 === 0 ? code / 2 : -(code + 1) / 2;
    };

    const count = this.values.length + take();
    this.values.length = this.rates.length = count;
    for (let track = 0; track < count; track++) {
      const values = (this.values[track] ??= []);
      const rates = (this.rates[track] ??= []);
      const length = values.length + take();
      if (length < values.length) values.length = rates.length = length;
      for (let index = 0; index < values.length; index++) values[index] += rates[index] += take();
      while (values.length < length) {
        values.push(take());
        rates.push(0);
      }
    }
  }
}
