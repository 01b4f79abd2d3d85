//! A replica of a past release beside one of this build, as during an upgrade or a rollback.

use serde_json::json;

use crate::harness::release::Version;
use crate::races::{exactly_one_wins, one_host, split_races};
use crate::support;

#[test]
fn the_first_release_shares_the_ledger_and_works_alone_afterwards() {
    shares_the_ledger("first");
}

#[test]
fn so_does_the_last_release() {
    shares_the_ledger("last");
}

fn shares_the_ledger(which: &str) {
    let mut release = support::install(json!({}));
    for (index, stage) in ["mixed", "rolled-back"].into_iter().enumerate() {
        release.replicas[index] = release.start_replica_of(&Version::past(which));
        release.wait_until_ready(&release.replicas[index]);
        release.route_to_all();
        split_races(&release, stage, 100, one_host, exactly_one_wins("host-ownership"));
        assert!(!release.replicas[index].process.stderr().contains("garbled"));
    }
    release.cluster.wait_until_nothing_is_reserved();
}
