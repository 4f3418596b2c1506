//! A console on an invented vendor and a stopped clock, fed scripted messages, so that screens never vary.

use std::{path::PathBuf, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use unmoor::{app::Inventory, model::Owners, providers::MAPPING};
use unmoor::{
    app::Update,
    console::{Effect, Fetch, Message, StartupInfo, State, Ticket, VendorInfo, update},
    findings,
    model::{self, *},
};

use super::keys;

pub static WORKERS: Kind = Kind {
    name: "workers",
    prefix: "worker",
    title: "Workers",
    key: None,
    noun: "worker",
    source: "compute",
    grammar: "worker/ID",
    segments: 1,
    canonical: |segments| (segments.len() == 1).then(|| segments.to_vec()),
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("State", Shows::State, 0),
        Column::new("Staging", Shows::Presence(Network::Staging), 0),
        Column::new("Production", Shows::Presence(Network::Production), 0),
        Column::new("Users", Shows::Users, 1),
        Column::new("Changed", Shows::Cell(0), 2),
        Column::new("Address", Shows::Address, 3),
    ],
    verbs: &[Verb::Delete, Verb::Deactivate, Verb::Rollback, Verb::Cancel],
    traits: &[Capability::Networked, Capability::Held, Capability::LongRunning],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};
static KINDS: [&Kind; 1] = [&WORKERS];

pub fn now() -> Timestamp {
    "2026-03-04T05:06:07Z".parse().unwrap()
}

fn ago(seconds: i64) -> Timestamp {
    now() - SignedDuration::from_secs(seconds)
}

pub fn facts() -> StartupInfo {
    let (rules, owners) = (
        findings::select(&unmoor::providers::rules(), &["orphaned-activation".into()]).unwrap(),
        Owners::default(),
    );
    let judge = move |inventory: &Inventory| {
        let evidence =
            findings::Evidence { inventory, owners: &owners, mapping: &MAPPING, now: ago(0) };
        findings::evaluate(&rules, &evidence, |_| false)
    };
    StartupInfo {
        catalog: Catalog(&KINDS),
        kinds: vec![&ACTIVATIONS, &WORKERS],
        vendors: vec![VendorInfo {
            name: "acme",
            sources: vec!["compute"],
            advice: None,
            error: None,
        }],
        profile: Some("prod".into()),
        backup_dir: Box::new(|run| PathBuf::from(format!("/var/lib/unmoor/runs/{run}/backup"))),
        find: Arc::new(judge),
        ..StartupInfo::none()
    }
}

pub fn row(id: usize, name: &str, staging: Option<&str>, production: Option<&str>) -> Row {
    let presence = |version: Option<&str>| {
        let (by, since) = (Some("release-pipeline".into()), Some(ago(86_400 * 9)));
        let release = |version: &str| Live::Active(Release { version: version.into(), by, since });
        Presence { live: version.map_or(Live::Inactive, release), flight: None }
    };
    let networks = PerNetwork { staging: presence(staging), production: presence(production) };
    Row {
        address: Address::new("worker", [id.to_string()]),
        name: name.into(),
        state: model::State::of([&networks.staging, &networks.production]),
        networks: Some(Box::new(networks)),
        cells: Box::new([Cell::Time(ago(40_000 * id as i64))]),
    }
}

pub fn rows() -> [Row; 5] {
    [
        row(1, "geo-redirect", Some("3"), Some("2")),
        row(2, "jwt-verify", Some("2.1"), Some("2.1")),
        row(3, "login-gateway", Some("4.10"), Some("4.9")),
        row(4, "marketplace-auth", None, Some("1")),
        row(5, "odd\x1b[2J\u{202e}name-that-goes-on-for-a-very-long-time-v2", None, None),
    ]
}

fn references() -> Vec<Reference> {
    let [_, child, parent, ..] = rows().map(|row| row.subject());
    let site = Subject::new("site/9".parse().unwrap(), "www.example.com");
    let both = |from: &Subject, to: &Subject, via: &str| {
        [Liveness::Production, Liveness::Staging].map(|hold| Reference {
            hold,
            from: from.clone(),
            to: to.clone(),
            via: via.into(),
        })
    };
    [both(&parent, &child, "version 4.9"), both(&site, &parent, "version 12")].concat()
}

fn gap() -> Gap {
    let fault = Fault::Denied("some sites are hidden from these credentials".into());
    Gap::in_object(
        "compute",
        &rows()[3].address,
        "users",
        "Not all users of marketplace-auth are known",
        &fault,
    )
}

fn identity() -> Identity {
    Identity {
        vendor: "acme".into(),
        account: Some("A-1234".into()),
        endpoint: "api.example.com".into(),
    }
}

/// The delete of the first row.
pub fn plan() -> Plan {
    let target = rows()[0].subject();
    let step = |action, address, summary: &str, needs: &[&Step]| Step {
        needs: needs.iter().map(|step| step.id.clone()).collect(),
        ..Step::new("compute", action, address, summary.into())
    };
    let backup = step(Action::Backup, target.address.clone(), "Back up geo-redirect", &[]);
    let [staging, production] = Network::BOTH.map(|network| Step {
        production: network == Network::Production,
        ..step(
            Action::Deactivate,
            target.address.on(network),
            &format!("Deactivate geo-redirect on {network}"),
            &[&backup],
        )
    });
    let delete = step(
        Action::Delete,
        target.address.clone(),
        "Delete geo-redirect",
        &[&staging, &production],
    );
    // Read as a saved plan would be, so that optional members take their defaults.
    let plan = json!({
        "format": FORMAT, "created_at": ago(100), "verb": "delete", "targets": [target], "identities": [identity()],
        "steps": [backup, staging, production, Step { undo: Undo::Recreatable, ..delete }],
        "blockers": [], "cautions": [], "notices": [], "references": [],
        "impact": {"affects": "nobody", "networks": []},
    });
    serde_json::from_value(plan).unwrap()
}

/// The delete of the second row, which the third holds.
pub fn blocked_plan() -> Plan {
    let [_, child, parent, ..] = rows().map(|row| row.subject());
    let holder = Some(Holder { subject: parent.clone(), can_detach: true, can_be_target: true });
    Plan {
        blockers: vec![Blocker {
            lacks: None,
            holder,
            ..Blocker::new(&child.address, format!("{child} is used by {parent}"))
        }],
        cautions: vec![gap().into()],
        notices: vec!["A draft of shop.example.com refers to it too".into()],
        references: references()[..2].to_vec(),
        targets: vec![child],
        impact: Impact::Uncertain,
        ..plan()
    }
}

pub struct Script {
    pub state: State,
    /// Every effect so far.
    pub effects: Vec<Effect>,
    pub run: Progress,
}

impl Script {
    /// A console whose first scan has begun.
    pub fn begin() -> Self {
        let run = Progress::new(RunId("20260304-050427-1a2b".into()), Arc::new(plan()));
        let mut script = Self { state: State::new(facts(), None, now()), effects: Vec::new(), run };
        script.send(Message::Tick { now: now(), cool_downs: Vec::new() });
        script.send(Message::Inventory(Update::Began(Scope::all(&WORKERS))));
        script
    }

    pub fn scanned() -> Self {
        let mut script = Self::begin();
        let usage = |row: Row| {
            let references =
                references().into_iter().filter(|it| it.to.address == row.address).collect();
            let gaps =
                Vec::from_iter(Some(gap()).filter(|gap| gap.about.as_ref() == Some(&row.address)));
            (
                row.address,
                Usage {
                    references,
                    gaps,
                    checked: vec!["No site refers to it".into()],
                    ..Usage::default()
                },
            )
        };
        script.send(Message::Inventory(Update::Rows(Scope::all(&WORKERS), rows().into())));
        script.send(Message::Inventory(Update::Usages(rows().map(usage).into())));
        script.end_scan();
        script
    }

    pub fn end_scan(&mut self) -> &mut Self {
        self.send(Message::Inventory(Update::Ended(Scope::all(&WORKERS), now())));
        self.send(Message::Identities(vec![("acme", Ok(identity()))]));
        for chore in [Fetch::Scan(Scope::all(&WORKERS)), Fetch::Identify, Fetch::ListRuns] {
            self.send(Message::Done(chore));
        }
        self.state.prepare_frame();
        self
    }

    pub fn send(&mut self, message: Message) -> &mut Self {
        self.effects.extend(update(&mut self.state, message));
        self
    }

    pub fn press(&mut self, line: &str) -> &mut Self {
        keys(line).into_iter().fold(self, Self::send)
    }

    /// The ticket of the latest plan or start.
    pub fn ticket(&self) -> Ticket {
        let ticket = |effect: &Effect| match effect {
            Effect::Plan(ticket, _) | Effect::Revise(ticket, _) | Effect::Start(ticket, _) => {
                Some(*ticket)
            }
            _ => None,
        };
        self.effects.iter().rev().find_map(ticket).unwrap()
    }

    pub fn planned(&mut self, plan: Plan) -> &mut Self {
        self.send(Message::Planned(self.ticket(), Ok(Box::new(plan))))
    }

    /// Answers the look-up of the third row.
    pub fn looked_up(&mut self) -> &mut Self {
        let row = rows()[2].clone();
        let version = |name, days: i64| {
            vec![Cell::text(name), Cell::Time(ago(days * 86_400)), Cell::text("oncall")]
        };
        let headings = &["Version", "Uploaded", "By"];
        let detail = Detail {
            fields: vec![Field::new("Description", Cell::text("Guards the account pages"))],
            sections: vec![Section {
                role: SectionRole::Versions,
                title: "Versions",
                headings,
                rows: vec![version("4.10", 9), version("4.9", 30)],
            }],
            uses: references()[..2].to_vec(),
            raw: json!({"id": 3, "name": "login-gateway", "tags": ["auth", "\u{9b}2J"], "limits": {"cpu": 10}}),
            gaps: Vec::new(),
            row: row.clone(),
        };
        self.send(Message::Detail(row.address.clone(), Ok(Box::new(detail))));
        self.send(Message::Done(Fetch::LookUp(row.address)))
    }

    pub fn happen(&mut self, seconds_ago: i64, what: EventKind) -> &mut Self {
        let event = Event { format: FORMAT, run: self.run.id.clone(), at: ago(seconds_ago), what };
        self.run.apply(&event);
        self.send(Message::RunEvent(Box::new(event)))
    }

    pub fn step(&self, at: usize) -> StepId {
        self.run.plan.steps[at].id.clone()
    }

    /// Confirms the delete of the first row, and takes its run as far as both waits.
    pub fn running() -> Self {
        let mut it = Self::scanned();
        it.press("5 Ctrl-D").planned(plan()).press("Enter Enter geo-redirect Enter");
        it.send(Message::RunBegan(it.ticket(), Box::new(it.run.clone())));
        it.happen(95, EventKind::RunStarted { by: "oncall".into(), accepted: Accepted::default() });
        it.happen(95, EventKind::StepStarted { step: it.step(0) });
        it.happen(94, EventKind::BackedUp { step: it.step(0), files: vec!["3.tgz".into()] });
        it.happen(
            93,
            EventKind::StepDone { step: it.step(0), outcome: Outcome::noting("1 file saved") },
        );
        for at in [1, 2] {
            it.happen(92, EventKind::StepStarted { step: it.step(at) });
            it.happen(
                90,
                EventKind::StepWaiting {
                    step: it.step(at),
                    wait: Wait::new(format!("deactivation {at}"), "PENDING"),
                },
            );
            it.happen(
                2,
                EventKind::PollDue { step: it.step(at), due: ago(-7), deadline: ago(-7_110) },
            );
        }
        it
    }

    pub fn end(&mut self, state: RunState) -> &mut Self {
        let ended = json!({"event": "run-ended", "state": state, "gone": [], "left_behind": []});
        self.happen(0, serde_json::from_value(ended).unwrap());
        self.send(Message::RunOver(self.ticket(), Ok(Box::new(self.run.clone()))))
    }
}
