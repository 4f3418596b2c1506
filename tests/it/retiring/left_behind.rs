//! Every teardown names what has lost its last user.

use super::*;

fn left_behind(rig: &Rig, line: &str) -> Vec<String> {
    let events = go(rig, &format!("{line} --json")).exits(0).events();
    let orphans = &events.last().unwrap()["orphans"];
    orphans
        .as_array()
        .map_or(Vec::new(), |_| each(orphans, "address").into_iter().map(Into::into).collect())
}

#[test]
fn a_propertys_teardown_names_all_that_only_it_used() {
    for verb in ["delete", "deactivate --network both"] {
        let rig = Rig::with(lone_site);
        assert_eq!(left_behind(&rig, &format!("delete {RECORD}")), [""; 0]);
        let named = left_behind(&rig, &format!("{verb} property/prp_1"));
        assert_eq!(named, ["cloudlet/shared/7", EDGE_ADDRESS, "edgeworker/42"]);
        rig.run(&format!("report {}", rig.last_run().0)).says("Left behind").says("EdgeWorker geo");
    }
}

#[test]
fn what_still_has_a_user_is_not_named() {
    let rig = Rig::with(|estate| {
        lone_site(estate);
        estate.property(2, "other").version(&[42]).live(Staging);
    });
    assert_eq!(left_behind(&rig, "deactivate property/prp_1 --network staging"), [""; 0]);
    let line = format!("delete property/prp_1 {RECORD} cloudlet/shared/7");
    assert_eq!(left_behind(&rig, &line), [EDGE_ADDRESS]);
}

#[test]
fn a_parent_leaves_its_child_and_a_record_its_edge_hostname() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(7, "child").live(Staging, "1");
        estate.add_edgeworker(42, "parent").importing("1", &[7]).live(Staging, "1");
        estate.edge_hostname(EDGE);
        point(estate, "go.example.com", EDGE);
    });
    assert_eq!(left_behind(&rig, "delete edgeworker/42"), ["edgeworker/7"]);
    let ran = go(&rig, &format!("delete {RECORD}"));
    ran.exits(0).says("Left behind").says(&format!("unmoor delete {EDGE_ADDRESS}"));
}
