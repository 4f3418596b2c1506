//! The grammar of the command line, the demo, and the sandbox as a command.

use std::{
    io::{BufRead, BufReader},
    process::Command,
};

use clap::CommandFactory;
use unmoor::cli::Cli;

use crate::{
    edgeworkers::orphan,
    harness::{Ran, Rig, signal},
};

#[test]
fn every_command_has_an_example_that_parses() {
    let cli = Cli::command();
    for command in cli.get_subcommands().filter(|it| !it.is_hide_set()) {
        let name = command.get_name();
        let help =
            command.get_after_help().unwrap_or_else(|| panic!("{name} has no example")).to_string();
        let example = help.lines().find(|line| line.contains(&format!("unmoor {name}"))).unwrap();
        let words = shlex::split(example.split(['&', '>', '|']).next().unwrap()).unwrap();
        assert!(Cli::command().try_get_matches_from(words).is_ok(), "{example}");
    }
}

#[test]
fn wrong_usage_names_the_cause_and_the_next_step_before_any_request() {
    let rig = Rig::with(orphan);
    for (line, words) in [
        ("delete 42 --yes", "write the kind"),
        ("delete edgeworker/ --yes", "empty part"),
        ("delete edgeworker/42/3 --yes", "edgeworker/ID"),
        ("delete edgeworker/4%2 --yes", "%25"),
        ("delete edgewroker/42 --yes", "edgeworker/"),
        ("delete activation/edgeworker/42/staging --yes", "unmoor deactivate"),
        ("deactivate activation/edgeworker/42/prod --yes", "production"),
        ("deactivate activation/edgeworker/42/staging --network production --yes", "leave it out"),
        ("deactivate edgeworker/42 --yes", "--network"),
        ("deactivate edgeworker-version/42/1 --network staging --yes", "they take delete"),
        ("rollback edgeworker/42 --network both", "staging, production"),
        ("delete edgeworker/42 --timeout soon", "--timeout"),
        ("list workers", "edgeworkers"),
        ("list edgeworkers edgeworker/42", "leave it out"),
        ("findings --rule orphan", "orphaned-activation"),
        ("lst", "--help"),
        ("edgeworkers", "needs a terminal"),
    ] {
        rig.run(line).exits(2).says(words);
    }
    rig.run("resume ../nothing").exits(1).says("unmoor runs");
    assert!(rig.sandbox.requests().is_empty());
}

#[test]
fn the_demo_reads_no_real_credentials_and_touches_no_real_runs() {
    let mut rig = Rig::with(orphan);
    rig.profile("this would be an error");
    rig.run("demo delete edgeworker/wishlist-prototype --yes --edgerc edgerc --state-dir state")
        .exits(0);
    assert!(rig.sandbox.requests().is_empty());
    assert!(!rig.path("state").exists() && !rig.path("home").exists());
}

#[test]
fn the_sandboxs_env_file_sets_up_a_shell_and_overrides_what_was_there() {
    let mut rig = Rig::with(orphan);
    let mut server = rig.spawn("sandbox --dir 'the edge'");
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let keys = rig.sandbox.credentials();
    rig.set("AKAMAI_HOST", rig.sandbox.host());
    rig.set("AKAMAI_CLIENT_TOKEN", keys.client_token);
    rig.set("AKAMAI_ACCESS_TOKEN", keys.access_token);
    rig.set("AKAMAI_CLIENT_SECRET", keys.client_secret);
    rig.set("VOLT_API_URL", format!("https://{}/api", rig.sandbox.host()));
    let shell = Command::new("/bin/sh")
        .args([
            "-c",
            r#". "$1" && "$0" list load-balancers && "$0" list edgeworkers"#,
            env!("CARGO_BIN_EXE_unmoor"),
        ])
        .arg(rig.path("the edge/env"))
        .env_clear()
        .envs(rig.variables.clone())
        .output();
    signal(&server, "TERM");
    Ran::of(server).exits(0);
    assert!(String::from_utf8(shell.unwrap().stdout).unwrap().contains("wishlist-prototype"));
    assert!(rig.sandbox.requests().is_empty());
}
