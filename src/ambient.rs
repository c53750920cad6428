//! The executor of a call that is given none, where none is in scope or installed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use axon_runtime::{Error, ErrorKind, Executor};

static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);
static FROM_ENV: OnceLock<Executor> = OnceLock::new();

/// Makes a call with no executor fail, where it would have used a key from the environment.
///
/// A service calls this at start-up, so that a call which forgets its tenant is an error and not a
/// bill.
pub fn forbid_executor_from_env() {
    IS_FORBIDDEN.store(true, Ordering::Relaxed);
}

/// The executor from the environment, made once.
pub fn last_resort() -> Result<Executor, Error> {
    if IS_FORBIDDEN.load(Ordering::Relaxed) {
        let message = "this call has no executor, and the program forbids one from the environment; \
                       use `.on(&executor)` or `executor.scope(…)`";
        return Err(Error::new(ErrorKind::Setup, message));
    }
    if let Some(executor) = FROM_ENV.get() {
        return Ok(executor.clone());
    }
    let executor = Executor::new(crate::model_from_env()?);
    Ok(FROM_ENV.get_or_init(|| executor).clone())
}
