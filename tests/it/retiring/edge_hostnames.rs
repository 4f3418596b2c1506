//! Edge hostnames as a kind.

use serde_json::json;
use unmoor::sandbox::{Api, Fault, Grant, akamai::gtm::SECRET};

use super::*;
use crate::terraform::{self, destroy};

const DELETE: &str = "delete edge-hostname/go.example.com.edgekey.net";
const PATH: &str = "/hapi/v1/dns-zones/edgekey.net/edge-hostnames/go.example.com";

fn unused(estate: &mut Estate) {
    estate.edge_hostname(EDGE);
}

#[test]
fn it_is_listed_shown_and_traced_with_every_sort_of_user() {
    let rig = Rig::with(|estate| {
        lone_site(estate);
        estate.gtm_property("go", "example.akadns.net").hands_out(EDGE, false);
    });
    rig.run("list edge-hostnames").exits(0).says(EDGE).says("ENHANCED-TLS");
    for verb in ["show", "trace"] {
        let ran = rig.run(&format!("{verb} edge-hostname/Go.Example.com.edgekey.net."));
        ran.exits(0).says("site").says("go.example.akadns.net").says("CNAME").never_says(SECRET);
    }
    rig.run("show edge-hostname/edgekey.net").exits(2).says("edge-hostname/NAME");
}

#[test]
fn an_unused_one_is_backed_up_and_its_delete_followed_to_the_end() {
    let rig = Rig::with(unused);
    let planned = plan(&rig, DELETE, 0);
    assert_eq!(planned["steps"][1]["undo"], "permanent");
    assert!(planned["notices"].to_string().contains("hosted elsewhere was not seen"));
    go(&rig, &format!("{DELETE} --reason INC-1")).exits(0).says("3 files saved");
    assert_eq!(rig.writes(), [format!("DELETE {PATH}")]);
    assert_eq!(rig.sandbox.writes()[0].parameter("comments").unwrap(), "INC-1");
    assert!(!has_edge(&rig));
    restore(&rig).exits(3).says("cannot be restored");
}

#[test]
fn every_sort_of_user_blocks_it_even_with_detach() {
    let users: [fn(&mut Estate); 7] = [
        |it| _ = site(it).version(&[]).hostname("a.example.com", EDGE).live(Staging),
        |it| _ = site(it).version(&[]).hostname("a.example.com", EDGE).live(Production).bucket(),
        |it| _ = site(it).version(&[]).hostname("a.example.com", EDGE).activating(Production, 1),
        // A rollback in flight, which no look-up shows.
        |it| {
            site(it).version(&[]).hostname("a.example.com", EDGE).live(Production).version(&[]);
            site(it).editing(|version| version.hostnames[0].edge = "b.edgekey.net".into());
            site(it).live(Production).activating(Production, 1);
        },
        |it| point(it, "other.example.com", EDGE),
        |it| _ = it.gtm_property("a", "example.akadns.net").servers(&[EDGE]),
        |it| it.gtm_property("a", "example.akadns.net").backup = Some(format!("{EDGE}.")),
    ];
    for user in users {
        let rig = Rig::with(|estate| {
            estate.freeze();
            unused(estate);
            user(estate);
        });
        go(&rig, &format!("{DELETE} --detach")).exits(3).says("is used by").never_says("--detach");
        rig.assert_untouched();
    }
}

#[test]
fn unreadable_or_unsettled_gtm_holds_up_the_delete() {
    let rig = Rig::with(unused);
    rig.sandbox.edit(|estate| {
        estate.gtm_property("a", "example.akadns.net");
        estate.gtm.domains.get_mut("example.akadns.net").unwrap().is_pending = true;
    });
    go(&rig, DELETE).exits(3).says("gap:failed:gtm:example.akadns.net");
    rig.sandbox.edit(|estate| estate.gateway.operator.grant(Api::Gtm, Grant::None));
    go(&rig, DELETE).exits(3).says("gap:denied:gtm");
    rig.assert_untouched();
    go(&rig, &format!("{DELETE} --accept gap:denied:gtm")).exits(0);
}

#[test]
fn a_change_request_that_fails_or_is_ignored_fails_the_run() {
    for status in ["FAILED", "IGNORED"] {
        let rig = Rig::with(unused);
        rig.sandbox.edit(|estate| estate.edge_hostnames.quirks.ends_as = Some(status));
        go(&rig, DELETE).says(&format!("ended as {status}"));
        assert_eq!(rig.last_run().1, "needs-person");
        assert!(has_edge(&rig));
        rig.sandbox.edit(|estate| estate.edge_hostnames.quirks.ends_as = None);
        rig.resume("").exits(0);
        assert!(!has_edge(&rig));
    }
}

#[test]
fn akamais_refusal_for_a_hidden_user_stops_the_run_whenever_it_comes() {
    for refuses_later in [false, true] {
        let rig = Rig::with(|estate| {
            site(estate).version(&[]).hostname("a.example.com", EDGE).live(Production).hidden();
            unused(estate);
            estate.edge_hostnames.quirks.refuses_later = refuses_later;
        });
        go(&rig, DELETE).never_says("is gone");
        assert_eq!((rig.last_run().1.as_str(), rig.writes().len()), ("needs-person", 1));
    }
}

#[test]
fn a_namesake_is_not_deleted() {
    let rig = Rig::with(unused);
    rig.run(&format!("{DELETE} --out plan.json")).exits(0);
    rig.sandbox.edit(|estate| estate.edge_hostname(EDGE).id += 1);
    rig.run("apply plan.json --yes --allow-production").exits(3).says("created again");
    rig.assert_untouched();
}

#[test]
fn one_without_users_is_unused_at_info_and_has_no_remedy() {
    let rig = Rig::with(|estate| {
        shared_site(estate);
        estate.edge_hostname("old.example.com.edgesuite.net");
        estate.edge_hostname("draft.example.com.edgesuite.net");
        site(estate).version(&[]).hostname("draft.example.com", "draft.example.com.edgesuite.net");
    });
    let found = &rig.run("findings --json").exits(0).json()["findings"];
    assert_eq!(each(found, "address"), ["edge-hostname/old.example.com.edgesuite.net"]);
    assert_eq!([&found[0]["rule"], &found[0]["severity"]], ["unused", "info"]);
    assert!(found[0]["remedy"].is_null());
    assert!(found[0]["evidence"].to_string().contains("hosted elsewhere"));
}

fn write_terraform(rig: &Rig) {
    let resource = ("akamai_edge_hostname.go", json!({"id": "ehn_1", "edge_hostname": EDGE}));
    rig.write("state.json", terraform::state(std::slice::from_ref(&resource)));
    rig.write("plan.json", terraform::plan(&[destroy(resource)]).to_string());
}

#[test]
fn terraform_owns_it_and_check_sees_its_users() {
    let rig = Rig::with(lone_site);
    write_terraform(&rig);
    rig.run(&format!("show {EDGE_ADDRESS} --tfstate state.json")).says("akamai_edge_hostname.go");
    rig.run("check plan.json").exits(6).says("still-referenced").says(RECORD);
    go(&rig, "prepare plan.json").exits(3);
    rig.assert_untouched();
}

#[test]
fn a_source_that_only_it_needs_changes_no_older_commands_exit_code() {
    let spoilers: [fn(&Rig); 4] = [
        |rig| rig.sandbox.edit(|it| it.gateway.operator.grant(Api::EdgeHostnames, Grant::None)),
        |rig| rig.sandbox.edit(|it| it.gateway.operator.grant(Api::Gtm, Grant::None)),
        |rig| rig.sandbox.inject(Fault::on("GET", "/hapi/*").status(500).always()),
        |rig| rig.sandbox.inject(Fault::on("GET", "/config-gtm/*").missing().always()),
    ];
    for spoil in spoilers {
        let mut rig = Rig::with(|estate| {
            unused(estate);
            site(estate).version(&[]).hostname("a.example.com", "a.edgekey.net").live_on_both();
            estate.zone("example.com");
        });
        rig.set("UNMOOR_TIME_SCALE", 0.002);
        spoil(&rig);
        write_terraform(&rig);
        rig.run("findings --tfstate state.json").exits(0).says("Not checked").never_says("unused");
        rig.run("check plan.json").exits(0).says("Not checked");
        rig.run("doctor").exits(0);
        go(&rig, "prepare plan.json").exits(0);
        go(&rig, "delete property/prp_1").exits(0);
        assert_ne!(go(&rig, DELETE).code, Some(0));
    }
}
