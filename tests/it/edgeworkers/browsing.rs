use serde_json::json;
use unmoor::sandbox::{Fault, Permission, Reply};

use super::*;
use crate::harness::each;

#[test]
fn activations_are_only_what_is_live_or_in_flight() {
    let rig = Rig::with(|estate| {
        estate
            .add_edgeworker(1, "a")
            .live(Staging, "1")
            .deactivated(Staging)
            .failed(Production, "1");
        estate.add_edgeworker(2, "b").live(Staging, "1").activating(Production, "1");
    });
    let listed = rig.run("list activations --json").exits(0).json();
    let addresses = ["activation/edgeworker/2/production", "activation/edgeworker/2/staging"];
    assert_eq!(each(&listed["items"], "address"), addresses);
    assert_eq!(each(&listed["items"], "state"), ["activating", "active"]);
    let production = &listed["items"][0]["live"]["production"];
    assert_eq!([&production["status"], &production["version"]], [&json!("inactive"), &json!(null)]);
    assert_eq!((&listed["format"], &listed["gaps"]), (&json!(1), &json!([])));
}

#[test]
fn the_authority_beats_a_history_that_lost_its_end() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1").live(Staging, "2").deactivated(Staging);
    });
    rig.run("delete edgeworker-version/42/2 --yes").exits(0);
    let shown = rig.run("show edgeworker/42 --json");
    assert_eq!(
        shown.exits(0).says("the histories suggest version 1").json()["live"]["staging"]["status"],
        "inactive"
    );
    assert_eq!(
        each(&rig.run("list edgeworker-versions edgeworker/geo --json").json()["items"], "name"),
        ["1"]
    );
}

#[test]
fn what_cannot_be_read_is_unknown_and_a_gap() {
    let unreadable = [
        (Fault::on("GET", "*/42/activations").status(403), "gap:denied:edgeworker/42:live"),
        (Fault::on("GET", "*/42/activations").status(500), "gap:failed:edgeworker/42:live"),
        (Fault::on("GET", "*/42/activations").status(404), "gap:failed:edgeworker/42:live"),
        (Fault::on("GET", "*/42/activations").garbage(), "gap:failed:edgeworker/42:live"),
        (
            Fault::on("GET", "*/42/activations").answer(Reply::of_json(200, &json!({}))),
            "gap:failed:edgeworker/42:live",
        ),
    ];
    for (fault, gap) in unreadable {
        let rig = Rig::with(|estate| {
            orphan(estate);
            estate.add_edgeworker(43, "other").live(Staging, "1");
        });
        rig.sandbox.inject(fault.always());
        let listed = rig.run("list edgeworkers --json").exits(5).never_says("\x1b").json();
        assert_eq!(each(&listed["gaps"], "id"), [gap]);
        assert_eq!(each(&listed["items"], "state"), ["unknown", "active"]);
        assert_eq!(listed["items"][0]["live"]["production"]["status"], "unknown");
        // It may be the parent of the other one.
        assert_eq!(rig.run("findings --json").exits(5).json()["findings"], json!([]));
        rig.run(&format!("{DELETE} --accept '*'")).exits(3);
        rig.assert_untouched();
    }
}

#[test]
fn a_group_that_cannot_be_viewed_may_hide_a_parent() {
    let mut rig = Rig::with(|estate| {
        staged(estate);
        estate.group(4711, "Finance", &[Permission::ViewVersion]);
    });
    assert_eq!(rig.run("findings --json").exits(5).json()["findings"], json!([]));
    rig.run(DELETE).exits(3).says("gap:denied:edgeworkers:grp_4711");
    rig.assert_untouched();
    rig.profile(r#"accept = ["gap:denied:*grp_4711*"]"#);
    rig.run(DELETE).exits(0);
}

#[test]
fn an_orphan_is_judged_network_by_network_and_has_a_remedy() {
    let mut rig = Rig::with(|estate| {
        orphan(estate);
        estate.property(7, "www.example.com").version(&[42]).live(Staging);
    });
    let found = rig.run("findings --fail-on warning --json").exits(6).json();
    let address = "activation/edgeworker/42/production";
    assert_eq!(each(&found["findings"], "address"), [address]);
    assert_eq!(
        found["findings"][0]["remedy"],
        json!({ "action": "deactivate", "address": address })
    );
    assert!(
        found["findings"][0]["evidence"][0]
            .as_str()
            .unwrap()
            .contains("Version 2 is live on production")
    );
    rig.run("findings --fail-on critical").exits(0);

    rig.profile(r#"intended = [{ rule = "orphaned-activation", address = "activation/*/production", reason = "spare" }]"#);
    rig.run("findings --fail-on info").exits(0).says("1 hidden");
    rig.assert_untouched();
}

#[test]
fn an_ambiguous_name_lists_the_candidates_and_digits_are_always_an_id() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(1, "twin").versions(&["1"]);
        estate.add_edgeworker(2, "twin");
        estate.add_edgeworker(3, "42");
    });
    rig.run("delete edgeworker/twin --yes").exits(2).says("edgeworker/1, edgeworker/2");
    rig.run("delete edgeworker-version/twin/1 --yes").exits(2).says("ambiguous");
    rig.run(DELETE).exits(1).says("does not exist");
    rig.run(&format!("{DELETE} --if-exists")).exits(0).says("already gone");
    rig.assert_untouched();
}

#[test]
fn vendor_text_stays_text() {
    let name = "evil\x1b[2J\u{9b}\u{202e}\nname";
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, name).live(Staging, name).by(name).note(name)
    });
    for command in
        ["list activations", "show edgeworker/42", "findings", "delete edgeworker/42 --dry-run"]
    {
        for format in ["", "--json"] {
            let ran = rig.run(&format!("{command} {format}"));
            ran.exits(0)
                .says("evil")
                .never_says("\x1b")
                .never_says("\u{9b}")
                .never_says("\u{202e}")
                .never_says("\nname");
        }
    }
    assert_eq!(rig.run("list edgeworkers --json").json()["items"][0]["name"], name);
    rig.run(DELETE).exits(0).never_says("\x1b");
}

#[test]
fn a_host_that_serves_only_edgeworkers_has_orphans_but_a_refusal_proves_nothing() {
    let answering = |status| {
        let mut rig = Rig::with(staged);
        rig.replies_beyond_spec = true;
        rig.sandbox.inject(Fault::on("GET", "/papi/*").always().status(status));
        rig
    };
    let rig = answering(404);
    let found = rig.run("findings --json").says("serves no Property Manager").json();
    assert_eq!(each(&found["findings"], "address"), ["activation/edgeworker/42/staging"]);
    rig.run(DELETE).exits(0).says("serves no Property Manager");
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);

    let rig = answering(403);
    assert_eq!(each(&rig.run("findings --json").exits(5).json()["findings"], "address"), [""; 0]);
    rig.run(DELETE).exits(3).says("--accept gap:denied:properties");
    rig.assert_untouched();
}
