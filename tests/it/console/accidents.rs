//! What has gone wrong in other consoles.

use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Size;
use unmoor::{
    app::Flags,
    console::{
        Message,
        keys::{KEYS, Key},
    },
    sandbox::{Estate, Fault, Network::*},
};

use super::driver::Driver;
use crate::harness::Rig;

const IDS: &str = "/edgeworkers/v1/ids";

fn idle(names: &[&str]) -> Rig {
    Rig::with(|estate| {
        for (name, id) in names.iter().zip(1..) {
            estate.add_edgeworker(id, name).versions(&["1"]);
        }
    })
}

fn deletes(ids: impl IntoIterator<Item = u64>) -> Vec<String> {
    ids.into_iter().map(|id| format!("DELETE {IDS}/{id}")).collect()
}

fn every_key() -> Vec<KeyEvent> {
    let bound = KEYS.iter().flat_map(|group| group.bindings).flat_map(|binding| binding.keys);
    let event = |key: &Key| match *key {
        Key::Char(c) => KeyCode::Char(c).into(),
        Key::Ctrl(c) => KeyEvent::new(KeyCode::Char(c), KeyModifiers::CONTROL),
        Key::Named(code) => code.into(),
        Key::Digit => KeyCode::Char('2').into(),
    };
    bound.map(event).collect()
}

#[tokio::test]
async fn throttling_shows_a_countdown_and_keeps_the_rows_as_stale() {
    let throttles = [
        Fault::on("GET", IDS).throttle(Duration::from_secs(40)),
        Fault::on("GET", IDS).waf_burst(),
    ];
    for fault in throttles {
        let mut rig = idle(&["alpha"]);
        rig.set("UNMOOR_TIME_SCALE", 1);
        let mut console = Driver::open(&rig, "edgeworkers").await;
        console.lacks("stale").lacks("cool-down");
        rig.sandbox.inject(fault);
        console.press("r").sees("cool-down: akamai").await.shows("~alpha").shows("stale");

        // Neither the operator nor the background refresh gets a request through.
        let sent = rig.sandbox.requests().len();
        console.skipped = Duration::from_secs(300);
        let screen = console.press("r Enter").screen();
        let seconds = |screen: &str| {
            screen.lines().next().unwrap().split("cool-down").nth(1).map(String::from)
        };
        console
            .until("the countdown to move", |it| seconds(&it.screen()) != seconds(&screen))
            .await;
        console.shows("cool-down: akamai");
        assert_eq!(rig.sandbox.requests().len(), sent);
    }
}

#[tokio::test]
async fn a_refresh_moves_neither_the_cursor_nor_the_target() {
    let rig = idle(&["bravo", "delta", "echo"]);
    let mut console = Driver::open(&rig, "edgeworkers").await;
    let add = |id, name| {
        rig.sandbox.edit(|estate| {
            estate.add_edgeworker(id, name).versions(&["1"]);
        })
    };
    add(8, "alpha");
    console.press("j r").settle().await.shows("alpha").shows("›  delta");

    console.press("Ctrl-D");
    add(9, "charlie");
    console.skipped = Duration::from_secs(130);
    console.settle().await.confirm("delta").await.sees("✓ done").await;
    assert_eq!(rig.writes(), deletes([2]));
    console.press("Esc").shows("charlie").lacks(" delta ");
}

#[tokio::test]
async fn hidden_marks_are_counted_and_named() {
    let names: Vec<_> =
        (1..=11).map(|n| format!("{}-{n}", if n <= 2 { "keep" } else { "old" })).collect();
    let rig = idle(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press(&"Space ".repeat(10)).press("/keep Enter").shows("[2 of 11] 10 marked, 8 hidden");
    console
        .press("Ctrl-D")
        .sees("Enter go on")
        .await
        .press("Enter Enter")
        .shows("10 marked, 8 hidden");
    for (name, id) in names.iter().zip(1..=10) {
        console.shows(&format!("{name} (edgeworker/{id})"));
    }
    console.lacks("old-11").press("delete Space 10 Space targets Enter").sees("✓ done").await;
    let (mut writes, mut expected) = (rig.writes(), deletes(1..=10));
    writes.sort();
    expected.sort();
    assert_eq!(writes, expected);
}

#[tokio::test]
async fn text_entry_and_pastes_never_act() {
    let rig = idle(&["alpha"]);
    let mut console = Driver::open(&rig, "edgeworkers").await;
    for entry in ["/", ":"] {
        console
            .press(entry)
            .press("Ctrl-D Ctrl-X Ctrl-B Ctrl-K qfaRA2 Space")
            .shows("qfaRA2")
            .lacks("Impact");
        console.paste("\x04\r\ralpha\r").lacks("Impact").press("Esc");
    }
    console.paste("\x04\r\ralpha\r").shows("The paste was ignored");
    assert_eq!(console.session.exit(), None);

    console
        .press("Ctrl-D")
        .sees("Enter go on")
        .await
        .press("Enter Enter Enter Enter")
        .shows("[Confirm]");
    console.paste("alpha").shows("A paste does not count").press("Enter").paste("alpha\r");
    console.press("alph").paste("a").press("Enter").settle().await.shows("[Confirm]");
    rig.assert_untouched();
    console.press("a Enter").sees("✓ done").await;
    assert_eq!(rig.writes(), deletes([1]));
}

#[tokio::test]
#[ignore = "long: it presses every key in every view"]
async fn no_key_in_any_view_writes_in_read_only_mode() {
    let rig = Rig::with(|estate: &mut Estate| {
        estate
            .add_edgeworker(1, "alpha")
            .versions(&["1", "2"])
            .live(Staging, "1")
            .live(Staging, "2");
    });
    let _ = rig.run("delete edgeworker/1 --yes --hold-before delete").exits(4);
    rig.sandbox.edit(|estate| {
        estate.edgeworker(1).unwrap().live(Production, "2");
    });
    let writes = rig.writes();
    let mut console =
        Driver::with(&rig, Flags { read_only: true, ..Flags::default() }, "overview").await;
    let places = [
        ("", "unfinished run"),
        ("j", "orphaned-activation"),
        ("2", "Findings [1]"),
        ("2 Space", "1 marked"),
        ("2 a", "References"),
        ("3", "Runs [1]"),
        ("3 a", "Copy"),
        ("3 Enter", "Summary"),
        ("4", "Activations [1]"),
        (":edgeworkers Enter", "EdgeWorkers [1]"),
        ("4 Enter", "Address"),
        ("4 v", "versions of alpha"),
        ("4 x", "Used by"),
        ("4 y", "Raw JSON"),
        ("?", "read-only"),
    ];
    for (way, sign) in places {
        for key in every_key() {
            console
                .press("Esc Esc Esc Esc 2 Esc 1 g")
                .press(way)
                .sees(sign)
                .await
                .shows("READ-ONLY");
            let hints = console.screen().lines().last().unwrap().to_owned();
            assert!(
                !["Ctrl-", "resume", "abandon", "deactivate"].iter().any(|it| hints.contains(it)),
                "{hints}"
            );
            console.session.send(Message::Input(Event::Key(key)));
            console.lacks("Impact").lacks("To confirm").press("Enter Enter").lacks("To confirm");
            assert!(!console.session.is_driving());
            // A switch of account empties every view.
            if key.code == KeyCode::Char('@') {
                console.settle().await;
            }
        }
    }
    console.settle().await;
    assert_eq!(rig.writes(), writes);
}

#[tokio::test]
async fn a_terminal_that_is_too_small_takes_no_confirmation() {
    let rig = idle(&["alpha"]);
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Ctrl-D").sees("Enter go on").await.press("Enter Enter alpha");
    console.size = Size::new(40, 10);
    console.shows("This terminal is 40x10").press("Enter").settle().await;
    rig.assert_untouched();
}
