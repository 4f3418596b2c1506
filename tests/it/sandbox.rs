//! The sandbox's own behaviour, seen over HTTPS.

use serde_json::{Value, json};
use unmoor::sandbox::Network::{Production, Staging};
use unmoor::sandbox::{Estate, Reply, Sandbox, Status};

use crate::caller::Caller;

fn serve(estate: Estate) -> (Sandbox, Caller) {
    let sandbox = Sandbox::start(estate).unwrap();
    let caller = Caller::new(&sandbox);
    (sandbox, caller)
}

/// These members of each item in a reply's list, joined by spaces, sorted.
fn rows(reply: &Reply, list: &str, members: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let row = |item: &Value| members.iter().map(|member| text(&item[member])).collect::<Vec<_>>().join(" ");
    let mut rows: Vec<_> = reply.json()[list].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

async fn live(caller: &Caller, id: u64) -> Vec<String> {
    let reply = caller.get(&format!("/ids/{id}/activations?activeOnNetwork=true")).await;
    rows(&reply, "activations", &["network", "version"])
}

fn finish(sandbox: &Sandbox, id: u64, network: unmoor::sandbox::Network, status: Status) {
    sandbox.edit(|estate| {
        estate.edgeworker(id).unwrap().finish(network, status);
    });
}

#[tokio::test]
async fn a_delete_is_refused_until_both_deactivations_complete() {
    let (sandbox, caller) = serve(Estate::demo().unwrap());
    sandbox.edit(Estate::freeze);
    assert_eq!(live(&caller, 42).await, ["PRODUCTION 2", "STAGING 3"]);
    for (network, version) in [(Staging, "3"), (Production, "2")] {
        let order = json!({"network": network, "version": version});
        let begun = caller.post("/ids/42/deactivations", order.clone()).await;
        assert_eq!((begun.status, &begun.json()["status"]), (201, &json!("PRESUBMIT")));
        assert_eq!(caller.post("/ids/42/deactivations", order.clone()).await.json()["errorCode"], "EW1031");
        assert_eq!(caller.delete("/ids/42").await.status, 400);
        finish(&sandbox, 42, network, Status::Complete);
        assert_eq!(caller.post("/ids/42/deactivations", order).await.json()["errorCode"], "EW1032");
    }
    assert!(live(&caller, 42).await.is_empty());
    let history = rows(&caller.get("/ids/42/activations").await, "activations", &["status"]);
    assert_eq!(history, ["COMPLETE"; 5]);
    assert_eq!(caller.delete("/ids/42").await.status, 204);
    assert_eq!(caller.get("/ids/42").await.json()["errorCode"], "EW2002");
}
