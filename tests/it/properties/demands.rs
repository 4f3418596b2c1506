//! What Property Manager demands or refuses beyond its spec.

use serde_json::json;

use super::*;

#[test]
fn what_only_akamai_may_write_makes_a_delete_permanent_and_blocks_its_restore() {
    let rules = [
        json!({"name": "odd", "behaviors": [{"name": "advanced", "options": {"xml": "<x/>"}}]}),
        json!({"name": "odd", "behaviors": [{"name": "caching", "options": {}, "locked": true}]}),
        json!({"name": "odd", "criteria": [{"name": "path", "options": {}, "locked": true}]}),
        json!({"name": "odd", "advancedOverride": "<x/>"}),
    ];
    for rule in rules {
        let mut rig = Rig::with(|estate| {
            www(estate).version(&[]).rule(rule);
        });
        rig.replies_beyond_spec = true;
        let plan = plan(&rig, "delete property/prp_7", 0);
        assert_eq!(each(&plan["steps"], "undo").last(), Some(&"permanent"));
        go(&rig, "delete property/prp_7").exits(0);
        let writes = rig.writes();
        go(&rig, &format!("restore {}", rig.last_run().0)).exits(3).says("only Akamai's staff");
        assert_eq!(rig.writes(), writes);
    }
}

#[test]
fn a_demand_for_a_compliance_record_names_the_setting_and_the_run_goes_on_with_it() {
    let mut rig = Rig::with(|estate| {
        released(estate);
        estate.property_manager.quirks.demands_compliance_record = true;
    });
    go(&rig, "deactivate property/prp_7 --network both").exits(7).says("set `compliance_record`");
    assert_eq!(live(&rig), [None, Some(1)]);

    rig.profile("akamai.compliance_record = { reason = 'OTHER' }");
    rig.run("runs").exits(1).says("other_reason");
    rig.profile("akamai.compliance_record = { reason = 'OTHER', other_reason = 'retired', ticket_id = 'T-1' }");
    rig.resume("").exits(0);
    assert_eq!(live(&rig), [None, None]);
    assert_eq!(
        rig.sandbox.writes().last().unwrap().json()["complianceRecord"],
        json!({"noncomplianceReason": "OTHER", "otherNoncomplianceReason": "retired", "ticketId": "T-1"})
    );
}

#[test]
fn a_version_whose_hostnames_answer_500_is_a_caution_and_can_be_restored() {
    let rig = Rig::with(|estate| {
        www(estate).version(&[]);
        www(estate).versions[0].hostnames.clear();
        estate.property_manager.quirks.empty_hostnames_fail = true;
    });
    let id = "gap:failed:property/prp_7:hostnames";
    let plan = plan(&rig, "delete property/prp_7", 3);
    assert_eq!(plan["blockers"], json!([]));
    assert_eq!(each(&plan["cautions"], "id"), [id]);
    go(&rig, &format!("delete property/prp_7 --accept {id}")).exits(0);
    assert!(!exists(&rig));
    go(&rig, &format!("restore {}", rig.last_run().0)).exits(0).says("gets no hostnames");
}

#[test]
fn a_new_property_whose_hostnames_answer_500_still_gets_them_back() {
    let rig = Rig::with(|estate| {
        www(estate).version(&[]).hostname("www.example.com", "www.example.com.edgekey.net");
        estate.property_manager.quirks.empty_hostnames_fail = true;
    });
    let before = property(&rig, 7).versions[0].hostnames.clone();
    go(&rig, "delete property/prp_7").exits(0);
    go(&rig, &format!("restore {}", rig.last_run().0)).exits(0);
    assert_eq!(property(&rig, 8).versions[0].hostnames, before);
}

#[test]
fn warnings_without_ids_are_in_the_plan_and_are_still_accepted_by_id() {
    let rig = Rig::with(|estate| {
        www(estate)
            .version(&[])
            .live(Staging)
            .version(&[])
            .live(Staging)
            .warning("msg_1", "The origin is slow.");
        estate.property_manager.quirks.warnings_in_trees = true;
        estate.property_manager.quirks.warnings_lack_ids = true;
    });
    let rollback = "rollback property/prp_7 --network staging";
    assert!(plan(&rig, rollback, 0)["notices"].to_string().contains("The origin is slow"));
    let stopped = go(&rig, &format!("{rollback} --json")).exits(7).events();
    let stop = stopped.iter().find(|event| event["event"] == "step-stopped").unwrap();
    assert_eq!(each(&stop["cautions"], "id"), ["warning:msg_1"]);
    rig.resume("--accept warning:msg_1").exits(0);
    assert_eq!(live(&rig)[0], Some(1));
}

#[test]
fn a_holder_whose_hostnames_answer_500_is_a_caution_of_its_detach() {
    let rig = Rig::with(|estate| {
        crate::edgeworkers::staged(estate);
        let used = unmoor::sandbox::akamai::properties::Referent::EdgeWorker(42);
        www(estate).version(&[]).using(used).live(Staging).version(&[]);
        www(estate).versions[1].hostnames.clear();
        estate.property_manager.quirks.empty_hostnames_fail = true;
    });
    let id = "gap:failed:property/prp_7:hostnames";
    let delete = "delete edgeworker/42 --detach --accept draft:property/prp_7";
    assert!(each(&plan(&rig, delete, 3)["cautions"], "id").contains(&id));
    go(&rig, &format!("{delete} --accept {id}")).exits(0);
}
