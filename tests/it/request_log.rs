//! `--log-file`, and the vendor's request ids.

use std::os::unix::fs::PermissionsExt;

use regex::Regex;
use serde_json::json;
use unmoor::sandbox::{Api, Estate, Fault, Grant, Reply, Sandbox};

use crate::{
    edgeworkers::{DELETE, staged},
    harness::Rig,
};

fn log(rig: &Rig) -> String {
    std::fs::read_to_string(rig.path("log")).unwrap()
}

#[test]
fn every_request_has_a_line_and_a_write_s_names_its_run_and_step() {
    let rig = Rig::with(staged);
    rig.sandbox.inject(Fault::on("GET", "*/ids/42").disconnect());
    rig.run(&format!("{DELETE} --log-file log")).exits(0);
    let log = log(&rig);
    let line = r"request method=[A-Z]+ path=/\S+ status=(\d+|none) duration_ms=\d+ queued_ms=\d+";
    assert_eq!(Regex::new(line).unwrap().find_iter(&log).count(), rig.sandbox.requests().len());
    let write = log.lines().find(|line| line.contains("method=DELETE")).unwrap();
    assert!(write.contains(&format!("run{{id={}}}:step{{id=", rig.last_run().0)), "{write}");
    assert!(write.contains("path=/edgeworkers/v1/ids/42 status=204"), "{write}");
    assert_eq!(log.matches("step started").count(), log.matches("step done").count());
    assert_eq!(rig.path("log").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_error_and_its_line_give_the_vendor_s_request_id() {
    let mut rig = Rig::with(|estate| estate.gateway.operator.grant(Api::EdgeDns, Grant::None));
    rig.set("UNMOOR_LOG_FILE", "log");
    let ran = rig.run("list zones");
    let problem = rig.sandbox.requests()[0].reply.as_ref().unwrap().json();
    let id = problem["requestId"].as_str().unwrap();
    ran.exits(5).says(&format!("[request {id}]"));
    assert!(log(&rig).contains(&format!("request_id={id}")));

    let problem = json!({ "title": "No", "instance": "/papi/v1/groups?a=b#abc12345" });
    rig.sandbox.inject(Fault::on("GET", "*/groups").answer(Reply::of_problem(403, &problem)));
    rig.run("list properties").exits(5).says("[request abc12345]");
}

#[test]
fn no_secret_reaches_the_log_even_if_the_vendor_echoes_it() {
    let mut rig = Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap());
    rig.replies_beyond_spec = true;
    rig.set("UNMOOR_LOG_FILE", "log");
    rig.set("RUST_LOG", "trace");
    let keys = rig.sandbox.credentials();
    let echo = Reply::of_problem(400, &json!({ "requestId": keys.access_token }));
    rig.sandbox.inject(Fault::on("GET", "*/zones").answer(echo));
    let moved = format!("/moved/{}", keys.client_token);
    rig.sandbox.inject(Fault::on("GET", "*/ids").redirect(302, &moved));
    rig.run("doctor --context admin --account-key 1-3DEMO7:1-2RBL").exits(5);
    let tokens = rig.sandbox.edit(|it| [it.f5xc.token.clone(), it.garden.token("admin")]);
    let log = log(&rig);
    for path in ["/config-dns/", "/api/web/", "/apis/", "[redacted]"] {
        assert!(log.contains(path), "no {path} in {log}");
    }
    let others = [keys.access_token, keys.client_token, keys.client_secret, "1-2RBL".into()];
    for secret in tokens.iter().chain(&others) {
        assert!(!log.contains(secret), "{secret} in {log}");
    }
}

#[test]
fn a_log_that_cannot_be_written_stops_the_command_before_it_begins() {
    let rig = Rig::with(staged);
    rig.run(&format!("{DELETE} --log-file missing/log")).exits(1).says("name another file");
    assert!(rig.sandbox.requests().is_empty());
}
