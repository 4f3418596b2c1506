//! A watched kind, whose vendor may be on standby.

use std::time::Duration;

use serde_json::json;
use unmoor::sandbox::{Estate, Fault, Recorded, Reply, gardener::shoot};

use super::{LARGE, driver::Driver};
use crate::harness::Rig;

fn garden() -> Rig {
    Rig::with(|estate| {
        estate.freeze();
        estate.garden.add(shoot("garden-shop", "web"));
    })
}

fn lists(rig: &Rig) -> usize {
    rig.sandbox
        .requests()
        .iter()
        .filter(|seen| seen.is("GET", "*/shoots") && seen.query.contains("limit"))
        .count()
}

#[tokio::test]
async fn the_cluster_is_left_alone_until_its_table_is_opened_and_is_then_live() {
    let rig = garden();
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.size = LARGE;
    console.lacks("gardener");
    assert!(
        !rig.sandbox
            .requests()
            .iter()
            .any(|seen| seen.is("*", "/apis*") || seen.is("*", "/api/v1*"))
    );

    console.press(":shoots Enter").sees("gardener 127.0.0.1").await.shows("web");
    rig.sandbox.edit(|estate| estate.garden.add(shoot("garden-shop", "newcomer")));
    console.skipped = Duration::from_secs(600);
    console.sees("newcomer").await.settle().await;
    assert_eq!(lists(&rig), 1);

    console.press("r").settle().await;
    rig.sandbox.edit(|estate| estate.garden.remove("garden-shop", "newcomer"));
    console.sees("Shoots [1]").await;
    assert_eq!(lists(&rig), 2);
}

#[tokio::test]
async fn a_kubeconfig_alone_is_enough_to_delete_a_shoot() {
    let mut rig = garden();
    rig.variables.retain(|(name, _)| name == "KUBECONFIG" || name.starts_with("UNMOOR"));
    let mut console = Driver::open(&rig, "shoots").await;
    console
        .shows("live")
        .press("Ctrl-D")
        .sees("cannot be seen from here")
        .await
        .lacks("Nothing live");
    console.confirm("web").await.sees("not yet begun").await.press("Esc").sees("deleting").await;
    rig.sandbox.edit(Estate::release);
    console.sees("Delete web: done").await.lacks("deleting");
    assert_eq!(
        rig.sandbox.writes().iter().map(|it| it.method.to_string()).collect::<Vec<_>>(),
        ["PATCH", "DELETE"]
    );
}

#[tokio::test]
async fn a_bookmark_moves_the_next_watch_on_and_is_no_row() {
    let rig = garden();
    let object = json!({ "kind": "Shoot", "metadata": { "resourceVersion": "9001" } });
    let body = format!("{}\n", json!({ "type": "BOOKMARK", "object": object }));
    let reply = Reply::new(200, "application/json", body);
    rig.sandbox.inject(Fault::on("GET", "*/shoots").query("watch=true").answer(reply));
    let mut console = Driver::open(&rig, "shoots").await;
    let is_next = |seen: &Recorded| seen.parameter("resourceVersion").as_deref() == Some("9001");
    console.until("the next watch", |_| rig.sandbox.requests().iter().any(is_next)).await;
    console.shows("Shoots [1]");
    assert_eq!(lists(&rig), 1);
}
