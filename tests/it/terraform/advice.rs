//! The next apply is said to undo a change only where the state and the estate will differ.

use unmoor::sandbox::akamai::cloudlets::Family;

use super::*;

#[track_caller]
fn assert_advises(rig: &Rig, command: &str, will_differ: bool) {
    let flags = "--tfstate state.json --yes --allow-production --accept '*'";
    let ran = rig.run(&format!("{command} {flags}"));
    let said = ran.exits(0).to_string();
    for advice in ["next apply may undo", "Make the same change"] {
        assert_eq!(said.contains(advice), will_differ, "{advice}: {said}");
    }
}

#[test]
fn a_rollback_to_the_version_in_the_state_needs_no_advice() {
    for (stated, will_differ) in [(1, false), (2, true)] {
        let rig = Rig::with(|estate| {
            estate.add_edgeworker(42, "geo").live(Staging, "1").live(Staging, "2");
            estate.property(7, "www").version(&[]).live(Staging).version(&[]).live(Staging);
            estate.policy(Family::Shared, 5, "moves").versions(2).live(Staging, 1).live(Staging, 2);
        });
        let cloudlet =
            json!({ "policy_id": 5, "is_shared": true, "network": "staging", "version": stated });
        let resources = [
            edgeworker_activation("STAGING", &stated.to_string()),
            property_activation("STAGING", stated),
            ("akamai_cloudlets_policy_activation.moves", cloudlet),
        ];
        rig.write("state.json", state(&resources));
        for object in ["edgeworker/42", "property/prp_7", "cloudlet/shared/5"] {
            let command = format!("rollback {object} --network staging --notify ops@example.com");
            assert_advises(&rig, &command, will_differ);
        }
    }
}

#[test]
fn deleting_an_edgeworker_version_matters_only_if_the_state_holds_it() {
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo").versions(&["1", "2", "3"]));
    rig.write(
        "state.json",
        state(&[(edgeworker().0, json!({ "edgeworker_id": 42, "version": "3" }))]),
    );
    assert_advises(&rig, "delete edgeworker-version/42/1", false);
    assert_advises(&rig, "delete edgeworker-version/42/3", true);
}

#[test]
fn cancelling_what_the_state_never_asked_for_needs_no_advice() {
    for (stated, will_differ) in [("1", false), ("2", true)] {
        let rig = Rig::with(|estate| {
            estate.freeze();
            estate.add_edgeworker(42, "geo").live(Staging, "1").activating(Staging, "2");
        });
        rig.write("state.json", state(&[edgeworker_activation("STAGING", stated)]));
        let planned =
            rig.run("cancel edgeworker/42 --network staging --tfstate state.json --dry-run");
        assert_eq!(planned.exits(0).stdout.contains("next apply may undo"), will_differ);
    }
}

#[test]
fn putting_a_record_back_as_the_state_has_it_needs_no_advice() {
    let rig = Rig::with(|estate| {
        _ = estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.9"])
    });
    rig.write("state.json", state(&[record("akamai_dns_record.www", "A", "192.0.2.1")]));
    assert_advises(&rig, &format!("replace {WWW}/A --type A --rdata 192.0.2.1"), false);
    assert_advises(&rig, &format!("replace {WWW}/A --type A --rdata 192.0.2.2"), true);
}
