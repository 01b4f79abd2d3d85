//! The audit log: writing records, and reading them back.

// Writing.
mod draft;
pub mod journal;
mod log;
mod outlet;
pub mod record;
mod sink;

// Reading.
pub mod coverage;
pub mod filter;
pub mod history;
pub mod lines;
pub mod read;
pub mod summary;
pub mod table;

pub use log::Log;
