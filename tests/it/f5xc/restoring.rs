//! `restore`.

use unmoor::sandbox::Fault;

use super::*;

const BOTH: &str = "service-policy/shared/block --when-empty none --accept 'traffic:*'";

fn everything(rig: &Rig) -> Value {
    tenant(rig, |tenant| {
        let objects = tenant.objects.values().map(|object| json!([object.metadata, object.spec]));
        json!([objects.collect::<Value>(), tenant.namespaces])
    })
}

/// With `old` in a DDoS slot, and as another load balancer's only policy.
fn busy_shop() -> Rig {
    shop(|tenant| {
        tenant.add_load_balancer("udp", "shop/logs", &["old"]);
        tenant.edit(HTTP, "shop/web", |web| {
            web.spec["l7_ddos_protection"]["ddos_policy_custom"] = json!({"name": "old"})
        });
    })
}

#[test]
fn everything_is_back_in_its_place_once_though_every_reply_is_lost() {
    let rig = busy_shop();
    let before = everything(&rig);
    delete_old(&rig, BOTH).exits(0);
    let (restore, deleting) = (format!("restore {} {GO}", rig.last_run().0), rig.writes().len());
    for method in ["PUT", "POST"] {
        rig.sandbox.inject(Fault::on(method, "*").disconnect().after_acting().always());
    }
    for _twice in 0..2 {
        rig.run(&restore).exits(0).never_says(SECRET);
        assert_eq!((everything(&rig), rig.writes().len()), (before.clone(), 2 * deleting));
    }
}

#[test]
fn targets_that_shared_an_edit_come_back_one_at_a_time() {
    let rig = busy_shop();
    let before = everything(&rig);
    delete_old(&rig, BOTH).exits(0);
    let run = rig.last_run().0;
    rig.run(&format!("restore {run} {OLD} {GO}")).exits(0);
    assert_eq!([list(&rig, HTTP, "shop/web"), active(&rig)], ["old open", "old open"]);
    assert!(!exists(&rig, "shared/block"));
    rig.run(&format!("restore {run} --out plan.json")).exits(0);
    rig.run(&format!("apply plan.json {GO}")).exits(0);
    assert_eq!(everything(&rig), before);
}

#[test]
fn an_unfinished_run_is_restored_too() {
    let rig = shop(|_| {});
    let before = everything(&rig);
    delete_old(&rig, "--hold-before delete").exits(4);
    rig.run(&format!("restore {} {GO}", rig.last_run().0)).exits(0);
    assert_eq!(everything(&rig), before);
}

#[test]
fn newer_work_is_a_blocker() {
    let edits: [fn(&mut Tenant); 3] = [
        |tenant| _ = tenant.add(POLICY, "shop/old", json!({"deny_all_requests": {}})),
        |tenant| tenant.set_active("shop", &["open"]),
        |tenant| tenant.edit(HTTP, "shop/web", |web| web.spec["add_location"] = json!(true)),
    ];
    for edit in edits {
        let rig = shop(|_| {});
        delete_old(&rig, "").exits(0);
        tenant(&rig, edit);
        rig.run(&format!("restore {} {GO}", rig.last_run().0)).exits(3).says("left as it is");
        assert_eq!(writes(&rig), CASE_D);
    }
}

#[test]
fn a_legacy_rule_list_is_known_not_to_come_back() {
    let rig =
        shop(|tenant| _ = tenant.add(POLICY, "shop/ancient", json!({"legacy_rule_list": {}})));
    rig.run("delete service-policy/shop/ancient --yes").exits(0).says("permanent");
    rig.run(&format!("restore {} {GO}", rig.last_run().0)).exits(3).says("legacy rule list");
}

#[test]
fn an_address_that_comes_back_unchanged_is_no_new_id() {
    let rig = busy_shop();
    delete_old(&rig, BOTH).exits(0);
    let restore = format!("restore {} --yes --allow-production --accept '*'", rig.last_run().0);
    rig.run(&restore).exits(0).never_says("New ids");
    rig.run(&format!("report {}", rig.last_run().0)).exits(0).never_says("New ids");
}
