//! Running a kubeconfig's exec plugin. `kube` would run it in the middle of any request, on a
//! terminal that the console is using.

use std::{
    io::{self, IsTerminal},
    process::{Command, Stdio},
};

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use crate::model::terminal;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Output {
    status: Credential,
}

/// Errors name only the program, since its arguments and its output may hold secrets.
pub async fn run(exec: &ExecConfig) -> Result<Credential, String> {
    let program =
        exec.command.as_deref().ok_or("the kubeconfig's `exec` has no `command`; add one")?;
    let plugin = format!("the credential plugin `{program}`");
    let interactive = match (&exec.interactive_mode, io::stdin().is_terminal()) {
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
        .stderr(Stdio::inherit());

    // Even one that reads no keys may print a link to follow.
    let _terminal = terminal::borrow(format!("Logging in to Gardener with `{program}`.")).await;
    let output = tokio::task::spawn_blocking(move || command.output()).await;
    let output = output.unwrap_or_else(|why| Err(why.into())).map_err(|why| {
        let hint =
            exec.install_hint.as_deref().map_or("install it, or correct the kubeconfig", str::trim);
        format!("cannot start {plugin} ({why}); {hint}")
    })?;
    if !output.status.success() {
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
