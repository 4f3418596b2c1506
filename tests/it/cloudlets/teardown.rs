//! What holds for both kinds of policy.

use serde_json::json;
use unmoor::sandbox::akamai::cloudlets::Status;
use unmoor::sandbox::{Fault, Network::*};

use super::*;
use crate::harness::each;

#[test]
fn each_live_network_is_deactivated_once() {
    for (family, expected) in
        [(Family::Legacy, ["prod 1", "staging 1"]), (Family::Shared, ["production 2", "staging 3"])]
    {
        for count in 0..=2 {
            let rig = Rig::with(|estate| {
                let mut editor = policy(estate, family);
                for (network, version) in [(Staging, 3), (Production, 2)].into_iter().take(count) {
                    editor.live(network, version);
                }
            });
            delete(&rig, family, "").exits(0);
            assert_eq!(deactivations(&rig, family), expected[2 - count..]);
            assert_eq!(rig.writes().len(), count + 1);
            assert!(!exists(&rig, family));
        }
    }
}

#[test]
fn a_write_never_goes_to_the_namesake_in_the_other_api() {
    for (family, other, base) in
        [(Family::Legacy, Family::Shared, "/v3/"), (Family::Shared, Family::Legacy, "/v2/")]
    {
        let rig = released(family, |estate| _ = policy(estate, other).live(Production, 1));
        delete(&rig, family, "").exits(0);
        delete(&rig, family, "").exits(1).says("does not exist");
        assert!(rig.writes().iter().all(|write| !write.contains(base)), "{:?}", rig.writes());
        assert_eq!(live(&rig, other), [None, Some(1)]);
    }
}

#[test]
fn somebody_elses_deactivation_counts() {
    for family in BOTH {
        let rig = released(family, |_| {});
        rig.run(&format!("delete {} --out plan.json", address(family))).exits(0);
        rig.sandbox
            .edit(|estate| _ = policy(estate, family).deactivation(Production, Status::Done));
        rig.run(&format!("apply plan.json {GO}")).exits(0);
        assert!(matches!(&deactivations(&rig, family)[..], [only] if only.starts_with("staging")));
        assert!(!exists(&rig, family));
    }
}

#[test]
fn a_deactivation_behind_a_500_is_adopted() {
    for family in BOTH {
        let rig = released(family, |_| {});
        let (method, path) = deactivation(family);
        rig.sandbox.inject(Fault::on(method, path).status(500).after_acting().times(2));
        delete(&rig, family, "").exits(0);
        assert_eq!(deactivations(&rig, family).len(), 2);
        assert!(!exists(&rig, family));
    }
}

#[test]
fn a_timeout_names_the_operation_and_resume_sends_nothing_twice() {
    for (family, operation) in
        [(Family::Legacy, "the removal from www.example.com"), (Family::Shared, "deactivation 70")]
    {
        let rig = released(family, Estate::freeze);
        delete(&rig, family, "--timeout 1s").exits(4).says(operation);
        rig.sandbox.edit(Estate::release);
        rig.resume("").exits(0);
        assert_eq!(deactivations(&rig, family).len(), 2);
        assert!(!exists(&rig, family));
    }
}

#[test]
fn a_colleagues_activation_stops_the_target() {
    for (family, version) in
        [(Family::Legacy, 1), (Family::Legacy, 3), (Family::Shared, 1), (Family::Shared, 3)]
    {
        let rig = released(family, |_| {});
        let (method, path) = deactivation(family);
        rig.sandbox.inject(Fault::on(method, path).skip(1).after(move |estate| {
            policy(estate, family)
                .finish(Staging, Status::Done)
                .by("oncall")
                .live(Staging, version);
        }));
        delete(&rig, family, "").exits(7).says(&format!("oncall activated version {version}"));
        assert_eq!(live(&rig, family)[0], Some(version));
        assert_eq!(rig.writes().len(), 2);
    }
}

#[test]
fn an_activation_in_flight_is_waited_out_and_then_taken_off() {
    for family in BOTH {
        let rig = Rig::with(|estate| {
            estate.freeze();
            policy(estate, family).activation(Staging, 2, Status::Pending);
        });
        delete(&rig, family, "--timeout 200ms").exits(4).says("in flight on staging");
        rig.assert_untouched();
        rig.sandbox.edit(Estate::release);
        rig.resume("").exits(0);
        assert_eq!(deactivations(&rig, family).len(), 1);
    }
}

#[test]
fn a_failed_deactivation_stops_the_run_and_resume_tries_again() {
    for family in BOTH {
        let rig = Rig::with(|estate| _ = policy(estate, family).live(Staging, 3));
        let (method, path) = deactivation(family);
        rig.sandbox.inject(
            Fault::on(method, path)
                .after(move |estate| _ = policy(estate, family).finish(Staging, Status::Failed)),
        );
        delete(&rig, family, "").exits(7);
        assert_eq!(live(&rig, family), [Some(3), None]);
        rig.resume("").exits(0);
        assert_eq!(deactivations(&rig, family).len(), 2);
    }
}

#[test]
fn a_live_user_blocks_before_and_after_planning() {
    for family in BOTH {
        let rig = released(family, |_| {});
        rig.run(&format!("delete {} --out plan.json", address(family))).exits(0);
        rig.sandbox.edit(|estate| hold(estate, family, Production));
        delete(&rig, family, "--accept '*'").exits(3).says("www.example.com (property/prp_1)");
        rig.run(&format!("apply plan.json {GO}")).exits(3).says("is now used by");
        rig.assert_untouched();
        rig.run(&format!("deactivate {} --network staging --yes", address(family))).exits(0);
        assert_eq!(live(&rig, family), [None, Some(2)]);
    }
}

#[test]
fn a_version_saved_or_edited_since_the_plan_makes_it_stale() {
    for family in BOTH {
        let changes: [fn(&mut Editor); 2] = [
            |editor| _ = editor.versions(1),
            |editor| editor.policy.versions[0].at = jiff::Timestamp::now(),
        ];
        for change in changes {
            let rig = released(family, |_| {});
            rig.run(&format!("delete {} --out plan.json", address(family))).exits(0);
            rig.sandbox.edit(|estate| change(&mut policy(estate, family)));
            rig.run(&format!("apply plan.json {GO}")).exits(3).says("saved version");
            rig.assert_untouched();
        }
    }
}

#[test]
fn every_versions_rules_are_saved_before_anything_is_written() {
    for family in BOTH {
        let rig = released(family, |estate| {
            estate.cloudlets.quirks.largest_page = 10;
            policy(estate, family).versions(22);
        });
        rig.sandbox.inject(Fault::on("GET", "*/versions/1").status(403));
        assert_ne!(delete(&rig, family, "").code, Some(0));
        rig.assert_untouched();
        rig.resume("").exits(0);

        let backup = rig.path("state/runs").join(rig.last_run().0).join("backup");
        let read = |path: &str| {
            serde_json::from_slice::<Value>(&std::fs::read(backup.join(path)).unwrap()).unwrap()
        };
        let files = &read("manifest.json")["files"];
        let saved = |name: &str| {
            read(
                each(files, "path")[each(files, "name").iter().position(|it| *it == name).unwrap()],
            )
        };
        for number in 1..=25 {
            assert_eq!(
                saved(&format!("version {number}.json"))["matchRules"][0]["redirectURL"],
                format!("/v{number}")
            );
        }
        assert_eq!(saved("live.json")["production"]["version"], 2);
        assert_eq!(saved("policy.json")["name"], "redirects");
    }
}

#[test]
fn a_deleted_policy_that_is_still_found_without_its_versions_is_waited_for() {
    for family in BOTH {
        let rig = Rig::with(|estate| _ = policy(estate, family));
        delete(&rig, family, "--hold-before delete").exits(4);
        rig.sandbox.inject(Fault::on("GET", "*/policies/7").stale().times(6));
        rig.resume("--yes --allow-production").exits(0).says("answers to agree");
        assert!(!exists(&rig, family));
    }
}

#[test]
fn a_delete_is_not_done_until_a_read_says_so() {
    for family in BOTH {
        let rig = Rig::with(|estate| _ = policy(estate, family));
        rig.sandbox.inject(Fault::on("DELETE", "*/7").status(204));
        delete(&rig, family, "--timeout 300ms").exits(4);
        assert_eq!(rig.writes().len(), 1);
    }
}

#[test]
fn rollback_skips_failed_activations() {
    let bodies = [
        json!({"network": "prod", "additionalPropertyNames": ["www.example.com"]}),
        json!({"operation": "ACTIVATION", "network": "PRODUCTION", "policyVersion": 1}),
    ];
    for (family, body) in BOTH.into_iter().zip(bodies) {
        let rig = Rig::with(|estate| {
            policy(estate, family)
                .live(Production, 1)
                .activation(Production, 2, Status::Failed)
                .live(Production, 3);
            hold(estate, family, Production);
        });
        let roll_back =
            |flags: &str| rig.run(&format!("rollback {} {GO} {flags}", address(family)));
        roll_back("--network staging").exits(3).says("is not live on staging");
        roll_back("--network production --to 9").exits(3).says("has no version 9");
        rig.sandbox.inject(Fault::on("POST", "*/activations").disconnect().after_acting());
        roll_back("--network production").exits(0);
        assert_eq!(live(&rig, family), [None, Some(1)]);
        assert_eq!(
            rig.sandbox.writes().iter().map(|write| write.json()).collect::<Vec<_>>(),
            [body]
        );

        rig.sandbox
            .inject(Fault::on("POST", "*/activations").after(move |estate| {
                _ = policy(estate, family).finish(Production, Status::Failed)
            }));
        roll_back("--network production --to 2").exits(7).says("ended as");
        rig.run(&format!("cancel {} --network staging {GO}", address(family))).exits(2);
    }
}

#[test]
fn an_unfamiliar_status_or_a_protect_rule_blocks() {
    for family in BOTH {
        let mut rig = Rig::with(|estate| {
            _ = policy(estate, family).activation(Staging, 1, Status::Other("PAUSED".into()))
        });
        rig.replies_beyond_spec = true;
        assert_eq!(
            rig.run("list cloudlets --json").exits(5).json()["items"][0]["live"]["staging"]["status"],
            "unknown"
        );
        delete(&rig, family, "--accept '*'").exits(3).says("unfamiliar status PAUSED");
        rig.assert_untouched();

        let mut rig = released(family, |_| {});
        rig.profile(r#"protect = ["activation/cloudlet/*/redirects/production"]"#);
        delete(&rig, family, "").exits(3).says("is protected");
        rig.assert_untouched();
    }
}
