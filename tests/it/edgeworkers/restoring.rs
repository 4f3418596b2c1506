use serde_json::{Value, json};
use unmoor::sandbox::Fault;

use super::*;
use crate::harness::each;

const YES: &str = "--yes --allow-production";

/// Runs a command, and gives the command that restores its run.
fn restore_after(rig: &Rig, command: &str) -> String {
    rig.run(command).exits(0);
    format!("restore {} {YES}", rig.last_run().0)
}

fn listed(rig: &Rig) -> Value {
    rig.run("list edgeworkers --json").exits(0).json()["items"].clone()
}

#[test]
fn a_deleted_edgeworker_comes_back_whole_under_a_new_id_and_only_once() {
    let rig = Rig::with(orphan);
    let before = rig.run("show edgeworker/42 --json").json()["raw"].clone();
    let restore = restore_after(&rig, DELETE);
    for path in ["*/ids", "*/versions", "*/activations"] {
        rig.sandbox.inject(Fault::on("POST", path).after_acting().disconnect());
    }
    let events = rig.run(&format!("{restore} --json")).exits(0).events();
    let new = events.last().unwrap()["renewed"]["edgeworker/42"].as_str().unwrap().to_owned();

    let after = rig.run(&format!("show {new} --json")).exits(0).json();
    for member in ["name", "groupId", "resourceTierId", "description"] {
        assert_eq!(after["raw"]["edgeWorker"][member], before["edgeWorker"][member]);
    }
    assert_eq!(
        [&after["live"]["staging"]["version"], &after["live"]["production"]["version"]],
        ["3", "2"]
    );
    let requests = rig.sandbox.requests();
    let download = |version| {
        requests.iter().find(|seen| seen.is("GET", &format!("*/42/versions/{version}/content")))
    };
    let uploads: Vec<_> = requests
        .iter()
        .filter(|seen| seen.is("POST", "*/versions"))
        .map(|seen| &seen.body)
        .collect();
    assert_eq!(
        uploads,
        [1, 2, 3].map(|version| &download(version).unwrap().reply.as_ref().unwrap().body)
    );

    assert_eq!(rig.writes().len(), 3 + 6);
    rig.run(&restore).exits(0).says("nothing to do");
    assert_eq!(rig.writes().len(), 3 + 6);
}

#[test]
fn an_unfinished_run_gives_each_network_its_own_version_back() {
    let rig = Rig::with(orphan);
    rig.run(&format!("{DELETE} --hold-before delete")).exits(4);
    let id = rig.last_run().0;
    rig.run(&format!("restore {id} {YES}")).exits(0);
    assert_eq!([live(&rig, Staging), live(&rig, Production)], [Some("3".into()), Some("2".into())]);
    rig.run(&format!("resume {id}")).exits(7);
    assert!(exists(&rig, 42));
}

#[test]
fn newer_work_is_a_blocker() {
    let rig = Rig::with(orphan);
    let restore = restore_after(&rig, "deactivate edgeworker/42 --network staging --yes");
    rig.sandbox.edit(|estate| _ = estate.edgeworker(42).unwrap().live(Staging, "4"));
    rig.run(&restore).exits(3).says("version 4");

    let restore = restore_after(&rig, DELETE);
    rig.sandbox.edit(|estate| _ = estate.add_edgeworker(77, "geo-redirect"));
    let writes = rig.writes();
    rig.run(&restore).exits(3).says("recreated since, as edgeworker/77");
    assert_eq!(rig.writes(), writes);
}

#[test]
fn only_the_named_targets_come_back_and_an_old_namesake_is_no_obstacle() {
    let rig = Rig::with(|estate| {
        for (id, name) in [(1, "twin"), (2, "twin"), (3, "other")] {
            estate.add_edgeworker(id, name).versions(&["1"]);
        }
    });
    let restore = restore_after(&rig, "delete edgeworker/1 edgeworker/3 --yes");
    rig.run(&format!("{restore} edgeworker/2")).exits(2).says("edgeworker/1, edgeworker/3");
    rig.run(&format!("{restore} edgeworker/twin")).exits(0);
    assert_eq!(each(&listed(&rig), "name"), ["twin", "twin"]);
    rig.run(&restore).exits(0);
    assert_eq!(each(&listed(&rig), "name"), ["other", "twin", "twin"]);
}

#[test]
fn a_restored_parent_stays_unpinned_and_comes_after_its_child() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(7, "child").live(Staging, "1");
        estate.add_edgeworker(42, "parent").importing("1", &[7]).live(Staging, "1").unpinned();
    });
    let restore =
        restore_after(&rig, "deactivate edgeworker/7 edgeworker/42 --network staging --yes");
    rig.run(&restore).exits(0);
    let last = rig.sandbox.writes().pop().unwrap();
    assert!(last.is("POST", "*/42/activations"));
    assert_eq!(last.json(), json!({ "network": "STAGING", "version": "1", "autoPin": false }));
}

#[test]
fn a_rollback_is_undone_and_a_deleted_version_is_not() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "1").live(Staging, "2")
    });
    let restore = restore_after(&rig, "rollback edgeworker/42 --network staging --yes");
    rig.run(&restore).exits(0);
    assert_eq!(live(&rig, Staging).as_deref(), Some("2"));
    let restore = restore_after(&rig, "delete edgeworker-version/42/1 --yes");
    rig.run(&restore).exits(3).says("cannot come back");
}

#[test]
fn a_damaged_backup_is_never_restored() {
    let rig = Rig::with(staged);
    let restore = restore_after(&rig, DELETE);
    let backup = rig.path(&format!("state/runs/{}/backup", rig.last_run().0));
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(backup.join("manifest.json")).unwrap()).unwrap();
    std::fs::write(backup.join(each(&manifest["files"], "path").pop().unwrap()), "altered")
        .unwrap();
    rig.run(&restore).exits(3).says("damaged");
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}
