//! One pace for all of Akamai, the ban, and who goes first.

use std::time::{Duration, Instant};

use serde_json::json;
use unmoor::sandbox::{Estate, Fault, Network::Staging, Recorded, Reply, Sandbox};

use crate::{
    console::driver::Driver,
    edgeworkers::{DELETE, staged},
    harness::{Ran, Rig},
};

const LIST: &str = "list edgeworkers";

/// At the default pace, which the rig's environment otherwise lifts.
pub fn paced(workers: u64, time_scale: f64) -> Rig {
    let mut rig = Rig::on(Sandbox::start(Estate::with_edgeworkers(workers as _)).unwrap());
    rig.unset("AKAMAI_REQUEST_LIMIT");
    rig.set("UNMOOR_TIME_SCALE", time_scale);
    rig
}

fn ban() -> Reply {
    Reply::of_problem(400, &json!({ "detail": "WAF deny rule IPBLOCK-PENALTY-BOX" }))
}

fn is_ban(seen: &Recorded) -> bool {
    seen.reply.as_ref().is_some_and(|it| it.json()["detail"].to_string().contains("IPBLOCK"))
}

fn to_akamai(rig: &Rig) -> Vec<Recorded> {
    rig.sandbox.requests().into_iter().filter(|seen| !seen.is("*", "/api*")).collect()
}

#[track_caller]
fn assert_spaced(requests: &[Recorded], since: Instant, interval: Duration) {
    assert!(requests.len() >= 8, "only {} requests", requests.len());
    for (earlier, seen) in (0u32..).zip(requests) {
        assert!(seen.arrived - since >= interval * earlier.saturating_sub(1), "{seen} is early");
    }
}

#[test]
fn all_apis_and_all_of_a_user_s_processes_share_five_requests_a_second() {
    let rig = paced(8, 0.1);
    let began = Instant::now();
    let commands = [LIST, "list edgeworkers --state-dir other", "list properties", "list zones"];
    for child in commands.map(|line| rig.spawn(line)) {
        Ran::of(child).exits(0);
    }
    assert_spaced(&to_akamai(&rig), began, Duration::from_millis(20));
}

#[test]
fn the_profile_s_limit_beats_the_variable_which_beats_the_edgerc() {
    // Each source in turn sets the lowest limit, and only the one that counts is that slow.
    for (edgerc, variable, profile) in [(1, None, None), (0, Some(1), None), (0, Some(0), Some(1))]
    {
        let mut rig = paced(4, 0.04);
        let section = rig.sandbox.credentials().edgerc("default", &rig.sandbox.host());
        rig.write("edgerc", format!("{section}request_limit = {edgerc}\n"));
        if let Some(limit) = variable {
            rig.set("AKAMAI_REQUEST_LIMIT", limit);
        }
        if let Some(limit) = profile {
            rig.profile(&format!("akamai = {{ request_limit = {limit} }}"));
        }
        let began = Instant::now();
        rig.run(LIST).exits(0);
        assert_spaced(&to_akamai(&rig), began, Duration::from_millis(40));
    }
}

#[test]
fn a_limit_that_is_no_rate_is_refused_before_anything_is_sent() {
    for wrong in ["-1", "nan", "inf", "1e-300", "'fast'"] {
        let mut rig = paced(1, 1.0);
        rig.set("AKAMAI_REQUEST_LIMIT", wrong);
        rig.run(LIST).exits(2).says("AKAMAI_REQUEST_LIMIT").says("0 for no limit");
        rig.profile(&format!("akamai = {{ request_limit = {wrong} }}"));
        rig.run(LIST).exits(1).says("config.toml: line 2");
        assert!(rig.sandbox.requests().is_empty());
    }
}

#[test]
fn a_ban_silences_every_process_for_ten_minutes_and_halves_the_pace() {
    let mut rig = paced(4, 0.004);
    rig.set("AKAMAI_REQUEST_LIMIT", "0.2");
    rig.sandbox.inject(Fault::on("GET", "*").answer(ban()));
    rig.unset("F5XC_API_URL");
    rig.unset("F5XC_API_TOKEN");
    // It gives up at once, and leaves the ban behind for the next process.
    rig.run("doctor").says("blocked this address for sending too fast");
    rig.run(LIST).exits(0);
    let requests = to_akamai(&rig);
    let over = requests[0].arrived + Duration::from_millis(2400);
    assert!(requests[1].arrived >= over);
    assert_spaced(&requests[1..], over, Duration::from_millis(40));
}

#[test]
fn a_ban_that_names_its_time_lasts_that_long_and_doubles_no_write() {
    let mut rig = Rig::with(staged);
    rig.replies_beyond_spec = true;
    rig.sandbox.inject(Fault::on("POST", "*").answer(ban().with_header("Retry-After", 1)));
    rig.run(DELETE).exits(0).says("blocked this address for sending too fast");
    let requests = rig.sandbox.requests();
    let banned = requests.iter().position(|seen| seen.injected).unwrap();
    assert!(requests[banned + 1].arrived - requests[banned].arrived >= Duration::from_secs(1));
    let statuses: Vec<_> = rig.sandbox.writes().iter().map(Recorded::status).collect();
    assert_eq!(statuses, [Some(400), Some(201), Some(204)]);
}

#[test]
fn a_damaged_or_unwritable_pace_file_costs_only_the_sharing() {
    let mut rig = paced(4, 0.05);
    rig.set("XDG_STATE_HOME", rig.path("user").display());
    let file = format!("user/unmoor/pace/{}", rig.sandbox.host());
    for content in [&b""[..], b"{\"buckets\":", b"\xff\0", b"[]"] {
        rig.write(&file, content);
        rig.run(LIST).exits(0);
    }
    rig.write("a-file", "");
    rig.set("XDG_STATE_HOME", rig.path("a-file").display());
    let before = to_akamai(&rig).len();
    let began = Instant::now();
    rig.run("list edgeworkers --state-dir a-file").exits(0);
    assert_spaced(&to_akamai(&rig)[before..], began, Duration::from_millis(10));
}

#[test]
fn a_rollback_s_plan_overtakes_another_process_s_scan() {
    let mut rig = paced(100, 1.0);
    rig.sandbox.edit(|estate| {
        estate.add_edgeworker(4242, "broken").live(Staging, "1").live(Staging, "2");
    });
    let mut scan = rig.spawn(LIST);
    rig.wait_for(3, "GET", "*");
    let colleague = rig.sandbox.colleague();
    rig.write("colleague", colleague.edgerc("default", &rig.sandbox.host()));
    rig.set("AKAMAI_EDGERC", rig.path("colleague").display());
    let planned = rig.run("rollback edgeworker/4242 --network staging --dry-run");
    scan.kill().unwrap();
    scan.wait().unwrap();
    planned.exits(0);

    let is_plan =
        |seen: &Recorded| seen.header("authorization").unwrap().contains(&colleague.client_token);
    let order: Vec<_> = to_akamai(&rig).iter().map(is_plan).skip_while(|it| !it).collect();
    let last = order.iter().rposition(|it| *it).unwrap();
    let scans = order[..last].iter().filter(|it| !**it).count();
    assert!(scans < last / 3, "{order:?}");
}

#[tokio::test]
async fn the_console_shows_how_much_of_a_scan_is_left_and_why_a_ban_stops_it() {
    let rig = paced(100, 1.0);
    let mut console = Driver::starting(&rig, <_>::default(), "edgeworkers");
    console.sees("Reading akamai: ").await.shows("+ left, about ");
    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/*").waf_burst());
    console.sees("blocked this address for sending too fast; at half pace in 9m").await;
    console.sees("cool-down: akamai 9m").await;
}

#[test]
fn the_harsh_sandbox_bans_a_client_without_a_limit() {
    let mut rig = paced(40, 1.0);
    rig.sandbox.edit(|estate| estate.make_harsh(100.0));
    rig.set("AKAMAI_REQUEST_LIMIT", 0);
    rig.replies_beyond_spec = true;
    let mut scan = rig.spawn(LIST);
    let banned = rig.sandbox.wait_for(|seen| seen.iter().any(is_ban));
    scan.kill().unwrap();
    scan.wait().unwrap();
    banned.unwrap();
}

#[tokio::test]
#[ignore = "takes about a minute, at a tenth of real time"]
async fn the_console_does_three_jobs_on_a_harsh_account_without_a_ban_or_a_429() {
    const TIME_SCALE: f64 = 0.1;
    let mut rig = Rig::with(|estate| {
        crate::properties::holding(estate);
        crate::properties::www(estate).hostname("www.example.com", "www.example.com.edgekey.net");
        estate.add_edgeworker(43, "leftover").live(Staging, "1");
        estate.zone("example.com").set("shop.example.com", "A", 300, &["192.0.2.2"]);
        estate.make_harsh(TIME_SCALE);
    });
    rig.set("UNMOOR_TIME_SCALE", TIME_SCALE);
    rig.profile("notify = ['ops@example.com']");
    // The specification lacks the separate rights to delete.
    rig.replies_beyond_spec = true;

    let mut console = Driver::open(&rig, "findings").await;
    console.sees("orphaned-activation").await.shows("leftover");

    console.press(": edgeworkers Enter").settle().await.press("/ worker-42 Enter Ctrl-D");
    console.sees("Blocked").await.press("Enter Space").sees("Enter go on").await;
    console.press("Enter Enter worker-42 Enter").sees("Verified gone").await;
    assert!(!crate::edgeworkers::exists(&rig, 42));

    console.press("Esc : records Enter").settle().await.press("/ 192.0.2.2 Enter Ctrl-E");
    console.press("Ctrl-U CNAME Tab edge.example.com Enter");
    console.confirm("shop.example.com").await.sees("✓ done").await;
    assert!(crate::dns::live(&rig, "shop.example.com", "CNAME").is_some());

    for seen in rig.sandbox.requests() {
        assert!(seen.status() != Some(429) && !is_ban(&seen), "{seen}");
    }
}
