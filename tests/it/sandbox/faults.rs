//! Injected faults and the record of requests.

use unmoor::sandbox::Network::Production;
use unmoor::sandbox::{Fault, Misreads, Sandbox};

use super::{live, serve_one};
use crate::caller::Caller;

fn has_version_2(sandbox: &Sandbox) -> bool {
    sandbox.edit(|estate| estate.edgeworkers.workers[&42].version("2").is_some())
}

#[tokio::test]
async fn faults_strike_in_turn_on_the_requests_that_they_match() {
    let (sandbox, caller) = serve_one(|_| {});
    sandbox.inject(Fault::on("GET", "*/ids").skip(1).times(2).status(503));
    sandbox.inject(Fault::on("GET", "*/ids").skip(1).waf_burst());
    for path in ["/ids", "/groups", "/ids", "/ids", "/ids", "/ids"] {
        caller.get(path).await;
    }
    let statuses: Vec<_> = sandbox.requests().iter().map(|seen| seen.status().unwrap()).collect();
    assert_eq!(statuses, [200, 200, 503, 503, 400, 200]);
    assert!(sandbox.writes().is_empty());
}

#[tokio::test]
async fn a_reply_says_nothing_about_the_effect() {
    let on = || Fault::on("DELETE", "*");
    for (fault, status, survives) in [
        (on().status(204), Some(204), true),
        (on().after_acting().status(500), Some(500), false),
        (on().disconnect(), None, true),
        (on().after_acting().disconnect(), None, false),
    ] {
        let (sandbox, caller) = serve_one(|_| {});
        sandbox.inject(fault);
        let reply = caller.call("DELETE", "/ids/42/versions/2", "", Vec::new()).await;
        assert_eq!(reply.ok().map(|reply| reply.status), status);
        assert_eq!((has_version_2(&sandbox), sandbox.writes().len()), (survives, 1));
    }
}

#[test]
fn a_held_reply_follows_its_effect_and_ends_with_the_sandbox() {
    let (sandbox, caller) = serve_one(|_| {});
    let bystander = Caller::new(&sandbox);
    sandbox.inject(Fault::on("DELETE", "*").after_acting().hang());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let held = runtime
        .spawn(async move { caller.call("DELETE", "/ids/42/versions/2", "", Vec::new()).await });
    sandbox.wait_for(|seen| seen.iter().any(|request| request.is_write())).unwrap();
    assert!(!has_version_2(&sandbox));
    assert_eq!(runtime.block_on(bystander.get("/ids")).status, 200);
    assert_eq!(sandbox.peak_concurrency(), 2);
    assert!(!held.is_finished());
    drop(sandbox);
    assert!(runtime.block_on(held).unwrap().is_err());
}

#[tokio::test]
async fn somebody_else_acts_right_after_a_read() {
    let (sandbox, caller) = serve_one(|_| {});
    sandbox.inject(Fault::on("GET", "*").query("activeOnNetwork").after(|estate| {
        estate.edgeworker(42).unwrap().live(Production, "3").by("oncall");
    }));
    assert_eq!(live(&caller, 42).await, ["PRODUCTION 1"]);
    assert_eq!(live(&caller, 42).await, ["PRODUCTION 3"]);
}

#[tokio::test]
async fn a_read_can_be_missing_empty_or_stale() {
    let (sandbox, caller) =
        serve_one(|estate| _ = estate.edgeworker(42).unwrap().deactivated(Production));
    let listed =
        async || caller.get("/ids").await.json()["edgeWorkerIds"].as_array().unwrap().len();
    sandbox.inject(Fault::on("GET", "*/ids/42").missing());
    assert_eq!(caller.get("/ids/42").await.status, 404);
    sandbox.inject(Fault::on("GET", "*/ids").emptied());
    assert_eq!([listed().await, listed().await], [0, 1]);
    sandbox.inject(Fault::on("GET", "*/ids").stale());
    caller.delete("/ids/42").await;
    assert_eq!([listed().await, listed().await], [1, 0]);
}

#[tokio::test]
async fn an_estate_can_lag_and_answer_stray_404s() {
    let (sandbox, caller) =
        serve_one(|estate| _ = estate.edgeworker(42).unwrap().deactivated(Production));
    let lag = std::time::Duration::from_secs(3_600);
    sandbox.edit(|estate| estate.misreads = Misreads { lag, stray_404_every: 3.try_into().ok() });
    caller.delete("/ids/42").await;
    assert!(!sandbox.edit(|estate| estate.has_edgeworker(42)));
    assert_eq!(caller.get("/ids/42").await.status, 200);

    sandbox.edit(|estate| {
        estate.misreads.lag = std::time::Duration::ZERO;
        estate.add_edgeworker(7, "other");
    });
    let mut statuses = Vec::new();
    for path in ["/ids/42", "/ids/7", "/ids", "/ids/7", "/ids/7", "/ids/7"] {
        statuses.push(caller.get(path).await.status);
    }
    assert_eq!(statuses, [404, 200, 200, 200, 404, 200]);
}
