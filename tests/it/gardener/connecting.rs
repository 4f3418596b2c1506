//! Kubeconfigs, logins, and when the cluster is left alone.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use unmoor::sandbox::{Estate, Fault, gardener::status};

use super::Project;
use crate::harness::{Rig, each};

fn project() -> Project {
    let project = Project::in_sandbox();
    project.add("web", json!({}));
    project
}

fn kubeconfig(rig: &Rig) -> Value {
    serde_json::from_slice(&std::fs::read(rig.path("kubeconfig")).unwrap()).unwrap()
}

fn set_user(rig: &Rig, user: Value) {
    let mut config = kubeconfig(rig);
    config["users"][0]["user"] = user;
    rig.write("kubeconfig", config.to_string());
}

/// A plugin that runs `script` and prints the token that this leaves in `$token`.
pub fn set_plugin(rig: &Rig, script: &str) {
    let print = r#"printf '{"kind":"ExecCredential","status":{"token":"%s"}}' "$token""#;
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "/bin/sh",
        "args": ["-c", format!("{script}; {print}")],
        "env": [{ "name": "DIR", "value": rig.path("") }],
    });
    set_user(rig, json!({ "exec": exec }));
}

pub fn accept_only(estate: &mut Estate, token: &str) {
    estate.garden.tokens = [(token.into(), "oncall".into())].into();
}

#[test]
fn a_kubeconfig_that_nobody_named_is_left_alone() {
    let mut rig = project().rig;
    let contacts =
        |rig: &Rig| rig.sandbox.requests().iter().filter(|seen| seen.is("*", "/api*/v1*")).count();
    rig.run("doctor").says("standby");
    rig.run("findings").exits(0);
    rig.run("list activations").exits(0);
    assert_eq!(contacts(&rig), 0);
    rig.run("list shoots").exits(0).says("shoot/garden-shop/web");
    rig.run("doctor --context viewer").says("viewer may list Shoots in every project");
    rig.profile("gardener = {}");
    rig.run("doctor").says("admin may list Shoots");
}

#[test]
fn a_broken_kubeconfig_is_not_quoted_and_troubles_only_gardener() {
    let rig = project().rig;
    rig.write("kubeconfig", "users:\n- name: a\n  user: {token: [s3cret\n");
    rig.run("list edgeworkers").exits(0);
    for line in ["list shoots", "show shoot/a/b", "list shoots --kubeconfig kubeconfig"] {
        rig.run(line).exits(1).says("is not a valid kubeconfig").never_says("s3cret");
    }
    rig.run("list edgeworkers --kubeconfig kubeconfig").exits(0);
    rig.run("list shoots --kubeconfig missing").exits(1).says("cannot read the kubeconfig missing");
}

#[test]
fn a_profile_whose_cluster_is_missing_is_a_gap_for_shoots_alone() {
    let mut rig = project().rig;
    rig.profile("gardener = { context = 'garden' }");
    rig.run("list shoots").exits(5).says("no context `garden`");
    rig.unset("KUBECONFIG");
    rig.run("list shoots").exits(5).says("there is no kubeconfig");
    rig.run("list edgeworkers").exits(0);
}

#[test]
fn a_wrong_context_server_or_token_says_what_to_do() {
    let rig = project().rig;
    rig.run("list shoots --context typo")
        .exits(1)
        .says("no context `typo`")
        .says("admin, colleague");
    set_user(&rig, json!({ "token": "two\nlines" }));
    rig.run("show shoot/garden-shop/web").exits(1).says("line break");
    set_user(&rig, json!({ "token": "expired" }));
    rig.run("show shoot/garden-shop/web").exits(1).says("log in again");
    rig.write("kubeconfig", kubeconfig(&rig).to_string().replace("https://", "http://"));
    rig.run("list shoots").exits(1).says("https://");
}

#[test]
fn files_merge_and_read_as_people_save_them() {
    let mut rig = project().rig;
    let token = rig.sandbox.edit(|estate| estate.garden.token("viewer"));
    rig.write("própria/token", format!("{token}\r\n"));
    rig.write(
        "própria/config",
        "\u{feff}users:\r\n- name: admin\r\n  user:\r\n    tokenFile: token\r\n",
    );
    let list = ["missing", "própria/config", "kubeconfig"]
        .map(|file| rig.path(file).display().to_string());
    rig.set("KUBECONFIG", list.join(":"));
    rig.run("doctor --context admin").says("viewer may list Shoots");
}

#[test]
fn a_client_certificate_signs_in_from_data_from_files_or_from_a_plugin() {
    let rig = project().rig;
    let certificate = &rig.sandbox.client_certificate;
    let (chain, key) = (certificate.chain_pem(), certificate.key_pem());
    rig.write("tls/cert.pem", chain.replace('\n', "\r\n"));
    rig.write("tls/key.pem", &key);
    let status = json!({ "clientCertificateData": chain, "clientKeyData": key });
    let credential = json!({ "kind": "ExecCredential", "status": status }).to_string();
    for user in [
        json!({
            "client-certificate-data": BASE64_STANDARD.encode(&chain),
            "client-key-data": BASE64_STANDARD.encode(&key),
        }),
        json!({ "client-certificate": "tls/cert.pem", "client-key": "tls/key.pem" }),
        json!({ "exec": { "command": "/bin/sh", "args": ["-c", "printf %s \"$0\"", credential] } }),
    ] {
        set_user(&rig, user);
        rig.run("show shoot/garden-shop/web").exits(0).says("web");
    }
    for seen in rig.sandbox.requests() {
        assert!(seen.has_client_certificate && seen.header("authorization").is_none());
    }

    rig.write("tls/broken.pem", "PLANTED");
    for key in ["tls/broken.pem", "tls/absent.pem"] {
        set_user(&rig, json!({ "client-certificate": "tls/cert.pem", "client-key": key }));
        rig.run("show shoot/garden-shop/web").exits(1).says("key").never_says("PLANTED");
    }
}

#[test]
fn a_plan_is_bound_to_its_cluster() {
    let (ours, theirs) = (project().rig, project().rig);
    ours.run("delete shoot/garden-shop/web --out plan.json").exits(0);
    let other = theirs.path("kubeconfig");
    ours.run(&format!("apply plan.json --yes --kubeconfig {}", other.display()))
        .exits(3)
        .says("another account");
    theirs.assert_untouched();
}

#[test]
fn an_echoed_token_is_redacted() {
    let rig = project().rig;
    let token = rig.sandbox.edit(|estate| estate.garden.token("admin"));
    rig.sandbox.inject(Fault::on("GET", "*").answer(status(
        400,
        "BadRequest",
        &format!("Bearer {token}"),
    )));
    rig.run("list shoots").exits(5).says("[redacted]").never_says(&token);
}

/// As the console does, on the command line.
#[test]
fn a_login_that_expires_in_a_run_is_renewed_or_pauses_it() {
    let project = project();
    let rig = &project.rig;
    set_plugin(
        rig,
        r#"echo "$KUBERNETES_EXEC_INFO" >>"$DIR/calls"; read -r token <"$DIR/token" || exit 1"#,
    );
    let issue = |token: &str| {
        rig.write("token", format!("{token}\n"));
        rig.sandbox.edit(|estate| accept_only(estate, token));
    };
    issue("first");
    rig.write("next", "second\n");
    let (next, token) = (rig.path("next"), rig.path("token"));
    rig.sandbox.inject(Fault::on("DELETE", "*").skip(1).before(move |estate| {
        std::fs::rename(&next, &token).unwrap();
        accept_only(estate, "second");
    }));
    let mut run = project.start("delete shoot/garden-shop/web --yes");
    run.until("not yet begun");
    let calls = std::fs::read_to_string(rig.path("calls")).unwrap();
    let calls: Vec<Value> = calls.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(each(&json!(calls), "kind"), ["ExecCredential"; 2]);
    assert_eq!(calls[0]["spec"], json!({ "interactive": false }));

    rig.write("token", "");
    rig.sandbox.edit(|estate| accept_only(estate, "third"));
    run.end().exits(4).says("the credential plugin `/bin/sh` failed");
    issue("third");
    project.finish("web");
    rig.resume("").exits(0);
    let statuses: Vec<_> =
        rig.sandbox.writes().iter().map(|write| write.status().unwrap()).collect();
    assert_eq!(statuses, [200, 401, 200]);
}

#[test]
fn a_plugin_that_cannot_serve_says_why() {
    let rig = project().rig;
    for (exec, words) in [
        (
            json!({ "command": "./absent", "installHint": "get it from the portal" }),
            "get it from the portal",
        ),
        (json!({ "command": "/bin/sh", "interactiveMode": "Always" }), "needs a terminal"),
        (
            json!({ "command": "/bin/sh", "args": ["-c", "echo s3cret"] }),
            "printed no ExecCredential",
        ),
    ] {
        set_user(&rig, json!({ "exec": exec }));
        rig.run("show shoot/garden-shop/web").exits(1).says(words).never_says("s3cret");
    }
    assert!(rig.sandbox.requests().is_empty());
}

#[test]
fn the_demo_has_its_own_cluster() {
    let rig = project().rig;
    let listed = rig.run("demo list shoots --json --kubeconfig kubeconfig").exits(0).json();
    let states = each(&listed["items"], "state");
    for state in ["ready", "creating", "deleting", "deletion failed", "hibernated", "migrating"] {
        assert!(states.contains(&state), "{state}");
    }
    assert!(rig.sandbox.requests().is_empty());
}
