//! What only the sandbox can arrange: lost replies, races and refusals.

use serde_json::json;
use unmoor::sandbox::{
    Estate, Fault, Reply,
    gardener::{shoot, status},
};

use super::{CONFIRMATION, Project, annotated, doing};
use crate::harness::each;

const WEB: &str = "shoot/garden-shop/web";
const DELETE_WEB: &str = "delete shoot/garden-shop/web --yes --timeout 60s";

/// One Shoot, and a gardenlet that works.
fn project() -> Project {
    let project = Project::in_sandbox();
    project.add("web", json!({}));
    project.rig.sandbox.edit(Estate::release);
    project
}

/// The first real write by this method, which comes after its dry run.
fn write(method: &str) -> Fault {
    Fault::on(method, "*/shoots/web").skip(1)
}

fn methods(project: &Project) -> Vec<String> {
    project.rig.sandbox.writes().iter().map(|write| write.method.to_string()).collect()
}

#[test]
fn the_writes_carry_their_preconditions() {
    let project = project();
    let metadata = project.get("web").unwrap()["metadata"].clone();
    project.rig.run(DELETE_WEB).exits(0);
    let bodies: Vec<_> = project.rig.sandbox.writes().iter().map(|write| write.json()).collect();
    let version = &metadata["resourceVersion"];
    assert_eq!(
        bodies,
        [
            json!({ "metadata": { "resourceVersion": version, "annotations": { CONFIRMATION: "true" } } }),
            json!({ "apiVersion": "v1", "kind": "DeleteOptions", "preconditions": { "uid": metadata["uid"] } }),
        ]
    );
}

#[test]
fn a_lost_reply_to_any_write_is_adopted() {
    let losses: [fn(Fault) -> Fault; 3] =
        [Fault::disconnect, |it| it.status(500), |it| it.status(503)];
    for lose in losses {
        let project = project();
        for method in ["PATCH", "DELETE"] {
            project.rig.sandbox.inject(lose(write(method).after_acting()));
        }
        project.rig.run(DELETE_WEB).exits(0).says("no clear reply");
        assert_eq!(methods(&project), ["PATCH", "DELETE"]);
    }
}

#[test]
fn a_lost_reply_to_a_retry_is_adopted() {
    let project = project();
    let deleting = json!({ "deletionTimestamp": "2025-01-15T08:30:00Z" });
    project.patch("web", json!({ "metadata": deleting, "status": doing("Delete", "Failed", 70) }));
    project.rig.sandbox.inject(write("PATCH").after_acting().disconnect());
    project.rig.run(DELETE_WEB).exits(0).says("no clear reply");
    let bodies: Vec<_> = project
        .rig
        .sandbox
        .writes()
        .iter()
        .map(|it| it.json()["metadata"]["annotations"].clone())
        .collect();
    assert_eq!(bodies, [json!({ "gardener.cloud/operation": "retry" })]);
}

#[test]
fn a_refused_delete_takes_the_confirmation_back_even_if_that_reply_is_lost() {
    let project = project();
    let before = project.annotations("web");
    project.rig.sandbox.inject(write("DELETE").answer(status(
        403,
        "Forbidden",
        "a change freeze is on",
    )));
    project.rig.sandbox.inject(Fault::on("PATCH", "*").skip(2).after_acting().disconnect());
    project.rig.run(DELETE_WEB).exits(7).says("a change freeze is on");
    assert_eq!(project.annotations("web"), before);
    assert_eq!(methods(&project), ["PATCH", "DELETE", "PATCH"]);
    project.rig.resume("").exits(0);
    assert!(project.get("web").is_none());
}

#[test]
fn a_confirmation_that_somebody_else_wrote_first_is_kept() {
    let project = project();
    let theirs =
        json!({ CONFIRMATION: "true", "deletion.gardener.cloud/confirmed-by": "colleague" });
    let patch = json!({ "metadata": { "annotations": theirs } });
    let race =
        write("PATCH").before(move |estate| estate.garden.patch("garden-shop", "web", &patch));
    project.rig.sandbox.inject(race.disconnect());
    project.rig.sandbox.inject(write("DELETE").answer(status(
        403,
        "Forbidden",
        "a change freeze is on",
    )));
    project.rig.run(DELETE_WEB).exits(7);
    assert_eq!(project.annotations("web")[CONFIRMATION], "true");
    assert_eq!(methods(&project), ["PATCH", "DELETE"]);
}

#[test]
fn conflicts_throttling_and_a_starting_server_are_waited_out() {
    let project = project();
    let update = json!({ "status": doing("Reconcile", "Succeeded", 100) });
    let sandbox = &project.rig.sandbox;
    sandbox.inject(
        write("PATCH").before(move |estate| estate.garden.patch("garden-shop", "web", &update)),
    );
    sandbox.inject(
        write("DELETE")
            .answer(status(429, "TooManyRequests", "slow down").with_header("Retry-After", 0)),
    );
    sandbox.inject(write("DELETE").answer(status(
        403,
        "Forbidden",
        "not yet ready to handle request",
    )));
    project.rig.run(DELETE_WEB).exits(0);
    let statuses: Vec<_> = sandbox.writes().iter().map(|write| write.status().unwrap()).collect();
    assert_eq!(statuses, [409, 200, 429, 403, 200]);
}

#[test]
fn a_namesake_that_appears_at_the_last_moment_survives() {
    let project = project();
    let mut namesake = shoot("garden-shop", "web");
    namesake["metadata"]["annotations"][CONFIRMATION] = json!("true");
    project
        .rig
        .sandbox
        .inject(write("DELETE").before(move |estate| estate.garden.add(namesake.clone())));
    project.rig.run(DELETE_WEB).exits(7).says("another uid");
    assert!(!project.is_deleting("web"));
    assert_eq!(methods(&project), ["PATCH", "DELETE"]);
}

#[test]
fn a_change_during_a_hold_stops_the_delete() {
    for (patch, words) in [
        (annotated(CONFIRMATION, json!(null)), "took back the confirmation"),
        (json!({ "spec": { "purpose": "production" } }), "is now production"),
    ] {
        let project = project();
        project.rig.run(&format!("{DELETE_WEB} --hold-before delete")).exits(4);
        project.patch("web", patch);
        project.rig.resume("").exits(7).says(words);
        assert!(!project.is_deleting("web") && project.annotations("web")[CONFIRMATION].is_null());
    }
}

/// Case 12, with a Project that can be read.
#[test]
fn known_dual_approval_is_announced_and_no_delete_is_tried() {
    let project = project();
    project
        .rig
        .sandbox
        .edit(|estate| estate.garden.projects.values_mut().for_each(|it| it.dual_approval = true));
    project
        .rig
        .run(DELETE_WEB)
        .exits(7)
        .says("will only be confirmed")
        .says("A colleague must run");
    assert_eq!(methods(&project), ["PATCH"]);
    project.rig.resume("--context colleague").exits(0);
    assert_eq!(methods(&project), ["PATCH", "DELETE"]);
}

#[test]
fn a_managed_seed_a_missing_binding_and_a_protect_rule_block() {
    let mut project = project();
    let failure = status(500, "InternalError", "could not find referenced credentials binding");
    project.rig.sandbox.inject(Fault::on("DELETE", "*").answer(failure).always());
    project.rig.run(DELETE_WEB).exits(3).says("credentials binding");
    project.rig.sandbox.clear_faults();
    project
        .rig
        .sandbox
        .edit(|estate| estate.garden.managed_seeds.push(("garden-shop".into(), "web".into())));
    project.rig.run(DELETE_WEB).exits(3).says("referenced by a managed seed");
    project.rig.sandbox.edit(|estate| estate.garden.managed_seeds.clear());
    project.rig.profile("protect = ['shoot/garden-shop/*']");
    project.rig.run(DELETE_WEB).exits(3).says("protect");
    project.rig.assert_untouched();
}

#[test]
fn no_name_reaches_the_collection() {
    let project = project();
    for address in
        ["shoot/garden-shop", "shoot/garden-shop/", "shoot/garden-shop/..", "shoot/garden-shop/%2e"]
    {
        let ran = project.rig.run(&format!("delete {address} --yes"));
        assert!(matches!(ran.code, Some(1 | 2)), "{ran}");
    }
    assert!(project.rig.sandbox.requests().is_empty());
}

#[test]
fn a_404_that_is_not_about_the_shoot_proves_nothing() {
    let project = Project::in_sandbox();
    project.add("web", json!({}));
    project.begin_deleting(WEB);
    let no_api = status(404, "NotFound", "the server could not find the requested resource");
    for reply in [Reply::new(404, "text/plain", "404 page not found"), no_api] {
        project.rig.sandbox.inject(Fault::on("GET", "*/shoots/web").answer(reply));
        project.rig.resume("").exits(4).says("does not serve").never_says("Verified gone");
    }
}

#[test]
fn the_list_is_paged_and_a_failed_page_is_a_gap() {
    let project = Project::in_sandbox();
    for n in 0..600 {
        project.add(&format!("shoot-{n:03}"), json!({}));
    }
    let (rig, count) =
        (&project.rig, |listed: serde_json::Value| listed["items"].as_array().unwrap().len());
    assert_eq!(count(rig.run("list shoots --json").exits(0).json()), 600);
    let limits: Vec<_> =
        rig.sandbox.requests().iter().map(|seen| seen.parameter("limit").unwrap()).collect();
    assert_eq!(limits, ["50", "500", "500"]);

    rig.sandbox.inject(
        Fault::on("GET", "*/shoots").query("continue").before(|estate| estate.garden.compact()),
    );
    assert_eq!(count(rig.run("list shoots --json").exits(0).json()), 600);

    rig.sandbox.inject(Fault::on("GET", "*/shoots").query("continue").status(500).always());
    let listed = rig.run("list shoots --json").exits(5).json();
    assert_eq!(each(&listed["gaps"], "id"), ["gap:failed:shoots"]);
    assert_eq!(count(listed), 50);
}

#[test]
fn a_denied_namespace_and_an_incomplete_review_are_gaps() {
    let mut project = project();
    project.rig.run("list shoots --context member").exits(5).says("member of no project");
    project
        .rig
        .sandbox
        .edit(|estate| estate.garden.projects.values_mut().for_each(|it| it.has_member = true));
    let rules = json!([{ "resources": ["projects"], "resourceNames": ["shop"] }]);
    let review = json!({ "status": { "incomplete": true, "resourceRules": rules } });
    project
        .rig
        .sandbox
        .inject(Fault::on("POST", "*rulesreviews").answer(Reply::of_json(201, &review)));
    project
        .rig
        .run("list shoots --context member")
        .exits(5)
        .says(WEB)
        .says("gap:denied:shoots:projects");
    project.rig.profile(
        "gardener = { context = 'member', namespaces = ['garden-shop', 'garden-closed'] }",
    );
    project.rig.run("list shoots").exits(5).says(WEB).says("gap:denied:shoots:garden-closed");
}
