//! Ending early: the signal that tells all work to wind down, and the error that means "run again to resume".

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

pub const INCOMPLETE_STATUS: u8 = 3;

/// Exit status 3. Everything collected so far is kept.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Incomplete {
    #[error("it was interrupted")]
    Interrupted,
    #[error("{0}")]
    Because(String),
}

#[derive(Clone, Default)]
pub struct Stop {
    token: CancellationToken,
    reason: Arc<OnceLock<Incomplete>>,
}

impl Stop {
    pub fn request(&self, reason: impl Into<String>) {
        self.stop_for(Incomplete::Because(reason.into()));
    }

    /// The first reason given is the one reported.
    fn stop_for(&self, reason: Incomplete) {
        self.reason.get_or_init(|| reason);
        self.token.cancel();
    }

    /// While `work` is alive, Ctrl-C or SIGTERM requests a stop, so that open sessions are closed. A second signal, or
    /// one after `work` was dropped, ends the process at once. Nothing that was already stored is lost.
    pub fn on_signals<T: Send + Sync + 'static>(&self, work: &Arc<T>) {
        let stop = self.clone();
        let work = Arc::downgrade(work);
        let mut signals = Signals::new();
        tokio::spawn(async move {
            signals.next().await;
            if work.strong_count() > 0 {
                crate::process::progress::note(
                    "Stopping: closing the open sessions. Press Ctrl-C again to end at once.",
                );
                stop.stop_for(Incomplete::Interrupted);
                signals.next().await;
            }
            std::process::exit(INCOMPLETE_STATUS.into());
        });
    }

    pub fn is_requested(&self) -> bool {
        self.reason.get().is_some()
    }

    pub fn check(&self) -> Result<(), Incomplete> {
        self.reason
            .get()
            .map_or(Ok(()), |reason| Err(reason.clone()))
    }

    /// The result of `work`, or `None` when a stop comes first.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.token.cancelled() => None,
            result = work => Some(result),
        }
    }
}

struct Signals {
    #[cfg(unix)]
    streams: Vec<tokio::signal::unix::Signal>,
}

impl Signals {
    #[cfg(unix)]
    fn new() -> Self {
        use tokio::signal::unix::{SignalKind, signal};
        Self {
            streams: [SignalKind::interrupt(), SignalKind::terminate()]
                .into_iter()
                .filter_map(|kind| signal(kind).ok())
                .collect(),
        }
    }

    #[cfg(unix)]
    async fn next(&mut self) {
        use std::task::Poll;
        let mut has_come = |context: &mut std::task::Context| {
            self.streams
                .iter_mut()
                .any(|it| it.poll_recv(context) == Poll::Ready(Some(())))
        };
        std::future::poll_fn(|context| {
            if has_come(context) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }

    #[cfg(not(unix))]
    fn new() -> Self {
        Self {}
    }

    #[cfg(not(unix))]
    async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
