//! How many requests each answer takes, and that saving them loses no check.

mod account;
mod checks;

use std::time::Duration;

use account::{LONG_HOSTNAME, Size, command, delete, delete_in_console, idle_console, rig};

const SMALL: Size = Size {
    edgeworkers: 20,
    used_edgeworkers: 18,
    cloudlets: 4,
    used_cloudlets: 3,
    properties: 30,
    groups: 8,
    activation: Duration::ZERO,
    pace: 0,
};
const REFERENCE: Size = Size {
    edgeworkers: 100,
    used_edgeworkers: 90,
    cloudlets: 40,
    used_cloudlets: 35,
    properties: 300,
    groups: 20,
    activation: Duration::from_secs(60),
    pace: 5,
};
const ROLLBACK_PLAN: &str = "rollback edgeworker/13 --network staging --to 1 --dry-run";

fn count(rig: &crate::harness::Rig, path: &str) -> usize {
    rig.sandbox.requests().iter().filter(|seen| seen.is("GET", path)).count()
}

#[test]
fn findings_list_each_group_once_and_read_nothing_twice_that_cannot_change() {
    let rig = rig(SMALL);
    let cold = command(&rig, "findings").all;
    let again = command(&rig, "findings").all;
    assert!(cold <= 162 && again <= 100, "{cold} and then {again}");
    assert_eq!(count(&rig, "/papi/v1/properties"), 2 * 8);
}

#[test]
fn a_delete_lists_each_group_once_and_asks_each_other_edgeworker_once_a_sweep() {
    let rig = rig(SMALL);
    command(&rig, "findings");
    let before = ["/papi/v1/properties", "/edgeworkers/v1/ids/3/*"].map(|path| count(&rig, path));
    let sent = delete(&rig, [15]).all;
    assert_eq!(count(&rig, "/papi/v1/properties") - before[0], 8);
    // The plan and three removals; a slow machine may let some checks expire.
    let sweeps = count(&rig, "/edgeworkers/v1/ids/3/*") - before[1];
    assert!(sweeps <= 6 && sent <= 350, "{sweeps} sweeps, {sent} requests");
}

#[tokio::test]
async fn the_wizard_sweeps_once_however_often_a_choice_changes() {
    let rig = rig(SMALL);
    let mut console = crate::console::driver::Driver::open(&rig, "edgeworkers").await;
    let before = count(&rig, "/edgeworkers/v1/ids/3/*");
    console.press("/worker-15 Enter Ctrl-D").sees("Blocked").await.press("Enter");
    for _ in 0..3 {
        console.press("Space").settle().await;
    }
    console.shows("Enter go on");
    assert_eq!(count(&rig, "/edgeworkers/v1/ids/3/*") - before, 1);
}

#[test]
fn traces_and_a_rollbacks_plan_read_only_what_they_name() {
    let lines = [&format!("trace {LONG_HOSTNAME}"), "trace site-13.example.com", ROLLBACK_PLAN];
    let sent = lines.map(|line| command(&rig(SMALL), line).all);
    assert!(sent[0] <= 70 && sent[1] <= 25 && sent[2] <= 11, "{sent:?}");
}

#[tokio::test]
async fn a_trace_shows_its_chain_before_every_link_is_read() {
    let rig = rig(SMALL);
    let mut console = crate::console::driver::Driver::open(&rig, "runs").await;
    rig.sandbox.inject(unmoor::sandbox::Fault::on("GET", "*/ids/1/activations").hang().always());
    console.press(&format!(":{LONG_HOSTNAME} Enter")).sees("worker-2").await;
    console.shows(&format!("property {LONG_HOSTNAME}")).shows("edgeworker/1").shows("reading…");
}

#[tokio::test]
async fn an_idle_console_rests_for_as_long_as_its_scans_cost() {
    let [all, to_property_manager] = idle_console(&rig(SMALL)).await;
    assert!(all <= 20.0 && to_property_manager <= 5.0, "{all} and {to_property_manager}");
}

/// Prints rows of the table in docs/performance.md: what, how many requests, and the ceiling.
fn report(rows: &[(&str, usize, usize)]) {
    for (what, sent, ceiling) in rows {
        println!("| {what} | {sent} | {ceiling} |");
    }
    assert!(rows.iter().all(|(_, sent, ceiling)| sent <= ceiling));
}

#[test]
#[ignore = "a benchmark"]
fn reference_findings_and_a_delete() {
    let rig = rig(REFERENCE);
    report(&[
        ("`findings` from an empty cache", command(&rig, "findings").all, 700),
        ("`findings` again", command(&rig, "findings").all, 400),
        ("Then `delete --detach` of one EdgeWorker", delete(&rig, [50]).all, 700),
    ]);
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn reference_delete_in_the_console() {
    let sent = delete_in_console(&rig(REFERENCE), 60).await;
    report(&[("The same in the console, wizard included", sent.all, 800)]);
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn reference_idle_console() {
    let rig = rig(Size { pace: 0, ..REFERENCE });
    command(&rig, "findings");
    let [all, to_property_manager] = idle_console(&rig).await.map(|rate| rate.ceil() as usize);
    report(&[
        ("An idle console each minute", all, 20),
        ("The same, to Property Manager", to_property_manager, 5),
    ]);
}

#[test]
#[ignore = "a benchmark"]
fn reference_ten_orphans() {
    let sent = delete(&rig(REFERENCE), 91..=100);
    report(&[("Deleting ten orphans, from an empty cache", sent.all, 1_500)]);
}

#[test]
#[ignore = "a benchmark"]
fn reference_traces_and_a_rollbacks_plan() {
    let cold = |line: &str| command(&rig(REFERENCE), line).all;
    report(&[
        ("A trace through 12 EdgeWorkers", cold(&format!("trace {LONG_HOSTNAME}")), 70),
        ("A trace through one", cold("trace site-13.example.com"), 25),
        ("A rollback's plan", cold(ROLLBACK_PLAN), 11),
    ]);
}

#[test]
#[ignore = "a benchmark"]
fn reference_with_192_groups() {
    let rig = rig(Size { groups: 192, ..REFERENCE });
    report(&[
        ("192 groups: `findings`", command(&rig, "findings").to_property_manager, 550),
        ("192 groups: then a delete", delete(&rig, [50]).to_property_manager, 450),
    ]);
}

#[test]
#[ignore = "a benchmark, which takes some minutes"]
fn deleting_many_grows_no_faster_than_the_targets() {
    let orphans =
        Size { edgeworkers: 200, used_edgeworkers: 0, properties: 299, pace: 0, ..REFERENCE };
    let [few, many] = [47, 188].map(|targets| delete(&rig(orphans), 13..13 + targets).all);
    println!("| 47 of 200 EdgeWorkers | {few} |\n| 188 | {many} |");
    assert!(many <= 4 * few);
}

#[test]
#[ignore = "a benchmark, in real time"]
fn a_short_trace_and_a_rollbacks_plan_overtake_a_cold_scan() {
    let mut rig = rig(REFERENCE);
    rig.set("UNMOOR_TIME_SCALE", 1);
    let mut scan = rig.spawn("findings");
    rig.wait_for(10, "GET", "/*");
    for line in ["trace site-13.example.com", ROLLBACK_PLAN] {
        let began = std::time::Instant::now();
        rig.run(line).exits(0);
        println!("`{line}` during a cold scan: {:.1?} (target 6 s)", began.elapsed());
    }
    let is_still_scanning = scan.try_wait().unwrap().is_none();
    scan.kill().unwrap();
    scan.wait().unwrap();
    assert!(is_still_scanning);
}
