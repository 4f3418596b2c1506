//! Signatures, grants and accounts.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use unmoor::sandbox::{Api, Grant, Reply, akamai::Budget};

use super::{production, rows, serve_one};

fn refusal(reply: Reply) -> String {
    format!("{} {}", reply.status, reply.json()["detail"].as_str().unwrap())
}

#[tokio::test]
async fn each_fault_of_the_credentials_has_its_own_refusal() {
    let (sandbox, mut caller) = serve_one(|_| {});
    caller.credentials.client_secret.push('x');
    assert_eq!(refusal(caller.get("/ids").await), "401 The signature does not match");
    caller.credentials.client_token.push('x');
    assert_eq!(refusal(caller.get("/ids").await), "400 Invalid authorization client token");
    caller.credentials = sandbox.credentials();
    sandbox.edit(|estate| estate.gateway.operator.active = false);
    assert_eq!(refusal(caller.get("/ids").await), "401 Inactive client token");
    caller.credentials = sandbox.colleague();
    assert_eq!(
        caller.post("/ids/42/activations", production("2")).await.json()["createdBy"],
        "oncall"
    );
}

#[tokio::test]
async fn a_skewed_clock_is_refused_with_the_servers_time() {
    let offset = SignedDuration::from_secs(90);
    let (_sandbox, caller) = serve_one(|estate| estate.clock.offset = offset);
    let earliest = (Timestamp::now() + offset).as_second();
    let reply = caller.get("/ids").await;
    let stated: Timestamp = reply.json()["requestTime"].as_str().unwrap().parse().unwrap();
    let date =
        Timestamp::try_from(httpdate::parse_http_date(reply.header("Date").unwrap()).unwrap())
            .unwrap();
    assert!(stated.as_second() >= earliest && date >= stated);
    assert_eq!(refusal(reply), "400 Invalid timestamp");
}

#[tokio::test]
async fn a_grant_covers_one_api() {
    let (sandbox, caller) =
        serve_one(|estate| estate.gateway.operator.grant(Api::EdgeWorkers, Grant::ReadOnly));
    assert_eq!(caller.get("/ids").await.status, 200);
    assert_eq!(caller.delete("/ids/42/versions/2").await.status, 403);
    sandbox.edit(|estate| estate.gateway.operator.grant(Api::EdgeWorkers, Grant::None));
    assert_eq!(
        refusal(caller.get("/ids").await),
        "403 The client does not have the grant needed for the request"
    );
    let groups = caller.send("GET", "/papi/v1/groups", "", Vec::new()).await.unwrap();
    assert_eq!(groups.json()["accountId"], "act_1-SANDBOX");
}

#[tokio::test]
async fn a_switch_key_selects_an_account() {
    let (_sandbox, caller) = serve_one(|estate| {
        estate.other_account("1-B:1-C", "1-B").add_edgeworker(7, "theirs");
    });
    let names = async |path| rows(&caller.get(path).await, "edgeWorkerIds", &["accountId", "name"]);
    assert_eq!(names("/ids").await, ["1-SANDBOX geo"]);
    assert_eq!(names("/ids?accountSwitchKey=1-SANDBOX:1-HOME").await, ["1-SANDBOX geo"]);
    assert_eq!(names("/ids?accountSwitchKey=1-B%3A1-C").await, ["1-B theirs"]);
    assert_eq!(caller.get("/ids?accountSwitchKey=1-X").await.status, 403);
    assert_eq!(
        caller.get("/ids?accountSwitchKey=1-B:1-C&accountSwitchKey=1-B:1-C").await.status,
        400
    );
}

#[cfg(unix)]
#[test]
fn the_environment_names_a_private_edgerc() {
    use std::os::unix::fs::PermissionsExt;
    let (sandbox, _) = serve_one(|_| {});
    let dir = tempfile::tempdir().unwrap();
    let variables = std::collections::BTreeMap::from_iter(sandbox.environment(dir.path()).unwrap());
    let edgerc = &variables["AKAMAI_EDGERC"];
    assert_eq!(std::fs::metadata(edgerc).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(
        std::fs::read_to_string(edgerc)
            .unwrap()
            .starts_with(&format!("[default]\nhost = {}\n", sandbox.host()))
    );
    assert_eq!(std::fs::read_to_string(&variables["SSL_CERT_FILE"]).unwrap(), sandbox.ca_pem());
}

#[tokio::test]
async fn a_post_without_a_length_is_refused() {
    let (_sandbox, mut caller) = serve_one(|estate| _ = estate.zone("example.com"));
    let open = "/config-dns/v2/changelists?zone=example.com";
    for (states_length, status) in [(false, 411), (true, 201)] {
        caller.states_length = states_length;
        let reply = caller.send("POST", open, "application/json", Vec::new()).await.unwrap();
        assert_eq!(reply.status, status);
    }
}

#[tokio::test]
async fn property_manager_s_budget_runs_out_and_says_when_it_is_back() {
    let budget = Budget::new(2, std::time::Duration::from_secs(3600));
    let (_sandbox, caller) = serve_one(|estate| estate.gateway.property_budget = Some(budget));
    let groups = async || caller.send("GET", "/papi/v1/groups", "", Vec::new()).await.unwrap();
    assert_eq!([groups().await.status, groups().await.status], [200, 200]);
    let refused = groups().await;
    let next: Timestamp = refused.header("x-ratelimit-next").unwrap().parse().unwrap();
    assert!(refused.status == 429 && next > Timestamp::now());
    assert_eq!(caller.get("/ids").await.status, 200);
}

#[tokio::test]
async fn what_the_vendor_s_own_clients_send_is_accepted() {
    let (_sandbox, caller) = serve_one(|estate| _ = estate.property(7, "www").version(&[]));
    let worker = json!({ "name": "new", "groupId": "1000", "resourceTierId": "200" });
    assert_eq!(caller.post("/ids", worker).await.json()["groupId"], 1000);

    let rules = "/papi/v1/properties/prp_7/versions/1/rules";
    let tree = json!({ "name": "default", "behaviors": [], "children": [] });
    for (body, status) in
        [(json!({ "rules": tree }), 200), (json!({ "rules": tree, "etag": "old" }), 412)]
    {
        let put = caller.send("PUT", rules, "application/json", body.to_string().into());
        assert_eq!(put.await.unwrap().status, status);
    }
}
