//! The extractor, through its public functions.

mod accuracy;
mod reading;
mod secrets;
