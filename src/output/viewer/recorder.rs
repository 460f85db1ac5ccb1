//! Keeps the frames of a run within a size.

use super::capture::Capture;
use super::codec::History;
use super::frame::{Coder, Frame};
use super::page::{Heading, page};
use crate::scene::Scene;

/// The limit on the frames, in bytes. Base64 makes them 28 MB.
const BUDGET: usize = 21_000_000;

#[derive(Debug)]
pub(super) struct Recorder {
    capture: Capture,
    coder: Coder,
    frames: Vec<Frame>,
    size: usize,
    budget: usize,
    /// One frame in this many is kept.
    stride: u64,
    /// How many frames have come since the last that was kept.
    skipped: u64,
}

impl Recorder {
    pub fn new() -> Self {
        let (capture, coder) = Default::default();
        Self { capture, coder, frames: Vec::new(), size: 0, budget: BUDGET, stride: 1, skipped: 0 }
    }

    /// Takes a frame, in place of any at the same or a later time.
    pub fn record(&mut self, time: f64, scene: Option<&Scene>, signals: &[f64]) {
        self.capture.take(time, scene, signals);
        let mut must_keep = self.frames.is_empty();
        while let Some(undone) = self.frames.pop_if(|frame| frame.time >= time) {
            self.size -= undone.size();
            (self.coder, must_keep) = (Coder::default(), true);
        }
        self.skipped += 1;
        if must_keep || self.skipped >= self.stride {
            self.skipped = 0;
            self.keep_latest();
        }
        while self.size > self.budget && self.frames.len() > 2 {
            self.thin();
        }
    }

    /// The page of the run so far. It ends with the latest frame, however many others were dropped.
    pub fn page(&self, heading: &Heading) -> String {
        let mut data = heading.to_bytes(false);
        self.frames.iter().for_each(|frame| frame.write(&mut data));
        if self.skipped > 0 {
            self.coder.clone().code(&self.capture.latest).write(&mut data);
        }
        page(&data)
    }

    fn keep_latest(&mut self) {
        let frame = self.coder.code(&self.capture.latest);
        self.size += frame.size();
        self.frames.push(frame);
    }

    /// Drops every second frame, past and to come.
    fn thin(&mut self) {
        if self.stride == 1 {
            log::warn!(
                "the page has reached its limit of {} MB, so its frames are thinned; \
                 a lower frame rate, a shorter run or fewer plotted signals would keep them all",
                self.budget * 4 / 3 / 1_000_000
            );
        }
        if self.frames.len().is_multiple_of(2) {
            self.skipped = self.skipped.saturating_add(self.stride);
        }
        self.stride = self.stride.saturating_mul(2);
        self.coder = Coder::default();
        let mut history = History::default();
        for (index, frame) in std::mem::take(&mut self.frames).into_iter().enumerate() {
            let snapshot = frame.decode(&mut history);
            if index.is_multiple_of(2) {
                self.frames.push(self.coder.code(&snapshot));
            }
        }
        self.size = self.frames.iter().map(Frame::size).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_evenly_spaced_true_frames_within_the_budget() {
        let mut recorder = Recorder { budget: 20_000, ..Recorder::new() };
        let mut scene = Scene::new();
        let ball = scene.add_sphere(1.0).id();
        let mut truth = Vec::new();
        for time in (0..5000).map(f64::from) {
            scene.edit(ball).position([time.sin(), time, 0.0]);
            recorder.record(time, Some(&scene), &[time]);
            truth.push(recorder.capture.latest.tracks.clone());
            assert!(recorder.size <= 20_000);
        }
        assert!(recorder.stride > 1 && recorder.frames.len() > 50);
        let mut history = History::default();
        for (index, frame) in recorder.frames.iter().enumerate() {
            let count = index * recorder.stride as usize;
            assert_eq!(frame.time, count as f64);
            assert_eq!(frame.decode(&mut history).tracks, truth[count]);
        }
    }

    #[test]
    fn going_back_in_time_replaces_the_later_frames() {
        let mut recorder = Recorder::new();
        [0.0, 1.0, 2.0, 3.0, 1.5].into_iter().for_each(|time| recorder.record(time, None, &[]));
        let frames: Vec<_> = recorder.frames.iter().map(|it| (it.time, it.is_key)).collect();
        assert_eq!(frames, [(0.0, true), (1.0, false), (1.5, true)]);
    }
}
