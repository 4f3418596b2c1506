//! The table, the detail and the findings.

use serde_json::json;
use unmoor::sandbox::akamai::cloudlets::Status;
use unmoor::sandbox::{Api, Fault, Grant, Network::*, Reply};

use super::*;
use crate::harness::each;

#[test]
fn one_table_shows_what_is_live_despite_a_later_failure() {
    let rig = Rig::with(|estate| {
        for family in BOTH {
            let mut editor = policy(estate, family);
            editor.live(Production, 1).activation(Production, 2, Status::Failed);
            editor.live(Staging, 3).deactivation(Staging, Status::Done);
        }
    });
    let items = &rig.run("list cloudlets --json").exits(0).json()["items"];
    assert_eq!(each(items, "address"), BOTH.map(address));
    for item in items.as_array().unwrap() {
        assert_eq!(
            (&item["live"]["production"]["version"], &item["live"]["staging"]["status"]),
            (&json!("1"), &json!("inactive"))
        );
    }
    let activations =
        &rig.run("list activations cloudlet/shared/redirects --json").exits(0).json()["items"];
    assert_eq!(each(activations, "address"), ["activation/cloudlet/shared/7/production"]);
    rig.run("show cloudlet/7").exits(2).says("cloudlet/shared/ID");
}

#[test]
fn one_denied_api_is_a_gap_beside_the_others_rows() {
    for (api, denied, readable) in
        [(Api::LegacyCloudlets, "legacy", "shared"), (Api::SharedCloudlets, "shared", "legacy")]
    {
        let mut rig = released(Family::Legacy, |estate| {
            policy(estate, Family::Shared);
            estate.gateway.operator.grant(api, Grant::None);
        });
        // The gateway's refusal has a shape of its own.
        rig.replies_beyond_spec = true;
        let listed = rig.run("list cloudlets --json").exits(5).json();
        assert_eq!(each(&listed["items"], "address"), [format!("cloudlet/{readable}/7")]);
        assert_eq!(each(&listed["gaps"], "id"), [format!("gap:denied:cloudlets:{denied}")]);
        rig.run(&format!("delete cloudlet/{denied}/7 --if-exists {GO}"))
            .exits(1)
            .says("lacks the grant");
        rig.assert_untouched();
    }
}

#[test]
fn every_page_is_read_however_large_pages_are_treated() {
    for refuses in [false, true] {
        let rig = Rig::with(|estate| {
            (estate.cloudlets.quirks.largest_page, estate.cloudlets.quirks.refuses_large_pages) =
                (10, refuses);
            for id in 1..=25 {
                BOTH.into_iter()
                    .for_each(|family| _ = estate.policy(family, id, &format!("p{id}")));
            }
        });
        let count = |code| {
            rig.run("list cloudlets --json").exits(code).json()["items"].as_array().unwrap().len()
        };
        assert_eq!(count(0), 50);
        rig.sandbox.inject(Fault::on("GET", "*/policies").query("page=2").status(403));
        rig.sandbox.inject(Fault::on("GET", "*/policies").query("offset=10").garbage());
        assert_eq!(count(5), 30);
    }
}

#[test]
fn an_orphan_is_live_where_no_property_version_names_it_and_a_gap_withholds_it() {
    for family in BOTH {
        let rig = released(family, |estate| hold(estate, family, Staging));
        let orphans = |code| {
            rig.run("findings --rule orphaned-activation --json").exits(code).json()["findings"]
                .clone()
        };
        assert_eq!(
            each(&orphans(0), "address"),
            [format!("activation/{}/production", address(family))]
        );
        let shown = rig.run(&format!("show {} --json", address(family))).exits(0).json();
        assert_eq!(each(&shown["used_by"], "address"), ["property/prp_1"]);
        rig.run(&format!("show {}", address(family)))
            .exits(0)
            .says("redirectURL /v3")
            .says("redirectURL /v2");

        rig.sandbox.inject(Fault::on("GET", "/cloudlets/*/properties").status(403).always());
        assert_eq!(orphans(5), json!([]));
    }
}

#[test]
fn a_look_up_is_believed_where_opaque_xml_keeps_the_tree_from_refuting_it() {
    for (xml, users) in [(false, 0), (true, 1)] {
        let rig = released(Family::Shared, |estate| {
            let behaviors = if xml {
                json!([{"name": "advanced", "options": {"xml": "<x/>"}}])
            } else {
                json!([])
            };
            estate
                .property(1, "")
                .version(&[])
                .rule(json!({"name": "Old", "behaviors": behaviors}))
                .live(Production);
        });
        let entry =
            json!({"id": 1, "name": "www.example.com", "network": "PRODUCTION", "version": 2});
        let page = Reply::of_json(200, &json!({"content": [entry], "page": {"totalPages": 1}}));
        rig.sandbox.inject(Fault::on("GET", "/cloudlets/*/properties").answer(page));
        assert_eq!(
            each(&rig.run("show cloudlet/shared/7 --json").exits(0).json()["used_by"], "address")
                .len(),
            users
        );
    }
}

#[test]
fn a_full_page_that_comes_twice_is_a_gap_and_not_the_end() {
    let rig = Rig::with(|_| {});
    let page = Vec::from_iter((1..=1_000).map(|id| serde_json::json!({ "unknown": id })));
    let same = unmoor::sandbox::Reply::of_json(200, &page.into());
    rig.sandbox.inject(Fault::on("GET", "*/v2/policies").always().answer(same));
    rig.run("list cloudlets").exits(5).says("repeat themselves");
}
