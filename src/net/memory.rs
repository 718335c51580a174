//! Bounds the bytes that all visits hold together, however many large replies arrive at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Each tier is a threshold in bytes and a number of slots. A visit needs a slot to hold more than the threshold.
///
/// This cannot deadlock. A visit waits first for its site's permit, and then for the tiers in order. The last tier has
/// no ceiling, and a visit with a slot waits for no permit and no other visit, so it can always finish.
const TIERS: [(usize, usize); 2] = [(256 << 10, 24), (2 << 20, 2)];
/// The bytes that all visits together may keep while they have given up their slots for a server's pause.
const PARKED_BYTES: usize = 64 << 20;

pub struct Budget {
    tiers: [Arc<Semaphore>; TIERS.len()],
    parked_bytes: Arc<Semaphore>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            tiers: TIERS.map(|(_, slots)| Arc::new(Semaphore::new(slots))),
            parked_bytes: Arc::new(Semaphore::new(PARKED_BYTES)),
        }
    }
}

#[derive(Default)]
pub struct Lease {
    slots: Vec<OwnedSemaphorePermit>,
    parked: Option<OwnedSemaphorePermit>,
    /// Bytes of the replies that are finished and kept.
    kept: usize,
}

impl Lease {
    /// Waits until `arriving` bytes may be held beside those that are kept.
    pub async fn make_room(&mut self, budget: &Budget, arriving: usize) {
        for (tier, (threshold, _)) in TIERS.iter().enumerate().skip(self.slots.len()) {
            if self.kept + arriving > *threshold {
                self.slots
                    .extend(budget.tiers[tier].clone().acquire_owned().await);
            }
        }
        self.parked = None;
    }

    /// A reply is finished, and `bytes` of it stay in memory.
    pub fn keep(&mut self, bytes: usize) {
        self.kept += bytes;
        self.slots.truncate(
            TIERS
                .iter()
                .filter(|(threshold, _)| self.kept > *threshold)
                .count(),
        );
    }

    /// Releases the slots during a long pause, if the kept bytes fit within [`PARKED_BYTES`].
    pub fn park(&mut self, budget: &Budget) {
        let bytes = u32::try_from(self.kept).unwrap_or(u32::MAX);
        if self.has_slot()
            && let Ok(room) = budget.parked_bytes.clone().try_acquire_many_owned(bytes)
        {
            self.parked = Some(room);
            self.slots.clear();
        }
    }

    pub fn has_slot(&self) -> bool {
        !self.slots.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_third_large_reply_waits_while_small_ones_go_on() {
        let budget = Budget::default();
        let mut leases = [(); 4].map(|()| Lease::default());
        let has_room =
            |lease: &mut Lease, bytes| lease.make_room(&budget, bytes).now_or_never().is_some();
        assert!(has_room(&mut leases[0], 9 << 20) && has_room(&mut leases[1], 9 << 20));
        assert!(!has_room(&mut leases[2], 9 << 20));
        assert!(has_room(&mut leases[3], 1 << 20));
        leases[0].keep(100);
        assert!(has_room(&mut leases[2], 9 << 20));
        leases[1].keep(9 << 20);
        assert!(!has_room(&mut leases[0], 9 << 20));
        leases[1].park(&budget);
        assert!(has_room(&mut leases[0], 9 << 20));
    }
}
