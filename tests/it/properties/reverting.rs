//! Rolling back and cancelling.

use super::*;

const ROLL_BACK: &str = "rollback property/www --network staging";

#[test]
fn a_rollback_passes_over_a_failed_activation_and_falls_back_fast_where_offered() {
    let rig = Rig::with(|estate| {
        www(estate)
            .version(&[])
            .live(Staging)
            .version(&[])
            .activating(Staging, 2)
            .finish(Staging, Status::Failed);
        www(estate).version(&[]).live(Staging);
    });
    go(&rig, ROLL_BACK).exits(0);
    go(&rig, ROLL_BACK).exits(0).says("by fast fallback");
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 1", "ACTIVATE STAGING 3"]);
    assert_eq!(
        Vec::from_iter(rig.sandbox.writes().iter().map(|w| w.json()["useFastFallback"] == true)),
        [false, true]
    );
    go(&rig, &format!("{ROLL_BACK} --to 9")).exits(3).says("from 3, 2, 1");
    go(&rig, "rollback property/www --network production").exits(3).says("--to");
}

#[test]
fn a_refused_fast_fallback_becomes_an_ordinary_activation() {
    let rig = Rig::with(staged);
    rig.sandbox.edit(|estate| _ = www(estate).version(&[]).live(Staging));
    rig.sandbox.inject(Fault::on("POST", ACTIVATIONS).status(400));
    go(&rig, ROLL_BACK).exits(0);
    assert_eq!(
        Vec::from_iter(rig.sandbox.writes().iter().map(|w| w.json()["useFastFallback"] == true)),
        [true, false]
    );
    assert_eq!(live(&rig), [Some(1), None]);
}

#[test]
fn a_rollback_never_takes_a_hostname_back_from_another_property() {
    let rig = Rig::with(|estate| {
        www(estate).hostname("shop.example.com", "www.edgekey.net").live(Staging);
        www(estate).version(&[]).editing(|version| version.hostnames.clear()).live(Staging);
    });
    go(&rig, &format!("{ROLL_BACK} --out plan.json")).exits(0);
    rig.sandbox.edit(|estate| {
        _ = estate
            .property(8, "shop")
            .hostname("shop.example.com", "shop.edgekey.net")
            .live(Staging)
    });
    rig.run("apply plan.json --yes").exits(3).says("shop (property/prp_8)");
    go(&rig, &format!("{ROLL_BACK} --accept '*'")).exits(3).says("shop (property/prp_8)");
    rig.assert_untouched();
}

#[test]
fn a_warning_that_the_tree_shows_is_a_caution_of_the_plan() {
    let rig = Rig::with(|estate| {
        released(estate);
        www(estate).warning("msg_1", "No caching.");
        estate.property_manager.quirks.warnings_in_trees = true;
    });
    assert_eq!(each(&plan(&rig, ROLL_BACK, 3)["cautions"], "id"), ["warning:msg_1"]);
    go(&rig, &format!("{ROLL_BACK} --accept warning:msg_1")).exits(0);
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 1"]);
}

#[test]
fn a_cancel_needs_no_address_and_never_deactivates_even_when_it_loses_the_race() {
    for (is_late, code, version) in [(false, 0, 1), (true, 7, 2)] {
        let rig = Rig::with(|estate| {
            estate.freeze();
            www(estate).version(&[]).live(Staging).version(&[]).activating(Staging, 2);
        });
        if is_late {
            rig.sandbox.inject(
                Fault::on("DELETE", "*")
                    .before(|estate| _ = www(estate).finish(Staging, Status::Active)),
            );
        }
        rig.run("cancel activation/property/prp_7/staging --yes").exits(code);
        rig.run("cancel activation/property/prp_7/staging --yes")
            .exits(3)
            .says("no activation in flight");
        assert_eq!(rig.writes(), ["DELETE /papi/v1/properties/prp_7/activations/atv_7002"]);
        assert_eq!(live(&rig), [Some(version), None]);
    }
}
