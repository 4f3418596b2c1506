//! The estate moves while a plan waits, or while its run does.

use unmoor::sandbox::Fault;

use super::*;

/// Somebody else acts just after our deactivation is taken.
fn meanwhile(rig: &Rig, change: impl FnMut(&mut Estate) + Send + 'static) {
    rig.sandbox.inject(Fault::on("POST", "*/42/deactivations").after(change));
}

fn new_version(estate: &mut Estate) {
    estate.edgeworker(42).unwrap().live(Production, "4").by("oncall");
}

fn new_user(estate: &mut Estate) {
    estate.property(7, "new.example.com").version(&[42]).live(Staging);
}

fn new_upload(estate: &mut Estate) {
    estate.edgeworker(42).unwrap().versions(&["5"]);
}

#[test]
fn a_colleagues_activation_stops_that_target_before_its_delete() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(43, "other").live(Staging, "1");
    });
    meanwhile(&rig, new_version);
    rig.run("delete edgeworker/42 edgeworker/43 --yes").exits(7).says("oncall activated version 4");
    rig.resume("--accept '*'").exits(7);
    assert_eq!(deactivations(&rig), ["42 STAGING 3", "43 STAGING 1"]);
    assert_eq!([exists(&rig, 42), exists(&rig, 43)], [true, false]);
    assert_eq!(live(&rig, Production).as_deref(), Some("4"));
}

#[test]
fn the_same_version_activated_again_is_not_deactivated_again() {
    let rig = Rig::with(staged);
    meanwhile(&rig, |estate| {
        estate
            .edgeworker(42)
            .unwrap()
            .finish(Staging, unmoor::sandbox::Status::Complete)
            .live(Staging, "3");
    });
    rig.run(DELETE).exits(7);
    assert_eq!(rig.writes(), [DEACTIVATED]);
}

#[test]
fn a_new_user_or_a_new_upload_stops_the_delete() {
    for (change, words) in
        [(new_user as fn(&mut Estate), "new.example.com"), (new_upload, "saved version 5")]
    {
        let rig = Rig::with(staged);
        meanwhile(&rig, change);
        rig.run(DELETE).exits(7).says(words);
        assert_eq!(rig.writes(), [DEACTIVATED]);
    }
}

#[test]
fn a_user_that_appears_after_planning_stops_the_deactivation() {
    let rig = Rig::with(staged);
    // The plan reads the bundle first, and then the backup does.
    rig.sandbox.inject(Fault::on("GET", "*/content").skip(1).after(new_user));
    rig.run(DELETE).exits(7).says("new.example.com");
    rig.assert_untouched();
}

#[test]
fn a_gap_that_opens_during_the_run_holds_it_until_accepted() {
    let rig = Rig::with(staged);
    meanwhile(&rig, |estate| _ = estate.edgeworker(42).unwrap().limited_access());
    rig.run(DELETE).exits(7).says("--accept gap:denied:edgeworker/42:properties");
    assert_eq!(rig.writes(), [DEACTIVATED]);
    rig.resume("--accept 'gap:denied:*'").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn a_stale_plan_is_refused_before_a_run_is_made() {
    for change in [new_version, new_user, new_upload] {
        let rig = Rig::with(staged);
        rig.run("delete edgeworker/42 --out plan.json").exits(0);
        rig.sandbox.edit(change);
        rig.run("apply plan.json --dry-run").exits(3);
        let refusal = rig.run("apply plan.json --yes --allow-production --json");
        assert!(refusal.exits(3).says("stale").json()["steps"].is_array());
        rig.run("runs").exits(0).says("No runs");
        rig.assert_untouched();
    }
}

#[test]
fn a_target_that_somebody_else_deleted_is_verified_gone() {
    let rig = Rig::with(staged);
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    rig.sandbox.edit(|estate| estate.edgeworker(42).unwrap().delete());
    rig.run("apply plan.json --yes").exits(0).says("Verified gone");
    rig.assert_untouched();
}
