//! The one fold over a run's events. It feeds the progress pane, plain output and resume.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;

use super::{
    Accepted, Address, Attempt, Caution, Event, EventKind, IdMap, Orphan, Outcome, Past, Plan,
    RunId, RunState, Step, StepContext, StepId, Stop, Undo, Wait, WriteResult, text,
};

const LOG_LINES: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub id: RunId,
    pub plan: Arc<Plan>,
    pub state: RunState,
    pub by: String,
    pub resumed_by: Vec<String>,
    pub accepted: Accepted,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// Why it stopped, where no step says so.
    pub stop_reason: Option<String>,
    /// What it had left without a user when it last stopped.
    pub orphans: Vec<Orphan>,
    /// The latest lines, oldest first.
    pub log: VecDeque<LogLine>,
    steps: Vec<StepProgress>,
    positions: HashMap<StepId, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogLine {
    pub at: Timestamp,
    /// The position in the plan of the step that it is about.
    pub step: Option<usize>,
    pub news: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepProgress {
    pub state: StepState,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub next_poll: Option<Timestamp>,
    pub deadline: Option<Timestamp>,
    /// When the run first paused here, for a hold or a soak.
    pub held_at: Option<Timestamp>,
    /// What it has stopped for, until somebody accepts it.
    pub cautions: Vec<Caution>,
    context: StepContext,
    first_write: Option<Timestamp>,
    last_start: Option<Timestamp>,
    /// Since its last start.
    has_waited: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum StepState {
    #[default]
    Pending,
    Working,
    Waiting(Wait),
    Done(Outcome),
    Stopped(Stop, String),
}

impl StepProgress {
    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.state {
            StepState::Done(outcome) => Some(outcome),
            _ => None,
        }
    }

    pub fn is_done(&self) -> bool {
        self.outcome().is_some()
    }

    pub fn stop(&self) -> Option<Stop> {
        match self.state {
            StepState::Stopped(cause, _) => Some(cause),
            _ => None,
        }
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.state, StepState::Working | StepState::Waiting(_))
    }

    pub fn first_write(&self) -> Option<Timestamp> {
        self.first_write
    }

    /// From its first write to its end, unless a pause made that longer. One does not if the
    /// vendor was still at work afterwards, as when a run is handed to the background.
    pub fn took(&self) -> Option<Duration> {
        let (first_write, last_start) = (self.first_write?, self.last_start?);
        let only_waited = self.has_waited
            && self.context.earlier.is_empty()
            && self.context.last().is_some_and(|write| write.at <= last_start);
        let ended = self.ended.filter(|_| self.is_done())?;
        (first_write >= last_start || only_waited).then(|| text::elapsed(first_write, ended))
    }

    pub fn writes(&self) -> usize {
        self.context.attempts.len() + self.context.earlier.len()
    }

    /// The vendor's ids for what its writes began.
    pub fn operations(&self) -> impl Iterator<Item = &str> {
        self.context.writes().filter_map(Attempt::operation)
    }

    pub fn saved(&self) -> impl Iterator<Item = &String> {
        self.context.saved.iter()
    }

    fn apply(&mut self, what: &EventKind, at: Timestamp) {
        let context = &mut self.context;
        match what {
            EventKind::StepStarted { .. } => {
                // Resuming means that a person has seen the failure, so the attempts are set aside
                // and the step may write again. Not if the last write went unanswered: it may yet
                // take effect.
                let was_refused = matches!(
                    context.last(),
                    Some(Attempt { sent: Some(WriteResult::Refused { .. }), .. })
                );
                if (matches!(self.state, StepState::Stopped(Stop::Failed | Stop::Refused, _))
                    || was_refused
                        && matches!(self.state, StepState::Stopped(Stop::NeedsPerson, _)))
                    && !context.last().is_some_and(Attempt::is_unanswered)
                {
                    context.earlier.append(&mut context.attempts);
                }
                self.state = StepState::Working;
                self.cautions.clear();
                self.started.get_or_insert(at);
                (self.last_start, self.has_waited) = (Some(at), false);
                self.ended = None;
            }
            EventKind::BackedUp { files, .. } => context.saved.extend(files.iter().cloned()),
            EventKind::WriteIntended { intent, .. } => {
                context.attempts.push(Attempt { intent: intent.clone(), sent: None, at });
                self.first_write.get_or_insert(at);
            }
            EventKind::WriteAnswered { sent, .. } => {
                if let Some(attempt) = context.attempts.last_mut() {
                    (attempt.sent, attempt.at) = (Some(sent.clone()), at);
                }
            }
            EventKind::StepWaiting { wait, .. } => {
                (self.state, self.has_waited) = (StepState::Waiting(wait.clone()), true)
            }
            EventKind::PollDue { due, deadline, .. } => {
                (self.next_poll, self.deadline) = (Some(*due), Some(*deadline));
            }
            EventKind::StepDone { outcome, .. } => self.end(StepState::Done(outcome.clone()), at),
            EventKind::StepStopped { cause, reason, cautions, .. } => {
                self.cautions.clone_from(cautions);
                if *cause == Stop::Held {
                    self.held_at.get_or_insert(at);
                }
                self.end(StepState::Stopped(*cause, reason.clone()), at);
            }
            EventKind::TidiedUp { .. } => {
                context.earlier.append(&mut context.attempts);
                if self.is_done() {
                    self.state = StepState::Pending;
                }
            }
            EventKind::RunStarted { .. }
            | EventKind::RunResumed { .. }
            | EventKind::RunEnded { .. } => {}
        }
    }

    fn end(&mut self, state: StepState, at: Timestamp) {
        (self.state, self.ended) = (state, Some(at));
        (self.next_poll, self.deadline) = (None, None);
    }
}

impl Progress {
    pub fn new(id: RunId, plan: Arc<Plan>) -> Self {
        Self {
            id,
            state: RunState::Paused,
            by: String::new(),
            resumed_by: Vec::new(),
            accepted: Accepted::default(),
            started: None,
            ended: None,
            stop_reason: None,
            orphans: Vec::new(),
            log: VecDeque::new(),
            steps: vec![StepProgress::default(); plan.steps.len()],
            positions: plan.steps.iter().map(|step| step.id.clone()).zip(0..).collect(),
            plan,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        match &event.what {
            EventKind::RunStarted { by, accepted } | EventKind::RunResumed { by, accepted } => {
                if self.started.is_none() {
                    (self.started, self.by) = (Some(event.at), by.clone());
                } else if !self.resumed_by.contains(by) {
                    self.resumed_by.push(by.clone());
                }
                self.accepted.extend(accepted.0.iter().cloned());
                (self.state, self.ended, self.stop_reason) = (RunState::Running, None, None);
            }
            EventKind::RunEnded { state, reason, orphans, .. } => {
                self.orphans.clone_from(orphans);
                (self.state, self.ended, self.stop_reason) =
                    (*state, Some(event.at), reason.clone());
            }
            what => {
                let position = what.step().and_then(|id| self.positions.get(id));
                if let Some(step) = position.and_then(|at| self.steps.get_mut(*at)) {
                    step.apply(what, event.at);
                }
            }
        }
        if let Some(news) = self.news(event) {
            if self.log.len() == LOG_LINES {
                self.log.pop_front();
            }
            let step = event.what.step().and_then(|id| self.positions.get(id)).copied();
            self.log.push_back(LogLine { at: event.at, step, news });
        }
    }

    /// Notes that the process which was running it has died.
    pub fn orphan(&mut self) {
        self.state = RunState::Paused;
        self.stop_reason = Some("its process ended before the run did".into());
        self.ended = self.log.back().map(|line| line.at);
        for step in &mut self.steps {
            let reason = match &step.state {
                StepState::Working => "it was under way".into(),
                StepState::Waiting(wait) => format!("it was waiting for {wait}"),
                _ => continue,
            };
            (step.state, step.ended) = (StepState::Stopped(Stop::Interrupted, reason), self.ended);
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, &StepProgress)> {
        self.plan.steps.iter().zip(&self.steps)
    }

    pub fn step(&self, id: &StepId) -> Option<(&Step, &StepProgress)> {
        let at = *self.positions.get(id)?;
        self.plan.steps.get(at).zip(self.steps.get(at))
    }

    pub fn is_done(&self, id: &StepId) -> bool {
        self.step(id).is_some_and(|(_, progress)| progress.is_done())
    }

    pub fn steps_done(&self) -> usize {
        self.steps.iter().filter(|step| step.is_done()).count()
    }

    /// `2 of 4 steps`.
    pub fn position(&self) -> String {
        format!("{} of {}", self.steps_done(), text::count(self.plan.steps.len(), "step"))
    }

    /// For a terminal's title, where only the first words may show.
    pub fn headline(&self) -> String {
        let state = match self.state {
            RunState::Running => format!("{}/{}", self.steps_done(), self.plan.steps.len()),
            RunState::NeedsPerson => "needs a person".into(),
            state => state.to_string(),
        };
        format!("{state}: {} - unmoor", self.plan.title())
    }

    /// What a read showed to be gone.
    pub fn gone(&self) -> Vec<Address> {
        self.outcomes().flat_map(|outcome| outcome.gone.clone()).collect()
    }

    pub fn left_behind(&self) -> Vec<String> {
        let noted = self.outcomes().flat_map(|outcome| outcome.left_behind.clone());
        noted.chain(self.orphans.iter().map(Orphan::to_string)).collect()
    }

    /// What has come back under a new id, in this restore or an earlier one of the same run.
    pub fn renewed(&self) -> IdMap {
        let earlier = self.plan.restores.iter().map(|restores| &restores.renewed);
        IdMap(
            earlier
                .chain(self.outcomes().map(|outcome| &outcome.renewed))
                .flat_map(|part| part.0.clone())
                .collect(),
        )
    }

    /// Whether it has stopped, after changing something that can come back.
    pub fn is_restorable(&self) -> bool {
        let can_return =
            |(step, now): (&Step, &StepProgress)| now.writes() > 0 && step.undo != Undo::Permanent;
        self.state != RunState::Running
            && self.plan.restores.is_none()
            && self.steps().any(can_return)
    }

    /// The steps that finished or wrote something.
    pub fn pasts(&self) -> impl Iterator<Item = Past> {
        self.steps().filter(|(_, now)| now.is_done() || now.writes() > 0).map(|(step, now)| Past {
            step: step.clone(),
            attempts: now.context.writes().cloned().collect(),
            outcome: now.outcome().cloned(),
        })
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.steps.iter().filter_map(StepProgress::outcome)
    }

    /// The steps whose writes a tidy-up would undo, because one of their targets is unfinished.
    pub fn untidy(&self) -> impl Iterator<Item = &Step> {
        let is_unfinished =
            |step| self.steps().any(|(other, p)| !p.is_done() && other.shares_a_target_with(step));
        self.steps()
            .filter(move |(step, progress)| {
                step.tidy_up.is_some() && progress.writes() > 0 && is_unfinished(step)
            })
            .map(|(step, _)| step)
    }

    fn backups_of<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a StepProgress> {
        let is_it = |other: &Step| other.action.is_backup() && other.object == step.object;
        self.steps().filter(move |(other, _)| is_it(other)).map(|(_, progress)| progress)
    }

    /// Whether the backup of this step's object found nothing there to save.
    pub fn lacks_backup(&self, step: &Step) -> bool {
        let mut backups = self.backups_of(step).peekable();
        backups.peek().is_some() && backups.all(|backup| backup.saved().next().is_none())
    }

    pub fn context(&self, step: &Step) -> StepContext {
        let output = |id: &StepId| Some((id.clone(), self.step(id)?.1.outcome()?.outputs.clone()));
        StepContext {
            inputs: step.needs.iter().filter_map(output).collect(),
            backup: self.backups_of(step).flat_map(StepProgress::saved).cloned().collect(),
            accepted: self.accepted.clone(),
            reason: self.plan.reason.clone(),
            renewed: self.renewed(),
            ..self.step(&step.id).map(|(_, progress)| progress.context.clone()).unwrap_or_default()
        }
    }

    /// The event as a line of a log, unless it is not worth one.
    pub fn describe(&self, event: &Event) -> Option<String> {
        let news = self.news(event)?;
        Some(match event.what.step() {
            Some(id) => format!("{}: {news}", self.step(id)?.0.summary),
            None => news,
        })
    }

    fn news(&self, event: &Event) -> Option<String> {
        let news = match &event.what {
            EventKind::RunStarted { by, .. } => {
                return Some(format!("Run {} started by {by}", self.id));
            }
            EventKind::RunResumed { by, .. } => {
                return Some(format!("Run {} resumed by {by}", self.id));
            }
            EventKind::RunEnded { state, reason, .. } => {
                let why = reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
                return Some(format!("Run {} ended, {state}{why}", self.id));
            }
            EventKind::PollDue { .. } => return None,
            EventKind::StepStarted { .. } => "started".into(),
            EventKind::BackedUp { files, .. } => {
                format!("saved {}", text::count(files.len(), "file"))
            }
            EventKind::WriteIntended { intent, .. } => format!("asking to {}", intent.summary),
            EventKind::WriteAnswered { sent, .. } => match sent {
                WriteResult::Accepted { operation: Some(id) } => {
                    format!("accepted as operation {id}")
                }
                WriteResult::Accepted { operation: None } => "accepted".into(),
                WriteResult::NotYet { reason } => format!("not yet: {reason}"),
                WriteResult::Refused { reason, .. } => format!("the vendor refused: {reason}"),
                WriteResult::Unknown { reason } => {
                    format!("no clear reply ({reason}); looking for its effect")
                }
            },
            EventKind::StepWaiting { wait, .. } => format!("waiting for {wait}"),
            EventKind::StepDone { outcome, .. } => format!("done, {}", outcome.note),
            EventKind::StepStopped { cause, reason, .. } => format!("{cause}: {reason}"),
            EventKind::TidiedUp { .. } => "tidied up".into(),
        };
        Some(news)
    }
}
