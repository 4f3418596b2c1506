//! What the state is told, and what it asks for in return.

use std::{path::PathBuf, time::Duration};

use jiff::Timestamp;

use super::Exit;
use crate::{
    app::{Account, Flags, Panes, RunNews, TrafficQuery, Update},
    model::{
        Access, Address, Comparison, Corpus, Detail, Error, Event, Fault, Identity, Origin, Plan,
        Progress, Request, RunId, Scope, Subject, Terms, Timeline, Trace, VersionFile,
    },
};

/// Ties replies to the request that caused them, so that a late one is recognised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ticket(pub(super) u64);

/// A read that keeps the screens up to date. Two equal ones never overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fetch {
    Identify,
    /// Once it is done, what their journals gain goes on arriving.
    ListRuns,
    SwitchKeys,
    /// What searches look through.
    Corpus,
    Scan(Scope),
    Reread(Address),
    /// As `Reread`, once, for a row whose scan does not say since when it is live.
    Date(Address),
    AskUsers(Subject),
    LookUp(Address),
    /// As `LookUp`, where a name may stand for the id.
    Find(Address),
    Trace(Origin),
    Traffic(TrafficQuery, Access),
    /// Of one chain or of the estate, from fresh reads.
    Changes {
        origin: Option<Origin>,
        days: u32,
    },
    /// The estate's last day, from the histories that the scans have read.
    RecentChanges,
}

impl Fetch {
    /// Whether a screen may say that it is under way.
    pub fn shows(&self) -> bool {
        !matches!(self, Self::Reread(_) | Self::Date(_) | Self::AskUsers(_) | Self::Traffic(..))
    }
}

#[derive(Debug)]
pub enum Effect {
    Do(Fetch, Access),
    /// Of these two versions, or of the usual pair.
    Compare(Ticket, Address, Option<[String; 2]>),
    /// Of one version.
    ReadFiles(Ticket, Address, String),
    Plan(Ticket, Request),
    /// The last plan again with other choices, which needs no new sweep of the estate.
    Revise(Ticket, Request),
    Start(Ticket, Box<Plan>),
    Resume(Ticket, RunId, Terms),
    Abandon(Ticket, RunId),
    /// Pauses the run that the ticket started or resumed, or keeps it from beginning.
    Pause(Ticket),
    /// Pauses a run that another process drives.
    PauseElsewhere(RunId),
    Switch(Box<Flags>),
    RememberPanes(Panes),
    /// Writes a run's report as Markdown.
    Report(RunId),
    Copy(String),
    /// A new file in the working directory: its name, and its text.
    Save(String, String),
    Exit(Exit),
}

#[derive(Debug)]
pub enum Message {
    Input(crossterm::event::Event),
    Tick {
        now: Timestamp,
        cool_downs: Vec<(&'static str, Duration)>,
    },
    Budgets(Vec<crate::model::Budget>),
    Pacing(Vec<(&'static str, crate::model::Pacing)>),
    /// What a scan took, just before it is done.
    Cost(Scope, crate::model::Cost),
    Done(Fetch),
    Failed(Error),
    Saved(PathBuf),
    Identities(Vec<(&'static str, Result<Identity, Fault>)>),
    Inventory(Update),
    Detail(Address, Result<Box<Detail>, Error>),
    /// A trace as far as it has come.
    Sketch(Origin, Trace),
    Trace(Origin, Result<Trace, Error>),
    Runs(RunNews),
    SwitchKeys(Result<Vec<Account>, Error>),
    SwitchFailed(Error),
    Corpus(Result<Corpus, Error>),
    Files(Ticket, Result<Vec<VersionFile>, Error>),
    Timeline(Fetch, Result<Timeline, Error>),
    Report(RunId, Result<String, Error>),
    Compared(Ticket, Result<Box<Comparison>, Error>),
    Planned(Ticket, Result<Box<Plan>, Error>),
    RunBegan(Ticket, Box<Progress>),
    RunEvent(Box<Event>),
    /// The final result of a start, a resume or an abandon. An error means that nothing was
    /// changed.
    RunOver(Ticket, Result<Box<Progress>, Error>),
    /// A background process has the run now.
    HandedOff(Ticket),
    /// The run goes on in this process.
    HandoffFailed(Error),
}
