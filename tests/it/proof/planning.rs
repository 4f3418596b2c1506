//! What holds of every plan, over random estates, targets, protect rules and denials.

mod estate;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use serde_json::Value;
use unmoor::{
    app,
    model::Undo,
    sandbox::{
        Fault,
        Network::{Production, Staging},
    },
};

use super::{
    is_chosen,
    snapshot::Thing,
    trial::{CHOICES, Cue, Trial, assert_done},
    try_each,
};

const DETACH: &str = "--detach --when-empty none";

struct Seed(u64);

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}.", self.0)
    }
}

/// How often each ending came about.
fn try_seeds(
    seeds: impl IntoIterator<Item = u64>,
    check: fn(Trial, &mut Rng) -> &'static str,
) -> BTreeMap<&'static str, usize> {
    let endings =
        try_each(&seeds.into_iter().map(Seed).filter(is_chosen).collect::<Vec<_>>(), |seed| {
            let random = &mut Rng::with_seed(seed.0);
            check(Trial::on(|estate| estate::fill(estate, random)), random)
        });
    let mut counts = BTreeMap::new();
    endings.into_iter().for_each(|ending| *counts.entry(ending).or_default() += 1);
    counts
}

fn command(things: &[Thing], random: &mut Rng) -> String {
    let verb = random.choice(["delete", "delete", "deactivate --network"]).unwrap();
    let eligible = things.iter().filter(|thing| {
        ["edgeworker/", "cloudlet/", "property/", "record/", "service-policy/"]
            .iter()
            .any(|it| thing.address.starts_with(it))
            && (verb == "delete" || thing.essence.get("live").is_some())
    });
    let count = random.usize(1..4);
    let targets: Vec<_> =
        random.choose_multiple(eligible.map(|thing| thing.address.as_str()), count);
    let network = if verb == "delete" {
        ""
    } else {
        random.choice(["staging", "production", "both"]).unwrap()
    };
    format!(
        "{verb} {network} {} {}",
        targets.join(" "),
        if random.u8(..4) > 0 { DETACH } else { "" }
    )
}

/// Hides a holder or a group, or fails one of the reads that have been made so far.
fn hide_something(trial: &Trial, random: &mut Rng) {
    let sandbox = &trial.rig.sandbox;
    let reads: BTreeSet<_> =
        sandbox.requests().iter().map(|it| (it.method.to_string(), it.path.clone())).collect();
    match (random.u8(..4), random.choice(reads)) {
        (0 | 1, Some((method, path))) => {
            println!("failing {method} {path}");
            sandbox.inject(
                Fault::on(&method, &path).status(random.choice([403, 500]).unwrap()).always(),
            );
        }
        (2, _) => {
            let id = random.choice(estate::PROPERTIES).unwrap();
            println!("hiding property {id}");
            sandbox.edit(|estate| _ = estate.properties.get_mut(&id).unwrap().hidden());
        }
        _ if random.u8(..3) == 0 => {
            sandbox.edit(|estate| _ = estate.f5xc.denied.insert("shop".into()))
        }
        _ => sandbox
            .edit(|estate| _ = estate.property_manager.denied_groups.insert(estate::OTHER_GROUP)),
    }
}

fn change_and_restore(mut trial: Trial, random: &mut Rng) -> &'static str {
    let before = trial.original.clone();
    let protected = random.choice(&before.0).filter(|_| random.u8(..3) == 0);
    if let Some(thing) = protected {
        trial.rig.profile(&format!(
            "protect = ['{}']",
            if random.bool() { &thing.address } else { &thing.label }
        ));
    }
    if random.u8(..5) == 0 {
        hide_something(&trial, random);
    }
    let dangling = Arc::new(Mutex::new(BTreeSet::new()));
    let seen = Arc::clone(&dangling);
    let watch = Fault::on("*", "*").always();
    trial
        .rig
        .sandbox
        .inject(watch.before(move |estate| seen.lock().unwrap().extend(estate::dangling(estate))));

    let command = command(&before.0, random);
    let planned = trial.plan(&command);
    trial.rig.assert_untouched();
    if planned.code != Some(0) {
        assert!(matches!(planned.code, Some(1 | 3)), "{command}: {planned}");
        return "refused";
    }
    println!("{command}: {planned}");
    let plan = app::load_plan(&trial.rig.path("plan.json")).unwrap();
    let restore = trial.finish_for_restore();

    let after = trial.snapshot();
    // A hostname goes with its property, which is what the plan names.
    let objects = before.0.iter().filter(|thing| !thing.address.starts_with("hostname/"));
    for changed in objects.filter(|thing| !after.0.contains(thing)) {
        let writing = plan.steps.iter().filter(|step| step.action.writes());
        let mut touched = writing.flat_map(|step| step.touches.iter().chain([&step.object]));
        assert!(
            touched.any(|it| it.as_str() == changed.address),
            "{} is not in the plan",
            changed.address
        );
        assert_ne!(Some(changed), protected, "a protected object changed");
        let is_left = after.0.iter().any(|thing| thing.address == changed.address);
        assert!(
            is_left || command.contains(&format!(" {} ", changed.address)),
            "{} is no target",
            changed.address
        );
    }
    let can_come_back =
        after != before && plan.steps.iter().all(|step| step.undo != Undo::Permanent);
    // A group that this test has denied may serve a hostname that the restore claims, which is a caution.
    let denied = trial.rig.sandbox.edit(|estate| estate.property_manager.denied_groups.clone());
    let accept: String =
        denied.iter().map(|id| format!(" --accept gap:denied:properties:grp_{id}")).collect();
    let planned = trial.plan(&format!("{restore}{accept}"));
    if planned.code == Some(0) {
        assert_done(trial.start(|_| Cue::GoOn));
    }
    if can_come_back {
        planned.exits(0);
        trial.snapshot().assert_equivalent(&before);
    }
    dangling.lock().unwrap().extend(trial.rig.sandbox.edit(|estate| estate::dangling(estate)));
    assert_eq!(
        *dangling.lock().unwrap(),
        BTreeSet::new(),
        "a live holder was left pointing at nothing"
    );
    if can_come_back { "run and restored" } else { "run" }
}

/// What the findings would have removed.
fn orphans(trial: &Trial) -> BTreeSet<String> {
    let ran = trial.rig.run("findings --json");
    assert!(matches!(ran.code, Some(0 | 5)), "{ran}");
    let remedy = |finding: &Value| Some(finding["remedy"]["address"].as_str()?.to_owned());
    let mut orphans: BTreeSet<_> =
        ran.json()["findings"].as_array().unwrap().iter().filter_map(remedy).collect();
    if ran.code == Some(0) {
        // No reply tells a property that is hidden without a trace from one that was deleted.
        let hidden = trial.rig.sandbox.edit(|estate| {
            Vec::from_iter(estate.properties.values().filter(|it| it.hidden).map(|it| it.id))
        });
        orphans.retain(|address| !hidden.iter().any(|id| address.contains(&estate::hostname(*id))));
    }
    orphans
}

fn hide(trial: Trial, random: &mut Rng) -> &'static str {
    let command =
        format!("{} {CHOICES} --dry-run", command(&trial.original.0, random).replace(DETACH, ""));
    let (orphans_in_truth, in_truth) = (orphans(&trial), trial.rig.run(&command));
    hide_something(&trial, random);
    let (orphans, planned) = (orphans(&trial), trial.rig.run(&command));
    assert!(
        orphans.is_subset(&orphans_in_truth),
        "hiding made {orphans:?} of {orphans_in_truth:?}"
    );
    assert!(
        planned.code != Some(0) || in_truth.code == Some(0),
        "hiding cleared {command}:\n{in_truth}\n{planned}"
    );
    if orphans == orphans_in_truth { "findings kept" } else { "findings withheld" }
}

#[test]
fn a_run_keeps_to_its_plan_and_its_restore_undoes_it() {
    assert!(try_seeds(0..4, change_and_restore).contains_key("run and restored"));
}

#[test]
fn a_parent_that_loses_its_child_is_called_permanent_and_its_holder_is_not_attached_again() {
    let mut trial = Trial::on(|estate| {
        estate.add_edgeworker(1, "child").live(Staging, "1");
        estate.add_edgeworker(2, "parent").importing("1", &[1]).live(Staging, "1");
        estate.property(11, "www").version(&[2]).live(Staging);
    });
    let planned = trial.plan("delete edgeworker/1 edgeworker/2 --detach");
    planned.exits(0).says("permanent").says("parent imports edgeworker/1");
    let restore = trial.finish_for_restore();
    trial.plan(&restore).exits(0).says("www (property/prp_11) stays as it is on staging");
    assert_done(trial.start(|_| Cue::GoOn));
    assert_eq!(trial.rig.sandbox.edit(|estate| estate.properties[&11].live_on(Staging)), Some(2));
}

#[test]
fn a_record_is_not_offered_for_deletion_while_a_property_is_known_to_be_hidden() {
    let trial = Trial::on(|estate| {
        estate.add_edgeworker(1, "geo").live(Production, "1");
        estate
            .property(11, "www")
            .version(&[1])
            .hostname("www.example.com", "www.edgekey.net")
            .live(Production)
            .hidden();
        estate.zone("example.com").set("www.example.com", "CNAME", 60, &["www.edgekey.net."]);
    });
    assert_eq!(orphans(&trial), BTreeSet::new());
    for command in ["findings", "findings --rule dangling-record"] {
        trial.rig.run(command).exits(5).says("these credentials cannot see may serve it");
    }
}

#[test]
fn hiding_part_of_the_estate_makes_nothing_look_unused() {
    assert!(try_seeds(0..3, hide).contains_key("findings withheld"));
}

#[test]
#[ignore = "many more estates"]
fn the_same_holds_of_many_estates() {
    super::announce(format_args!(
        "random changes: {:?}",
        try_seeds(super::share((4_u64..104).collect()), change_and_restore)
    ));
    super::announce(format_args!(
        "random hiding: {:?}",
        try_seeds(super::share((3_u64..63).collect()), hide)
    ));
}
