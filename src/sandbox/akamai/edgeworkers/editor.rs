//! States an EdgeWorker's situation directly, before the sandbox starts or while it runs.

use std::time::Duration;

use jiff::Timestamp;

use super::operation::Order;
use super::{Bundle, Import, Operation, Status, Worker};
use crate::sandbox::time::Pace;
use crate::sandbox::{Estate, Network};

const AUTHOR: &str = "release-pipeline";

impl Estate {
    pub fn add_edgeworker(&mut self, id: u64, name: &str) -> Editor<'_> {
        self.edgeworkers.insert(Worker {
            id,
            name: name.into(),
            group: self.account.groups.first().map_or(0, |group| group.id),
            tier: 200,
            by: AUTHOR.into(),
            created: self.clock.after(None),
            ..Worker::default()
        });
        Editor { estate: self, id, at: None }
    }

    pub fn edgeworker(&mut self, id: u64) -> Option<Editor<'_>> {
        self.has_edgeworker(id).then_some(Editor { estate: self, id, at: None })
    }

    pub fn has_edgeworker(&self, id: u64) -> bool {
        self.edgeworkers.workers.contains_key(&id)
    }

    pub fn live_version(&self, id: u64, network: Network) -> Option<String> {
        self.edgeworkers.workers.get(&id)?.live_version(network).map(String::from)
    }
}

/// Each call adds the next event of a history. Naming a version uploads it if it is new.
pub struct Editor<'a> {
    estate: &'a mut Estate,
    id: u64,
    at: Option<Timestamp>,
}

impl Editor<'_> {
    pub fn group(self, group: u64) -> Self {
        self.change(|worker| worker.group = group)
    }

    pub fn limited_access(self) -> Self {
        self.change(|worker| worker.limited_access = true)
    }

    /// Makes it a partner's EdgeWorker, run by these customers.
    pub fn partner(self, customers: &[&str]) -> Self {
        self.change(|worker| {
            worker.customers = Some(customers.iter().map(|name| (*name).into()).collect())
        })
    }

    pub fn versions(self, names: &[&str]) -> Self {
        names.iter().fold(self, |editor, name| editor.upload(name, Vec::new()))
    }

    /// Uploads a version with one more file.
    pub fn with_file(self, version: &str, name: &str, text: &str) -> Self {
        let manifest = serde_json::json!({"edgeworker-version": version}).to_string();
        let tarball = Bundle::archive(&[("bundle.json", &manifest), ("main.js", ""), (name, text)]);
        let bundle = Bundle { version: version.into(), imports: <_>::default(), tarball };
        let time = self.time();
        self.change(|worker| worker.upload(bundle, AUTHOR, time))
    }

    /// Uploads a version that imports what is active of each child. As at Akamai, activating it
    /// fails unless they are live on that network by then.
    pub fn importing(self, version: &str, children: &[u64]) -> Self {
        self.upload(
            version,
            children.iter().map(|&edgeworker| Import { edgeworker, revision: None }).collect(),
        )
    }

    pub fn live(self, network: Network, version: &str) -> Self {
        self.activation(network, version, Status::Complete)
    }

    pub fn failed(self, network: Network, version: &str) -> Self {
        self.activation(network, version, Status::Error)
    }

    /// An activation that stays `PENDING` until it is finished, released or given a length.
    pub fn activating(self, network: Network, version: &str) -> Self {
        self.activation(network, version, Status::Pending)
    }

    pub fn activation(self, network: Network, version: &str, status: Status) -> Self {
        let editor = self.versions(&[version]);
        let order = editor.order(network, version.into(), &status);
        let begun = editor.estate.edgeworkers.activate(editor.id, order, true).cloned();
        editor.conclude(begun, status)
    }

    pub fn deactivated(self, network: Network) -> Self {
        self.deactivation(network, Status::Complete)
    }

    /// A deactivation that stays `PENDING` until it is finished, released or given a length.
    pub fn deactivating(self, network: Network) -> Self {
        self.deactivation(network, Status::Pending)
    }

    /// A deactivation of what is live there, if anything is.
    pub fn deactivation(self, network: Network, status: Status) -> Self {
        let Some(version) = self.estate.live_version(self.id, network) else {
            return self;
        };
        let order = self.order(network, version, &status);
        let begun = self.estate.edgeworkers.deactivate(self.id, order).cloned();
        self.conclude(begun, status)
    }

    /// Moves the oldest operation in flight on a network to `status`, final or not.
    pub fn finish(self, network: Network, status: Status) -> Self {
        let index = self.worker().and_then(|worker| {
            worker
                .operations
                .iter()
                .position(|operation| operation.network == network && operation.status.in_flight())
        });
        let now = self.estate.clock.now();
        self.set_status(index, status, now)
    }

    /// Says who started the last operation.
    pub fn by(self, user: &str) -> Self {
        self.amend(|operation| operation.by = user.into())
    }

    /// Gives the last operation a note.
    pub fn note(self, note: &str) -> Self {
        self.amend(|operation| operation.note = Some(note.into()))
    }

    /// Says how long the last operation, which is over, took.
    pub fn took(self, length: Duration) -> Self {
        self.amend(|operation| {
            if !operation.status.in_flight() {
                operation.created =
                    operation.modified.checked_sub(length).unwrap_or(operation.created);
            }
        })
    }

    /// Lets the last operation, which is in flight, end by itself after this long.
    pub fn lasting(self, length: Duration) -> Self {
        self.amend(|operation| operation.pace = Pace::lasting(length))
    }

    /// Makes the last activation follow its imports, as `autoPin: false` does.
    pub fn unpinned(self) -> Self {
        self.change(|worker| {
            let last = worker.last_activation;
            for revision in
                worker.revisions.iter_mut().filter(|revision| revision.activation == last)
            {
                revision.pin = None;
            }
        })
    }

    /// Deletes it, whatever is live.
    pub fn delete(self) {
        self.estate.edgeworkers.workers.remove(&self.id);
    }

    /// Changes any field.
    pub fn change(self, change: impl FnOnce(&mut Worker)) -> Self {
        self.estate.edgeworkers.workers.entry(self.id).and_modify(change);
        self
    }

    /// Dates the events that follow.
    pub(in crate::sandbox) fn at(self, time: Timestamp) -> Self {
        Self { at: Some(time), ..self }
    }

    fn worker(&self) -> Option<&Worker> {
        self.estate.edgeworkers.workers.get(&self.id)
    }

    fn time(&self) -> Timestamp {
        self.at.unwrap_or_else(|| self.estate.clock.after(self.worker().map(Worker::last_event)))
    }

    fn amend(self, change: impl FnOnce(&mut Operation)) -> Self {
        self.change(|worker| {
            if let Some(last) = worker.operations.last_mut() {
                change(last);
            }
        })
    }

    fn upload(self, version: &str, imports: Vec<Import>) -> Self {
        let workers = &self.estate.edgeworkers.workers;
        let alias = |id: u64| {
            workers.get(&id).map_or_else(|| format!("import-{id}"), |child| child.name.clone())
        };
        let imports =
            imports.into_iter().map(|import| (alias(import.edgeworker), import)).collect();
        let time = self.time();
        self.change(|worker| {
            if worker.version(version).is_none() {
                worker.upload(Bundle::generate(&worker.name, version, imports), AUTHOR, time);
            }
        })
    }

    fn order(&self, network: Network, version: String, status: &Status) -> Order {
        let at = if status.in_flight() { self.estate.clock.now() } else { self.time() };
        Order {
            version,
            network,
            note: None,
            by: AUTHOR.into(),
            at,
            pace: Pace::Held,
            submitted: None,
        }
    }

    fn conclude(self, begun: Option<Operation>, status: Status) -> Self {
        let Some(begun) = begun else { return self };
        let status = if status == Status::Complete { begun.outcome } else { status };
        let last = self.worker().and_then(|worker| worker.operations.len().checked_sub(1));
        self.set_status(last, status, begun.created)
    }

    fn set_status(self, index: Option<usize>, status: Status, time: Timestamp) -> Self {
        if let Some(index) = index {
            self.estate.edgeworkers.set_status(
                self.id,
                index,
                status,
                time,
                self.estate.propagation,
            );
        }
        self
    }
}
