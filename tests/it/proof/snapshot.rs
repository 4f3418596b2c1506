//! What the vendors hold, without the times and the ids that differ between two equal outcomes.

use serde_json::{Value, json};
use unmoor::sandbox::{
    Estate, Network,
    akamai::{
        cloudlets::{Family, Policy},
        dns::Zone,
        edgeworkers::{Action, Worker},
        properties::{Property, Referent},
    },
    f5xc::Tenant,
};

const CONFIRMATION: &str = "confirmation.gardener.cloud/deletion";

#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub address: String,
    /// Its kind and name, which outlast a new id.
    pub label: String,
    /// What a restore brings back.
    pub essence: Value,
    /// What a run leaves behind, and a restore does not take away.
    pub traces: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot(pub Vec<Thing>);

impl Snapshot {
    pub fn of(estate: &Estate) -> Self {
        let workers = estate.edgeworkers.workers.values().map(worker);
        let properties = estate.properties.values().chain(estate.includes.values());
        let mut things: Vec<_> =
            workers
                .chain(properties.map(|it| property(estate, it)))
                .chain(policies(estate).map(policy))
                .chain(estate.dns.zones.values().flat_map(zone))
                .chain(
                    estate.edge_hostnames.all.values().map(|it| {
                        named(format!("edge-hostname/{}", it.name), json!([it.id, it.ttl]))
                    }),
                )
                .chain(hostnames(estate))
                .chain(tenant(&estate.f5xc))
                .chain(estate.garden.shoots().map(shoot))
                .collect();
        things.sort_by(|a, b| a.label.cmp(&b.label));
        Self(things)
    }

    pub fn get(&self, address: &str) -> Option<&Thing> {
        self.0.iter().find(|thing| thing.address == address)
    }

    pub fn has(&self, address: &str) -> bool {
        self.get(address).is_some()
    }

    /// Null for what does not exist.
    pub fn essence(&self, address: &str) -> Value {
        self.get(address).map(|thing| thing.essence.clone()).unwrap_or_default()
    }

    /// One line a thing, so that a failure shows which differs.
    fn lines(&self, part: impl Fn(&Thing) -> Value) -> String {
        self.0.iter().map(|thing| format!("{} {}\n", thing.label, part(thing))).collect()
    }

    #[track_caller]
    fn assert_same(&self, expected: &Self, part: impl Fn(&Thing) -> Value) {
        let (found, expected) = (self.lines(&part), expected.lines(&part));
        let difference = similar::TextDiff::from_lines(&expected, &found);
        assert!(
            found == expected,
            "the estate differs:\n{}",
            difference.unified_diff().context_radius(0)
        );
    }

    /// No change list and no confirmation is left that was not there before, short of a deletion.
    #[track_caller]
    pub fn assert_tidy(&self, original: &Self) {
        for Thing { address, essence, .. } in &self.0 {
            if address.starts_with("zone/") {
                assert_eq!(essence[2], 0, "{address} keeps a change list");
            } else if address.starts_with("shoot/") && essence[2] == false {
                let confirmation = |essence: &Value| essence[1][CONFIRMATION].clone();
                assert_eq!(confirmation(essence), confirmation(&original.essence(address)));
            }
        }
    }

    #[track_caller]
    pub fn assert_equals(&self, expected: &Self) {
        self.assert_same(expected, |thing| json!([thing.essence, thing.traces]));
    }

    #[track_caller]
    pub fn assert_equivalent(&self, expected: &Self) {
        self.assert_same(expected, |thing| thing.essence.clone());
    }
}

fn worker(worker: &Worker) -> Thing {
    let bundles = worker.versions.iter().map(|it| (&it.bundle.version, it.bundle.checksum()));
    let history = |network| {
        [Action::Activation, Action::Deactivation].map(|action| {
            let operations = worker.history(action).filter(|it| it.network == network);
            operations.map(|it| format!("{} {:?}", it.version, it.status)).collect::<Vec<_>>()
        })
    };
    Thing {
        address: format!("edgeworker/{}", worker.id),
        label: format!("edgeworker/{}", worker.name),
        essence: json!({
            "about": [worker.description, worker.group, worker.tier],
            "bundles": bundles.collect::<Vec<_>>(),
            "live": Network::BOTH.map(|network| (worker.live_version(network), worker.is_pinned(network))),
        }),
        traces: json!(Network::BOTH.map(history)),
    }
}

fn policies(estate: &Estate) -> impl Iterator<Item = &Policy> {
    estate.cloudlets.policies.values().filter(|policy| !policy.deleted)
}

fn policy(policy: &Policy) -> Thing {
    let kind = format!("cloudlet/{:?}", policy.family).to_lowercase();
    let history = |network| {
        let operations = policy.operations.iter().filter(|it| it.network == network);
        let mut history: Vec<_> = operations
            .map(|it| format!("{} {} {:?}", it.activates, it.version, it.status))
            .collect();
        history.sort();
        history
    };
    let live =
        |network| policy.live_on(network).and_then(|it| policy.version(it)).map(|it| &it.rules);
    Thing {
        address: format!("{kind}/{}", policy.id),
        label: format!("{kind}/{}", policy.name),
        essence: json!({
            "about": [policy.code, policy.description, policy.group],
            "versions": policy.versions.iter().map(|it| &it.rules).collect::<Vec<_>>(),
            "live": Network::BOTH.map(live),
        }),
        traces: json!(Network::BOTH.map(history)),
    }
}

fn property(estate: &Estate, property: &Property) -> Thing {
    let content = |network| {
        let mut hostnames: Vec<_> =
            property.hostnames_on(network).iter().map(|it| [&it.name, &it.edge]).collect();
        hostnames.sort();
        Some(json!([by_name(estate, &property.serving(network)?.rules), hostnames]))
    };
    let history = |network| {
        let activations = property.activations.iter().filter(|it| it.network == network);
        activations
            .map(|it| format!("{} {} {:?}", it.deactivates, it.version, it.status))
            .collect::<Vec<_>>()
    };
    let versions =
        property.versions.iter().map(|it| json!([it.rules, format!("{:?}", it.hostnames)]));
    let (kind, prefix) = if property.is_include { ("include", "inc") } else { ("property", "prp") };
    Thing {
        address: format!("{kind}/{prefix}_{}", property.id),
        label: format!("{kind}/{}", property.name),
        essence: json!({
            "group": property.group,
            "live": Network::BOTH.map(content),
        }),
        traces: json!([versions.collect::<Vec<_>>(), Network::BOTH.map(history)]),
    }
}

/// Everything that a rule tree can refer to, with its name.
fn referents(estate: &Estate) -> Vec<(Referent, &String)> {
    let workers =
        estate.edgeworkers.workers.values().map(|it| (Referent::EdgeWorker(it.id), &it.name));
    let includes = estate.includes.values().map(|it| (Referent::Include(it.id), &it.name));
    let cloudlets = policies(estate).map(|it| match it.family {
        Family::Shared => (Referent::SharedCloudlet(it.id), &it.name),
        Family::Legacy => (Referent::LegacyCloudlet(it.id), &it.name),
    });
    workers.chain(includes).chain(cloudlets).collect()
}

/// The tree, with a name in place of each behavior that refers to something that exists.
fn by_name(estate: &Estate, rule: &Value) -> Value {
    let mut rule = rule.clone();
    for behavior in rule.get_mut("behaviors").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some((_, name)) = referents(estate).into_iter().find(|(it, _)| it.is_in(behavior)) {
            *behavior = json!([behavior["name"], behavior["options"]["enabled"], name]);
        }
    }
    for child in rule.get_mut("children").and_then(Value::as_array_mut).into_iter().flatten() {
        *child = by_name(estate, child);
    }
    rule.sort_all_objects();
    rule
}

/// Each hostname that production serves, with its property.
fn hostnames(estate: &Estate) -> impl Iterator<Item = Thing> {
    estate.properties.values().flat_map(|property| {
        let on_production = property.hostnames_on(Network::Production).iter();
        on_production
            .map(|it| named(format!("hostname/{}", it.name), json!([property.name, it.edge])))
    })
}

fn named(address: String, essence: Value) -> Thing {
    Thing { label: address.clone(), address, essence, traces: Value::Null }
}

fn zone(zone: &Zone) -> impl Iterator<Item = Thing> {
    let name = &zone.name;
    let settings = json!([format!("{:?}", zone.kind), zone.comment, zone.change_lists.len()]);
    // A zone's SOA and NS are the vendor's own, and a secondary zone has none until its transfer.
    let records = zone
        .records()
        .filter(move |((owner, kind), _)| owner != name || !["SOA", "NS"].contains(&kind.as_str()));
    let records = records.map(move |((owner, kind), data)| {
        named(format!("record/{name}/{owner}/{kind}"), json!([data.ttl, data.rdata]))
    });
    records.chain([named(format!("zone/{name}"), settings)])
}

fn tenant(tenant: &Tenant) -> impl Iterator<Item = Thing> {
    let objects = tenant.objects.iter().map(|(id, object)| {
        let kind = match id.kind.strip_suffix("_loadbalancer") {
            Some(protocol) => format!("load-balancer/{protocol}"),
            None => id.kind.replace('_', "-"),
        };
        let mut essence = json!([object.metadata, object.spec]);
        essence.sort_all_objects();
        named(format!("{kind}/{}/{}", id.namespace, id.name), essence)
    });
    let lists = tenant.namespaces.iter().map(|(namespace, policies): (_, &Option<Vec<Value>>)| {
        let in_full =
            |it: &Value| json!([it["namespace"].as_str().unwrap_or(namespace), it["name"]]);
        named(
            format!("namespace-policies/{namespace}"),
            policies.iter().flatten().map(in_full).collect(),
        )
    });
    objects.chain(lists)
}

fn shoot(shoot: &Value) -> Thing {
    let metadata = &shoot["metadata"];
    let address = format!("shoot/{}/{}", metadata["namespace"], metadata["name"]).replace('"', "");
    named(
        address,
        json!([shoot["spec"], metadata["annotations"], metadata["deletionTimestamp"].is_string()]),
    )
}
