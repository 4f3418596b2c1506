//! The rows that one start leaves for the next.

use std::{path::PathBuf, time::Duration};

use unmoor::{
    app::Flags,
    sandbox::{Estate, Fault, Network, akamai::dns::ZoneType},
};

use super::driver::Driver;
use crate::harness::Rig;

/// One orphan, which a console has seen.
async fn visited() -> Rig {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Network::Production, "7");
        estate.zone("example.net").kind = ZoneType::Secondary {
            masters: vec!["192.0.2.53".into()],
            tsig_secret: Some("PLANTED".into()),
        };
    });
    Driver::open(&rig, "findings").await.shows("orphaned-activation").session.close().await;
    rig
}

fn cached_files(rig: &Rig) -> Vec<PathBuf> {
    let found = walkdir::WalkDir::new(rig.path("state/cache")).into_iter().map(Result::unwrap);
    found.filter(|it| it.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[tokio::test]
async fn known_rows_show_with_their_age_before_the_vendor_answers_and_no_finding_rests_on_them() {
    let rig = visited().await;
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").always().hang());
    let mut console = Driver::starting(&rig, Flags::default(), "edgeworkers");
    console.skipped = Duration::from_secs(3 * 3600 + 60);
    console.sees("cached 3h ago").await.shows("~geo");
    // Its users are then known, which is all that the rule would otherwise lack.
    console.press("Enter").sees("Used by").await.press("Esc 2").lacks("orphaned-activation");
}

#[tokio::test]
async fn a_scan_replaces_them_and_takes_away_what_is_gone() {
    let rig = visited().await;
    rig.sandbox.edit(|estate| {
        estate.edgeworkers = Estate::default().edgeworkers;
        estate.add_edgeworker(43, "newcomer");
    });
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.shows("newcomer").lacks("geo").lacks("cached");
}

#[tokio::test]
async fn an_outage_leaves_them_marked_and_keeps_them_for_the_next_start() {
    let rig = visited().await;
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").always().status(500));
    for _ in 0..2 {
        let mut console = Driver::open(&rig, "edgeworkers").await;
        console.shows("~geo").shows("cached just now · stale").session.close().await;
    }
    rig.run("list edgeworkers").exits(5).never_says("geo");
}

#[tokio::test]
async fn another_account_never_sees_them() {
    let rig = visited().await;
    rig.sandbox.edit(|estate| estate.other_accounts.insert("B-1".into(), Estate::default()));
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").always().status(500));
    let flags = Flags { account_key: Some("B-1".into()), ..Flags::default() };
    Driver::with(&rig, flags, "edgeworkers").await.shows("could not be read").lacks("geo");
}

#[tokio::test]
async fn the_files_are_private_hold_no_secret_and_are_rebuilt_when_damaged() {
    let rig = visited().await;
    let all = || {
        cached_files(&rig).iter().map(|it| std::fs::read_to_string(it).unwrap()).collect::<String>()
    };
    assert!(
        all().contains("zone/example.net") && all().contains("geo") && !all().contains("PLANTED")
    );
    for file in cached_files(&rig) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077, 0);
        std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("geo", "gem"))
            .unwrap();
    }
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").always().status(500));
    Driver::open(&rig, "edgeworkers").await.shows("could not be read").lacks("gem");
    rig.sandbox.clear_faults();
    Driver::open(&rig, "edgeworkers").await.session.close().await;
    assert!(all().contains("geo") && !all().contains("gem"));
}

#[tokio::test]
async fn a_cached_row_is_marked_beyond_its_table_and_never_chooses_the_network() {
    let rig = visited().await;
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").always().status(500));
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids/42").always().status(500));
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-X").shows("On which network?").lacks("version 7");
    console
        .press("Esc Enter")
        .sees("Cannot read")
        .await
        .shows("cached just now; it may have changed");
    console.lacks("Asking…");
}
