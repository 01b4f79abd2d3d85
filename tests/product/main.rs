//! Drives the real binary as its users do. Needs no cluster.

mod adoption;
mod audit_command;
mod audit_history;
mod cases;
mod check;
#[cfg(feature = "shared-tests")]
mod corpus;
mod server;
mod snapshots;
mod support;
