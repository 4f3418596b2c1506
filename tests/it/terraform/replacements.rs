//! Plans that delete what the configuration still wants, and plans that only look as if they did.

use std::process::Command;

use unmoor::sandbox::akamai::cloudlets::Family;

use super::{shapes::*, *};

pub const ANYTHING: &str = "--accept '*' --when-empty none";

/// One live object of each kind.
pub fn estate() -> Rig {
    let mut rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Production, "1");
        estate.policy(Family::Shared, 5, "moves").versions(1).live(Staging, 1);
        estate.property(7, "www").version(&[]).live(Production);
        estate.include(9, "common").version(&[]).live(Production);
        estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1"]);
        estate.f5xc.add("service_policy", "shop/deny", json!({ "deny_list": {} }));
        estate.f5xc.add_load_balancer("http", "shop/web", &["deny"]);
        add_shoot(estate, "false");
    });
    rig.profile("gardener = {}");
    rig
}

/// The vendor assigns its id, so that is unknown until apply.
fn numbered(r#type: &'static str, before: Value) -> Block {
    let after = json!({ "name": before["name"] });
    Block::new(r#type, before, after)
}

pub fn in_shop(name: &str) -> Value {
    json!({ "namespace": "shop", "name": name })
}

pub fn balancer(policies: &[&str]) -> Value {
    let policies: Vec<_> = policies.iter().map(|name| in_shop(name)).collect();
    json!({ "namespace": "shop", "name": "web", "active_service_policies": [{ "policies": policies }] })
}

fn every_kind() -> Vec<(String, Block)> {
    let cloudlet = json!({ "id": "5", "is_shared": true, "name": "moves" });
    let kinds = [
        ("edgeworker/42", numbered("akamai_edgeworker", edgeworker().1)),
        ("cloudlet/shared/5", numbered("akamai_cloudlets_policy", cloudlet)),
        ("property/prp_7", numbered("akamai_property", json!({ "id": "prp_7", "name": "www" }))),
        (
            "include/inc_9",
            numbered("akamai_property_include", json!({ "id": "inc_9", "name": "common" })),
        ),
        (
            "activation/cloudlet/shared/5/staging",
            Block::same(
                "akamai_cloudlets_policy_activation",
                json!({ "policy_id": 5, "is_shared": true, "network": "staging" }),
            ),
        ),
        ("zone/example.com", Block::same("akamai_dns_zone", json!({ "zone": "example.com" }))),
        ("record/example.com/www.example.com/A", a_record()),
        ("service-policy/shop/deny", Block::same("volterra_service_policy", in_shop("deny"))),
        ("load-balancer/http/shop/web", Block::same("volterra_http_loadbalancer", in_shop("web"))),
        ("namespace-policies/shop", Block::same("volterra_active_service_policies", in_shop(""))),
        ("shoot/garden-shop/old", Block::same("kubernetes_manifest", shoot().1)),
    ];
    kinds.map(|(address, block)| (address.to_owned(), block)).into()
}

fn a_record() -> Block {
    Block::same("akamai_dns_record", record("", "A", "192.0.2.1").1)
}

/// Gives the evidence.
#[track_caller]
pub fn assert_still_wanted(rig: &Rig, plan: &Value, address: &str) -> String {
    assert_eq!(hazards(rig, plan), [format!("still-wanted {address}")]);
    rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0).says("Left to you, still-wanted");
    rig.assert_untouched();
    let checked = rig.run("check plan.json");
    checked.says("critical").says("Lost: ").never_says("unmoor prepare");
    checked.stdout
}

#[test]
fn a_renamed_block_of_any_kind_is_left_alone_and_cured_by_moved() {
    let rig = estate();
    for (address, block) in every_kind() {
        let evidence = assert_still_wanted(&rig, &shaped("renamed", &block, None), &address);
        let cure = format!(
            "moved {{\n      from = {0}.object\n      to   = {0}.renamed\n    }}",
            block.r#type
        );
        assert!(evidence.contains(&cure), "{evidence}");
        assert_eq!(hazards(&rig, &shaped("moved", &block, None)), [""; 0]);
    }
    let evidence =
        assert_still_wanted(&rig, &shaped("rekeyed", &a_record(), None), &format!("{WWW}/A"));
    assert!(evidence.contains(r#"to   = akamai_dns_record.object["a"]"#), "{evidence}");
}

#[test]
fn deleting_one_of_two_owners_of_any_kind_is_left_alone_and_cured_by_removed() {
    let rig = estate();
    for (address, block) in every_kind() {
        let evidence = assert_still_wanted(&rig, &shaped("second-owner", &block, None), &address);
        for cure in [format!("state rm '{}.object'", block.r#type), "destroy = false".into()] {
            assert!(evidence.contains(&cure), "{evidence}");
        }
        assert_eq!(hazards(&rig, &shaped("removed", &block, None)), [""; 0]);
    }
}

#[test]
fn a_second_owner_counts_when_it_is_not_targeted_or_in_another_state() {
    let mut rig = estate();
    let mut targeted = shaped("second-owner", &a_record(), None);
    targeted["resource_changes"].as_array_mut().unwrap().retain(|it| it["name"] == "object");
    assert_still_wanted(&rig, &targeted, &format!("{WWW}/A"));

    let destroying = plan(&[destroy(edgeworker())]);
    rig.profile("tfstate = ['states']");
    rig.write("states/own.json", state(&[edgeworker()]));
    assert_eq!(hazards(&rig, &destroying), ["still-active edgeworker/42"]);
    rig.write("states/other.json", state(&[("akamai_edgeworker.theirs", edgeworker().1)]));
    assert!(assert_still_wanted(&rig, &destroying, "edgeworker/42").contains("states/other.json"));
}

#[test]
fn a_renamed_property_stays_on_production() {
    let rig = estate();
    let property = Block::new(
        "akamai_property",
        json!({ "id": "prp_7", "name": "www" }),
        json!({ "name": "shop" }),
    );
    let before = property_activation("PRODUCTION", 1).1;
    let activation =
        Block::new("akamai_property_activation", before, json!({ "network": "PRODUCTION" }));
    for shape in ["replace", "create-before-destroy"] {
        let renaming = shaped(shape, &property, Some(&activation));
        let evidence = assert_still_wanted(&rig, &renaming, "property/prp_7");
        assert!(
            evidence.contains("`name` forces") && evidence.contains("on production"),
            "{evidence}"
        );
    }
}

#[test]
fn a_property_is_wanted_while_its_activation_its_hostname_or_its_successor_remains() {
    let rig = estate();
    let serving =
        |name: &str| json!({ "name": name, "hostnames": [{ "cname_from": "www.example.com" }] });
    let mut old = ("akamai_property.www", serving("www"));
    old.1["id"] = "prp_7".into();
    let activation = || property_activation("PRODUCTION", 1);
    let mut deposed = destroy(old.clone());
    deposed["deposed"] = "0a1b2c3d".into();
    let current = ("akamai_property.www", json!({ "id": "prp_8", "name": "shop" }));
    for changes in [
        [destroy(old.clone()), change(&["no-op"], activation(), activation().1)],
        [
            destroy(old.clone()),
            change(&["update"], activation(), json!({ "network": "PRODUCTION" })),
        ],
        [destroy(old.clone()), create(("akamai_property.shop", serving("shop")))],
        [deposed, change(&["no-op"], current.clone(), current.1)],
    ] {
        assert_still_wanted(&rig, &plan(&changes), "property/prp_7");
    }
    let stranger = create(("akamai_property.blog", json!({ "name": "blog" })));
    assert_eq!(hazards(&rig, &plan(&[destroy(old), stranger])), ["still-active property/prp_7"]);
}

#[test]
fn a_zone_is_wanted_while_a_record_in_it_is() {
    let www = record("akamai_dns_record.www", "A", "192.0.2.1");
    let zone = ("akamai_dns_zone.main", json!({ "zone": "example.com" }));
    let changes = [destroy(zone), change(&["no-op"], www.clone(), www.1)];
    assert_still_wanted(&estate(), &plan(&changes), "zone/example.com");
}

#[test]
fn a_replaced_shoot_is_never_confirmed_and_never_passes() {
    let rig = estate();
    let replacing = shaped("replace", &Block::same("kubernetes_manifest", shoot().1), None);
    assert_still_wanted(&rig, &replacing, "shoot/garden-shop/old");
    rig.sandbox.edit(|estate| add_shoot(estate, "true"));
    assert_still_wanted(&rig, &replacing, "shoot/garden-shop/old");
    rig.sandbox.inject(Fault::on("GET", "*/shoots/old").status(403).always());
    rig.run(CHECK).exits(6).says("still-wanted");
}

#[test]
fn create_before_destroy_is_no_hazard_only_if_the_holder_lets_go_first() {
    let rig = estate();
    let policy = Block::new("volterra_service_policy", in_shop("deny"), in_shop("deny-2"));
    let holder =
        |after| Block::new("volterra_http_loadbalancer", balancer(&["deny"]), balancer(after));
    let correct = shaped("create-before-destroy", &policy, Some(&holder(&["deny-2"])));
    assert_eq!(hazards(&rig, &correct), [""; 0]);
    rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0);
    for wrong in [
        shaped("replace", &policy, Some(&holder(&["deny-2"]))),
        shaped("create-before-destroy-unlinked", &policy, Some(&holder(&["deny-2"]))),
        shaped("create-before-destroy", &policy, Some(&holder(&["deny", "deny-2"]))),
        shaped("create-before-destroy", &policy, None),
    ] {
        assert_still_wanted(&rig, &wrong, "service-policy/shop/deny");
    }
}

#[test]
fn a_raw_state_shows_that_a_plain_delete_comes_last() {
    let mut rig = estate();
    let policy = Block::same("volterra_service_policy", in_shop("deny"));
    let holder = Block::new("volterra_http_loadbalancer", balancer(&["deny"]), balancer(&[]));
    let mut deleting = shaped("replace", &policy, Some(&holder));
    deleting["resource_changes"][1] = destroy(("volterra_service_policy.object", in_shop("deny")));
    assert_eq!(hazards(&rig, &deleting), ["still-referenced service-policy/shop/deny"]);
    let instances = json!([{ "attributes": in_shop("deny"), "create_before_destroy": true }]);
    let resource = json!({ "mode": "managed", "type": policy.r#type, "name": "object", "instances": instances });
    rig.write("raw.tfstate", json!({ "version": 4, "resources": [resource] }).to_string());
    rig.profile("tfstate = ['raw.tfstate']");
    assert_eq!(hazards(&rig, &deleting), [""; 0]);
}

#[test]
fn a_replacement_that_loses_nothing_is_no_hazard() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").versions(&["1"]);
        estate.add_edgeworker(43, "live").live(Staging, "1");
        estate.f5xc.add("service_policy", "shop/deny", json!({ "deny_list": {} }));
    });
    for block in [
        numbered("akamai_edgeworker", edgeworker().1),
        Block::same(
            "akamai_edgeworkers_activation",
            json!({ "edgeworker_id": 43, "network": "STAGING" }),
        ),
        Block::same("volterra_service_policy", in_shop("deny")),
        a_record(),
    ] {
        assert_eq!(hazards(&rig, &shaped("replace", &block, None)), [""; 0], "{}", block.r#type);
    }
    let creating_first = shaped("create-before-destroy", &a_record(), None);
    assert!(
        assert_still_wanted(&rig, &creating_first, &format!("{WWW}/A"))
            .contains("create_before_destroy")
    );
}

#[test]
fn prepare_strips_no_reference_that_the_configuration_keeps_or_trades() {
    let rig = estate();
    let policy = || destroy(("volterra_service_policy.deny", in_shop("deny")));
    let web = || ("volterra_http_loadbalancer.web", balancer(&["deny"]));
    for (holder, why) in [
        (change(&["no-op"], web(), balancer(&["deny"])), "keeps using it"),
        (change(&["update"], web(), balancer(&["deny", "more"])), "keeps using it"),
        (change(&["update"], web(), balancer(&["deny-2"])), "trades it for another"),
    ] {
        let found = hazards(&rig, &plan(&[policy(), holder]));
        assert_eq!(found, ["still-referenced service-policy/shop/deny"]);
        rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0).says(why);
    }
    rig.assert_untouched();
}

#[test]
fn prepare_takes_no_wanted_holder_off_the_network_to_free_what_is_gone() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Production, "1");
        estate.property(7, "www").version(&[42]).live(Production);
    });
    let renaming = change(&["delete", "create"], property(0), json!({ "name": "shop" }));
    let found = hazards(&rig, &plan(&[destroy(edgeworker()), renaming]));
    assert_eq!(found, ["still-wanted property/prp_7", "still-active edgeworker/42"]);
    rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0).says("may still want that");
    rig.assert_untouched();
}

#[test]
fn what_may_be_created_again_under_an_unknown_name_is_left_alone() {
    let rig = estate();
    let changes = [destroy(edgeworker()), create(("akamai_edgeworker.next", json!({})))];
    rig.write("plan.json", plan(&changes).to_string());
    rig.run(CHECK).exits(6).says("gap:failed:terraform:akamai_edgeworker.next");
    rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0).says("may create it again");
    rig.assert_untouched();
}

#[test]
fn a_record_that_a_second_owner_keeps_is_not_swapped() {
    let rig = estate();
    let mut changes = shaped("second-owner", &a_record(), None);
    let cname = create(record("akamai_dns_record.cname", "CNAME", "origin.example.net"));
    changes["resource_changes"].as_array_mut().unwrap().push(cname);
    assert_eq!(
        hazards(&rig, &changes),
        ["cname-race", "still-wanted"].map(|rule| format!("{rule} {WWW}/A"))
    );
    rig.run(&format!("{PREPARE} {ANYTHING}")).exits(0);
    rig.assert_untouched();
}

/// Runs the manual's own lines, with a `terraform` that shows the given plan and notes an apply.
#[test]
fn the_pipeline_recipe_applies_only_what_is_safe_and_prepares_nothing_that_is_wanted() {
    let page = include_str!("../../../docs/terraform.md");
    let recipe = page.split("### In a pipeline").nth(1).unwrap().split("```").nth(1).unwrap();
    let script = format!(
        r#"unmoor() {{ "$UNMOOR" "$@"; }}
        terraform() {{ case $1 in show) cat shape.json ;; apply) echo APPLIED ;; esac; }}
        {}"#,
        recipe.strip_prefix("sh").unwrap()
    );
    let mut rig = estate();
    rig.set("UNMOOR", env!("CARGO_BIN_EXE_unmoor"));
    rig.set("PATH", std::env::var("PATH").unwrap());
    let policy = Block::new("volterra_service_policy", in_shop("deny"), in_shop("deny-2"));
    let holder =
        Block::new("volterra_http_loadbalancer", balancer(&["deny"]), balancer(&["deny-2"]));
    let property = numbered("akamai_property", json!({ "id": "prp_7", "name": "www" }));
    let shoot = Block::same("kubernetes_manifest", shoot().1);
    for (shape, is_safe) in [
        (shaped("replace", &property, None), false),
        (shaped("replace", &shoot, None), false),
        (shaped("renamed", &a_record(), None), false),
        (shaped("moved", &property, None), true),
        (shaped("create-before-destroy", &policy, Some(&holder)), true),
    ] {
        rig.write("shape.json", shape.to_string());
        // The job is started again after `prepare`, as the recipe says.
        for _ in 0..2 {
            let mut shell = Command::new("sh");
            shell.args(["-c", &script]);
            let ran = crate::harness::Ran::of(rig.through(shell, "").spawn().unwrap());
            assert_eq!(
                (ran.stdout.contains("APPLIED"), ran.code == Some(0)),
                (is_safe, is_safe),
                "{ran}"
            );
        }
    }
    rig.assert_untouched();
}
