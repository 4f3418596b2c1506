//! Where each vendor's credentials came from, who they are, and what they may read.

use std::path::PathBuf;

use futures::future::join_all;

use super::{App, Depth};
use crate::{
    findings,
    model::{
        Access, Address, Capability, Check, Connection, Identity, Kind, Link, Network, Probe, Scope,
    },
};

pub struct Diagnosis {
    pub config_file: Option<PathBuf>,
    pub state_dir: PathBuf,
    pub vendors: Vec<(&'static str, Examined)>,
    /// Entries of the profile that have no effect.
    pub warnings: Vec<String>,
}

pub enum Examined {
    Off(&'static str),
    Broken(String),
    /// Where its credentials are. It was not contacted.
    Standby(String),
    On {
        origin: String,
        identity: Option<Identity>,
        checks: Vec<Check>,
    },
}

impl Examined {
    fn works(&self) -> bool {
        matches!(self, Self::On { checks, .. } if checks.iter().any(|check| check.result.is_ok()))
    }
}

impl App {
    pub async fn doctor(&self) -> Diagnosis {
        let vendors = join_all(self.connections.iter().map(examine)).await;
        let works = vendors.iter().any(|(_, examined)| examined.works());
        let mut warnings = if works { self.idle_protect_rules().await } else { Vec::new() };
        let unknown_rules = self.settings.profile.intended.iter().filter_map(|i| {
            findings::select(&crate::providers::rules(), std::slice::from_ref(&i.rule)).err()
        });
        warnings.extend(unknown_rules.map(|why| format!("In `intended`, {why}")));
        Diagnosis {
            config_file: self.settings.config_file.clone(),
            state_dir: self.settings.state_dir.clone(),
            vendors,
            warnings,
        }
    }

    /// Tests our assumptions against each vendor that answered.
    pub async fn probe(&self, diagnosis: &Diagnosis) -> Vec<Probe> {
        let has_answered = |name| {
            diagnosis.vendors.iter().any(|(vendor, examined)| *vendor == name && examined.works())
        };
        let vendors = self.vendors().filter(|vendor| has_answered(vendor.name()));
        let providers: Vec<_> = vendors.flat_map(|it| it.providers(Access::Scan)).collect();
        join_all(providers.iter().map(|provider| provider.probe())).await.concat()
    }

    async fn idle_protect_rules(&self) -> Vec<String> {
        let rules = self.settings.protection.rules();
        let is_named = |kind: &&Kind| rules.iter().any(|rule| rule.may_match(kind));
        let scopes: Vec<_> =
            self.kinds_in_use().into_iter().filter(is_named).map(Scope::all).collect();
        let Ok(inventory) = self.inventory(&scopes, Depth::Rows).await else { return Vec::new() };

        let mut addresses: Vec<Address> = Vec::new();
        for scope in scopes.iter().flat_map(|scope| Self::CATALOG.scopes_behind(scope)) {
            for spelling in inventory.rows(&scope).iter().flat_map(|row| row.subject().spellings())
            {
                if scope.kind.is(Capability::Networked) {
                    addresses.extend(Network::BOTH.map(|network| spelling.on(network)));
                }
                addresses.push(spelling);
            }
        }
        let is_whole =
            scopes.iter().all(|scope| inventory.gaps(scope).iter().all(|gap| gap.about.is_some()));
        let idle =
            rules.iter().filter(|rule| !addresses.iter().any(|address| rule.matches(address)));
        let seen = if is_whole { "" } else { " that could be read" };
        idle.map(|rule| {
            format!("The protect rule `{}` matches nothing{seen}; check its spelling", rule.text())
        })
        .collect()
    }
}

async fn examine(connection: &Connection) -> (&'static str, Examined) {
    let examined = match &connection.link {
        Link::Off(how) => Examined::Off(how),
        Link::Broken(error) => Examined::Broken(error.to_string()),
        Link::On(vendor) if vendor.is_on_standby() => Examined::Standby(vendor.origin()),
        Link::On(vendor) => {
            let checks = vendor.examine().await;
            let works = checks.iter().any(|check| check.result.is_ok());
            let identity = if works { vendor.identity().await.ok() } else { None };
            Examined::On { origin: vendor.origin(), identity, checks }
        }
    };
    (connection.vendor, examined)
}
