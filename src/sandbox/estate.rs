//! Everything that the imitated vendors hold.

use std::collections::BTreeMap;

use anyhow::Context;

use super::akamai::cloudlets::{self, Cloudlets};
use super::akamai::dns::{self, Dns};
use super::akamai::edge_hostnames::{self, EdgeHostnames};
use super::akamai::edgeworkers::{self, EdgeWorkers};
use super::akamai::event_viewer::{self, Event};
use super::akamai::gtm::{self, Gtm};
use super::akamai::properties::{self, Property, PropertyManager};
use super::akamai::{self, Account, Api, Gateway};
use super::gardener::{self, Garden};
use super::time::DEMO_PROPAGATION;
use super::traffic::{self, Traffic};

use super::{Clock, Misreads, Propagation, Reply, Request, f5xc};

/// The default is an account with one group and nothing in it.
#[derive(Clone, Default)]
pub struct Estate {
    pub clock: Clock,
    pub propagation: Propagation,
    pub misreads: Misreads,
    pub gateway: Gateway,
    pub garden: Garden,
    pub account: Account,
    /// The Akamai accounts that the same credentials reach, by switch key.
    pub other_accounts: BTreeMap<String, Estate>,
    pub dns: Dns,
    pub gtm: Gtm,
    /// What Event Viewer shows, oldest first.
    pub events: Vec<Event>,
    pub edge_hostnames: EdgeHostnames,
    pub edgeworkers: EdgeWorkers,
    pub cloudlets: Cloudlets,
    pub properties: BTreeMap<u64, Property>,
    pub includes: BTreeMap<u64, Property>,
    pub property_manager: PropertyManager,
    pub f5xc: f5xc::Tenant,
    pub traffic: Traffic,
}

impl Estate {
    /// A retailer with a few years of history, up to this moment.
    pub fn demo() -> anyhow::Result<Self> {
        let mut estate = Self::default();
        estate.propagation.time = DEMO_PROPAGATION;
        gardener::seed(&mut estate, include_str!("../../assets/gardener.toml"))
            .context("assets/gardener.toml")?;
        estate.account = toml::from_str(include_str!("../../assets/account.toml"))
            .context("assets/account.toml")?;
        dns::seed(&mut estate, include_str!("../../assets/dns.toml")).context("assets/dns.toml")?;
        edgeworkers::seed(&mut estate, include_str!("../../assets/edgeworkers.toml"))
            .context("assets/edgeworkers.toml")?;
        cloudlets::seed(&mut estate, include_str!("../../assets/cloudlets.toml"))
            .context("assets/cloudlets.toml")?;
        properties::seed(&mut estate, include_str!("../../assets/properties.toml"))
            .context("assets/properties.toml")?;
        estate.add_edge_hostnames();
        // Its site is long gone.
        estate.edge_hostname("outlet.example.com.edgesuite.net");
        f5xc::seed(&mut estate.f5xc, include_str!("../../assets/f5xc.toml"))
            .context("assets/f5xc.toml")?;
        let outlet = estate.other_account("1-3DEMO8:1-2RBL", "1-3DEMO8");
        outlet.account.name = "Example Outlet".into();
        outlet.add_edgeworker(91001, "outlet-banner").versions(&["1"]);
        super::incident::seed(&mut estate)?;
        traffic::seed(&mut estate, include_str!("../../assets/traffic.toml"))
            .context("assets/traffic.toml")?;
        Ok(estate)
    }

    pub(super) fn route(&mut self, request: &Request) -> Reply {
        let segments = request.segments();
        let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
        match segments.as_slice() {
            path @ (["apis", ..] | ["api"] | ["api", "v1", ..]) => {
                gardener::route(self, request, path)
            }
            ["config-dns", "v2", path @ ..] => {
                akamai::serve(self, request, path, Api::EdgeDns, dns::route)
            }
            ["event-viewer-api", "v1", path @ ..] => {
                akamai::serve(self, request, path, Api::EventViewer, event_viewer::route)
            }
            ["identity-management", "v3", path @ ..] => {
                akamai::serve(self, request, path, Api::Identity, akamai::switch_keys)
            }
            ["config-gtm", "v1", path @ ..] => {
                akamai::serve(self, request, path, Api::Gtm, gtm::route)
            }
            ["edgeworkers", "v1", path @ ..] => {
                akamai::serve(self, request, path, Api::EdgeWorkers, edgeworkers::route)
            }
            ["cloudlets", "api", "v2", path @ ..] => {
                akamai::serve(self, request, path, Api::LegacyCloudlets, cloudlets::legacy::route)
            }
            ["cloudlets", "v3", path @ ..] => {
                akamai::serve(self, request, path, Api::SharedCloudlets, cloudlets::shared::route)
            }
            ["reporting-api", path @ ..] => {
                akamai::serve(self, request, path, Api::Reporting, akamai::report)
            }
            ["hapi", "v1", path @ ..] => {
                akamai::serve(self, request, path, Api::EdgeHostnames, edge_hostnames::route)
            }
            ["papi", "v1", path @ ..] => {
                akamai::serve(self, request, path, Api::PropertyManager, properties::route)
            }
            ["api", path @ ..] if matches!(path, ["config" | "data" | "web", ..]) => {
                f5xc::route(self, request, path)
            }
            _ => Reply::new(404, "text/plain", "The sandbox does not imitate this API.\n"),
        }
    }

    /// Brings the operations in flight up to the present.
    pub(super) fn settle(&mut self) {
        self.dns.settle(self.propagation);
        self.edgeworkers.settle(self.clock.now(), self.propagation);
        self.cloudlets.settle();
        self.settle_properties();
        self.settle_edge_hostnames();
        self.garden.settle(self.clock.now());
        self.f5xc.settle(self.propagation);
        for other in self.other_accounts.values_mut() {
            other.clock = self.clock;
            other.settle();
        }
    }

    /// Holds every operation in flight, present and future, until it is finished or released.
    pub fn freeze(&mut self) {
        self.set_frozen(true);
    }

    /// Lets every held operation run for the propagation time.
    pub fn release(&mut self) {
        self.set_frozen(false);
    }

    fn set_frozen(&mut self, frozen: bool) {
        self.propagation.frozen = frozen;
        self.garden.follow(self.propagation);
        self.dns.follow(self.propagation);
        self.edgeworkers.follow(self.propagation);
        self.cloudlets.follow(self.propagation);
        self.pace_properties();
        self.edge_hostnames.follow(self.propagation);
    }
}
