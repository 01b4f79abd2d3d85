//! ingress-guard: a Kubernetes admission webhook that keeps each hostname with its namespace.

// Pure: these decide, and import no adapter.
mod controllers;
mod glob;
mod hosts;
mod json;
mod kinds;
mod model;
mod policy;
mod rules;
mod schema;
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

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
