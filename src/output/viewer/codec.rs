//! Codes tracks of integers as residuals of a linear prediction from the last two values.
//!
//! The residuals are written in nibbles: three bits of the number, lowest first, and one that says
//! more follow. A zero is followed by the count of further zeros, so what stands still or moves
//! steadily costs next to nothing. `web/codec.js` reads this.

/// Lists of integers, each of which means the same thing from frame to frame.
pub(super) type Tracks = Vec<Vec<i64>>;

/// The residual of a value up to this size is exact in JavaScript's numbers.
pub(super) const LARGEST: i64 = 1 << 49;

/// What coder and decoder both remember. A new one starts a key frame.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    values: Tracks,
    rates: Tracks,
}

impl History {
    pub fn encode(&mut self, tracks: &Tracks) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.put(tracks.len() as i64 - self.values.len() as i64);
        self.resize(tracks.len());
        for ((track, values), rates) in tracks.iter().zip(&mut self.values).zip(&mut self.rates) {
            writer.put(track.len() as i64 - values.len() as i64);
            step(values, rates, track.len(), |index, guess| {
                writer.put(track[index] - guess);
                track[index]
            });
        }
        writer.end_zeros();
        writer.bytes
    }

    /// Reads what `encode` wrote with the same history.
    pub fn decode(&mut self, bytes: &[u8]) -> &Tracks {
        let mut reader = Reader { bytes, nibbles: 0, zeros: 0 };
        self.resize((self.values.len() as i64 + reader.take()) as usize);
        for (values, rates) in self.values.iter_mut().zip(&mut self.rates) {
            let length = (values.len() as i64 + reader.take()) as usize;
            step(values, rates, length, |_, guess| guess + reader.take());
        }
        &self.values
    }

    fn resize(&mut self, tracks: usize) {
        self.values.resize_with(tracks, Vec::new);
        self.rates.resize_with(tracks, Vec::new);
    }
}

/// Moves a track on by a frame. `settle` turns an index and its prediction into the true value.
fn step(
    values: &mut Vec<i64>,
    rates: &mut Vec<i64>,
    length: usize,
    mut settle: impl FnMut(usize, i64) -> i64,
) {
    let known = values.len();
    values.resize(length, 0);
    rates.resize(length, 0);
    for (index, (value, rate)) in values.iter_mut().zip(rates).enumerate() {
        let next = settle(index, *value + *rate);
        *rate = if index < known { next - *value } else { 0 };
        *value = next;
    }
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    is_half_full: bool,
    zeros: u64,
}

impl Writer {
    fn put(&mut self, number: i64) {
        if number == 0 {
            self.zeros += 1;
        } else {
            self.end_zeros();
            self.put_unsigned(2 * number.unsigned_abs() - u64::from(number < 0));
        }
    }

    fn end_zeros(&mut self) {
        if let Some(further) = std::mem::take(&mut self.zeros).checked_sub(1) {
            self.put_unsigned(0);
            self.put_unsigned(further);
        }
    }

    fn put_unsigned(&mut self, mut number: u64) {
        loop {
            let nibble = (number & 7) as u8 | if number > 7 { 8 } else { 0 };
            match self.bytes.last_mut().filter(|_| self.is_half_full) {
                Some(byte) => *byte |= nibble << 4,
                None => self.bytes.push(nibble),
            }
            self.is_half_full = !self.is_half_full;
            number >>= 3;
            if number == 0 {
                return;
            }
        }
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    nibbles: usize,
    zeros: i64,
}

impl Reader<'_> {
    fn take(&mut self) -> i64 {
        if self.zeros > 0 {
            self.zeros -= 1;
            return 0;
        }
        let code = self.take_unsigned();
        if code == 0 {
            self.zeros = self.take_unsigned();
        }
        if code % 2 == 0 { code / 2 } else { -(code + 1) / 2 }
    }

    fn take_unsigned(&mut self) -> i64 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let nibble = self.bytes[self.nibbles / 2] >> (4 * (self.nibbles % 2));
            self.nibbles += 1;
            number |= i64::from(nibble & 7) << shift;
            shift += 3;
            if nibble & 8 == 0 {
                return number;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn frames_read_back_exactly(
            frames in vec(vec(vec(prop_oneof![-1..2_i64, -LARGEST..=LARGEST], 0..9), 0..5), 1..9)
        ) {
            let (mut coder, mut decoder) = (History::default(), History::default());
            for tracks in &frames {
                prop_assert_eq!(decoder.decode(&coder.encode(tracks)), tracks);
            }
        }
    }

    #[test]
    fn steady_motion_costs_almost_nothing() {
        let mut coder = History::default();
        let mut size_at = |frame: i64| coder.encode(&vec![vec![1000 * frame; 500]]).len();
        assert!(size_at(1) > 500 && size_at(2) > 500);
        assert!(size_at(3) <= 3);
    }
}
