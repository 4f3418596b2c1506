//! Tables for sign-off.

use unmoor::sandbox::Network::Production;

use crate::{edgeworkers::orphan, harness::Rig, traffic::HOUR};

fn records(csv: &str) -> Vec<std::collections::BTreeMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn findings_are_exported_with_all_that_an_owner_needs() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.traffic.edgeworker(42, Production, "2", 30 * HOUR, 17);
    });
    let found = records(&rig.run("findings --format csv").exits(0).stdout);
    let first = &found[0];
    assert_eq!(first["address"], "activation/edgeworker/42/production");
    assert_eq!([&first["traffic"], &first["hits"], &first["remedy"]], ["seen", "17", "deactivate"]);
    for column in ["evidence", "group", "activator", "since", "last_seen"] {
        assert!(!first[column].is_empty(), "{column}");
    }
    assert_eq!(found[1]["traffic"], "none-reported");
    let traffic = records(&rig.run("traffic edgeworker/42 --format csv").exits(0).stdout);
    assert_eq!([&traffic[1]["address"], &traffic[1]["count"]], ["edgeworker/42", "17"]);
    rig.run("findings --format csv --json").exits(2).says("--json and --format");
    let changes = records(&rig.run("changes edgeworker/42 --since 60d --format csv").stdout);
    assert_eq!([&changes[0]["address"], &changes[0]["action"]], ["edgeworker/42", "activate"]);
}

#[test]
fn no_name_becomes_a_formula_a_link_or_another_cell() {
    let names =
        ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", "a,\"b\"\n=1", "[x](y)|<b>"];
    let rig = Rig::with(|estate| {
        for (id, name) in (1..).zip(names) {
            estate.add_edgeworker(id, name).live(Production, "=2");
        }
    });
    for command in ["list edgeworkers", "list activations", "findings"] {
        let rows = records(&rig.run(&format!("{command} --format csv")).exits(0).stdout);
        assert_eq!(rows.len(), names.len());
        for part in rows.iter().flat_map(|row| row.values()).flat_map(|cell| cell.split(';')) {
            assert!(!part.trim_start().starts_with(['=', '+', '-', '@']), "{part}");
            assert!(!part.contains(char::is_control), "{part}");
        }
        let ran = rig.run(&format!("{command} --format markdown"));
        ran.exits(0).never_says("[x]").never_says("<b>");
        let bars = |line: &str| line.replace("\\\\", "").replace("\\|", "").matches('|').count();
        let lines: Vec<_> = ran.stdout.lines().map(bars).collect();
        assert_eq!(lines, vec![lines[0]; names.len() + 2]);
    }
}
