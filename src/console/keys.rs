//! The one table of keys. Routing, the hints and the help all read it.

use std::{borrow::Cow, fmt};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Move(Motion),
    Open,
    Back,
    View,
    NextView,
    PreviousView,
    GoTo,
    Refresh,
    Gaps,
    Help,
    Quit,
    Demo,
    Accounts,
    Sidebar,
    DetailPane,
    Filter,
    NextMatch,
    PreviousMatch,
    Sort,
    Reverse,
    Mark,
    MarkAll,
    Actions,
    Children,
    References,
    Compare,
    Trace,
    Changes,
    Raw,
    Copy,
    Export,
    Remedy,
    Delete,
    Deactivate,
    Rollback,
    Cancel,
    Replace,
    Prune,
    Options,
    Pause,
    Resume,
    Restore,
    Abandon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Named(KeyCode),
    Digit,
}

impl Key {
    pub fn matches(self, event: &KeyEvent) -> bool {
        let modifiers = event.modifiers - KeyModifiers::SHIFT;
        match self {
            Self::Char(c) => event.code == KeyCode::Char(c) && modifiers.is_empty(),
            Self::Ctrl(c) => event.code == KeyCode::Char(c) && modifiers == KeyModifiers::CONTROL,
            Self::Named(code) => event.code == code && modifiers.is_empty(),
            Self::Digit => matches!(event.code, KeyCode::Char('1'..='9')) && modifiers.is_empty(),
        }
    }

    /// Whether it keeps its meaning while text is being typed. Every other key is the text's.
    pub fn passes_text_entry(self) -> bool {
        matches!(self, Self::Named(code) if !matches!(code, KeyCode::Home | KeyCode::End))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Char(' ') => f.write_str("Space"),
            Self::Char(c) => write!(f, "{c}"),
            Self::Ctrl(c) => write!(f, "Ctrl-{}", c.to_ascii_uppercase()),
            Self::Digit => f.write_str("1-9"),
            Self::Named(code) => f.write_str(match code {
                KeyCode::Up => "↑",
                KeyCode::Down => "↓",
                KeyCode::PageUp => "PgUp",
                KeyCode::PageDown => "PgDn",
                KeyCode::BackTab => "Shift-Tab",
                KeyCode::Enter => "Enter",
                other => return write!(f, "{other}"),
            }),
        }
    }
}

pub struct Binding {
    pub command: Command,
    /// Hints show the first.
    pub keys: &'static [Key],
    pub label: &'static str,
    /// Hints with lower numbers come first and outlast the others on a narrow screen.
    pub rank: Option<u8>,
    pub help: &'static str,
}

pub struct Group {
    pub title: &'static str,
    /// Its keys lead to changes, so read-only mode has neither them nor their hints.
    pub is_dangerous: bool,
    pub bindings: &'static [Binding],
}

#[rustfmt::skip]
pub static KEYS: &[Group] = {
    use {Command::*, Key::*, KeyCode as K, Motion::*};
    const fn key(command: Command, keys: &'static [Key], help: &'static str) -> Binding {
        Binding { command, keys, label: "", rank: None, help }
    }
    const fn hint(command: Command, keys: &'static [Key], rank: u8, label: &'static str, help: &'static str) -> Binding {
        Binding { command, keys, label, rank: Some(rank), help }
    }
    &[
        Group { title: "Changing things", is_dangerous: true, bindings: &[
            hint(Remedy, &[Char('f')], 3, "fix", "Plan a finding's remedy"),
            hint(Delete, &[Ctrl('d')], 4, "delete", "Plan a delete; on a hostname, its retirement"),
            hint(Deactivate, &[Ctrl('x')], 7, "deactivate", "Plan a deactivation"),
            hint(Rollback, &[Ctrl('b')], 13, "roll back", "Plan a rollback: to this version, or of this change"),
            hint(Cancel, &[Ctrl('k')], 5, "cancel", "Plan to cancel an activation in flight"),
            hint(Replace, &[Ctrl('e')], 5, "replace", "Swap a record's type, data or TTL in one change"),
            hint(Prune, &[Char('P')], 12, "prune", "Plan to delete an EdgeWorker's old versions"),
            hint(Options, &[Char('o')], 7, "options", "In the wizard: a reason, a soak, another version"),
            hint(Pause, &[Ctrl('p')], 3, "pause", "Pause a run, whichever process drives it"),
            hint(Resume, &[Char('R')], 3, "resume", "Resume a run"),
            hint(Restore, &[Char('U')], 4, "restore", "Plan to bring back what a run removed"),
            hint(Abandon, &[Char('A')], 4, "abandon", "Give a run up for good"),
        ] },
        Group { title: "Looking", is_dangerous: false, bindings: &[
            hint(Open, &[Named(K::Enter)], 1, "open", "Open, or go on"),
            hint(Back, &[Named(K::Esc)], 5, "back", "Go back; clear the filter, the marks or an error"),
            hint(Actions, &[Char('a')], 8, "actions", "List every action for this row"),
            hint(Children, &[Char('v')], 9, "children", "List what is under it, such as its versions"),
            hint(References, &[Char('x')], 12, "references", "Show what it uses and what uses it"),
            hint(Compare, &[Char('D')], 10, "compare", "Compare two versions, or show a change's diff"),
            hint(Trace, &[Char('t')], 22, "trace", "Trace the chain from the hostname to the code"),
            hint(Changes, &[Char('h')], 18, "changes", "List what changed; in a trace, only in its chain"),
            hint(Raw, &[Char('y')], 15, "raw", "Show the vendor's raw JSON"),
            hint(Copy, &[Char('c')], 17, "copy", "Copy addresses, a run id, a report or JSON"),
            hint(Gaps, &[Char('!')], 10, "what was not read", "List what could not be read, and why"),
            hint(Refresh, &[Char('r'), Ctrl('r')], 18, "refresh", "Read it again now"),
        ] },
        Group { title: "Tables and text", is_dangerous: false, bindings: &[
            hint(Filter, &[Char('/')], 6, "filter", "Filter a table (term !term column:value), or find text"),
            hint(NextMatch, &[Char('n')], 0, "next", "To the next match in a text"),
            hint(PreviousMatch, &[Char('N')], 0, "previous", "To the previous match"),
            hint(Mark, &[Char(' ')], 11, "mark", "Mark a row, or tick a choice"),
            key(MarkAll, &[Char('*')], "Mark or unmark every row that is shown"),
            hint(Export, &[Char('e')], 15, "export", "Export the marked rows, or else those shown"),
            hint(Sort, &[Char('s')], 16, "sort", "Sort by the next column"),
            key(Reverse, &[Char('S')], "Reverse the order"),
        ] },
        Group { title: "Moving", is_dangerous: false, bindings: &[
            hint(GoTo, &[Char(':')], 14, "go to", "Go to a view, a name, an address or a hostname, or search"),
            key(Accounts, &[Char('@')], "Switch to another account, as :ctx does"),
            hint(Sidebar, &[Char('[')], 23, "views list", "Hide or show the list of views, on a wide screen"),
            hint(DetailPane, &[Char(']')], 9, "detail", "Hide or show the detail pane, on a wide screen"),
            hint(View, &[Digit], 19, "views", "Go to a view; those after the ninth have a letter"),
            key(NextView, &[Named(K::Tab)], "Next view"),
            key(PreviousView, &[Named(K::BackTab)], "Previous view"),
            key(Move(Up), &[Named(K::Up), Char('k')], "Up"),
            key(Move(Down), &[Named(K::Down), Char('j')], "Down"),
            key(Move(PageUp), &[Named(K::PageUp)], "A page up"),
            key(Move(PageDown), &[Named(K::PageDown)], "A page down"),
            key(Move(Top), &[Char('g'), Named(K::Home)], "To the top"),
            key(Move(Bottom), &[Char('G'), Named(K::End)], "To the bottom"),
            hint(Demo, &[Char('d')], 1, "try the demo", "On the set-up screen: try the demo"),
            hint(Help, &[Char('?')], 21, "help", "Show the keys"),
            hint(Quit, &[Char('q'), Ctrl('c')], 20, "quit", "Quit; asks whether a run goes on or pauses"),
        ] },
    ]
};

/// The groups that exist in this mode.
pub fn groups(is_read_only: bool) -> impl Iterator<Item = &'static Group> {
    KEYS.iter().filter(move |group| !(is_read_only && group.is_dangerous))
}

pub fn binding(command: Command, is_read_only: bool) -> Option<&'static Binding> {
    groups(is_read_only).flat_map(|group| group.bindings).find(|binding| binding.command == command)
}

/// The key to name in a sentence.
pub fn name(command: Command) -> String {
    binding(command, false)
        .and_then(|binding| binding.keys.first())
        .map(Key::to_string)
        .unwrap_or_default()
}

/// A command that a screen takes just now. A key does nothing unless its command is offered.
#[derive(Clone, Debug)]
pub struct Offer {
    pub command: Command,
    pub label: Cow<'static, str>,
    pub rank: Option<u8>,
}

impl From<Command> for Offer {
    fn from(command: Command) -> Self {
        let (label, rank) = binding(command, false).map_or(("", None), |it| (it.label, it.rank));
        Self { command, label: label.into(), rank }
    }
}

impl Command {
    pub fn offer(self) -> Offer {
        self.into()
    }

    pub fn called(self, label: impl Into<Cow<'static, str>>) -> Offer {
        Offer { label: label.into(), ..self.into() }
    }
}

impl Offer {
    pub fn ranked(self, rank: u8) -> Self {
        Self { rank: Some(rank), ..self }
    }

    /// The key works either way.
    pub fn hinted_if(self, is_hinted: bool) -> Self {
        Self { rank: self.rank.filter(|_| is_hinted), ..self }
    }
}
