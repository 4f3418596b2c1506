//! Each job that the console is for, from its keys to the vendor's log.

use std::time::Duration;

use unmoor::{
    console::Exit,
    sandbox::{Estate, Fault, Network::*},
};

use super::driver::Driver;
use crate::harness::Rig;

const WORKER: &str = "/edgeworkers/v1/ids/1";

fn orphan() -> Rig {
    Rig::with(|estate| {
        estate
            .add_edgeworker(1, "alpha")
            .versions(&["1", "2", "3"])
            .live(Staging, "2")
            .live(Staging, "3");
    })
}

#[tokio::test]
async fn a_finding_s_remedy_deactivates_and_the_finding_goes() {
    let rig = orphan();
    let mut console = Driver::open(&rig, "findings").await;
    console.shows("f deactivate").press("f").confirm("alpha").await.sees("✓ done").await;
    assert_eq!(rig.writes(), [format!("POST {WORKER}/deactivations")]);
    console.press("Esc").sees("unused").await.lacks("orphaned-activation");
}

#[tokio::test]
async fn the_detail_of_a_deleted_object_says_that_it_is_gone() {
    let rig = orphan();
    let mut console = Driver::open(&rig, "edgeworker/alpha").await;
    console.shows("edgeworker/1").press("c");
    assert_eq!(console.session.take_copied().unwrap(), "edgeworker/1");
    console.press("Ctrl-D").confirm("alpha").await.sees("Verified gone edgeworker/1").await;
    console.press("Esc").settle().await.shows("does not exist").lacks("Ctrl-D");
}

#[tokio::test]
async fn a_restored_object_is_back_in_its_table_at_once() {
    let rig = orphan();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-D").confirm("alpha").await.sees("Verified gone edgeworker/1").await;
    console.settle().await.press("U").confirm("alpha").await.sees("edgeworker/1 is now").await;
    console.settle().await.press("Esc Esc").settle().await.shows("EdgeWorkers [1]").shows("alpha");
}

#[tokio::test]
async fn one_version_can_be_rolled_back_to_and_another_deleted() {
    let rig = orphan();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("v").settle().await.press("Ctrl-B").confirm("alpha").await.sees("✓ done").await;
    assert_eq!(rig.sandbox.edit(|estate| estate.live_version(1, Staging)).unwrap(), "1");
    console
        .press("Esc")
        .settle()
        .await
        .press("j Ctrl-D")
        .sees("Enter go on")
        .await
        .press("Enter Enter");
    let screen = console.screen();
    let phrase = screen.split("type: ").nth(1).unwrap().split("  ").next().unwrap();
    console.press(&phrase.replace(' ', " Space ")).press("Enter").sees("✓ done").await;
    assert_eq!(
        rig.writes(),
        [format!("POST {WORKER}/activations"), format!("DELETE {WORKER}/versions/2")]
    );
}

#[tokio::test]
async fn a_blocked_plan_goes_on_only_once_its_holder_is_a_target() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(1, "child").versions(&["1"]).live(Staging, "1");
        estate.add_edgeworker(2, "parent").importing("1", &[1]).live(Staging, "1");
    });
    let mut console = Driver::open(&rig, "activations").await;
    console.press("Ctrl-X").sees("Blocked").await.press("Enter Enter Enter").shows("[Choices]");
    console.shows("[ ] Also deactivate parent").press("Space").sees("Enter go on").await;
    rig.assert_untouched();
    console.press("Enter Enter deactivate Space 2 Space targets Enter").sees("✓ done").await;
    assert_eq!(
        rig.writes(),
        [2, 1].map(|id| format!("POST /edgeworkers/v1/ids/{id}/deactivations"))
    );
}

#[tokio::test]
async fn a_caution_must_be_accepted_and_the_reason_reaches_the_vendor() {
    let rig = Rig::with(|estate| {
        estate
            .add_edgeworker(1, "alpha")
            .limited_access()
            .versions(&["1"])
            .live(Staging, "1")
            .live(Production, "1");
    });
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console
        .press("Ctrl-X")
        .shows("On which network?")
        .press("j Enter")
        .sees("there may be users")
        .await;
    console
        .press("Enter Enter")
        .shows("1 caution still to accept")
        .press("Space j Space INC-7 Enter");
    console
        .sees("Enter go on")
        .await
        .shows("[x]")
        .press("Enter Enter alpha Enter")
        .sees("✓ done")
        .await;
    let [write] = rig.sandbox.writes().try_into().ok().unwrap();
    assert_eq!(write.json()["network"], "PRODUCTION");
    assert!(write.json()["note"].as_str().unwrap().contains("INC-7"));
}

#[tokio::test]
async fn a_plan_that_went_stale_while_it_was_read_is_refused() {
    let rig = orphan();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-D").sees("Enter go on").await;
    rig.sandbox.edit(|estate| {
        estate.property(7, "www").version(&[1]).live(Staging);
    });
    console.confirm("alpha").await.sees("Not started").await.sees("Blocked").await;
    rig.assert_untouched();
}

#[tokio::test]
async fn a_paused_run_is_resumed_past_a_new_gap_with_no_write_doubled() {
    let rig = orphan();
    rig.sandbox.edit(Estate::freeze);
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-D").confirm("alpha").await.sees("next poll").await;
    console.press("Ctrl-P").sees("R resume").await;

    rig.sandbox.edit(|estate| {
        estate.edgeworker(1).unwrap().limited_access();
    });
    rig.sandbox.edit(Estate::release);
    console.press("R Enter").shows("Type alpha first").press("alpha Enter").settle().await;
    console
        .press("R")
        .shows("[ ] Accept gap:denied:")
        .press("Space Enter alpha Enter")
        .sees("✓ done")
        .await;
    assert_eq!(rig.writes(), [format!("POST {WORKER}/deactivations"), format!("DELETE {WORKER}")]);
}

#[tokio::test]
async fn a_refused_step_stays_on_screen_and_its_run_can_be_abandoned() {
    let rig = orphan();
    rig.sandbox.inject(Fault::on("POST", &format!("{WORKER}/deactivations")).status(403).always());
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-D").confirm("alpha").await.settle().await.shows("will not run");
    console
        .press("3")
        .shows("needs a person; Runs says why")
        .press("A abandon Enter")
        .sees("– abandoned")
        .await;
    assert_eq!(rig.last_run().1, "abandoned");
    assert_eq!(rig.writes(), [format!("POST {WORKER}/deactivations")]);
}

#[tokio::test]
async fn quitting_asks_and_then_pauses_every_run() {
    let rig = orphan();
    rig.sandbox.edit(|estate| {
        estate.add_edgeworker(2, "bravo").versions(&["1"]).live(Staging, "1");
        estate.freeze();
    });
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-D").confirm("alpha").await.sees("next poll").await;
    console.press("Esc j Ctrl-D").confirm("bravo").await.sees("next poll").await;
    console
        .press("Esc")
        .shows("(and 1 more run)")
        .press("q")
        .shows("Quit with a run under way?")
        .press("Esc");
    assert_eq!(console.session.exit(), None);
    assert_eq!(
        console.press("q").shows("Pause it").press("j Enter").session.exit(),
        Some(Exit::Quit)
    );
    console.session.close().await;

    let runs = rig.run("runs --json").json();
    assert_eq!(crate::harness::each(&runs["runs"], "state"), ["paused"; 2]);
    for id in crate::harness::each(&runs["runs"], "id") {
        assert!(console.session.farewell().contains(&format!("  unmoor resume {id}")));
    }
}

#[tokio::test]
async fn a_row_in_flight_is_followed_without_a_scan() {
    let rig = Rig::with(|estate| {
        estate.freeze();
        estate.add_edgeworker(1, "alpha").versions(&["1"]).activating(Staging, "1");
    });
    let mut console = Driver::open(&rig, "edgeworkers").await;
    let listings =
        || rig.sandbox.requests().iter().filter(|it| it.is("GET", "/edgeworkers/v1/ids")).count();
    let before = listings();
    console.shows("activating").shows("Ctrl-K cancel").skipped = Duration::from_secs(20);
    rig.sandbox.edit(Estate::release);
    console.sees(" active ").await;
    assert_eq!(listings(), before);
}
