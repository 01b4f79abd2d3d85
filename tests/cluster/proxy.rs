//! The promise at the proxy: whatever the guard admits, a real Traefik still sends each request to its owner.

mod generated;
mod matches;
mod migration;
mod site;
mod takeovers;
