use unmoor::app::Flags;

use super::*;
use crate::console::driver::Driver;

/// EdgeWorker 1 has had versions 1 and 2 on production, and has just got 3.
fn released() -> Rig {
    let rig = site(|estate| _ = estate.edgeworker(1).unwrap().live(Production, "2"));
    rig.sandbox.edit(|estate| {
        estate.edgeworker(1).unwrap().live(Production, "3").by("dana").note("Faster");
    });
    rig
}

fn live(rig: &Rig) -> String {
    rig.sandbox.edit(|estate| estate.live_version(1, Production)).unwrap()
}

#[tokio::test]
async fn a_change_shows_its_own_diff_and_goes_back_to_what_was_before_it() {
    let rig = released();
    let mut console = Driver::open(&rig, WWW).await;
    console
        .shows("2 → 3")
        .press("j D")
        .sees("main.js")
        .await
        .shows("- version 1")
        .shows("+ version 2");
    console.press("Ctrl-B").sees("alpha/3").await.shows("alpha/1");
    console.shows("version 3, for <1m, by dana: Faster");
    console.confirm("alpha").await.sees("✓ done").await;
    assert_eq!(live(&rig), "1");
}

#[tokio::test]
async fn the_wizard_lists_the_versions_and_the_report_names_what_was_taken_back() {
    let rig = released();
    let mut console = Driver::open(&rig, "changes").await;
    console.press("Ctrl-B").sees("Back to       version 2").await.shows(WWW);
    console.press("o").shows("[x] 2: live from").shows("[ ] 1: live from").press("j Space");
    console.confirm("alpha").await.sees("✓ done").await.shows("akamai-x-ew-debug");
    assert_eq!(live(&rig), "1");

    console.settle().await.press("Enter c").sees("Sent the report").await;
    let report = rig.run(&format!("report {}", rig.last_run().0));
    assert_eq!(console.session.take_copied().unwrap(), report.stdout.trim_end());
    report
        .says("Took back: version 3 on production, activated by dana at 20")
        .says(&format!("Hostnames affected: {WWW}"))
        .says(&format!("https://{WWW}/"));
}

#[tokio::test]
async fn a_dns_edit_is_taken_back_by_a_replace_with_the_earlier_data() {
    let rig =
        site(|estate| _ = estate.zone("example.com").set(WWW, "CNAME", 60, &["bad.example.net."]));
    let mut console = Driver::open(&rig, WWW).await;
    console.press("D").shows(&format!("- {EDGE}")).shows("+ bad.example.net.");
    console.press("Esc Ctrl-B").confirm(WWW).await.sees("✓ done").await;
    let now = crate::dns::live(&rig, WWW, "CNAME").unwrap();
    assert_eq!((now.ttl, now.rdata[0].trim_end_matches('.')), (300, EDGE));
}

#[tokio::test]
async fn the_wizard_shows_what_its_plan_read_and_not_the_last_scan() {
    let rig = released();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    rig.sandbox.edit(|estate| _ = estate.edgeworker(1).unwrap().live(Production, "4"));
    console.press("Ctrl-B j Enter").sees("Live now      version 4").await;
    console.shows("Back to       version 3").lacks("version 3 is live");
    console
        .press("Esc Esc Ctrl-X j Enter")
        .sees("Blocked")
        .await
        .lacks("version 3")
        .lacks("alpha 3");
}

#[tokio::test]
async fn the_overview_says_what_changed_what_is_under_way_and_when_it_is_still_looking() {
    let rig = released();
    rig.sandbox.edit(|estate| {
        estate.freeze();
        estate.add_edgeworker(2, "orphan").live(Staging, "1").activating(Production, "1");
    });
    let mut console = Driver::open(&rig, "overview").await;
    console
        .shows("orphaned-activation")
        .shows("2 → 3")
        .shows("- → 1")
        .lacks("still looking")
        .lacks("Sources");

    rig.sandbox.inject(Fault::on("GET", "/config-dns/v2/zones").hang().always());
    Driver::starting(&rig, Flags::default(), "overview").sees("so far; still looking").await;
}

#[tokio::test]
async fn marked_nodes_are_the_targets_of_one_plan() {
    let rig = site(|_| {});
    let mut console = Driver::open(&rig, WWW).await;
    console.press("j j j Space j Space").shows("2 marked").press("Ctrl-D").sees("2 targets").await;
}

#[tokio::test]
async fn screens_say_whose_version_it_is_since_when_and_all_that_changes() {
    let mut rig = site(|estate| estate.garden.add(shoot("garden-shop", "web")));
    rig.profile(r#"notify = ["ops@example.com"]"#);
    let mut console = Driver::open(&rig, "activations").await;
    console.size = crate::console::LARGE;
    let is_dated = |console: &mut Driver| {
        console.screen().lines().any(|line| line.contains(" property ") && line.contains("29d"))
    };
    console.until("a property's date", is_dated).await;
    console.press(": property/www Enter").sees("in www's version 1 on production").await;
    console.press(": edgeworker/1 Enter").settle().await.press("Ctrl-D").sees("Blocked").await;
    console.press("Enter Space").sees("Enter go on").await.press("Enter Enter");
    console
        .shows("www (property/prp_7), on PRODUCTION")
        .shows("only under a new id")
        .lacks("No undo");
    rig.run("delete shoot/garden-shop/web --dry-run")
        .says("has the purpose")
        .says("2 to 6 nodes in 1 pool");
}
