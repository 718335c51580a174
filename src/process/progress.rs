//! Progress and notes on standard error: bars on a terminal, plain lines elsewhere.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use crate::text::escape;

const PLAIN_LINE_EVERY: Duration = Duration::from_secs(15);
const COUNTED: &str = "{prefix:>12} {bar:28} {human_pos}/{human_len}  {rate}/s  {eta} left";
const UNCOUNTED: &str = "{prefix:>12} {spinner} {human_pos}  {rate}/s";

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn note(message: impl AsRef<str>) {
    let line = escape::terminal(message.as_ref());
    if cfg!(test) {
        // The test harness captures only the macro.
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
