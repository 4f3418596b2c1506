//! Gardener. A [`Project`] is one test's own namespace, in the sandbox or on a real API server.

pub mod connecting;
mod faults;
mod proxies;
mod workflows;

use std::{
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Output, Stdio},
};

use serde_json::{Value, json};
use unmoor::sandbox::{
    Estate,
    gardener::{merge, shoot},
};

use crate::harness::{Ran, Rig, eventually};

const CONFIRMATION: &str = "confirmation.gardener.cloud/deletion";
/// The folder that `scripts/garden-up` was given.
const GARDEN: &str = "UNMOOR_TEST_GARDEN";

/// No controller runs in either, so a test plays the gardenlet itself.
struct Project {
    rig: Rig,
    namespace: String,
    /// The real server's kubeconfig.
    real: Option<PathBuf>,
}

impl Project {
    fn in_sandbox() -> Self {
        Self { rig: Rig::with(Estate::freeze), namespace: "garden-shop".into(), real: None }
    }

    fn on_real_server() -> Self {
        let dir = std::env::var_os(GARDEN)
            .expect("run scripts/garden-up DIR, and set UNMOOR_TEST_GARDEN=DIR");
        let kubeconfig = PathBuf::from(dir).join("kubeconfig");
        assert!(std::fs::read_to_string(&kubeconfig).unwrap().contains("https://127.0.0.1:"));
        let mut rig = Rig::with(|_| {});
        rig.set("KUBECONFIG", kubeconfig.display());
        let project = Self {
            rig,
            namespace: format!("garden-t{}", fastrand::u32(..)),
            real: Some(kubeconfig),
        };
        project.create(
            &json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": project.namespace } }),
        );
        project
    }

    fn try_kubectl(&self, words: &[&str], input: &str) -> Output {
        let mut child = Command::new("kubectl")
            .env("HOME", self.rig.path("home"))
            .env("KUBECONFIG", self.real.as_ref().unwrap())
            .args(["-n", &self.namespace])
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("kubectl must be on PATH");
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    fn kubectl(&self, words: &[&str], input: &str) -> Vec<u8> {
        let output = self.try_kubectl(words, input);
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    fn create(&self, object: &Value) {
        self.kubectl(&["create", "--validate=false", "-f", "-"], &object.to_string());
    }

    /// Makes the real server refuse an operation in this namespace, and waits until `trial` shows it.
    fn forbid(&self, operation: &str, unless: &str, message: &str, trial: &[&str]) {
        let (version, name) = ("admissionregistration.k8s.io/v1", &self.namespace);
        let rule = json!({
            "apiGroups": ["core.gardener.cloud"], "apiVersions": ["*"], "resources": ["shoots"],
            "operations": [operation],
        });
        let spec = json!({
            "matchConstraints": {
                "resourceRules": [rule],
                "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": name } },
            },
            "validations": [{ "expression": unless, "message": message, "reason": "Forbidden" }],
        });
        let binding = json!({ "policyName": name, "validationActions": ["Deny"] });
        for (kind, spec) in
            [("ValidatingAdmissionPolicy", spec), ("ValidatingAdmissionPolicyBinding", binding)]
        {
            self.create(
                &json!({ "apiVersion": version, "kind": kind, "metadata": { "name": name }, "spec": spec }),
            );
        }
        eventually(|| {
            String::from_utf8_lossy(&self.try_kubectl(trial, "").stderr).contains(message)
        });
    }

    /// Creates a Shoot that differs from an ordinary one by a merge patch, and gives its address.
    fn add(&self, name: &str, patch: Value) -> String {
        let mut shoot = shoot(&self.namespace, name);
        merge(&mut shoot, &patch);
        if self.real.is_some() {
            self.create(&shoot);
            self.set_status(name, shoot["status"].clone());
        } else {
            self.rig.sandbox.edit(|estate| estate.garden.add(shoot));
        }
        format!("shoot/{}/{name}", self.namespace)
    }

    fn get(&self, name: &str) -> Option<Value> {
        if self.real.is_none() {
            return self
                .rig
                .sandbox
                .edit(|estate| estate.garden.get(&self.namespace, name).cloned());
        }
        serde_json::from_slice(
            &self.kubectl(&["get", "shoot", name, "--ignore-not-found", "-o", "json"], ""),
        )
        .ok()
    }

    fn annotations(&self, name: &str) -> Value {
        self.get(name).unwrap()["metadata"]["annotations"].clone()
    }

    fn is_deleting(&self, name: &str) -> bool {
        self.get(name).unwrap()["metadata"]["deletionTimestamp"].is_string()
    }

    fn patch(&self, name: &str, patch: Value) {
        if self.real.is_none() {
            return self
                .rig
                .sandbox
                .edit(|estate| estate.garden.patch(&self.namespace, name, &patch));
        }
        let part = patch.get("status").map(|_| "--subresource=status");
        let body = patch.to_string();
        self.kubectl(
            &Vec::from_iter(
                ["patch", "shoot", name, "--type=merge", "-p", &body].into_iter().chain(part),
            ),
            "",
        );
    }

    fn set_status(&self, name: &str, status: Value) {
        self.patch(name, json!({ "status": status }));
    }

    /// The gardenlet reports on the Shoot as it now is.
    fn report(&self, name: &str, mut status: Value) {
        status["observedGeneration"] = self.get(name).unwrap()["metadata"]["generation"].clone();
        self.set_status(name, status);
    }

    /// The gardenlet ends a deletion.
    fn finish(&self, name: &str) {
        assert!(self.is_deleting(name));
        match self.real {
            Some(_) => self.patch(name, json!({ "metadata": { "finalizers": null } })),
            None => self.rig.sandbox.edit(|estate| estate.garden.remove(&self.namespace, name)),
        }
    }

    fn start(&self, line: &str) -> Running {
        let mut child = self.rig.spawn(&format!("{line} --json --timeout 60s"));
        Running { events: BufReader::new(child.stdout.take().unwrap()), child, seen: String::new() }
    }

    /// Deletes it and leaves the deletion hanging.
    fn begin_deleting(&self, address: &str) {
        self.rig
            .run(&format!("delete {address} --yes --timeout 1ms"))
            .exits(4)
            .says("not yet begun");
    }
}

/// A run whose events are read as they come.
struct Running {
    child: Child,
    events: BufReader<ChildStdout>,
    seen: String,
}

impl Running {
    /// The next event that has these words.
    #[track_caller]
    fn until(&mut self, words: &str) -> String {
        loop {
            let mut line = String::new();
            assert!(
                self.events.read_line(&mut line).unwrap() > 0,
                "no `{words}` in:\n{}",
                self.seen
            );
            self.seen += &line;
            if line.contains(words) {
                return line;
            }
        }
    }

    fn end(mut self) -> Ran {
        self.until("run-ended");
        Ran { stdout: self.seen, ..Ran::of(self.child) }
    }
}

fn annotated(key: &str, value: impl Into<Value>) -> Value {
    json!({ "metadata": { "annotations": { key: value.into() } } })
}

/// A status with this last operation.
fn doing(kind: &str, state: &str, progress: u32) -> Value {
    json!({ "lastOperation": { "type": kind, "state": state, "progress": progress, "description": "Working" } })
}

/// What a run asked the vendor to do, by its own events.
fn intents(ran: &Ran) -> Vec<String> {
    let events = ran.events().into_iter().filter(|event| event["event"] == "write-intended");
    events.map(|event| event["intent"]["summary"].as_str().unwrap().to_owned()).collect()
}
