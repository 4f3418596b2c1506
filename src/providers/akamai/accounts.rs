//! The other accounts that an operator could switch to.

use std::path::PathBuf;

use serde::Deserialize;

use super::{credentials, edgerc};
use crate::{
    config::{Settings, read_text},
    model::{Fault, SwitchKey},
    transport::{Api, Request},
};

/// It is about the API client, so it is asked without a switch key.
pub const SWITCH_KEYS_PATH: &str = "/identity-management/v3/api-clients/self/account-switch-keys";

pub struct Sections {
    pub file: PathBuf,
    pub names: Vec<String>,
    pub current: String,
}

/// `None` without a file that can be read a second time, which a pipe cannot.
pub fn sections(settings: &Settings) -> Option<Sections> {
    let file = credentials::file(settings).filter(|file| file.is_file())?;
    Some(Sections {
        names: edgerc::names(&read_text(&file).ok()?),
        current: credentials::named_section(settings).unwrap_or("default").into(),
        file,
    })
}

pub(super) async fn switch_keys(api: &Api) -> Result<Vec<SwitchKey>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Listed {
        account_switch_key: String,
        account_name: Option<String>,
    }
    let listed: Vec<Listed> = api.get(Request::get(SWITCH_KEYS_PATH, &[])).await?;
    let key = |it: Listed| SwitchKey {
        key: it.account_switch_key,
        name: it.account_name.unwrap_or_default(),
    };
    Ok(listed.into_iter().map(key).collect())
}
