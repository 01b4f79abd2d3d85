//! A real control plane with the chart installed, and stand-ins for the kubelet and kube-proxy.
//!
//! It holds no test logic and refers to nothing outside this folder, so a benchmark can include it by `#[path]`.

pub mod cluster;
pub mod gate;
pub mod http;
pub mod link;
pub mod pki;
pub mod pod;
pub mod process;
pub mod release;
pub mod replica;
pub mod service;
pub mod tools;
pub mod traefik;
pub mod wait;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ingress-guard");
