use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, Result};

/// The line between a running job and whoever watches it. The job reports through it, and is
/// paused or cancelled at those reports.
#[derive(Clone, Default)]
pub struct Progress {
    shared: Arc<(Mutex<State>, Condvar)>,
    quiet: bool,
    /// Goes before the name of each stage.
    part: String,
}

#[derive(Default)]
struct State {
    status: Status,
    /// When the stage began, moved later by each pause.
    began: Option<Instant>,
    cancelled: bool,
    /// How many urgent requests want the processor for themselves.
    holds: u32,
    notices: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub stage: String,
    pub done: u32,
    /// Zero when the size of the stage is unknown.
    pub total: u32,
    pub seconds_left: Option<u32>,
    pub paused: bool,
    pub curve: Vec<CurvePoint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct CurvePoint {
    pub step: u32,
    pub loss: f32,
}

impl Progress {
    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.shared.1.notify_all();
    }

    /// A handle for a step inside a stage: it can be paused and cancelled, but counts nothing.
    pub fn quiet(&self) -> Self {
        Self { quiet: true, ..self.clone() }
    }

    /// A handle for one part of a long job, whose stages are shown under its name.
    pub fn within(&self, part: &str) -> Self {
        Self { part: format!("{part}: "), ..self.clone() }
    }

    pub fn begin(&self, stage: impl Into<String>, total: usize) {
        if !self.quiet {
            self.change(|state| {
                state.status.stage = self.part.clone() + &stage.into();
                (state.status.done, state.status.total) = (0, total as u32);
                state.status.seconds_left = None;
                state.began = Some(Instant::now());
            });
        }
    }

    /// Counts finished work, waits while the job is paused, and fails once it is cancelled.
    pub fn advance(&self, amount: usize) -> Result<()> {
        let mut state = self.state();
        if let Some(began) = state.began.filter(|_| !self.quiet && amount > 0) {
            let status = &mut state.status;
            status.done += amount as u32;
            let pace = began.elapsed().as_secs_f64() / f64::from(status.done);
            // The LLM works on dozens of rows at once, so its first few say little of its pace.
            let left = status.total.checked_sub(status.done).filter(|_| status.done >= (status.total / 4).min(48));
            status.seconds_left = left.map(|left| (f64::from(left) * pace) as u32);
        }
        let (began, stopped) = (state.began, Instant::now());
        let waiting = |state: &mut State| !state.cancelled && (state.status.paused || state.holds > 0);
        state = self.shared.1.wait_while(state, waiting).unwrap_or_else(PoisonError::into_inner);
        // Several threads may wait at once, and the pause must count only once.
        if state.began == began {
            state.began = began.map(|began| began + stopped.elapsed());
        }
        if state.cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Whether the job is paused or cancelled. Being held back is too brief to drop work for.
    pub fn is_interrupted(&self) -> bool {
        let state = self.state();
        state.cancelled || state.status.paused
    }

    pub fn plot(&self, point: CurvePoint) {
        self.state().status.curve.push(point);
    }

    /// Something that the user should know of the outcome, and that is no reason to stop.
    pub fn tell(&self, notice: impl Into<String>) {
        self.state().notices.push(notice.into());
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.state().notices)
    }

    pub fn status(&self) -> Status {
        self.state().status.clone()
    }

    pub fn set_paused(&self, paused: bool) {
        self.change(|state| state.status.paused = paused);
    }

    pub fn cancel(&self) {
        self.change(|state| state.cancelled = true);
    }

    /// Holds the job back while `urgent` runs.
    pub fn ahead_of<T>(&self, urgent: impl FnOnce() -> T) -> T {
        struct Hold<'a>(&'a Progress);
        impl Drop for Hold<'_> {
            fn drop(&mut self) {
                self.0.change(|state| state.holds -= 1);
            }
        }
        self.change(|state| state.holds += 1);
        let _hold = Hold(self);
        urgent()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paused_job_waits_until_it_is_cancelled() {
        let progress = Progress::default();
        progress.begin("Working", 10);
        progress.set_paused(true);
        std::thread::scope(|scope| {
            let job = scope.spawn(|| progress.advance(3));
            while progress.status().done < 3 {
                std::thread::yield_now();
            }
            assert!(!job.is_finished());
            progress.cancel();
            assert_eq!(job.join().unwrap(), Err(Error::Cancelled));
        });
    }

    #[test]
    fn a_quiet_handle_counts_nothing() {
        let progress = Progress::default();
        progress.begin("Outer", 10);
        progress.quiet().begin("Inner", 99);
        progress.quiet().advance(5).unwrap();
        let status = progress.status();
        assert_eq!((status.stage.as_str(), status.done, status.total), ("Outer", 0, 10));
    }
}
