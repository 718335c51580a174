//! Bounds the bytes that all visits hold together, however many large replies arrive at once.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// To hold more than so many bytes, a visit needs one of so many places.
/// Places are taken in this order and the last has no ceiling of its own, so no two visits can wait for each other.
const TIERS: [(usize, usize); 2] = [(256 << 10, 24), (2 << 20, 2)];

pub struct Budget([Arc<Semaphore>; TIERS.len()]);

impl Default for Budget {
    fn default() -> Self {
        Self(TIERS.map(|(_, places)| Arc::new(Semaphore::new(places))))
    }
}

#[derive(Default)]
pub struct Lease {
    places: Vec<OwnedSemaphorePermit>,
    /// Bytes of the replies that are finished and kept.
    kept: usize,
}

impl Lease {
    /// Waits until `arriving` bytes may be held beside those that are kept.
    pub async fn make_room(&mut self, budget: &Budget, arriving: usize) {
        for (tier, (threshold, _)) in TIERS.iter().enumerate().skip(self.places.len()) {
            if self.kept + arriving > *threshold {
                self.places.extend(budget.0[tier].clone().acquire_owned().await);
            }
        }
    }

    /// A reply is finished, and `bytes` of it stay in memory.
    pub fn keep(&mut self, bytes: usize) {
        self.kept += bytes;
        self.places.truncate(TIERS.iter().filter(|(threshold, _)| self.kept > *threshold).count());
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_third_large_reply_waits_while_small_ones_go_on() {
        let (budget, mut leases) = (Budget::default(), [(); 4].map(|()| Lease::default()));
        let has_room = |lease: &mut Lease, bytes| lease.make_room(&budget, bytes).now_or_never().is_some();
        assert!(has_room(&mut leases[0], 9 << 20) && has_room(&mut leases[1], 9 << 20));
        assert!(!has_room(&mut leases[2], 9 << 20));
        assert!(has_room(&mut leases[3], 1 << 20));
        leases[0].keep(100);
        assert!(has_room(&mut leases[2], 9 << 20));
    }
}
