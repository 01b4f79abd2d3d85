//! `serve`, over TLS.

mod answers;
mod audit;
mod audit_trail;
mod certificates;
#[cfg(feature = "shared-tests")]
mod corpus;
mod generated;
mod limits;
mod load;
mod recordings;
mod reload;
mod schemas;
mod shutdown;
mod start;
mod stored;
mod timeouts;
mod work;
