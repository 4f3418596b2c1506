//! Owners on show, and what a run tells Terraform.

use std::process::Command;

use super::*;
use crate::{
    edgeworkers::{DELETE, orphan},
    harness::each,
};

fn raw_state(module: &str, resource_type: &str, instances: &[(Value, Value)]) -> String {
    let instances: Vec<_> = instances
        .iter()
        .map(|(key, values)| json!({ "index_key": key, "attributes": values }))
        .collect();
    let resource = json!({ "module": module, "mode": "managed", "type": resource_type, "name": "r", "instances": instances });
    json!({ "version": 4, "resources": [resource] }).to_string()
}

#[test]
fn deleting_a_managed_record_gives_a_notice_before_and_the_exact_command_after() {
    let rig = Rig::with(|estate| {
        _ = estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1"])
    });
    let instance = (json!("it's \"www\""), record("", "A", "192.0.2.1").1);
    rig.write(
        "dns.tfstate",
        raw_state("module.zone[\"example.com\"]", "akamai_dns_record", &[instance]),
    );
    let delete = format!("delete {WWW}/A --tfstate dns.tfstate");
    let planned = rig.run(&format!("{delete} --out plan.json --json")).exits(0).json();
    assert_eq!(planned["cautions"], json!([]));
    assert!(planned["notices"].to_string().contains("next apply may undo"));

    let before = std::fs::read(rig.path("dns.tfstate")).unwrap();
    let command =
        r#"terraform state rm 'module.zone["example.com"].akamai_dns_record.r["it'\''s \"www\""]'"#;
    rig.run("apply plan.json --yes --allow-production")
        .exits(0)
        .says(command)
        .says("configuration must change");
    rig.run(&format!("report {}", rig.last_run().0)).exits(0).says(command);
    assert_eq!(std::fs::read(rig.path("dns.tfstate")).unwrap(), before);
}

#[test]
fn every_owner_of_a_record_is_shown_and_every_value_that_goes() {
    let rig = Rig::with(|estate| {
        _ = estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1", "192.0.2.2"])
    });
    rig.write("states/a.tfstate", state(&[record("akamai_dns_record.one", "A", "192.0.2.1")]));
    rig.write("states/team/b.json", state(&[record("akamai_dns_record.two", "A", "192.0.2.2")]));
    let shown = rig.run(&format!("show {WWW}/A --tfstate states --json")).exits(0).json();
    assert_eq!(
        each(&shown["owners"], "resource"),
        ["akamai_dns_record.one", "akamai_dns_record.two"]
    );
    assert_eq!(each(&shown["owners"], "file"), ["states/a.tfstate", "states/team/b.json"]);
    rig.run("list records zone/example.com --tfstate states")
        .exits(0)
        .says("OWNER")
        .says("akamai_dns_record.two");
    rig.run("trace www.example.com --tfstate states")
        .says("akamai_dns_record.one in states/a.tfstate");
    let ran = rig.run(&format!("delete {WWW}/A --tfstate states --yes --allow-production"));
    ran.exits(0)
        .says("192.0.2.1")
        .says("192.0.2.2")
        .says("rm 'akamai_dns_record.one'")
        .says("rm 'akamai_dns_record.two'");
}

fn managed_zone() -> Rig {
    let rig = Rig::with(|estate| {
        let zone = estate.zone("example.com");
        zone.set("www.example.com", "A", 60, &["192.0.2.1"]);
        zone.set("www.example.com", "AAAA", 60, &["2001:db8::1"]);
    });
    let zone = ("akamai_dns_zone.main", json!({ "zone": "example.com" }));
    rig.write("state.json", state(&[zone, record("akamai_dns_record.www", "A", "192.0.2.1")]));
    rig
}

#[test]
fn deleting_several_records_leaves_their_zone_in_the_state() {
    let rig = managed_zone();
    rig.run(&format!("delete {WWW}/A {WWW}/AAAA --tfstate state.json --yes --allow-production"))
        .exits(0)
        .says("rm 'akamai_dns_record.www'")
        .never_says("akamai_dns_zone");
}

#[test]
fn deleting_a_zone_takes_its_records_out_of_the_state_too() {
    let rig = managed_zone();
    rig.run("delete zone/example.com --tfstate state.json --yes --allow-production")
        .exits(0)
        .says("rm 'akamai_dns_zone.main'")
        .says("rm 'akamai_dns_record.www'")
        .never_says("Make the same change");
}

#[test]
fn a_delete_voids_the_activations_too_and_a_restore_offers_import_blocks() {
    let rig = Rig::with(orphan);
    rig.write("state.json", state(&[edgeworker(), edgeworker_activation("STAGING", "3")]));
    let ran = rig.run(&format!("{DELETE} --tfstate state.json"));
    ran.exits(0).says("rm 'akamai_edgeworker.geo'").says("rm 'akamai_edgeworkers_activation.geo'");
    let ran = rig.run(&format!("restore {} --yes --allow-production", rig.last_run().0));
    let listed = rig.run("list edgeworkers --json").json();
    let id = each(&listed["items"], "address")[0].trim_start_matches("edgeworker/").to_owned();
    ran.exits(0)
        .says("to = akamai_edgeworker.geo")
        .says(&format!("id = \"{id}\""))
        .says(&format!("id = \"{id}:STAGING\""));
}

#[test]
fn deleting_a_deposed_object_never_has_its_successor_forgotten() {
    let rig = Rig::with(orphan);
    let instances = json!([
        { "attributes": { "edgeworker_id": 43 } },
        { "deposed": "0a1b2c3d", "attributes": { "edgeworker_id": 42 } },
    ]);
    let resource = json!({ "mode": "managed", "type": "akamai_edgeworker", "name": "geo", "instances": instances });
    rig.write("state.json", json!({ "version": 4, "resources": [resource] }).to_string());
    rig.run(&format!("{DELETE} --tfstate state.json"))
        .exits(0)
        .says("Leave akamai_edgeworker.geo (deposed)")
        .never_says("terraform state rm");
}

/// Every key that Terraform itself put in a state is removed by the command that we print for it.
#[test]
#[ignore = "needs OpenTofu on PATH"]
fn the_quoting_satisfies_real_opentofu() {
    let keys = [
        "plain",
        "a.b#c",
        "it's",
        "\"quoted\"",
        "back\\slash",
        "${x}",
        "%{y}",
        "é 日本",
        "$HOME `id`",
        "two\nlines",
        "0",
    ];
    let rig = Rig::with(|estate| {
        (1..=keys.len() as u64).for_each(|id| _ = estate.add_edgeworker(id, "w"))
    });
    rig.write("keys.json", json!(keys).to_string());
    rig.write(
        "main.tf",
        r#"resource "terraform_data" "r" { for_each = toset(jsondecode(file("keys.json"))) }"#,
    );
    let shell = |script: &str| {
        let output = Command::new("sh")
            .args(["-ec", script])
            .current_dir(rig.path(""))
            .env("HOME", rig.path("home"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    shell("tofu init -input=false && tofu apply -auto-approve -input=false");
    let real: Value = serde_json::from_str(&shell("tofu state pull")).unwrap();
    let instances = real["resources"][0]["instances"].as_array().unwrap().iter().zip(1..);
    let instances: Vec<_> = instances
        .map(|(it, id)| (it["index_key"].clone(), json!({ "edgeworker_id": id })))
        .collect();
    assert_eq!(instances.len(), keys.len());
    rig.write("ours.json", raw_state("", "akamai_edgeworker", &instances));

    let targets: Vec<_> = (1..=keys.len()).map(|id| format!("edgeworker/{id}")).collect();
    let ran = rig.run(&format!("delete {} --yes --tfstate ours.json", targets.join(" ")));
    let commands = ran
        .exits(0)
        .stdout
        .lines()
        .filter_map(|line| line.trim().strip_prefix("terraform state rm "));
    commands.for_each(|word| {
        _ = shell(&format!("tofu state rm {}", word.replace("akamai_edgeworker", "terraform_data")))
    });
    assert_eq!(shell("tofu state list"), "");
}
