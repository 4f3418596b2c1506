//! The tasks that drive the console's runs and follow those of other processes. They outlast a
//! switch of accounts.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use super::{Fetch, Message, Ticket, effects::Worker};
use crate::{
    app::{App, Controls, Flags, Followers, Freshness, Prepared},
    model::{Error, Event, Plan, Progress, RunId, Terms, lock},
};

const JOURNAL_POLL: Duration = Duration::from_secs(1);

pub struct Runner {
    pub inbox: UnboundedReceiver<Message>,
    pub tasks: JoinSet<()>,
    outbox: UnboundedSender<Message>,
    pauses: HashMap<Ticket, CancellationToken>,
    hand_off: CancellationToken,
    followers: Arc<Mutex<Followers>>,
    following: CancellationToken,
    /// What leads to each run's account.
    flags: HashMap<RunId, Flags>,
}

impl Runner {
    pub fn new() -> Self {
        let (outbox, inbox) = mpsc::unbounded_channel();
        Self {
            inbox,
            tasks: JoinSet::new(),
            outbox,
            pauses: HashMap::new(),
            hand_off: CancellationToken::new(),
            followers: Arc::default(),
            following: CancellationToken::new(),
            flags: HashMap::new(),
        }
    }

    fn worker(&self, app: Arc<App>) -> Worker {
        Worker { app, outbox: self.outbox.clone() }
    }

    pub fn note(&mut self, message: &Message, app: &App) {
        match message {
            Message::RunBegan(_, run) => {
                self.flags.insert(run.id.clone(), app.flags().clone());
            }
            Message::RunOver(ticket, _) | Message::HandedOff(ticket) => {
                self.pauses.remove(ticket);
            }
            _ => {}
        }
    }

    /// A command to paste, for a run that this console has driven.
    pub fn command(&self, verb: &str, run: &RunId) -> String {
        self.flags.get(run).cloned().unwrap_or_default().command(verb, &run.0)
    }

    fn controls(&mut self, ticket: Ticket) -> Controls {
        let pause = self.pauses.entry(ticket).or_default().clone();
        Controls { pause, hand_off: self.hand_off.clone() }
    }

    pub fn pause(&mut self, ticket: Ticket) {
        self.controls(ticket).pause.cancel();
    }

    pub fn pause_all(&self) {
        for pause in self.pauses.values() {
            pause.cancel();
        }
    }

    pub fn hand_off(&self) {
        self.hand_off.cancel();
    }

    pub fn start(&mut self, app: Arc<App>, ticket: Ticket, plan: Box<Plan>) {
        let (worker, controls) = (self.worker(app), self.controls(ticket));
        self.tasks.spawn(async move {
            let prepare = worker.app.start(&plan, Terms::default(), Freshness::Aged);
            drive(&worker, ticket, prepare, &controls).await;
        });
    }

    pub fn resume(&mut self, app: Arc<App>, ticket: Ticket, run: RunId, terms: Terms) {
        let (worker, controls) = (self.worker(app), self.controls(ticket));
        self.tasks.spawn(async move {
            drive(&worker, ticket, worker.app.resume(&run.0, terms), &controls).await;
        });
    }

    pub fn abandon(&mut self, app: Arc<App>, ticket: Ticket, run: RunId) {
        let worker = self.worker(app);
        self.tasks.spawn(async move {
            let end = worker.app.abandon(&run.0, &|event| relay(&worker, event)).await;
            conclude(&worker, ticket, end).await;
        });
    }

    pub fn pause_elsewhere(&mut self, app: Arc<App>, run: RunId) {
        let worker = self.worker(app);
        self.tasks.spawn(async move {
            if let Err(error) = worker.app.pause(&run.0).await {
                worker.tell(Message::Failed(error));
            }
        });
    }

    /// Lists the runs, and then reports what their journals gain, until it is called again.
    pub fn follow(&mut self, app: Arc<App>) -> impl Future<Output = ()> + use<> {
        std::mem::take(&mut self.following).cancel();
        let (worker, followers) = (self.worker(app), self.followers.clone());
        let replaced = self.following.clone();
        async move {
            if let Err(error) = poll(&worker, &followers, Followers::retry).await {
                worker.tell(Message::Failed(error));
            }
            worker.tell(Message::Done(Fetch::ListRuns));
            while replaced.run_until_cancelled(tokio::time::sleep(JOURNAL_POLL)).await.is_some() {
                // The first poll has reported a folder that cannot be listed.
                poll(&worker, &followers, |_| ()).await.ok();
            }
        }
    }
}

async fn poll(
    worker: &Worker,
    followers: &Arc<Mutex<Followers>>,
    prepare: fn(&mut Followers),
) -> Result<(), Error> {
    let (worker, followers) = (worker.clone(), followers.clone());
    let polled = tokio::task::spawn_blocking(move || {
        let mut followers = lock(&followers);
        prepare(&mut followers);
        // Sent under the lock, so that news arrives in order.
        if let Some(news) = worker.app.poll_runs(&mut followers)? {
            worker.tell(Message::Runs(news));
        }
        Ok(())
    });
    polled.await.map_err(|why| Error::failed(format!("cannot list the runs: {why}")))?
}

async fn drive(
    worker: &Worker,
    ticket: Ticket,
    prepare: impl Future<Output = Result<Prepared, Error>>,
    controls: &Controls,
) {
    let end = async {
        let stopped = || Error::refused("it was called off before it began");
        let run = controls.pause.run_until_cancelled(prepare).await.ok_or_else(stopped)??;
        worker.tell(Message::RunBegan(ticket, Box::new(run.progress().clone())));
        let warn = |error| worker.tell(Message::HandoffFailed(error));
        worker.app.drive_or_hand_off(run, controls, &|event| relay(worker, event), warn).await
    };
    match end.await.transpose() {
        Some(end) => conclude(worker, ticket, end).await,
        None => worker.tell(Message::HandedOff(ticket)),
    }
}

async fn conclude(worker: &Worker, ticket: Ticket, end: Result<Progress, Error>) {
    worker.tell(Message::RunOver(ticket, end.clone().map(Box::new)));
    if let Ok(progress) = end
        && let Err(error) = worker.app.notify(&progress).await
    {
        worker.tell(Message::Failed(error));
    }
}

fn relay(worker: &Worker, event: &Event) {
    worker.tell(Message::RunEvent(Box::new(event.clone())));
}
