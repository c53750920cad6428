//! A run that is spread over machines, for `axon-temporal`. It may change in any release.
//!
//! A caller sends a job (`caller`). One worker walks its graph with the usual scheduler, but does
//! nothing that a second walk might do differently (`walk`): each model call, tool, memory and
//! escalation becomes a task, which any worker performs with the usual step logic (`perform`).

mod caller;
mod messages;
mod perform;
mod walk;

use futures_util::future::BoxFuture;
use serde_json::Value as Json;

pub(crate) use self::walk::Outbox;
pub use self::walk::{Advance, Need, Request, Walk, Walked};
use crate::digest::digest;
use crate::{Error, Executor, Program};

/// Carries jobs to workers. An error of the kind `Setup` means that the job may be unharmed.
pub trait Remote: Send + Sync + 'static {
    /// Shown in place of a model's name.
    fn name(&self) -> &str;

    /// Hands a job to the workers of a program, unless one of this id has been handed over.
    fn start<'a>(
        &'a self,
        id: &'a str,
        program: &'a str,
        job: Json,
    ) -> BoxFuture<'a, Result<(), Error>>;

    /// Waits for the outcome of a job's [`Walk`].
    fn outcome<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<Json, Error>>;

    /// Asks that a job end, as far as that can be done.
    fn cancel(&self, id: String) -> BoxFuture<'static, ()>;
}

/// A program, and the executor on which one worker runs its steps.
#[derive(Clone)]
pub struct Service {
    program: Program,
    executor: Executor,
}

impl Service {
    /// The executor's session, limits and journal are not used: a job has the caller's.
    pub fn new(program: &Program, executor: &Executor) -> Self {
        Self { program: program.clone(), executor: executor.clone() }
    }
}

/// What [`Remote::start`] calls a program.
///
/// Tasks refer to the IR by index, and a walk may be replayed, so every party must have the very
/// same program and release.
pub fn program_name(program: &Program) -> String {
    let name = |(): &()| digest(&(env!("CARGO_PKG_VERSION"), program.ir()))[..24].to_owned();
    program.module().remote_name.get((), name).to_string()
}
