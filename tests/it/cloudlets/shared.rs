//! Shared policies, where Akamai's behaviour is not documented.

use unmoor::sandbox::akamai::cloudlets::Status;
use unmoor::sandbox::{Fault, Network::*, Reply};

use super::*;

const SHARED: Family = Family::Shared;

#[test]
fn a_deactivation_is_not_live_whether_or_not_it_stays_effective() {
    for forgets in [false, true] {
        let rig = released(SHARED, |estate| estate.cloudlets.quirks.forgets_deactivation = forgets);
        rig.run(&format!("deactivate cloudlet/shared/redirects --network both {GO}")).exits(0);
        assert_eq!(
            rig.run("list cloudlets --json").exits(0).json()["items"][0]["state"],
            "inactive"
        );
        delete(&rig, SHARED, "").exits(0);
        assert_eq!(rig.writes().len(), 3);
    }
}

#[test]
fn both_networks_go_side_by_side_and_their_operations_are_polled() {
    let rig = released(SHARED, Estate::freeze);
    let run = rig.spawn(&format!("delete cloudlet/shared/7 {GO}"));
    rig.wait_for(1, "GET", "*/activations/703");
    rig.wait_for(1, "GET", "*/activations/704");
    rig.sandbox.edit(Estate::release);
    crate::harness::Ran::of(run).exits(0);
}

#[test]
fn a_colleagues_simultaneous_deactivation_is_followed_under_either_status() {
    for status in [400, 409] {
        let rig = Rig::with(|estate| {
            estate.cloudlets.quirks.busy_status = status;
            policy(estate, SHARED).live(Staging, 3);
        });
        rig.sandbox
            .inject(Fault::on("POST", "/cloudlets/*").before(|estate| {
                _ = policy(estate, SHARED).deactivation(Staging, Status::Pending)
            }));
        delete(&rig, SHARED, "").exits(0);
        assert_eq!(
            rig.sandbox.writes().iter().map(|write| write.status()).collect::<Vec<_>>(),
            [Some(status), Some(204)]
        );
    }
}

#[test]
fn a_refused_delete_is_never_retried() {
    for status in [400, 403, 409] {
        let rig = Rig::with(|estate| {
            estate.cloudlets.quirks.delete_refusal_status = status;
            estate.cloudlets.quirks.users_block = true;
            policy(estate, SHARED);
        });
        rig.sandbox.inject(Fault::on("DELETE", "*").before(|estate| hold(estate, SHARED, Staging)));
        delete(&rig, SHARED, "").exits(7).says("active or in use");
        assert_eq!(rig.writes().len(), 1);
    }
    let rig = Rig::with(|estate| _ = policy(estate, SHARED));
    let legacy_words =
        Reply::new(409, "text/plain", "an activation for this policy is still pending");
    rig.sandbox.inject(Fault::on("DELETE", "*").answer(legacy_words));
    delete(&rig, SHARED, "").exits(7);
}
