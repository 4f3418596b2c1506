//! Runs in a process of their own: `--background`, `watch`, `pause` and `nohup`.

use std::{io::Write, process::Command, time::Duration};

use unmoor::{
    app::Flags,
    sandbox::{Estate, gardener::shoot},
};

use crate::{
    edgeworkers::{DEACTIVATED, DELETE, DELETED, exists, staged},
    gardener::connecting::{accept_only, set_plugin},
    harness::{Ran, Rig, each, eventually, signal},
    proof::files_under,
};

/// The background process of a run. It does not outlive this value.
pub struct Detached {
    pub run: String,
}

impl Detached {
    pub fn start(rig: &Rig, line: &str) -> Self {
        let ran = rig.run(&format!("{line} --background"));
        Self { run: ran.exits(0).says("unmoor watch").stdout.lines().last().unwrap().into() }
    }

    fn find(&self, words: &[&str]) -> String {
        let pattern = format!("run-in-background {}", self.run);
        let found = Command::new(words[0]).args(&words[1..]).args(["-f", &pattern]).output();
        String::from_utf8(found.expect("procps must be installed").stdout).unwrap()
    }

    pub fn is_alive(&self) -> bool {
        !self.find(&["pgrep"]).is_empty()
    }

    pub fn kill(&self) {
        self.find(&["pkill", "-KILL"]);
        eventually(|| !self.is_alive());
    }

    /// Follows the run until it stops, and sees its process end.
    pub fn watch(&self, rig: &Rig) -> Ran {
        let ran = rig.run(&format!("watch {}", self.run));
        eventually(|| !self.is_alive());
        ran
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        self.find(&["pkill", "-KILL"]);
    }
}

fn frozen() -> Rig {
    Rig::with(|estate| {
        staged(estate);
        estate.freeze();
    })
}

/// A delete in the background that waits for its deactivation.
fn waiting() -> (Rig, Detached) {
    let rig = frozen();
    let process = Detached::start(&rig, DELETE);
    rig.wait_for(1, "GET", "/edgeworkers/v1/ids/42/deactivations/*");
    (rig, process)
}

#[test]
fn a_run_goes_on_by_itself_and_is_watched_to_its_end() {
    let (rig, process) = waiting();
    assert_eq!(rig.last_run(), (process.run.clone(), "running".into()));
    rig.resume("").exits(3);
    let watcher = rig.spawn(&format!("watch {} --json", process.run));
    rig.sandbox.edit(Estate::release);

    let events = Ran::of(watcher).exits(0).events();
    let events = each(&events.into(), "event").join(" ");
    assert!(events.starts_with("run-started") && events.ends_with("run-ended"), "{events}");
    process.watch(&rig).exits(0).says("Verified gone");
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn a_paused_run_resumes_in_the_background_with_no_write_doubled() {
    let (rig, process) = waiting();
    rig.run(&format!("pause {}", process.run)).exits(0).says("paused");
    process.watch(&rig).exits(4).says("unmoor resume");
    rig.sandbox.edit(Estate::release);
    assert_eq!(rig.writes(), [DEACTIVATED]);

    Detached::start(&rig, &format!("resume {}", process.run)).watch(&rig).exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn a_watcher_learns_that_the_process_has_died() {
    let (rig, process) = waiting();
    let watcher = rig.spawn(&format!("watch {}", process.run));
    process.kill();
    Ran::of(watcher).exits(4).says("unmoor resume").never_says("Verified gone");
}

#[test]
fn a_foreground_run_can_be_paused_from_another_terminal() {
    let rig = frozen();
    let child = rig.spawn(DELETE);
    rig.wait_for(1, "POST", "*/deactivations");
    rig.run(&format!("pause {}", rig.last_run().0)).exits(0);
    Ran::of(child).exits(4);
    assert!(exists(&rig, 42));
}

#[test]
fn the_background_needs_the_same_consent() {
    let rig = frozen();
    rig.run("delete edgeworker/42 --background").exits(3).says("--yes");
    rig.run(&format!("{DELETE} --background --read-only")).exits(3);
    let demo = "demo delete edgeworker-version/42/1 --yes --background";
    rig.run(demo).exits(0).says("stays in the foreground");
    rig.assert_untouched();
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let rig = frozen();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "trap '' HUP; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_unmoor")]);
    let child = rig.through(shell, DELETE).spawn().unwrap();
    rig.wait_for(1, "POST", "*/deactivations");
    signal(&child, "HUP");
    rig.wait_for(2, "GET", "/edgeworkers/v1/ids/42/deactivations/*");
    rig.sandbox.edit(Estate::release);
    Ran::of(child).exits(0);
    assert!(!exists(&rig, 42));
}

#[test]
fn a_login_is_handed_over_unwritten_and_the_next_one_pauses_the_run() {
    const TOKEN: &str = "PLANTED-LOGIN";
    let rig = Rig::with(|estate| {
        estate.freeze();
        estate.garden.add(shoot("garden-shop", "web"));
        accept_only(estate, TOKEN);
    });
    rig.write("token", format!("{TOKEN}\n"));
    // It serves once, as a person at a prompt would.
    set_plugin(&rig, r#"read -r token <"$DIR/token" || exit 1; : >"$DIR/token""#);
    let process = Detached::start(&rig, "delete shoot/garden-shop/web --yes");
    rig.sandbox.wait_for(|seen| seen.iter().filter(|it| it.is_write()).count() == 2).unwrap();

    let id = process.find(&["pgrep"]);
    let words = Command::new("ps").args(["-ww", "-o", "args=", "-p", id.trim()]).output().unwrap();
    let expected = format!("{} run-in-background {}", env!("CARGO_BIN_EXE_unmoor"), process.run);
    assert_eq!(String::from_utf8_lossy(&words.stdout).trim(), expected);

    rig.sandbox.edit(|estate| accept_only(estate, "another"));
    process.watch(&rig).exits(4).says("needs a login");
    for file in files_under(&rig.path("")) {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains(TOKEN), "{}", file.display());
    }
}

#[test]
fn a_follower_reads_only_what_the_journal_has_gained() {
    let rig = frozen();
    rig.run(&format!("{DELETE} --timeout 0s")).exits(4);
    let run = rig.last_run().0;
    let (mut follower, events) = rig.app(Flags::default()).follow(&run).unwrap();
    assert!(follower.poll().unwrap().is_none());

    // What it has read is spoilt, so reading it again would fail.
    let path = rig.path(&format!("state/runs/{run}/journal.jsonl"));
    let spoilt = "#".repeat(std::fs::read(&path).unwrap().len() - 1) + "\n";
    std::fs::write(&path, spoilt).unwrap();
    let line = serde_json::to_string(events.last().unwrap()).unwrap() + "\n";
    let (head, tail) = line.split_at(20);
    let mut journal = std::fs::File::options().append(true).open(&path).unwrap();
    journal.write_all(head.as_bytes()).unwrap();
    assert!(follower.poll().unwrap().is_none());
    journal.write_all(tail.as_bytes()).unwrap();
    assert_eq!(follower.poll().unwrap().unwrap().len(), 1);
}

#[test]
fn a_plan_says_how_long_it_takes_only_where_the_account_has_a_history() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(7, "other").live(unmoor::sandbox::Network::Staging, "1");
        estate.propagation.time = Duration::from_millis(1_200);
    });
    let plan = "delete edgeworker/7 --dry-run";
    rig.run(plan).exits(0).never_says("Usual time");
    rig.run(DELETE).exits(0);
    rig.run(plan).exits(0).says("Usual time\n  about");
}

#[test]
fn a_wait_that_another_process_finishes_still_counts_as_history() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(7, "other").live(unmoor::sandbox::Network::Staging, "1");
        estate.freeze();
    });
    let process = Detached::start(&rig, DELETE);
    let journal = rig.path(&format!("state/runs/{}/journal.jsonl", process.run));
    let waits = || std::fs::read_to_string(&journal).unwrap().matches("step-waiting").count();
    eventually(|| waits() > 0);
    let since = std::time::Instant::now();
    process.kill();
    let before = waits();
    let resumed = Detached::start(&rig, &format!("resume {} --yes", process.run));
    // A history of under a second gives no estimate.
    eventually(|| waits() > before && since.elapsed().as_secs() > 0);
    rig.sandbox.edit(Estate::release);
    resumed.watch(&rig).exits(0);
    rig.run("delete edgeworker/7 --dry-run").exits(0).says("Usual time\n  about");
}
