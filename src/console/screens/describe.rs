//! Passages about objects that several screens share.

use std::collections::BTreeMap;

use ratatui::text::Span;

use crate::{
    console::{
        store::{Health, Store},
        theme,
        widgets::{Page, words},
    },
    model::{
        Address, Capability, Cell, Finding, Gap, Live, Liveness, Presence, Reference, Scope, State,
        Subject, Timeline, text,
    },
};

pub fn name(store: &Store, address: &Address) -> String {
    store.row(&address.object()).map_or_else(|| address.to_string(), |row| row.name.to_string())
}

/// An activation's network, or any other object's kind.
pub fn place(address: &Address) -> &str {
    address.as_activation().map_or(address.prefix(), |(_, network)| network.name())
}

/// A value where there is room for all of it.
pub fn value(store: &Store, cell: &Cell) -> String {
    match cell {
        Cell::Time(at) => format!("{cell}, {}", words::ago(*at, store.now)),
        _ => cell.to_string(),
    }
}

/// For a title's right end: whatever keeps the rows from being the whole, current truth.
pub fn notes(health: Health, gaps: usize) -> Vec<Span<'static>> {
    let (word, tone) = health.describe();
    let mut notes =
        Vec::from_iter((health != Health::Current).then(|| Span::styled(word, theme::tone(tone))));
    if gaps > 0 {
        notes.extend((!notes.is_empty()).then(|| " · ".into()));
        notes.push(Span::styled(format!("! {gaps} could not be read"), theme::WARN));
    }
    notes
}

/// What to call an object's row if no scan has confirmed it, such as `cached 3h ago`.
pub fn staleness(store: &Store, address: &Address) -> Option<String> {
    let object = address.object();
    let scope = Scope::all(store.startup.catalog.kind_of(&object).ok()?);
    let is_stale = store.inventory.tables(&scope).any(|table| table.is_stale(&object));
    is_stale.then(|| store.cached(&scope).unwrap_or_else(|| "stale".into()))
}

pub fn warn_if_stale<T>(page: &mut Page<T>, store: &Store, address: &Address) {
    if let Some(staleness) = staleness(store, address) {
        page.item(
            Span::styled("~ ", theme::WARN),
            format!("{staleness}; it may have changed"),
            theme::WARN,
        );
    }
}

/// The address, and the state on each network or else the one state.
pub fn summary<T>(page: &mut Page<T>, store: &Store, address: &Address) {
    page.field("Address", address, theme::PLAIN);
    let Some(row) = store.row(&address.object()) else { return };
    warn_if_stale(page, store, address);
    if row.networks.is_none() {
        page.field("State", &row.state.label, theme::tone(row.state.tone));
    }
    for (network, it) in row.presences() {
        page.field(
            &words::sentence(network),
            presence(store, it),
            theme::tone(State::of([it]).tone),
        );
    }
    if let Some(soak) = store.inventory.soaking().get(&address.object()) {
        page.field("Soaking", soak.describe(store.now), theme::ACCENT);
    }
    let owners = store.startup.owners.iter().flat_map(|owners| owners.of(address));
    owners.for_each(|owner| page.field("Terraform", owner, theme::PLAIN));
}

pub fn presence(store: &Store, presence: &Presence) -> String {
    let live = match &presence.live {
        Live::NotAsked => "reading…".into(),
        Live::Unknown => "unknown".into(),
        Live::Inactive => "not live".into(),
        Live::Active(release) => {
            let by = release.by.as_ref().map(|by| format!(", by {by}")).unwrap_or_default();
            let since = release
                .since
                .map(|at| format!(" {}", words::ago(at, store.now)))
                .unwrap_or_default();
            format!("version {} is live{by}{since}", release.version)
        }
    };
    presence.flight.as_ref().map_or(live.clone(), |flight| format!("{live}; {flight}"))
}

/// The findings on an activation, or on an object and its activations.
pub fn findings_on<'a>(
    store: &'a Store,
    address: &'a Address,
) -> impl Iterator<Item = &'a Finding> {
    store
        .findings
        .findings
        .iter()
        .filter(move |it| it.address == *address || it.address.object() == *address)
}

/// Without how its users were looked for, which is the same on every row. [`method`] gives that.
pub fn finding<T>(page: &mut Page<T>, store: &Store, finding: &Finding, most_evidence: usize) {
    let style = theme::severity(finding.severity).patch(theme::STRONG);
    page.text(format!("{}: {}", finding.severity, finding.rule), style);
    let usage = store.inventory.usage(&finding.address);
    let is_method =
        |line| usage.is_some_and(|it| it.checked.contains(line) || it.caveats.contains(line));
    for evidence in finding.evidence.iter().filter(|line| !is_method(*line)).take(most_evidence) {
        page.item(Span::styled("· ", theme::QUIET), evidence, theme::PLAIN);
    }
}

pub fn no_findings<T>(page: &mut Page<T>, store: &Store) {
    if store.is_first_scan() || store.are_findings_pending() {
        page.text("Looking…", theme::ACCENT);
    } else if store.gaps_behind(None).is_empty() {
        page.text("Nothing is wrong.", theme::GOOD);
    } else {
        page.text("None in what could be read; there may be some in the rest.", theme::WARN);
    }
}

pub fn no_changes<T>(page: &mut Page<T>, timeline: &Timeline) {
    if timeline.gaps.is_empty() {
        page.text("Nothing changed.", theme::QUIET);
    } else {
        page.text("None in what could be read; there may be some in the rest.", theme::WARN);
    }
}

pub fn gaps<T>(page: &mut Page<T>, gaps: &[Gap]) {
    for gap in gaps {
        page.blank();
        page.item(Span::styled("! ", theme::WARN), words::sentence(&gap.reason), theme::PLAIN);
        page.item("  ", &gap.id, theme::QUIET);
    }
}

/// The far end of some references, with every place where they hold.
pub struct Link {
    pub subject: Subject,
    pub places: String,
    pub hold: Liveness,
}

impl Link {
    /// One for each object at the far end, production first.
    pub fn group<'a>(
        references: impl IntoIterator<Item = &'a Reference>,
        end: fn(&Reference) -> &Subject,
    ) -> Vec<Self> {
        let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
        for it in references {
            groups.entry(end(it)).or_default().insert(
                (it.hold, &it.via),
                format!(
                    "{}{} {}",
                    it.via,
                    if it.hold == Liveness::Dormant { "," } else { "" },
                    it.hold
                ),
            );
        }
        let links = groups.into_iter().filter_map(|(subject, places)| {
            let hold = places.keys().next()?.0;
            Some(Self { subject: subject.clone(), places: text::list(places.values()), hold })
        });
        let mut links: Vec<_> = links.collect();
        links.sort_by_key(|link| link.hold);
        links
    }

    /// One for each object that a holder uses. The versions in its places are the holder's.
    pub fn of_used<'a>(references: impl IntoIterator<Item = &'a Reference>) -> Vec<Self> {
        let references: Vec<_> = references.into_iter().collect();
        let mut links = Self::group(references.iter().copied(), |it| &it.to);
        for link in &mut links {
            let holder = references.iter().find(|it| it.to == link.subject);
            link.places.insert_str(0, &holder.map(|it| it.whose()).unwrap_or_default());
        }
        links
    }

    /// With the name from a scan, where the reference had only an id.
    pub fn named(mut self, store: &Store) -> Self {
        if let Some(row) = store.row(&self.subject.address) {
            self.subject = row.subject();
        }
        self
    }

    pub fn write<T>(&self, page: &mut Page<T>, lead: &str) {
        let (symbol, style) = match self.hold {
            Liveness::Always | Liveness::Production => ("● ", theme::ACCENT),
            Liveness::Staging => ("● ", theme::PLAIN),
            Liveness::Dormant => ("○ ", theme::QUIET),
        };
        let lead = vec![Span::styled(lead.to_owned(), theme::QUIET), Span::styled(symbol, style)];
        let style = if self.hold == Liveness::Dormant { theme::QUIET } else { theme::PLAIN };
        page.item(lead, format!("{}: {}", self.subject, self.places), style);
    }
}

/// Why a list of users may not be the whole of them, or what its being empty means.
pub fn verdict_on_users(store: &Store, object: &Address) -> Option<Span<'static>> {
    match store.inventory.usage(object) {
        _ if store.startup.catalog.is_opaque(object) => {
            Some(Span::styled("Cannot be seen from here", theme::QUIET))
        }
        None if matches!(store.details.get(object), Some(Err(_))) => {
            Some(Span::styled("Unknown, since it could not be read", theme::WARN))
        }
        None => Some(Span::styled("Asking…", theme::ACCENT)),
        Some(usage) if !usage.gaps.is_empty() => {
            Some(Span::styled("Not all of its users can be seen, so it may be in use", theme::WARN))
        }
        Some(usage) => usage.references.is_empty().then(|| Span::styled("Nothing", theme::QUIET)),
    }
}

pub fn users<T>(page: &mut Page<T>, store: &Store, address: &Address) {
    let (object, usage) = (address.object(), store.inventory.usage(address));
    let is_held =
        store.startup.catalog.kind_of(&object).is_ok_and(|kind| kind.is(Capability::Held));
    if !is_held && usage.is_none_or(|usage| usage.references.is_empty() && usage.gaps.is_empty()) {
        return;
    }
    page.heading("Used by");
    for link in Link::group(usage.iter().flat_map(|usage| &usage.references), |it| &it.from) {
        link.write(page, "");
    }
    verdict_on_users(store, &object).into_iter().for_each(|it| page.text(it.content, it.style));
}

/// How an object's users were looked for, and what that cannot see.
pub fn method<T>(page: &mut Page<T>, store: &Store, address: &Address) {
    let usage = store.inventory.usage(address).into_iter();
    for line in usage.flat_map(|usage| usage.checked.iter().chain(&usage.caveats)) {
        page.text(line, theme::QUIET);
    }
}

pub fn uses<'a, T>(
    page: &mut Page<T>,
    store: &Store,
    references: impl IntoIterator<Item = &'a Reference>,
) {
    let links = Link::of_used(references);
    if !links.is_empty() {
        page.heading("Uses");
        links.into_iter().for_each(|link| link.named(store).write(page, ""));
    }
}
