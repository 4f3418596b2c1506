//! The manual against the product that it describes.

use std::collections::BTreeMap;

use clap::CommandFactory;
use regex::Regex;
use unmoor::{app::App, cli::Cli, findings::RULES};

#[test]
fn the_reference_has_every_command_flag_and_kind() {
    let reference = include_str!("../../docs/reference.md");
    let cli = Cli::command();
    let commands = cli.get_subcommands().map(|command| format!("`unmoor {}", command.get_name()));
    let arguments = cli.get_subcommands().chain([&cli]).flat_map(clap::Command::get_arguments);
    let flags = arguments.filter_map(|argument| Some(format!("--{}", argument.get_long()?)));
    let kinds = App::CATALOG.kinds().map(|kind| format!("`{}`", kind.name));
    let missing: Vec<_> = commands.chain(flags).chain(kinds).filter(|it| !reference.contains(it)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_rule_is_described() {
    let page = include_str!("../../docs/terraform.md");
    assert!(RULES.iter().all(|rule| page.contains(&format!("| `{}` |", rule.name))));
}

#[test]
fn no_module_uses_a_layer_that_the_architecture_denies_it() {
    let row = Regex::new(r"(?m)^\| `(\w+)` \|.*\|(.*)\|$").unwrap();
    let table = row.captures_iter(include_str!("../../docs/architecture.md"));
    let allowed: BTreeMap<_, _> = table.map(|row| (row[1].to_owned(), row[2].to_owned())).collect();
    let layers = allowed.keys().cloned().collect::<Vec<_>>().join("|");
    // Either `crate::layer`, or a line of its own in a formatted `use crate::{ ... };`.
    let mention = Regex::new(&format!(r"(?m)(?:crate::\{{?|^    )({layers})\b")).unwrap();
    let imports = Regex::new(r"(?s)use crate::.*?;|crate::\w+").unwrap();

    let mut trespasses = Vec::new();
    for (layer, may_use) in &allowed {
        let folder = format!("{}/src/{layer}", env!("CARGO_MANIFEST_DIR"));
        for file in
            walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.path().is_file())
        {
            let source = std::fs::read_to_string(file.path()).unwrap();
            for used in imports.find_iter(&source).flat_map(|import| mention.captures_iter(import.as_str())) {
                if used[1] != **layer && !may_use.contains(&format!("`{}`", &used[1])) {
                    trespasses.push(format!("{} uses {}", file.path().display(), &used[1]));
                }
            }
        }
    }
    assert_eq!((allowed.len(), trespasses), (13, Vec::new()));
}
