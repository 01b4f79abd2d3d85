//! The chart and the binary against a real API server. See docs/testing.md.

mod harness;
mod support;

mod apply;
mod availability;
mod chart;
mod install;
mod interleavings;
mod ledger;
mod ownership;
mod races;
mod rollout;
mod scan;

use harness::tools;
