//! Traffic as evidence: each source's three answers, and what they mean for findings and plans.

use std::time::Duration;

use serde_json::{Value, json};
use unmoor::sandbox::{
    Api, Estate, Fault, Grant,
    Network::{Production, Staging},
    Reply,
    akamai::{cloudlets::Family, properties::Referent},
    f5xc::POLICY,
    traffic::Source,
};

use crate::{
    edgeworkers::{DELETE, exists, orphan},
    harness::{Rig, each},
};

const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3_600);
const REPORT: &str = "/edgeworkers/v1/reports/3";
const SEEN: &str = "traffic:seen:edgeworker/42";

/// One thing to ask about, where its hits are filed, and the request that reads them.
struct Subject {
    asked: &'static str,
    source: Source,
    path: &'static str,
}

fn subjects() -> Vec<Subject> {
    let worker = || Source::EdgeWorker { id: 42, network: Production, version: "2".into() };
    let host = || Source::Hostname { name: "www.example.com".into(), cp_code: 100_200 };
    let policy = |name: &str| Source::Policy { namespace: "shop".into(), name: name.into() };
    let balancer = Source::LoadBalancer { namespace: "shop".into(), name: "web".into() };
    let all = [
        ("activation/edgeworker/42/production", worker(), REPORT),
        ("edgeworker-version/42/2", worker(), REPORT),
        ("www.example.com", host(), "/reporting-api/v2/*"),
        ("property/www", host(), "/reporting-api/v2/*"),
        ("zone/example.com", Source::Zone("example.com".into()), "/reporting-api/v1/*"),
        ("service-policy/shop/old", policy("old"), "*/hits"),
        ("service-policy/shared/block", policy("block"), "*/hits"),
        ("load-balancer/http/shop/web", balancer, "*/access_logs"),
    ];
    all.into_iter().map(|(asked, source, path)| Subject { asked, source, path }).collect()
}

fn site(estate: &mut Estate) {
    orphan(estate);
    let www = estate.property(1, "www").version(&[]);
    www.hostname("www.example.com", "www.example.com.edgekey.net").live_on_both();
    estate.zone("example.com");
    estate.f5xc.add(POLICY, "shop/old", json!({"allow_all_requests": {}}));
    estate.f5xc.add(POLICY, "shared/block", json!({"deny_all_requests": {}}));
    estate.f5xc.add_load_balancer("http", "shop/web", &[]);
}

/// The last item, which is production's where there are networks.
#[track_caller]
fn ask(rig: &Rig, asked: &str, status: &str) -> Value {
    let ran = rig.run(&format!("traffic {asked} --json"));
    let answer = ran.exits(if status == "unknown" { 5 } else { 0 }).json();
    let item = answer["items"].as_array().unwrap().last().unwrap().clone();
    assert_eq!(item["status"], status, "{asked}: {ran}");
    if status == "unknown" {
        assert!(item["reason"].is_string() && item["count"].is_null(), "{asked}: {ran}");
    }
    item
}

#[test]
fn every_source_counts_what_it_saw_within_the_window_and_only_reads() {
    for subject in subjects() {
        let rig = Rig::with(|estate| {
            site(estate);
            for (ago, count) in [(3 * HOUR, 30), (50 * HOUR, 12), (9 * 24 * HOUR, 500)] {
                estate.traffic.add(subject.source.clone(), ago, count, 0);
            }
        });
        let item = ask(&rig, &format!("{} --read-only", subject.asked), "seen");
        assert_eq!(item["count"], 42, "{}", subject.asked);
        let last: jiff::Timestamp = item["last_seen"].as_str().unwrap().parse().unwrap();
        assert!(last > jiff::Timestamp::now() - 28 * HOUR, "{}: {last}", subject.asked);
        rig.assert_untouched();
    }
}

#[test]
fn an_empty_report_is_none_reported_except_where_that_would_prove_nothing() {
    let rig = Rig::with(site);
    for Subject { asked, .. } in subjects() {
        let is_policy = asked.starts_with("service-policy");
        ask(&rig, asked, if is_policy { "unknown" } else { "none-reported" });
    }
    rig.sandbox.edit(|estate| estate.traffic.quirks.empty_data_is_object = true);
    ask(&rig, "edgeworker/42", "none-reported");
    ask(&rig, "nobody.example.com", "unknown");
    rig.run("traffic edgeworker/42").exits(0).says("none reported in 7d");
    rig.run("traffic edgeworker/7").exits(1).says("does not exist");
    rig.run("traffic edgeworker/42 --since 0s").exits(2);
}

#[test]
fn a_denied_failing_or_broken_off_report_is_unknown() {
    let mut rig = Rig::with(site);
    rig.set("UNMOOR_TIME_SCALE", "0.002");
    for Subject { asked, source, path } in subjects() {
        rig.sandbox.edit(|estate| estate.traffic.add(source, 3 * HOUR, 5, 0));
        let half = Reply::new(200, "application/json", r#"{"data": [{"#);
        let foreign = Reply::of_json(200, &json!({"message": "ok"}));
        let on = || Fault::on("*", path).always();
        for fault in [on().status(403), on().status(500), on().answer(half), on().answer(foreign)] {
            rig.sandbox.inject(fault);
            ask(&rig, asked, "unknown");
            rig.sandbox.clear_faults();
        }
    }
}

#[test]
fn a_report_that_is_cut_short_never_passes_for_silence() {
    let rig = Rig::with(|estate| {
        site(estate);
        estate.traffic.hostname("busy.example.com", HOUR, 900);
        estate.traffic.hostname("www.example.com", HOUR, 1);
        estate.traffic.edgeworker(42, Production, "2", 100 * HOUR, 1);
        let quirks = &mut estate.traffic.quirks;
        quirks.most_rows = Some(1);
        quirks.idle_hours_have_no_figure = true;
        quirks.edgeworker_retention = Some(48 * HOUR);
    });
    for asked in ["www.example.com", "property/www", "zone/example.com"] {
        ask(&rig, asked, "unknown");
    }
    for asked in ["edgeworker/42", "load-balancer/http/shop/web --since 30d"] {
        let item = ask(&rig, asked, "none-reported");
        assert!(item["reason"].as_str().unwrap().contains("covers only"), "{item}");
    }
    rig.sandbox.edit(|estate| estate.traffic.quirks.edgeworker_reports_unavailable = true);
    ask(&rig, "edgeworker/42", "unknown");
}

#[test]
fn hits_are_never_credited_to_another_network_version_hostname_or_namesake() {
    let rig = Rig::with(|estate| {
        site(estate);
        let staged = Source::EdgeWorker { id: 42, network: Staging, version: "3".into() };
        estate.traffic.add(staged, HOUR, 10, 4);
        estate.traffic.hostname("other.example.com", HOUR, 7);
        estate.f5xc.add(POLICY, "shared/old", json!({"allow_all_requests": {}}));
        let policy = Source::Policy { namespace: "shop".into(), name: "old".into() };
        estate.traffic.add(policy, HOUR, 3, 0);
    });
    let items = &rig.run("traffic edgeworker/geo-redirect --json").exits(0).json()["items"];
    assert_eq!(each(items, "network"), ["staging", "production"]);
    assert_eq!(each(items, "status"), ["seen", "none-reported"]);
    assert_eq!([&items[0]["count"], &items[0]["errors"]], [10, 4]);
    rig.run("traffic edgeworker-version/42/2 --json").exits(0).never_says("\"seen\"");
    ask(&rig, "property/www", "none-reported");
    ask(&rig, "service-policy/shop/old", "unknown");
    ask(&rig, "service-policy/shared/old", "unknown");
    rig.sandbox.edit(|estate| estate.traffic.forbidden.insert("100200".into()));
    ask(&rig, "property/www", "unknown");
}

#[test]
fn a_cloudlet_shows_its_properties_traffic_as_theirs() {
    let rig = Rig::with(|estate| {
        site(estate);
        estate.property(1, "www").version(&[]).using(Referent::SharedCloudlet(7)).live_on_both();
        estate.policy(Family::Shared, 7, "redirects").versions(1).live(Production, 1);
        estate.policy(Family::Shared, 8, "idle").versions(1).live(Production, 1);
        estate.traffic.hostname("www.example.com", HOUR, 9);
    });
    let item = ask(&rig, "cloudlet/shared/7", "seen");
    assert_eq!([&item["address"], &item["user_of"]], ["property/prp_1", "cloudlet/shared/7"]);
    ask(&rig, "cloudlet/shared/8", "unknown");
}

fn called(ago: Duration) -> Rig {
    Rig::with(|estate| {
        orphan(estate);
        estate.traffic.edgeworker(42, Production, "2", ago, 17);
        estate.traffic.edgeworker(42, Staging, "3", MINUTE, 3);
    })
}

fn orphan_on(rig: &Rig, network: &str) -> Value {
    let found = rig.run("findings --rule orphaned-activation --json").exits(0).json();
    let address = format!("activation/edgeworker/42/{network}");
    found["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["address"] == address)
        .unwrap()
        .clone()
}

#[test]
fn an_orphan_that_is_still_called_has_no_remedy_and_needs_a_caution() {
    let rig = called(HOUR);
    let finding = orphan_on(&rig, "production");
    assert!(finding["remedy"].is_null() && finding["traffic"]["count"] == 17, "{finding}");
    assert!(finding["evidence"][0].as_str().unwrap().contains("a user that we cannot see"));
    assert!(orphan_on(&rig, "staging")["remedy"].is_object());

    rig.run(DELETE).exits(3).says(SEEN).says("17 handler runs").never_says("Nothing live uses it");
    rig.run("deactivate edgeworker/42 --network production --dry-run").exits(3).says(SEEN);
    rig.run("deactivate edgeworker/42 --network staging --dry-run").exits(0);
    rig.assert_untouched();
    rig.run(&format!("delete edgeworker/42 --accept {SEEN} --out plan.json")).exits(0);
    rig.run("apply plan.json --yes --allow-production").exits(0).says("17 handler runs");
    assert!(!exists(&rig, 42));
}

#[test]
fn older_traffic_is_shown_and_holds_nothing_up() {
    let rig = called(25 * HOUR);
    assert!(orphan_on(&rig, "production")["remedy"].is_object());
    rig.run("delete edgeworker/42 --dry-run").exits(0).says("the last hit 25h ago");
}

#[test]
fn a_user_that_has_left_explains_the_hits_before_it_left_and_no_others() {
    for is_ours in [true, false] {
        let rig = called(HOUR);
        rig.sandbox.edit(|estate| _ = estate.property(1, "www").version(&[42]).live(Production));
        rig.run("delete edgeworker/42 --dry-run").exits(3).never_says(SEEN);
        if is_ours {
            let detach = "deactivate edgeworker/42 --network production --detach";
            rig.run(&format!("{detach} --notify a@example.com --yes --allow-production")).exits(0);
            rig.sandbox.edit(|estate| estate.delete_property(1));
        } else {
            rig.sandbox.edit(|estate| _ = estate.property(1, "www").version(&[]).live(Production));
        }
        rig.run("delete edgeworker/42 --dry-run").exits(0);
    }
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.property(1, "www").version(&[42]).live(Production).version(&[]).live(Production);
        for (activation, ago) in estate.property(1, "www").activations.iter_mut().zip([9, 5]) {
            activation.submitted = jiff::Timestamp::now() - ago * HOUR;
            activation.updated = activation.submitted;
        }
        estate.traffic.edgeworker(42, Production, "2", HOUR, 1);
    });
    rig.run("delete edgeworker/42 --dry-run").exits(3).says(SEEN);
}

#[test]
fn reports_that_cannot_be_read_change_no_older_commands_result() {
    for status in [403, 404, 500] {
        let rig = Rig::with(|estate| {
            site(estate);
            estate.gateway.operator.grant(Api::Reporting, Grant::None);
        });
        rig.sandbox.inject(Fault::on("GET", REPORT).status(status).always());
        let finding = orphan_on(&rig, "production");
        assert!(finding["remedy"].is_object() && finding["traffic"]["status"] == "unknown");
        rig.run("delete property/www --notify a@example.com --dry-run").exits(0).says("unknown");
        rig.run(DELETE).exits(0);
    }
}

#[test]
fn an_orphan_of_the_last_hour_may_be_half_of_a_release() {
    let rig = Rig::with(orphan);
    rig.sandbox.edit(|estate| _ = estate.edgeworker(42).unwrap().live(Staging, "4"));
    assert!(orphan_on(&rig, "staging")["evidence"].to_string().contains("half of a release"));
    assert!(!orphan_on(&rig, "production")["evidence"].to_string().contains("half of a release"));
}
