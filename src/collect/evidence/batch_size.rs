//! How many repositories GitHub is asked about at once. A query that times out costs quota, so a working size is kept.

use crate::model::evidence::Question;

/// After so many good queries in a row, a size that has worked before is tried again.
const SUCCESSES_BEFORE_GROWING: usize = 20;

pub struct BatchSize {
    current: usize,
    largest_that_worked: usize,
    successes: usize,
}

impl Default for BatchSize {
    fn default() -> Self {
        Self {
            current: Question::REPOSITORIES_A_BATCH,
            largest_that_worked: 0,
            successes: 0,
        }
    }
}

impl BatchSize {
    pub fn admits(&self, size: usize) -> bool {
        size <= self.current
    }

    pub fn note_success(&mut self, size: usize) {
        self.largest_that_worked = self.largest_that_worked.max(size);
        self.successes += 1;
        if self.successes >= SUCCESSES_BEFORE_GROWING {
            self.successes = 0;
            self.current = self.current.max(self.largest_that_worked);
        }
    }

    pub fn note_too_heavy(&mut self, size: usize) {
        self.successes = 0;
        self.current = self.current.min(size.div_ceil(2));
    }

    /// Returns to the full size, when the size was not to blame: one repository fails by itself, or GitHub was down.
    pub fn reset(&mut self) {
        self.current = Question::REPOSITORIES_A_BATCH;
    }
}
