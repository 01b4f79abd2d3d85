//! The audit log: writing records, and reading them back.

mod outlet;
pub mod read;
pub mod record;
mod sink;
pub mod summary;
pub mod table;

pub use sink::Sink;
