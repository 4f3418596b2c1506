//! Lost replies, lag, and colleagues who edit at the worst moment.

use unmoor::sandbox::{Fault, Reply};

use super::*;

const WRITES: [(&str, &str); 3] =
    [("PUT", "*/web"), ("POST", "*/active_service_policies"), ("DELETE", "*/old")];

#[test]
fn a_lost_reply_to_each_kind_of_write_is_adopted() {
    for lose in [Fault::disconnect, |fault: Fault| fault.status(500)] {
        let rig = shop(|_| {});
        WRITES.iter().for_each(|(method, path)| {
            rig.sandbox.inject(lose(Fault::on(method, path)).after_acting())
        });
        delete_old(&rig, "").exits(0);
        assert_eq!(writes(&rig), CASE_D);
    }
}

#[test]
fn a_write_that_had_no_effect_is_sent_again() {
    for status in [429, 503] {
        let rig = shop(|_| {});
        for (method, path) in WRITES {
            rig.sandbox.inject(
                Fault::on(method, path).answer(Reply::empty(status).with_header("Retry-After", 0)),
            );
        }
        delete_old(&rig, "").exits(0);
        assert_eq!((rig.writes().len(), exists(&rig, "shop/old")), (7, false));
    }
}

#[test]
fn a_delete_is_done_only_when_a_read_says_so() {
    let rig = shop(|tenant| _ = tenant.add(POLICY, "shop/spare", allow_some()));
    rig.sandbox.edit(|estate| estate.freeze());
    rig.run("delete service-policy/shop/spare --yes --timeout 200ms")
        .exits(4)
        .says("ves.io/cleanup");
    rig.sandbox.edit(|estate| estate.release());
    rig.resume("").exits(0);
    assert_eq!((rig.writes().len(), exists(&rig, "shop/spare")), (1, false));

    tenant(&rig, |tenant| _ = tenant.add(POLICY, "shop/spare", allow_some()));
    rig.sandbox.inject(Fault::on("DELETE", "*").status(200));
    rig.run("delete service-policy/shop/spare --yes --timeout 200ms")
        .exits(4)
        .says("no read shows it yet");
}

#[test]
fn generated_sets_that_lag_are_waited_for() {
    let rig = shop(|_| {});
    rig.sandbox.edit(|estate| estate.freeze());
    delete_old(&rig, "--timeout 1s").exits(4).says("ves-io-http-loadbalancer-web");
    assert_eq!(writes(&rig), CASE_D[1..]);
    rig.sandbox.edit(|estate| estate.release());
    rig.resume("").exits(0);
    assert_eq!(writes(&rig), CASE_D);
}

#[test]
fn a_colleagues_edit_just_before_the_replace_survives() {
    let rig = shop(|_| {});
    rig.sandbox.inject(Fault::on("PUT", "*/web").before(|estate| {
        estate.f5xc.edit(HTTP, "shop/web", |web| web.spec["add_location"] = json!(true));
    }));
    delete_old(&rig, "").exits(0);
    assert_eq!(spec(&rig, HTTP, "shop/web")["add_location"], true);
    assert_eq!(list(&rig, HTTP, "shop/web"), "block open");
}

#[test]
fn a_colleagues_change_to_a_list_stops_the_target_even_if_versions_are_not_enforced() {
    let rig = shop(|tenant| tenant.quirks.enforces_versions = false);
    delete_old(&rig, "--hold-before production").exits(4);
    tenant(&rig, |tenant| {
        tenant.set_active("shop", &["old", "open"]);
        tenant.edit(HTTP, "shop/web", |web| {
            web.spec["active_service_policies"]["policies"][0] = json!({"name": "new"})
        });
    });
    rig.resume("").exits(7).says("somebody changed the policies");
    assert_eq!(writes(&rig), ["PUT shop/tcp_loadbalancers/db"]);
}

#[test]
fn a_new_or_returning_user_stops_the_delete() {
    for path in ["shop/new", "shop/web"] {
        let rig = shop(|_| {});
        delete_old(&rig, "--hold-before delete").exits(4);
        tenant(&rig, |tenant| _ = tenant.add_load_balancer("http", path, &["old"]));
        rig.resume("").exits(7).says(&format!("now used by load-balancer/http/{path}"));
        assert_eq!(writes(&rig), CASE_D[1..]);
    }
}

#[test]
fn f5_refuses_for_a_user_that_comes_at_the_last_moment() {
    let rig = shop(|tenant| tenant.quirks.errors_are_text = true);
    rig.sandbox.inject(
        Fault::on("DELETE", "*")
            .before(|estate| _ = estate.f5xc.add_load_balancer("http", "shop/new", &["old"])),
    );
    delete_old(&rig, "").exits(7).says("is referred to by");
    assert!(exists(&rig, "shop/old"));
}

#[test]
fn a_saved_plan_is_stale_after_real_drift_only() {
    type Drift = fn(&mut Tenant);
    let drifts: [(Drift, i32); 5] = [
        (|tenant| _ = tenant.add(POLICY, "shop/old", allow_some()), 3),
        (
            |tenant| {
                tenant.edit(POLICY, "shop/old", |old| old.spec = json!({"deny_all_requests": {}}))
            },
            3,
        ),
        (|tenant| _ = tenant.add_load_balancer("udp", "shop/new", &["old"]), 3),
        (|tenant| tenant.id = "another".into(), 3),
        (|tenant| tenant.set_active("shop", &["shared/block", "open"]), 0),
    ];
    for (drift, exit) in drifts {
        let rig = shop(|_| {});
        delete_old(&rig, "--out plan.json").exits(0);
        tenant(&rig, drift);
        rig.run(&format!("apply plan.json {GO}")).exits(exit);
        assert_eq!(rig.writes().len(), if exit == 0 { 3 } else { 0 });
    }
}

#[test]
fn a_refusal_that_quotes_a_secret_is_scrubbed_and_endless_conflicts_end() {
    let rig = shop(|_| {});
    let refusal = Reply::of_json(
        409,
        &json!({"code": "EBADINPUT", "message": format!("bad url:\"{SECRET}\" here")}),
    );
    rig.sandbox.inject(Fault::on("PUT", "*/web").answer(refusal).always());
    delete_old(&rig, "").exits(7).says("bad [redacted] here").never_says(SECRET);
    assert!(exists(&rig, "shop/old"));
}

#[test]
fn a_write_answered_with_a_proxy_s_page_counts_as_unanswered() {
    let rig = shop(|_| {});
    for (method, path) in WRITES {
        rig.sandbox.inject(Fault::on(method, path).garbage());
    }
    delete_old(&rig, "--timeout 20s").exits(0);
    assert_eq!((rig.writes().len(), exists(&rig, "shop/old")), (7, false));
}

#[test]
fn a_throttled_endpoint_backs_off_briefly_and_alone() {
    let mut rig = shop(|_| {});
    rig.set("UNMOOR_TIME_SCALE", 0.2);
    let throttled = "*/shop/tcp_loadbalancers";
    rig.sandbox.inject(Fault::on("GET", throttled).answer(Reply::empty(429)).times(4));
    rig.run("list load-balancers").exits(0).says("shop/db").never_says("cooling down");
    let requests = rig.sandbox.requests();
    let tries: Vec<_> = requests.iter().filter(|seen| seen.is("GET", throttled)).collect();
    assert_eq!(tries.len(), 5);
    for pair in tries.windows(2) {
        assert!((pair[1].arrived - pair[0].arrived).as_millis() >= 50);
    }
    // Others are asked while it never recovers.
    rig.sandbox.inject(Fault::on("GET", throttled).answer(Reply::empty(429)).always());
    rig.set("UNMOOR_TIME_SCALE", 0.002);
    rig.run("list load-balancers").exits(5).says("shop/web").says("tcp_loadbalancers");
}

#[test]
fn a_kind_that_the_tenant_lacks_has_no_objects() {
    let rig = shop(|_| {});
    rig.sandbox.inject(Fault::on("GET", "*/udp_loadbalancers").status(501).always());
    rig.run("list load-balancers").exits(0).says("shop/web");
    // Every tenant has these, so here it is a failure and not an empty list.
    rig.sandbox.inject(Fault::on("GET", "*/http_loadbalancers").status(501).always());
    rig.run("list load-balancers").exits(5);
}
