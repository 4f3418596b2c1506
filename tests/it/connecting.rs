//! Credentials, configuration and the transport.

use std::time::Duration;

use serde_json::json;
use unmoor::{
    app::Flags,
    model::{Access, WriteResult},
    sandbox::{Api, Estate, Fault, Grant, Reply, Sandbox},
};

use crate::{
    edgeworkers::{DEACTIVATED, DELETE, DELETED, orphan, staged},
    harness::{Rig, each},
};

const LIST: &str = "list edgeworkers";

fn edgerc(rig: &Rig, section: &str) -> String {
    rig.sandbox.credentials().edgerc(section, &rig.sandbox.host())
}

#[test]
fn doctor_says_where_the_credentials_came_from_and_what_they_may_read() {
    let rig = Rig::with(orphan);
    let ran = rig.run("doctor");
    ran.exits(0)
        .says("section [default] of")
        .says(&rig.sandbox.host())
        .says("may read 1 EdgeWorker;");
    ran.never_says(&rig.sandbox.credentials().client_secret);
}

#[test]
fn a_slow_clock_a_wrong_secret_and_a_missing_grant_are_told_apart() {
    let rig = Rig::with(|estate| estate.clock.offset = jiff::SignedDuration::from_secs(90));
    rig.run("doctor").exits(1).says("s slow").never_says("client_secret");
    rig.run(LIST).exits(5).says("clock");
    rig.run(DELETE).exits(1).says("clock");

    let rig = Rig::with(orphan);
    rig.write("edgerc", edgerc(&rig, "default") + "client_secret = d3Jvbmc=\n");
    rig.run("doctor").exits(1).says("client_secret").never_says("clock").never_says("d3Jvbmc=");

    let rig = Rig::with(|estate| estate.gateway.operator.grant(Api::EdgeWorkers, Grant::None));
    rig.run("doctor")
        .exits(5)
        .says("lacks the grant")
        .never_says("client_secret")
        .never_says("clock");
    assert_eq!(
        each(&rig.run("list edgeworkers --json").exits(5).json()["gaps"], "id"),
        ["gap:denied:edgeworkers"]
    );
}

#[test]
fn a_missing_section_lists_the_sections_and_never_falls_back() {
    let mut rig = Rig::with(orphan);
    rig.write("edgerc", edgerc(&rig, "default") + &edgerc(&rig, "prod"));
    rig.run(&format!("{DELETE} --section prdo")).exits(1).says("[prdo]").says("default, prod");
    rig.profile("akamai = { section = 'Prod' }");
    rig.run(LIST).exits(1).says("default, prod");
    rig.run("doctor").exits(1).says("default, prod");
    assert!(
        rig.sandbox.requests().iter().all(|seen| seen.path.starts_with("/api/")),
        "only F5 is asked"
    );
    rig.run("list edgeworkers --section prod").exits(0);
}

#[test]
fn an_edgerc_works_as_people_save_it() {
    let mut rig = Rig::with(orphan);
    let (host, keys) = (rig.sandbox.host(), rig.sandbox.credentials());
    let untidy = format!(
        "\u{feff}; mine\r\n[default]\r\n  host = https://{host}/\r\nclient-token: '{}'\r\naccess_token = {} # new\r\n\
         client_secret=\"{}\"\r\nmax-body = 131072\r\n",
        keys.client_token, keys.access_token, keys.client_secret
    );
    rig.unset("AKAMAI_EDGERC");
    rig.unset("AKAMAI_EDGERC_SECTION");
    let utf16: Vec<_> = untidy.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [untidy.into_bytes(), utf16] {
        rig.write("home/.edgerc", content);
        rig.run(LIST).exits(0).says("geo-redirect");
    }
    for (line, words) in [
        ("host =", "no value for host"),
        ("host = http://127.0.0.1", "HTTPS"),
        ("host = a/b", "host name"),
    ] {
        rig.write("home/.edgerc", edgerc(&rig, "default") + line);
        rig.run(LIST).exits(1).says(words);
    }
}

#[test]
fn a_whole_set_of_variables_beats_the_default_file_and_a_flag_beats_both() {
    let mut rig = Rig::with(orphan);
    let colleague = rig.sandbox.colleague();
    let signer = |rig: &Rig, flags: &str| {
        rig.run(&format!("{LIST} {flags}")).exits(0);
        let last = rig.sandbox.requests().pop().unwrap();
        if last.header("authorization").unwrap().contains(&colleague.client_token) {
            "variables"
        } else {
            "file"
        }
    };
    rig.set("AKAMAI_HOST", rig.sandbox.host());
    rig.set("AKAMAI_CLIENT_TOKEN", &colleague.client_token);
    rig.set("AKAMAI_ACCESS_TOKEN", &colleague.access_token);
    assert_eq!(signer(&rig, ""), "file");
    rig.run("doctor").says("lack AKAMAI_CLIENT_SECRET");
    rig.set("AKAMAI_CLIENT_SECRET", &colleague.client_secret);
    assert_eq!(signer(&rig, ""), "variables");
    assert_eq!(signer(&rig, "--edgerc edgerc"), "file");
}

#[test]
fn without_credentials_nothing_is_reported_as_empty() {
    let mut rig = Rig::with(orphan);
    rig.variables.retain(|(name, _)| ["HOME", "UNMOOR_STATE_DIR"].contains(&name.as_str()));
    for command in [LIST, "list activations", "findings", DELETE, "doctor"] {
        rig.run(command).exits(1).says(".edgerc");
    }
    rig.run("runs").exits(0);
}

#[test]
fn the_account_key_goes_with_every_request_exactly_once() {
    let rig = Rig::with(|estate| staged(estate.other_account("1-X:1-Y", "1-OTHER")));
    rig.write("edgerc", edgerc(&rig, "default") + "account_key = 1-X:1-Y\n");
    let moved = "/edgeworkers/v1/ids/42?accountSwitchKey=1-X%3A1-Y";
    rig.sandbox.inject(Fault::on("GET", "*/ids/42").redirect(302, moved));
    rig.run(&format!("{DELETE} --account-key ''")).exits(2);
    rig.run(DELETE).exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
    for seen in rig.sandbox.requests() {
        assert_eq!(seen.target().matches("accountSwitchKey=1-X%3A1-Y").count(), 1, "{seen}");
    }
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let (rig, elsewhere) = (Rig::with(orphan), Sandbox::with(orphan).unwrap());
    let there = format!("https://{}/edgeworkers/v1/ids", elsewhere.host());
    rig.write("ca.pem", format!("{}{}", rig.sandbox.ca_pem(), elsewhere.ca_pem()));
    rig.sandbox.inject(Fault::on("GET", "*/ids").redirect(307, &there));
    rig.run(LIST).exits(5).says("another host");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_untrusted_server_is_told_nothing() {
    let rig = Rig::with(orphan);
    rig.write("ca.pem", Sandbox::with(|_| {}).unwrap().ca_pem());
    rig.run("doctor").exits(1).says("SSL_CERT_FILE");
    assert!(rig.sandbox.requests().is_empty());
}

#[test]
fn throttling_pauses_every_request_and_is_then_survived() {
    let stated = Fault::on("GET", "*/ids/42").throttle(Duration::from_millis(300));
    // With no time stated it is a minute, scaled down by the rig.
    for (fault, least) in [(stated, 300), (Fault::on("GET", "*/ids/42").status(429), 1200)] {
        let rig = Rig::with(staged);
        rig.sandbox.inject(fault);
        rig.sandbox.inject(Fault::on("POST", "*/deactivations").throttle(Duration::from_millis(1)));
        rig.run(DELETE).exits(0).says("cooling down");
        let requests = rig.sandbox.requests();
        assert!(requests[1].arrived - requests[0].arrived >= Duration::from_millis(least - 5));
        let statuses: Vec<_> = rig.sandbox.writes().iter().map(|write| write.status()).collect();
        assert_eq!(statuses, [Some(429), Some(201), Some(204)]);
    }
}

#[test]
fn a_passing_failure_is_retried_and_concurrency_is_capped() {
    let rig = Rig::on(Sandbox::start(Estate::with_edgeworkers(40)).unwrap());
    rig.sandbox.set_latency(Duration::from_millis(10));
    rig.sandbox.inject(Fault::on("GET", "*/ids").status(503));
    rig.sandbox.inject(Fault::on("GET", "*/deactivations").disconnect().times(2));
    assert_eq!(
        rig.run("list edgeworkers --json").exits(0).json()["items"].as_array().unwrap().len(),
        40
    );
    assert!((2..=16).contains(&rig.sandbox.peak_concurrency()));
}

#[test]
fn a_reply_that_echoes_a_secret_is_redacted() {
    let rig = Rig::with(orphan);
    let token = rig.sandbox.credentials().access_token;
    let echo =
        Reply::of_problem(400, &json!({ "detail": format!("bad header access_token={token}") }));
    rig.sandbox.inject(Fault::on("GET", "*/ids").answer(echo));
    rig.run(LIST).exits(5).says("[redacted]").never_says(&token);
}

#[tokio::test]
async fn the_transport_of_browsing_cannot_write() {
    use unmoor::model::{Intent, Link, Request, Verb};
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo"));
    let app = rig.app(Flags::default());
    let targets = vec!["edgeworker/42".parse().unwrap()];
    let request =
        Request { verb: Verb::Delete, targets, networks: Vec::new(), choices: <_>::default() };
    let delete = app.plan(&request).await.unwrap().steps.pop().unwrap();
    let Link::On(vendor) = &app.connections()[0].link else { panic!("not connected") };
    for access in [Access::Background, Access::View] {
        let provider = vendor
            .providers(access)
            .into_iter()
            .find(|provider| provider.source() == delete.source)
            .unwrap();
        let intent = Intent { summary: String::new(), data: json!(null) };
        assert!(matches!(
            provider.act(&delete, &intent, &<_>::default()).await,
            WriteResult::Refused { .. }
        ));
    }
    rig.assert_untouched();
}

#[test]
fn a_configuration_error_names_its_line_and_quotes_nothing() {
    let mut rig = Rig::with(orphan);
    for line in [
        "hunter2 = 'x'",
        "client_secret = 'hunter2'",
        "read_only = 'hunter2'",
        "hunter2",
        "accept = ['hunter2*']",
    ] {
        rig.profile(line);
        rig.run(LIST).exits(1).says("config.toml: line 2").never_says("hunter2");
    }
    rig.write("config.toml", "[profiles.a]\n[profiles.b]\n");
    rig.run(LIST).exits(1).says("a, b");
    rig.run("list edgeworkers --profile c").exits(1).says("a, b");
    rig.run("list edgeworkers --config absent.toml").exits(1).says("absent.toml");
    assert!(rig.sandbox.requests().is_empty());
}

#[test]
fn a_write_answered_with_a_proxy_s_page_is_looked_for_and_then_sent_again() {
    let rig = Rig::with(staged);
    rig.sandbox.inject(Fault::on("POST", "*/deactivations").garbage());
    rig.sandbox.inject(Fault::on("DELETE", "*/ids/42").garbage().after_acting());
    rig.run(&format!("{DELETE} --timeout 20s")).exits(0).says("check any proxy");
    assert_eq!(rig.writes(), [DEACTIVATED, DEACTIVATED, DELETED]);
}
