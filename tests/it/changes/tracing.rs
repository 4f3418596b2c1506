use unmoor::sandbox::akamai::gtm;

use super::*;

const MANAGED: &str = "www.example.akadns.net";

fn through_gtm() -> Rig {
    site(|estate| {
        estate.zone("example.com").set(WWW, "CNAME", 300, &[MANAGED]);
        let property = estate.gtm_property("www", "example.akadns.net");
        property.hands_out(&format!("{}.", EDGE.to_uppercase()), true).hands_out(MANAGED, false);
        property.backup = Some("sorry.elsewhere.example".into());
    })
}

#[test]
fn a_chain_follows_gtm_and_keeps_none_of_its_secrets() {
    let rig = through_gtm();
    rig.run(&format!("trace {WWW}"))
        .exits(0)
        .says(&format!("GTM property {MANAGED}"))
        .says("sorry.elsewhere.example (the backup)")
        .says("go round in a circle")
        .says("EdgeWorker alpha")
        .never_says("no record leads here");
    rig.run(&format!("trace {WWW} --json")).exits(0).never_says(gtm::SECRET);
}

#[test]
fn unreadable_gtm_fails_no_trace_and_is_a_gap_in_the_changes() {
    let rig = through_gtm();
    rig.sandbox.edit(|estate| estate.gateway.operator.grant(Api::Gtm, Grant::None));
    rig.run(&format!("trace {WWW}")).exits(0).says("? GTM could not be read").says("alpha");
    rig.run(&format!("changes {WWW}")).exits(5).says("gap:denied:gtm");
}

#[test]
fn a_chain_goes_on_to_the_load_balancer_of_a_hostname_or_an_origin() {
    let rig = site(|estate| {
        let tenant = &mut estate.f5xc;
        tenant.add("service_policy", "shop/geo", json!({"allow_all_requests": {}}));
        tenant.add_load_balancer("http", "shop/web", &["geo"]).spec["domains"] =
            json!(["origin-www"]);
        tenant.add_load_balancer("http", "shop/any", &[]).spec["domains"] =
            json!(["*.example.com"]);
        tenant.add_load_balancer("tcp", "shop/sftp", &[]);
    });
    rig.run(&format!("trace {WWW}"))
        .exits(0)
        .says("load-balancer/http/shop/web")
        .says("service-policy/shop/geo")
        .never_says("shop/any");
    rig.run("trace sftp.example.com")
        .exits(0)
        .says("load-balancer/tcp/shop/sftp")
        .never_says("shop/any");
    rig.run("trace other.example.com").exits(0).says("shop/any").says("namespace-policies/shop");
    rig.sandbox.edit(|estate| estate.f5xc.denied.insert("shop".into()));
    rig.run(&format!("trace {WWW}")).exits(0).says("What namespace shop holds is unknown");
}

#[test]
fn staging_is_folded_unless_it_differs() {
    let rig = site(|_| {});
    let lines = |words| rig.run(&format!("trace {WWW}")).exits(0).stdout.matches(words).count();
    assert_eq!(lines("─ EdgeWorker alpha"), 1);
    rig.sandbox.edit(|estate| _ = estate.edgeworker(1).unwrap().live(Staging, "2"));
    assert_eq!(lines("─ EdgeWorker alpha"), 2);
    let trace = rig.run(&format!("trace {WWW} --json")).exits(0).json();
    assert_eq!(trace["changes"].as_array().unwrap().len(), 3);
    assert_eq!(trace["changes"][0]["to"], "2");
}
