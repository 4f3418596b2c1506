//! Properties and parents that use an EdgeWorker.

use serde_json::json;
use unmoor::sandbox::Network::Production;
use unmoor::sandbox::Status;
use unmoor::sandbox::akamai::edgeworkers::{PlainRevisions, PropertyVersions};

use super::{finish, production, rows, serve_one};

#[tokio::test]
async fn only_an_unpinned_parent_follows_its_child() {
    let (sandbox, caller) = serve_one(|estate| {
        estate.add_edgeworker(1, "pinned").importing("a", &[42]).live(Production, "a");
        estate.add_edgeworker(2, "follower").importing("a", &[42]).live(Production, "a").unpinned();
        estate.edgeworker(42).unwrap().live(Production, "2");
    });
    let revisions = async |path| {
        rows(&caller.get(path).await, "revisions", &["revisionId", "revisionActivationStatus"])
    };
    assert_eq!(revisions("/ids/1/revisions").await, ["1-1 COMPLETE"]);
    assert_eq!(revisions("/ids/1/revisions?currentlyPinned=true").await, ["1-1 COMPLETE"]);
    assert_eq!(revisions("/ids/2/revisions").await, ["1-1 COMPLETE", "1-2 PENDING"]);
    assert!(revisions("/ids/2/revisions?pinnedOnly=true").await.is_empty());
    let bom = caller.get("/ids/2/revisions/1-2/bom").await.json();
    assert_eq!(
        bom["dependencies"],
        json!({"geo": {"edgeWorkerId": 42, "version": "2", "dependencies": {}}})
    );

    assert!(revisions("/ids/42/revisions").await.is_empty());
    sandbox.edit(|estate| {
        estate.edgeworkers.quirks.plain_revisions = PlainRevisions::WithoutDependencies
    });
    assert_eq!(revisions("/ids/42/revisions").await, ["1-1 COMPLETE", "2-1 COMPLETE"]);
    sandbox.edit(|estate| estate.edgeworkers.quirks.plain_revisions = PlainRevisions::NotFound);
    assert_eq!(caller.get("/ids/42/revisions").await.status, 404);
}

#[tokio::test]
async fn what_is_in_use_can_be_deactivated_and_deleted() {
    let (sandbox, caller) = serve_one(|estate| {
        estate.property(7, "www").version(&[42]).live(Production);
        estate.add_edgeworker(1, "parent").importing("a", &[42]).live(Production, "a");
    });
    assert_eq!(caller.post("/ids/42/deactivations", production("1")).await.status, 201);
    finish(&sandbox, 42, Production, Status::Complete);
    assert_eq!(caller.delete("/ids/42").await.status, 204);
    assert_eq!(
        caller.get("/ids/1/revisions/1-1/bom").await.json()["dependencies"]["geo"]["edgeWorkerId"],
        42
    );
}

#[tokio::test]
async fn properties_are_live_dormant_or_hidden() {
    let (sandbox, caller) = serve_one(|estate| {
        estate.property(1, "live").version(&[42]).live(Production);
        estate.property(2, "dormant").version(&[42]).version(&[]).live(Production);
    });
    let listed = async |path| {
        rows(&caller.get(path).await, "properties", &["propertyName", "productionVersion"])
    };
    let limited =
        async || caller.get("/ids/42/properties").await.json()["limitedAccessToProperties"].clone();
    assert_eq!(listed("/ids/42/properties").await, ["dormant null", "live 1"]);
    assert_eq!(listed("/ids/42/properties?activeOnly=true").await, ["live 1"]);
    assert_eq!(limited().await, false);
    sandbox.edit(|estate| {
        estate.property(1, "live").hidden();
        estate.edgeworkers.quirks.property_versions = PropertyVersions::Live;
    });
    assert_eq!(listed("/ids/42/properties").await, ["dormant 2"]);
    assert_eq!(limited().await, true);
}
