//! A run's folder on a colleague's machine. The crash matrix also hands every workflow over.

use unmoor::sandbox::Estate;

use super::{
    mishap::hand_over,
    trial::{CHOICES, CONSENT, Trial},
    workflows,
};
use crate::harness::Ran;

/// The first command that it suggests with this verb, as a shell would get it.
fn suggested(ran: &Ran, verb: &str) -> String {
    let printed = ran.to_string();
    let at =
        printed.find(&format!("unmoor {verb} ")).unwrap_or_else(|| panic!("no {verb} in {ran}"));
    printed[at + "unmoor ".len()..].lines().next().unwrap().into()
}

#[test]
fn a_colleague_resumes_reports_and_restores_by_the_commands_that_are_suggested() {
    let mut trial = Trial::of(&workflows::named("edgeworker detach"));
    trial.rig.run(&format!("apply plan.json {CONSENT} --timeout 0s")).exits(4);
    let folder = shlex::try_quote(&hand_over(&mut trial)).unwrap().into_owned();
    let rig = &trial.rig;

    let paused = rig.run(&format!("resume {folder} --timeout 0s"));
    rig.sandbox.edit(Estate::release);
    rig.run(&suggested(paused.exits(4), "resume")).exits(0).says("resumed by colleague");

    let report = rig.run(&format!("report {folder}"));
    report.exits(0).says("Started by: operator").says("Resumed by: colleague");
    let restore = format!("{} {CHOICES} {CONSENT}", suggested(&report, "restore"));
    rig.run(&restore).exits(0);
    trial.snapshot().assert_equivalent(&trial.original);
    rig.run(&restore).exits(0).says("nothing to do");
}

#[test]
fn a_manifest_cannot_name_a_file_outside_its_backup() {
    let mut trial = Trial::of(&workflows::named("edgeworker delete"));
    let restore = trial.finish_for_restore();
    let manifest = format!("state/runs/{}/backup/manifest.json", trial.undone.unwrap());
    let listed = std::fs::read_to_string(trial.rig.path(&manifest)).unwrap();
    trial.rig.write(&manifest, listed.replace("\"path\": \"", "\"path\": \"../backup/"));
    trial.rig.run(&format!("{restore} {CONSENT}")).exits(3).says("outside it");
}
