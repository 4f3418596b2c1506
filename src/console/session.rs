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
    Destination, Effect, Exit, Fetch, Launch, Message, StartupInfo, State, Ticket, effects::Worker,
    update,
};
use crate::{
    app::App,
    model::{Access, Error, Progress, Refresh, Scope},
};

pub struct Session {
    pub state: State,
    /// Where exports are written: the working directory, unless it is set.
    pub export_dir: std::path::PathBuf,
    /// `None` on the set-up screen.
    worker: Option<Worker>,
    inbox: UnboundedReceiver<Message>,
    /// Dropped on closing, where runs are paused and waited for.
    reads: JoinSet<()>,
    runs: JoinSet<()>,
    saves: JoinSet<()>,
    pauses: HashMap<Ticket, CancellationToken>,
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
        let goto = launch
            .goto
            .as_deref()
            .map(|typed| Destination::parse(App::CATALOG, typed))
            .transpose()?;
        let (outbox, inbox) = mpsc::unbounded_channel();
        let (state, worker) = match app.and_then(|app| app.owners().map(|_| app)) {
            Err(error) => (State::setting_up(StartupInfo::none(), Some(error), now), None),
            Ok(app) if !has_something_to_show(&app, launch) => {
                (State::setting_up(StartupInfo::of(&app, launch.demo), None, now), None)
            }
            Ok(app) => (
                State::new(StartupInfo::of(&app, launch.demo), goto, now),
                Some(Worker { app, outbox }),
            ),
        };
        let (reads, runs) = (JoinSet::new(), JoinSet::new());
        Ok(Self {
            state,
            export_dir: <_>::default(),
            worker,
            inbox,
            reads,
            runs,
            saves: JoinSet::new(),
            pauses: HashMap::new(),
            scans: HashMap::new(),
            copied: None,
            exit: None,
        })
    }

    pub fn send(&mut self, message: Message) {
        match &message {
            Message::RunOver(ticket, _) => drop(self.pauses.remove(ticket)),
            Message::Done(Fetch::Scan(scope)) => self.remember(scope),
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
                Some(ended) = self.reads.join_next() => ended,
                Some(ended) = self.runs.join_next() => ended,
                Some(ended) = self.saves.join_next() => ended,
                else => std::future::pending().await,
            };
            ended.context("unmoor has a bug; `unmoor runs` shows where each run stands")?;
        }
    }

    fn perform(&mut self, effect: Effect) {
        match (effect, self.worker.clone()) {
            (Effect::Copy(text), _) => self.copied = Some(text),
            (Effect::Exit(exit), _) => self.exit = Some(exit),
            (Effect::Pause(ticket), _) => self.pause_of(ticket).cancel(),
            (_, None) => {}
            (Effect::Do(Fetch::Scan(scope), access), Some(worker)) => {
                self.scan(scope, access, worker)
            }
            (Effect::Do(fetch, access), Some(worker)) => {
                drop(self.reads.spawn(worker.fetch(fetch, access)))
            }
            (Effect::Compare(ticket, object, versions), Some(worker)) => {
                self.reads.spawn(worker.compare(ticket, object, versions));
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
                let pause = self.pause_of(ticket);
                self.runs.spawn(worker.start(ticket, plan, pause));
            }
            (Effect::Resume(ticket, run, terms), Some(worker)) => {
                let pause = self.pause_of(ticket);
                self.runs.spawn(worker.resume(ticket, run, terms, pause));
            }
            (Effect::Save(name, text), Some(worker)) => {
                worker.save(&self.export_dir.join(name), &text)
            }
            (Effect::Abandon(ticket, run), Some(worker)) => {
                self.runs.spawn(worker.abandon(ticket, run));
            }
        }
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

    fn pause_of(&mut self, ticket: Ticket) -> CancellationToken {
        self.pauses.entry(ticket).or_default().clone()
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

    /// Pauses every run, waits until each has ended, and saves the rows for the next start.
    pub async fn close(&mut self) {
        self.reads.abort_all();
        self.pauses.values().for_each(CancellationToken::cancel);
        while self.runs.join_next().await.is_some() {}
        while let Ok(message) = self.inbox.try_recv() {
            update(&mut self.state, message);
        }
        // Runs and watches have changed rows since their scans, and the later save must win.
        while self.saves.join_next().await.is_some() {}
        self.scans
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|scope| self.remember(scope));
        while self.saves.join_next().await.is_some() {}
    }

    /// The runs that this console worked on and did not finish.
    pub fn unfinished(&self) -> impl Iterator<Item = &Progress> {
        let ours = self.state.store.runs.iter().filter(|run| run.is_ours);
        ours.map(|run| &run.progress).filter(|progress| !progress.state.is_over())
    }

    /// How to go on with each of those.
    pub fn farewell(&self) -> Vec<String> {
        let lines = self.unfinished().map(|run| {
            let title = run.plan.title();
            match &self.worker {
                Some(worker) if !self.state.store.startup.is_demo => {
                    let resume = worker.app.flags().command("resume", &run.id.0);
                    vec![format!("A run is unfinished ({title}). To go on:"), format!("  {resume}")]
                }
                _ => vec![format!("The run ({title}) ends with the demo.")],
            }
        });
        lines.flatten().collect()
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
