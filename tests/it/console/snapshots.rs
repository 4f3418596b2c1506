//! Every screen at both sizes, and the behaviour that needs no vendor.

use std::time::Duration;

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Size;
use unmoor::{
    app::Update,
    console::{Effect, Fetch, Message, StartupInfo, State, VendorInfo},
    model::{Access, Error, EventKind, Fault, Gap, Outcome, RunState, Scope, Stop, text},
};

use super::{
    LARGE, SMALL, render,
    script::{self, Script, WORKERS},
};

fn snapshot(name: &str, state: &mut State) {
    // Odd sizes have nothing to compare with, and must not panic.
    for (width, height) in [(0, 0), (1, 1), (60, 18), (140, 30), (300, 19)] {
        render(state, Size::new(width, height));
    }
    for size in [LARGE, SMALL] {
        let screen = render(state, size);
        assert!(!screen.contains(|c| c != '\n' && text::is_unprintable(c)));
        assert!(!screen.contains(" --"), "a flag is named in:\n{screen}");
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}_{}x{}", size.width, size.height), screen);
        });
    }
}

fn snap(name: &str, script: &mut Script) {
    snapshot(name, &mut script.state);
}

#[test]
fn views() {
    snap("overview", &mut Script::scanned());
    snap("findings", Script::scanned().press("2"));
    snap("activations", Script::scanned().press("4"));
    snap("table", Script::scanned().press("5 j"));
    snap("table_filtered", Script::scanned().press("5 Space Space /GE"));
}

#[test]
fn loading_empty_denied_and_stale() {
    snap("table_loading", Script::begin().press("5"));
    snap("table_empty", Script::begin().end_scan().press("5"));
    let gap = Gap::new(
        "compute",
        "workers",
        "Workers are not listed",
        &Fault::Denied("403 Forbidden".into()),
    );
    let denial = Message::Inventory(Update::Gap(Scope::all(&WORKERS), gap));
    snap("table_denied", Script::begin().send(denial).end_scan().press("5"));
    let cool_downs = vec![("acme", Duration::from_secs(42))];
    snap(
        "table_stale",
        Script::scanned().press("5").send(Message::Tick { now: script::now(), cool_downs }),
    );
}

#[test]
fn the_overview_counts_nothing_that_is_unknown() {
    assert!(!render(&mut Script::begin().state, SMALL).contains("0 critical"));
    let gap =
        Gap::new("compute", "workers", "Workers are not listed", &Fault::Failed("503".into()));
    let failure = Message::Inventory(Update::Gap(Scope::all(&WORKERS), gap));
    let screen = render(&mut Script::begin().send(failure).end_scan().state, SMALL);
    assert!(
        screen.contains("compute       failed") && !screen.contains("Nothing is wrong"),
        "{screen}"
    );
}

#[test]
fn a_filtered_table_offers_to_mark_all_of_it() {
    assert!(
        render(&mut Script::scanned().press("2 /orphan Enter").state, SMALL).contains("* mark all")
    );
}

#[test]
fn one_object() {
    snap("detail", Script::scanned().press("5 jj Enter").looked_up());
    snap("references", Script::scanned().press("5 jj x").looked_up());
    snap("raw", Script::scanned().press("5 jj y").looked_up());
    snap("gaps", Script::scanned().press("!"));
}

#[test]
fn popups() {
    snap("help", Script::scanned().press("?"));
    snap("actions", Script::scanned().press("2 a"));
    snap("goto", Script::scanned().press(":gt"));
}

#[test]
fn wizard() {
    snap("wizard_network", Script::scanned().press("5 Ctrl-X"));
    let mut clear = Script::scanned();
    snap("wizard_impact", clear.press("5 Ctrl-D").planned(script::plan()));
    snap("wizard_plan", clear.press("Enter"));
    snap("wizard_confirm", clear.press("Enter geo-"));
    let mut blocked = Script::scanned();
    snap("wizard_blocked", blocked.press("5 j Ctrl-D").planned(script::blocked_plan()));
    snap("wizard_choices", blocked.press("Enter"));
}

#[test]
fn runs() {
    snap("run_waiting", &mut Script::running());
    snap("quit", Script::running().press("q"));

    let mut done = Script::running();
    for at in [1, 2, 3] {
        let gone = Vec::from_iter((at == 3).then(|| script::rows()[0].address.clone()));
        let left_behind = Vec::from_iter((at == 3).then(|| "its log stream".to_owned()));
        let outcome = Outcome { gone, left_behind, ..Outcome::noting("a read shows it") };
        done.happen(1, EventKind::StepDone { step: done.step(at), outcome });
    }
    snap("run_done", done.end(RunState::Done));

    let mut stuck = Script::running();
    stuck.happen(
        3,
        EventKind::StepDone { step: stuck.step(1), outcome: Outcome::noting("it is off") },
    );
    let reason = "a site is hidden. To go on without knowing, add --accept gap:denied:sites".into();
    stuck.happen(
        1,
        EventKind::StepStopped {
            step: stuck.step(2),
            cause: Stop::NeedsPerson,
            reason,
            cautions: vec![unmoor::model::Caution::new(
                "gap:denied:sites".into(),
                "a site is hidden".into(),
            )],
        },
    );
    snap("run_stuck", stuck.end(RunState::NeedsPerson));
    snap("run_report", stuck.press("Enter"));
    snap("runs", stuck.press("3"));
    snap("resume", stuck.press("R"));
    snap("abandon", stuck.press("Esc A"));
}

#[test]
fn setting_up() {
    let advice = Some("save an API token in ~/.acme");
    let vendors = vec![VendorInfo { name: "acme", sources: Vec::new(), advice, error: None }];
    snapshot(
        "setup",
        &mut State::setting_up(StartupInfo { vendors, ..StartupInfo::none() }, None, script::now()),
    );
    let error = Error::usage("config.toml has an unknown key on line 3; remove it");
    snapshot(
        "setup_broken",
        &mut State::setting_up(StartupInfo::none(), Some(error), script::now()),
    );
}

#[test]
fn a_late_reply_for_an_older_plan_is_ignored() {
    let mut script = Script::scanned();
    let older = script.press("5 Ctrl-D").ticket();
    script.press("Esc j Ctrl-D").send(Message::Planned(older, Ok(Box::new(script::plan()))));
    assert!(render(&mut script.state, SMALL).contains("Planning"));
    script.press("Enter Enter geo-redirect Enter");
    assert!(!script.effects.iter().any(|effect| matches!(effect, Effect::Start(..))));
}

#[test]
fn choosing_to_detach_plans_again_with_that_holder() {
    let mut script = Script::scanned();
    script.press("5 j Ctrl-D").planned(script::blocked_plan()).press("Enter Space");
    let Some(Effect::Revise(_, request)) = script.effects.last() else {
        panic!("{:?}", script.effects)
    };
    let [_, child, parent, ..] = script::rows().map(|row| row.address);
    assert_eq!(request.targets, [child]);
    assert!(request.choices.detach.covers(&parent));
}

#[test]
fn an_idle_console_draws_nothing_and_its_scans_never_overlap() {
    let mut script = Script::scanned();
    let tick = |seconds| Message::Tick {
        now: script::now() + Duration::from_secs(seconds),
        cool_downs: Vec::new(),
    };
    script.effects.clear();
    for second in 1..50 {
        assert!(!script.send(tick(second)).state.is_dirty());
    }
    let [row, ..] = script::rows();
    script.send(Message::Inventory(Update::Reread(row.address.clone(), Some(row.clone()))));
    assert!(!script.send(Message::Done(Fetch::Reread(row.address))).state.is_dirty());
    assert!(script.effects.is_empty());
    script.send(tick(121)).send(tick(500)).press("r");
    let scans =
        script.effects.iter().filter(|effect| matches!(effect, Effect::Do(Fetch::Scan(_), _)));
    assert!(matches!(scans.collect::<Vec<_>>()[..], [Effect::Do(_, Access::Background)]));
}

#[test]
fn the_mouse_selects_scrolls_sorts_and_switches_views() {
    let mut script = Script::scanned();
    let mut point = |kind, column, row| {
        script.send(Message::Input(Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })));
        render(&mut script.state, SMALL)
    };
    let click = MouseEventKind::Down(MouseButton::Left);
    assert!(point(click, 52, 1).contains("Workers [5]"));
    assert!(point(MouseEventKind::ScrollDown, 9, 9).contains("›  marketplace-auth"));
    assert!(point(click, 9, 5).contains("›  jwt-verify"));
    let reversed = point(click, 4, 3);
    assert!(
        reversed.contains("NAME↓") && reversed.lines().nth(7).unwrap().contains("›  jwt-verify")
    );
}

#[test]
fn ten_thousand_rows_sort_naturally_and_filter() {
    let mut script = Script::begin();
    let rows = (1..=10_000).map(|id| script::row(id, &format!("w{id}"), None, None)).collect();
    script.send(Message::Inventory(Update::Rows(Scope::all(&WORKERS), rows))).end_scan();
    script.press("5").state.prepare_frame();
    while script.state.is_dirty() {
        std::thread::yield_now();
        script.state.prepare_frame();
    }
    assert!(render(&mut script.press("G").state, SMALL).contains("›  w10000 "));
    assert!(render(&mut script.press("/W999 Enter").state, SMALL).contains("[11 of 10000]"));
}
