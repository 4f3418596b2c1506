//! `delete --detach`, and what the operator is told about traffic.

use unmoor::sandbox::f5xc::Referrers;

use super::*;

fn cautions(rig: &Rig, line: &str) -> Vec<String> {
    let plan =
        rig.run(&format!("delete {line} --detach --dry-run --json --accept '*'")).exits(0).json();
    each(&plan["cautions"], "reason").into_iter().map(Into::into).collect()
}

fn files_with(dir: &std::path::Path, text: &str) -> Vec<std::path::PathBuf> {
    let paths = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let within = |path: std::path::PathBuf| match path.is_dir() {
        true => files_with(&path, text),
        false => {
            Vec::from_iter(std::fs::read_to_string(&path).unwrap().contains(text).then_some(path))
        }
    };
    paths.flat_map(within).collect()
}

#[test]
fn every_holder_is_edited_first_and_keeps_everything_else() {
    for (referrers, status) in
        [(Referrers::Sets, 409), (Referrers::Holders, 400), (Referrers::Both, 400)]
    {
        let rig = shop(|tenant| {
            (tenant.quirks.referrers, tenant.quirks.refusal_status) = (referrers, status)
        });
        let mut expected = tenant(&rig, |tenant| tenant.get(HTTP, "shop/web").unwrap().clone());
        rig.run(&format!("delete {OLD} {GO}")).exits(3).says("--detach");
        rig.run(&format!("delete {OLD} --detach --yes")).exits(3).says("--allow-production");
        delete_old(&rig, "")
            .exits(0)
            .says("inherited by load-balancer/cdn/shop/images")
            .never_says(SECRET);

        assert_eq!(writes(&rig), CASE_D);
        let sent = rig.sandbox.writes();
        assert!(sent.iter().all(|write| write.status() == Some(200)));
        assert_eq!(
            sent[3].json(),
            json!({"name": "old", "namespace": "shop", "fail_if_referred": true})
        );
        expected.spec["active_service_policies"]["policies"].as_array_mut().unwrap().remove(1);
        let body =
            json!({"metadata": expected.metadata, "spec": expected.spec, "resource_version": "1"});
        assert_eq!(
            sent.iter().find(|write| write.is("PUT", "*/web")).unwrap().json().to_string(),
            body.to_string()
        );
        assert_eq!(
            [list(&rig, "tcp_loadbalancer", "shop/db"), active(&rig)],
            ["ves-io-allow-all", "block open"]
        );
        assert!(!exists(&rig, "shop/old"));
        let holding = files_with(&rig.path("state"), SECRET);
        assert!(
            holding.len() == 1 && holding[0].to_str().unwrap().contains("/backup/"),
            "{holding:?}"
        );
    }
}

#[test]
fn two_targets_share_one_edit_which_also_clears_the_ddos_slot() {
    let rig = shop(|tenant| {
        let ddos = json!({"mitigation_block": {}, "ddos_policy_custom": {"name": "old"}});
        tenant.edit(HTTP, "shop/web", |web| web.spec["l7_ddos_protection"] = ddos);
    });
    delete_old(&rig, "service-policy/shared/block --accept 'traffic:*'")
        .exits(0)
        .says("no DDoS policy");
    assert_eq!(rig.writes().iter().filter(|write| write.ends_with("/web")).count(), 1);
    assert_eq!([list(&rig, HTTP, "shop/web"), active(&rig)], ["open", "open"]);
    assert_eq!(
        spec(&rig, HTTP, "shop/web")["l7_ddos_protection"],
        json!({"mitigation_block": {}, "ddos_policy_none": {}})
    );
}

#[test]
fn the_last_policy_needs_a_choice() {
    for (choice, member) in
        [("none", "no_service_policies"), ("namespace", "service_policies_from_namespace")]
    {
        let rig = shop(|tenant| _ = tenant.add_load_balancer("udp", "shop/logs", &["old"]));
        delete_old(&rig, "--accept '*'")
            .exits(3)
            .says("--when-empty")
            .says("which is shared/block, open")
            .never_says("(--detach)");
        rig.assert_untouched();
        delete_old(&rig, &format!("--when-empty {choice}")).exits(0);
        assert_eq!(
            spec(&rig, "udp_loadbalancer", "shop/logs"),
            json!({"domains": ["logs.example.com"], member: {}})
        );
        let at = |end| rig.writes().iter().position(|write| write.ends_with(end));
        assert!(choice == "none" || at("/active_service_policies") < at("/logs"));
    }
}

#[test]
fn a_final_allow_all_or_a_deny_policy_is_a_caution() {
    let rig = shop(|_| {});
    rig.run(&format!("delete service-policy/shop/open --detach {GO}"))
        .exits(3)
        .says("--accept traffic:");
    rig.assert_untouched();
    let told = cautions(&rig, "service-policy/shop/open");
    assert!(
        told.len() == 2 && told.iter().all(|reason| reason.contains("all traffic")),
        "{told:?}"
    );
    assert!(told[1].contains("inherited by load-balancer/cdn/shop/images"));
    let told = cautions(&rig, "service-policy/shared/block");
    assert!(
        told.len() == 2 && told.iter().all(|reason| reason.contains("may be let in")),
        "{told:?}"
    );
}

#[test]
fn an_allow_policy_is_a_caution_only_if_its_requests_may_then_be_denied() {
    let rig = shop(|_| {});
    assert_eq!(cautions(&rig, OLD), [""; 0]);
    tenant(&rig, |tenant| tenant.set_active("shop", &["old", "shared/block", "open"]));
    assert_eq!(cautions(&rig, OLD).len(), 1);
    tenant(&rig, |tenant| {
        tenant.edit(POLICY, "shop/open", |open| open.spec["server_name"] = json!("a.example.com"))
    });
    assert_eq!(cautions(&rig, OLD).len(), 2);
}

#[test]
fn a_form_without_its_secrets_is_never_sent_back() {
    let rig = shop(|tenant| tenant.quirks.strips_secrets_from_forms = true);
    delete_old(&rig, "").exits(3).says("tls_certificates[0].private_key");
    rig.assert_untouched();
}

#[test]
fn a_protected_holder_is_not_edited() {
    let mut rig = shop(|_| {});
    rig.profile("protect = ['load-balancer/*/shop/web']");
    delete_old(&rig, "").exits(3).says("protected");
    rig.assert_untouched();
}

#[test]
fn a_policy_that_goes_on_to_another_is_deleted_first() {
    let mut rig = shop(|tenant| {
        tenant.add(
            POLICY,
            "shop/jump",
            json!({"rule_list": {"rules": [{"spec": {"goto_policy": [{"name": "old"}]}}]}}),
        );
    });
    rig.replies_beyond_spec = true;
    delete_old(&rig, "service-policy/shop/jump").exits(0);
    assert!(rig.writes().last().unwrap().ends_with("/old") && !exists(&rig, "shop/jump"));
}

#[test]
fn one_plan_holds_akamai_f5_and_gardener_targets() {
    use unmoor::sandbox::{Fault, Network, gardener};
    let rig = shop(|_| {});
    rig.sandbox.edit(|estate| {
        estate.add_edgeworker(1, "alpha").versions(&["1"]).live(Network::Staging, "1");
        estate.garden.add(gardener::shoot("garden-shop", "trial"));
    });
    let targets = "edgeworker/1 shoot/garden-shop/trial";
    let plan = delete_old(&rig, &format!("{targets} --out plan.json --json")).exits(0).json();
    assert_eq!(each(&plan["identities"], "vendor"), ["akamai", "f5xc", "gardener"]);
    // The gardenlet's part, after the real delete and not the dry run.
    let delete = Fault::on("DELETE", "*/shoots/trial");
    rig.sandbox.inject(
        delete
            .after(|estate| {
                if estate.garden.get("garden-shop", "trial").unwrap()["metadata"]["deletionTimestamp"]
                    .is_string()
                {
                    estate.garden.remove("garden-shop", "trial");
                }
            })
            .always(),
    );
    rig.run(&format!("apply plan.json {GO} --timeout 60s")).exits(0);
    for gone in [OLD].into_iter().chain(targets.split(' ')) {
        rig.run(&format!("show {gone}")).exits(1).says("does not exist");
    }
}

#[test]
fn a_used_policy_stays_and_a_detached_one_goes_however_f5_deletes() {
    for (lax, finalizes) in [(false, false), (true, true)] {
        let rig = shop(|tenant| {
            (tenant.quirks.deletes_what_is_used, tenant.quirks.finalizes) = (lax, finalizes)
        });
        rig.run(&format!("delete {OLD} {GO}")).exits(3);
        rig.assert_untouched();
        delete_old(&rig, "").exits(0);
        rig.run(&format!("show {OLD}")).exits(1).says("does not exist");
    }
}
