//! What can befall a run, and how an operator gets over it.

use std::{
    fmt,
    io::Write as _,
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use unmoor::{
    model::RunState,
    sandbox::{Estate, Fault, Recorded},
};

use super::{
    copy_folder, files_under,
    trial::{CONSENT, Cue, Trial, assert_done},
};
use crate::{
    background::Detached,
    harness::{Ran, Rig, eventually, signal},
};

/// A journal event: its name and step, and how many such came before it.
#[derive(Clone, Debug)]
pub struct Moment {
    pub event: String,
    pub skip: usize,
}

impl Moment {
    pub fn name(event: &Value) -> String {
        format!("{} {}", event["event"], event["step"]).replace('"', "").replace(" null", "")
    }
}

/// A write: its request, and how many such came before it.
#[derive(Clone, Debug)]
pub struct Write {
    pub method: String,
    pub path: String,
    pub skip: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Lost,
    Applied,
}

/// What happens between a death and the resume.
#[derive(Clone, Copy, Debug)]
pub enum Meanwhile {
    Nothing,
    VendorFinishes,
    /// The process died within the next line.
    LineIsTorn,
    ColleagueTakesOver,
    BackupIsDamaged,
    TwoResume,
    /// The vendor finishes, and the run is given up in place of the resume.
    Abandoned,
}

#[derive(Clone, Copy, Debug)]
pub enum Answer {
    ServerError(Effect),
    Dropped(Effect),
    Throttled,
    /// 200 and a page of HTML, from a proxy that did not pass the write on.
    ProxyPage,
}

#[derive(Clone, Debug)]
pub enum Mishap {
    KilledAt(Moment, Meanwhile),
    InterruptedAt(Moment),
    KilledWriting(Write, Effect, Meanwhile),
    Answered(Write, Answer),
    /// The disk has room for this many bytes of journal.
    DiskFull(usize),
    /// SIGHUP, with nobody left to read the output.
    HungUp(Write),
    /// A background process gets SIGKILL while its write is unanswered.
    KilledInBackground(Write, Effect),
    /// A background process is asked to pause once the vendor has had this write.
    PausedInBackground(Write),
    /// Two processes apply the plan at once.
    Rivalled,
}

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").replace('"', ""))
    }
}

impl Mishap {
    /// The row of the table of counts.
    pub fn sort(&self) -> &'static str {
        match self {
            Self::KilledAt(_, Meanwhile::LineIsTorn) => "torn line",
            Self::KilledAt(_, Meanwhile::BackupIsDamaged) => "damaged backup",
            Self::KilledAt(_, Meanwhile::TwoResume) | Self::Rivalled => "two processes",
            Self::KilledWriting(_, _, Meanwhile::ColleagueTakesOver) => "handed over",
            Self::KilledWriting(_, _, Meanwhile::Abandoned) => "abandoned",
            Self::KilledAt(..) => "killed at an event",
            Self::KilledWriting(..) => "killed at a write",
            Self::InterruptedAt(_) => "interrupted",
            Self::Answered(..) => "500, 429, a proxy's page or no reply",
            Self::DiskFull(_) => "full disk",
            Self::HungUp(_) => "SIGHUP",
            Self::KilledInBackground(..) | Self::PausedInBackground(_) => "in the background",
        }
    }

    pub fn changes_hands(&self) -> bool {
        matches!(self, Self::KilledWriting(_, _, Meanwhile::ColleagueTakesOver))
    }

    pub fn abandons(&self) -> bool {
        matches!(self, Self::KilledWriting(_, _, Meanwhile::Abandoned))
    }

    /// Whether the write whose reply it replaces takes effect.
    pub fn applies_write(&self) -> bool {
        match self {
            Self::KilledWriting(_, effect, _)
            | Self::KilledInBackground(_, effect)
            | Self::Answered(_, Answer::ServerError(effect) | Answer::Dropped(effect)) => {
                *effect == Effect::Applied
            }
            Self::HungUp(_) | Self::PausedInBackground(_) => true,
            _ => false,
        }
    }

    /// Takes the trial through the mishap to its end. False if the run never came to that point.
    pub fn befall(&self, trial: &mut Trial) -> bool {
        match self {
            Self::KilledAt(moment, meanwhile) => {
                let has_died = trial.start(cue_at(moment, Cue::Die)).is_none();
                has_died.then(|| recover(trial, *meanwhile)).is_some()
            }
            Self::InterruptedAt(moment) => {
                let is_paused =
                    trial.start(cue_at(moment, Cue::Interrupt)).unwrap().state == RunState::Paused;
                is_paused.then(|| recover(trial, Meanwhile::Nothing)).is_some()
            }
            Self::KilledWriting(write, effect, meanwhile) => {
                let kill = trial.kill.clone();
                trial.rig.sandbox.inject(write.with(*effect).hang().after(move |_| kill.cancel()));
                let has_died = trial.start(|_| Cue::GoOn).is_none();
                has_died.then(|| recover(trial, *meanwhile)).is_some()
            }
            Self::Answered(write, answer) => {
                trial.rig.sandbox.inject(match answer {
                    Answer::ServerError(effect) => write.with(*effect).status(500),
                    Answer::Dropped(effect) => write.with(*effect).disconnect(),
                    Answer::Throttled => write.fault().status(429),
                    Answer::ProxyPage => write.fault().garbage(),
                });
                // One bad reply is no reason to stop, so this needs no resume.
                assert_done(trial.start(|_| Cue::GoOn));
                trial.requests().iter().any(|seen| seen.injected)
            }
            Self::DiskFull(room) => fill_disk(trial, *room),
            Self::HungUp(write) => hang_up(trial, write),
            Self::KilledInBackground(write, effect) => {
                let fault = write.with(*effect).hang();
                strike_background(trial, fault, |_, process| process.kill())
            }
            Self::PausedInBackground(write) => {
                let fault = write.with(Effect::Applied).disconnect().after(Estate::freeze);
                strike_background(trial, fault, |rig, process| {
                    rig.run(&format!("pause {}", process.run)).exits(0);
                })
            }
            Self::Rivalled => {
                at_once(trial, &format!("apply plan.json {CONSENT}"));
                true
            }
        }
    }
}

impl Write {
    /// Those that the vendor accepted.
    pub fn all(requests: &[Recorded]) -> Vec<Self> {
        let mut writes = Vec::new();
        for (at, seen) in requests.iter().enumerate() {
            if seen.is_write() && seen.status() < Some(400) {
                let (method, path) = (seen.method.to_string(), seen.path.clone());
                let skip = requests[..at].iter().filter(|it| it.is(&method, &path)).count();
                writes.push(Self { method, path, skip });
            }
        }
        writes
    }

    pub fn fault(&self) -> Fault {
        Fault::on(&self.method, &self.path).skip(self.skip)
    }

    fn with(&self, effect: Effect) -> Fault {
        if effect == Effect::Applied { self.fault().after_acting() } else { self.fault() }
    }
}

fn cue_at(moment: &Moment, cue: Cue) -> impl Fn(&unmoor::model::Event) -> Cue {
    let seen = AtomicUsize::new(0);
    move |event| {
        let is_it = Moment::name(&json!(event)) == moment.event;
        if is_it && seen.fetch_add(1, Ordering::Relaxed) == moment.skip { cue } else { Cue::GoOn }
    }
}

fn recover(trial: &mut Trial, meanwhile: Meanwhile) {
    let (mut run, folder) = (trial.id(), trial.folder());
    match meanwhile {
        Meanwhile::Nothing => {}
        Meanwhile::VendorFinishes => trial.finish_operations(),
        Meanwhile::LineIsTorn => {
            let mut journal =
                std::fs::File::options().append(true).open(folder.join("journal.jsonl")).unwrap();
            journal
                .write_all(b"{\"format\":1,\"event\":\"write-intended\",\"run\":\"\xc3")
                .unwrap();
        }
        Meanwhile::ColleagueTakesOver => run = hand_over(trial),
        Meanwhile::TwoResume => at_once(trial, &format!("resume {run}")),
        Meanwhile::BackupIsDamaged => damage_backup(trial),
        Meanwhile::Abandoned => {
            trial.finish_operations();
            return trial.abandon();
        }
    }
    assert_done(trial.resume(&run));
}

/// Moves the run's folder, and nothing else, to somebody with credentials of their own. Gives its path.
pub fn hand_over(trial: &mut Trial) -> String {
    let copy = trial.rig.path("from a cölleague").join(trial.id());
    copy_folder(&trial.folder(), &copy);
    let rig = &mut trial.rig;
    std::fs::remove_dir_all(rig.path("state")).unwrap();
    let kubeconfig = std::fs::read_to_string(rig.path("kubeconfig")).unwrap();
    let context = |user| format!("\"current-context\": \"{user}\"");
    rig.write("kubeconfig", kubeconfig.replace(&context("admin"), &context("colleague")));
    rig.write("edgerc", rig.sandbox.colleague().edgerc("default", &rig.sandbox.host()));
    rig.sandbox.edit(|estate| {
        estate.gateway.operator.active = false;
        // A change list belongs to one user, so the colleague can neither use nor discard it.
        estate.dns.zones.values_mut().for_each(|zone| zone.change_lists.clear());
    });
    rig.set("USER", "colleague");
    copy.display().to_string()
}

/// Each damaged file stops the run before any write, until the good copy is back.
fn damage_backup(trial: &Trial) {
    let files = files_under(&trial.folder().join("backup"));
    assert!(!files.is_empty(), "there is no backup to damage");
    let (run, writes) = (trial.id(), trial.rig.writes());
    for file in &files {
        let good = std::fs::read(file).unwrap();
        std::fs::write(file, &good[..good.len() / 2]).unwrap();
        trial.rig.run(&format!("resume {run} --timeout 1s")).exits(3).says("damaged");
        std::fs::remove_file(file).unwrap();
        trial.rig.run(&format!("resume {run} --timeout 1s")).exits(3).says("damaged");
        std::fs::write(file, good).unwrap();
    }
    assert_eq!(trial.rig.writes(), writes);
}

/// One does the work. The other is refused, or comes late and finds nothing to do.
fn at_once(trial: &Trial, line: &str) {
    trial.unleash_vendor();
    let ran = [(); 2].map(|()| trial.rig.spawn(line)).map(Ran::of);
    let mut codes = ran.each_ref().map(|it| it.code);
    codes.sort();
    let has_soaked = codes == [Some(3), Some(4)] && trial.run().unwrap().only_soaks();
    assert!(has_soaked || matches!(codes, [Some(0), Some(0 | 3)]), "{}\n{}", ran[0], ran[1]);
}

/// A limit on the size of a file stands in for the disk. A long user name fills most of the
/// journal's share at once, so that the limit falls in the journal and not in a backup.
fn fill_disk(trial: &mut Trial, room: usize) -> bool {
    const BLOCKS: usize = 192;
    trial.unleash_vendor();
    trial.rig.set("USER", "u".repeat(BLOCKS * 512 - room + "operator".len()));
    let mut shell = Command::new("/bin/sh");
    let script = format!("trap '' XFSZ; ulimit -f {BLOCKS}; exec \"$0\" \"$@\"");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_unmoor")]);
    let ran =
        Ran::of(trial.rig.through(shell, &format!("apply plan.json {CONSENT}")).spawn().unwrap());
    trial.rig.set("USER", "operator");
    assert!(matches!(ran.code, Some(0 | 1 | 4)), "{:?} {ran}", ran.code);

    let intents = trial.journal().iter().filter(|event| event["event"] == "write-intended").count();
    let writes = trial.requests().iter().filter(|seen| seen.is_write()).count();
    assert!(writes <= intents, "a write that the journal does not hold");
    recover(trial, Meanwhile::Nothing);
    ran.to_string().contains("cannot write")
}

fn hang_up(trial: &mut Trial, write: &Write) -> bool {
    trial.rig.sandbox.inject(write.with(Effect::Applied).disconnect().after(Estate::freeze));
    trial.unleash_vendor();
    // At full length the run cannot get past the lost reply before the signal comes.
    let mut shell = Command::new("/usr/bin/env");
    shell.args(["UNMOOR_TIME_SCALE=1", env!("CARGO_BIN_EXE_unmoor")]);
    let mut child =
        trial.rig.through(shell, &format!("apply plan.json {CONSENT}")).spawn().unwrap();
    trial.rig.sandbox.wait_for(|seen| seen.iter().any(|it| it.injected)).unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    signal(&child, "HUP");
    let code = child.wait().unwrap().code();
    assert!(matches!(code, Some(0 | 4)), "{code:?}");
    assert_eq!(trial.journal().last().unwrap()["event"], "run-ended");
    recover(trial, Meanwhile::Nothing);
    true
}

/// Strikes a background process once the fault has come, and has another one finish the run.
fn strike_background(trial: &mut Trial, fault: Fault, strike: fn(&Rig, &Detached)) -> bool {
    trial.rig.sandbox.inject(fault);
    trial.unleash_vendor();
    let has_come = || trial.requests().iter().any(|seen| seen.injected);
    let mut process = Detached::start(&trial.rig, &format!("apply plan.json {CONSENT}"));
    let resume = format!("resume {} --now", process.run);
    eventually(|| has_come() || !process.is_alive());
    if !has_come() && trial.run().unwrap().only_soaks() {
        drop(process);
        process = Detached::start(&trial.rig, &resume);
        eventually(|| has_come() || !process.is_alive());
    }
    strike(&trial.rig, &process);
    eventually(|| !process.is_alive());
    drop(process);

    trial.unleash_vendor();
    // The first may stop at a soak.
    for _ in 0..2 {
        if trial.run().unwrap().state != RunState::Done {
            drop(Detached::start(&trial.rig, &resume).watch(&trial.rig));
        }
    }
    assert_done(trial.run());
    has_come()
}
