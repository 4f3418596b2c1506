use unmoor::sandbox::Fault;

use super::*;

fn done(rig: &Rig, command: &str) -> String {
    rig.run(&format!("{command} {GO}")).exits(0);
    rig.last_run().0
}

#[test]
fn records_come_back_exactly_and_only_once() {
    let long = format!("\"{}\" \"Tail \\\" é\"", "a".repeat(255));
    let sets = [
        ("AKAMAICDN", Data::new(20, &[EDGE])),
        ("MX", Data::new(600, &["20 b.example.com", "10 A.example.com."])),
        ("TXT", Data::new(60, &[&long, "\"second\""])),
    ];
    let rig = rig(|estate| {
        for (kind, Data { ttl, rdata }) in &sets {
            zone(estate).set(
                "example.com",
                kind,
                *ttl,
                &Vec::from_iter(rdata.iter().map(String::as_str)),
            );
        }
    });
    let [cdn, mx, txt] =
        sets.each_ref().map(|(kind, _)| format!("record/example.com/example.com/{kind}"));
    let run = done(&rig, &format!("delete {cdn} {mx} {txt}"));
    done(&rig, &format!("restore {run} {mx}"));
    assert_eq!(live(&rig, "example.com", "TXT"), None);
    done(&rig, &format!("restore {run}"));
    for (kind, data) in sets {
        assert_eq!(live(&rig, "example.com", kind), Some(data));
    }
    let before = writes(&rig);
    done(&rig, &format!("restore {run}"));
    assert_eq!(writes(&rig), before);
}

#[test]
fn a_swap_is_reversed_in_one_change_unless_there_is_newer_work() {
    let rig = rig(|_| {});
    let run = done(&rig, &swap(""));
    rig.sandbox.edit(|estate| _ = zone(estate).set(WWW, "CNAME", 300, &["newer.example.com."]));
    rig.run(&format!("restore {run} {GO}")).exits(3).says("newer.example.com");
    rig.sandbox.edit(|estate| _ = zone(estate).set(WWW, "CNAME", 300, &[EDGE]));
    done(&rig, &format!("restore {run}"));
    assert_eq!(writes(&rig)[4..], ["open", "DELETE CNAME", "ADD A", "submit"]);
    assert_eq!(live(&rig, WWW, "A"), Some(Data::new(300, &["192.0.2.1", "192.0.2.2"])));
}

#[test]
fn a_zone_comes_back_with_its_records_and_alias_though_replies_are_lost() {
    let rig = rig(|estate| estate.alias_zone("example.net", "example.com"));
    let run = done(&rig, "delete zone/example.com zone/example.net");
    for path in ["/config-dns/v2/zones", LISTS, SUBMIT, "*/zones/example.com/recordsets"] {
        rig.sandbox.inject(Fault::on("POST", path).after_acting().disconnect());
    }
    done(&rig, &format!("restore {run}"));
    assert_eq!(rig.sandbox.edit(|estate| estate.dns.zones.len()), 2);
    assert!(live(&rig, "example.com", "SOA").is_some());
    assert_eq!(live(&rig, "api.example.com", "A"), Some(Data::new(60, &["192.0.2.3"])));
    done(&rig, &format!("restore {run}"));
    assert_eq!(writes(&rig).len(), 2 + 5);

    rig.sandbox.edit(|estate| _ = zone(estate).remove(WWW, "A"));
    rig.run(&format!("restore {run} {GO}")).exits(3).says("exists again and differs");
}

#[test]
fn a_zone_comes_back_whether_or_not_its_first_diff_shows_the_apex() {
    for shows in [true, false] {
        let rig = rig(|estate| estate.dns.quirks.first_diff_shows_apex = shows);
        let run = done(&rig, "delete zone/example.com");
        done(&rig, &format!("restore {run}"));
        assert!(live(&rig, "example.com", "SOA").is_some() && !has_list(&rig));
        assert_eq!(live(&rig, "api.example.com", "A"), Some(Data::new(60, &["192.0.2.3"])));
    }
}
