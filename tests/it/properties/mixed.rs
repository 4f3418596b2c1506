//! Properties, EdgeWorkers and cloudlets in one plan.

use unmoor::sandbox::{Sandbox, akamai::cloudlets::Family};

use super::*;
use crate::console::driver::Driver;

const HELD: &str = "edgeworker/42 cloudlet/shared/5 cloudlet/legacy/5";

fn holding_all(estate: &mut Estate) {
    worker(estate, 42);
    www(estate)
        .version(&[42])
        .using(Referent::SharedCloudlet(5))
        .using(Referent::LegacyCloudlet(5))
        .live_on_both();
    for family in [Family::Shared, Family::Legacy] {
        estate
            .policy(family, 5, &format!("{family:?}"))
            .versions(1)
            .serving(7)
            .live(Staging, 1)
            .live(Production, 1);
    }
}

fn are_gone(estate: &mut Estate) -> bool {
    !estate.has_edgeworker(42)
        && estate.cloudlet(Family::Shared, 5).is_none()
        && estate.cloudlet(Family::Legacy, 5).is_none()
}

#[test]
fn on_each_network_the_referrer_leaves_first() {
    let rig = Rig::with(holding_all);
    let line = format!("delete {HELD} property/www");
    rig.sandbox.edit(Estate::freeze);
    go(&rig, &format!("{line} --timeout 200ms")).exits(4);
    assert_eq!(rig.writes(), ["POST /papi/v1/properties/prp_7/activations"; 2]);

    rig.sandbox.edit(|estate| _ = www(estate).finish(Staging, Status::Active));
    rig.resume("--allow-production --timeout 200ms").exits(4);
    let later = rig.sandbox.writes().split_off(2);
    let is_on_staging = |write: &unmoor::sandbox::Recorded| {
        format!("{write} {}", write.json()).to_lowercase().contains("staging")
    };
    assert!(later.len() == 3 && later.iter().all(is_on_staging), "{:?}", rig.writes());

    rig.sandbox.edit(Estate::release);
    rig.resume("--allow-production").exits(0);
    assert!(!exists(&rig) && rig.sandbox.edit(are_gone));
}

#[test]
fn all_three_are_detached_in_one_version_and_come_back_under_their_new_ids() {
    let rig = Rig::with(holding_all);
    go(&rig, &format!("delete {HELD} --detach")).exits(0);
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 2", "ACTIVATE PRODUCTION 2"]);
    assert!(rig.sandbox.edit(are_gone));

    go(&rig, &format!("restore {}", rig.last_run().0)).exits(0);
    let listed = ["cloudlets", "edgeworkers"]
        .map(|kind| rig.run(&format!("list {kind} --json")).exits(0).json());
    let shown = rig.run("show property/www --json").json();
    let addresses = |list| each(list, "address").into_iter().map(String::from);
    let new = sorted(listed.iter().flat_map(|listed| addresses(&listed["items"])).collect());
    assert_eq!((new.len(), live(&rig)), (3, [Some(3); 2]));
    assert_eq!(sorted(addresses(&shown["uses"]).collect()), new);
}

#[tokio::test]
async fn in_the_demo_one_wizard_detaches_an_edgeworker_and_a_cloudlet_and_deletes_both() {
    let mut estate = Estate::demo().unwrap();
    estate.propagation = <_>::default();
    let mut rig = Rig::on(Sandbox::start(estate).unwrap());
    rig.replies_beyond_spec = true;
    let mut console = Driver::open(&rig, "activations").await;
    console.press("/ short Enter * Ctrl-D").sees("Blocked").await.press("Enter");
    console.shows("[ ] Detach from go.example.com").press("Space").sees("say whom to notify").await;
    console.press("Enter ops@example.com Enter").sees("Enter go on").await.press("Enter");
    console
        .shows("- edgeWorker (edgeworker/75143)")
        .shows("- edgeRedirector (cloudlet/shared/204811)");
    console.press("Enter delete Space 2 Space targets Enter").sees("✓ done").await;
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 42", "ACTIVATE PRODUCTION 42"]);
    rig.sandbox.edit(|estate| {
        assert!(!estate.has_edgeworker(75143) && estate.cloudlet(Family::Shared, 204811).is_none());
        let held = [Referent::EdgeWorker(75143), Referent::SharedCloudlet(204811)];
        assert!(held.into_iter().all(|referent| estate.live_referrers(referent).is_empty()));
    });
}
