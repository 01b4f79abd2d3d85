//! The promise at the proxy: whatever the guard admits, a real Traefik still sends each request to its owner.

mod drawn;
mod generated;
mod isolated;
mod matches;
mod migration;
mod schema;
mod site;
mod takeovers;
mod words;
