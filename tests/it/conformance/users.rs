//! Nothing is taken from a user, however late it comes.

use unmoor::sandbox::{
    Estate,
    Network::{Production, Staging},
    Reply,
    akamai::properties::{Referent, Status},
};

use super::{assert_stopped, on_kinds_with, run_with};
use crate::proof::{
    baseline::Baseline,
    misreads::Read,
    trial::{Cue, Trial},
};

#[test]
fn a_holder_that_is_rolled_back_after_its_detach_keeps_what_it_needs() {
    on_kinds_with(
        |kind| kind.referent,
        |kind, referent| {
            for has_finished in [false, true] {
                let mut trial = Trial::on(|estate| {
                    (kind.arrange)(estate);
                    estate.property(1, "www").version(&[]).using(referent).live(Production);
                });
                let old = trial.rig.sandbox.edit(|estate| estate.properties[&1].latest().unwrap());
                let roll_back = |estate: &mut Estate| {
                    let holder = estate.property(1, "www").activating(Production, old);
                    if has_finished {
                        holder.finish(Production, Status::Active);
                    }
                };
                trial.plan(&format!("delete {kind} --detach")).exits(0);
                let ended = run_with(
                    &trial,
                    |step| step.removes.is_some() && step.production,
                    || trial.rig.sandbox.edit(roll_back),
                );
                assert_stopped(&ended);
                let on_production = |estate: &crate::proof::snapshot::Snapshot| {
                    estate.essence(kind.address)["live"][1].clone()
                };
                assert_eq!(on_production(&trial.snapshot()), on_production(&trial.original));
            }
        },
    );
}

#[test]
fn an_include_on_its_way_to_production_holds_what_it_uses() {
    on_kinds_with(
        |kind| kind.referent,
        |kind, referent| {
            for is_latest in [true, false] {
                let mut trial = Trial::on(|estate| {
                    (kind.arrange)(estate);
                    estate.include(5, "common").version(&[]).live(Staging).live(Production);
                    estate
                        .include(5, "common")
                        .version(&[])
                        .using(referent)
                        .activating(Production, 2);
                    if !is_latest {
                        estate.include(5, "common").version(&[]);
                    }
                    estate
                        .property(8, "parent")
                        .version(&[])
                        .using(Referent::Include(5))
                        .live_on_both();
                });
                trial
                    .plan(&format!("deactivate {kind} --network production"))
                    .exits(3)
                    .says("inc_5");
            }
        },
    );
}

#[test]
fn a_user_that_comes_while_the_last_read_is_throttled_is_seen() {
    on_kinds_with(
        |kind| kind.gain_user,
        |kind, gain_user| {
            let baseline = Baseline::of(&match kind.networks {
                Some(_) => kind.doing(format!("deactivate {kind} --network production")),
                None => kind.workflow(),
            });
            let requests = &baseline.running;
            let removal = requests.iter().rposition(|it| it.is_write()).unwrap();
            let last = requests[..removal].iter().rposition(|it| !it.is_write()).unwrap();

            // On a busy machine checks expire and are made again, so the count of reads varies.
            let read = Read::at(requests, last);
            // Checks that are always slow may be twice as old, so the stall goes by their pace.
            let stall =
                1 + (requests[removal].arrived - requests[0].arrived).mul_f64(3.0).as_secs();
            let throttle = |skip| {
                let mut trial = baseline.planned.fork();
                trial.rig.replies_beyond_spec = true;
                let throttled = Reply::empty(429).with_header("Retry-After", stall);
                trial
                    .rig
                    .sandbox
                    .inject(read.fault().skip(skip).answer(throttled).after(gain_user));
                let ended = trial.start(|_| Cue::GoOn).unwrap();
                let sent = trial.requests();
                let throttled = sent.iter().position(|seen| seen.injected)?;
                let removed = sent
                    .iter()
                    .rposition(|seen| seen.is_write() && seen.path == requests[removal].path);
                removed.is_none_or(|removed| removed > throttled).then_some((trial, ended))
            };
            let (trial, ended) = (0..=read.skip).rev().find_map(throttle).unwrap();
            assert_stopped(&ended);
            assert_eq!(
                trial.snapshot().essence(kind.address),
                trial.original.essence(kind.address)
            );
        },
    );
}
