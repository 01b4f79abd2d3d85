//! ingress-guard: a Kubernetes admission webhook that keeps each hostname with its namespace.
//!
//! This library is for the binary and the fuzz targets. It is no public API.
#![doc(hidden)]

// Pure: these decide, and import no adapter.
mod controllers;
mod doctor;
mod edits;
mod glob;
mod hosts;
mod json;
mod kinds;
mod model;
mod policy;
mod rules;
mod schema;
mod services;
mod shared_map;
mod text;
mod work;
mod yaml;

// Adapters.
mod admission;
mod adoption;
mod audit;
mod cli;
mod cluster;
mod manifests;
mod metrics;
mod server;
mod tls;
mod yielding;

#[cfg(feature = "fuzz")]
pub mod fuzz;

pub use cli::run;
