//! The chart and the binary against a real API server. See docs/testing.md.

#[cfg_attr(not(feature = "shared-tests"), expect(dead_code, reason = "the tests that need CRDs use the rest"))]
mod harness;
#[cfg_attr(not(feature = "shared-tests"), expect(dead_code, reason = "the tests that need CRDs use the rest"))]
mod objects;
mod support;

#[cfg(feature = "shared-tests")]
mod adoption;
mod apply;
mod availability;
mod chart;
mod classes;
mod doctor;
mod fairness;
mod history;
mod holds;
mod install;
mod interleavings;
#[cfg(feature = "proxy-tests")]
mod kinds;
mod ledger;
#[cfg(feature = "shared-tests")]
mod names;
mod oracles;
mod ownership;
mod policy_gate;
#[cfg(feature = "proxy-tests")]
mod proxy;
mod races;
#[cfg(feature = "shared-tests")]
mod reports;
mod rollout;
mod scan;
mod secrets;
mod upgrades;
mod versions;

use harness::tools;
