//! A replica of the first release beside one of this build, as during an upgrade or a rollback.

use serde_json::json;

use crate::harness::release::Version;
use crate::races::{exactly_one_wins, one_host, split_races};
use crate::support;

#[test]
fn the_first_release_shares_the_ledger_and_works_alone_afterwards() {
    let mut release = support::install(json!({}));
    for (index, stage) in ["mixed", "rolled-back"].into_iter().enumerate() {
        release.replicas[index] = release.start_replica_of(&Version::first());
        release.wait_until_ready(&release.replicas[index]);
        release.route_to_all();
        split_races(&release, stage, 100, one_host, exactly_one_wins("host-ownership"));
        assert!(!release.replicas[index].process.stderr().contains("garbled"));
    }
    release.cluster.wait_until_nothing_is_reserved();
}
