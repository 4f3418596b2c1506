//! Each rule fires, is withheld by a gap, and stays quiet after a near miss.

use jiff::SignedDuration;
use unmoor::sandbox::{
    Sandbox,
    akamai::{cloudlets::Family, properties::Referent},
};

use super::*;
use crate::harness::each;

struct Trial {
    rig: Rig,
    rule: &'static str,
    command: String,
}

impl Trial {
    fn new(rule: &'static str, resources: &[Resource], arrange: impl FnOnce(&mut Estate)) -> Self {
        let mut rig = Rig::with(arrange);
        rig.write("state.json", state(resources));
        rig.profile(if resources.is_empty() {
            "gardener = {}"
        } else {
            "gardener = {}\ntfstate = ['state.json']"
        });
        Self { rig, rule, command: format!("findings --json --rule {rule}") }
    }

    /// The one finding, which a denial of that request withholds.
    #[track_caller]
    fn fires(&self, address: &str, denied: &str) -> Value {
        let answer = self.rig.run(&self.command).exits(0).json();
        assert_eq!(verdicts(&answer), [format!("{} {address}", self.rule)]);
        assert_withheld(&self.rig, &self.command, denied);
        self.rig.assert_untouched();
        answer["findings"][0].clone()
    }

    #[track_caller]
    fn is_quiet_after(&self, change: impl FnOnce(&mut Estate)) {
        self.rig.sandbox.edit(change);
        assert_eq!(verdicts(&self.rig.run(&self.command).exits(0).json()), [""; 0]);
    }

    #[track_caller]
    fn is_quiet_with(&self, resources: &[Resource]) {
        self.rig.write("state.json", state(resources));
        self.is_quiet_after(|_| {});
    }
}

#[test]
fn orphaned_activation() {
    let trial = Trial::new("orphaned-activation", &[], |estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "1")
    });
    trial.fires("activation/edgeworker/42/staging", "/papi/v1/groups");
    trial.is_quiet_after(|estate| _ = estate.property(7, "www").version(&[42]).live(Staging));
}

#[test]
fn unused() {
    let trial =
        Trial::new("unused", &[], |estate| _ = estate.add_edgeworker(42, "geo").versions(&["1"]));
    let finding = trial.fires("edgeworker/42", "*/42/properties");
    assert_eq!(finding["remedy"], json!({ "action": "delete", "address": "edgeworker/42" }));
    trial.is_quiet_after(|estate| _ = estate.property(7, "draft").version(&[42]));
}

#[test]
fn unused_covers_cloudlets_and_service_policies_but_no_built_in() {
    let trial = Trial::new("unused", &[], |estate| {
        _ = estate.policy(Family::Shared, 5, "spare").versions(1)
    });
    trial.fires("cloudlet/shared/5", "/papi/v1/groups");
    let trial = Trial::new("unused", &[], |estate| {
        estate.f5xc.add_built_ins();
        estate.f5xc.add("service_policy", "shop/spare", json!({ "deny_all_requests": {} }));
    });
    trial.fires("service-policy/shop/spare", "*/shop/http_loadbalancers");
    trial.is_quiet_after(|estate| estate.f5xc.set_active("shop", &["spare"]));
}

#[test]
fn broken_reference_to_what_is_missing_or_not_live_there() {
    let trial = Trial::new("broken-reference", &[], |estate| {
        _ = estate.property(7, "www").version(&[42]).live(Production)
    });
    let finding = trial.fires("property/prp_7", "/edgeworkers/v1/ids");
    assert_eq!((&finding["severity"], &finding["remedy"]), (&json!("critical"), &Value::Null));
    trial.rig.sandbox.edit(|estate| _ = estate.add_edgeworker(42, "geo").live(Staging, "1"));
    assert!(
        trial.fires("property/prp_7", "*/42/activations")["evidence"]
            .to_string()
            .contains("not live on production")
    );
    trial.is_quiet_after(|estate| {
        estate.edgeworker(42).unwrap().live(Production, "1");
        estate.property(7, "www").version(&[42]).using(Referent::SharedCloudlet(404));
    });
}

#[test]
fn broken_reference_of_a_load_balancer() {
    let trial = Trial::new("broken-reference", &[], |estate| {
        _ = estate.f5xc.add_load_balancer("http", "shop/web", &["gone"])
    });
    trial.fires("load-balancer/http/shop/web", "*/service_policys");
    trial.is_quiet_after(|estate| {
        _ = estate.f5xc.add("service_policy", "shop/gone", json!({ "allow_all_requests": {} }))
    });
}

#[test]
fn dangling_record() {
    for (kind, served) in [
        ("CNAME", "www.example.com"),
        ("AKAMAICDN", "*.example.com"),
        ("CNAME", "shop.example.com"),
    ] {
        let trial = Trial::new("dangling-record", &[], |estate| {
            let zone = estate.zone("example.com").set(
                "www.example.com",
                kind,
                20,
                &["www.example.com.edgekey.net"],
            );
            zone.set("shop.example.com", "CNAME", 60, &["www.example.com."]);
            estate
                .property(8, "other")
                .version(&[])
                .hostname("other.example.com", "www.example.com.edgekey.net")
                .live(Production);
        });
        assert_eq!(
            trial.fires(&format!("{WWW}/{kind}"), "/papi/v1/hostnames")["remedy"]["action"],
            "delete"
        );
        assert_withheld(&trial.rig, &trial.command, "/papi/v1/properties");
        trial.is_quiet_after(|estate| {
            estate
                .property(7, "www")
                .version(&[])
                .hostname(served, "www.example.com.edgekey.net")
                .live(Production);
        });
    }
}

#[test]
fn stuck_operation_when_the_latest_one_failed() {
    let trial = Trial::new("stuck-operation", &[], |estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "1").failed(Staging, "2")
    });
    trial.fires("edgeworker/42", "*/42/deactivations");
    trial.is_quiet_after(|estate| {
        _ = estate.edgeworker(42).unwrap().live(Staging, "3").activating(Production, "3")
    });
}

#[test]
fn stuck_operation_when_one_has_been_in_flight_for_hours() {
    let trial = Trial::new("stuck-operation", &[], |_| {});
    trial.rig.sandbox.edit(|estate| {
        estate.clock.offset = SignedDuration::from_hours(-5);
        estate.add_edgeworker(42, "geo").activating(Staging, "1");
        estate.clock.offset = SignedDuration::ZERO;
    });
    assert!(
        trial.fires("edgeworker/42", "*/42/activations")["evidence"].to_string().contains("for 5h")
    );
}

#[test]
fn armed_shoot() {
    let trial = Trial::new("armed-shoot", &[], |estate| add_shoot(estate, "True"));
    trial.fires("shoot/garden-shop/old", "*/shoots");
    trial.is_quiet_after(|estate| add_shoot(estate, "yes"));
}

#[test]
fn production_outside_terraform_is_unmanaged_and_never_safe_to_delete() {
    let owned = [edgeworker(), edgeworker_activation("STAGING", "1")];
    let mut trial = Trial::new("unmanaged-activation", &owned, |estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1");
        estate.add_edgeworker(43, "nobodys").live(Production, "1");
    });
    assert_eq!(
        trial.fires("activation/edgeworker/42/production", "*/42/activations")["remedy"],
        Value::Null
    );
    trial
        .rig
        .run("show activation/edgeworker/42/production")
        .exits(0)
        .says("id = \"42:PRODUCTION\"");
    trial.is_quiet_with(&[edgeworker_activation("STAGING", "1")]);

    trial.rig.write("state.json", state(&owned));
    let intended = r#"intended = [{ rule = "unmanaged-activation", address = "activation/*/production", reason = "pipeline" }]"#;
    trial.rig.profile(&format!("tfstate = ['state.json']\n{intended}"));
    trial.is_quiet_after(|_| {});
    trial.rig.run("findings --rule unmanaged-activation").says("1 hidden");
}

#[test]
fn unmanaged_only_beside_managed_ones_and_never_the_apex() {
    let trial =
        Trial::new("unmanaged", &[record("akamai_dns_record.a", "A", "192.0.2.1")], |estate| {
            estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1"]).set(
                "www.example.com",
                "TXT",
                60,
                &["\"x\""],
            );
            estate.zone("example.org").set("www.example.org", "A", 60, &["192.0.2.1"]);
            estate.add_edgeworker(42, "geo").live(Staging, "1");
        });
    assert_eq!(trial.fires(&format!("{WWW}/TXT"), "*/recordsets")["remedy"], Value::Null);
    trial.is_quiet_with(&[edgeworker()]);

    // A record that cannot be identified might be the missing owner.
    let resources =
        [record("akamai_dns_record.a", "A", "192.0.2.1"), ("akamai_dns_record.odd", json!({}))];
    trial.rig.write("state.json", state(&resources));
    assert_eq!(verdicts(&trial.rig.run(&trial.command).exits(5).json()), [""; 0]);
}

#[test]
fn state_ghost_of_an_object_and_of_an_activation() {
    let trial = Trial::new("state-ghost", &[edgeworker()], |_| {});
    let finding = trial.fires("edgeworker/42", "/edgeworkers/v1/ids");
    assert!(finding["evidence"].to_string().contains("terraform state rm 'akamai_edgeworker.geo'"));
    // The list may simply leave out what these credentials cannot see.
    assert_withheld(&trial.rig, &trial.command, "/edgeworkers/v1/ids/42");
    trial.is_quiet_after(|estate| _ = estate.add_edgeworker(42, "geo").live(Staging, "1"));

    trial.rig.write("state.json", state(&[edgeworker_activation("PRODUCTION", "1")]));
    trial.fires("activation/edgeworker/42/production", "*/42/activations");
    trial.is_quiet_after(|estate| _ = estate.edgeworker(42).unwrap().activating(Production, "1"));
}

fn with_version_live(live: usize) -> impl FnOnce(&mut Estate) {
    move |estate| {
        let property = estate.property(7, "www");
        (0..live).for_each(|_| _ = property.version(&[]));
        property.live(Staging);
    }
}

#[test]
fn a_property_that_trails_its_activation_is_lag_until_another_version_is_live() {
    let resources = [property(18), property_activation("staging", 19)];
    let lag = Trial::new("state-lag", &resources, with_version_live(19));
    let finding = lag.fires("property/prp_7", "/papi/v1/properties");
    assert_eq!(finding["severity"], "info");
    assert!(finding["evidence"].to_string().contains("terraform apply -refresh-only"));
    lag.is_quiet_with(&[property(19), property_activation("staging", 19)]);
    Trial::new("state-drift", &resources, with_version_live(19)).is_quiet_after(|_| {});

    Trial::new("state-drift", &resources, with_version_live(20))
        .fires("property/prp_7", "/papi/v1/properties");
    Trial::new("state-lag", &resources, with_version_live(20)).is_quiet_after(|_| {});
}

#[test]
fn state_drift_of_a_record_ignores_spelling() {
    for (kind, stated, same, other) in [
        ("CNAME", "Origin.example.net", "origin.example.net.", "elsewhere.example.net."),
        ("AAAA", "2001:0db8:0000:0000:0000:0000:0000:0001", "2001:db8::1", "2001:db8::2"),
        ("TXT", "v=spf1 -all", "\"v=spf1\" \"-all\"", "\"V=spf1 -all\""),
    ] {
        let set = |ttl, value| {
            move |estate: &mut Estate| {
                _ = estate.zone("example.com").set("www.example.com", kind, ttl, &[value])
            }
        };
        let trial = Trial::new(
            "state-drift",
            &[record("akamai_dns_record.www", kind, stated)],
            set(60, other),
        );
        assert!(
            !trial.fires(&format!("{WWW}/{kind}"), "*/recordsets").to_string().contains(stated)
        );
        trial.is_quiet_after(set(60, same));
        trial.rig.sandbox.edit(set(300, same));
        trial.rig.run(&trial.command).says("Its TTL is 300");
    }
}

#[test]
fn a_vendor_that_is_off_is_a_gap_only_once_a_state_names_it() {
    let rig = Rig::with(|estate| add_shoot(estate, "true"));
    rig.run("findings").exits(0).says("0 findings");
    rig.write("state.json", state(&[shoot()]));
    let answer = rig.run("findings --tfstate state.json --json").exits(5).json();
    assert_eq!(
        (verdicts(&answer).len(), each(&answer["gaps"], "id")),
        (0, vec!["gap:failed:shoots"])
    );
    assert!(!rig.sandbox.requests().iter().any(|seen| seen.is("GET", "*/shoots")));
}

#[test]
fn the_demo_shows_every_rule_most_severe_first() {
    let rig = Rig::on(Sandbox::with(|_| {}).unwrap());
    let answer = rig.run("demo findings --json").json();
    let shown = each(&answer["findings"], "rule");
    for rule in unmoor::providers::rules() {
        assert!(shown.contains(&rule.name), "the demo has no {}", rule.name);
    }
    let rank =
        |severity: &&str| ["critical", "warning", "info"].iter().position(|it| it == severity);
    assert!(each(&answer["findings"], "severity").iter().map(rank).is_sorted());
}
