//! The AXON compiler: tokens → syntax tree → checker → IR. Pure: no I/O, no async.

pub mod diagnostic;
pub mod eval;
pub mod ir;
pub mod source;
pub mod syntax;
pub mod value;
