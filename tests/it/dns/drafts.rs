//! Other people's work survives.

use unmoor::sandbox::Fault;

use super::*;

fn draft(estate: &mut Estate) {
    zone(estate).draft("operator", "theirs.example.com", "192.0.2.77");
}

fn change_another(estate: &mut Estate) {
    zone(estate).set("other.example.com", "A", 60, &["192.0.2.9"]);
}

#[track_caller]
fn assert_draft_survives(rig: &Rig) {
    let staged = rig.sandbox.edit(|estate| zone(estate).change_lists["operator"].staged.clone());
    assert!(staged.contains_key(&("theirs.example.com".into(), "A".into())));
    assert!(live(rig, WWW, "A").is_some() && live(rig, "theirs.example.com", "A").is_none());
}

#[test]
fn a_current_draft_blocks_whatever_is_accepted() {
    let rig = rig(|_| {});
    rig.run(&swap("--out plan.json")).exits(0);
    rig.sandbox.edit(draft);
    for command in [swap(""), "apply plan.json".into(), "delete zone/example.com".into()] {
        rig.run(&format!("{command} {GO} --accept '*'")).exits(3).says("somebody's draft");
    }
    rig.assert_untouched();
}

#[test]
fn a_draft_that_appears_during_the_run_is_left_alone() {
    let takes_the_slot = |estate: &mut Estate| {
        zone(estate).change_lists.clear();
        draft(estate);
    };
    for (fault, expected) in [
        (Fault::on("POST", LISTS).before(draft), 1),
        (Fault::on("POST", LISTS).before(draft).disconnect(), 1),
        (Fault::on("POST", LISTS).after(takes_the_slot), 1),
        (Fault::on("POST", STAGE).after(takes_the_slot), 2),
        (Fault::on("POST", STAGE).skip(1).after(draft), 3),
    ] {
        let rig = rig(|_| {});
        rig.sandbox.inject(fault);
        rig.run(&swap(GO)).exits(7).says("somebody's draft");
        rig.run(&format!("abandon {} --yes --allow-production", rig.last_run().0)).exits(0);
        assert_eq!(writes(&rig), ["open", "DELETE A", "ADD CNAME"][..expected]);
        assert_draft_survives(&rig);
    }
}

#[test]
fn a_stale_draft_is_backed_up_and_discarded_once_accepted() {
    for stale_diff_unreadable in [false, true] {
        let rig = rig(|estate| {
            estate.dns.quirks.stale_diff_unreadable = stale_diff_unreadable;
            draft(estate);
            change_another(estate);
        });
        rig.run(&swap(GO)).exits(3).says("--accept draft:zone/example.com");
        rig.assert_untouched();
        rig.run(&swap(&format!("{GO} --accept 'draft:*'"))).exits(0);
        assert_eq!(writes(&rig), ["discard", "open", "DELETE A", "ADD CNAME", "submit"]);
        assert!(written(&rig, true).contains("192.0.2.77"));
    }
}

#[test]
fn a_list_that_goes_stale_is_rebuilt() {
    for (path, stale_diff_unreadable) in [(STAGE, false), (SUBMIT, false), (SUBMIT, true)] {
        let rig = rig(|estate| estate.dns.quirks.stale_diff_unreadable = stale_diff_unreadable);
        rig.sandbox.inject(Fault::on("POST", path).before(change_another));
        rig.run(&swap(GO)).exits(0);
        assert_swapped(&rig);
        assert!(live(&rig, "other.example.com", "A").is_some());
        assert!(writes(&rig).join(", ").ends_with("discard, open, DELETE A, ADD CNAME, submit"));
    }
}

#[test]
fn a_change_at_our_own_name_stops_the_run_and_our_list_goes() {
    for (path, kind) in [(LISTS, "A"), (STAGE, "A"), (SUBMIT, "A"), (SUBMIT, "TXT")] {
        let rig = rig(|_| {});
        let theirs = move |estate: &mut Estate| _ = zone(estate).set(WWW, kind, 5, &["192.0.2.99"]);
        rig.sandbox.inject(Fault::on("POST", path).before(theirs));
        rig.run(&swap(GO)).exits(7).says("since the plan, somebody");
        assert_eq!(live(&rig, WWW, kind), Some(Data::new(5, &["192.0.2.99"])));
        assert!(!has_list(&rig) && live(&rig, WWW, "CNAME").is_none());
    }
}

#[test]
fn a_list_that_outlives_its_submission_is_cleared_away() {
    let rig = rig(|estate| estate.dns.quirks.submit_keeps_list = true);
    rig.run(&swap(GO)).exits(0);
    assert_swapped(&rig);
}

#[test]
fn a_record_that_somebody_else_deleted_counts_as_done() {
    let rig = rig(|_| {});
    rig.run(&format!("delete {WWW_A} record/example.com/api.example.com/A --out plan.json"))
        .exits(0);
    rig.sandbox.edit(|estate| _ = zone(estate).remove(WWW, "A"));
    rig.run(&format!("apply plan.json {GO}")).exits(0);
    assert_eq!(writes(&rig), ["open", "DELETE A", "submit"]);
}
