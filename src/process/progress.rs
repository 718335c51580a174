//! Progress and notes on standard error: bars on a terminal, plain lines elsewhere.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use crate::text::escape;

const PLAIN_LINE_EVERY: Duration = Duration::from_secs(15);
const QUIET_AT_FIRST: Duration = Duration::from_secs(2);
const STEP_AT_MOST_EVERY: Duration = Duration::from_secs(1);
const COUNTED: &str = "{prefix:>12} {bar:28} {human_pos}/{human_len}  {rate}/s  {eta} left";
const UNCOUNTED: &str = "{prefix:>12} {spinner} {human_pos}  {rate}/s";

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
/// The step that has begun and has not been printed.
static STEP: Mutex<Option<String>> = Mutex::new(None);

pub fn note(message: impl AsRef<str>) {
    let line = escape::terminal(message.as_ref());
    if cfg!(test) {
        // The test harness captures `eprintln!`, but not direct writes to standard error.
        eprintln!("{line}");
    } else {
        // A closed standard error must not end a crawl.
        BARS.suspend(|| drop(writeln!(std::io::stderr(), "{line}")));
    }
}

/// Prints a warning, always on one line, so that a server's text in it cannot pass for another message.
pub fn warn(message: impl AsRef<str>) {
    note(format!("warning: {}", escape::visible(message.as_ref())));
}

/// Warns unless this process has warned about `topic` before.
pub fn warn_once(topic: String, message: impl AsRef<str>) {
    static TOPICS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if TOPICS.lock().insert(topic) {
        warn(message);
    }
}

/// Says what is being done now. It is printed only under [`with_steps`].
pub fn step(doing: impl Into<String>) {
    *STEP.lock() = Some(doing.into());
}

/// Prints the steps of `work` once it has taken long enough for somebody to wonder.
pub fn with_steps<T>(work: impl FnOnce() -> T) -> T {
    print_steps_after(QUIET_AT_FIRST, note, work)
}

fn print_steps_after<T>(
    mut wait: Duration,
    print: impl Fn(String) + Send,
    work: impl FnOnce() -> T,
) -> T {
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        // If this thread cannot be started, the work goes on without printed steps.
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let doing = STEP.lock().take();
                doing.into_iter().for_each(&print);
                wait = STEP_AT_MOST_EVERY;
            }
        });
        work()
    })
}

/// Counts finished work against a total that may still grow.
pub struct Meter {
    name: &'static str,
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Meter {
    pub fn new(name: &'static str) -> Self {
        let bar = ProgressBar::hidden()
            .with_style(style(UNCOUNTED))
            .with_prefix(name);
        let bar = if std::io::stderr().is_terminal() && !cfg!(test) {
            BARS.add(bar)
        } else {
            bar
        };
        Self {
            name,
            bar,
            last_line: Mutex::new(Instant::now()),
        }
    }

    pub fn expect(&self, more: usize) {
        if self.bar.length().is_none() {
            self.bar.set_style(style(COUNTED));
            self.bar.set_length(0);
        }
        self.bar.inc_length(more as u64);
    }

    pub fn advance(&self, done: usize) {
        self.bar.inc(done as u64);
        let mut last_line = self.last_line.lock();
        if self.bar.is_hidden() && last_line.elapsed() >= PLAIN_LINE_EVERY {
            *last_line = Instant::now();
            let left = |total| format!(" of {total}, {} left", HumanDuration(self.bar.eta()));
            let left = self.bar.length().map(left).unwrap_or_default();
            note(format!(
                "{}: {}{left} ({:.1} a second)",
                self.name,
                self.bar.position(),
                self.bar.per_sec()
            ));
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        if self.bar.position() > 0 {
            note(format!(
                "{}: {} in {:.0?}",
                self.name,
                self.bar.position(),
                self.bar.elapsed()
            ));
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{:.1}", state.per_sec());
    };
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .with_key("rate", rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slow_work_prints_its_steps() {
        let (printer, printed) = mpsc::channel();
        let print = |line| printer.send(line).unwrap();
        print_steps_after(Duration::from_secs(600), print, || step("quick"));
        assert!(printed.try_recv().is_err());
        print_steps_after(Duration::ZERO, print, || {
            step("slow");
            assert!(printed.recv_timeout(Duration::from_secs(60)).is_ok());
        });
    }
}
