//! What stands for `journal` in a build without SQLite, where no run can have one.

use std::convert::Infallible;
use std::future::{Ready, ready};

use axon_core::ir;
use axon_core::value::Value;

use super::Run;
use super::site::Site;
use crate::Error;
use crate::tools::Arguments;

type Done = Ready<Result<(), Error>>;

impl Run {
    pub(super) fn file_alone(&self, _: &ir::Flow, _: &[Value]) {}

    pub(crate) fn place_in_batch(&self, _: u128, _: &ir::Flow, _: &[Value]) -> Option<Infallible> {
        None
    }

    pub(crate) fn file_in_batch(&self, _: Option<Infallible>) -> Done {
        ready(Ok(()))
    }

    pub(crate) fn replayed_steps(&self) -> u64 {
        0
    }
}

impl Site<'_> {
    pub fn begin_effect(&self, _: &str, _: &Arguments) -> Done {
        ready(Ok(()))
    }

    pub fn retract_effect(&self) -> Done {
        ready(Ok(()))
    }

    pub fn recall_verdicts(&self, _: Vec<String>) -> Done {
        ready(Ok(()))
    }

    pub fn keep_verdicts(&self, _: Vec<String>) -> Done {
        ready(Ok(()))
    }
}
