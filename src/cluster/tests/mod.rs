//! The replicas' own code against a simulated API server. `tests/cluster` has the same with a real one.

mod api_server;
mod etcd;
mod faults;
mod holds;
mod interleavings;
mod simulation;
mod world;
