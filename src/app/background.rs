//! Moves a run to a process of its own, which outlives the terminal.
//!
//! The two talk in lines of JSON over pipes, so that no credential is on a command line or in a
//! file. The old process keeps the run until the new one has shown that it can reach the account.

use std::{collections::BTreeMap, process::Stdio};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout, Command},
    sync::watch,
};
use tokio_util::sync::CancellationToken;

use super::{App, Flags, Listener, Prepared};
use crate::model::{Accepted, Error, Event, EventKind, Progress, Stop, Terms};

/// The hidden command that the new process runs.
pub const BACKGROUND_COMMAND: &str = "run-in-background";

/// The first line to the new process. The second, an empty one, says that the run is free.
#[derive(Serialize, Deserialize)]
pub struct Handoff {
    pub flags: Flags,
    run: String,
    terms: Terms,
    accepted_now: Accepted,
    /// Whether the run was under way, so that no person has seen the steps that have stopped.
    was_running: bool,
    /// By vendor.
    logins: BTreeMap<String, Value>,
}

/// The answer to each line. To the second, it is the run's first event.
pub type HandoffReply = Result<Option<Event>, String>;

/// How a front end steers a run.
#[derive(Clone, Default)]
pub struct Controls {
    pub pause: CancellationToken,
    pub hand_off: CancellationToken,
}

struct Process {
    input: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
}

fn failed(why: impl std::fmt::Display) -> Error {
    Error::failed(format!("the run cannot move to the background: {why}"))
}

impl Process {
    fn spawn(run: &str) -> Result<Self, Error> {
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        command.args([BACKGROUND_COMMAND, run]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(failed)?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| failed("it has no pipes"))?;
        Ok(Self { input, replies: BufReader::new(output).lines() })
    }

    async fn ask(&mut self, line: &str) -> Result<Option<Event>, Error> {
        self.input.write_all(format!("{line}\n").as_bytes()).await.map_err(failed)?;
        let reply = self.replies.next_line().await.map_err(failed)?;
        let reply = reply.ok_or_else(|| failed("its process ended"))?;
        serde_json::from_str::<HandoffReply>(&reply).map_err(failed)?.map_err(failed)
    }

    /// Call it once this process has let go of the run.
    async fn take_over(mut self) -> Result<Event, Error> {
        self.ask("").await?.ok_or_else(|| failed("it did not begin"))
    }
}

/// What a run is doing that a handoff must not cut short.
#[derive(Default)]
struct Activity {
    unanswered_writes: usize,
    /// It is about to pause at its hold, and another process would go past that.
    has_reached_hold: bool,
}

impl Activity {
    fn note(&mut self, event: &EventKind) {
        match event {
            EventKind::WriteIntended { .. } => self.unanswered_writes += 1,
            EventKind::WriteAnswered { .. } => {
                self.unanswered_writes = self.unanswered_writes.saturating_sub(1)
            }
            EventKind::StepStopped { cause: Stop::Held, .. } => self.has_reached_hold = true,
            _ => {}
        }
    }
}

impl App {
    fn handoff(&self, run: &Prepared, was_running: bool) -> Handoff {
        Handoff {
            flags: self.flags().clone(),
            run: self.name_of(run),
            terms: run.operator.terms.clone(),
            accepted_now: run.operator.accepted_now.clone(),
            was_running,
            logins: BTreeMap::new(),
        }
    }

    async fn start_process(&self, mut handoff: Handoff) -> Result<Process, Error> {
        if self.environment().is_isolated() {
            return Err(failed("another process would not reach this sandbox"));
        }
        for vendor in self.vendors() {
            handoff.logins.extend(vendor.login().map(|login| (vendor.name().into(), login)));
        }
        let mut process = Process::spawn(&handoff.run)?;
        process.ask(&serde_json::to_string(&handoff).map_err(failed)?).await?;
        Ok(process)
    }

    /// Gives the run's first event. After an error the run is paused.
    pub async fn send_to_background(&self, run: Prepared) -> Result<Event, Error> {
        let process = self.start_process(self.handoff(&run, false)).await?;
        drop(run);
        process.take_over().await
    }

    /// Drives a run until it stops, or with `None` until a background process has it. If none can
    /// be started, `warn` is told and the run goes on here.
    pub async fn drive_or_hand_off(
        &self,
        run: Prepared,
        controls: &Controls,
        listener: Listener<'_>,
        warn: impl FnOnce(Error),
    ) -> Result<Option<Progress>, Error> {
        let handoff = self.handoff(&run, true);
        let (activity, mut watcher) = watch::channel(Activity::default());
        let hear = |event: &Event| {
            activity.send_modify(|activity| activity.note(&event.what));
            listener(event);
        };
        let is_quiet = |now: &Activity| {
            now.unanswered_writes == 0 && !now.has_reached_hold && !controls.pause.is_cancelled()
        };
        let ready = async {
            controls.hand_off.cancelled().await;
            match self.start_process(handoff).await {
                Ok(process) if watcher.wait_for(is_quiet).await.is_ok() => return process,
                Ok(_) => {}
                Err(error) => warn(error),
            }
            std::future::pending().await
        };
        // Dropping the run ends it as a kill would, which every run survives, and frees its locks.
        let process = tokio::select! {
            biased;
            ended = run.drive(&controls.pause, &hear) => return ended.map(Some),
            process = ready => process,
        };
        process.take_over().await.map(|_| None)
    }

    /// In the new process: every guard that needs no lock.
    pub async fn check_handoff(&self, handoff: &Handoff) -> Result<(), Error> {
        for vendor in self.vendors() {
            if let Some(login) = handoff.logins.get(vendor.name()) {
                vendor.adopt_login(login);
            }
        }
        self.check_resumable(&self.run(&handoff.run)?, &handoff.terms).await
    }

    /// In the new process, once the old one has let go.
    pub async fn take_over(&self, handoff: &Handoff) -> Result<Prepared, Error> {
        let mut run = self.resume(&handoff.run, handoff.terms.clone()).await?;
        run.operator.accepted_now = handoff.accepted_now.clone();
        run.operator.leaves_stopped_steps = handoff.was_running;
        Ok(run)
    }
}

/// A reply as a line.
pub fn handoff_reply(reply: Result<Option<&Event>, &Error>) -> String {
    json!(reply.map_err(Error::to_string)).to_string()
}
