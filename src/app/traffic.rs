//! Whether anything still calls an object, and what that means for a finding or a plan.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join_all};
use jiff::Timestamp;

use super::{App, Inventory, Update};
use crate::model::{
    Access, Action, Address, Capability, Caution, DAY, Error, Fault, Findings, Network, Origin,
    Plan, Providers, Reference, Step, Subject, Traffic, Verb, WEEK, Window, text,
};

/// How many users stand for an object in a plan or on a screen. Each takes several requests.
const USERS_SHOWN: usize = 3;

/// An object or an activation to ask about, with what is known to refer to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TrafficQuery {
    pub address: Address,
    /// `None` where that is unknown, or has no bearing on the answer.
    references: Option<Vec<Reference>>,
}

impl TrafficQuery {
    pub fn new(address: &Address, inventory: &Inventory) -> Self {
        let references = inventory.usage(address).map(|usage| usage.references.clone());
        let query = Self { address: address.clone(), references };
        let is_held =
            App::CATALOG.kind_of(&address.object()).is_ok_and(|it| it.is(Capability::Held));
        let may_be_orphan = is_held && query.users(Some(Network::Production)).is_empty();
        if may_be_orphan || is_seen_through_users(address) {
            query
        } else {
            Self { references: None, ..query }
        }
    }

    /// What only its users can speak for has to wait until they are known.
    pub fn can_be_asked(&self) -> bool {
        self.references.is_some() || !is_seen_through_users(&self.address)
    }

    fn users(&self, network: Option<Network>) -> BTreeSet<&Address> {
        let live = self.references.iter().flatten().filter(|it| it.hold.is_live(network));
        live.map(|reference| &reference.from.address).collect()
    }
}

impl App {
    /// What the reports say of each hostname or object.
    pub async fn traffic(&self, origins: &[Origin], window: Window) -> Result<Vec<Traffic>, Error> {
        let providers = &self.providers(Access::View)?;
        let one = async |origin: &Origin| {
            let address = match origin {
                Origin::Hostname(name) => {
                    return Ok(vec![providers.hostname_traffic(name, window).await]);
                }
                Origin::Address(address) => address,
            };
            let object = self.resolve(address).await?;
            let network = address.as_activation().map(|(_, network)| network);
            let address =
                network.map_or_else(|| object.address.clone(), |on| object.address.on(on));
            if !is_seen_through_users(&address) {
                return Ok::<_, Error>(providers.traffic(&address, window).await);
            }
            let usages = providers.usages(std::slice::from_ref(&object)).await;
            let usage = usages.get(&object.address).cloned().unwrap_or_default();
            let query = TrafficQuery { address, references: Some(usage.references) };
            let mut found = of_users(providers, &query, window, usize::MAX).await;
            if let Some(gap) = usage.gaps.into_iter().next() {
                found.retain(|traffic| traffic.user_of.is_some());
                found.push(Traffic::new(object.address.into(), network, window, Err(gap.into())));
            }
            Ok(found)
        };
        let mut reads = Vec::new();
        for origin in origins {
            reads.push(one(origin));
        }
        Ok(try_join_all(reads).await?.concat())
    }

    /// The last week's traffic of each, for an [`Inventory`]. `access` is its place in the queue.
    pub async fn gather_traffic(&self, queries: &[TrafficQuery], access: Access) -> Update {
        let mut found = Vec::new();
        if let Ok(providers) = self.providers(access.min(Access::View)) {
            let window = Window::last(WEEK);
            let reads: Vec<_> =
                queries.iter().map(|it| self.weigh(&providers, it, window)).collect();
            let addresses = queries.iter().map(|query| query.address.clone());
            found.extend(addresses.zip(join_all(reads).await));
        }
        Update::Traffic(found)
    }

    /// Asks about the findings that no rule needed traffic for, so that an export has it for all.
    pub async fn complete_traffic(&self, found: &mut Findings) -> Result<(), Error> {
        let providers = &self.providers(Access::View)?;
        let window = Window::last(WEEK);
        let mut reads = Vec::new();
        for finding in &mut found.findings {
            if finding.traffic.is_none() && Self::is_metered(&finding.address) {
                reads.push(async move {
                    finding.traffic = providers.traffic(&finding.address, window).await.pop();
                });
            }
        }
        join_all(reads).await;
        Ok(())
    }

    /// Adds the targets' traffic to a plan that removes them, with a caution for each that ran on
    /// production though nothing is known to use it there.
    pub(super) async fn add_traffic(&self, plan: &mut Plan) -> Result<(), Error> {
        if plan.verb == Verb::Retire {
            return self.add_hostname_traffic(plan).await;
        }
        if !matches!(plan.verb, Verb::Delete | Verb::Deactivate) {
            return Ok(());
        }
        let providers = self.providers(Access::View)?;
        let window = Window::last(WEEK);
        let queries: Vec<_> = plan.targets.iter().filter_map(|it| query_for(plan, it)).collect();
        let reads: Vec<_> = queries.iter().map(|it| self.weigh(&providers, it, window)).collect();
        for (query, readings) in queries.iter().zip(join_all(reads).await) {
            let has_user = !query.users(Some(Network::Production)).is_empty();
            let is_staged = matches!(query.address.as_activation(), Some((_, Network::Staging)));
            for traffic in readings.iter().filter(|it| it.betrays_a_user()) {
                if !has_user && !is_staged {
                    let why = format!(
                        "{} ran on production in the last 24 hours, so it has a user that cannot \
                         be seen from here",
                        traffic.of
                    );
                    plan.cautions.push(Caution::traffic_seen(traffic, &why));
                }
            }
            plan.traffic.extend(readings);
        }
        plan.accept(&self.settings.profile.accepted());
        Ok(())
    }

    /// Visitors are evidence against a retirement, whatever is known to send them.
    async fn add_hostname_traffic(&self, plan: &mut Plan) -> Result<(), Error> {
        let names = plan.targets.iter().filter_map(|target| target.address.as_hostname());
        let origins: Vec<_> =
            names.filter(|_| !plan.steps.is_empty()).map(Origin::Hostname).collect();
        for traffic in self.traffic(&origins, Window::last(DAY)).await? {
            if traffic.hits().is_some() {
                let why = format!("{} had requests in the last 24 hours", traffic.of);
                plan.cautions.push(Caution::traffic_seen(&traffic, &why));
            }
            plan.traffic.push(traffic);
        }
        plan.accept(&self.settings.profile.accepted());
        Ok(())
    }

    /// An object's traffic. Where it is recent and no user is known, it is looked into further.
    async fn weigh(
        &self,
        providers: &Providers,
        query: &TrafficQuery,
        window: Window,
    ) -> Vec<Traffic> {
        if is_seen_through_users(&query.address) {
            return of_users(providers, query, window, USERS_SHOWN).await;
        }
        let mut readings = providers.traffic(&query.address, window).await;
        let (Some(references), Some(traffic)) =
            (&query.references, readings.iter_mut().find(|traffic| traffic.is_recent()))
        else {
            return readings;
        };
        if !query.users(Some(Network::Production)).is_empty() {
            return readings;
        }
        let object = query.address.object();
        if traffic.hits().is_some_and(|hits| text::elapsed(hits.last_seen, window.until) > DAY) {
            // The last bucket straddles the start of the day, so only the day itself can tell.
            let of_day = providers.traffic(&query.address, window.at_most(DAY)).await;
            let same = of_day.into_iter().find(|other| other.network == traffic.network);
            if let Some(of_day) = same.filter(|other| other.gap().is_none()) {
                *traffic = of_day;
            }
        }
        let holders: BTreeSet<_> = references.iter().map(|it| &it.from.address).collect();
        let mut departures = Vec::from_iter(self.last_detach(&object));
        for holder in holders {
            let Ok(provider) = providers.of(holder) else { continue };
            departures.extend(provider.departure(holder, &object, window.at_most(2 * DAY)).await);
        }
        traffic.departure = departures.into_iter().max().filter(|left| traffic.ends_with(*left));
        readings
    }

    /// When one of our runs last made a user on production let go of the object.
    fn last_detach(&self, object: &Address) -> Option<Timestamp> {
        let runs = self.store.list().ok()?.0;
        let mut ends = Vec::new();
        for run in &runs {
            let is_of_it = |it: &&Reference| {
                it.to.address == *object && it.hold.is_live(Some(Network::Production))
            };
            for reference in run.plan.references.iter().filter(is_of_it) {
                let done =
                    run.steps().filter(|(step, now)| now.is_done() && step.lets_go_of(reference));
                ends.extend(done.filter_map(|(_, now)| now.ended));
            }
        }
        ends.into_iter().max()
    }

    /// Whether a report counts the object, or the activation's object, itself.
    pub fn is_metered(address: &Address) -> bool {
        Self::CATALOG.kind_of(&address.object()).is_ok_and(|kind| kind.is(Capability::Metered))
    }

    /// Whether there is any traffic to show for an object or an activation.
    pub fn has_traffic(address: &Address) -> bool {
        let kind = Self::CATALOG.kind_of(&address.object());
        kind.is_ok_and(|kind| kind.is(Capability::Metered) || kind.is(Capability::Held))
    }
}

/// It serves only through its users, and no report counts it.
fn is_seen_through_users(address: &Address) -> bool {
    let kind = App::CATALOG.kind_of(&address.object());
    kind.is_ok_and(|kind| kind.is(Capability::Held) && !kind.is(Capability::Metered))
}

async fn of_users(
    providers: &Providers,
    query: &TrafficQuery,
    window: Window,
    limit: usize,
) -> Vec<Traffic> {
    let object = query.address.object();
    let network = query.address.as_activation().map(|(_, network)| network);
    let users = query.users(network).into_iter().take(limit);
    let reads: Vec<_> = users.map(|user| providers.traffic(user, window)).collect();
    let label = |traffic| Traffic { user_of: Some(object.clone()), ..traffic };
    let mut found: Vec<_> = join_all(reads).await.into_iter().flatten().map(label).collect();
    if found.is_empty() {
        let why =
            Fault::Failed("no report counts it, and it has no live user to stand for it".into());
        found.push(Traffic::new(object.into(), network, window, Err(why)));
    }
    found
}

/// Asks about production, unless the plan only takes the target off staging. A version is left
/// out, since only one that is live nowhere can be deleted.
fn query_for(plan: &Plan, target: &Subject) -> Option<TrafficQuery> {
    let object = &target.address;
    let kind = App::CATALOG.kind_of(object).ok()?;
    if !App::has_traffic(object) || kind.parent.is_some() {
        return None;
    }
    let writes = plan.steps.iter().filter(|step| step.action.writes() && step.object == *object);
    let network = |step: &Step| match step.action == Action::Delete || step.production {
        true => Network::Production,
        false => Network::Staging,
    };
    let network = writes.map(network).max()?;
    let references = plan.references.iter().filter(|it| it.to.address == *object).cloned();
    Some(TrafficQuery {
        address: if kind.is(Capability::Networked) { object.on(network) } else { object.clone() },
        references: Some(references.collect()),
    })
}
