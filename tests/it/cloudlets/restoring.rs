//! Undoing a run.

use serde_json::json;
use unmoor::sandbox::akamai::cloudlets::{Policy, Status};
use unmoor::sandbox::{Fault, Network::*};

use super::*;

/// The command that restores the newest run.
fn restore(rig: &Rig) -> String {
    format!("restore {} {GO}", rig.last_run().0)
}

fn only_policy(rig: &Rig) -> Policy {
    rig.sandbox.edit(|estate| {
        let existing: Vec<_> =
            estate.cloudlets.policies.values().filter(|policy| !policy.deleted).collect();
        assert_eq!(existing.len(), 1);
        existing[0].clone()
    })
}

#[test]
fn a_deleted_policy_comes_back_whole_and_only_once_though_every_reply_is_lost() {
    for family in BOTH {
        let rig = Rig::with(|estate| {
            let mut editor = policy(estate, family);
            editor.versions(1).live(Staging, 4).live(Production, 3).policy.versions.remove(1);
            (editor.policy.code, editor.policy.description) = ("FR".into(), "Old paths".into());
        });
        let before = only_policy(&rig);
        delete(&rig, family, "").exits(0);
        let restore = restore(&rig);
        rig.sandbox.inject(Fault::on("P*", "/cloudlets/*").after_acting().disconnect().always());
        let events = rig.run(&format!("{restore} --json")).exits(0).events();

        let after = only_policy(&rig);
        assert_eq!(
            events.last().unwrap()["renewed"][address(family)],
            address(family).replace('7', "8")
        );
        let essence = |it: &Policy| {
            let rules: Vec<_> = it.versions.iter().map(|version| &version.rules).collect();
            json!([it.name, it.code, it.description, it.group, rules])
        };
        assert_eq!(essence(&after), essence(&before));
        assert_eq!(Network::BOTH.map(|network| after.live_on(network)), [Some(3), Some(2)]);
        rig.run(&restore).exits(0).says("nothing to do");
        assert_eq!(rig.writes().len(), 3 + 6);
    }
}

#[test]
fn an_unfinished_runs_legacy_networks_come_back_one_after_the_other() {
    for (family, at_once) in [(Family::Legacy, 1), (Family::Shared, 2)] {
        let rig = released(family, |_| {});
        delete(&rig, family, "--hold-before delete").exits(4);
        rig.sandbox.edit(Estate::freeze);
        rig.run(&format!("{} --timeout 1s", restore(&rig))).exits(4);
        assert_eq!(rig.writes().len(), 2 + at_once);
        rig.sandbox.edit(Estate::release);
        rig.resume("").exits(0);
        assert_eq!((live(&rig, family), rig.writes().len()), ([Some(3), Some(2)], 4));
    }
}

#[test]
fn a_removal_that_is_still_pending_is_waited_out_and_then_undone() {
    let rig = released(Family::Legacy, Estate::freeze);
    delete(&rig, Family::Legacy, "--timeout 1s").exits(4);
    rig.run(&format!("{} --timeout 200ms", restore(&rig))).exits(4);
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(0);
    assert_eq!((live(&rig, Family::Legacy), rig.writes().len()), ([Some(3), Some(2)], 2));
}

#[test]
fn newer_work_is_a_blocker() {
    for family in BOTH {
        let rig = released(family, |_| {});
        rig.run(&format!("deactivate {} --network staging {GO}", address(family))).exits(0);
        rig.sandbox.edit(|estate| _ = policy(estate, family).activation(Staging, 1, Status::Done));
        rig.run(&restore(&rig)).exits(3).says("has had version 1 activated on staging since");

        delete(&rig, family, "").exits(0);
        rig.sandbox.edit(|estate| _ = estate.policy(family, 20, "redirects"));
        let writes = rig.writes();
        rig.run(&restore(&rig)).exits(3).says("has been recreated since");
        assert_eq!(rig.writes(), writes);
    }
}

#[test]
fn a_rollback_is_undone_and_only_for_the_named_target() {
    let rig =
        released(Family::Legacy, |estate| _ = policy(estate, Family::Shared).live(Production, 2));
    rig.run(&format!("rollback cloudlet/legacy/7 --network production --to 1 {GO}")).exits(0);
    rig.run(&restore(&rig)).exits(0);
    assert_eq!(live(&rig, Family::Legacy), [Some(3), Some(2)]);

    rig.run(&format!("deactivate cloudlet/legacy/7 cloudlet/shared/7 --network production {GO}"))
        .exits(0);
    rig.run(&format!("{} cloudlet/shared/7", restore(&rig))).exits(0);
    assert_eq!(BOTH.map(|family| live(&rig, family)[1]), [None, Some(2)]);
}

#[test]
fn a_name_that_is_not_free_yet_stops_the_restore_until_it_is() {
    for family in BOTH {
        let rig =
            released(family, |estate| estate.cloudlets.quirks.deleted_name_stays_taken = true);
        delete(&rig, family, "").exits(0);
        rig.run(&restore(&rig)).exits(7).says("already exists");
        rig.sandbox.edit(|estate| estate.cloudlets.quirks.deleted_name_stays_taken = false);
        rig.resume("").exits(0);
        assert_eq!(only_policy(&rig).live_on(Production), Some(2));
    }
}

#[test]
fn request_control_rules_come_back_without_the_member_that_replies_add() {
    for family in BOTH {
        let rules = json!([{"type": "igMatchRule", "name": "block", "allowDeny": "deny", "matchesAlways": true}]);
        let mut rig = Rig::with(|estate| {
            let mut editor = estate.policy(family, 7, "blocklist");
            editor.version("", rules.clone()).policy.code = "IG".into();
        });
        rig.replies_beyond_spec = true;
        delete(&rig, family, "").exits(0);
        rig.run(&restore(&rig)).exits(0);
        assert_eq!(only_policy(&rig).versions[0].rules, rules);
    }
}
