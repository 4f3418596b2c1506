//! Taking something off now, and deleting it later.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use unmoor::sandbox::{Fault, Network::Production};

use crate::{
    edgeworkers::{DELETE, DELETED, exists, live, orphan},
    harness::Rig,
};

pub const DAY: Duration = Duration::from_secs(24 * 3_600);

/// Makes every run that much older.
pub fn let_pass(rig: &Rig, time: Duration) {
    for folder in rig.path("state/runs").read_dir().unwrap() {
        let path = folder.unwrap().path().join("journal.jsonl");
        let age = |line: &str| {
            let mut event: Value = serde_json::from_str(line).unwrap();
            let at: Timestamp = event["at"].as_str().unwrap().parse().unwrap();
            event["at"] = (at - time).to_string().into();
            format!("{event}\n")
        };
        let aged: String = std::fs::read_to_string(&path).unwrap().lines().map(age).collect();
        std::fs::write(path, aged).unwrap();
    }
}

fn soaking() -> Rig {
    let rig = Rig::with(orphan);
    rig.run(&format!("{DELETE} --soak 14d")).exits(4).says("When the soak is over");
    assert!(exists(&rig, 42) && live(&rig, Production).is_none());
    rig
}

#[test]
fn a_soak_deletes_nothing_until_it_is_due() {
    let rig = soaking();
    let_pass(&rig, 3 * DAY);
    let due = &rig.run("runs --json").json()["runs"][0]["due_at"];
    let left = due.as_str().unwrap().parse::<Timestamp>().unwrap().duration_since(Timestamp::now());
    assert_eq!(left.as_hours(), 11 * 24 - 1);
    rig.run("runs").exits(0).says("off 3d, due ");
    rig.run("list edgeworkers").exits(0).says("soaking");
    rig.run("findings").exits(0).never_says("unused");
    rig.resume("").exits(3).says("--now");
    rig.run("resume --due").exits(0).says("No run is due");
    assert!(exists(&rig, 42));

    let_pass(&rig, 11 * DAY);
    rig.run("runs").says("off 14d, due now");
    rig.run("resume --due").exits(0).says("no traffic was reported since it went off");
    assert_eq!(rig.writes().last().unwrap(), DELETED);
    rig.run("resume --due").exits(0).says("No run is due");
}

#[test]
fn a_soak_can_be_ended_early_and_a_plain_hold_is_never_due() {
    let rig = soaking();
    rig.resume("--now").exits(0);
    assert!(!exists(&rig, 42));

    let rig = Rig::with(orphan);
    rig.run(&format!("{DELETE} --hold-before delete")).exits(4);
    assert!(rig.run("runs --json").json()["runs"][0]["due_at"].is_null());
    rig.run("resume --due").exits(0);
    assert!(exists(&rig, 42));
}

#[test]
fn traffic_since_it_went_off_stops_the_delete_whatever_was_accepted_before() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.traffic.edgeworker(42, Production, "2", DAY / 2, 5);
    });
    rig.run(&format!("{DELETE} --soak 14d --accept 'traffic:*'")).exits(4);
    let_pass(&rig, 15 * DAY);
    rig.run("resume --due").exits(7).says("has been called since it went off");
    rig.run("resume --due").exits(0);
    assert!(exists(&rig, 42));
    rig.resume("--accept traffic:seen:edgeworker/42").exits(0);
    assert!(!exists(&rig, 42));
}

#[test]
fn traffic_from_before_and_a_report_that_is_denied_do_not() {
    for is_denied in [false, true] {
        let rig = soaking();
        let_pass(&rig, 15 * DAY);
        rig.sandbox.edit(|estate| estate.traffic.edgeworker(42, Production, "2", 16 * DAY, 5));
        if is_denied {
            rig.sandbox.inject(Fault::on("GET", "*/reports/*").status(403).always());
        }
        rig.run("resume --due").exits(0).says(if is_denied { "is unknown" } else { "no traffic" });
        assert!(!exists(&rig, 42));
    }
}

#[test]
fn a_restore_brings_it_back_and_ends_the_soak() {
    let rig = soaking();
    let (run, _) = rig.last_run();
    rig.run(&format!("restore {run} --dry-run")).exits(0).says("ends the soak");
    rig.run("list edgeworkers").says("soaking");
    rig.run(&format!("restore {run} --yes --allow-production")).exits(0);
    assert_eq!(live(&rig, Production).as_deref(), Some("2"));
    let_pass(&rig, 15 * DAY);
    rig.run("resume --due").exits(0).says("No run is due");
    rig.run("list edgeworkers").never_says("soaking");
}

#[test]
fn a_restore_during_a_soak_attaches_it_again() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.property(1, "www").version(&[42]).live_on_both();
    });
    let go = "--notify a@example.com --yes --allow-production";
    rig.run(&format!("delete edgeworker/42 --detach --soak 14d {go}")).exits(4);
    rig.run("delete edgeworker/42 --dry-run --accept traffic:soaking:*").exits(0);
    rig.run(&format!("restore {} {go}", rig.last_run().0)).exits(0);
    rig.run("delete edgeworker/42 --dry-run").exits(3).says("is used by www");
}

#[test]
fn a_soak_that_could_mean_nothing_is_refused() {
    let rig = Rig::with(orphan);
    rig.run("deactivate edgeworker/42 --network staging --soak 1d --yes").exits(2);
    rig.run(&format!("{DELETE} --soak 1d --hold-before production")).exits(2);
    rig.run(&format!("{DELETE} --soak soon")).exits(2);
    rig.run("resume").exits(2);
    rig.assert_untouched();
}

#[test]
fn another_delete_does_not_cut_a_soak_short_unnoticed() {
    let rig = soaking();
    rig.run(DELETE).exits(3).says("traffic:soaking:edgeworker/42");
    assert!(exists(&rig, 42));
    rig.run(&format!("{DELETE} --accept traffic:soaking:edgeworker/42")).exits(0);
}
