//! The crash matrix. Its cells come from an undisturbed run's own journal and writes, and each
//! must end as that run did.

use std::{collections::BTreeMap, fmt};

use serde_json::Value;
use unmoor::sandbox::Recorded;

use super::{
    baseline::Baseline,
    is_chosen,
    mishap::{Answer, Effect, Meanwhile, Mishap, Moment, Write},
    trial::{Outcome, Trial},
    try_each,
    workflows::{self, Workflow},
};

/// How often a cell is tried in which the run never came to its point, since steps that run side
/// by side do not always wait in the same order.
const TRIES: usize = 5;

struct Undisturbed {
    baseline: Baseline,
    mishaps: Vec<Mishap>,
}

impl Undisturbed {
    fn run(workflow: &Workflow) -> Self {
        let baseline = Baseline::of(workflow);
        let mut mishaps = [at_events(&baseline.journal), at_writes(&baseline.running)].concat();
        // A rival that comes late would begin a soak of its own, and neither would finish.
        if workflow.command.contains("--soak") {
            mishaps.retain(|mishap| !matches!(mishap, Mishap::Rivalled));
        }
        Self { baseline, mishaps }
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.mishaps.iter().map(|mishap| Cell { baseline: &self.baseline, mishap })
    }
}

fn at_events(journal: &[Value]) -> Vec<Mishap> {
    let names: Vec<_> = journal.iter().map(Moment::name).collect();
    let first_intent = journal.iter().position(|event| event["event"] == "write-intended").unwrap();
    let (mut mishaps, mut length) = (vec![Mishap::Rivalled], 0);
    for (at, (event, name)) in journal.iter().zip(&names).enumerate() {
        let moment = Moment {
            event: name.clone(),
            skip: names[..at].iter().filter(|it| *it == name).count(),
        };
        let killed = |meanwhile| Mishap::KilledAt(moment.clone(), meanwhile);
        let line = event.to_string().len() + 1;
        mishaps.push(killed(Meanwhile::Nothing));
        match event["event"].as_str().unwrap() {
            "write-intended" => mishaps.push(Mishap::InterruptedAt(moment.clone())),
            "write-answered" => mishaps.push(killed(Meanwhile::VendorFinishes)),
            _ => {}
        }
        if at == first_intent {
            mishaps.extend(
                [Meanwhile::LineIsTorn, Meanwhile::BackupIsDamaged, Meanwhile::TwoResume]
                    .map(killed),
            );
            mishaps.extend([length + line / 2, length + line + 40].map(Mishap::DiskFull));
        }
        length += line;
    }
    mishaps
}

fn at_writes(requests: &[Recorded]) -> Vec<Mishap> {
    let mut mishaps = Vec::new();
    for write in Write::all(requests) {
        if mishaps.is_empty() {
            mishaps.push(Mishap::HungUp(write.clone()));
        }
        let deaths = [
            (Effect::Lost, Meanwhile::Nothing),
            (Effect::Applied, Meanwhile::Nothing),
            (Effect::Applied, Meanwhile::VendorFinishes),
            (Effect::Applied, Meanwhile::ColleagueTakesOver),
            (Effect::Lost, Meanwhile::Abandoned),
            (Effect::Applied, Meanwhile::Abandoned),
        ];
        mishaps
            .extend(deaths.map(|(effect, meanwhile)| {
                Mishap::KilledWriting(write.clone(), effect, meanwhile)
            }));
        mishaps.extend([
            Mishap::KilledInBackground(write.clone(), Effect::Lost),
            Mishap::KilledInBackground(write.clone(), Effect::Applied),
            Mishap::PausedInBackground(write.clone()),
        ]);
        let answers = [
            Answer::ServerError(Effect::Lost),
            Answer::ServerError(Effect::Applied),
            Answer::Dropped(Effect::Applied),
            Answer::Throttled,
            Answer::ProxyPage,
        ];
        mishaps.extend(answers.map(|answer| Mishap::Answered(write.clone(), answer)));
    }
    mishaps
}

struct Cell<'a> {
    baseline: &'a Baseline,
    mishap: &'a Mishap,
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.baseline.workflow, self.mishap)
    }
}

impl Cell<'_> {
    fn check(&self) {
        let has_struck = || {
            let mut trial = self.baseline.planned.fork();
            let has_struck = self.mishap.befall(&mut trial);
            if self.mishap.abandons() {
                return has_struck.then(|| self.check_abandoned(&mut trial)).is_some();
            }
            let mut outcomes =
                [trial.outcome(self.mishap.applies_write()), self.baseline.outcome.clone()];
            if self.mishap.changes_hands() {
                outcomes.iter_mut().for_each(Outcome::forget_private_drafts);
            }
            outcomes[0].assert_equals(&outcomes[1]);
            has_struck
        };
        assert!((0..TRIES).any(|_| has_struck()), "the run never came to that point");
    }

    /// Abandoning takes back what is only a draft, and a restore then gives the original estate.
    fn check_abandoned(&self, trial: &mut Trial) {
        // An abandoned restore rightly leaves what the run before it had done.
        if !self.baseline.workflow.is_restore {
            trial.snapshot().assert_tidy(&trial.original);
        }
        if self.baseline.is_undoable {
            let run = trial.undone.clone().unwrap_or_else(|| trial.id());
            let restored = trial.restore(&run);
            println!("{restored}");
            trial.snapshot().assert_equivalent(&trial.original);
        }
        if self.baseline.workflow.is_restore {
            trial.snapshot().assert_tidy(&trial.original);
            let mut outcome = trial.outcome(self.mishap.applies_write());
            outcome.forget_property_drafts();
            outcome.assert_doubles_nothing(&self.baseline.outcome);
        }
    }
}

#[test]
#[ignore = "long: eight workflows"]
fn a_sample_of_workflows_survives_a_sample_of_mishaps() {
    let mut random = fastrand::Rng::with_seed(1);
    let runs = try_each(&random.choose_multiple(workflows::all(), 8), Undisturbed::run);
    let cells = runs.iter().flat_map(|run| random.choose_multiple(run.cells(), 3));
    try_each(&cells.collect::<Vec<_>>(), Cell::check);
}

#[test]
#[ignore = "the whole crash matrix takes minutes"]
fn every_workflow_survives_every_mishap() {
    let runs = try_each(&super::chosen_workflows(), Undisturbed::run);
    let cells = super::share(runs.iter().flat_map(Undisturbed::cells).filter(is_chosen).collect());
    let mut counts = BTreeMap::<_, usize>::new();
    cells.iter().for_each(|cell| *counts.entry(cell.mishap.sort()).or_default() += 1);
    super::announce(format_args!("{} workflows, {} cells: {counts:#?}", runs.len(), cells.len()));
    try_each(&cells, Cell::check);
}
