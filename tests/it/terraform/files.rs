//! What is read as a state or a plan, and what is refused.

use std::{io::Write, process::Stdio};

use super::*;
use crate::harness::{Ran, each};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/terraform/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

#[test]
fn bad_input_is_never_no_resources() {
    let rig = Rig::with(|_| {});
    let whole = fixture("state-v4.tfstate");
    let deep = format!(
        r#"{{"version":4,"resources":[],"configuration":{}"#,
        r#"{"root_module":{"resources":[{"expressions":"#.to_owned() + &"[".repeat(200)
    );
    for (content, cause) in [
        (fixture("opentofu-encrypted.tfstate"), "encrypted"),
        (b"PK\x03\x04\x14\x00".into(), "binary plan"),
        (fixture("plan-stream.jsonl"), "log stream"),
        (br#"{"version":3,"backend":{"type":"s3"}}"#.into(), "backend settings"),
        (br#"{"version":3,"modules":[]}"#.into(), "before Terraform 0.12"),
        (br#"{"version":4,"resources":"hunter2"}"#.into(), "not laid out"),
        (b"{}".into(), "neither"),
        (b" \n".into(), "empty"),
        (whole[..whole.len() / 2].into(), "truncated"),
        ([whole.clone(), whole.clone()].concat(), "something follows"),
        (deep.into(), "128 levels"),
    ] {
        rig.write("bad", content);
        rig.run("findings --tfstate bad")
            .exits(1)
            .says(cause)
            .says("terraform state pull")
            .never_says("hunter2");
        rig.run("check bad").exits(1).says(cause).says("terraform show -json");
    }
    rig.write("bad", whole);
    rig.run("check bad").exits(1).says("a state, not a plan");
    rig.write("bad", fixture("show-plan.json"));
    rig.run("list edgeworkers --tfstate bad").exits(1).says("a plan, not a state");
    rig.run("check bad").exits(0);
    rig.write("folder/notes.txt", "");
    rig.run("findings --tfstate folder").exits(1).says("holds no");

    std::fs::File::create(rig.path("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    rig.run("findings --tfstate huge").exits(1).says("1 GiB");
    rig.write("empty", fixture("show-empty.json"));
    rig.run("findings --tfstate empty").exits(0).says("empty state");
}

#[test]
fn a_state_reads_the_same_however_it_was_saved_or_piped() {
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo"));
    let attributes = json!({ "edgeworker_id": 42, "token": "hunter2" });
    let resource = |mode| json!({ "instances": [{ "index_key": "é", "attributes": attributes }], "mode": mode, "name": "geo", "type": "akamai_edgeworker" });
    let text = format!(
        "\u{feff}{:#}",
        json!({ "resources": [resource("data"), resource("managed")], "version": 4 })
    )
    .replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    for content in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        rig.write("state.json", &content);
        let mut piped = rig
            .command("show edgeworker/42 --json --tfstate -")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        piped.stdin.take().unwrap().write_all(&content).unwrap();
        for ran in [Ran::of(piped), rig.run("show edgeworker/42 --json --tfstate state.json")] {
            assert_eq!(
                each(&ran.exits(0).never_says("hunter2").json()["owners"], "resource"),
                ["akamai_edgeworker.geo[\"é\"]"]
            );
        }
    }
}

#[test]
fn every_resource_type_is_matched_to_its_object() {
    let rig = Rig::with(|_| {});
    let wrapped = json!({ "manifest": { "value": shoot().1["manifest"], "type": [] } });
    let resources = [
        ("akamai_cloudlets_policy.a", json!({ "id": "1", "cloudlet_id": 9 })),
        (
            "akamai_cloudlets_policy_activation.a",
            json!({ "policy_id": 2, "network": "prod", "is_shared": true }),
        ),
        ("akamai_dns_zone.a", json!({ "zone": "Example.com." })),
        ("akamai_property_bootstrap.a", json!({ "id": "prp_3" })),
        (
            "gardener_shoot.a",
            json!({ "metadata": [{ "namespace": "garden-shop", "name": "new" }] }),
        ),
        ("kubernetes_manifest.a", wrapped),
        (
            "kubernetes_manifest.secret",
            json!({ "manifest": { "kind": "Secret", "metadata": { "name": "x" } } }),
        ),
        ("volterra_active_service_policies.a", json!({ "namespace": "shop" })),
    ];
    rig.write("state.json", state(&resources));
    let flags = unmoor::app::Flags { tfstate: vec![rig.path("state.json")], ..Default::default() };
    let owners = rig.app(flags).owners().unwrap();
    let objects: Vec<_> = owners.all().iter().map(|owner| owner.object.as_str()).collect();
    let expected = [
        "activation/cloudlet/shared/2/production",
        "cloudlet/legacy/1",
        "namespace-policies/shop",
        "property/prp_3",
        "shoot/garden-shop/new",
        "shoot/garden-shop/old",
        "zone/example.com",
    ];
    assert_eq!(objects, expected);
}

#[test]
fn a_folder_may_hold_anything_but_a_damaged_state() {
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo"));
    rig.write("repo/infra/state.json", state(&[edgeworker()]));
    let plan = fixture("show-plan.json");
    for (name, content) in [
        ("tsconfig.json", &b"{\n  // Comments are allowed here.\n  \"strict\": true,\n}"[..]),
        ("vercel.json", br#"{"version": 2}"#),
        ("template.json", br#"{"resources": [{"type": 1}], "values": 3}"#),
        ("meta.json", br#"{"name": "x", "lineage": "dbt", "a": 1}"#),
        ("bag.json", br#"{"id": "x", "password": {"encrypted_data": "eA=="}}"#),
        ("empty.json", b""),
        ("lines.json", b"{}\n{}\n"),
        ("binary.json", b"\xff\x00\x01"),
        ("plan.json", &plan),
        ("cut-plan.json", &plan[..plan.len() / 2]),
        ("node_modules/theirs/terraform.tfstate", b"{"),
    ] {
        rig.write(&format!("repo/{name}"), content);
    }
    std::os::unix::fs::symlink("nowhere", rig.path("repo/result")).unwrap();
    std::os::unix::fs::symlink("..", rig.path("repo/infra/up")).unwrap();
    let delete = "delete edgeworker/42 --dry-run --tfstate repo";
    rig.run(delete).exits(0).says("akamai_edgeworker.geo");
    rig.run("findings --tfstate repo").exits(0).says("10 files are not states");

    let [raw, shown] = ["state-v4.tfstate", "show-state.json"].map(fixture);
    for (name, content) in [
        ("a.tfstate", &b"// not a state"[..]),
        ("a.json", &raw[..raw.len() / 2]),
        ("a.json", &shown[..shown.len() / 2]),
        ("a.json", &fixture("opentofu-encrypted.tfstate")),
    ] {
        rig.write(&format!("repo/{name}"), content);
        rig.run(delete).exits(1).says(name);
        std::fs::remove_file(rig.path(&format!("repo/{name}"))).unwrap();
    }
}

/// The reader works through a window of 256 KiB, which these files cross at every sort of token.
#[test]
fn a_large_state_reads_whole_and_its_damage_is_placed_exactly() {
    let rig = Rig::with(|_| {});
    let read = |text: &str| {
        rig.write("large.tfstate", text);
        unmoor::terraform::read_states(&[rig.path("large.tfstate")], &unmoor::providers::MAPPING)
    };
    let instance = r#"{"index_key":12,"attributes":{"edgeworker_id":4200,"x":[-1.5e3,"é\u00e9"]}}"#;
    let rest = format!(
        r#""serial":1234,"version":4,"resources":[{{"mode":"managed","type":"akamai_edgeworker","name":"w","instances":[{instance}]}}]}}"#
    );
    for shift in 0..rest.len() {
        let text = format!("{{{}{rest}", " ".repeat((1 << 18) - 1 - shift));
        let owners = read(&text).unwrap();
        let found: Vec<_> =
            owners.all().iter().map(|it| (it.object.as_str(), &*it.resource)).collect();
        assert_eq!(found, [("edgeworker/4200", "akamai_edgeworker.w[12]")], "{shift}");
    }
    let long = format!("{{\"outputs\":\"{}\",{}{rest}", "x".repeat(1 << 20), "\n".repeat(1 << 19));
    assert_eq!(read(&long).unwrap().all().len(), 1);
    let damaged = long.replace("4200", "?");
    let expected = serde_json::from_str::<Value>(&damaged).unwrap_err();
    let place = format!("line {}, column {}", expected.line(), expected.column());
    let error = read(&damaged).unwrap_err().to_string();
    assert!(error.contains(&place), "{place}: {error}");
}

#[test]
fn an_unfamiliar_action_or_mode_never_passes_for_no_change() {
    let rig = Rig::with(|_| {});
    rig.write("plan.json", plan(&[change(&["purge"], edgeworker(), Value::Null)]).to_string());
    rig.run(CHECK).exits(5).says("`purge` is unfamiliar");
    rig.write("plan.json", plan(&[destroy(edgeworker())]).to_string().replace("managed", "owned"));
    rig.run(CHECK).exits(1).says("not laid out");
}
