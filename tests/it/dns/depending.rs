//! Users that no API names: what resolves through a record or a zone.

use serde_json::{Value, json};
use unmoor::sandbox::{
    Api, Fault, Grant,
    Network::Production,
    akamai::properties::{BulkSearch, Property},
};

use super::*;
use crate::harness::{Ran, each};

const POST: &str = "post.example.com";
const POST_A: &str = "record/example.com/post.example.com/A";
const MX: &str = "record/example.com/example.com/MX";
const NOTIFY: &str = "--notify oncall@example.com";

fn with_post(arrange: impl FnOnce(&mut Estate)) -> Rig {
    rig(|estate| {
        zone(estate).set(POST, "A", 60, &["192.0.2.25"]);
        arrange(estate);
    })
}

fn mail(estate: &mut Estate) {
    zone(estate).set("example.com", "MX", 60, &["10 post.example.com."]);
}

fn site(estate: &mut Estate, behavior: Value) -> &mut Property {
    let rule = json!({"name": "Extra", "behaviors": [behavior]});
    estate.property(1, "site").version(&[]).hostname(WWW, EDGE).rule(rule).live(Production)
}

fn fetching_from(estate: &mut Estate, host: &str) {
    site(
        estate,
        json!({"name": "origin", "options": {"originType": "CUSTOMER", "hostname": host}}),
    );
}

fn plan(rig: &Rig, command: &str) -> Ran {
    rig.run(&format!("{command} {NOTIFY} --dry-run"))
}

fn linked(rig: &Rig, address: &str, way: &str) -> Vec<String> {
    let shown = rig.run(&format!("show '{address}' --json")).exits(0).json();
    each(&shown[way], "address").into_iter().map(String::from).collect()
}

#[test]
fn deleting_a_mail_host_is_a_caution_that_names_the_mx() {
    let rig = with_post(mail);
    assert_eq!(linked(&rig, POST_A, "used_by"), [MX]);
    assert_eq!(linked(&rig, MX, "uses"), [POST_A]);
    rig.run(&format!("trace {POST_A}")).exits(0).says("MX to post.example.com");

    let id = format!("traffic:{POST_A}");
    rig.run(&format!("delete {POST_A} {GO} --detach")).exits(3).says(&id).says(MX);
    rig.assert_untouched();
    plan(&rig, &format!("delete {POST_A} {MX}")).exits(0);
    rig.run(&format!("delete {POST_A} {GO} --accept {id}")).exits(0);
    assert_eq!(live(&rig, POST, "A"), None);
    assert!(live(&rig, "example.com", "MX").is_some());
}

#[test]
fn any_record_in_any_zone_that_leads_to_the_name_is_named() {
    for (kind, value, depends) in [
        ("CNAME", "POST.example.com", true),
        ("SRV", "1 1 25 post.example.com.", true),
        ("NS", "post.example.com.", true),
        ("HTTPS", "1 post.example.com. alpn=h2", true),
        ("MX", "10 post.example.net.", true),
        ("MX", "10 hop.other.example.", true),
        ("MX", "10 compost.example.com.", false),
        ("TXT", "\"post.example.com\"", false),
    ] {
        let rig = with_post(|estate| {
            estate.alias_zone("example.net", "example.com");
            let other = estate.zone("other.example");
            other.set("hop.other.example", "CNAME", 60, &[POST]);
            other.set("a.other.example", kind, 60, &[value]);
        });
        let user = format!("record/other.example/a.other.example/{kind}");
        assert_eq!(linked(&rig, POST_A, "used_by").contains(&user), depends, "{kind} {value}");
    }
}

#[test]
fn a_wildcard_is_used_only_by_names_that_have_no_record() {
    let rig = with_post(|estate| {
        mail(estate);
        zone(estate).set("*.example.com", "A", 60, &["192.0.2.9"]);
        estate.zone("other.example").set("other.example", "MX", 60, &["10 any.example.com."]);
    });
    let users = linked(&rig, "record/example.com/*.example.com/A", "used_by");
    assert_eq!(users, ["record/other.example/other.example/MX"]);
}

#[test]
fn a_name_that_still_resolves_needs_no_caution() {
    let rig = with_post(|estate| {
        mail(estate);
        zone(estate).set(POST, "AAAA", 60, &["2001:db8::25"]).set(POST, "TXT", 60, &["\"a\""]);
        zone(estate).set("mail.example.com", "CNAME", 60, &[POST]);
    });
    let [v6, txt] = ["AAAA", "TXT"].map(|kind| format!("record/example.com/{POST}/{kind}"));
    plan(&rig, &format!("delete {v6} {txt}")).exits(0);
    plan(&rig, &format!("replace {POST_A} --type A --rdata 192.0.2.26")).exits(0);
    plan(&rig, &format!("replace {POST_A} {v6} {txt} --type CNAME --rdata a.example.org")).exits(0);
    plan(&rig, &format!("replace {POST_A} {v6} {txt} --type TXT --rdata b")).exits(3).says(MX);
}

#[test]
fn a_txt_record_is_used_by_a_cname_that_is_there_for_it() {
    let rig = rig(|estate| {
        zone(estate).set("key.example.com", "TXT", 60, &["\"v=DKIM1\""]);
        zone(estate).set("a._domainkey.example.com", "CNAME", 60, &["key.example.com."]);
    });
    plan(&rig, "delete record/example.com/key.example.com/TXT").exits(3).says("a._domainkey");
}

#[test]
fn an_origin_uses_its_record() {
    let rig = with_post(|estate| fetching_from(estate, "Post.example.com."));
    assert_eq!(linked(&rig, POST_A, "used_by"), ["property/prp_1"]);
    assert_eq!(linked(&rig, "property/prp_1", "uses"), [POST_A]);
    rig.run(&format!("trace {WWW}")).exits(0).says(POST);
    plan(&rig, &format!("delete {POST_A} --detach")).exits(3).says("traffic:").says("prp_1");
    plan(&rig, &format!("delete {POST_A} property/prp_1")).exits(0);
}

#[test]
fn an_origin_is_found_in_a_large_account_with_or_without_bulk_search() {
    for (search, most_trees) in [(BulkSearch::Works, 1), (BulkSearch::Denied, 31)] {
        let rig = with_post(|estate| {
            for id in 2..32 {
                estate.property(id, &format!("other-{id}")).version(&[]).live(Production);
            }
            zone(estate).set("origin.example.com", "CNAME", 60, &[POST]);
            fetching_from(estate, "origin.example.com");
            estate.property_manager.quirks.bulk_search = search;
        });
        plan(&rig, &format!("delete {POST_A}")).exits(3).says("origin origin.example.com");
        let trees = rig.sandbox.requests().iter().filter(|seen| seen.is("GET", "*/rules")).count();
        assert_eq!(trees, most_trees);
    }
}

#[test]
fn what_cannot_be_searched_is_a_gap_and_a_zone_version_is_read_once() {
    let rig = with_post(|estate| _ = estate.zone("other.example"));
    rig.sandbox.inject(Fault::on("GET", "*/other.example/*recordsets").status(500).always());
    plan(&rig, &format!("delete {POST_A}")).exits(3).says("gap:failed:zone/other.example:records");
    rig.sandbox.clear_faults();
    plan(&rig, &format!("delete {POST_A}")).exits(0);

    let is_whole_list = |it: &&unmoor::sandbox::Recorded| {
        it.is("GET", "*/recordsets") && it.parameter("search").is_none()
    };
    let lists = || rig.sandbox.requests().iter().filter(is_whole_list).count();
    let before = lists();
    plan(&rig, &format!("delete {POST_A}")).exits(0);
    assert_eq!(lists(), before);
    rig.sandbox.edit(mail);
    plan(&rig, &format!("delete {POST_A}")).exits(3).says(MX);

    rig.sandbox.edit(|estate| estate.gateway.operator.grant(Api::PropertyManager, Grant::None));
    plan(&rig, &format!("delete {POST_A} {MX}")).exits(3).says("gap:denied:properties");
}

#[test]
fn a_zone_names_what_it_serves_and_what_resolves_through_it() {
    let rig = with_post(|estate| {
        mail(estate);
        zone(estate).remove(WWW, "A").set(WWW, "CNAME", 0, &[EDGE]);
        estate.property(1, "site").version(&[]).hostname(WWW, EDGE).live(Production);
        estate.property(2, "idle").version(&[]).hostname(POST, EDGE).live(Production);
        estate.zone("other.example").set("other.example", "MX", 60, &["10 post.example.com."]);
    });
    let refused = rig.run(&format!("delete zone/example.com {GO}"));
    refused.exits(3).says("traffic:zone/example.com").says("prp_1").says("other.example/MX");
    refused.never_says("prp_2").never_says(MX);
    rig.assert_untouched();
    plan(&rig, "delete zone/example.com zone/other.example property/prp_1").exits(0);
    rig.run(&format!("delete zone/example.com {GO} --accept traffic:zone/example.com")).exits(0);
}

#[test]
fn a_delegation_holds_its_zone_and_goes_first_as_a_target() {
    let (child, ns) = ("zone/shop.example.com", "record/example.com/shop.example.com/NS");
    for counts in [true, false] {
        let rig = rig(|estate| {
            estate.dns.quirks.parent_counts_as_delegation = counts;
            estate.zone("shop.example.com");
            zone(estate).set("shop.example.com", "NS", 86_400, &["a1-1.akam.net."]);
        });
        assert_eq!(linked(&rig, child, "used_by"), [ns]);
        assert_eq!(linked(&rig, ns, "uses"), [child]);
        rig.run(&format!("delete {child} {GO} --accept '*'")).exits(3).says(ns);
        rig.assert_untouched();
        rig.run(&format!("delete {child} {ns} {GO}")).exits(0);
        assert_eq!(writes(&rig)[..3], ["open", "DELETE NS", "submit"]);
        assert_eq!(rig.sandbox.edit(|estate| estate.dns.zones.len()), 1);
    }
}

#[test]
fn a_delegation_to_other_servers_holds_nothing() {
    let rig = rig(|estate| {
        estate.zone("shop.example.com");
        zone(estate).set("shop.example.com", "NS", 60, &["ns.elsewhere.example."]);
    });
    rig.run(&format!("delete zone/shop.example.com {GO}")).exits(0);
}

#[test]
fn a_record_that_instant_config_serves_holds_the_property() {
    let promo = "record/example.com/promo.example.com/CNAME";
    for is_enabled in [true, false] {
        let rig = rig(|estate| {
            zone(estate).set("promo.example.com", "CNAME", 60, &[EDGE]);
            site(estate, json!({"name": "instantConfig", "options": {"enabled": is_enabled}}));
        });
        let deactivation = plan(&rig, "deactivate property/prp_1 --network production");
        let trace = rig.run("trace promo.example.com");
        if is_enabled {
            deactivation.exits(3).says(promo);
            trace.never_says("broken").says("prp_1");
            assert_eq!(linked(&rig, promo, "uses"), ["property/prp_1"]);
            plan(&rig, "delete zone/example.com").exits(3).says("its hostname promo.example.com");
        } else {
            deactivation.exits(0);
            trace.says("broken");
        }
    }
}

#[test]
fn a_record_uses_the_property_that_lists_it_under_an_alias_zone() {
    let rig = rig(|estate| {
        estate.alias_zone("example.net", "example.com");
        zone(estate).remove(WWW, "A").set(WWW, "CNAME", 60, &[EDGE]);
        estate.property(1, "site").version(&[]).hostname("www.example.net", EDGE).live(Production);
    });
    assert_eq!(linked(&rig, WWW_CNAME, "uses"), ["property/prp_1"]);
}

#[test]
fn a_cname_straight_to_the_edge_network_is_a_caution() {
    let rig = rig(|estate| {
        zone(estate).remove(WWW, "A").set(WWW, "CNAME", 60, &["e1.a.akamaiedge.net."]);
        estate.property(1, "site").version(&[]).hostname(WWW, EDGE).live(Production);
    });
    plan(&rig, "delete property/prp_1").exits(3).says("traffic:dns:www.example.com");
}

#[test]
fn a_wildcard_that_would_take_over_is_seen_at_planning() {
    let wildcard = "record/example.com/*.example.com/CNAME";
    let rig = rig(|estate| {
        zone(estate).remove(WWW, "A").set(WWW, "CNAME", 0, &[EDGE]);
        zone(estate).set("*.example.com", "CNAME", 0, &[EDGE]);
        estate.property(1, "site").version(&[]).hostname(WWW, EDGE).live(Production);
    });
    let delete = format!("delete property/prp_1 {WWW_CNAME} {NOTIFY} {GO}");
    rig.run(&delete).exits(3).says(wildcard);
    rig.assert_untouched();
    rig.run(&format!("{delete} '{wildcard}'")).exits(0);
    assert!(rig.sandbox.edit(|estate| estate.properties.is_empty()));
}

#[test]
fn a_user_that_comes_after_the_plan_stops_the_delete() {
    let rig = with_post(|_| {});
    rig.run(&format!("delete {POST_A} --out plan.json")).exits(0);
    rig.sandbox.edit(|estate| fetching_from(estate, POST));
    rig.run(&format!("apply plan.json {GO}")).exits(3).says("now used by site");
    rig.assert_untouched();

    let rig = with_post(|_| {});
    let elsewhere = |estate: &mut Estate| {
        estate.zone("other.example").set("other.example", "MX", 60, &["10 post.example.com."]);
    };
    rig.sandbox.inject(Fault::on("POST", STAGE).after(elsewhere));
    rig.run(&format!("delete {POST_A} {GO}")).exits(7).says("other.example/MX");
    assert!(live(&rig, POST, "A").is_some() && !has_list(&rig));
}

/// Each finding's address, and whether it has a remedy.
fn dangling(rig: &Rig) -> Vec<(String, bool)> {
    let found = rig.run("findings --rule dangling-record --json").json();
    let brief = |it: &Value| (it["address"].as_str().unwrap().into(), !it["remedy"].is_null());
    found["findings"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn a_name_that_is_served_without_being_listed_does_not_dangle() {
    let promo = "record/example.com/promo.example.com/CNAME";
    let by_instant_config: fn(&mut Estate) = |estate| {
        site(estate, json!({"name": "instantConfig", "options": {"enabled": true}}));
    };
    let by_alias: fn(&mut Estate) = |estate| {
        estate.alias_zone("example.net", "example.com");
        estate
            .property(1, "site")
            .version(&[])
            .hostname("promo.example.net", EDGE)
            .live(Production);
    };
    for (serve, search) in [
        (by_instant_config, BulkSearch::Works),
        (by_instant_config, BulkSearch::Blind),
        (by_alias, BulkSearch::Works),
    ] {
        let rig = rig(|estate| {
            zone(estate).set("promo.example.com", "CNAME", 60, &[EDGE]);
            estate.property(2, "other").version(&[]).hostname(POST, EDGE).live(Production);
            estate.property_manager.quirks.bulk_search = search;
        });
        assert_eq!(dangling(&rig), [(promo.into(), true)]);
        rig.sandbox.edit(serve);
        assert_eq!(dangling(&rig), []);
    }
}

#[test]
fn an_apex_dangles_unless_a_property_lists_the_apex_itself() {
    let rig = rig(|estate| {
        zone(estate).set("example.com", "AKAMAICDN", 20, &[EDGE]);
        estate.property(1, "site").version(&[]).hostname(WWW, EDGE).live(Production);
    });
    assert_eq!(dangling(&rig), [("record/example.com/example.com/AKAMAICDN".into(), true)]);
    rig.sandbox.edit(|estate| {
        estate.property(1, "site").version(&[]).hostname("example.com", EDGE).live(Production);
    });
    assert_eq!(dangling(&rig), []);
}

#[test]
fn a_delegation_to_akamai_without_its_zone_dangles_and_has_no_remedy() {
    let rig = rig(|estate| {
        zone(estate).set("shop.example.com", "NS", 60, &["A1-1.akam.net.", "a2-2.akam.net."]);
        zone(estate).set("blog.example.com", "NS", 60, &["ns.elsewhere.example."]);
    });
    assert_eq!(dangling(&rig), [("record/example.com/shop.example.com/NS".into(), false)]);
    rig.sandbox.inject(Fault::on("GET", "*/v2/zones").status(500).always());
    assert_eq!(dangling(&rig), []);
    rig.sandbox.clear_faults();
    rig.sandbox.edit(|estate| _ = estate.zone("shop.example.com"));
    assert_eq!(dangling(&rig), []);
}
