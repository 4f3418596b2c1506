//! The state and the tasks that work for it: the whole console, except for a terminal.

use std::{collections::HashMap, sync::Arc};

use anyhow::Context;
use futures::FutureExt;
use jiff::Timestamp;
use tokio::{
    sync::mpsc::{self, UnboundedReceiver},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use super::{
    Destination, Effect, Exit, Fetch, Launch, Message, StartupInfo, State, effects::Worker,
    runner::Runner, update,
};
use crate::{
    app::{self, App, Flags},
    model::{Access, Error, Progress, Refresh, RunState, Scope},
};

pub struct Session {
    pub state: State,
    /// Where exports are written: the working directory, unless it is set.
    pub export_dir: std::path::PathBuf,
    launch: Launch,
    /// `None` on the set-up screen.
    worker: Option<Worker>,
    /// Replaced at a switch of accounts, so that no late reply is taken for the new one's.
    inbox: UnboundedReceiver<Message>,
    reads: JoinSet<()>,
    saves: JoinSet<()>,
    runner: Runner,
    /// The latest scan of each scope. A watch goes on until the next one replaces it.
    scans: HashMap<Scope, CancellationToken>,
    copied: Option<String>,
    exit: Option<Exit>,
}

impl Session {
    /// Sends nothing until the first [`Self::tick`].
    pub fn open(
        app: Result<Arc<App>, Error>,
        launch: &Launch,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let goto = launch.goto.as_deref().map(|typed| Destination::parse(App::CATALOG, typed));
        let goto = goto.transpose()?;
        let (outbox, inbox) = mpsc::unbounded_channel();
        let (state, worker) = match app.and_then(|app| app.owners().map(|_| app)) {
            Err(error) => {
                let accounts = app::accounts(&launch.flags, &launch.environment);
                let startup = StartupInfo { accounts, ..StartupInfo::none() };
                (State::setting_up(startup, Some(error), now), None)
            }
            Ok(app) if !has_something_to_show(&app, launch) => {
                (State::setting_up(StartupInfo::of(&app, launch.demo), None, now), None)
            }
            Ok(app) => (
                State::new(StartupInfo::of(&app, launch.demo), goto, now),
                Some(Worker { app, outbox }),
            ),
        };
        Ok(Self {
            state,
            export_dir: <_>::default(),
            launch: launch.clone(),
            worker,
            inbox,
            reads: JoinSet::new(),
            saves: JoinSet::new(),
            runner: Runner::new(),
            scans: HashMap::new(),
            copied: None,
            exit: None,
        })
    }

    pub fn send(&mut self, message: Message) {
        match (&message, &self.worker) {
            (Message::Done(Fetch::Scan(scope)), _) => self.remember(scope),
            (message, Some(worker)) => self.runner.note(message, &worker.app),
            _ => {}
        }
        for effect in update(&mut self.state, message) {
            self.perform(effect);
        }
    }

    pub fn tick(&mut self, now: Timestamp) {
        let cool_downs = self.worker.iter().flat_map(|worker| worker.app.cool_downs()).collect();
        self.send(Message::Tick { now, cool_downs });
        self.send(Message::Budgets(
            self.worker.iter().flat_map(|worker| worker.app.budgets()).collect(),
        ));
        let pacing = self.worker.iter().flat_map(|worker| worker.app.pacing());
        self.send(Message::Pacing(pacing.collect()));
    }

    /// The next message from a task. It fails only if one of them panicked.
    pub async fn next(&mut self) -> anyhow::Result<Message> {
        loop {
            let ended = tokio::select! {
                Some(message) = self.inbox.recv() => return Ok(message),
                Some(message) = self.runner.inbox.recv() => return Ok(message),
                Some(ended) = self.reads.join_next() => ended,
                Some(ended) = self.runner.tasks.join_next() => ended,
                Some(ended) = self.saves.join_next() => ended,
            };
            ended.context("unmoor has a bug; `unmoor runs` shows where each run stands")?;
        }
    }

    fn perform(&mut self, effect: Effect) {
        match (effect, self.worker.clone()) {
            (Effect::Copy(text), _) => self.copied = Some(text),
            (Effect::Exit(exit), _) => self.exit = Some(exit),
            (Effect::Pause(ticket), _) => self.runner.pause(ticket),
            (Effect::Switch(flags), _) => {
                if let Err(error) = self.switch(*flags) {
                    self.send(Message::SwitchFailed(error));
                }
            }
            (_, None) => {}
            (Effect::Do(Fetch::Scan(scope), access), Some(worker)) => {
                self.scan(scope, access, worker)
            }
            (Effect::Do(Fetch::ListRuns, _), Some(worker)) => {
                self.reads.spawn(self.runner.follow(worker.app));
            }
            (Effect::Do(fetch, access), Some(worker)) => {
                self.reads.spawn(worker.fetch(fetch, access));
            }
            (Effect::Compare(ticket, object, versions), Some(worker)) => {
                self.reads.spawn(worker.compare(ticket, object, versions));
            }
            (Effect::ReadFiles(ticket, object, version), Some(worker)) => {
                self.reads.spawn(worker.files(ticket, object, version));
            }
            (Effect::Report(run), Some(worker)) => {
                self.reads.spawn(worker.report(run));
            }
            (Effect::Plan(ticket, request), Some(worker)) => {
                self.reads.spawn(worker.plan(ticket, request));
            }
            (Effect::Revise(ticket, request), Some(worker)) => {
                self.reads.spawn(worker.revise(ticket, request));
            }
            (Effect::Start(ticket, plan), Some(worker)) => {
                self.runner.start(worker.app, ticket, plan)
            }
            (Effect::Resume(ticket, run, terms), Some(worker)) => {
                self.runner.resume(worker.app, ticket, run, terms)
            }
            (Effect::Abandon(ticket, run), Some(worker)) => {
                self.runner.abandon(worker.app, ticket, run)
            }
            (Effect::PauseElsewhere(run), Some(worker)) => {
                self.runner.pause_elsewhere(worker.app, run)
            }
            (Effect::Save(name, text), Some(worker)) => {
                worker.save(&self.export_dir.join(name), &text)
            }
            (Effect::RememberPanes(panes), Some(worker)) => worker.remember_panes(panes),
        }
    }

    /// Runs go on in the accounts that they began in. Everything else starts afresh.
    fn switch(&mut self, flags: Flags) -> Result<(), Error> {
        let app = Arc::new(App::open(flags, self.launch.environment.clone())?);
        app.check_connected()?;
        app.owners()?;
        self.stop_reading();
        let (outbox, inbox) = mpsc::unbounded_channel();
        self.inbox = inbox;
        self.state.switch(StartupInfo::of(&app, self.launch.demo));
        self.worker = Some(Worker { app, outbox });
        Ok(())
    }

    fn scan(&mut self, scope: Scope, access: Access, worker: Worker) {
        let replaced = CancellationToken::new();
        let earlier = self.scans.insert(scope.clone(), replaced.clone());
        let scan = match scope.kind.refresh == Refresh::Watched {
            true => {
                earlier.as_ref().inspect(|watch| watch.cancel());
                replaced
                    .run_until_cancelled_owned(worker.clone().watch(scope.clone()))
                    .map(drop)
                    .boxed()
            }
            false => worker.clone().fetch(Fetch::Scan(scope.clone()), access).boxed(),
        };
        match earlier {
            None => self.reads.spawn(worker.recall_before(scope, scan)),
            Some(_) => self.reads.spawn(scan),
        };
    }

    fn remember(&mut self, scope: &Scope) {
        let inventory = &self.state.store.inventory;
        if let Some(save) =
            self.worker.as_ref().and_then(|worker| worker.app.remember(inventory, scope))
        {
            self.saves.spawn_blocking(save);
        }
    }

    /// Saves the rows for the next start, since runs and watches have changed them since their scans.
    fn stop_reading(&mut self) {
        self.reads = JoinSet::new();
        for scope in std::mem::take(&mut self.scans).into_keys() {
            self.remember(&scope);
        }
    }

    /// The text that the operator has asked to put on the clipboard.
    pub fn take_copied(&mut self) -> Option<String> {
        self.copied.take()
    }

    pub fn exit(&self) -> Option<Exit> {
        self.exit
    }

    pub fn is_driving(&self) -> bool {
        self.state.store.runs.is_driving()
    }

    /// Moves every run to a background process, and waits for that. One that cannot move goes on
    /// here until it stops.
    pub async fn hand_off(&mut self, warn: impl Fn(Error)) {
        self.reads = JoinSet::new();
        self.runner.hand_off();
        while self.is_driving() {
            match self.next().await {
                Ok(Message::HandoffFailed(error)) => warn(error),
                Ok(message) => self.learn(message),
                Err(_) => return,
            }
        }
    }

    /// Pauses every run, waits until each has ended, and saves the rows for the next start.
    pub async fn close(&mut self) {
        self.reads = JoinSet::new();
        self.runner.pause_all();
        while self.runner.tasks.join_next().await.is_some() {}
        while let Ok(message) = self.inbox.try_recv().or_else(|_| self.runner.inbox.try_recv()) {
            self.learn(message);
        }
        // The later save must win.
        while self.saves.join_next().await.is_some() {}
        self.stop_reading();
        while self.saves.join_next().await.is_some() {}
    }

    /// As [`Self::send`], but nothing more is begun.
    fn learn(&mut self, message: Message) {
        if let Some(worker) = &self.worker {
            self.runner.note(&message, &worker.app);
        }
        update(&mut self.state, message);
    }

    /// The runs that this console worked on and did not finish.
    pub fn unfinished(&self) -> impl Iterator<Item = &Progress> {
        let ours = self.state.store.runs.iter().filter(|run| run.is_ours);
        ours.map(|run| &run.progress).filter(|progress| !progress.state.is_over())
    }

    /// How to go on with each of those.
    pub fn farewell(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for run in self.unfinished() {
            let title = run.plan.title();
            let command = |verb| format!("  {}", self.runner.command(verb, &run.id));
            lines.extend(match run.state {
                _ if self.launch.demo => vec![format!("The run ({title}) ends with the demo.")],
                RunState::Running => vec![
                    format!("A run goes on in the background ({title}). To follow it:"),
                    command("watch"),
                ],
                _ => vec![format!("A run is unfinished ({title}). To go on:"), command("resume")],
            });
        }
        lines
    }
}

/// A vendor on standby counts only if the console is opened at one of its kinds.
fn has_something_to_show(app: &App, launch: &Launch) -> bool {
    let kind =
        launch.goto.as_deref().and_then(|typed| App::CATALOG.named(typed.split('/').next()?).ok());
    if kind.is_some_and(|kind| app.is_on_standby(kind)) {
        app.check_reachable()
    } else {
        app.check_connected()
    }
    .is_ok()
}
