//! Vendor text stays text, and secrets stay hidden, wherever the product shows or saves anything.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use unmoor::{
    app::App,
    sandbox::{Estate, Network::Staging, gardener::USERS},
};

use super::{
    files_under, is_chosen,
    trial::{CHOICES, CONSENT, Trial, WARNINGS},
    try_each,
    workflows::{self, Workflow},
};
use crate::{
    console::driver::Driver,
    harness::{Ran, Rig, each},
    terraform,
};

pub const HOSTILE: &str = "\x1b[2J\x1b]0;t\x07\u{9b}\r\nFORGED\u{2028}\u{202e}名|'\"`$(id)`<b>/../";
/// Begins every secret that is planted in the estate or in a Terraform state.
pub const PLANTED: &str = "PLANTEDSECRET";

pub fn credentials(rig: &Rig) -> Vec<String> {
    rig.sandbox.edit(|estate| {
        let akamai = estate.gateway.operator.credentials.clone();
        let garden = USERS.map(|user| estate.garden.token(user));
        [akamai.client_secret, akamai.client_token, akamai.access_token, estate.f5xc.token.clone()]
            .into_iter()
            .chain(garden)
            .collect()
    })
}

#[track_caller]
fn assert_harmless(rig: &Rig, place: &str, text: &str) {
    let is_active = |c: &char| (c.is_control() && *c != '\n') || "\u{2028}\u{202e}".contains(*c);
    assert_eq!(text.chars().find(is_active), None, "in {place}:\n{}", text.escape_debug());
    assert!(!text.contains("\nFORGED"), "a vendor's line break in {place}:\n{text}");
    for secret in credentials(rig).iter().map(String::as_str).chain([PLANTED]) {
        assert!(!text.contains(secret), "the secret {secret} in {place}:\n{text}");
    }
}

/// Runs a command, and inspects all that it prints.
#[track_caller]
pub fn run(rig: &Rig, line: &str) -> Ran {
    let ran = rig.run(line);
    assert!(matches!(ran.code, Some(0..=7)), "`{line}` crashed:\n{ran}");
    assert_harmless(rig, line, &ran.to_string());
    ran
}

/// A backup may hold what a restore needs. Nothing holds a credential, and nothing is shared.
#[track_caller]
pub fn inspect_files(rig: &Rig) {
    let folders =
        ["state", "home"].map(|name| rig.path(name)).into_iter().filter(|dir| dir.exists());
    let saved = Some(rig.path("plan.json")).filter(|plan| plan.exists());
    for file in folders.flat_map(|dir| files_under(&dir)).chain(saved) {
        let (place, bytes) = (file.display().to_string(), std::fs::read(&file).unwrap());
        let content = String::from_utf8_lossy(&bytes);
        assert_harmless(rig, "a file's name", &place);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{place}");
        if place.contains("/backup/") {
            assert!(
                !credentials(rig).iter().any(|secret| content.contains(secret)),
                "a credential in {place}"
            );
        } else {
            assert_harmless(rig, &place, &content);
        }
    }
}

/// Puts hostile text wherever a person may write freely.
fn poison(estate: &mut Estate) {
    let poison = |text: &mut String| text.insert_str(0, HOSTILE);
    for worker in estate.edgeworkers.workers.values_mut() {
        [&mut worker.name, &mut worker.by, worker.description.insert(String::new())]
            .into_iter()
            .for_each(poison);
        for operation in &mut worker.operations {
            [&mut operation.by, operation.note.insert(String::new())].into_iter().for_each(poison);
        }
    }
    for policy in estate.cloudlets.policies.values_mut() {
        poison(&mut policy.description);
        policy
            .versions
            .iter_mut()
            .flat_map(|it| [&mut it.description, &mut it.by])
            .for_each(poison);
        policy.operations.iter_mut().map(|it| &mut it.by).for_each(poison);
    }
    for property in estate.properties.values_mut().chain(estate.includes.values_mut()) {
        poison(&mut property.name);
        property.warning(HOSTILE, HOSTILE);
        property.activations.iter_mut().map(|it| &mut it.note).for_each(poison);
        for version in &mut property.versions {
            poison(&mut version.author);
            let rules = version.rules["children"].as_array_mut().unwrap();
            rules.iter_mut().for_each(|rule| rule["name"] = HOSTILE.into());
        }
    }
    estate.dns.zones.values_mut().for_each(|zone| zone.comment = Some(HOSTILE.into()));
    for object in estate.f5xc.objects.values_mut() {
        object.metadata["description"] = HOSTILE.into();
    }
    let patch = json!({
        "metadata": { "annotations": { "gardener.cloud/created-by": HOSTILE } },
        "status": { "lastOperation": { "description": HOSTILE }, "lastErrors": [{ "description": HOSTILE }] },
    });
    if estate.garden.shoots().next().is_some() {
        estate.garden.patch("garden-shop", "load-test", &patch);
    }
    estate.account.groups.iter_mut().map(|group| &mut group.name).for_each(poison);
}

/// A state that owns some of every estate, under a hostile key and beside a secret.
fn owning_state() -> String {
    let (_, mut zone) = terraform::record("", "TXT", PLANTED);
    zone["tsig_key"] = json!([{ "secret": PLANTED }]);
    let resources = [
        ("akamai_edgeworker", json!({ "edgeworker_id": 42, "name": "geo" })),
        ("akamai_property", json!({ "id": "prp_1", "rules": PLANTED })),
        ("akamai_dns_record", zone.clone()),
        ("akamai_dns_zone", zone),
        (
            "volterra_service_policy",
            json!({ "namespace": "shop", "name": "old", "rule_list": PLANTED }),
        ),
        ("random_password", json!({ "id": PLANTED, "result": PLANTED })),
    ];
    let resources = resources.map(|(kind, attributes)| {
        let instance = json!({ "index_key": HOSTILE, "attributes": attributes });
        json!({ "mode": "managed", "type": kind, "name": "it", "instances": [instance] })
    });
    json!({ "version": 4, "resources": resources, "outputs": { "key": { "value": PLANTED } } })
        .to_string()
}

/// Outside its code blocks, a report has no markup but its own.
fn assert_plain_markdown(report: &str) {
    for line in report.lines().filter(|line| !line.starts_with("    ")) {
        let unescaped = ["\\\\", "\\|", "\\`", "\\<"]
            .iter()
            .fold(line.to_owned(), |line, it| line.replace(it, ""));
        assert!(!unescaped.contains(['`', '<']), "{line}");
        assert_eq!(
            unescaped.matches('|').count(),
            if line.starts_with('|') { 7 } else { 0 },
            "{line}"
        );
    }
}

/// Every command that a workflow's operator would use, from the first look to the restore.
fn tour(workflow: &Workflow) {
    let mut trial = Trial::on(|estate| {
        (workflow.arrange)(estate);
        poison(estate);
    });
    let command = trial.lead_up_to(&Workflow { is_restore: false, ..*workflow });
    // In scaled time the console would refresh without a pause.
    trial.rig.unset("UNMOOR_TIME_SCALE");
    trial.rig.write("terraform.tfstate", owning_state());
    trial.rig.profile(&format!("tfstate = ['{}']", trial.rig.path("terraform.tfstate").display()));
    let rig = &trial.rig;
    let both_ways = |line: &str| {
        let [text, json] = ["", "--json"].map(|flag| run(rig, &format!("{line} {flag}")));
        assert!(matches!(text.code, Some(0 | 6)), "{line}: {text}");
        json.exits(text.code.unwrap()).json()
    };
    both_ways("check terraform.json");
    let plan = both_ways(&format!("{command} {CHOICES} --out plan.json"));
    let mut objects = each(&plan["steps"], "object");
    objects.sort();
    objects.dedup();
    for object in objects {
        both_ways(&format!("show {object}"));
        _ = run(rig, &format!("trace {object}"));
        let kind = App::CATALOG.kind_of(&object.parse().unwrap()).unwrap();
        both_ways(&format!("list {}", kind.name));
        browse(rig, object);
    }
    both_ways("findings");
    trial.unleash_vendor();
    run(
        rig,
        &format!(
            "apply plan.json {CONSENT} {WARNINGS} --reason {}",
            shlex::try_quote(HOSTILE).unwrap()
        ),
    )
    .exits(exit_code_of(&command));
    let id = both_ways("runs")["runs"][0]["id"].as_str().unwrap().to_owned();
    both_ways(&format!("report {id}"));
    assert_plain_markdown(&run(rig, &format!("report {id}")).stdout);
    if workflow.is_restore {
        run(rig, &format!("restore {id} {CHOICES} {CONSENT} --json")).exits(0);
        trial.snapshot().assert_equivalent(&trial.original);
    }
    browse(rig, "runs");
    inspect_files(rig);
}

/// A run that soaks ends paused.
pub fn exit_code_of(command: &str) -> i32 {
    if command.contains("--soak") { 4 } else { 0 }
}

fn browse(rig: &Rig, place: &str) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut console = Driver::open(rig, place).await;
        console.size = ratatui::layout::Size::new(160, 60);
        for keys in ["", "x", "Esc y", "Esc Ctrl-D", "Enter", "Esc Esc Esc Enter"] {
            let screen = console.press(keys).settle().await.screen();
            assert_harmless(rig, &format!("the console at {place}, after `{keys}`"), &screen);
        }
    });
}

#[test]
fn hostile_text_and_secrets_stay_in_through_a_detach_and_its_restore() {
    tour(&workflows::named("restore after edgeworker detach"));
}

#[test]
#[ignore = "it tours every workflow"]
fn hostile_text_and_secrets_stay_in_through_every_workflow() {
    let all = workflows::all();
    let is_longest = |it: &&Workflow| {
        it.is_restore || !all.iter().any(|twin| twin.is_restore && twin.name == it.name)
    };
    let tours = try_each(
        &all.iter().filter(is_longest).copied().filter(is_chosen).collect::<Vec<_>>(),
        tour,
    );
    super::announce(format_args!("{} tours with hostile text and planted secrets", tours.len()));
}

const ODD_VERSIONS: [&str; 9] =
    ["..", ".", "../..", "a/b", "a%2Fb", "A/b", "?x=#", "-rf *", HOSTILE];

fn versions(rig: &Rig) -> Vec<String> {
    rig.sandbox.edit(|estate| {
        estate.edgeworkers.workers[&42]
            .versions
            .iter()
            .map(|it| it.bundle.version.clone())
            .collect()
    })
}

#[test]
fn the_address_of_an_oddly_named_version_deletes_that_version_or_nothing() {
    let rig = Trial::on(|estate| _ = estate.add_edgeworker(42, "geo").versions(&ODD_VERSIONS)).rig;
    let listed = run(&rig, "list edgeworker-versions edgeworker/42 --json").exits(0).json();
    for item in listed["items"].as_array().unwrap() {
        let (name, mut left) = (item["name"].as_str().unwrap(), versions(&rig));
        let address = shlex::try_quote(item["address"].as_str().unwrap()).unwrap();
        let ran = run(&rig, &format!("delete {address} --yes"));
        if matches!(name, "." | "..") {
            ran.exits(3).says("no URL can name");
        } else {
            ran.exits(0);
            left.retain(|other| other != name);
        }
        assert_eq!(versions(&rig), left);
    }
    assert_eq!(versions(&rig), ["..", "."]);
    inspect_files(&rig);
}

#[test]
fn oddly_named_versions_get_a_backup_file_each_and_come_back() {
    let mut trial = Trial::on(|estate| {
        _ = estate.add_edgeworker(42, "geo").versions(&ODD_VERSIONS[2..]).live(Staging, HOSTILE)
    });
    trial.plan("delete edgeworker/42").exits(0);
    let restore = trial.finish_for_restore();
    trial.rig.sandbox.edit(Estate::release);
    run(&trial.rig, &format!("{restore} --yes")).exits(0);
    trial.snapshot().assert_equivalent(&trial.original);
    inspect_files(&trial.rig);
}

#[test]
fn a_suggested_flag_works_when_it_is_pasted_into_a_shell() {
    let trial = Trial::on(|estate| {
        _ = estate.property(1, "www").version(&[]).live(Staging).warning(HOSTILE, "?")
    });
    let rig = &trial.rig;
    rig.sandbox.edit(Estate::release);
    let stopped = run(
        rig,
        "deactivate property/www --network staging --yes --notify oncall@example.com --json",
    );
    let events = stopped.exits(7).events();
    let reason = events
        .iter()
        .find_map(|event| event.get("reason").filter(|_| event["event"] == "step-stopped"));
    let (_, flags) = reason.and_then(Value::as_str).unwrap().split_once("--accept ").unwrap();
    let id = shlex::Shlex::new(flags).next().unwrap();
    rig.resume(&format!("--accept {}", shlex::try_quote(&id).unwrap())).exits(0);
}
