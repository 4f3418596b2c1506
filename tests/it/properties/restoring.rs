//! Undoing what a run did to properties.

use unmoor::sandbox::Sandbox;

use super::*;
use crate::harness::Ran;

/// Runs a command, and gives a way to restore its run.
fn undoable(rig: &Rig, line: &str) -> impl Fn(&str) -> Ran {
    go(rig, &format!("{line} --accept '*'")).exits(0);
    let run = rig.last_run().0;
    move |more| go(rig, &format!("restore {run} {more}"))
}

fn worker_id(rig: &Rig, name: &str) -> u64 {
    rig.sandbox.edit(|estate| {
        estate.edgeworkers.workers.values().find(|worker| worker.name == name).unwrap().id
    })
}

fn named(rig: &Rig, name: &str) -> Property {
    let all = rig.sandbox.edit(|estate| {
        Vec::from_iter(estate.properties.values().filter(|p| p.name == name).cloned())
    });
    assert_eq!(all.len(), 1);
    all[0].clone()
}

fn trees(property: &Property) -> [String; 2] {
    Network::BOTH.map(|network| property.serving(network).unwrap().rules.to_string())
}

fn renumbered(trees: [String; 2], old: u64, new: u64) -> [String; 2] {
    trees.map(|tree| {
        tree.replace(&format!(r#""edgeWorkerId":"{old}""#), &format!(r#""edgeWorkerId":"{new}""#))
    })
}

#[test]
fn in_the_demo_a_detached_edgeworker_comes_back_and_the_old_tree_has_its_new_id() {
    let mut estate = Estate::demo().unwrap();
    estate.propagation = <_>::default();
    let name = estate.edgeworkers.workers[&73667].name.clone();
    let mut rig = Rig::on(Sandbox::start(estate).unwrap());
    rig.replies_beyond_spec = true;
    let before = trees(&property(&rig, 622169));
    undoable(&rig, "delete edgeworker/73667 --detach")("--accept 'draft:*'")
        .exits(0)
        .says("+ edgeWorker");
    assert_ne!(worker_id(&rig, &name), 73667);
    assert_eq!(trees(&property(&rig, 622169)), renumbered(before, 73667, worker_id(&rig, &name)));
}

#[test]
fn targets_of_one_edit_come_back_one_at_a_time_staging_first_and_only_once() {
    let rig = Rig::with(|estate| {
        [42, 43].into_iter().for_each(|id| worker(estate, id));
        www(estate).version(&[42, 43]).live_on_both();
        estate.property(8, "shop").version(&[42]).live_on_both();
    });
    let before = trees(&property(&rig, 7));
    let restore = undoable(&rig, "delete edgeworker/42 edgeworker/43 --detach");
    restore("edgeworker/43").exits(0);
    assert_eq!(submitted(&rig)[4..], ["ACTIVATE STAGING 3", "ACTIVATE PRODUCTION 3"]);
    assert!(!property(&rig, 7).refers_on(Production, WORKER));
    restore("").exits(0);
    let (first, second) = (worker_id(&rig, "worker-42"), worker_id(&rig, "worker-43"));
    assert_eq!(trees(&property(&rig, 7)), renumbered(renumbered(before, 42, first), 43, second));
    assert!(property(&rig, 8).refers_on(Production, Referent::EdgeWorker(first)));
    let writes = rig.writes().len();
    restore("").exits(0);
    assert_eq!(rig.writes().len(), writes);
}

#[test]
fn each_network_gets_its_own_version_back_through_a_passing_409() {
    let rig = Rig::with(released);
    let restore = undoable(&rig, "deactivate property/www --network both");
    rig.sandbox.inject(Fault::on("POST", ACTIVATIONS).status(409));
    restore("").exits(0);
    assert_eq!((live(&rig), property(&rig, 7).latest()), ([Some(2), Some(1)], Some(2)));
}

#[test]
fn a_deleted_property_comes_back_once_whichever_reply_is_lost() {
    let writes = [
        ("POST", "*/properties"),
        ("PUT", "*/rules"),
        ("PUT", "*/hostnames"),
        ("POST", "/papi/*/versions"),
        ("POST", ACTIVATIONS),
    ];
    let rig = Rig::with(|estate| {
        worker(estate, 42);
        www(estate)
            .version(&[])
            .version(&[42])
            .hostname("www.example.com", "www.edgekey.net")
            .live_on_both();
        www(estate)
            .version(&[42, 50])
            .hostname("m.example.com", "www.edgekey.net")
            .live(Staging)
            .version(&[60]);
    });
    let before = property(&rig, 7);
    let restore = undoable(&rig, "delete property/www edgeworker/42");
    restore("property/prp_7").exits(3).says("edgeworker/42, which that run deleted");
    for (method, path) in writes {
        rig.sandbox.inject(Fault::on(method, path).after_acting().disconnect());
    }
    restore("").exits(0);
    let (after, writes) = (named(&rig, "www"), rig.writes().len());
    assert_eq!(trees(&after), renumbered(trees(&before), 42, worker_id(&rig, "worker-42")));
    assert!(
        Network::BOTH
            .iter()
            .all(|network| sorted_names(&after, *network) == sorted_names(&before, *network))
    );
    assert_eq!((after.latest(), after.activations.len()), (Some(3), 2));
    assert_eq!(after.versions_using(Referent::EdgeWorker(60)), [3]);
    restore("").exits(0).says("back already");
    assert_eq!(rig.writes().len(), writes);
}

fn sorted_names(property: &Property, network: Network) -> Vec<String> {
    sorted(
        property
            .hostnames_on(network)
            .iter()
            .map(|hostname| format!("{} {}", hostname.name, hostname.edge))
            .collect(),
    )
}

#[test]
fn newer_work_and_a_hostname_that_has_moved_are_blockers() {
    type Case = (&'static str, fn(&mut Estate), &'static str);
    let moved = |estate: &mut Estate| {
        _ = estate.property(8, "shop").hostname("www.example.com", "shop.edgekey.net").live(Staging)
    };
    let cases: [Case; 4] = [
        (
            "delete edgeworker/42 --detach",
            |estate| _ = www(estate).version(&[9]).live(Production),
            "version 3 activated",
        ),
        (
            "delete property/www",
            |estate| _ = estate.property(9, "www").version(&[]),
            "recreated since, as property/prp_9",
        ),
        ("delete property/www", moved, "from shop (property/prp_8)"),
        ("deactivate property/www --network staging", moved, "from shop (property/prp_8)"),
    ];
    for (line, change, reason) in cases {
        let rig = Rig::with(|estate| {
            worker(estate, 42);
            www(estate)
                .version(&[42])
                .hostname("www.example.com", "www.edgekey.net")
                .live_on_both();
        });
        let restore = undoable(&rig, line);
        rig.sandbox.edit(change);
        let writes = rig.writes().len();
        restore("--accept '*'").exits(3).says(reason);
        assert_eq!(rig.writes().len(), writes);
    }
}
