//! What `retire` takes, what it keeps, and what it refuses.

use std::time::Duration;

use unmoor::sandbox::{Api, Grant, Sandbox};

use super::*;

const RETIRE: &str = "retire go.example.com";

fn targets(plan: &Value) -> Vec<&str> {
    let mut all = each(&plan["targets"], "address");
    all.sort_unstable();
    all
}

#[test]
fn dns_goes_first_then_the_property_and_then_what_it_used() {
    let rig = Rig::with(lone_site);
    go(&rig, RETIRE).exits(0).never_says("Left behind");
    let writes = rig.writes();
    let places = |part: &str| -> Vec<_> {
        (0..writes.len()).filter(|at| writes[*at].contains(part)).collect()
    };
    let activations = places("prp_1/activations");
    assert!(places("/config-dns").last() < activations.first(), "{writes:#?}");
    for used in ["/edgeworkers", "/cloudlets", "/hapi"] {
        assert!(activations.last() < places(used).first(), "{writes:#?}");
    }
    assert_eq!(
        crate::properties::submitted(&rig),
        ["DEACTIVATE STAGING 1", "DEACTIVATE PRODUCTION 1"]
    );
    let left: Vec<_> = snapshot(&rig).0.into_iter().map(|thing| thing.address).collect();
    assert!(
        left.iter().all(|it| it.starts_with("zone/") || it.starts_with("namespace")),
        "{left:?}"
    );
}

#[test]
fn only_the_records_that_lead_to_the_edge_go() {
    let rig = Rig::with(|estate| {
        site(estate).version(&[]).hostname("example.com", EDGE).hostname("go.example.com", EDGE);
        site(estate).live_on_both();
        point(estate, "go.example.com", "go-edge.example.com");
        point(estate, "go-edge.example.com", EDGE);
        let zone = estate.zone("example.com");
        zone.set("example.com", "AKAMAICDN", 20, &[EDGE]);
        zone.set("example.com", "MX", 60, &["10 mail.example.net."]);
        zone.set("example.com", "TXT", 60, &["\"v=spf1 -all\""]);
        zone.set("origin.example.com", "A", 60, &["192.0.2.1"]);
    });
    let planned = plan(&rig, "retire https://GO.example.com/x example.com.", 0);
    let records: Vec<_> =
        targets(&planned).into_iter().filter(|it| it.starts_with("record/")).collect();
    let expected = [
        "record/example.com/example.com/AKAMAICDN",
        "record/example.com/go-edge.example.com/CNAME",
        RECORD,
    ];
    assert_eq!(records, expected);
}

#[test]
fn what_a_draft_a_parent_or_gtm_uses_is_kept_with_that_user() {
    let rig = Rig::with(|estate| {
        lone_site(estate);
        estate.add_edgeworker(43, "parent").importing("1", &[42]).live(Staging, "1");
        estate.property(2, "next").version(&[]).using(Referent::SharedCloudlet(7));
        estate.gtm_property("go", "example.akadns.net").hands_out(EDGE, true);
    });
    let planned = plan(&rig, RETIRE, 0);
    assert_eq!(targets(&planned), ["hostname/go.example.com", "property/prp_1", RECORD]);
    assert!(kept(&planned, "edgeworker/42").contains("parent"));
    assert!(kept(&planned, "cloudlet/shared/7").contains("next"));
    assert!(kept(&planned, EDGE_ADDRESS).contains("go.example.akadns.net"));
}

#[test]
fn a_child_goes_with_its_only_parent_and_stays_with_it() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(7, "child").live(Production, "1");
        estate.add_edgeworker(42, "parent").importing("1", &[7]).live(Production, "1");
        site(estate).version(&[42]).hostname("go.example.com", EDGE).live(Production);
        point(estate, "go.example.com", EDGE);
    });
    let planned = plan(&rig, &format!("{RETIRE} --except edgeworker/parent"), 0);
    assert!(!targets(&planned).iter().any(|it| it.starts_with("edgeworker/")));
    go(&rig, RETIRE).exits(0);
    assert!(rig.sandbox.edit(|estate| estate.edgeworkers.workers.is_empty()));
}

#[test]
fn what_is_protected_excepted_or_not_fully_known_is_kept() {
    let mut rig = Rig::with(lone_site);
    rig.profile("protect = [\"activation/edgeworker/geo/production\"]");
    rig.sandbox.edit(|estate| estate.gateway.operator.grant(Api::Gtm, Grant::None));
    let line = format!("{RETIRE} --except cloudlet/shared/7");
    let planned = plan(&rig, &line, 0);
    assert!(kept(&planned, "edgeworker/42").contains("protected"));
    assert!(kept(&planned, "cloudlet/shared/7").contains("left it out"));
    assert!(kept(&planned, EDGE_ADDRESS).contains("GTM"));
    let before = snapshot(&rig);
    go(&rig, &line).exits(0);
    for address in ["edgeworker/42", "cloudlet/shared/7", EDGE_ADDRESS] {
        assert_eq!(snapshot(&rig).get(address).unwrap(), before.get(address).unwrap());
    }
}

#[test]
fn a_protected_hostname_or_a_stray_exception_is_refused() {
    let mut rig = Rig::with(lone_site);
    go(&rig, &format!("{RETIRE} --except edgeworker/99")).exits(2).says("edgeworker/99");
    go(&rig, "retire property/prp_1").exits(2).says("unmoor delete");
    rig.profile("protect = [\"hostname/go.*\"]");
    go(&rig, RETIRE).exits(3).says("protected");
    rig.assert_untouched();
}

#[test]
fn a_record_that_another_name_resolves_through_refuses_it() {
    let through_a_cname: fn(&mut Estate) = |it| point(it, "old.example.com", "go.example.com");
    let through_an_alias_zone = |it: &mut Estate| {
        it.alias_zone("example.net", "example.com");
        it.property(2, "net").version(&[]).hostname("go.example.net", EDGE).live(Production);
    };
    for arrange in [through_a_cname, through_an_alias_zone] {
        let rig = Rig::with(lone_site);
        rig.sandbox.edit(arrange);
        let planned = plan(&rig, RETIRE, 3);
        assert!(!kept(&planned, RECORD).is_empty());
        assert_eq!(each(&planned["blockers"], "address"), [RECORD]);
    }
}

#[test]
fn what_no_property_lists_is_refused_with_the_way_to_go_on() {
    let rig = Rig::with(|estate| {
        estate.zone("example.com").set("mail.example.com", "A", 60, &["192.0.2.1"]);
        site(estate).version(&[]).hostname("*.shop.example.com", EDGE).live_on_both();
        let balancer = estate.f5xc.add_load_balancer("http", "shop/web", &[]);
        balancer.spec["domains"] = serde_json::json!(["api.example.com"]);
    });
    go(&rig, "retire mail.example.com")
        .exits(3)
        .says("unmoor delete record/example.com/mail.example.com/A");
    go(&rig, "retire a.shop.example.com").exits(3).says("wildcard *.shop.example.com");
    go(&rig, "retire api.example.com").exits(3).says("load-balancer/http/shop/web").says("F5");
    go(&rig, "retire none.example.com").exits(3).says("unmoor list hostnames");
    go(&rig, "retire none.example.com --if-exists").exits(0).says("already gone");
    rig.assert_untouched();
}

#[test]
fn requests_in_the_last_day_are_a_caution() {
    for (hours, ids) in [(2, ["traffic:seen:go.example.com"].as_slice()), (30, &[])] {
        let rig = Rig::with(lone_site);
        rig.sandbox.edit(|it| {
            it.traffic.hostname("go.example.com", Duration::from_secs(hours * 3600), 12)
        });
        let planned = plan(&rig, &format!("{RETIRE} --accept 'traffic:*'"), 0);
        assert_eq!(each(&planned["cautions"], "id"), ids);
    }
}

#[test]
fn during_a_soak_a_restore_brings_the_whole_site_back() {
    for arrange in [lone_site, shared_site, bucket_site] {
        let rig = Rig::with(arrange);
        let before = snapshot(&rig);
        go(&rig, &format!("{RETIRE} --soak 14d")).exits(4);
        assert!(!served(&rig, Production).contains(&"go.example.com".into()));
        assert!(!snapshot(&rig).has(RECORD) && has_edge(&rig));
        restore(&rig).exits(0);
        snapshot(&rig).assert_equivalent(&before);
    }
}

#[test]
fn after_a_soak_one_resume_deletes_the_rest() {
    let rig = Rig::with(lone_site);
    go(&rig, &format!("{RETIRE} --soak 14d")).exits(4);
    rig.resume("--now").exits(0);
    assert!(!has_edge(&rig) && !snapshot(&rig).has("edgeworker/42"));
}

#[test]
fn no_restore_sends_visitors_to_a_deleted_edge_hostname() {
    for arrange in [lone_site, shared_site] {
        let rig = Rig::with(arrange);
        let before = snapshot(&rig);
        go(&rig, RETIRE).exits(0);
        let again = format!("restore {}", rig.last_run().0);
        go(&rig, &again).says("create it from the backup by hand").never_says("+ go.example.com");
        assert!(!snapshot(&rig).has(RECORD));
        assert!(!served(&rig, Production).contains(&"go.example.com".into()));
        rig.sandbox.edit(|estate| _ = estate.edge_hostname(EDGE));
        go(&rig, &again).exits(0).says("+ go.example.com");
        snapshot(&rig).assert_equivalent(&before);
    }
}

#[test]
fn the_demos_dangling_record_goes_with_its_idle_property() {
    let rig = Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap());
    let planned = plan(&rig, "retire lookbook.example.com", 0);
    assert_eq!(targets(&planned).len(), 4, "{}", planned["targets"]);
}
