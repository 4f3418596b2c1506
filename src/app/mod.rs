//! Connects a profile, and offers the operations that a person asks for.

mod accounts;
mod background;
mod browse;
mod change;
mod compare;
mod demo_env;
mod doctor;
mod export;
mod findings;
mod notify;
mod report;
mod report_markdown;
mod restore;
mod search;
mod soak;
mod terraform;
mod timeline;
mod traffic;
mod warm;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

pub use crate::providers::{akamai::properties::NOTIFY, f5xc::WhenEmpty};
pub use accounts::{Account, AccountSource, accounts};
pub use background::{BACKGROUND_COMMAND, Controls, Handoff, handoff_reply};
pub use browse::Shown;
pub use change::{Freshness, Prepared};
pub use demo_env::DemoEnv;
pub use doctor::Examined;
pub use report::{Report, StepReport};
pub use traffic::TrafficQuery;

use crate::{
    cache::DiskCache,
    config::Settings,
    engine::RunStore,
    model::{
        Access, Catalog, Connection, Error, Fault, Gap, Identity, Kind, Link, Owners, Providers,
        Scope, Timing, Vendor, distinct_gaps,
    },
    providers,
};
pub use crate::{
    config::{Colour, Environment, Flags, Panes, Theme},
    engine::{Follower, Followers, Listener, RunNews, load_plan, plan_document, save_plan},
    inventory::{Depth, Inventory, Table, Update},
};

/// Opening it reads local files only; nothing is sent until an operation asks.
pub struct App {
    settings: Settings,
    connections: Vec<Connection>,
    store: RunStore,
    last_rows: DiskCache,
    /// When the last plan that swept the estate afresh was begun.
    last_plan: std::sync::Mutex<Option<crate::model::Moment>>,
    owners: OnceLock<Result<Arc<Owners>, Error>>,
}

impl App {
    pub const CATALOG: Catalog = providers::CATALOG;

    pub fn open(flags: Flags, environment: Environment) -> Result<Self, Error> {
        let settings = Settings::load(flags, environment, Self::CATALOG)?;
        Ok(Self {
            connections: providers::connect(&settings),
            store: RunStore::new(&settings.state_dir),
            last_rows: DiskCache::new(&settings.state_dir, warm::CACHE_NAME),
            last_plan: <_>::default(),
            owners: OnceLock::new(),
            settings,
        })
    }

    pub fn profile_name(&self) -> Option<&str> {
        self.settings.profile_name.as_deref()
    }

    pub fn flags(&self) -> &Flags {
        &self.settings.flags
    }

    pub fn environment(&self) -> &Environment {
        &self.settings.environment
    }

    pub fn theme(&self) -> Theme {
        self.settings.theme
    }

    /// The profile's, unless a flag leads to another Akamai account than the profile does.
    pub fn colour(&self) -> Option<Colour> {
        let Settings { flags, profile, .. } = &self.settings;
        let own = profile.akamai.clone().unwrap_or_default();
        let section = own.section.as_deref().unwrap_or("default");
        let is_elsewhere = flags.section.as_ref().is_some_and(|it| it != section)
            || flags.account_key.is_some() && flags.account_key != own.account_key;
        profile.colour.filter(|_| !is_elsewhere)
    }

    pub fn state_dir(&self) -> &std::path::Path {
        &self.settings.state_dir
    }

    pub fn is_read_only(&self) -> bool {
        self.settings.is_read_only()
    }

    pub fn timing(&self) -> Timing {
        self.settings.timing
    }

    /// Every vendor that this build knows, connected or not.
    pub fn connections(&self) -> &[Connection] {
        &self.connections
    }

    fn vendors(&self) -> impl Iterator<Item = &Arc<dyn Vendor>> {
        self.connections.iter().filter_map(|connection| match &connection.link {
            Link::On(vendor) => Some(vendor),
            Link::Off(_) | Link::Broken(_) => None,
        })
    }

    fn vendors_in_use(&self) -> impl Iterator<Item = &Arc<dyn Vendor>> {
        self.vendors().filter(|vendor| !vendor.is_on_standby())
    }

    /// The vendor behind a kind, if that is contacted only once somebody asks for the kind.
    fn standby_for(&self, kind: &Kind) -> Option<&Arc<dyn Vendor>> {
        let serves =
            |it: &dyn Vendor| it.providers(Access::View).iter().any(|p| p.source() == kind.source);
        self.vendors().find(|vendor| vendor.is_on_standby() && serves(vendor.as_ref()))
    }

    pub fn is_on_standby(&self, kind: &Kind) -> bool {
        self.standby_for(kind).is_some()
    }

    /// The account that each connected vendor's credentials act in.
    pub async fn identities(&self) -> Vec<(&'static str, Result<Identity, Fault>)> {
        let identities =
            self.vendors_in_use().map(|vendor| async { (vendor.name(), vendor.identity().await) });
        futures::future::join_all(identities).await
    }

    /// The vendors that have asked us to stay away, and for how much longer.
    pub fn cool_downs(&self) -> Vec<(&'static str, Duration)> {
        self.vendors().filter_map(|vendor| Some((vendor.name(), vendor.cool_down()?))).collect()
    }

    pub fn pacing(&self) -> Vec<(&'static str, crate::model::Pacing)> {
        self.vendors().map(|vendor| (vendor.name(), vendor.pacing())).collect()
    }

    pub fn budgets(&self) -> Vec<crate::model::Budget> {
        self.vendors().flat_map(|vendor| vendor.budgets()).collect()
    }

    /// Fails if there is nothing to talk to. One vendor's broken credentials fail only what needs
    /// that vendor, since no object refers to another vendor's.
    pub fn check_connected(&self) -> Result<(), Error> {
        self.check_links(self.vendors_in_use().next().is_some())
    }

    /// As [`Self::check_connected`], for an operation that names its objects and so may wake a vendor.
    pub fn check_reachable(&self) -> Result<(), Error> {
        self.check_links(self.vendors().next().is_some())
    }

    fn check_links(&self, has_vendor: bool) -> Result<(), Error> {
        if has_vendor {
            return Ok(());
        }
        let mut advice = Vec::new();
        for connection in &self.connections {
            match &connection.link {
                Link::On(_) => {}
                Link::Off(how) => advice.push(format!("{}: {how}", connection.vendor)),
                Link::Broken(error) => return Err(error.clone()),
            }
        }

        let advice = advice.join(". ");
        Err(Error::failed(format!(
            "there are no credentials. {advice}. Or try `unmoor demo`, which needs none"
        )))
    }

    /// Why a vendor's credentials cannot be used, if it has any and they cannot.
    fn breakage(&self, vendor: &str) -> Option<&Error> {
        self.connections.iter().find_map(|connection| match &connection.link {
            Link::Broken(error) if connection.vendor == vendor => Some(error),
            _ => None,
        })
    }

    /// What a vendor's broken credentials hide.
    pub fn broken_gap(&self, vendor: &str) -> Option<Gap> {
        let fault = Fault::Failed(self.breakage(vendor)?.to_string());
        Some(Gap::new(vendor, vendor, &format!("Nothing of {vendor} could be read"), &fault))
    }

    /// A gap for each vendor that these scopes need and whose credentials are broken.
    fn broken_gaps(&self, scopes: &[Scope]) -> Vec<Gap> {
        let vendors = scopes.iter().map(|scope| providers::vendor_of(scope.kind.source));
        distinct_gaps(vendors.filter_map(|vendor| self.broken_gap(vendor)))
    }

    fn providers(&self, access: Access) -> Result<Providers, Error> {
        self.check_reachable()?;
        let connected = self.vendors().flat_map(|vendor| vendor.providers(access)).collect();
        let breakage =
            |source| Some((source, self.breakage(providers::vendor_of(source))?.clone()));
        let broken = Self::CATALOG.0.iter().filter_map(|kind| breakage(kind.source)).collect();
        Ok(Providers { catalog: Self::CATALOG, connected, broken })
    }
}
