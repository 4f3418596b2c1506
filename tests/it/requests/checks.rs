//! What must still be seen at a write, although so much is reused.

use std::time::Duration;

use unmoor::sandbox::{
    Estate, Fault,
    Network::Production,
    akamai::{
        cloudlets::Family,
        properties::{Referent, Status},
    },
};

use crate::{
    harness::{Ran, Rig, each},
    properties::{GO, www},
};

fn go(rig: &Rig, line: &str) -> Ran {
    rig.run(&format!("{line} {GO}"))
}

fn held() -> [(&'static str, Referent); 3] {
    [
        ("edgeworker/5", Referent::EdgeWorker(5)),
        ("cloudlet/shared/5", Referent::SharedCloudlet(5)),
        ("cloudlet/legacy/5", Referent::LegacyCloudlet(5)),
    ]
}

/// One of each kind that a property can hold, live on production.
fn add_targets(estate: &mut Estate) {
    estate.add_edgeworker(5, "geo").live(Production, "1");
    for family in [Family::Shared, Family::Legacy] {
        estate.policy(family, 5, &format!("{family:?}")).versions(1).serving(7).live(Production, 1);
    }
}

fn removals(rig: &Rig) -> Vec<String> {
    rig.writes().into_iter().filter(|write| !write.contains("/papi/")).collect()
}

#[test]
fn a_holder_that_is_rolled_back_after_its_detach_stops_the_target() {
    for (target, referent) in held() {
        for has_finished in [false, true] {
            let rig = Rig::with(|estate| {
                www(estate).using(referent).live(Production);
                add_targets(estate);
            });
            // The run's first sweep begins once the detach is live.
            let has_detached = |estate: &mut Estate| www(estate).live_on(Production) == Some(2);
            let mut has_acted = false;
            let roll_back = move |estate: &mut Estate| {
                if has_detached(estate) && !std::mem::replace(&mut has_acted, true) {
                    estate.freeze();
                    www(estate).activating(Production, 1);
                    if has_finished {
                        www(estate).finish(Production, Status::Active);
                    }
                }
            };
            rig.sandbox.inject(Fault::on("POST", "/papi/v1/bulk/*").always().before(roll_back));
            go(&rig, &format!("delete {target} --detach --timeout 30s"))
                .exits(7)
                .says("is now used by www");
            assert_eq!(removals(&rig), [""; 0], "{target}");
        }
    }
}

#[test]
fn an_include_whose_old_version_is_on_its_way_back_blocks_the_plan() {
    for (target, referent) in held() {
        let rig = Rig::with(|estate| {
            www(estate).using(Referent::Include(9)).live(Production);
            add_targets(estate);
            estate.freeze();
            let include = estate.include(9, "shared-rules").using(referent).live(Production);
            include.version(&[]).live(Production).activating(Production, 1);
        });
        go(&rig, &format!("delete {target}")).exits(3).says("used by shared-rules");
        rig.assert_untouched();
    }
}

#[test]
fn users_are_looked_for_again_when_the_last_read_sits_out_a_cool_down() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(5, "geo").live(Production, "1");
        www(estate).version(&[]).live(Production);
    });
    // The second look-up of its properties is the run's. The object is read once more after it.
    std::thread::scope(|scope| {
        let pause = Duration::from_millis(700);
        let look_up = Fault::on("GET", "*/ids/5/properties").skip(1);
        rig.sandbox.inject(look_up.throttle(pause));
        let run = scope.spawn(|| go(&rig, "deactivate edgeworker/5 --network production"));
        rig.wait_for(2, "GET", "*/ids/5/properties");
        let goes_live = |estate: &mut Estate| _ = www(estate).version(&[5]).live(Production);
        let last_read = Fault::on("GET", "*/ids/5/activations").throttle(pause).after(goes_live);
        rig.sandbox.inject(last_read);
        run.join().unwrap().exits(7).says("is now used by www");
    });
    rig.assert_untouched();
}

#[test]
fn a_holder_that_appears_after_the_plans_listing_stops_the_run() {
    let arrivals: [fn(&mut Estate); 3] = [
        |estate| _ = estate.property(8, "new").version(&[5]).activating(Production, 1),
        |estate| _ = estate.include(9, "new").version(&[5]).live(Production),
        |estate| _ = estate.add_edgeworker(6, "new").importing("1", &[5]).live(Production, "1"),
    ];
    for arrival in arrivals {
        let rig = Rig::with(|estate| {
            estate.add_edgeworker(5, "geo").live(Production, "1");
            www(estate).version(&[]).live(Production);
            estate.property_manager.quirks.search_skips_includes = true;
        });
        rig.sandbox.inject(Fault::on("POST", "*/deactivations").after(arrival));
        go(&rig, "delete edgeworker/5").exits(7).says("is now used by new");
        assert!(rig.sandbox.edit(|estate| estate.has_edgeworker(5)));
    }
}

#[test]
fn cloudlets_own_ids_of_properties_make_no_phantom_users() {
    for (target, referent) in &held()[1..] {
        let rig = Rig::with(|estate| {
            www(estate).using(*referent).live(Production);
            add_targets(estate);
            // Its id for `www` is Property Manager's for another property.
            estate.property(107, "other").version(&[]).live(Production);
            estate.cloudlets.quirks.property_id_offset = 100;
        });
        let shown = rig.run(&format!("show {target} --json")).exits(0).json();
        assert_eq!(each(&shown["used_by"], "address"), ["property/prp_7"]);
        go(&rig, &format!("delete {target} --detach")).exits(0);
    }
}

#[test]
fn a_search_that_times_out_is_made_as_a_job() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(5, "geo").live(Production, "1");
        www(estate).version(&[5]).live(Production);
        estate.property(8, "plain").version(&[]).live(Production);
        estate.property_manager.quirks.search_is_slow = true;
    });
    go(&rig, "delete edgeworker/5").exits(3).says("used by www");
    let sent = |path| rig.sandbox.requests().iter().any(|seen| seen.is("GET", path));
    assert!(sent("/papi/v1/bulk/rules-search-requests/*"));
    assert!(!sent("/papi/v1/properties/prp_8/*"));
}
