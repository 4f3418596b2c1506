//! `report`.

use serde_json::json;
use unmoor::sandbox::Network::Staging;

use crate::harness::{Rig, each};

#[test]
fn a_report_has_what_the_ticket_needs_and_needs_no_credentials() {
    let name = "geo | <b>`x`</b>\n# hi";
    let mut rig =
        Rig::with(|estate| _ = estate.add_edgeworker(42, name).live(Staging, "3").limited_access());
    rig.run(
        "delete edgeworker/42 --yes --reason INC-7 --accept 'gap:denied:*' --hold-before delete",
    )
    .exits(4);
    rig.set("USER", "oncall");
    rig.resume("").exits(0);
    let (id, _) = rig.last_run();
    rig.variables.retain(|(name, _)| ["HOME", "UNMOOR_STATE_DIR"].contains(&name.as_str()));

    let report = rig.run(&format!("report {id} --json")).exits(0).json();
    assert_eq!(
        [&report["by"], &report["resumed_by"][0], &report["reason"], &report["state"]],
        ["operator", "oncall", "INC-7", "done"]
    );
    assert_eq!(each(&report["cautions"], "id"), ["gap:denied:edgeworker/42:properties"]);
    assert_eq!(
        (&report["steps"][1]["operations"], &report["gone"]),
        (&json!(["1"]), &json!(["edgeworker/42"]))
    );
    assert!(
        report["steps"][1]["started_at"].is_string()
            && report["identities"][0]["account"].is_string()
    );

    let markdown = rig.run(&format!("report {id}"));
    markdown
        .exits(0)
        .says(&format!("    unmoor restore {id}"))
        .says("## Verified gone")
        .never_says("<b>")
        .never_says("\n# hi");
    let rows: Vec<_> = markdown.stdout.lines().filter(|line| line.starts_with('|')).collect();
    assert_eq!(rows.len(), 2 + 3);
    assert!(rows.iter().all(|row| row.replace("\\|", "").matches('|').count() == 7));
}
