//! Format 1 is kept: what an earlier build saved still opens, resumes and restores.
//!
//! The fixtures are never written again. Only a missing one is recorded, when `UNMOOR_TEST_RECORD` is set.

use std::path::{Path, PathBuf};

use unmoor::{model::RunState, sandbox::Estate};

use super::{
    copy_folder, replace_in_plans,
    trial::{CHOICES, CONSENT, Cue, Trial, assert_done},
    try_each,
    workflows::{self, Workflow},
};

/// Stands for the sandbox, whose port differs each time.
const HOST: &str = "sandbox.example.com";
const KEPT: [&str; 6] = [
    "edgeworker detach",
    "shared cloudlet delete",
    "property delete",
    "record replace",
    "service policy detach",
    "shoot delete",
];

fn kept() -> [Workflow; KEPT.len()] {
    KEPT.map(workflows::named)
}

fn fixtures(workflow: &Workflow) -> PathBuf {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    dir.join(workflow.name.replace(' ', "-"))
}

/// A trial whose vendor has got as far as a hold.
fn held(workflow: &Workflow) -> Trial {
    let mut trial = Trial::on(workflow.arrange);
    let point = if workflow.command.starts_with("delete") { "delete" } else { "production" };
    trial.plan(&format!("{} --hold-before {point}", workflow.command)).exits(0);
    assert_eq!(trial.start(|_| Cue::GoOn).unwrap().state, RunState::Paused);
    trial
}

fn finished(workflow: &Workflow) -> Trial {
    let trial = Trial::of(workflow);
    assert_done(trial.start(|_| Cue::GoOn));
    trial
}

fn record(workflow: &Workflow) {
    let dir = fixtures(workflow);
    for (trial, name) in [(held(workflow), "paused"), (finished(workflow), "finished")] {
        copy_folder(&trial.folder(), &dir.join(name));
        std::fs::remove_file(dir.join(name).join("lock")).unwrap();
        std::fs::copy(trial.rig.path("plan.json"), dir.join("plan.json")).unwrap();
        replace_in_plans(&dir, &trial.rig.sandbox.host(), HOST);
    }
}

/// Puts the fixtures in `kept/`, in place of all that the trial itself has saved.
fn swap_in(trial: &Trial, workflow: &Workflow) {
    std::fs::remove_dir_all(trial.rig.path("state")).ok();
    copy_folder(&fixtures(workflow), &trial.rig.path("kept"));
    replace_in_plans(&trial.rig.path("kept"), HOST, &trial.rig.sandbox.host());
    trial.rig.sandbox.edit(Estate::release);
}

fn check(workflow: &Workflow) {
    if std::env::var_os("UNMOOR_TEST_RECORD").is_some() && !fixtures(workflow).exists() {
        record(workflow);
    }
    let done = finished(workflow);
    let expected = done.snapshot();
    for (trial, command) in [
        (Trial::on(workflow.arrange), "apply kept/plan.json"),
        (held(workflow), "resume kept/paused"),
    ] {
        swap_in(&trial, workflow);
        trial.rig.run(&format!("{command} {CONSENT}")).exits(0);
        trial.snapshot().assert_equals(&expected);
    }

    swap_in(&done, workflow);
    done.rig.run("report kept/paused").exits(0).says("State: paused");
    done.rig.run("report kept/finished").exits(0).says("State: done");
    let restored = done.rig.run(&format!("restore kept/finished {CHOICES} {CONSENT}"));
    if workflows::all().iter().any(|twin| twin.is_restore && twin.name == workflow.name) {
        restored.exits(0);
        done.snapshot().assert_equivalent(&done.original);
    } else {
        restored.exits(3).says("cannot");
    }
}

#[test]
fn a_saved_plan_applies_a_paused_run_resumes_and_a_finished_one_restores() {
    try_each(&kept(), check);
}

/// Stops the workflow half-way, and has the kept state directory finish it.
fn check_unfinished(workflow: &Workflow) {
    let mut trial = Trial::on(workflow.arrange);
    let command = trial.lead_up_to(workflow);
    let hold = if command.contains("--soak") { "" } else { "--hold-before production" };
    trial.unleash_vendor();
    trial.rig.run(&format!("{command} {hold} {CHOICES} {CONSENT}")).exits(4);

    let (runs, host) = (trial.rig.path("state/runs"), trial.rig.sandbox.host());
    let name = workflow.to_string().replace(' ', "-");
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/unfinished").join(name);
    if std::env::var_os("UNMOOR_TEST_RECORD").is_some() && !kept.exists() {
        copy_folder(&runs, &kept);
        for run in std::fs::read_dir(&kept).unwrap() {
            std::fs::remove_file(run.unwrap().path().join("lock")).unwrap();
        }
        replace_in_plans(&kept, &host, HOST);
    }
    std::fs::remove_dir_all(trial.rig.path("state")).unwrap();
    copy_folder(&kept, &runs);
    replace_in_plans(&runs, HOST, &host);

    let listed = trial.rig.run("runs --json").exits(0).json();
    let paused = listed["runs"].as_array().unwrap().iter().find(|run| run["state"] == "paused");
    let id = paused.unwrap()["id"].as_str().unwrap();
    let resume = format!("resume {id} --now {CONSENT}");
    // After its record, a retirement is held again before its property and before what that uses.
    if workflow.command.starts_with("retire") {
        trial.rig.run(&resume).exits(4);
        trial.rig.run(&resume).exits(4);
    }
    trial.rig.run(&resume).exits(0);
    trial.rig.run(&format!("report {id}")).exits(0).says("State: done");
    trial.snapshot().assert_equals(&finished(workflow).snapshot());
}

#[test]
fn a_kept_restore_soak_and_retire_go_on_to_their_ends() {
    let names = [
        "restore after edgeworker delete",
        "edgeworker soak",
        "retire a site but its edge hostname",
    ];
    try_each(&names.map(workflows::named), check_unfinished);
}

#[test]
fn a_newer_format_is_refused_in_every_file() {
    let [workflow, ..] = kept();
    let trial = held(&workflow);
    let writes = trial.rig.writes();
    for name in ["plan.json", "journal.jsonl", "backup/manifest.json"] {
        swap_in(&trial, &workflow);
        let name = format!("kept/paused/{name}");
        let text = std::fs::read_to_string(trial.rig.path(&name)).unwrap();
        trial.rig.write(
            &name,
            text.replace("\"format\": 1", "\"format\": 2").replace("\"format\":1", "\"format\":2"),
        );
        for verb in ["resume", "restore"] {
            let ran = trial.rig.run(&format!("{verb} kept/paused {CONSENT}"));
            ran.exits(1)
                .says("format 2")
                .says("upgrade unmoor")
                .never_says("damaged")
                .never_says("good copy");
        }
    }
    assert_eq!(trial.rig.writes(), writes);
}
