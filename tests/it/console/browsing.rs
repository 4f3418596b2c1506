//! Filters, finding, panes, files and accounts.

use std::collections::HashSet;

use unmoor::{app::App, model::Term, sandbox::Network::Staging};

use super::{LARGE, SMALL, driver::Driver, render, script::Script};
use crate::harness::Rig;

/// The rows that a filter leaves of the scripted table, by their names' first words.
fn filtered(filter: &str) -> Vec<String> {
    let screen = render(&mut Script::scanned().press(&format!("5 /{filter} Enter")).state, SMALL);
    let names = screen.lines().skip(4).take(5).filter_map(|line| {
        ["geo", "jwt", "login", "marketplace", "odd"].into_iter().find(|it| line.contains(it))
    });
    names.map(Into::into).collect()
}

#[test]
fn a_filter_takes_several_terms_negations_and_columns() {
    assert_eq!(filtered("ga Space ay"), ["login"]);
    assert_eq!(filtered("!red Space !odd-x Space !ver Space !name"), ["login", "marketplace"]);
    assert_eq!(filtered("staging:2"), ["jwt"]);
    assert_eq!(filtered("production:2 Space !staging:3"), ["jwt"]);
}

#[test]
fn a_term_for_one_column_matches_from_the_start_of_a_word() {
    assert_eq!(filtered("place"), ["marketplace"]);
    assert!(filtered("name:place").is_empty());
    assert_eq!(filtered("name:market"), ["marketplace"]);
}

#[tokio::test]
async fn an_equals_sign_asks_for_the_whole_cell() {
    let rig = Rig::with(|estate| {
        let zone = estate.zone("example.com");
        zone.set("four.example.com", "A", 60, &["192.0.2.1"]).set(
            "six.example.com",
            "AAAA",
            60,
            &["2001:db8::1"],
        );
    });
    let mut console = Driver::open(&rig, "records").await;
    console.sees("six").await.press("/type:a Enter").shows("four").shows("six");
    console.press("Esc /type=a Enter").shows("four").lacks("six");
    console.press("Esc /!type=a Enter").lacks("four").shows("six");
}

#[test]
fn a_term_for_one_column_matches_no_part_of_a_number() {
    let cells = ["60", "600", "3600", "60.1", "1.60", "v60", "59, 60"];
    let matched = cells.map(|cell| Term::new("60").matches_word(cell));
    assert_eq!(matched, [true, false, false, true, false, true, true]);
}

#[test]
fn a_match_in_the_name_comes_first_and_one_in_a_hidden_column_shows_it() {
    assert_eq!(filtered("2"), ["odd", "geo", "jwt"]);
    assert!(!render(&mut Script::scanned().press("5").state, SMALL).contains("ADDRESS"));
    let screen = render(&mut Script::scanned().press("5 /ker/4").state, SMALL);
    assert!(screen.contains("ADDRESS") && screen.contains("worker/4"), "{screen}");
}

#[test]
fn text_is_found_in_details_and_raw_json() {
    for (keys, word) in [("Enter", "guards"), ("y", "cpu")] {
        let mut script = Script::scanned();
        script.press(&format!("5 jj {keys}")).looked_up();
        render(&mut script.state, SMALL);
        let screen = render(&mut script.press(&format!("/{word} Enter")).state, SMALL);
        assert!(screen.contains("1 of 1"), "{screen}");
    }
}

#[test]
fn no_two_views_share_a_key() {
    let keys: Vec<_> = App::CATALOG.kinds().filter_map(|kind| kind.key).collect();
    assert_eq!(keys.iter().collect::<HashSet<_>>().len(), keys.len());
}

fn two_accounts() -> Rig {
    Rig::with(|estate| {
        estate.add_edgeworker(1, "alpha").live(Staging, "1");
        estate.other_account("1-OTHER:1-2RBL", "1-OTHER").add_edgeworker(1, "stranger");
    })
}

#[tokio::test]
async fn no_row_or_mark_survives_a_switch_of_accounts() {
    let rig = two_accounts();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Space").shows("1 marked").press(":ctx Enter").sees("1-OTHER:1-2RBL").await;
    console.shows(".edgerc section").press("G Enter").lacks("alpha");
    console.sees("stranger").await.settle().await.shows("1-OTHER").lacks("marked").lacks("alpha");

    console.press("Ctrl-D").confirm("stranger").await.sees("Verified gone").await;
    assert!(rig.sandbox.edit(|estate| estate.has_edgeworker(1)));
    let [write] = rig.sandbox.writes().try_into().ok().unwrap();
    assert_eq!(write.parameter("accountSwitchKey").unwrap(), "1-OTHER:1-2RBL");
}

#[tokio::test]
async fn nobody_is_asked_to_confirm_resuming_a_run_of_another_account() {
    let rig = two_accounts();
    rig.sandbox.edit(unmoor::sandbox::Estate::freeze);
    rig.run("delete edgeworker/1 --yes --timeout 100ms").exits(4);
    let mut console = Driver::open(&rig, "runs").await;
    console.press(":ctx Enter").sees("1-OTHER:1-2RBL").await;
    console.press("G Enter").settle().await.press(":runs Enter").sees("R resume").await;
    console.press("R").shows("Switch to it").lacks("Still to do");
}

#[tokio::test]
async fn a_profile_that_is_switched_to_brings_its_rules() {
    let mut rig = two_accounts();
    rig.profile("[profiles.viewer]\nread_only = true\ncolour = 'red'");
    let flags = unmoor::app::Flags { profile: Some("test".into()), ..Default::default() };
    let mut console = Driver::with(&rig, flags, "edgeworkers").await;
    console.shows("Ctrl-D").press("@").settle().await.press("g j Enter").sees("alpha").await;
    console.settle().await.shows("viewer").shows("READ-ONLY");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_vendor_with_broken_credentials_is_never_passed_as_healthy() {
    let mut rig = Rig::with(|_| {});
    rig.profile("akamai = { section = 'nope' }");
    let mut console = Driver::open(&rig, "overview").await;
    console.sees("in what could be read").await.lacks("Nothing is wrong");
    console.shows("Sources").shows("nope");
}

#[tokio::test]
async fn a_collapsed_sidebar_is_remembered() {
    let rig = two_accounts();
    let open = async || {
        let mut console = Driver::open(&rig, "edgeworkers").await;
        console.size = LARGE;
        console
    };
    let mut console = open().await;
    let with_sidebar = console.screen();
    let heading = |screen: &str| screen.lines().find_map(|line| line.find("NAME")).unwrap();
    let without = heading(&console.press("[").screen());
    assert!(without < heading(&with_sidebar));
    console.session.close().await;
    assert_eq!(heading(&open().await.screen()), without);
}

#[tokio::test]
async fn a_version_s_files_are_read_from_the_detail() {
    let rig = two_accounts();
    let mut console = Driver::open(&rig, "edgeworker/1").await;
    console.press("Enter").sees("bundle.json").await.shows("edgeworker-version");
}

#[tokio::test]
async fn a_run_of_another_process_is_followed_and_paused() {
    let rig = two_accounts();
    rig.sandbox.edit(unmoor::sandbox::Estate::freeze);
    let mut console = Driver::open(&rig, "runs").await;
    let process = crate::background::Detached::start(&rig, "delete edgeworker/1 --yes");
    console.sees("delete alpha").await.press("Enter").sees("PENDING").await;
    console.press("Ctrl-P").sees("R resume").await;
    process.watch(&rig).exits(4);
    assert_eq!(rig.writes().len(), 1);
}
