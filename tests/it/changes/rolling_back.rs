use super::*;

const GO: &str = "--yes --allow-production --notify ops@example.com";
const SHOP: &str = "shop.example.com";

fn cautions(rig: &Rig, network: &str) -> Vec<String> {
    let plan = rig.run(&format!("rollback property/www --network {network} --dry-run --json {GO}"));
    each(&plan.json()["cautions"], "id").into_iter().map(String::from).collect()
}

#[test]
fn dropping_a_hostname_that_dns_sends_here_is_a_caution() {
    let rig = site(|estate| {
        estate.property(7, "www").version(&[1]).hostname(SHOP, EDGE).live_on_both();
    });
    assert_eq!(cautions(&rig, "production"), [""; 0]);
    rig.sandbox.edit(|estate| _ = estate.zone("example.com").set(SHOP, "CNAME", 60, &[EDGE]));
    assert_eq!(cautions(&rig, "production"), ["traffic:hostname:shop.example.com"]);
    assert_eq!(cautions(&rig, "staging"), [""; 0]);
    rig.run(&format!("rollback property/www --network production {GO}")).exits(3);
    rig.assert_untouched();

    rig.sandbox.edit(|estate| estate.gateway.operator.grant(Api::EdgeDns, Grant::None));
    assert!(cautions(&rig, "production")[0].starts_with("gap:denied:"));
}

#[test]
fn bringing_back_what_is_gone_or_not_live_is_a_caution() {
    let rig = site(|estate| _ = estate.property(7, "www").version(&[]).live_on_both());
    assert_eq!(cautions(&rig, "production"), [""; 0]);
    rig.sandbox.edit(|estate| _ = estate.edgeworker(1).unwrap().deactivated(Production));
    assert_eq!(cautions(&rig, "production"), ["traffic:missing:edgeworker/1"]);
    assert_eq!(cautions(&rig, "staging"), [""; 0]);
    rig.sandbox.edit(|estate| estate.edgeworker(1).unwrap().delete());
    assert_eq!(cautions(&rig, "staging"), ["traffic:missing:edgeworker/1"]);
}

#[test]
fn the_same_rollback_twice_says_that_the_version_was_rolled_back_from() {
    let rig = site(|estate| {
        estate.edgeworker(1).unwrap().live(Staging, "2");
        estate.property(7, "www").version(&[1]).live(Staging);
    });
    for target in ["edgeworker/1", "property/www"] {
        let line = format!("rollback {target} --network staging {GO}");
        rig.run(&line).exits(0).never_says("was rolled back from");
        rig.run(&line).exits(0).says("was rolled back from version 2 on staging at 20");
        rig.run(&line).exits(0).never_says("was rolled back from");
    }
}
