//! Files as people save them give the same result, or an error that names the cause.

use unmoor::sandbox::f5xc::POLICY;

use super::trial::Trial;
use crate::{edgeworkers::staged, harness::Rig, terraform};

/// The text as various editors and shells would save it.
fn savings(text: &str) -> [(&'static str, Vec<u8>); 6] {
    let windows = text.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{windows}").encode_utf16().flat_map(bytes).collect()
    };
    [
        ("a BOM", format!("\u{feff}{text}").into()),
        ("CRLF", windows.clone().into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("stray spaces", format!("\n \n{}\n\n", text.replace('\n', " \t\n")).into()),
        ("no last newline", text.trim_end().into()),
    ]
}

/// `{}` in the command stands for the file.
#[track_caller]
fn assert_read_alike(rig: &Rig, text: &str, command: &str, code: i32) {
    let name = "dossier d'été 名/my file";
    let run = || rig.run(&command.replace("{}", &shlex::try_quote(name).unwrap()));
    rig.write(name, text);
    let plain = run().exits(code).stdout.clone();
    for (how, bytes) in savings(text) {
        rig.write(name, bytes);
        let ran = run();
        assert_eq!((ran.code, &ran.stdout), (Some(code), &plain), "with {how}: {ran}");
    }
}

fn read(rig: &Rig, name: &str) -> String {
    std::fs::read_to_string(rig.path(name)).unwrap()
}

fn cafe() -> Rig {
    Trial::on(|estate| _ = estate.add_edgeworker(7, "café")).rig
}

#[test]
fn credentials_are_read_however_they_were_saved() {
    let rig = Trial::on(staged).rig;
    assert_read_alike(
        &rig,
        &format!("; clé 名\n{}", read(&rig, "edgerc")),
        "list edgeworkers --edgerc {}",
        0,
    );
    let json: serde_json::Value = serde_json::from_str(&read(&rig, "kubeconfig")).unwrap();
    let (cluster, token) = (&json["clusters"][0]["cluster"], &json["users"][0]["user"]["token"]);
    let yaml = format!(
        "current-context: jardín\nclusters:\n- name: garden\n  cluster:\n    server: {}\n    certificate-authority-data: {}\n\
         users:\n- name: me\n  user:\n    token: {token}\ncontexts:\n- name: jardín\n  context:\n    cluster: garden\n    user: me\n",
        cluster["server"], cluster["certificate-authority-data"],
    );
    let yaml = yaml.replace('"', "");
    assert_read_alike(&rig, &format!("# clé 名\n{yaml}"), "list shoots --kubeconfig {}", 0);
}

#[test]
fn a_vesconfig_is_read_however_it_was_saved() {
    let mut rig =
        Trial::on(|estate| _ = estate.f5xc.add(POLICY, "shop/old", serde_json::json!({}))).rig;
    rig.unset("F5XC_API_URL");
    let text = format!("# clé 名\nserver-urls: https://{}/api\n", rig.sandbox.host());
    for (how, bytes) in savings(&text) {
        rig.write("home/.vesconfig", bytes);
        println!("with {how}");
        rig.run("list service-policies").exits(0).says("service-policy/shop/old");
    }
}

#[test]
fn a_protect_rule_holds_however_it_was_saved() {
    let config = "# protégé\n[profiles.prod]\nprotect = [' edgeworker/café ']\n";
    assert_read_alike(&cafe(), config, "delete edgeworker/7 --dry-run --config {}", 3);
}

#[test]
fn a_protect_rule_that_saving_has_spoilt_is_an_error() {
    let rig = cafe();
    let rules: [(&[u8], _); 2] =
        [(b"caf\xe9", "save the file as UTF-8"), ("caf\u{200b}*".as_bytes(), "invisible")];
    for (name, words) in rules {
        rig.write(
            "config.toml",
            [b"# \xe9\n[profiles.prod]\nprotect = ['edgeworker/", name, b"']"].concat(),
        );
        rig.run("delete edgeworker/7 --yes --config config.toml")
            .exits(1)
            .says("line 3")
            .says(words);
    }
    rig.assert_untouched();
}

#[test]
fn a_plan_is_read_however_it_was_saved() {
    let rig = cafe();
    rig.run("delete edgeworker/café --out plan.json").exits(0);
    assert_read_alike(&rig, &read(&rig, "plan.json"), "apply {} --dry-run", 0);
}

#[test]
fn terraform_files_are_read_however_they_were_saved() {
    let rig = Trial::on(staged).rig;
    let owned = ("akamai_edgeworker.geo[\"été\"]", terraform::edgeworker().1);
    let plan = terraform::plan(&[terraform::destroy(owned.clone())]);
    assert_read_alike(&rig, &format!("{plan:#}"), "check {}", 6);
    let state: serde_json::Value = serde_json::from_str(&terraform::state(&[owned])).unwrap();
    assert_read_alike(
        &rig,
        &format!("{state:#}"),
        "findings --rule unmanaged-activation --fail-on info --tfstate {}",
        6,
    );
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let rig = cafe();
    std::fs::File::create(rig.path("huge")).unwrap().set_len(1 << 30).unwrap();
    for command in [
        "runs --config huge",
        "list edgeworkers --edgerc huge",
        "list shoots --kubeconfig huge",
        "apply huge",
    ] {
        rig.run(command).exits(1).says("over the limit of 128 MiB");
    }
}
