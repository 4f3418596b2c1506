use serde_json::json;
use unmoor::sandbox::{Fault, Reply, akamai::dns::ZoneType};

use super::*;
use crate::{caller::Caller, harness::each};

const SWAP: [&str; 4] = ["open", "DELETE A", "ADD CNAME", "submit"];

#[tokio::test]
async fn the_name_is_in_every_version_that_a_swap_makes() {
    for collisions_at_staging in [true, false] {
        let rig = rig(|estate| {
            zone(estate).fill(2_000);
            estate.dns.quirks.collisions_at_staging = collisions_at_staging;
        });
        rig.run(&swap(&format!("{GO} --reason INC-1"))).exits(0);
        assert_swapped(&rig);
        assert_eq!(writes(&rig), SWAP);
        assert_eq!(rig.sandbox.writes()[3].parameter("comment"), None);
        rig.run(&format!("replace {WWW_CNAME} --type a --rdata 192.0.2.8 192.0.2.9 --ttl 60 {GO}"))
            .exits(0);
        assert_eq!(live(&rig, WWW, "A"), Some(Data::new(60, &["192.0.2.8", "192.0.2.9"])));
        let mut lists = rig.sandbox.requests();
        lists.retain(|seen| seen.is("GET", "*/recordsets"));
        assert!(lists.iter().all(|seen| seen.parameter("search").is_some()));

        let (caller, versions) =
            (Caller::new(&rig.sandbox), "/config-dns/v2/zones/example.com/versions");
        let read =
            async |target: &str| caller.send("GET", target, "", Vec::new()).await.unwrap().json();
        let mut newest_first = Vec::new();
        for id in each(&read(versions).await["versions"], "versionId") {
            let sets = read(&format!("{versions}/{id}/recordsets?search={WWW}")).await;
            newest_first.push(each(&sets["recordsets"], "type").join(" "));
        }
        assert_eq!(newest_first, ["A", "CNAME", "A", "A", "A", "", ""]);
    }
}

#[test]
fn a_refused_swap_says_so_and_leaves_the_zone_unchanged() {
    for (collisions_at_staging, collision_status) in [(true, 400), (false, 422)] {
        let rig = rig(|estate| {
            let quirks = &mut estate.dns.quirks;
            quirks.refuses_swap = true;
            (quirks.collisions_at_staging, quirks.collision_status) =
                (collisions_at_staging, collision_status);
        });
        rig.run(&swap(GO)).exits(7).says("will not make this swap").says("the zone is unchanged");
        assert_eq!(
            writes(&rig),
            [&SWAP[..if collisions_at_staging { 3 } else { 4 }], &["discard"]].concat()
        );
        assert_eq!(live(&rig, WWW, "A").unwrap().rdata.len(), 2);
        assert!(!has_list(&rig));
    }
}

#[test]
fn new_data_for_the_same_type_is_one_edit_and_the_same_data_none() {
    let rig = rig(|_| {});
    rig.run(&format!("replace {WWW_A} --type A --rdata 192.0.2.2 --rdata 192.0.2.1 {GO}")).exits(0);
    rig.assert_untouched();
    rig.run(&format!("replace {WWW_A} --type A --rdata 192.0.2.2 --ttl 30 {GO}")).exits(0);
    assert_eq!(writes(&rig), ["open", "EDIT A", "submit"]);
    assert_eq!(live(&rig, WWW, "A"), Some(Data::new(30, &["192.0.2.2"])));
}

#[test]
fn another_type_blocks_a_cname_unless_it_is_a_target_or_akamaicdn() {
    let rig = rig(|estate| {
        _ = zone(estate).set(WWW, "AAAA", 300, &["2001:db8::1"]).set(WWW, "AKAMAICDN", 20, &[EDGE])
    });
    let other = "record/example.com/www.example.com/AAAA";
    rig.run(&swap(&format!("{GO} --detach --accept '*'"))).exits(3).says(other);
    rig.assert_untouched();
    rig.run(&format!("replace {WWW_A} {other} --type CNAME --rdata {EDGE} {GO}")).exits(0);
    assert_eq!(writes(&rig), ["open", "DELETE A", "DELETE AAAA", "ADD CNAME", "submit"]);
    assert!(live(&rig, WWW, "AKAMAICDN").is_some());
}

#[test]
fn what_would_fail_later_fails_at_planning() {
    let rig = rig(|estate| {
        zone(estate).set("example.com", "A", 300, &["192.0.2.4"]);
        let secondary = estate.zone("example.org").set("www.example.org", "A", 300, &["192.0.2.5"]);
        secondary.kind =
            ZoneType::Secondary { masters: vec!["192.0.2.53".into()], tsig_secret: None };
    });
    let apex = "record/example.com/example.com";
    for (command, words) in [
        (format!("replace {WWW_A} --type A --rdata 192.0.2"), "not an IPv4 address"),
        (
            format!("replace {WWW_A} --type CNAME --rdata a.example.com b.example.com"),
            "exactly one target",
        ),
        (format!("replace {WWW_A} --type CNAME --rdata {WWW}."), "for itself"),
        (format!("replace {WWW_A} --type CNAM --rdata {EDGE}"), "not a record type"),
        (format!("replace {WWW_A} --type AKAMAICDN --rdata {EDGE} --ttl 300"), "must be 20"),
        (
            format!(
                "replace {WWW_A} record/example.com/api.example.com/A --type A --rdata 192.0.2.9"
            ),
            "another name",
        ),
        (format!("replace {apex}/A --type CNAME --rdata {EDGE}"), "apex"),
        (format!("delete {apex}/SOA"), "part of the zone itself"),
        (format!("delete {WWW_A} {apex}/ns"), "part of the zone itself"),
        ("delete record/example.org/www.example.org/A".into(), "read-only"),
    ] {
        rig.run(&format!("{command} {GO}")).exits(3).says(words);
    }
    rig.run(&swap("--yes")).exits(3).says("--allow-production");
    rig.assert_untouched();
}

#[test]
fn all_deletes_in_a_zone_share_one_list() {
    let rig = rig(|estate| {
        zone(estate).set("*.example.com", "TXT", 60, &["\"Wild\""]).set(
            "_sip._tcp.example.com",
            "SRV",
            60,
            &["0 0 1 ."],
        );
    });
    let targets =
        "'record/Example.com./*.EXAMPLE.com./txt' record/example.com/_sip._tcp.example.com/SRV";
    let events = rig.run(&format!("delete {targets} {WWW_A} {GO} --json")).exits(0).events();
    assert_eq!(writes(&rig), ["open", "DELETE TXT", "DELETE SRV", "DELETE A", "submit"]);
    assert_eq!(events.last().unwrap()["gone"].as_array().unwrap().len(), 3);
    assert!(
        written(&rig, true)
            .contains(r#"{"name":"*.example.com","type":"TXT","ttl":60,"rdata":["\"Wild\""]}"#)
    );
}

#[test]
fn a_lost_reply_to_any_write_doubles_nothing() {
    for (path, skip) in [(LISTS, 0), (STAGE, 0), (STAGE, 1), (SUBMIT, 0)] {
        for took_effect in [true, false] {
            let rig = rig(|_| {});
            let fault = Fault::on("POST", path).skip(skip);
            rig.sandbox.inject(if took_effect {
                fault.after_acting().disconnect()
            } else {
                fault.status(500)
            });
            rig.run(&swap(GO)).exits(0);
            assert_swapped(&rig);
            assert_eq!(writes(&rig).len(), if took_effect { 4 } else { 5 }, "{path}");
        }
    }
}

#[test]
fn a_killed_run_resumes_in_its_own_list() {
    let rig = rig(|_| {});
    rig.sandbox.inject(Fault::on("POST", STAGE).after_acting().hang());
    let mut child = rig.spawn(&swap(GO));
    rig.wait_for(1, "POST", STAGE);
    child.kill().unwrap();
    child.wait().unwrap();
    rig.resume("").exits(0);
    assert_swapped(&rig);
    assert_eq!(writes(&rig), SWAP);
}

#[test]
fn a_concurrent_modification_is_retried() {
    let rig = rig(|_| {});
    let kind = "https://problems.luna.akamaiapis.net/authoritative-dns/concurrentZoneModification";
    let busy = Reply::of_problem(409, &json!({"type": kind, "title": "Concurrent modification"}));
    rig.sandbox.inject(Fault::on("POST", SUBMIT).times(2).answer(busy));
    rig.run(&swap(GO)).exits(0);
    assert_swapped(&rig);
    assert_eq!(writes(&rig), [&SWAP[..], &["submit"; 2]].concat());
}

#[test]
fn a_swap_is_not_done_until_the_zone_serves_it() {
    let rig = rig(Estate::freeze);
    rig.run(&swap(&format!("{GO} --timeout 300ms"))).exits(4);
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(0);
    assert_eq!(writes(&rig), SWAP);
}

#[test]
fn a_rule_on_a_record_spares_its_neighbours_and_stops_its_zone() {
    let mut rig = rig(|_| {});
    rig.profile(r#"protect = ["record/example.com./WWW.example.com./*"]"#);
    let refused = rig.run(&swap(&format!("{GO} --json"))).exits(3).json();
    assert_eq!(each(&refused["blockers"], "address"), [WWW_A]);
    rig.run(&format!("delete zone/example.com {GO}")).exits(3).says("is protected");
    rig.assert_untouched();
    rig.run(&format!("delete record/example.com/api.example.com/A {GO}")).exits(0);
    assert_eq!(live(&rig, "api.example.com", "A"), None);
}

#[test]
fn a_cname_that_leads_back_to_its_own_name_is_refused() {
    let rig = rig(|estate| _ = zone(estate).set("*.preview.example.com", "CNAME", 60, &[WWW]));
    rig.run(&format!("replace {WWW_A} --type CNAME --rdata a.preview.example.com. --dry-run"))
        .exits(3)
        .says("leads back to");
}
