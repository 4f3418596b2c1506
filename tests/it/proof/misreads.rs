//! The read matrix: each read of each workflow is answered wrongly, once. The run may stop, but it
//! may not lose content, claim what is not so, or double a write.

use std::fmt;

use unmoor::sandbox::{Fault, Recorded};

use super::{
    baseline::Baseline,
    is_chosen,
    trial::{Cue, Trial},
    try_each, workflows,
};

/// A share of these cells is this many times smaller than that of the other tests.
const THINNING: u64 = 7;

#[derive(Clone, Copy, Debug)]
enum Misread {
    Missing,
    Empty,
    Stale,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    Planning,
    Running,
}

/// A read: its request, and how many such came before it.
#[derive(Clone, Debug)]
pub struct Read {
    method: String,
    path: String,
    query: String,
    pub skip: usize,
}

impl Read {
    pub fn at(requests: &[Recorded], at: usize) -> Self {
        let seen = &requests[at];
        // The vendor's ids for its requests differ from run to run.
        let segments = seen.path.split('/');
        let path: Vec<_> =
            segments.map(|it| if it.parse::<uuid::Uuid>().is_ok() { "*" } else { it }).collect();
        let (method, path) = (seen.method.to_string(), path.join("/"));
        let is_alike = |it: &&Recorded| it.is(&method, &path) && it.query.contains(&seen.query);
        let skip = requests[..at].iter().filter(is_alike).count();
        Self { method, path, query: seen.query.clone(), skip }
    }

    pub fn fault(&self) -> Fault {
        Fault::on(&self.method, &self.path).query(&self.query).skip(self.skip)
    }
}

struct Cell<'a> {
    baseline: &'a Baseline,
    phase: Phase,
    read: Read,
    misread: Misread,
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Read { method, path, query, skip } = &self.read;
        let (workflow, phase, misread) = (self.baseline.workflow, self.phase, self.misread);
        write!(f, "{workflow}: {phase:?} {misread:?} {method} {path}?{query} #{skip}")
    }
}

/// The wrong answers that would differ from the one that a read got.
fn misreads(requests: &[Recorded], at: usize) -> Vec<Misread> {
    let seen = &requests[at];
    let Some(reply) = seen.reply.as_ref().filter(|_| !seen.is_write()) else { return Vec::new() };
    let is_outdated = requests[..at].iter().rposition(|it| it.is_write()).is_some_and(|write| {
        let earlier = requests[..write].iter().rfind(|it| it.to_string() == seen.to_string());
        earlier.and_then(|it| it.reply.as_ref()).is_none_or(|it| it.body != reply.body)
    });
    let mut misreads = Vec::new();
    misreads.extend((reply.status != 404).then_some(Misread::Missing));
    misreads.extend(reply.emptied().map(|_| Misread::Empty));
    misreads.extend(is_outdated.then_some(Misread::Stale));
    misreads
}

fn cells(baseline: &Baseline) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    for (phase, requests) in
        [(Phase::Planning, &baseline.planning), (Phase::Running, &baseline.running)]
    {
        for at in 0..requests.len() {
            let read = Read::at(requests, at);
            let cell = |misread| Cell { baseline, phase, read: read.clone(), misread };
            cells.extend(misreads(requests, at).into_iter().map(cell));
        }
    }
    cells
}

impl Cell<'_> {
    /// False if the read was not sent this time, as happens to the last of some polls.
    fn check(&self) -> bool {
        let mut trial = self.baseline.planned.fork();
        trial.rig.replies_beyond_spec = true;
        trial.rig.sandbox.inject(match self.misread {
            Misread::Missing => self.read.fault().missing(),
            Misread::Empty => self.read.fault().emptied(),
            Misread::Stale => self.read.fault().stale(),
        });
        if matches!(self.phase, Phase::Running) || self.plans(&mut trial) {
            let ended = trial.start(|_| Cue::GoOn).unwrap();
            self.baseline.assert_honest(&mut trial, ended);
        }
        trial.rig.sandbox.requests().iter().any(|seen| seen.injected)
    }

    /// Whether there is a plan to run. A refusal is honest.
    fn plans(&self, trial: &mut Trial) -> bool {
        let ran = trial.plan(&self.baseline.command);
        assert!(matches!(ran.code, Some(0 | 1 | 3 | 5)), "{ran}");
        trial.rig.assert_untouched();
        ran.code == Some(0)
    }
}

fn check(cells: &[Cell]) {
    let struck = try_each(cells, Cell::check).into_iter().filter(|struck| *struck).count();
    assert!(struck * 4 >= cells.len() * 3, "only {struck} of {} reads were sent", cells.len());
}

#[test]
#[ignore = "long: six workflows"]
fn a_sample_of_workflows_survives_a_sample_of_wrong_reads() {
    let mut random = fastrand::Rng::with_seed(2);
    let baselines = try_each(&random.choose_multiple(workflows::all(), 6), Baseline::of);
    let sample = baselines.iter().flat_map(|it| random.choose_multiple(cells(it), 4));
    check(&sample.collect::<Vec<_>>());
}

#[test]
#[ignore = "the whole read matrix takes many minutes"]
fn every_workflow_survives_every_wrong_read() {
    let baselines = try_each(&super::chosen_workflows(), Baseline::of);
    let all: Vec<_> = baselines.iter().flat_map(cells).filter(is_chosen).collect();
    let total = all.len();
    let cells = super::smaller_share(all, THINNING);
    super::announce(format_args!("{} of {total} wrong reads", cells.len()));
    check(&cells);
}
