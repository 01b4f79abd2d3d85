//! The audit log: writing records, and reading them back.

mod outlet;
pub mod record;
mod sink;

pub use sink::Sink;
