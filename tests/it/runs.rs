//! The guards around a run, and what it survives.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use unmoor::sandbox::{
    Estate, Fault,
    Network::{Production, Staging},
};

use crate::{
    edgeworkers::{DEACTIVATED, DELETE, DELETED, deactivations, exists, orphan, staged},
    harness::{Ran, Rig, each, signal},
};

fn frozen(estate: &mut Estate) {
    staged(estate);
    estate.freeze();
}

fn paused() -> Rig {
    let rig = Rig::with(frozen);
    rig.run(&format!("{DELETE} --timeout 0s")).exits(4);
    rig.sandbox.edit(Estate::release);
    rig
}

#[test]
fn nothing_is_written_without_the_right_consent() {
    let rig = Rig::with(orphan);
    rig.run("delete edgeworker/42").exits(3).says("--yes");
    rig.run("delete edgeworker/42 --allow-production").exits(3);
    rig.run("delete edgeworker/42 --yes").exits(3).says("--allow-production");
    rig.run(&format!("{DELETE} --read-only")).exits(3).says("read-only");
    rig.run(&format!("{DELETE} --out plan.json")).exits(0);
    rig.run("apply plan.json --yes").exits(3).says("--allow-production");
    let plan = rig.run(&format!("{DELETE} --dry-run --read-only --json")).exits(0).json();
    rig.assert_untouched();

    assert_eq!(each(&plan["steps"], "action"), ["backup", "deactivate", "deactivate", "delete"]);
    assert_eq!(
        each(&plan["steps"], "undo"),
        ["reversible", "reversible", "reversible", "recreatable"]
    );
    assert_eq!([1, 2, 3].map(|at| plan["steps"][at]["production"] == true), [false, true, false]);
    assert_eq!(plan["steps"][3]["needs"].as_array().unwrap().len(), 3);
    assert_eq!(each(&plan["identities"], "vendor"), ["akamai"]);
}

#[test]
fn a_read_only_profile_refuses_every_command() {
    let mut rig = paused();
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    rig.profile("read_only = true");
    let resume = format!("resume {}", rig.last_run().0);
    for command in [
        DELETE,
        "apply plan.json --yes",
        &resume,
        "rollback edgeworker/42 --network staging --to 3 --yes",
    ] {
        rig.run(command).exits(3).says("read-only");
    }
    assert_eq!(rig.writes(), [DEACTIVATED]);
}

#[test]
fn the_dry_run_and_the_real_run_honour_the_same_protection() {
    let rules = [
        "edgeworker/42",
        "edgeworker/Geo-*",
        "edgeworker-version/42/1",
        "edgeworker-version/geo-redirect/*",
        "activation/*/production",
        "activation/edgeworker/geo-redirect/staging",
    ];
    let mut rig = Rig::with(orphan);
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    for rule in rules {
        rig.profile(&format!("protect = ['{rule}']"));
        for command in
            ["delete edgeworker/42 --dry-run", DELETE, "apply plan.json --yes --allow-production"]
        {
            rig.run(&format!("{command} --accept '*'")).exits(3).says(rule);
        }
    }
    rig.assert_untouched();
}

#[test]
fn a_protected_object_keeps_its_activations_and_versions_even_on_resume() {
    let mut rig = paused();
    rig.sandbox.edit(|estate| _ = estate.edgeworker(42).unwrap().versions(&["9"]));
    rig.profile("protect = ['edgeworker/42']");
    rig.resume("").exits(3).says("protected");
    rig.run("delete edgeworker-version/42/9 --yes").exits(3).says("protected");
    rig.run("rollback edgeworker/42 --network staging --to 9 --yes").exits(3).says("protected");
    assert_eq!(rig.writes(), [DEACTIVATED]);
}

#[test]
fn a_typo_cannot_disable_a_protect_rule() {
    let mut rig = Rig::with(orphan);
    for rule in [
        "edgewroker/42",
        "edgeworkers/*",
        "activation/edgewroker/*",
        "activation/edgeworker/42/prod",
        "activation/*/prod",
        "activation/edgeworker/42/production/*",
        "edgeworker/42/*",
        "edgeworker/*/production",
        "edgeworker",
    ] {
        rig.profile(&format!("\nprotect = ['{rule}']"));
        rig.run(DELETE).exits(1).says("line 3");
    }
    rig.assert_untouched();
    rig.profile(
        "protect = ['edgeworker/geo-redirect', 'edgeworker/geo-redriect', 'activation/*/staging']",
    );
    let warnings = rig.run("doctor --json").exits(0).json()["warnings"].clone();
    assert_eq!(warnings.as_array().unwrap().len(), 1);
    assert!(warnings[0].as_str().unwrap().contains("`edgeworker/geo-redriect` matches nothing"));
}

#[test]
fn a_plan_and_a_run_are_bound_to_their_account_and_not_to_their_credentials() {
    let rig = paused();
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    rig.sandbox.edit(|estate| staged(estate.other_account("1-X:1-Y", "1-OTHER")));
    rig.run("apply plan.json --yes --account-key 1-X:1-Y").exits(3).says("another account");
    rig.resume("--account-key 1-X:1-Y").exits(3).says("another account");
    assert_eq!(rig.writes(), [DEACTIVATED]);

    rig.write("colleague", rig.sandbox.colleague().edgerc("default", &rig.sandbox.host()));
    rig.resume("--edgerc colleague").exits(0);
    // The account has no EdgeWorker left to tell its id.
    rig.resume("").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn a_run_whose_files_an_editor_gave_a_bom_resumes() {
    let rig = Rig::with(staged);
    rig.run(&format!("{DELETE} --hold-before delete")).exits(4);
    for name in ["plan.json", "journal.jsonl", "backup/manifest.json"] {
        let name = format!("state/runs/{}/{name}", rig.last_run().0);
        rig.write(&name, format!("\u{feff}{}", std::fs::read_to_string(rig.path(&name)).unwrap()));
    }
    rig.resume("").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn a_bad_plan_file_is_named_for_what_it_is() {
    let rig = Rig::with(orphan);
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    let plan = std::fs::read_to_string(rig.path("plan.json")).unwrap();
    for (content, code, words) in [
        (String::new(), 1, "--out"),
        (plan[..plan.len() / 2].to_owned(), 1, "cannot be read as a plan"),
        ("[]".into(), 1, "no valid format"),
        (plan.replacen("\"format\": 1", "\"format\": 2", 1), 1, "upgrade unmoor"),
        (plan.replace("\"production\": true", "\"production\": false"), 3, "was edited"),
        (
            plan.replace("\"identities\": [", "\"identities\": [], \"were\": ["),
            3,
            "no akamai account",
        ),
    ] {
        rig.write("bad.json", content);
        rig.run("apply bad.json --yes --allow-production").exits(code).says(words);
    }
    rig.assert_untouched();
    rig.write("windows.json", format!("\u{feff}{}", plan.replace('\n', "\r\n")));
    rig.run("apply windows.json --yes --allow-production").exits(0);
}

#[test]
fn holds_pause_before_production_and_before_the_delete() {
    let rig = Rig::with(orphan);
    rig.run(&format!("{DELETE} --hold-before production")).exits(4).says("held");
    assert_eq!(deactivations(&rig), ["42 STAGING 3"]);
    rig.resume("").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DEACTIVATED, DELETED]);

    let rig = Rig::with(orphan);
    rig.run(&format!("{DELETE} --hold-before delete")).exits(4);
    assert_eq!(rig.writes(), [DEACTIVATED, DEACTIVATED]);
    rig.resume("").exits(0);
    assert!(!exists(&rig, 42));
}

#[test]
fn a_run_that_stopped_short_of_its_hold_still_holds_there() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.freeze();
    });
    rig.run(&format!("{DELETE} --hold-before production --timeout 0s")).exits(4);
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(4).says("held");
    assert_eq!(deactivations(&rig), ["42 STAGING 3"]);
    rig.resume("").exits(0);
}

#[test]
fn a_live_run_locks_itself_and_its_objects_and_a_signal_pauses_it() {
    for name in ["INT", "TERM", "HUP"] {
        let rig = Rig::with(frozen);
        let run = rig.spawn(&format!("{DELETE} --json"));
        rig.wait_for(1, "GET", "*/deactivations/1");
        assert_eq!(rig.last_run().1, "running");
        if name == "INT" {
            rig.resume("").exits(3).says("still running");
            rig.run(&format!("abandon {} --yes", rig.last_run().0)).exits(3);
            rig.run(DELETE).exits(3).says("another run");
        }
        signal(&run, name);
        assert_eq!(Ran::of(run).exits(4).events().last().unwrap()["state"], "paused");
        rig.sandbox.edit(Estate::release);
        rig.resume("").exits(0);
        assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
    }
}

#[test]
fn a_run_killed_while_it_waits_or_between_a_write_and_its_reply_doubles_nothing() {
    for (method, path) in
        [("GET", "*/deactivations/1"), ("POST", "*/deactivations"), ("DELETE", "*/42")]
    {
        let rig = Rig::with(staged);
        rig.sandbox.inject(Fault::on(method, path).after_acting().hang());
        let mut run = rig.spawn(DELETE);
        rig.wait_for(1, method, path);
        run.kill().unwrap();
        run.wait().unwrap();
        assert_eq!(rig.last_run().1, "paused");
        rig.resume("").exits(0);
        assert_eq!(rig.writes(), [DEACTIVATED, DELETED], "killed at {method} {path}");
    }
}

#[test]
fn a_torn_last_line_is_dropped_and_a_damaged_one_is_not_guessed_at() {
    let rig = paused();
    let (id, _) = rig.last_run();
    let name = format!("state/runs/{id}/journal.jsonl");
    let journal = std::fs::read_to_string(rig.path(&name)).unwrap();
    rig.write(&name, journal.replacen("write-intended", "wr\"", 1));
    rig.run(&format!("resume {id}")).exits(1).says("is damaged");
    rig.run("runs").exits(5);

    rig.write(&name, format!("{journal}{{\"format\":1,\"ru"));
    rig.resume("").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
    let journal = std::fs::read_to_string(rig.path(&name)).unwrap();
    assert!(journal.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}

#[test]
fn an_emptied_journal_does_not_pass_for_a_run_that_did_nothing() {
    let rig = paused();
    let (id, _) = rig.last_run();
    rig.write(&format!("state/runs/{id}/journal.jsonl"), "");
    for command in ["resume", "restore --yes", "report"] {
        rig.run(&format!("{command} {id}")).exits(1).says("is empty, though the run made a backup");
    }
    assert_eq!(rig.writes(), [DEACTIVATED]);

    // As a run is that died before its first event.
    std::fs::remove_dir_all(rig.path(&format!("state/runs/{id}/backup"))).unwrap();
    rig.run(&format!("report {id}")).exits(0).says("not started");
}

#[test]
fn a_damaged_backup_stops_the_run_from_going_on() {
    let rig = paused();
    let backup = rig.path(&format!("state/runs/{}/backup", rig.last_run().0));
    std::fs::remove_file(backup.join("manifest.json")).unwrap();
    rig.resume("").exits(3).says("damaged");
    assert_eq!(rig.writes(), [DEACTIVATED]);
}

#[test]
fn a_state_directory_that_cannot_be_written_stops_the_run_before_the_vendor_is_touched() {
    let rig = Rig::with(staged);
    rig.write("state", "a file is in the way");
    rig.run(DELETE).exits(1).says("cannot write");
    rig.assert_untouched();
}

#[test]
fn an_abandoned_run_stays_abandoned() {
    let rig = paused();
    let abandon = format!("abandon {}", rig.last_run().0);
    rig.run(&abandon).exits(3);
    assert_eq!(
        rig.run(&format!("{abandon} --yes --json")).exits(0).events().last().unwrap()["state"],
        "abandoned"
    );
    assert_eq!(rig.last_run().1, "abandoned");
    rig.resume("").exits(3);
    assert_eq!(rig.writes(), [DEACTIVATED]);
}

#[test]
fn a_run_folder_is_private_and_holds_no_credentials() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1")
    });
    rig.run(DELETE).exits(0);
    let credentials = rig.sandbox.credentials();
    let mut paths = vec![rig.path("state")];
    while let Some(path) = paths.pop() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let content = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        for secret in
            [&credentials.client_secret, &credentials.client_token, &credentials.access_token]
        {
            assert!(!content.contains(secret), "{}", path.display());
        }
    }
}

#[test]
fn each_printed_command_works_as_pasted() {
    let rig = Rig::with(staged);
    rig.write("their edgerc", rig.sandbox.colleague().edgerc("ops", &rig.sandbox.host()));
    rig.write("team.toml", "[profiles.one]\nread_only = true\n[profiles.two]\n");
    let flags = "--profile two --config team.toml --state-dir elsewhere --edgerc 'their edgerc' --section ops";
    let hint = |ran: &Ran| {
        ran.to_string().rsplit_once("unmoor ").unwrap().1.lines().next().unwrap().to_owned()
    };

    let remedy = hint(&rig.run(&format!("findings {flags}")));
    assert!(
        remedy.starts_with("deactivate activation/edgeworker/42/staging --profile two"),
        "{remedy}"
    );
    let apply = hint(rig.run(&format!("delete edgeworker/42 --out plan.json {flags}")).exits(0));
    let resume = hint(rig.run(&format!("{apply} --yes --hold-before delete")).exits(4));
    for flag in ["--profile two", "/team.toml", "/elsewhere", "/their edgerc'", "--section ops"] {
        assert!(resume.contains(flag), "{resume}");
    }
    rig.run(&resume).exits(0).never_says("already done");
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);

    let asked = rig.sandbox.requests().len();
    rig.run(&resume).exits(0).says("is already done").never_says("resumed");
    assert_eq!(rig.sandbox.requests().len(), asked);
    assert_eq!(
        rig.run(&format!("{resume} --json")).exits(0).events().last().unwrap()["state"],
        "done"
    );
}

#[test]
fn a_run_names_a_version_by_its_address() {
    let rig = Rig::with(orphan);
    rig.run("delete edgeworker-version/42/1 --yes").exits(0);
    rig.run("runs").exits(0).says("delete edgeworker-version/42/1");
}

/// Deletes this many policies, each an object of its own, with a limit on open files.
fn deletes_under_a_limit(targets: usize, limit: usize) {
    // Each delete lists its namespace, so small namespaces keep this quick.
    let name = |n: usize| format!("shop-{}/p{n}", n / 10);
    let rig = Rig::with(|estate| {
        for n in 0..targets {
            estate.f5xc.add(
                "service_policy",
                &name(n),
                serde_json::json!({"deny_all_requests": {}}),
            );
        }
    });
    let addresses: Vec<_> = (0..targets).map(|n| format!("service-policy/{}", name(n))).collect();
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args([
        "-c",
        &format!("ulimit -n {limit} && exec \"$0\" \"$@\""),
        env!("CARGO_BIN_EXE_unmoor"),
    ]);
    let line = format!("delete {} --yes --allow-production", addresses.join(" "));
    Ran::of(rig.through(shell, &line).spawn().unwrap()).exits(0);
    assert_eq!(rig.writes().len(), targets);
}

#[test]
fn a_plan_may_have_more_targets_than_the_process_may_open_files() {
    deletes_under_a_limit(70, 64);
}

#[test]
#[ignore = "it takes minutes"]
fn two_thousand_targets_run_under_the_default_limit_of_macos() {
    deletes_under_a_limit(2_000, 256);
}
