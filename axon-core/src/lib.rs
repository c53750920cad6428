//! The AXON compiler: tokens → syntax tree → checker → IR. Pure: no I/O, no async.

pub mod eval;
pub mod ir;
pub mod value;
