//! Runs async work that the user can stop.

use std::io;
use std::time::Duration;

use tokio::runtime::Builder;

use crate::failure::{Failure, Outcome};

/// Runs a future on a runtime of its own.
pub fn block_on<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(Failure::new)?;
    let outcome = runtime.block_on(work);
    // Blocking work that nobody waits for any more must not hold up the exit.
    runtime.shutdown_timeout(Duration::from_millis(500));
    outcome
}

/// Runs a future, and drops it if the user interrupts.
pub fn until_interrupted<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    block_on(async {
        tokio::select! {
            biased;
            () = interrupt().map_err(Failure::new)? => Err(Failure::INTERRUPTED),
            outcome = work => outcome,
        }
    })
}

/// Waits for Ctrl-C or a request to terminate, neither of which ends the process from now on.
#[cfg(unix)]
pub fn interrupt() -> io::Result<impl Future<Output = ()> + Send> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Waits for Ctrl-C, which does not end the process from now on.
#[cfg(windows)]
pub fn interrupt() -> io::Result<impl Future<Output = ()> + Send> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
