//! The manual against the product that it describes.

use std::collections::{BTreeMap, BTreeSet};

use clap::{CommandFactory, Parser};
use regex::Regex;
use unmoor::{
    app::App,
    cli::Cli,
    providers,
    sandbox::{Estate, Sandbox},
};

use crate::harness::Rig;

#[test]
fn the_reference_has_every_command_flag_and_kind() {
    let reference = include_str!("../../docs/reference.md");
    let cli = Cli::command();
    let commands = cli
        .get_subcommands()
        .filter(|it| !it.is_hide_set())
        .map(|command| format!("`unmoor {}", command.get_name()));
    let arguments = cli.get_subcommands().chain([&cli]).flat_map(clap::Command::get_arguments);
    let flags = arguments.filter_map(|argument| Some(format!("--{}", argument.get_long()?)));
    let kinds = App::CATALOG.kinds().map(|kind| format!("`{}`", kind.name));
    let missing: Vec<_> =
        commands.chain(flags).chain(kinds).filter(|it| !reference.contains(it)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_rule_is_described() {
    let page = include_str!("../../docs/terraform.md");
    assert!(providers::rules().iter().all(|rule| page.contains(&format!("| `{}` |", rule.name))));
}

#[test]
fn no_module_uses_a_layer_that_the_architecture_denies_it() {
    let row = Regex::new(r"(?m)^\| `(\w+)` \|.*\|(.*)\|$").unwrap();
    let (layers, _) = include_str!("../../docs/architecture.md").split_once("## Kinds").unwrap();
    let table = row.captures_iter(layers);
    let allowed: BTreeMap<_, _> = table.map(|row| (row[1].to_owned(), row[2].to_owned())).collect();
    let layers = allowed.keys().cloned().collect::<Vec<_>>().join("|");
    // Either `crate::layer`, or a line of its own in a formatted `use crate::{ ... };`.
    let mention = Regex::new(&format!(r"(?m)(?:crate::\{{?|^    )({layers})\b")).unwrap();
    let imports = Regex::new(r"(?s)use crate::.*?;|crate::\w+").unwrap();

    let mut trespasses = Vec::new();
    for (layer, may_use) in &allowed {
        let folder = format!("{}/src/{layer}", env!("CARGO_MANIFEST_DIR"));
        for file in walkdir::WalkDir::new(folder)
            .into_iter()
            .map(Result::unwrap)
            .filter(|it| it.path().is_file())
        {
            let source = std::fs::read_to_string(file.path()).unwrap();
            for used in
                imports.find_iter(&source).flat_map(|import| mention.captures_iter(import.as_str()))
            {
                if used[1] != **layer && !may_use.contains(&format!("`{}`", &used[1])) {
                    trespasses.push(format!("{} uses {}", file.path().display(), &used[1]));
                }
            }
        }
    }
    assert_eq!((allowed.len(), trespasses), (15, Vec::new()));
}

/// Each guide opens with a block of examples, and the README and `--help` have more.
#[test]
fn the_examples_run_against_the_demo() {
    let mut pages = vec![include_str!("../../README.md").to_owned()];
    for page in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap() {
        pages.push(std::fs::read_to_string(page.unwrap().path()).unwrap());
    }
    let blocks = pages
        .iter()
        .flat_map(|page| page.split("```sh\n").skip(1))
        .filter_map(|it| it.split("```").next());
    let cli = Cli::command();
    let helps: Vec<_> =
        cli.get_subcommands().filter_map(|it| Some(it.get_after_help()?.to_string())).collect();
    let lines = blocks.chain(helps.iter().map(String::as_str)).flat_map(str::lines);
    let commands = lines.filter_map(|line| line.trim().strip_prefix("unmoor "));
    let commands: BTreeSet<_> =
        commands.map(|it| it.split(['#', '>', '|', '&']).next().unwrap().trim()).collect();

    let (mut rig, mut ran) = (Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap()), 0);
    // The demo shows an unfamiliar status.
    rig.replies_beyond_spec = true;
    for line in commands {
        let words = shlex::split(&format!("unmoor {line}")).unwrap();
        assert!(Cli::try_parse_from(&words).is_ok(), "{line}");
        let line = line.trim_start_matches("demo ");
        let only_looks = ["doctor", "list", "show", "trace", "changes", "findings", "runs"]
            .iter()
            .any(|it| line.starts_with(it));
        let needs_own_files = [".json", "--tfstate", "restore"].iter().any(|it| line.contains(it));
        if (only_looks || line.contains("--dry-run")) && !needs_own_files {
            // The demo has one gap on purpose, which its lists report.
            let outcome = rig.run(line);
            assert!(matches!(outcome.code, Some(0 | 5)), "{line}: {outcome}");
            ran += 1;
        }
    }
    assert!(ran >= 25, "only {ran} examples were found");
    rig.assert_untouched();
}

#[test]
fn every_command_has_a_man_page_and_is_completed() {
    let rig = Rig::with(|_| {});
    rig.run("man").exits(0).says(".TH unmoor 1");
    rig.run("man --dir pages").exits(0);
    let completions = rig.run("completions bash");
    for name in
        Cli::command().get_subcommands().filter(|it| !it.is_hide_set()).map(clap::Command::get_name)
    {
        assert!(rig.path(&format!("pages/unmoor-{name}.1")).is_file(), "{name}");
        completions.says(name);
    }
}
