//! Splits one call of a hook among threads.

use std::cell::RefCell;

use super::fault::Reporter;
use super::store::Call;
use super::{Fault, Faults, Frame};
use crate::base::threads::{in_parts, shares};

thread_local! {
    static SPILL: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

impl Call<'_> {
    /// Runs `hook` on the whole call or on parts of it, and says whether it always gave true.
    /// Either way the same fault is reported.
    #[inline(always)]
    pub fn share(self, hook: impl Fn(Call) -> bool + Sync) -> bool {
        // Made anew in each branch, the call is not copied on the usual one.
        let Call { time, values, rows, row_len, out, out_len, spill, frame, stores } = self;
        if shares(out.len()) {
            Call { time, values, rows, row_len, out, out_len, spill, frame, stores }.in_parts(&hook)
        } else {
            hook(Call { time, values, rows, row_len, out, out_len, spill, frame, stores })
        }
    }

    #[inline(never)]
    fn in_parts(self, hook: &(dyn Fn(Call) -> bool + Sync)) -> bool {
        let Call { time, values, rows, row_len, out, out_len, frame, stores, .. } = self;
        let Frame { nans, owners, reads_time, .. } = *frame;
        let part = |first: usize, out: &mut [f64]| {
            let (faults, mut storage) = (&Faults::default(), SPILL.take());
            let (frame, spill) = (&Frame { faults, nans, owners, reads_time }, &mut storage);
            let rows = &rows[first * row_len..][..out.len() / out_len * row_len];
            let holds =
                hook(Call { time, values, rows, row_len, out, out_len, spill, frame, stores });
            SPILL.set(storage);
            (holds, faults.take())
        };
        let merge = |a: (bool, _), b: (bool, _)| (a.0 && b.0, Fault::foremost(a.1, b.1));
        let (holds, fault) = in_parts(out, out_len, &part, merge);
        if let Some(Fault { member, kind }) = fault {
            Reporter { frame, member }.report(kind);
        }
        holds
    }
}
