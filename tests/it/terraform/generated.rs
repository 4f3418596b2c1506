//! Over random estates and random plans, `prepare` takes nothing from what the configuration keeps.

use std::collections::BTreeSet;

use fastrand::Rng;
use unmoor::sandbox::{Network, akamai::properties::Referent};

use super::*;

const NETWORKS: [(Network, &str); 2] = [(Staging, "STAGING"), (Production, "PRODUCTION")];
const WORKERS: [u64; 2] = [41, 42];
const PROPERTIES: [u64; 2] = [7, 8];
const POLICIES: [&str; 2] = ["deny", "geo"];

/// What the author of the configuration does with one object.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    Unmanaged,
    Keep,
    /// Only for a holder: it drops whatever is destroyed.
    LetGo,
    Destroy,
    Replace,
    CreateFirst,
    Rename,
    DropOneOwner,
}

impl Edit {
    fn pick(random: &mut Rng) -> Self {
        use Edit::*;
        let all = [
            Unmanaged,
            Keep,
            LetGo,
            Destroy,
            Destroy,
            Destroy,
            Replace,
            CreateFirst,
            Rename,
            DropOneOwner,
        ];
        random.choice(all).unwrap()
    }

    fn changes(self, block: &str, before: &Value, after: &Value) -> Vec<Value> {
        let listed = |address: String, actions: &[&str], before: &Value, after: &Value| {
            let change = json!({ "actions": actions, "before": before, "after": after });
            json!({ "type": type_of(&address), "address": address, "mode": "managed", "change": change })
        };
        let own = |actions: &[&str], after| listed(block.into(), actions, before, after);
        let other =
            |actions: &[&str], before, after| listed(format!("{block}_2"), actions, before, after);
        let delete = own(&["delete"], &Value::Null);
        match self {
            Self::Unmanaged => vec![],
            Self::Keep => vec![own(&["no-op"], before)],
            Self::LetGo => vec![own(&["update"], after)],
            Self::Destroy => vec![delete],
            Self::Replace => vec![own(&["delete", "create"], after)],
            Self::CreateFirst => vec![own(&["create", "delete"], after)],
            Self::Rename => vec![delete, other(&["create"], &Value::Null, after)],
            Self::DropOneOwner => vec![delete, other(&["no-op"], before, before)],
        }
    }
}

/// A plan, and what its author means by it.
#[derive(Default)]
struct Configuration {
    changes: Vec<Value>,
    /// The objects that are meant to go.
    gone: BTreeSet<String>,
    /// The holders that it does not manage, or that drop what goes.
    letting_go: BTreeSet<String>,
}

impl Configuration {
    fn add(&mut self, object: String, edit: Edit, block: &str, before: &Value, after: &Value) {
        self.changes.extend(edit.changes(block, before, after));
        match edit {
            Edit::Destroy => _ = self.gone.insert(object),
            Edit::Unmanaged | Edit::LetGo => _ = self.letting_go.insert(object),
            _ => {}
        }
    }

    /// An activation that stays keeps its object, whatever becomes of the object's own block.
    fn add_activation(&mut self, object: &str, edit: Edit, block: &str, attributes: &Value) {
        self.changes.extend(edit.changes(block, attributes, attributes));
        if edit == Edit::Keep {
            self.gone.remove(object);
        }
    }

    fn may_lose(&self, (object, _, held): &Fact) -> bool {
        self.gone.contains(object)
            || self.letting_go.contains(object)
                && held.as_ref().is_some_and(|it| self.gone.contains(it))
    }
}

fn generate(estate: &mut Estate, random: &mut Rng) -> Configuration {
    let mut plan = Configuration::default();
    let of_activation = |random: &mut Rng| {
        random.choice([Edit::Unmanaged, Edit::Unmanaged, Edit::Destroy, Edit::Keep]).unwrap()
    };
    for id in WORKERS {
        let (object, name) = (format!("worker {id}"), format!("w{id}"));
        let before = json!({ "edgeworker_id": id, "name": name });
        let edit = Some(Edit::pick(random)).filter(|it| *it != Edit::LetGo).unwrap_or(Edit::Keep);
        plan.add(
            object.clone(),
            edit,
            &format!("akamai_edgeworker.{name}"),
            &before,
            &json!({ "name": name }),
        );
        let mut worker = estate.add_edgeworker(id, &name).versions(&["1"]);
        for (network, spelled) in NETWORKS {
            worker = worker.live(network, "1");
            let block = format!("akamai_edgeworkers_activation.{name}_{spelled}");
            plan.add_activation(
                &object,
                of_activation(random),
                &block,
                &json!({ "edgeworker_id": id, "network": spelled }),
            );
        }
    }
    for id in PROPERTIES {
        let (object, name) = (format!("property {id}"), format!("p{id}"));
        let used: Vec<_> = WORKERS.into_iter().filter(|_| random.bool()).collect();
        let before = json!({ "id": format!("prp_{id}"), "name": name });
        let edit = Edit::pick(random);
        let after = if edit == Edit::LetGo { before.clone() } else { json!({ "name": name }) };
        plan.add(object.clone(), edit, &format!("akamai_property.{name}"), &before, &after);
        let property = estate.property(id, &name).version(&used);
        for (network, spelled) in NETWORKS {
            if random.bool() {
                property.live(network);
                let attributes = json!({ "property_id": format!("prp_{id}"), "network": spelled });
                let block = format!("akamai_property_activation.{name}_{spelled}");
                plan.add_activation(&object, of_activation(random), &block, &attributes);
            }
        }
    }
    let in_shop = |name: &str| json!({ "namespace": "shop", "name": name });
    for name in POLICIES {
        estate.f5xc.add("service_policy", &format!("shop/{name}"), json!({ "deny_list": {} }));
        let block = format!("volterra_service_policy.{name}");
        plan.add(
            format!("policy {name}"),
            Edit::pick(random),
            &block,
            &in_shop(name),
            &in_shop(name),
        );
    }
    estate.f5xc.add_load_balancer("http", "shop/web", &POLICIES);
    let web = |policies: Vec<&str>| {
        let policies: Vec<_> = policies.into_iter().map(in_shop).collect();
        json!({ "namespace": "shop", "name": "web", "active_service_policies": [{ "policies": policies }] })
    };
    let remaining = POLICIES.into_iter().filter(|it| !plan.gone.contains(&format!("policy {it}")));
    let after = web(remaining.collect());
    plan.add(
        "web".into(),
        Edit::pick(random),
        "volterra_http_loadbalancer.web",
        &web(POLICIES.into()),
        &after,
    );

    add_shoot(estate, "false");
    plan.add("shoot".into(), Edit::pick(random), shoot().0, &shoot().1, &shoot().1);
    estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1"]);
    let (block, a) = record("akamai_dns_record.a", "A", "192.0.2.1");
    plan.add("record".into(), Edit::pick(random), block, &a, &a);
    if random.bool() {
        plan.changes.push(create(record("akamai_dns_record.cname", "CNAME", "origin.example.net")));
    }
    plan
}

/// An object, where it is, and what it refers to there, if that is the fact.
type Fact = (String, &'static str, Option<String>);

/// Every network, reference and guard, as the vendor has it.
fn facts(estate: &mut Estate) -> BTreeSet<Fact> {
    let mut facts = BTreeSet::new();
    for (network, spelled) in NETWORKS {
        for id in WORKERS.into_iter().filter(|id| estate.live_version(*id, network).is_some()) {
            facts.insert((format!("worker {id}"), spelled, None));
        }
        for (id, property) in
            estate.properties.iter().filter(|(_, it)| it.serving(network).is_some())
        {
            facts.insert((format!("property {id}"), spelled, None));
            for used in WORKERS
                .into_iter()
                .filter(|it| property.refers_on(network, Referent::EdgeWorker(*it)))
            {
                facts.insert((format!("property {id}"), spelled, Some(format!("worker {used}"))));
            }
        }
    }
    let spec = &estate.f5xc.get("http_loadbalancer", "shop/web").unwrap().spec;
    for policy in spec["active_service_policies"]["policies"].as_array().into_iter().flatten() {
        facts.insert((
            "web".into(),
            "live",
            Some(format!("policy {}", policy["name"].as_str().unwrap())),
        ));
    }
    let annotations = &estate.garden.get("garden-shop", "old").unwrap()["metadata"]["annotations"];
    if annotations["confirmation.gardener.cloud/deletion"] != "true" {
        facts.insert(("shoot".into(), "guarded", None));
    }
    if estate.zone("example.com").get("www.example.com", "A").is_some() {
        facts.insert(("record".into(), "live", None));
    }
    facts
}

/// Gives the sorts of object that lost something, to show that `prepare` did not simply refuse.
fn try_seeds(seeds: std::ops::Range<u64>) -> BTreeSet<String> {
    let mut cleared = BTreeSet::new();
    for seed in seeds {
        let mut rig = Rig::with(|_| {});
        let configuration = rig.sandbox.edit(|estate| generate(estate, &mut Rng::with_seed(seed)));
        rig.profile("gardener = {}");
        rig.write("plan.json", plan(&configuration.changes).to_string());
        let before = rig.sandbox.edit(facts);
        let ran = rig.run(&format!("{PREPARE} --accept '*' --when-empty none"));
        assert!(matches!(ran.code, Some(0 | 3)), "seed {seed}: {ran}");
        for lost in before.difference(&rig.sandbox.edit(facts)) {
            assert!(configuration.may_lose(lost), "seed {seed} lost {lost:?}: {ran}");
            cleared.insert(lost.0.split(' ').next().unwrap().to_owned());
        }
    }
    cleared
}

#[test]
fn prepare_takes_no_network_reference_or_guard_from_what_is_kept() {
    assert!(try_seeds(0..12).len() >= 3);
}

#[test]
#[ignore = "long: 150 generated estates and plans"]
fn prepare_takes_nothing_from_what_is_kept_over_many_plans() {
    assert_eq!(
        Vec::from_iter(try_seeds(12..162)),
        ["property", "record", "shoot", "web", "worker"]
    );
}
