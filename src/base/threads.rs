//! Shares work among the threads of an engine's pool. No result depends on how it is shared.

/// A vector up to this long is not worth sharing.
pub(crate) const LONGEST_UNSHARED: usize = 16_384;

pub(crate) use pool::{Pool, count, join};

#[cfg(feature = "parallel")]
mod pool {
    use std::cell::Cell;
    use std::sync::Arc;

    thread_local! {
        /// Only our own pools set it, so that a run in someone else's stays on its thread.
        static COUNT: Cell<usize> = const { Cell::new(1) };
    }

    #[derive(Clone)]
    pub struct Pool(Arc<rayon::ThreadPool>);

    impl Pool {
        /// At most `most` threads, or with 0 one for each core. `None` if that makes only one.
        pub fn new(most: usize) -> Option<Self> {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let count = Some(if most == 0 { cores } else { most.min(cores) }).filter(|&n| n > 1)?;
            let builder = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(8 << 20);
            let pool = builder.start_handler(move |_| COUNT.set(count)).build();
            let pool = pool.inspect_err(|error| log::warn!("the run stays on one thread: {error}"));
            pool.ok().map(Arc::new).map(Self)
        }

        pub fn count(&self) -> usize {
            self.0.current_num_threads()
        }

        pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
            self.0.install(work)
        }
    }

    /// How many threads can share work that starts on this one.
    #[inline]
    pub fn count() -> usize {
        COUNT.get()
    }

    pub fn join<R: Send>(a: impl FnOnce() -> R + Send, b: impl FnOnce() -> R + Send) -> (R, R) {
        if count() > 1 { rayon::join(a, b) } else { (a(), b()) }
    }
}

#[cfg(not(feature = "parallel"))]
mod pool {
    #[derive(Clone)]
    pub enum Pool {}

    impl Pool {
        pub fn new(_: usize) -> Option<Self> {
            None
        }

        pub fn count(&self) -> usize {
            1
        }

        pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
            work()
        }
    }

    #[inline]
    pub fn count() -> usize {
        1
    }

    pub fn join<R>(a: impl FnOnce() -> R, b: impl FnOnce() -> R) -> (R, R) {
        (a(), b())
    }
}

/// Whether work on this many scalars is to be shared.
#[inline]
pub(crate) fn shares(scalars: usize) -> bool {
    scalars > LONGEST_UNSHARED && count() > 1
}

type Work<'a, R> = &'a (dyn Fn(usize, &mut [f64]) -> R + Sync);

/// Runs `work` on parts of `out`, which consists of records of `stride` scalars, and merges the
/// results from first to last. `work` also gets the index of its first record.
pub(crate) fn in_parts<R: Send>(
    out: &mut [f64],
    stride: usize,
    work: Work<R>,
    merge: fn(R, R) -> R,
) -> R {
    fn halve<R: Send>(
        (first, out): (usize, &mut [f64]),
        stride: usize,
        work: Work<R>,
        merge: fn(R, R) -> R,
    ) -> R {
        let half = out.len() / stride / 2;
        if half == 0 || out.len() <= LONGEST_UNSHARED {
            return work(first, out);
        }
        let (left, right) = out.split_at_mut(half * stride);
        let (a, b) = join(
            || halve((first, left), stride, work, merge),
            || halve((first + half, right), stride, work, merge),
        );
        merge(a, b)
    }
    halve((0, out), stride, work, merge)
}

/// Runs `work` on all of `out`, or on parts of it, each with the index that it starts at.
#[inline(always)]
pub(crate) fn for_parts(out: &mut [f64], work: impl Fn(usize, &mut [f64]) + Sync) {
    if shares(out.len()) { in_parts(out, 1, &work, |(), ()| ()) } else { work(0, out) }
}

/// `to.copy_from_slice(from)`
#[inline]
pub(crate) fn copy(from: &[f64], to: &mut [f64]) {
    assert_eq!(from.len(), to.len(), "a vector has another length than the problem's");
    // A call would take longer, and its wide loads would wait for the stores before them.
    match (from, &mut *to) {
        (&[a], [x]) => *x = a,
        (&[a, b], [x, y]) => (*x, *y) = (a, b),
        (&[a, b, c], [x, y, z]) => (*x, *y, *z) = (a, b, c),
        _ => for_parts(to, |first, to| to.copy_from_slice(&from[first..][..to.len()])),
    }
}
