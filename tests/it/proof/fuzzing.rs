//! Damaged and arbitrary bytes for every parser of ours. Each may refuse them, and none may panic.

use std::{path::Path, slice::from_ref};

use fastrand::Rng;
use serde_json::{Value, json};
use unmoor::{
    app::{self, App, Environment, Flags},
    console::Destination,
    model::{Address, Connection, Link},
    providers::MAPPING,
    terraform::{read_plan, read_states},
};

use super::{
    exposure::HOSTILE,
    trial::{Cue, Trial},
    workflows,
};

const SPLINTERS: [&str; 18] = [
    "\0", "\n", "\r", "[", "]", "{", "\"", "'", "=", ":", "\\", "%", "*", "/", "é", "\u{feff}",
    "&a *a", HOSTILE,
];

/// Mostly small damage, which gets deeper into a parser than noise does.
pub fn mangle(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    if let Ok(mut document) = serde_json::from_slice::<Value>(sample)
        && random.u8(..4) > 0
    {
        (0..random.u8(1..4)).for_each(|_| mangle_json(&mut document, random));
        return document.to_string().into();
    }
    let mut bytes = sample.to_vec();
    for _ in 0..random.u8(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..12));
        match random.u8(..8) {
            0 => bytes.truncate(start),
            1 => bytes = (0..random.usize(..64)).map(|_| random.u8(..)).collect(),
            2 => bytes[start..end].fill_with(|| random.u8(..)),
            3 => drop(bytes.drain(start..end)),
            4 => bytes.extend_from_within(start..),
            _ => drop(bytes.splice(start..end, random.choice(SPLINTERS).unwrap().bytes())),
        }
    }
    bytes
}

fn mangle_json(value: &mut Value, random: &mut Rng) {
    let parts: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(part) = random.choice(parts).filter(|_| random.u8(..10) > 0) {
        return mangle_json(part, random);
    }
    let odd = match value {
        Value::Number(_) => json!([0, -1, u32::MAX, i64::MAX, u64::MAX, 1e308, null]),
        Value::String(_) => {
            json!(["", "..", HOSTILE, "9999-12-30T00:00:00Z", "-009999-01-03T00:00:00Z", null])
        }
        _ => json!([null, [], {}, [null], "", true]),
    };
    *value = random.choice(odd.as_array().unwrap()).unwrap().clone();
}

/// Feeds `read` the file in many damaged forms, and puts it back. Gives how many it was fed.
fn feed(file: &Path, rounds: u64, read: impl Fn() -> bool) -> u64 {
    let sample = std::fs::read(file).unwrap();
    assert!(read(), "{} is no good sample", file.display());
    let is_lines = file.extension().is_some_and(|it| it == "jsonl");
    let refused = (0..rounds).filter(|seed| {
        let random = &mut Rng::with_seed(*seed);
        let mut parts: Vec<_> =
            sample.split(|byte| is_lines && *byte == b'\n').map(<[u8]>::to_vec).collect();
        let at = random.usize(..parts.len());
        parts[at] = mangle(&parts[at], random);
        std::fs::write(file, parts.join(&b'\n')).unwrap();
        !read()
    });
    assert!(refused.count() > 0, "{} is never read", file.display());
    std::fs::write(file, sample).unwrap();
    rounds
}

fn settings(rounds: u64) -> u64 {
    let mut rig = Trial::on(|_| {}).rig;
    rig.profile(
        "protect = ['edgeworker/geo', 'activation/*/production']\naccept = ['gap:denied:*']",
    );
    rig.variables.retain(|(name, _)| !name.starts_with("F5XC"));
    rig.write("home/cert.pem", rig.sandbox.client_certificate.chain_pem());
    rig.write("home/key.pem", rig.sandbox.client_certificate.key_pem());
    let url = format!("https://{}/api", rig.sandbox.host());
    rig.write("home/.vesconfig", format!("server-urls: {url}\ncert: ~/cert.pem\nkey: ~/key.pem\n"));
    // Opening sends nothing, so a damaged host is never contacted.
    let origins = || {
        let environment = Environment::isolated(rig.variables.clone()).with_home(rig.path("home"));
        let app = App::open(Flags::default(), environment).ok()?;
        let origin = |it: &Connection| match &it.link {
            Link::On(vendor) => Some(vendor.origin()),
            Link::Off(_) | Link::Broken(_) => None,
        };
        app.connections().iter().map(origin).collect::<Option<Vec<_>>>()
    };
    let good = origins().unwrap();
    let is_good = || origins().as_ref() == Some(&good);
    ["edgerc", "config.toml", "kubeconfig", "home/.vesconfig", "home/key.pem"]
        .iter()
        .map(|name| feed(&rig.path(name), rounds, is_good))
        .sum()
}

fn terraform_files(rounds: u64) -> u64 {
    let dir = tempfile::tempdir().unwrap();
    let [state, shown, plan] =
        ["state-v4.tfstate", "show-state.json", "show-plan.json"].map(|name| {
            let sample =
                Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/terraform").join(name);
            std::fs::copy(sample, dir.path().join(name)).unwrap();
            dir.path().join(name)
        });
    let of_states = [state, shown]
        .map(|file| feed(&file, rounds, || read_states(from_ref(&file), &MAPPING).is_ok()));
    of_states.iter().sum::<u64>() + feed(&plan, rounds, || read_plan(&plan, &MAPPING).is_ok())
}

fn run_folder(rounds: u64) -> u64 {
    let trial = Trial::of(&workflows::named("edgeworker detach"));
    let (id, app) = (trial.start(|_| Cue::GoOn).unwrap().id.0, trial.rig.app(Flags::default()));
    let (plan, folder) = (trial.rig.path("plan.json"), trial.folder());
    let store = unmoor::engine::RunStore::new(&trial.rig.path("state"));
    let has_backup = || store.find(&id).unwrap().archive(&app.run(&id).unwrap()).is_ok();
    feed(&plan, rounds, || app::load_plan(&plan).is_ok_and(|plan| !plan.phrase().is_empty()))
        + feed(&folder.join("journal.jsonl"), rounds, || app.run(&id).is_ok())
        + feed(&folder.join("backup/manifest.json"), rounds, has_backup)
}

fn addresses(rounds: u64) -> u64 {
    let samples = App::CATALOG.kinds().flat_map(|kind| {
        let filled = kind.grammar.replace(char::is_uppercase, "1");
        [format!("activation/{filled}/staging"), filled]
    });
    let fed = samples.flat_map(|sample| {
        (0..rounds).map(move |seed| mangle(sample.as_bytes(), &mut Rng::with_seed(seed)))
    });
    let round_trip = |bytes: &Vec<u8>| {
        let input = String::from_utf8_lossy(bytes);
        drop(Destination::parse(App::CATALOG, &input));
        if let Ok(address) = App::CATALOG.parse(&input) {
            assert_eq!(
                App::CATALOG.parse(address.as_str()).ok().as_ref(),
                Some(&address),
                "from {input:?}"
            );
            assert_eq!(Address::new(address.prefix(), address.segments()), address);
        }
    };
    fed.inspect(round_trip).count() as u64
}

#[test]
fn damaged_input_is_read_or_refused() {
    [settings, terraform_files, run_folder, addresses].iter().for_each(|parsers| _ = parsers(30));
}

#[test]
#[ignore = "many more rounds"]
fn much_damaged_input_is_read_or_refused() {
    let fed: u64 =
        [settings, terraform_files, run_folder, addresses].iter().map(|parsers| parsers(200)).sum();
    super::announce(format_args!("{fed} damaged inputs"));
}
