//! The sandbox's own behaviour, seen over HTTPS.

mod faults;
mod gateway;
mod users;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use unmoor::sandbox::Network::{Production, Staging};
use unmoor::sandbox::akamai::edgeworkers::{
    ActiveDuringOperation, Bundle, Cancellation, WriteLimits,
};
use unmoor::sandbox::{Estate, Network, Permission, Reply, Sandbox, Status};

use crate::caller::Caller;

fn serve(estate: Estate) -> (Sandbox, Caller) {
    let sandbox = Sandbox::start(estate).unwrap();
    let caller = Caller::new(&sandbox);
    (sandbox, caller)
}

/// EdgeWorker 42 with version 1 live on production and version 2 uploaded; nothing moves by itself.
fn serve_one(arrange: impl FnOnce(&mut Estate)) -> (Sandbox, Caller) {
    let mut estate = Estate::default();
    estate.freeze();
    estate.add_edgeworker(42, "geo").live(Production, "1").versions(&["2"]);
    arrange(&mut estate);
    serve(estate)
}

fn production(version: &str) -> Value {
    json!({"network": "PRODUCTION", "version": version})
}

/// These members of each item in a reply's list, joined by spaces, sorted.
fn rows(reply: &Reply, list: &str, members: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let row = |item: &Value| {
        members.iter().map(|member| text(&item[member])).collect::<Vec<_>>().join(" ")
    };
    let mut rows: Vec<_> = reply.json()[list].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

async fn live(caller: &Caller, id: u64) -> Vec<String> {
    let reply = caller.get(&format!("/ids/{id}/activations?activeOnNetwork=true")).await;
    rows(&reply, "activations", &["network", "version"])
}

fn finish(sandbox: &Sandbox, id: u64, network: Network, status: Status) {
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
        assert_eq!(
            caller.post("/ids/42/deactivations", order.clone()).await.json()["errorCode"],
            "EW1031"
        );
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

#[tokio::test]
async fn an_activation_displaces_the_live_version_only_by_completing() {
    let (sandbox, caller) = serve_one(|_| {});
    caller.post("/ids/42/activations", production("2")).await;
    assert_eq!(
        caller.post("/ids/42/activations", production("2")).await.json()["errorCode"],
        "EW1021"
    );
    assert_eq!(caller.delete("/ids/42/versions/2").await.status, 400);
    finish(&sandbox, 42, Production, Status::Error);
    assert_eq!(live(&caller, 42).await, ["PRODUCTION 1"]);

    caller.post("/ids/42/activations", production("2")).await;
    sandbox.edit(|estate| {
        estate.propagation.time = Duration::ZERO;
        estate.release();
    });
    assert_eq!(live(&caller, 42).await, ["PRODUCTION 2"]);
    caller.post("/ids/42/activations/rollback", json!({"network": "PRODUCTION"})).await;
    assert_eq!(live(&caller, 42).await, ["PRODUCTION 1"]);

    assert_eq!(caller.delete("/ids/42/versions/2").await.status, 204);
    assert_eq!(
        rows(&caller.get("/ids/42/activations").await, "activations", &["version"]),
        ["1", "1"]
    );
}

#[tokio::test]
async fn the_quirks_decide_what_shows_during_an_operation() {
    let (sandbox, caller) =
        serve_one(|estate| estate.edgeworkers.quirks.history_lag = Duration::MAX);
    caller.post("/ids/42/activations", production("2")).await;
    assert_eq!(rows(&caller.get("/ids/42/activations").await, "activations", &["version"]), ["1"]);
    assert_eq!(caller.get("/ids/42/activations/2").await.json()["status"], "PENDING");
    for (quirk, expected) in [
        (ActiveDuringOperation::Live, vec!["PRODUCTION 1"]),
        (ActiveDuringOperation::Nothing, vec![]),
        (ActiveDuringOperation::InFlight, vec!["PRODUCTION 2"]),
    ] {
        sandbox.edit(|estate| estate.edgeworkers.quirks.active_during_operation = quirk);
        assert_eq!(live(&caller, 42).await, expected);
    }
}

#[tokio::test]
async fn a_cancel_can_win_take_time_or_lose() {
    for (quirk, first, last, version) in [
        (Cancellation::AtOnce, "CANCELLED", "CANCELLED", "1"),
        (Cancellation::Gradual, "CANCELLING", "CANCELLED", "1"),
        (Cancellation::TooLate, "IN_PROGRESS", "COMPLETE", "2"),
    ] {
        let (sandbox, caller) = serve_one(|estate| {
            estate.edgeworkers.quirks.cancellation = quirk;
            estate.propagation.time = Duration::ZERO;
            estate.edgeworker(42).unwrap().activating(Production, "2");
        });
        assert_eq!(caller.delete("/ids/42/activations/2").await.json()["status"], first);
        sandbox.edit(Estate::release);
        assert_eq!(caller.get("/ids/42/activations/2").await.json()["status"], last);
        assert_eq!(caller.delete("/ids/42/activations/2").await.status, 400);
        assert_eq!(sandbox.edit(|estate| estate.live_version(42, Production)).unwrap(), version);
    }
}

#[tokio::test]
async fn a_bundle_comes_back_as_uploaded_and_its_name_is_spent() {
    let (sandbox, caller) = serve_one(|_| {});
    let bundle = Bundle::generate("geo", "a/b c", BTreeMap::new());
    let digest = ring::digest::digest(&ring::digest::SHA256, &bundle.tarball);
    let checksum =
        caller.upload("/ids/42/versions", &bundle.tarball).await.json()["checksum"].clone();
    assert_eq!(format!("SHA256:{}", checksum.as_str().unwrap()), format!("{digest:?}"));
    assert_eq!(caller.get("/ids/42/versions/a%2Fb%20c/content").await.body, bundle.tarball);

    sandbox.edit(|estate| estate.edgeworkers.quirks.download_repacked = true);
    let repacked = caller.get("/ids/42/versions/a%2Fb%20c/content").await.body;
    assert_ne!(repacked, bundle.tarball);
    assert_eq!(caller.upload("/validations", &repacked).await.json()["errors"], json!([]));

    assert_eq!(caller.delete("/ids/42/versions/a%2Fb%20c").await.status, 204);
    assert_eq!(caller.upload("/ids/42/versions", &bundle.tarball).await.status, 400);
    assert_eq!(
        caller.upload("/validations", b"text").await.json()["errors"][0]["type"],
        "INVALID_GZIP_FORMAT"
    );
}

#[tokio::test]
async fn capabilities_and_rate_limits_refuse_writes() {
    let (sandbox, caller) = serve_one(|estate| {
        estate.group(2, "Security", &Permission::VIEWER);
        estate.add_edgeworker(9, "headers").group(2).live(Production, "1");
        estate.edgeworkers.write_limits =
            Some(WriteLimits { activations_per_minute: 1, ..WriteLimits::default() });
    });
    assert_eq!(caller.post("/ids/9/deactivations", production("1")).await.status, 403);
    sandbox.edit(|estate| estate.group(2, "Security", &[]));
    assert_eq!(rows(&caller.get("/ids").await, "edgeWorkerIds", &["name"]), ["geo"]);

    let first = caller.post("/ids/42/activations", production("2")).await;
    assert_eq!(first.header("X-RateLimit-Activation-Per-Network-Per-Minute-Remaining"), Some("0"));
    assert_eq!(caller.post("/ids/42/deactivations", production("1")).await.status, 429);
    assert_eq!(
        caller
            .post("/ids/42/activations", json!({"network": "STAGING", "version": "2"}))
            .await
            .status,
        201
    );
}

#[test]
fn the_demo_has_a_past_and_a_handful_of_orphans() {
    let estate = Estate::demo().unwrap();
    let workers = &estate.edgeworkers.workers;
    let mut unused = Vec::new();
    for worker in workers.values() {
        assert!(
            worker.operations.is_sorted_by_key(|operation| operation.created),
            "{}",
            worker.name
        );
        assert!(worker.operations.iter().all(|operation| operation.created <= estate.clock.now()));
        let users = estate
            .live_referrers(unmoor::sandbox::akamai::properties::Referent::EdgeWorker(worker.id));
        let used_on = |network| users.iter().any(|(_, on, _)| *on == network);
        if Network::BOTH
            .into_iter()
            .any(|network| worker.live_version(network).is_some() && !used_on(network))
        {
            unused.push(worker.name.as_str());
        }
    }
    let (orphans, imported) = unused.split_at(4);
    assert_eq!(
        orphans,
        ["geo-redirect", "holiday-banner", "legacy-cart-bridge", "promo-code-gate"]
    );
    assert_eq!(imported, ["jwt-verify", "currency-rates"]);
    assert!(workers[&54466].is_pinned(Production));
    assert!(
        workers[&55087].live_version(Production).is_some()
            && !workers[&55087].is_pinned(Production)
    );
}

#[tokio::test]
async fn the_generator_fills_an_account_to_its_quota() {
    let (_sandbox, caller) = serve(Estate::with_edgeworkers(200));
    assert_eq!(live(&caller, 200).await, ["PRODUCTION 1", "STAGING 2"]);
    let refused =
        caller.post("/ids", json!({"name": "more", "groupId": 1000, "resourceTierId": 100})).await;
    assert_eq!(refused.json()["errorCode"], "EW3002");
}
