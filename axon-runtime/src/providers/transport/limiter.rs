//! The cap on one credential's requests in flight. It halves on a rate limit and creeps back.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::{Semaphore, SemaphorePermit};

/// Successes for each step back towards the cap: growth of a quarter in each round of requests.
const SUCCESSES_PER_STEP: u32 = 4;

pub struct Limiter {
    turns: Semaphore,
    state: Mutex<State>,
}

struct State {
    cap: usize,
    limit: usize,
    /// Turns in use above the limit, which are not handed on.
    excess: usize,
    successes: u32,
    /// Counts the cuts, so that a burst of refusals makes only one.
    cuts: u64,
}

/// The right to have one request in flight.
pub struct Turn<'a> {
    limiter: &'a Limiter,
    permit: Option<SemaphorePermit<'a>>,
    cuts_before: u64,
}

impl Limiter {
    pub fn new(cap: usize) -> Self {
        let state = State { cap, limit: cap, excess: 0, successes: 0, cuts: 0 };
        Self { turns: Semaphore::new(cap), state: Mutex::new(state) }
    }

    pub fn set_cap(&self, cap: usize) {
        let cap = cap.clamp(1, Semaphore::MAX_PERMITS / 2);
        let mut state = self.state();
        let limit = if state.limit < state.cap { state.limit.min(cap) } else { cap };
        state.cap = cap;
        self.set_limit(&mut state, limit);
    }

    /// Waits for a turn; the first to ask is the first served.
    pub async fn admit(&self) -> Turn<'_> {
        // The semaphore is never closed.
        let permit = self.turns.acquire().await.ok();
        Turn { limiter: self, permit, cuts_before: self.state().cuts }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_limit(&self, state: &mut State, limit: usize) {
        if let Some(fewer) = state.limit.checked_sub(limit) {
            state.excess += fewer - self.turns.forget_permits(fewer);
        } else {
            let more = limit - state.limit;
            let absorbed = more.min(state.excess);
            state.excess -= absorbed;
            self.turns.add_permits(more - absorbed);
        }
        state.limit = limit;
    }
}

impl Turn<'_> {
    pub fn succeeded(self) {
        let mut state = self.limiter.state();
        if state.limit < state.cap {
            state.successes = (state.successes + 1) % SUCCESSES_PER_STEP;
            let limit = state.limit + usize::from(state.successes == 0);
            self.limiter.set_limit(&mut state, limit);
        }
    }

    pub fn rate_limited(self) -> Self {
        let mut state = self.limiter.state();
        if state.cuts == self.cuts_before {
            let in_flight = state.limit.saturating_sub(self.limiter.turns.available_permits());
            state.cuts += 1;
            state.successes = 0;
            self.limiter.set_limit(&mut state, in_flight.div_ceil(2).max(1));
        }
        drop(state);
        self
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.limiter.state();
        if let Some(permit) = self.permit.take()
            && state.excess > 0
        {
            state.excess -= 1;
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn take_all(limiter: &Limiter) -> Vec<Turn<'_>> {
        std::iter::from_fn(|| limiter.admit().now_or_never()).collect()
    }

    #[test]
    fn a_burst_of_rate_limits_halves_the_limit_once_and_successes_restore_it() {
        let limiter = Limiter::new(16);
        take_all(&limiter).into_iter().for_each(|turn| drop(turn.rate_limited()));
        assert_eq!(take_all(&limiter).len(), 8);
        for _ in 0..10 {
            take_all(&limiter).into_iter().for_each(|turn| drop(turn.rate_limited()));
        }
        assert_eq!(take_all(&limiter).len(), 1);
        for _ in 0..20 {
            take_all(&limiter).into_iter().for_each(Turn::succeeded);
        }
        assert_eq!(take_all(&limiter).len(), 16);
    }

    #[test]
    fn a_cap_lowered_under_load_holds_once_the_load_has_passed() {
        let limiter = Limiter::new(8);
        let turns = take_all(&limiter);
        limiter.set_cap(0);
        drop(turns);
        assert_eq!(take_all(&limiter).len(), 1);
        limiter.set_cap(20);
        assert_eq!(take_all(&limiter).len(), 20);
    }
}
