//! Running a kubeconfig's exec plugin. `kube` would run it in the middle of any request, on a
//! terminal that the console is using.

use std::{
    io::{self, IsTerminal},
    process::Stdio,
    time::Duration,
};

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::process::Command;

use crate::model::{Timing, terminal};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

impl Credential {
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }
}

#[derive(Deserialize)]
struct Output {
    status: Credential,
}

/// Errors name only the program, since its arguments and its output may hold secrets.
pub async fn run(exec: &ExecConfig, timing: Timing) -> Result<Credential, String> {
    let program =
        exec.command.as_deref().ok_or("the kubeconfig's `exec` has no `command`; add one")?;
    let plugin = format!("the credential plugin `{program}`");
    let needs_login =
        || format!("{plugin} needs a login, and this run has no terminal; resume it on one");
    let interactive = match (&exec.interactive_mode, io::stdin().is_terminal()) {
        (Some(ExecInteractiveMode::Always), _) if terminal::is_lost() => return Err(needs_login()),
        (Some(ExecInteractiveMode::Always), false) => {
            return Err(format!("{plugin} needs a terminal; run this on one, or use a token"));
        }
        (mode, has_terminal) => has_terminal && *mode != Some(ExecInteractiveMode::Never),
    };
    let mut spec = json!({ "interactive": interactive });
    if let Some(cluster) = &exec.cluster {
        spec["cluster"] = json!(cluster);
    }
    let info = json!({ "apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec });
    let mut command = Command::new(program);
    command
        .args(exec.args.iter().flatten())
        .envs(
            exec.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value"))),
        )
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .kill_on_drop(true);

    // Even one that reads no keys may print a link to follow.
    let _terminal = terminal::borrow(format!("Logging in to Gardener with `{program}`.")).await;
    // It may wait for ever for a browser that nobody will open.
    let patience = match terminal::is_lost() {
        true => timing.seconds(30).max(Duration::from_secs(2)),
        false => Duration::MAX,
    };
    let output = async { command.spawn()?.wait_with_output().await };
    let output = tokio::time::timeout(patience, output).await.map_err(|_| needs_login())?;
    let output = output.map_err(|why| {
        let hint =
            exec.install_hint.as_deref().map_or("install it, or correct the kubeconfig", str::trim);
        format!("cannot start {plugin} ({why}); {hint}")
    })?;
    if !output.status.success() && terminal::is_lost() {
        return Err(needs_login());
    } else if !output.status.success() {
        return Err(format!("{plugin} failed ({}); log in again", output.status));
    }
    let is_whole = |it: &Credential| {
        it.token.is_some() || it.client_certificate_data.is_some() && it.client_key_data.is_some()
    };
    let credential =
        serde_saphyr::from_slice::<Output>(&output.stdout).ok().map(|output| output.status);
    credential.filter(is_whole).ok_or_else(|| {
        format!(
            "{plugin} printed no ExecCredential with a token or a certificate; try it by itself"
        )
    })
}
