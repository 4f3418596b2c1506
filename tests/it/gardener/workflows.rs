//! The workflows, each against the sandbox and against a real API server.

use std::{sync::mpsc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use unmoor::{
    app::{App, Flags, Inventory},
    model::Scope,
    sandbox::{Fault, gardener::status},
};

use super::{CONFIRMATION, Project, annotated, doing, eventually, intents};
use crate::harness::each;

macro_rules! on_both {
    ($($workflow:ident),* $(,)?) => {
        mod sandbox {
            $(#[test]
            fn $workflow() {
                super::$workflow(super::Project::in_sandbox());
            })*
        }
        mod real_server {
            $(#[test]
            #[ignore = "needs the kube-apiserver that scripts/garden-up starts"]
            fn $workflow() {
                super::$workflow(super::Project::on_real_server());
            })*
        }
    };
}

on_both![
    a_shoot_is_confirmed_deleted_and_followed_until_gone,
    planning_changes_nothing,
    a_stalled_deletion_is_shown_and_never_forced,
    a_failed_deletion_is_retried,
    a_deletion_under_way_is_only_followed,
    a_deletion_queues_behind_a_creation,
    a_second_person_only_deletes,
    a_refused_confirmation_blocks_at_planning,
    missing_rights_and_migrations_block_at_planning,
    abandoning_takes_back_only_its_own_confirmation,
    restore_takes_back_a_confirmation_and_cannot_bring_back_a_shoot,
    a_namesake_is_left_alone,
    a_member_finds_their_own_projects,
    the_table_follows_changes,
];

/// Cases E and 9.
fn a_shoot_is_confirmed_deleted_and_followed_until_gone(project: Project) {
    let shoot = project.add("web", annotated("example.com/ticket", "PERF-212"));
    project.add("other", json!({}));
    let mut run = project.start(&format!("delete {shoot} --yes"));
    // The reconciliation before it still shows as succeeded, and says nothing of the deletion.
    run.until("not yet begun");
    let annotations = project.annotations("web");
    assert_eq!(
        [&annotations[CONFIRMATION], &annotations["example.com/ticket"]],
        ["true", "PERF-212"]
    );
    project.report("web", doing("Delete", "Succeeded", 100));
    run.until("Succeeded 100%");
    assert_eq!(project.rig.last_run().1, "running");
    project.finish("web");

    let ran = run.end();
    assert_eq!(intents(ran.exits(0)), ["confirm the deletion", "delete the Shoot"]);
    assert_eq!(ran.events().pop().unwrap()["gone"], json!([shoot]));
    assert!(project.get("web").is_none() && !project.is_deleting("other"));
    let mut paths = vec![project.rig.path("state")];
    while let Some(folder) = paths.iter().position(|path| path.is_dir()).map(|at| paths.remove(at))
    {
        paths.extend(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    }
    let mut files = paths.iter().map(|path| std::fs::read_to_string(path).unwrap());
    let backup = files.find(|text| text.contains("PERF-212")).unwrap();
    assert!(backup.contains("m5.large") && !backup.contains(CONFIRMATION));
    project.rig.run(&format!("delete {shoot} --yes --if-exists")).exits(0).says("already gone");
}

fn planning_changes_nothing(project: Project) {
    let plain = project.add("plain", json!({ "spec": { "purpose": "production" } }));
    // Nothing but the dry run stands between this one and its end.
    let armed = project.add("armed", annotated(CONFIRMATION, "True"));
    let before = ["plain", "armed"].map(|name| project.get(name));
    let plan = project
        .rig
        .run(&format!("delete {plain} {armed} --dry-run --read-only --json"))
        .exits(0)
        .json();
    let steps = |address: &str| {
        let own =
            plan["steps"].as_array().unwrap().iter().filter(|step| step["address"] == address);
        json!(
            own.map(|step| [&step["action"], &step["undo"], &step["production"]])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(
        steps(&plain),
        json!([
            ["backup", "reversible", false],
            ["confirm", "reversible", true],
            ["delete", "permanent", true]
        ])
    );
    assert_eq!(
        steps(&armed),
        json!([["backup", "reversible", false], ["delete", "permanent", false]])
    );
    project.rig.run(&format!("delete {plain} --yes")).exits(3).says("--allow-production");
    project.rig.run(&format!("delete {armed} --yes --read-only")).exits(3);
    assert_eq!(["plain", "armed"].map(|name| project.get(name)), before);
}

fn a_stalled_deletion_is_shown_and_never_forced(project: Project) {
    let shoot = project.add("web", json!({ "status": doing("Reconcile", "Failed", 80) }));
    project.begin_deleting(&shoot);
    let mut status = doing("Delete", "Error", 38);
    status["lastOperation"]["lastUpdateTime"] =
        json!(Timestamp::now() - SignedDuration::from_mins(185));
    status["lastErrors"] = json!([{ "description": "volumes are in use", "codes": ["ERR_CLEANUP_CLUSTER_RESOURCES"] }]);
    project.report("web", status);
    let before = project.get("web");
    let ran = project.rig.resume("--timeout 200ms");
    ran.exits(4)
        .says("Error 38%, last change 3h0")
        .says("volumes are in use [ERR_CLEANUP_CLUSTER_RESOURCES]");
    assert_eq!(project.get("web"), before);
    project.finish("web");
    project.rig.resume("").exits(0).says("Verified gone");
}

fn a_failed_deletion_is_retried(project: Project) {
    let shoot = project.add("web", json!({}));
    project.begin_deleting(&shoot);
    project.report("web", doing("Delete", "Failed", 71));
    project.rig.resume("").exits(7).says("gave up").says(&format!("unmoor delete {shoot}"));
    assert_eq!(project.annotations("web")[CONFIRMATION], "true");

    let mut run = project.start(&format!("delete {shoot} --yes"));
    run.until("to be retried");
    project.finish("web");
    assert_eq!(intents(run.end().exits(0)), ["retry the deletion"]);
}

fn a_deletion_under_way_is_only_followed(project: Project) {
    let shoot = project.add("web", json!({}));
    project.begin_deleting(&shoot);
    project.report("web", doing("Delete", "Processing", 40));
    let mut run = project.start(&format!("delete {shoot} --yes --context viewer"));
    run.until("Processing 40%");
    project.finish("web");
    assert_eq!(intents(run.end().exits(0)), [""; 0]);
}

fn a_deletion_queues_behind_a_creation(project: Project) {
    let shoot = project.add("web", json!({ "status": doing("Create", "Processing", 47) }));
    let mut run = project.start(&format!("delete {shoot} --yes"));
    run.until("queued behind Create Processing 47%");
    assert_eq!(
        project.rig.run(&format!("show {shoot} --json")).exits(0).json()["state"],
        "deletion queued"
    );
    project.finish("web");
    run.end().exits(0);
}

/// The Project cannot be read and only the refusal reveals the rule.
fn a_second_person_only_deletes(project: Project) {
    let shoot = project.add("web", json!({}));
    if project.real.is_some() {
        project.add("trial", annotated(CONFIRMATION, "true"));
        project.forbid(
            "DELETE",
            &format!("request.userInfo.username != 'admin' || !('{CONFIRMATION}' in oldObject.metadata.annotations)"),
            "you are not allowed to both confirm the deletion and send the actual DELETE request",
            &["delete", "shoot", "trial", "--dry-run=server"],
        );
    }
    project.rig.sandbox.edit(|estate| {
        estate.garden.hides_projects = true;
        estate.garden.projects.values_mut().for_each(|project| project.dual_approval = true);
    });
    let command = format!("A colleague must run: unmoor delete {shoot}");
    project.rig.run(&format!("delete {shoot} --yes")).exits(7).says(&command);
    let first = project.rig.last_run().0;
    project.rig.resume("").exits(7).says(&command);
    project.rig.run(&format!("delete {shoot} --yes")).exits(3).says(&command);
    assert!(project.annotations("web")[CONFIRMATION] == "true" && !project.is_deleting("web"));

    let mut run = project.start(&format!("delete {shoot} --yes --context colleague"));
    run.until("not yet begun");
    project.finish("web");
    assert_eq!(intents(run.end().exits(0)), ["delete the Shoot"]);
    project.rig.run(&format!("resume {first}")).exits(0);
}

fn a_refused_confirmation_blocks_at_planning(project: Project) {
    let (shoot, message) = (project.add("web", json!({})), "the machine image has expired");
    if project.real.is_some() {
        project.forbid(
            "UPDATE",
            "false",
            message,
            &["annotate", "shoot", "web", "a=b", "--dry-run=server"],
        );
    }
    project
        .rig
        .sandbox
        .inject(Fault::on("PATCH", "*").answer(status(422, "Invalid", message)).always());
    let before = project.get("web");
    let plan = project.rig.run(&format!("delete {shoot} --yes --json")).exits(3).json();
    assert!(each(&plan["blockers"], "reason")[0].contains(message), "{plan}");
    assert_eq!(project.get("web"), before);
}

fn missing_rights_and_migrations_block_at_planning(project: Project) {
    let web = project.add("web", json!({}));
    let moving = project.add("moving", json!({ "status": doing("Restore", "Error", 10) }));
    let ignored = project.add("ignored", annotated("shoot.gardener.cloud/ignore", "true"));
    let before = ["web", "moving", "ignored"].map(|name| project.get(name));
    project
        .rig
        .run(&format!("delete {web} --yes --context viewer"))
        .exits(3)
        .says("cannot delete resource");
    project.rig.run(&format!("delete {moving} --yes")).exits(3).says("during Restore operation");
    project
        .rig
        .run(&format!("delete {ignored} --yes"))
        .exits(3)
        .says(&format!("warning:{ignored}:ignored"));
    assert_eq!(["web", "moving", "ignored"].map(|name| project.get(name)), before);
}

fn abandoning_takes_back_only_its_own_confirmation(project: Project) {
    for (name, value) in
        [("plain", json!(null)), ("declined", json!("false")), ("armed", json!("1"))]
    {
        let shoot = project.add(name, annotated(CONFIRMATION, value));
        let before = project.annotations(name);
        project.rig.run(&format!("delete {shoot} --yes --hold-before delete")).exits(4);
        assert_eq!(
            project.annotations(name)[CONFIRMATION],
            if name == "armed" { "1" } else { "true" }
        );
        project.rig.run(&format!("abandon {} --yes", project.rig.last_run().0)).exits(0);
        assert_eq!(project.annotations(name), before, "{name}");
    }
}

fn restore_takes_back_a_confirmation_and_cannot_bring_back_a_shoot(project: Project) {
    let (rig, shoot) = (&project.rig, project.add("web", json!({})));
    let before = project.annotations("web");
    rig.run(&format!("delete {shoot} --yes --hold-before delete")).exits(4);
    let restore = format!("restore {} --yes --json", rig.last_run().0);
    rig.sandbox.inject(Fault::on("PATCH", "*").after_acting().disconnect());
    assert_eq!(intents(rig.run(&restore).exits(0)), ["take back the confirmation"]);
    assert_eq!(project.annotations("web"), before);
    rig.run(&restore).exits(0).never_says("write-intended");

    project.begin_deleting(&shoot);
    rig.run(&format!("restore {} --yes", rig.last_run().0))
        .exits(3)
        .says("a deleted Shoot cannot come back");
}

fn a_namesake_is_left_alone(project: Project) {
    let shoot = project.add("web", json!({}));
    project.rig.run(&format!("delete {shoot} --out plan.json")).exits(0);
    project.rig.run(&format!("delete {shoot} --yes --hold-before delete")).exits(4);
    if project.real.is_some() {
        project.kubectl(&["delete", "shoot", "web", "--wait=false"], "");
        project.finish("web");
    }
    project.add("web", annotated(CONFIRMATION, "true"));
    let before = project.get("web");
    project.rig.resume("").exits(7).says("another uid");
    project.rig.run("apply plan.json --yes").exits(3).says("another uid");
    assert_eq!(project.get("web"), before);
}

fn a_member_finds_their_own_projects(project: Project) {
    let (shoot, name) = (project.add("web", json!({})), &project.namespace);
    if project.real.is_some() {
        for line in [
            format!(
                "create clusterrole {name} --verb=get --resource=namespaces --resource-name={name}"
            ),
            // One binding under one name, so that an earlier run's project drops out.
            "delete clusterrolebinding member --ignore-not-found".into(),
            format!("create clusterrolebinding member --clusterrole={name} --user=member"),
            "create rolebinding member --clusterrole=viewer --user=member".into(),
        ] {
            project.kubectl(&line.split(' ').collect::<Vec<_>>(), "");
        }
        eventually(|| {
            project.try_kubectl(&["get", "shoots", "--context=member"], "").status.success()
        });
    }
    project.rig.sandbox.edit(|estate| {
        estate.garden.projects.values_mut().for_each(|project| project.has_member = true);
        estate.garden.add(unmoor::sandbox::gardener::shoot("garden-other", "hidden"));
    });
    let listed = project.rig.run("list shoots --context member --json").exits(0).json();
    assert_eq!(each(&listed["items"], "address"), [shoot]);
    project.rig.run("doctor --context member").says(&format!("member may list Shoots in {name}"));
}

fn the_table_follows_changes(mut project: Project) {
    project.rig.profile(&format!("gardener = {{ namespaces = ['{}'] }}", project.namespace));
    let old = project.add("old", json!({}));
    let (app, scope) =
        (project.rig.app(Flags::default()), Scope::all(App::CATALOG.named("shoots").unwrap()));
    let (runtime, (sender, updates)) = (tokio::runtime::Runtime::new().unwrap(), mpsc::channel());
    let watched = scope.clone();
    runtime.spawn(async move { app.watch(&watched, &|update| drop(sender.send(update))).await });

    let (mut inventory, mut scans) = (Inventory::new(App::CATALOG), 0);
    let mut shows = |expected: &[&str]| loop {
        let update = updates.recv_timeout(Duration::from_secs(60)).unwrap();
        scans += usize::from(matches!(update, unmoor::app::Update::Began(_)));
        inventory.apply(update);
        let rows = inventory.rows(&scope);
        if rows
            .iter()
            .map(|row| format!("{} {}", row.name, row.state.label))
            .eq(expected.iter().copied())
        {
            return scans;
        }
    };
    shows(&["old ready"]);
    project.add("new", json!({ "status": doing("Create", "Processing", 5) }));
    shows(&["new creating", "old ready"]);
    project.begin_deleting(&old);
    shows(&["new creating", "old deleting"]);
    project.finish("old");
    assert_eq!(shows(&["new creating"]), 1);
    if project.real.is_none() {
        // A watch that is told it is too old lists again, and so learns what it missed.
        project.rig.sandbox.edit(|estate| {
            estate.garden.remove(&project.namespace, "new");
            estate.garden.compact();
        });
        assert_eq!(shows(&[]), 2);
    }
}
