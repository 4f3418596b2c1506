//! The one loop: observe, journal the intent, act, journal the reply, observe again.

use std::time::{Duration, Instant};

use futures::future::join_all;
use jiff::Timestamp;
use tokio::sync::{MutexGuard, SemaphorePermit};

use super::{
    referrers::{self, Expiries, Objection},
    session::Session,
    soak,
};
use crate::model::{
    Caution, Error, EventKind, Fault, Intent, Moment, Observation, Occasion, Outcome, Provider,
    Step, StepContext, Stop, Wait, WriteResult, text,
};

/// How often one write may go unanswered before the run takes it for an outage.
const UNANSWERED_LIMIT: usize = 3;
/// How long an interrupt waits for the reply to a write that is on its way.
const REPLY_GRACE: Duration = Duration::from_secs(3);
/// For how long, and how many looks at least, reads may disagree before that is an outage.
const DISPUTE_SECONDS: u64 = 60;
const DISPUTE_LOOKS: usize = 3;
const TIDY_WRITE_LIMIT: usize = 4;

struct Stopped {
    cause: Stop,
    reason: String,
    cautions: Vec<Caution>,
}

impl Stopped {
    fn new(cause: Stop, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into(), cautions: Vec::new() }
    }

    fn until_accepted(cautions: Vec<Caution>) -> Self {
        let said: Vec<_> = cautions.iter().map(|caution| caution.reason.as_str()).collect();
        let reason =
            format!("{}. To go on, resume with {}", said.join("; "), Caution::flags(&cautions));
        Self { cause: Stop::NeedsPerson, reason, cautions }
    }
}

impl From<Fault> for Stopped {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Denied(why) | Fault::Damaged(why) => Self::new(Stop::NeedsPerson, why),
            Fault::Failed(why) | Fault::Disputed(why) => Self::new(Stop::Outage, why),
        }
    }
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self::new(Stop::Interrupted, error.to_string())
    }
}

/// Takes a step as far as it goes, and journals how it ended.
pub async fn drive(session: &Session<'_>, step: &Step) {
    let ended = async { Driver::new(session, step)?.run().await }.await;
    session.sweeper.note_end(step);
    let step = step.id.clone();
    session.report(match ended {
        Ok(outcome) => EventKind::StepDone { step, outcome },
        Err(Stopped { cause, reason, cautions }) => {
            EventKind::StepStopped { step, cause, reason, cautions }
        }
    });
}

/// Takes back what the step has written.
pub async fn tidy(session: &Session<'_>, step: &Step) -> Result<(), String> {
    async { Driver::new(session, step)?.tidy().await }.await.map_err(|stopped| stopped.reason)
}

/// The locks held from the checks to the write, so that no other step writes to the object in
/// between.
struct Turn<'a> {
    _writer: Option<MutexGuard<'a, ()>>,
    _lane: Option<SemaphorePermit<'a>>,
    /// When the users of what the step removes were looked up.
    checked: Option<Moment>,
}

struct Driver<'a> {
    session: &'a Session<'a>,
    step: &'a Step,
    provider: &'a dyn Provider,
    began: Instant,
    awaited: Option<Wait>,
    /// Why the last write was deferred, until the step has paused for it.
    put_off: Option<String>,
    unanswered: usize,
    /// When we began looking for the effect of an unanswered write. The journal's times will not
    /// do, since they may come from another machine's clock.
    looking_since: Option<Instant>,
    disputed_since: Option<Instant>,
    disputes: usize,
    expiries: Expiries,
    /// What the reports said of the time since a soaked object went off.
    soak_remark: Option<String>,
}

impl<'a> Driver<'a> {
    fn new(session: &'a Session<'a>, step: &'a Step) -> Result<Self, Stopped> {
        let provider = session.operator.providers.get(&step.source)?;
        Ok(Self {
            session,
            step,
            provider,
            began: Instant::now(),
            awaited: None,
            put_off: None,
            unanswered: 0,
            looking_since: None,
            disputed_since: None,
            disputes: 0,
            expiries: Expiries::default(),
            soak_remark: None,
        })
    }

    async fn run(&mut self) -> Result<Outcome, Stopped> {
        let (session, step) = (self.session, self.step);
        session.record(EventKind::StepStarted { step: step.id.clone() })?;
        let mut turn = None;
        loop {
            let occasion = if turn.is_some() { Occasion::BeforeWrite } else { Occasion::Run };
            let context = StepContext { occasion, ..self.context() };
            let lane = if turn.is_none() { self.lane().await? } else { None };
            let observed = self.observe(&context).await?;
            drop(lane);
            let wait = match observed {
                Observation::Done(mut outcome) => {
                    outcome
                        .note
                        .extend(self.soak_remark.take().map(|remark| format!("; {remark}")));
                    return Ok(outcome);
                }
                Observation::Changed(why) => return Err(Stopped::new(Stop::Changed, why)),
                Observation::Failed(why) => return Err(Stopped::new(Stop::Failed, why)),
                Observation::NeedsPerson(why) => return Err(Stopped::new(Stop::NeedsPerson, why)),
                Observation::Unaccepted(cautions) => return Err(Stopped::until_accepted(cautions)),
                Observation::Ready(_) if session.progress().lacks_backup(step) => {
                    let why =
                        format!("{} was not there to back up, and now is; plan again", step.object);
                    return Err(Stopped::new(Stop::Changed, why));
                }
                Observation::Save(files) => session.back_up(step, &files).map(|()| None)?,
                Observation::Waiting(wait) => Some(wait),
                Observation::Ready(intent) => match self.reason_not_to_repeat(&intent, &context)? {
                    Some(wait) => Some(wait),
                    None => self.advance(&mut turn, intent, &context).await?,
                },
            };
            if let Some(wait) = wait {
                turn = None;
                self.pause(wait).await?;
            }
        }
    }

    /// Reads that contradict each other are waited out for a while.
    async fn observe(&mut self, context: &StepContext) -> Result<Observation, Stopped> {
        match self.unless_stopped(self.provider.observe(self.step, context)).await? {
            Err(Fault::Disputed(why)) => {
                let patience = self.session.operator.timing.seconds(DISPUTE_SECONDS);
                let since = *self.disputed_since.get_or_insert_with(Instant::now);
                self.disputes += 1;
                if self.disputes > DISPUTE_LOOKS && since.elapsed() > patience {
                    return Err(Stopped::new(Stop::Outage, why));
                }
                Ok(Observation::waiting("the vendor's answers to agree", why))
            }
            observed => {
                self.disputed_since = None;
                self.disputes = 0;
                Ok(observed?)
            }
        }
    }

    /// Sends the write if its safety checks are fresh. Otherwise runs the checks and returns, so
    /// that the caller reads the object again: the checks take time.
    async fn advance(
        &mut self,
        turn: &mut Option<Turn<'a>>,
        intent: Intent,
        context: &StepContext,
    ) -> Result<Option<Wait>, Stopped> {
        let mut held = match turn.take() {
            None => {
                self.check_soak(context).await?;
                self.take_turn().await?
            }
            Some(held) if self.has_expired(&held)? => held,
            Some(_held) => return self.write(intent, context).await.map(|()| None),
        };
        let wait = match self.provider.is_draft(&intent) {
            true => None,
            false => self.check_referrers(&mut held, context).await?,
        };
        *turn = Some(held);
        Ok(wait)
    }

    /// Once, and before the step's first write only.
    async fn check_soak(&mut self, context: &StepContext) -> Result<(), Stopped> {
        if self.soak_remark.is_none() && context.writes().next().is_none() {
            let checked = self.unless_stopped(soak::check_traffic(self.session, self.step)).await?;
            self.soak_remark = checked.map_err(|caution| Stopped::until_accepted(vec![caution]))?;
        }
        Ok(())
    }

    async fn take_turn(&self) -> Result<Turn<'a>, Stopped> {
        self.unless_stopped(self.provider.await_turn(self.step)).await?;
        let writer = match self.session.writers.get(&self.step.object) {
            Some(writer) => Some(self.unless_stopped(writer.lock()).await?),
            None => None,
        };
        Ok(Turn { _writer: writer, _lane: self.lane().await?, checked: None })
    }

    async fn lane(&self) -> Result<Option<SemaphorePermit<'a>>, Stopped> {
        let Some(lanes) = self.session.lanes.get(&self.step.source) else { return Ok(None) };
        Ok(self.unless_stopped(lanes.acquire()).await?.ok())
    }

    fn has_expired(&mut self, turn: &Turn<'_>) -> Result<bool, Stopped> {
        let timing = self.session.operator.timing;
        let has_expired =
            turn.checked.is_some_and(|checked| self.expiries.has_expired(checked.age(), timing));
        if self.expiries.is_hopeless() {
            let why = "the vendor answers too slowly to know its users at the time of the write";
            return Err(Stopped::new(Stop::Outage, why));
        }
        Ok(has_expired)
    }

    fn context(&self) -> StepContext {
        StepContext {
            archive: self.session.source.clone(),
            ..self.session.progress().context(self.step)
        }
    }

    /// If this write repeats an earlier one, why it must wait or stop instead of being sent.
    fn reason_not_to_repeat(
        &mut self,
        intent: &Intent,
        context: &StepContext,
    ) -> Result<Option<Wait>, Stopped> {
        let put_off = self.put_off.take();
        let Some(last) = self.provider.repeats(self.step, intent, context) else {
            return Ok(None);
        };
        let request = format!("the request to {}", intent.summary);
        match &last.sent {
            Some(WriteResult::Accepted { .. }) => {
                Ok(Some(Wait::new(request, "accepted, and no read shows it yet")))
            }
            Some(WriteResult::Refused { reason, .. }) => {
                Err(Stopped::new(Stop::Refused, reason.clone()))
            }
            Some(WriteResult::NotYet { .. }) => {
                Ok(put_off.map(|reason| Wait::new(request, reason)))
            }
            _ if self.must_keep_looking() => Ok(Some(Wait::new(
                request,
                "unanswered; looking for its effect before sending it again",
            ))),
            Some(WriteResult::Unknown { reason }) if self.unanswered >= UNANSWERED_LIMIT => {
                Err(Stopped::new(
                    Stop::Outage,
                    format!("{request} failed {UNANSWERED_LIMIT} times: {reason}"),
                ))
            }
            Some(WriteResult::Unknown { .. }) | None => Ok(None),
        }
    }

    fn must_keep_looking(&mut self) -> bool {
        let is_first_look = self.looking_since.is_none();
        let since = self.looking_since.get_or_insert_with(Instant::now);
        is_first_look || since.elapsed() < self.session.operator.timing.settle()
    }

    async fn check_referrers(
        &self,
        turn: &mut Turn<'_>,
        context: &StepContext,
    ) -> Result<Option<Wait>, Stopped> {
        let (session, step) = (self.session, self.step);
        let removals = step.removals();
        let asked: Vec<_> =
            removals.iter().map(|it| session.sweeper.usage(session, step, &it.object)).collect();
        let usages = self.unless_stopped(join_all(asked)).await?;
        turn.checked = usages.iter().map(|(_, checked)| *checked).min();
        let is_done = |step: &Step| session.progress().is_done(&step.id);
        let objection = removals.iter().zip(&usages).find_map(|(removal, (usage, _))| {
            referrers::objection(&session.plan, removal, usage, &context.accepted, is_done)
        });
        match objection {
            None => Ok(None),
            Some(Objection::Lingering(reference)) => Ok(Some(Wait::new(
                format!("{} to let go", reference.from),
                "it still shows as a user",
            ))),
            Some(Objection::Referrer(reference)) => {
                Err(Stopped::new(Stop::Changed, referrers::new_referrer(reference)))
            }
            Some(Objection::Gap(gap)) => {
                let cause = if gap.is_denial() { Stop::NeedsPerson } else { Stop::Outage };
                let cautions = vec![gap.clone().into()];
                Err(Stopped { cause, reason: referrers::new_gap(gap), cautions })
            }
        }
    }

    async fn write(&mut self, intent: Intent, context: &StepContext) -> Result<(), Stopped> {
        let (session, step) = (self.session, self.step);
        self.unless_stopped(async {}).await?;
        session
            .record(EventKind::WriteIntended { step: step.id.clone(), intent: intent.clone() })?;
        let given_up = async {
            session.stop.cancelled().await;
            tokio::time::sleep(REPLY_GRACE).await;
        };
        let sent = tokio::select! {
            sent = self.provider.act(step, &intent, context) => sent,
            () = given_up => WriteResult::Unknown { reason: "interrupted before the reply".into() },
        };
        session.sweeper.note_write(step);
        self.looking_since = None;
        match &sent {
            WriteResult::NotYet { reason } => self.put_off = Some(reason.clone()),
            WriteResult::Unknown { .. } => self.unanswered += 1,
            WriteResult::Accepted { .. } | WriteResult::Refused { .. } => self.unanswered = 0,
        }
        Ok(session.record(EventKind::WriteAnswered { step: step.id.clone(), sent })?)
    }

    async fn pause(&mut self, wait: Wait) -> Result<(), Stopped> {
        let (session, step) = (self.session, || self.step.id.clone());
        if self.awaited.as_ref() != Some(&wait) {
            session.record(EventKind::StepWaiting { step: step(), wait: wait.clone() })?;
        }
        let (waited, timeout) = (self.began.elapsed(), session.operator.terms.timeout);
        let Some(left) = timeout.checked_sub(waited) else {
            return Err(Stopped::new(
                Stop::TimedOut,
                format!("after {}, still waiting for {wait}", text::span(waited)),
            ));
        };
        let pause = session.operator.timing.poll_after(waited).min(left);
        let after = |span| Timestamp::now().checked_add(span).unwrap_or(Timestamp::MAX);
        session.record(EventKind::PollDue {
            step: step(),
            due: after(pause),
            deadline: after(left),
        })?;
        self.awaited = Some(wait);
        self.unless_stopped(tokio::time::sleep(pause)).await
    }

    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Stopped> {
        tokio::select! {
            biased;
            () = self.session.stop.cancelled() => Err(Stopped::new(Stop::Interrupted, match &self.awaited {
                Some(wait) => format!("it was waiting for {wait}"),
                None => "it was under way".into(),
            })),
            done = work => Ok(done),
        }
    }

    async fn tidy(&mut self) -> Result<(), Stopped> {
        for _ in 0..TIDY_WRITE_LIMIT {
            let context = self.context();
            let Some(intent) =
                self.unless_stopped(self.provider.tidy(self.step, &context)).await??
            else {
                return Ok(self
                    .session
                    .record(EventKind::TidiedUp { step: self.step.id.clone() })?);
            };
            match self.reason_not_to_repeat(&intent, &context)? {
                Some(_) => {
                    self.unless_stopped(tokio::time::sleep(self.session.operator.timing.settle()))
                        .await?
                }
                None => self.write(intent, &context).await?,
            }
        }
        Err(Stopped::new(Stop::Outage, "its writes showed no effect"))
    }
}
