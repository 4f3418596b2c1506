//! The timeline, the trace that begins with it, and rollbacks that say what they break.

mod console;
mod rolling_back;
mod tracing;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use unmoor::sandbox::{
    Api, Estate, Fault, Grant,
    Network::{Production, Staging},
    Sandbox,
    akamai::{dns::Data, event_viewer::Event, properties::Status},
    gardener::shoot,
};

use crate::harness::{Rig, each};

const WWW: &str = "www.example.com";
/// Otherwise it is on standby.
const WITH_GARDENER: &str = "gardener = {}";
const EDGE: &str = "www.example.com.edgekey.net";

fn ago(minutes: u64) -> Timestamp {
    unmoor::model::ago(Duration::from_secs(60 * minutes))
}

/// www reaches property 7 and EdgeWorker 1, and nothing has changed for weeks.
pub fn site(arrange: impl FnOnce(&mut Estate)) -> Rig {
    let mut rig = Rig::with(|estate| {
        estate.add_edgeworker(1, "alpha").live(Staging, "1").live(Production, "1");
        estate.property(7, "www").version(&[1]).hostname(WWW, EDGE).by("editor").live_on_both();
        estate.zone("example.com").set(WWW, "CNAME", 300, &[EDGE]).backdate(ago(50_000));
        arrange(estate);
    });
    rig.profile(WITH_GARDENER);
    rig
}

fn changes(rig: &Rig, arguments: &str) -> Value {
    rig.run(&format!("changes {arguments} --json")).exits(0).json()["changes"].clone()
}

/// These members of each change.
fn members(changes: &Value, names: &[&str]) -> Value {
    let of_one = |change: &Value| Value::from_iter(names.iter().map(|name| change[name].clone()));
    changes.as_array().unwrap().iter().map(of_one).collect()
}

#[test]
fn the_demo_has_a_bad_release_among_harmless_changes_in_every_product() {
    let mut rig = Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap());
    rig.profile(WITH_GARDENER);
    // The demo shows an unfamiliar status.
    rig.replies_beyond_spec = true;
    let chain = changes(&rig, "checkout.example.com");
    assert_eq!(
        members(&chain, &["name", "action", "network", "from", "to", "by"])[0],
        json!(["waiting-room", "activate", "production", "2.2.0", "2.3.0", "dana"])
    );
    let all = rig.run("changes --json").json()["changes"].clone();
    let all = all.as_array().unwrap();
    for kind in ["edgeworker/", "cloudlet/", "property/", "record/", "service-policy/", "shoot/"] {
        let is_it =
            |change: &Value| change["address"].as_str().is_some_and(|it| it.starts_with(kind));
        assert!(all.iter().any(is_it), "{kind}");
    }
    let times = all.iter().filter_map(|change| change["at"].as_str()?.parse::<Timestamp>().ok());
    assert!(times.collect::<Vec<_>>().is_sorted_by(|newer, older| newer >= older));
}

#[test]
fn what_is_in_flight_or_has_failed_is_marked_and_replaces_nothing() {
    let rig = site(|estate| estate.freeze());
    rig.run("changes").exits(0).says("No changes in the last 1day");
    rig.sandbox.edit(|estate| {
        estate.edgeworker(1).unwrap().failed(Production, "2").activating(Production, "3");
    });
    assert_eq!(
        members(&changes(&rig, ""), &["from", "to", "state"]),
        json!([["1", "3", "in-flight"], ["1", "2", "failed"]])
    );
    rig.run("changes").exits(0).says("1 → 3 ● in flight").says("1 → 2 ✗ failed");
}

#[test]
fn a_hostname_has_only_its_own_changes_with_a_record_s_data_before_and_after() {
    let rig = site(|estate| {
        estate.add_edgeworker(2, "other").live(Production, "1");
        let zone = estate.zone("example.com");
        zone.set_at(WWW, "CNAME", Data::new(300, &["shop.edgekey.net."]), "ann", ago(30));
        zone.set_at("api.example.com", "A", Data::new(60, &["192.0.2.1"]), "bob", ago(20));
    });
    rig.sandbox.edit(|estate| _ = estate.edgeworker(2).unwrap().live(Production, "2"));
    assert_eq!(
        members(&changes(&rig, WWW), &["address", "action", "from", "to", "by"]),
        json!([[
            "record/example.com/www.example.com/CNAME",
            "edit",
            EDGE,
            "shop.edgekey.net.",
            "ann"
        ]])
    );
    assert_eq!(each(&changes(&rig, ""), "name"), ["other", "api.example.com", WWW]);
    assert_eq!(each(&changes(&rig, "--since 25m"), "name"), ["other", "api.example.com"]);
    assert_eq!(each(&changes(&rig, "edgeworker/other"), "name"), ["other"]);
    rig.run("changes --since soon").exits(2);
}

#[test]
fn the_deletion_that_broke_a_chain_is_among_its_changes() {
    let rig = site(|estate| _ = estate.zone("example.com").remove(WWW, "CNAME"));
    assert_eq!(members(&changes(&rig, WWW), &["action", "from"]), json!([["delete", EDGE]]));
}

#[test]
fn the_deactivation_that_left_a_hostname_unserved_is_among_its_changes() {
    let rig = site(|estate| {
        _ = estate.property(8, "other").hostname("a.example.com", EDGE).live_on_both()
    });
    rig.sandbox.edit(|estate| {
        estate.property(7, "www").off(Production);
        estate.property(8, "other").off(Production);
    });
    assert_eq!(members(&changes(&rig, WWW), &["name", "action"]), json!([["www", "deactivate"]]));
}

#[test]
fn a_source_that_cannot_be_read_is_a_gap_and_event_viewer_never_is() {
    let paths = [
        "*/ids/1/deactivations",
        "/cloudlets/v3/policies",
        "/papi/v1/properties",
        "/papi/v1/includes",
        "/config-dns/v2/zones",
        "*/audit_logs",
        "*/shoots",
        "/apis/events.k8s.io/*",
    ];
    for path in paths {
        let rig = site(|_| {});
        rig.sandbox.inject(Fault::on("*", path).status(403).always());
        rig.run("changes").exits(5).never_says("No changes");
    }
    let rig = site(|estate| estate.gateway.operator.grant(Api::EventViewer, Grant::None));
    rig.run("changes").exits(0).says("No changes");
    rig.sandbox.inject(Fault::on("GET", "*/example.com/versions").status(403).always());
    rig.run(&format!("changes {WWW}")).exits(5).never_says("No changes");
    rig.run("changes --since 40d").exits(5).says("only 30 days");
}

#[test]
fn a_version_s_editor_is_never_given_as_its_activator() {
    let rig = site(|_| {});
    rig.run(&format!("trace {WWW}"))
        .exits(0)
        .says("edited by editor")
        .never_says("production by editor");
    rig.sandbox
        .edit(|estate| _ = estate.property(7, "www").version(&[1]).by("ann").live(Production));
    let authors = || members(&changes(&rig, WWW), &["by", "edited_by"]);
    assert_eq!(authors(), json!([[null, "ann"]]));

    let event = |user| Event::property_activation(Timestamp::now(), user, "www", 2);
    rig.sandbox.edit(|estate| estate.events.push(event("bob")));
    assert_eq!(authors(), json!([["bob", "ann"]]));
    rig.run(&format!("trace {WWW}")).exits(0).says("version 2 on production by bob");
    let plan = rig
        .run("rollback property/www --network production --notify a@example.com --dry-run --json");
    assert_eq!(plan.exits(0).json()["rollbacks"][0]["live"]["by"], "bob");
    rig.sandbox.edit(|estate| estate.events.push(event("eve")));
    assert_eq!(authors(), json!([[null, "ann"]]));
}

#[test]
fn our_own_runs_are_listed_once_even_where_the_vendor_forgets_them() {
    let rig = site(|estate| {
        estate.add_edgeworker(2, "spare").versions(&["1"]);
        estate.property(7, "www").version(&[1]).live(Staging);
    });
    let go = "--yes --allow-production --notify ops@example.com";
    rig.run(&format!("rollback property/www --network staging {go}")).exits(0);
    let run = rig.last_run().0;
    rig.run(&format!("delete edgeworker/2 {go}")).exits(0);
    assert_eq!(
        members(&changes(&rig, ""), &["name", "action", "by", "run"]),
        json!([
            ["spare", "delete", "operator", rig.last_run().0],
            ["www", "activate", "operator", run]
        ])
    );
}

#[test]
fn the_audit_log_is_read_to_its_end_and_no_body_is_kept() {
    let rig = site(|estate| {
        estate.f5xc.add_load_balancer("http", "shop/pay", &[]);
        for _ in 0..600 {
            estate.f5xc.audit(ago(9), "robot", "PUT", "shop/origin_pools/web");
        }
        estate.f5xc.audit(ago(5), "ann", "DELETE", "shop/http_loadbalancers/pay");
        let last = estate.f5xc.audit_log.last_mut().unwrap();
        last.status = 403;
        last.body = json!({"password": "hunter2"});
    });
    rig.run("changes --json").exits(0).never_says("hunter2");
    assert_eq!(changes(&rig, "").as_array().unwrap().len(), 601);
    assert_eq!(
        members(&changes(&rig, "pay.example.com"), &["address", "action", "by", "state"]),
        json!([["load-balancer/http/shop/pay", "delete", "ann", "failed"]])
    );
}

#[test]
fn a_shoot_s_reconciliation_is_no_change_and_its_confirmer_is_no_deleter() {
    let time = |minutes| format!("{:.0}", ago(minutes));
    let rig = site(|estate| {
        estate.freeze();
        let patches = [
            (
                "new",
                json!({"metadata": {"creationTimestamp": time(5), "annotations": {"gardener.cloud/created-by": "ann"}}}),
            ),
            (
                "going",
                json!({"metadata": {"deletionTimestamp": time(9), "annotations": {"deletion.gardener.cloud/confirmed-by": "bob"}}}),
            ),
            (
                "steady",
                json!({"status": {"lastOperation": {"type": "Reconcile", "lastUpdateTime": time(1)}}}),
            ),
        ];
        for (name, patch) in patches {
            estate.garden.add(shoot("garden-shop", name));
            estate.garden.patch(
                "garden-shop",
                name,
                &json!({"metadata": {"creationTimestamp": time(9_000)}}),
            );
            estate.garden.patch("garden-shop", name, &patch);
        }
    });
    assert_eq!(
        members(&changes(&rig, ""), &["name", "action", "by"]),
        json!([["new", "create", "ann"], ["going", "delete", null]])
    );
}

#[test]
fn three_changed_properties_of_three_hundred_take_few_requests_however_the_api_behaves() {
    for (needs_group, most) in [(false, 15), (true, 40)] {
        let mut estate = Estate::with_properties(300);
        estate.property_manager.quirks.modified_needs_group = needs_group;
        estate.property_manager.quirks.pending_is_unmodified = true;
        estate.freeze();
        let rig = Rig::on(Sandbox::start(estate).unwrap());
        rig.sandbox.edit(|estate| {
            estate.property(1, "").version(&[]).live(Production);
            estate.property(2, "").activating(Staging, 1).finish(Staging, Status::Failed);
            estate.property(3, "").activating(Production, 1);
        });
        assert_eq!(changes(&rig, "").as_array().unwrap().len(), 3);
        let sent = rig.sandbox.requests().iter().filter(|it| it.is("*", "/papi/*")).count();
        assert!(sent <= most, "{sent}");
    }
}

#[test]
fn a_chain_of_five_takes_at_most_forty_requests_even_in_a_busy_zone() {
    let rig = site(|estate| {
        estate.add_edgeworker(2, "beta").live(Staging, "1").live(Production, "1");
        estate.add_edgeworker(3, "gamma").live(Staging, "1").live(Production, "1");
        estate.property(7, "www").version(&[1, 2, 3]).live_on_both();
        for number in 0..30 {
            let name = if number == 11 { WWW.into() } else { format!("host-{number}.example.com") };
            estate.zone("example.com").set(&name, "CNAME", 60, &[EDGE]);
        }
    });
    assert_eq!(each(&changes(&rig, WWW), "note"), ["CNAME, TTL 300 → 60"]);
    let sent: Vec<_> = rig.sandbox.requests().iter().map(ToString::to_string).collect();
    assert!(sent.len() <= 40, "{} requests: {sent:#?}", sent.len());
}

#[test]
fn a_mistyped_hostname_is_not_passed_as_unchanged() {
    let rig = Rig::with(|estate| _ = estate.zone("example.com"));
    rig.run("changes chekout.example.com").exits(0).says("has no address record");
}
