//! The quarterly clean-up, by the keys that the hints offer.

use unmoor::sandbox::{Estate, Network::*, Sandbox, traffic::Source};

use super::driver::Driver;
use crate::{
    edgeworkers::{exists, live, orphan},
    harness::Rig,
    soaking::{DAY, let_pass},
};

#[tokio::test]
async fn the_demos_orphans_are_reviewed_exported_soaked_and_deleted_when_due() {
    let mut rig = Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap());
    rig.replies_beyond_spec = true;
    rig.sandbox.edit(|estate| estate.propagation.time = std::time::Duration::ZERO);
    let mut console = Driver::open(&rig, "findings").await;
    console.shows("e export").press("/orphaned Enter").shows("none").shows("* mark all");
    console.press("Esc /geo-redirect Enter * Esc /legacy-cart Enter * Esc").settle().await;

    console.press("e").shows("to the clipboard").press("Down Down Enter");
    let exported = console.session.take_copied().unwrap();
    assert!(exported.contains("a user that we cannot see") && exported.contains("none-reported"));
    assert!(!exported.contains("holiday-banner"), "{exported}");
    console.press("c");
    let copied = console.session.take_copied().unwrap();
    assert!(copied.contains("edgeworker/42/") && copied.contains("edgeworker/51877/"), "{copied}");

    console.press("Ctrl-D").sees("Something still has traffic").await.shows("none reported in 7d");
    console.press("Enter").shows("Leave out").press("Space").settle().await;
    console.press("G Space 14d Enter").settle().await.shows("deleted after 14d");
    console.press("Enter").shows("waits 14d first").press("Enter geo-redirect Enter");
    console.sees("off 0").await.settle().await.shows("U brings it back");
    assert!(exists(&rig, 42) && live(&rig, Production).is_none());

    let_pass(&rig, 14 * DAY);
    let mut console = Driver::open(&rig, "overview").await;
    console.shows("off 14d, due now").press("3").shows("R resume").press("R").lacks("not due");
    console.press("geo-redirect Enter").sees("Verified gone").await;
    assert!(!exists(&rig, 42));
    assert_eq!(rig.sandbox.edit(|estate| estate.live_version(51877, Production)).unwrap(), "1");
}

#[tokio::test]
async fn what_soaks_is_shown_so_and_can_be_brought_back() {
    let rig = Rig::with(orphan);
    rig.run("delete edgeworker/42 --soak 14d --yes --allow-production").exits(4);
    let_pass(&rig, 3 * DAY);
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.shows("soaking").press("2").lacks("unused").press("3").shows("off 3d, due ");
    console.press("R").shows("not due until").press("Esc U").confirm("geo-redirect").await;
    console.sees("✓ done").await.press("Esc").settle().await.lacks("off 3d").shows("abandoned");
    assert_eq!(live(&rig, Production).as_deref(), Some("2"));
}

fn released() -> Rig {
    Rig::with(|estate| {
        let worker = estate.add_edgeworker(42, "geo-redirect").versions(&["1", "2", "3", "4", "5"]);
        worker.live(Production, "2").live(Production, "3");
    })
}

#[tokio::test]
async fn versions_are_pruned_from_their_table() {
    let rig = released();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("v").settle().await.shows("P prune").press("P").sees("nothing to do").await;
    console.press("Enter Space 1 Enter").settle().await.press("Esc");
    console.shows("5 of the 1000 versions").shows("production would roll back to it");
    console.press("Enter Enter Enter geo-redirect Enter").sees("✓ done").await.settle().await;
    let mut deleted = rig.writes();
    deleted.sort();
    assert_eq!(
        deleted,
        ["1", "4"].map(|it| format!("DELETE /edgeworkers/v1/ids/42/versions/{it}"))
    );
}

#[tokio::test]
async fn marked_rows_that_are_blocked_can_be_left_out() {
    let rig = released();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("v").settle().await.press("* Ctrl-D").sees("Blocked").await.press("Enter");
    console.shows("edgeworker-version/42/3").press("Space").settle().await.lacks("Blocked");
    console.press("Enter Enter").shows("delete 4 targets");
}

#[tokio::test]
async fn the_detail_draws_the_traffic_and_a_table_asks_for_none() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.property(1, "www").version(&[42]).live_on_both();
        estate.traffic.edgeworker(42, Production, "2", DAY / 2, 1_500);
    });
    let mut console = Driver::open(&rig, "edgeworkers").await;
    assert!(!rig.sandbox.requests().iter().any(|seen| seen.is("*", "*/reports/*")));
    console.press("Enter").sees("1.5k handler runs in 7d").await.shows("··█··");
}

#[tokio::test]
async fn a_trace_shows_a_jump_in_errors_on_a_small_screen() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        let www = estate.property(1, "www").version(&[42]);
        www.hostname("www.example.com", "www.example.com.edgekey.net").live(Production);
        let source = || Source::EdgeWorker { id: 42, network: Production, version: "2".into() };
        estate.traffic.add(source(), DAY, 10_000, 3);
        estate.traffic.add(source(), DAY / 200, 100, 40);
    });
    let mut console = Driver::open(&rig, "www.example.com").await;
    console.sees("▲ 40% failing").await;
}
