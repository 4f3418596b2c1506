//! `search`, on the command line and from the console's `:`.

use serde_json::json;
use unmoor::sandbox::{Fault, Network::Production, akamai::cloudlets::Family};

use crate::{
    console::driver::Driver,
    harness::{Rig, each},
};

fn estate() -> Rig {
    Rig::with(|estate| {
        let redirect = |from| json!([{ "type": "erMatchRule", "matchURL": from, "redirectURL": "/new", "statusCode": 301 }]);
        estate.property(1, "www").version(&[]).live_on_both();
        for (family, id, name) in [(Family::Shared, 7, "promos"), (Family::Legacy, 8, "old_promos")]
        {
            let mut policy = estate.policy(family, id, name);
            policy.version("", redirect("/retired")).version("", redirect("/sale"));
            policy.serving(1).live(Production, 2).version("", redirect("/draft"));
        }
        let zone = estate.zone("example.com");
        zone.set("eight.example.com", "A", 60, &["192.0.2.8"]);
        zone.set("eighty.example.com", "A", 60, &["192.0.2.80", "203.0.113.7"]);
        zone.set("six.example.com", "AAAA", 60, &["2001:db8:0:0:0:0:0:1"]);
        zone.set("spf.example.com", "TXT", 60, &["\"v=spf1 ip4:198.51.100.0/24 -all\""]);
    })
}

fn found(rig: &Rig, query: &str, member: &str) -> Vec<String> {
    let answer = rig.run(&format!("search {query} --json")).exits(0).json();
    each(&answer["matches"], member).into_iter().map(Into::into).collect()
}

#[test]
fn a_path_finds_the_rules_of_live_and_latest_versions() {
    let rig = estate();
    assert_eq!(found(&rig, "/SALE", "address"), ["cloudlet/legacy/8", "cloudlet/shared/7"]);
    assert_eq!(found(&rig, "/sale", "where"), ["version 2 (production), rule 1"; 2]);
    assert_eq!(found(&rig, "/draft", "where"), ["version 3 (not live), rule 1"; 2]);
    rig.run("search /retired").exits(0).says("Nothing matches.");
    rig.assert_untouched();
}

#[test]
fn an_address_matches_whole_or_by_network() {
    let rig = estate();
    for (query, hosts) in [
        ("192.0.2.8", &["eight"][..]),
        ("203.0.113.7", &["eighty"]),
        ("192.0.2.0/24", &["eight", "eighty"]),
        ("192.0.2.64/26", &["eighty"]),
        ("192.0.2.8:443", &["eight"]),
        ("92.0.2.8", &[]),
        ("2001:db8::1", &["six"]),
        ("198.51.100.9", &["spf"]),
    ] {
        let addresses = found(&rig, query, "address");
        let found: Vec<_> = addresses.iter().filter_map(|it| it.split(['/', '.']).nth(3)).collect();
        assert_eq!(found, hosts, "{query}");
    }
    rig.run("search 192.0.2.0/33").exits(2).says("is not a network");
}

#[test]
fn what_could_not_be_read_is_never_no_match() {
    let rig = estate();
    rig.sandbox.inject(Fault::on("GET", "*/recordsets").status(403).always());
    rig.run("search 203.0.113.7").exits(5).says("in what could be read").says("example.com");
}

#[tokio::test]
async fn the_console_searches_from_the_prompt_and_reads_once() {
    let rig = estate();
    let mut console = Driver::open(&rig, "runs").await;
    console.press(":/sale Enter").sees("old_promos").await.settle().await;
    let before = rig.sandbox.requests().len();
    console.press(":search Space 203.0.113.7 Enter").sees("eighty").await.settle().await;
    console.lacks("eight.");
    assert_eq!(rig.sandbox.requests().len(), before);
}
