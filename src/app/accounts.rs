//! The profiles, sections and switch keys that the console can switch to.

use super::{App, Environment, Flags};
use crate::{
    config::{Profile, Settings},
    model::{Error, text},
    providers::akamai,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountSource {
    Profile,
    Section,
    SwitchKey,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub source: AccountSource,
    pub name: String,
    pub note: String,
    pub is_current: bool,
    /// What leads there.
    pub flags: Flags,
}

/// Flags beat a profile, so those that choose an account or belong to one must go.
fn leading_to(name: &str, profile: &Profile, flags: &Flags) -> Flags {
    let names_edgerc = profile.akamai.as_ref().is_some_and(|it| it.edgerc.is_some());
    let names_kubeconfig = profile.gardener.as_ref().is_some_and(|it| it.kubeconfig.is_some());
    Flags {
        profile: Some(name.into()),
        edgerc: flags.edgerc.clone().filter(|_| !names_edgerc),
        kubeconfig: flags.kubeconfig.clone().filter(|_| !names_kubeconfig),
        section: None,
        account_key: None,
        context: None,
        tfstate: Vec::new(),
        ignores_states: false,
        ..flags.clone()
    }
}

/// The Terraform states describe the account that is being left.
fn without_states(flags: &Flags) -> Flags {
    Flags { tfstate: Vec::new(), ignores_states: true, ..flags.clone() }
}

/// What the local files name. It works where [`App::open`] fails for want of a chosen profile.
pub fn accounts(flags: &Flags, environment: &Environment) -> Vec<Account> {
    let settings = Settings::load(flags.clone(), environment.clone(), App::CATALOG).ok();
    let profiles = Settings::profiles(flags, environment);
    let mut accounts = Vec::new();
    for (name, profile) in &profiles {
        let akamai = profile.akamai.clone().unwrap_or_default();
        let notes = [
            akamai.section.map(|section| format!("section {section}")),
            akamai.account_key.map(|key| format!("key {key}")),
            profile
                .gardener
                .as_ref()
                .and_then(|it| Some(format!("context {}", it.context.as_ref()?))),
            profile.read_only.then(|| "read-only".into()),
        ];
        let is_chosen = |it: &Settings| it.profile_name.as_ref() == Some(name);
        accounts.push(Account {
            source: AccountSource::Profile,
            name: name.clone(),
            note: text::list(notes.into_iter().flatten()),
            is_current: settings.as_ref().is_some_and(is_chosen),
            flags: leading_to(name, profile, flags),
        });
    }
    let Some(sections) = settings.as_ref().and_then(akamai::sections) else { return accounts };
    for name in sections.names {
        let is_its_own = |profile: &Profile| {
            let akamai = profile.akamai.clone().unwrap_or_default();
            akamai.section.as_deref().unwrap_or("default") == name
                && akamai.account_key.is_none()
                && akamai.edgerc.is_none_or(|file| environment.expand(&file) == sections.file)
        };
        let edgerc = Some(sections.file.clone());
        // A profile that names the section brings its protect rules with it.
        let (note, flags) = match profiles.iter().find(|(_, profile)| is_its_own(profile)) {
            Some((owner, profile)) => (
                format!("with the profile {owner}"),
                Flags { edgerc, ..leading_to(owner, profile, flags) },
            ),
            None => {
                let section = Some(name.clone());
                (
                    String::new(),
                    Flags { edgerc, section, account_key: None, ..without_states(flags) },
                )
            }
        };
        let is_current = name == sections.current;
        accounts.push(Account { source: AccountSource::Section, name, note, is_current, flags });
    }
    accounts
}

impl App {
    /// The accounts that these credentials may switch to. It takes one request.
    pub async fn switch_keys(&self) -> Result<Vec<Account>, Error> {
        let Settings { flags, environment, profile, .. } = &self.settings;
        let profiles = Settings::profiles(flags, environment);
        let current = flags.account_key.as_ref();
        let current = current.or(profile.akamai.as_ref().and_then(|it| it.account_key.as_ref()));
        let mut accounts = Vec::new();
        for vendor in self.vendors() {
            let keys = vendor.switch_keys().await;
            for key in keys.map_err(|why| Error::failed(why.to_string()))? {
                let is_its_own = |profile: &Profile| {
                    profile
                        .akamai
                        .as_ref()
                        .is_some_and(|it| it.account_key == Some(key.key.clone()))
                };
                let (note, flags) = match profiles.iter().find(|(_, profile)| is_its_own(profile)) {
                    Some((owner, profile)) => (
                        format!("{}, with the profile {owner}", key.name),
                        leading_to(owner, profile, flags),
                    ),
                    None => {
                        let account_key = Some(key.key.clone());
                        (key.name.clone(), Flags { account_key, ..without_states(flags) })
                    }
                };
                let is_current = current == Some(&key.key);
                let (source, name) = (AccountSource::SwitchKey, key.key);
                accounts.push(Account { source, name, note, is_current, flags });
            }
        }
        Ok(accounts)
    }
}
