//! Lists, details and referrers.

use unmoor::{
    app::{App, Depth, Flags},
    model::Scope,
    sandbox::{
        Fault,
        f5xc::{Id, Referrers, SET},
    },
};

use super::*;

fn users(rig: &Rig, address: &str) -> Vec<String> {
    let shown = rig.run(&format!("show {address} --json")).exits(0).json();
    each(&shown["used_by"], "address").into_iter().map(Into::into).collect()
}

#[test]
fn shared_and_built_in_policies_show_once_however_f5_spells_their_place() {
    for has_own in [false, true] {
        let rig = shop(|tenant| tenant.quirks.built_ins_have_own_namespace = has_own);
        let listed = rig.run("list service-policies --json").exits(0).json();
        let names = [
            "shared/block",
            "shop/old",
            "shop/open",
            "ves-io-shared/ves-io-allow-all",
            "ves-io-shared/ves-io-next-policy-set",
        ];
        assert_eq!(
            each(&listed["items"], "address"),
            names.map(|name| format!("service-policy/{name}"))
        );
        for namespace in ["shared", "ves-io-shared"] {
            let address = format!("service-policy/{namespace}/ves-io-allow-all");
            assert_eq!(users(&rig, &address), ["load-balancer/tcp/shop/db"]);
            rig.run(&format!("delete {address} --detach {GO}")).exits(3).says("built into F5 XC");
        }
        rig.assert_untouched();
    }
}

#[test]
fn holders_show_their_policies_in_evaluation_order_and_no_secret() {
    let rig = shop(|tenant| tenant.set_active("shop", &["open", "shared/block", "gone"]));
    let shown = rig.run("show namespace-policies/shop --json").exits(0).json();
    assert_eq!(each(&shown["uses"], "name"), ["open", "block", "gone"]);
    assert_eq!(
        each(&shown["sections"]["evaluation_order"], "rules"),
        ["allow all", "deny list", "missing"]
    );
    assert_eq!(each(&shown["used_by"], "address"), ["load-balancer/cdn/shop/images"]);
    rig.run("show load-balancer/http/shop/web --json")
        .exits(0)
        .says("policy 2 of 3")
        .never_says(SECRET);
    rig.run(&format!("show {OLD}")).exits(0).says("country list: COUNTRY_NO").says("NEXT_POLICY");
    rig.run("show namespace-policies/typo").exits(1).says("does not exist");
    rig.run("show load-balancer/ftp/shop/web").exits(2);
}

#[test]
fn a_denied_namespace_and_an_incomplete_list_are_gaps() {
    let rig = shop(|tenant| {
        tenant.add_load_balancer("udp", "vault/logs", &["shared/block"]);
        tenant.denied.insert("vault".into());
        tenant.add_load_balancer("http", "shop/broken", &[]).is_unlistable = true;
    });
    let listed = rig.run("list load-balancers --json").exits(5).json();
    assert_eq!(each(&listed["items"], "name"), ["db", "images", "web"]);
    assert_eq!(
        each(&listed["gaps"], "id"),
        ["gap:denied:f5xc:vault", "gap:failed:f5xc:shop:http_loadbalancers"]
    );
    rig.run("doctor").exits(5).says("may not read vault");
    // Only a shared policy can be used from there.
    delete_old(&rig, "").exits(3).says("gap:failed:f5xc:shop").never_says("vault");
    rig.run("delete service-policy/shared/block --dry-run").exits(3).says("gap:denied:f5xc:vault");
    rig.assert_untouched();
}

#[test]
fn a_reply_that_is_no_list_is_a_gap_and_newer_kinds_may_be_missing() {
    let rig = shop(|tenant| tenant.quirks.has_newer_kinds = false);
    assert_eq!(users(&rig, OLD).len(), 3);
    for body in [json!({"message": "sign in"}), json!({"items": [{"name": "web"}]}), json!([])] {
        rig.sandbox.inject(
            Fault::on("GET", "*/shop/http_loadbalancers")
                .answer(unmoor::sandbox::Reply::of_json(200, &body)),
        );
        rig.run(&format!("show {OLD}")).exits(5);
    }
    let foreign = unmoor::sandbox::Reply::of_json(200, &json!({"message": "sign in"}));
    rig.sandbox.inject(Fault::on("GET", "*/shop/active_service_policies").answer(foreign));
    rig.run(&format!("show {OLD}")).exits(5);
}

#[test]
fn a_reference_means_its_own_namespace_and_a_namesake_is_no_match() {
    for referrers in [Referrers::Sets, Referrers::Holders, Referrers::Both] {
        let rig = shop(|tenant| {
            tenant.quirks.referrers = referrers;
            tenant.add(POLICY, "blog/old", allow_some());
            tenant.add(POLICY, "shared/old", allow_some());
            tenant.add_load_balancer("http", "blog/web", &["old", "shared/block"]);
        });
        let in_shop =
            ["load-balancer/http/shop/web", "load-balancer/tcp/shop/db", "namespace-policies/shop"];
        assert_eq!(users(&rig, OLD), in_shop);
        assert_eq!(users(&rig, "service-policy/shared/old"), [""; 0]);
        assert_eq!(
            users(&rig, "service-policy/shared/block"),
            ["load-balancer/http/blog/web", in_shop[0], in_shop[2]]
        );
    }
}

#[test]
fn a_referrer_that_cannot_be_explained_or_edited_blocks() {
    let old = json!([{"name": "old"}]);
    let strangers = [
        ("route", json!({"routes": [{"waf_exclusion_service_policy": old}]})),
        (
            "aws_tgw_site",
            json!({"tgw_security": {"active_east_west_service_policies": {"service_policies": old}}}),
        ),
        (POLICY, json!({"rule_list": {"rules": [{"spec": {"goto_policy": old}}]}})),
        (HTTP, json!({"future_setting": {"goto_policy": old}})),
        (SET, json!({"policies": old})),
    ];
    for (kind, spec) in strangers {
        let mut rig = shop(|tenant| {
            tenant.set_active("shop", &[]);
            tenant.add(kind, "shop/stranger", spec);
        });
        rig.replies_beyond_spec = true;
        delete_old(&rig, "--accept '*'").exits(3).says("stranger");
        rig.assert_untouched();
    }
}

#[test]
fn what_is_generated_is_neither_deleted_nor_edited() {
    let rig = shop(|tenant| {
        tenant.add(POLICY, "shop/child", allow_some()).owner = Some(Id::new(HTTP, "shop/web"));
        tenant.edit(HTTP, "shop/web", |web| web.owner = Some(Id::new("workload", "shop/app")));
    });
    rig.run(&format!("delete service-policy/shop/child {GO}"))
        .exits(3)
        .says("generated by load-balancer/http/shop/web");
    delete_old(&rig, "").exits(3).says("generated by f5xc-object/workload/shop/app");
    rig.assert_untouched();
}

#[tokio::test]
async fn a_full_scan_lists_each_namespace_and_kind_once_and_asks_only_about_what_looks_unused() {
    let rig = Rig::with(|estate| {
        estate.f5xc.fill(3, 10);
        estate.f5xc.add(POLICY, "team-0/routed", allow_some());
        estate.f5xc.add(
            "route",
            "team-0/r",
            json!({"waf_exclusion_service_policy": [{"name": "routed"}]}),
        );
    });
    let kinds = ["service-policies", "load-balancers", "namespace-policies"];
    let scopes = kinds.map(|kind| Scope::all(App::CATALOG.named(kind).unwrap()));
    let inventory = rig.app(Flags::default()).inventory(&scopes, Depth::Users).await.unwrap();
    let holders =
        |address: &str| inventory.usage(&address.parse().unwrap()).unwrap().live_holders(None);
    assert_eq!(
        [holders("service-policy/shared/allow-all"), holders("service-policy/team-0/routed")],
        [30, 1]
    );
    let (namespaces, collections) = (5, 9);
    assert_eq!(rig.sandbox.requests().len(), 1 + namespaces * collections + 1);
}
