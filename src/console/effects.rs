//! Each read and each plan as a call on the [`App`].

use std::{fs::File, io::Write, sync::Arc, time::Duration};

use tokio::sync::mpsc::UnboundedSender;

use super::{Fetch, Message, Ticket};
use crate::{
    app::{App, Depth, Panes, Update},
    model::{
        Access, Address, Cost, DAY, Error, Moment, Plan, Request, Reuse, RunId, Scope, Subject,
    },
};

/// How long an account-wide search for users is reused, so that each object opened does not repeat
/// it.
const BROWSING: Reuse = Reuse::Within(Duration::from_secs(120));
/// After a run's own change, any earlier account-wide search for users may be reused.
const AFTER_A_CHANGE: Reuse = Reuse::Within(Duration::MAX);
const AS_SCANNED: Reuse = Reuse::Within(Duration::MAX);

#[derive(Clone)]
pub struct Worker {
    pub app: Arc<App>,
    pub outbox: UnboundedSender<Message>,
}

impl Worker {
    pub fn tell(&self, message: Message) {
        // Nobody listens once the console has closed.
        let _ = self.outbox.send(message);
    }

    pub async fn fetch(self, fetch: Fetch, access: Access) {
        if let Err(error) = self.attempt(&fetch, access).await {
            self.tell(Message::Failed(error));
        }
        self.tell(Message::Done(fetch));
    }

    /// Shows the rows that were last known, and then does the first scan.
    pub async fn recall_before(self, scope: Scope, scan: impl Future<Output = ()>) {
        let app = self.app.clone();
        if let Ok(Some(rows)) = tokio::task::spawn_blocking(move || app.recall(&scope)).await {
            self.tell(Message::Inventory(rows));
        }
        scan.await;
    }

    /// The scan counts as done once the rows are listed, and the changes go on arriving.
    pub async fn watch(self, scope: Scope) {
        let done = || self.tell(Message::Done(Fetch::Scan(scope.clone())));
        let learn = |update| {
            let is_listed = matches!(update, Update::Ended(..));
            self.tell(Message::Inventory(update));
            is_listed.then(done);
        };
        if let Err(error) = self.app.watch(&scope, &learn).await {
            self.tell(Message::Failed(error));
            done();
        }
    }

    async fn attempt(&self, fetch: &Fetch, access: Access) -> Result<(), Error> {
        let learn = |update| self.tell(Message::Inventory(update));
        match fetch {
            Fetch::Identify => self.tell(Message::Identities(self.app.identities().await)),
            // The runner follows them.
            Fetch::ListRuns => {}
            Fetch::SwitchKeys => self.tell(Message::SwitchKeys(self.app.switch_keys().await)),
            Fetch::Corpus => self.tell(Message::Corpus(self.app.corpus().await)),
            Fetch::Scan(scope) => {
                let scan = self.app.scan(std::slice::from_ref(scope), Depth::Users, access, &learn);
                let (scanned, cost) = Cost::of(scan).await;
                self.tell(Message::Cost(scope.clone(), cost));
                scanned?;
            }
            Fetch::Reread(address) | Fetch::Date(address) => {
                self.app.refresh(address).await.into_iter().for_each(learn)
            }
            Fetch::AskUsers(subject) => self.ask_users(subject, AFTER_A_CHANGE).await?,
            Fetch::Trace(origin) => {
                let sketch = |trace| self.tell(Message::Sketch(origin.clone(), trace));
                let trace = self.app.trace_gradually(origin, BROWSING, &sketch).await;
                self.tell(Message::Trace(origin.clone(), trace));
            }
            Fetch::Traffic(query, access) => {
                learn(self.app.gather_traffic(std::slice::from_ref(query), *access).await)
            }
            Fetch::Changes { origin, days } => {
                let reuse = if origin.is_some() { BROWSING } else { Reuse::Since(Moment::now()) };
                let timeline = self.app.changes(origin.as_ref(), DAY * *days, reuse).await;
                self.tell(Message::Timeline(fetch.clone(), timeline));
            }
            Fetch::RecentChanges => {
                let timeline = self.app.changes(None, DAY, AS_SCANNED).await;
                self.tell(Message::Timeline(fetch.clone(), timeline));
            }
            Fetch::LookUp(address) => self.look_up(address, address).await?,
            Fetch::Find(typed) => match self.app.resolve(typed).await {
                Ok(found) => self.look_up(typed, &found.address).await?,
                Err(error) => self.tell(Message::Detail(typed.clone(), Err(error))),
            },
        }
        Ok(())
    }

    /// The object first, because its users take longer.
    async fn look_up(&self, asked: &Address, exact: &Address) -> Result<(), Error> {
        let detail = self.app.detail(exact).await;
        let row = detail.as_ref().ok().map(|detail| detail.row.clone());
        self.tell(Message::Detail(asked.clone(), detail.map(Box::new)));
        let Some(row) = row else { return Ok(()) };
        let subject = row.subject();
        self.tell(Message::Inventory(Update::Reread(row.address.clone(), Some(row))));
        self.ask_users(&subject, BROWSING).await
    }

    async fn ask_users(&self, subject: &Subject, reuse: Reuse) -> Result<(), Error> {
        self.tell(Message::Inventory(self.app.users(subject, reuse).await?));
        Ok(())
    }

    pub fn save(&self, path: &std::path::Path, text: &str) {
        let saved = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        self.tell(match saved.and_then(|()| std::path::absolute(path)) {
            Ok(path) => Message::Saved(path),
            Err(why) => Message::Failed(Error::failed(format!(
                "cannot write {}: {why}; export to the clipboard instead",
                path.display()
            ))),
        });
    }

    pub async fn compare(self, ticket: Ticket, object: Address, versions: Option<[String; 2]>) {
        self.tell(Message::Compared(
            ticket,
            self.app.compare(&object, versions).await.map(Box::new),
        ));
    }

    pub async fn plan(self, ticket: Ticket, request: Request) {
        self.propose(ticket, self.app.plan(&request).await).await;
    }

    pub async fn revise(self, ticket: Ticket, request: Request) {
        self.propose(ticket, self.app.revise(&request).await).await;
    }

    async fn propose(&self, ticket: Ticket, plan: Result<Plan, Error>) {
        let whole = async { Ok(Box::new(self.app.with_hostnames(plan?).await)) };
        self.tell(Message::Planned(ticket, whole.await));
    }

    pub async fn report(self, run: RunId) {
        let report = self.app.report(&run.0).map(|report| report.markdown().join("\n"));
        self.tell(Message::Report(run, report));
    }

    pub async fn files(self, ticket: Ticket, object: Address, version: String) {
        self.tell(Message::Files(ticket, self.app.files(&object, &version).await));
    }

    pub fn remember_panes(&self, panes: Panes) {
        if let Err(why) = panes.save(self.app.state_dir()) {
            let dir = self.app.state_dir().display();
            let said = format!("cannot remember the layout in {dir}: {why}; fix its permissions");
            self.tell(Message::Failed(Error::failed(said)));
        }
    }
}
