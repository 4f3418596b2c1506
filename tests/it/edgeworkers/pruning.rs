//! Deleting old versions by the hundred.

use unmoor::sandbox::{
    Estate, Fault,
    Network::{Production, Staging},
};

use crate::harness::{Rig, each};

/// Versions 1 to `count`. Production serves 4 after 2, and staging 5 after 3.
fn released(estate: &mut Estate, count: usize) {
    let names: Vec<_> = (1..=count).map(|number| number.to_string()).collect();
    let worker = estate.add_edgeworker(42, "geo-redirect");
    let worker = worker.versions(&names.iter().map(String::as_str).collect::<Vec<_>>());
    worker.live(Production, "2").live(Production, "4").live(Staging, "3").live(Staging, "5");
}

fn left(rig: &Rig) -> Vec<String> {
    let listed = rig.run("list edgeworker-versions edgeworker/42 --json").exits(0).json();
    let mut names: Vec<_> = each(&listed["items"], "name").into_iter().map(String::from).collect();
    names.sort_by_key(|name| name.parse::<u32>().unwrap());
    names
}

#[test]
fn a_prune_keeps_what_is_new_live_in_flight_imported_or_needed_and_says_why() {
    let rig = Rig::with(|estate| {
        estate.freeze();
        let names = ["1", "2", "3", "4", "5", "6", "7", "8", "9"];
        estate.add_edgeworker(42, "geo-redirect").versions(&names).live(Production, "1");
        estate.add_edgeworker(7, "parent").importing("1", &[42]).live(Production, "1");
        let child = estate.edgeworker(42).unwrap().live(Production, "3").live(Production, "4");
        child.failed(Production, "5").activating(Staging, "6");
    });
    let plan = rig.run("prune edgeworker/42 --keep 2 --dry-run --json").exits(0).json();
    let reasons = [
        ("1", "run by parent"),
        ("3", "production would roll back to it"),
        ("4", "live on production"),
        ("6", "in flight on staging"),
        ("8", "among the newest 2"),
        ("9", "among the newest 2"),
    ];
    assert_eq!(plan["kept"].as_array().unwrap().len(), reasons.len(), "{}", plan["kept"]);
    for (kept, (version, reason)) in plan["kept"].as_array().unwrap().iter().zip(reasons) {
        assert_eq!(kept["address"], format!("edgeworker-version/42/{version}"));
        assert!(kept["reason"].as_str().unwrap().contains(reason), "{kept}");
    }
    rig.assert_untouched();
    rig.run("prune edgeworker/geo-redirect --keep 2 --yes").exits(0).says("9 of the 1000 versions");
    assert_eq!(left(&rig), ["1", "3", "4", "6", "8", "9"]);
    rig.run("prune edgeworker/42 --keep 2 --yes").exits(0).says("nothing to do");
    rig.run("prune edgeworker-version/42/1 --keep 2").exits(2);
}

#[test]
fn a_version_that_comes_into_use_during_a_prune_stays() {
    for goes_on in [false, true] {
        let rig = Rig::with(|estate| released(estate, 8));
        let release = move |estate: &mut Estate| {
            let worker = estate.edgeworker(42).unwrap().live(Production, "7");
            if goes_on {
                worker.live(Production, "8");
            }
        };
        let check = Fault::on("GET", "*/ids/42/activations").query("version=7");
        rig.sandbox.inject(check.before(release));
        rig.run("prune edgeworker/42 --keep 1 --yes").exits(7).says("must stay");
        assert_eq!(left(&rig), ["2", "3", "4", "5", "7", "8"]);
    }
}

#[test]
fn deleting_a_rollbacks_target_by_name_says_so() {
    let rig = Rig::with(|estate| released(estate, 5));
    rig.run("delete edgeworker-version/42/1 --dry-run").exits(0).never_says("roll back");
    let ran = rig.run("delete edgeworker-version/42/2 --yes");
    ran.exits(0).says("would roll back to version 2 on production").never_says("Nothing live uses");
    let ran = rig.run("rollback edgeworker/42 --network production --dry-run");
    ran.exits(3).says("deleted").never_says("has had no other version live");
}

fn requests_for_each(versions: usize, keep: usize) -> f64 {
    let mut rig = Rig::with(|estate| released(estate, versions));
    // In real time, so that a slow machine does not make the shared reads expire sooner.
    rig.set("UNMOOR_TIME_SCALE", "1");
    rig.run(&format!("prune edgeworker/42 --keep {keep} --yes")).exits(0);
    let deleted = rig.writes().len();
    assert_eq!(deleted, versions - keep - 4);
    rig.sandbox.requests().len() as f64 / deleted as f64
}

#[test]
fn a_prune_takes_at_most_five_requests_a_version() {
    let each = requests_for_each(70, 6);
    assert!(each <= 5.0, "{each}");
}

#[test]
#[ignore = "a benchmark, which takes a minute"]
fn so_does_a_prune_of_900_versions_in_1000() {
    let each = requests_for_each(1_000, 96);
    println!("| Pruning 900 of 1,000 versions, for each | {each:.2} | 5 |");
    assert!(each <= 5.0);
}
