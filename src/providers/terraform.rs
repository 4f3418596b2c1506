//! Which Terraform resource stands for which object. Types are matched by name alone, since a
//! provider's address differs between Terraform and OpenTofu.

use serde_json::Value;

use super::akamai::dns;
use crate::model::{
    ACTIVATION, Address, Claimed, Expects, Mapped, Mapping, Network, PerNetwork, Replacement,
    Subject,
};

pub struct Resources;

impl Mapped for Resources {
    const MAPPING: &'static Mapping = &Mapping {
        attributes: &[
            "id",
            "name",
            "namespace",
            "network",
            "version",
            "edgeworker_id",
            "policy_id",
            "is_shared",
            "property_id",
            "staging_version",
            "production_version",
            "zone",
            "recordtype",
            "ttl",
            "target",
            "metadata",
            "manifest",
            "object",
        ],
        claim,
        fingerprint: dns::fingerprint,
        collide: dns::collide,
        replacement,
        hangs_when_off: |activation| activation.object().prefix() == "property",
        import,
    };
}

fn claim(resource_type: &str, attributes: &Value) -> Claimed {
    let it = Attributes(attributes);
    let plain = |address: Option<Address>| address.map(|address| (address, Expects::Nothing));
    let (prefix, found) = match resource_type {
        "akamai_edgeworker" => ("edgeworker", plain(it.edgeworker())),
        "akamai_edgeworkers_activation" => (ACTIVATION, it.activation(it.edgeworker())),
        "akamai_cloudlets_policy" => ("cloudlet", plain(it.cloudlet("id"))),
        "akamai_cloudlets_policy_activation" => {
            (ACTIVATION, it.activation(it.cloudlet("policy_id")))
        }
        // Then a bootstrap resource owns it, and destroying this one deletes nothing.
        "akamai_property"
            if it.text("property_id").is_some_and(|id| it.text("id").as_ref() == Some(&id)) =>
        {
            return it.property("id").map_or(Claimed::Foreign, |address| {
                Claimed::Contents(address, it.last_refreshed())
            });
        }
        "akamai_property" => {
            ("property", it.property("id").map(|address| (address, it.last_refreshed())))
        }
        "akamai_property_bootstrap" => ("property", plain(it.property("id"))),
        "akamai_property_activation" => (ACTIVATION, it.activation(it.property("property_id"))),
        "akamai_dns_zone" => {
            ("zone", plain(it.dns_name("zone").map(|zone| Address::new("zone", [zone]))))
        }
        "akamai_dns_record" => ("record", it.record()),
        "volterra_service_policy" => {
            ("service-policy", plain(it.namespaced("service-policy", None)))
        }
        "volterra_active_service_policies" => {
            let address = it
                .text("namespace")
                .map(|namespace| Address::new("namespace-policies", [namespace]));
            ("namespace-policies", plain(address))
        }
        "gardener_shoot" => {
            ("shoot", plain(Attributes(&attributes["metadata"][0]).namespaced("shoot", None)))
        }
        "kubernetes_manifest" => match it.shoot_manifest() {
            Some(manifest) => {
                ("shoot", plain(Attributes(&manifest["metadata"]).namespaced("shoot", None)))
            }
            None => return Claimed::Foreign,
        },
        other => match other
            .strip_prefix("volterra_")
            .and_then(|rest| rest.strip_suffix("_loadbalancer"))
        {
            Some(sort @ ("http" | "tcp" | "udp" | "cdn")) => {
                ("load-balancer", plain(it.namespaced("load-balancer", Some(sort))))
            }
            _ => return Claimed::Foreign,
        },
    };
    found.map_or(Claimed::Unidentified(prefix), |(address, expects)| {
        Claimed::Object(address, expects)
    })
}

struct Attributes<'a>(&'a Value);

impl Attributes<'_> {
    /// An unset value may be null or empty.
    fn text(&self, name: &str) -> Option<String> {
        match &self.0[name] {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// From the named attribute or else from `id`, which is `42`, `prp_42` or `42:STAGING`.
    fn number(&self, name: &str) -> Option<u64> {
        let read = |name| {
            self.text(name)?
                .split(':')
                .next()?
                .trim_start_matches("prp_")
                .parse()
                .ok()
                .filter(|id| *id != 0)
        };
        read(name).or_else(|| read("id"))
    }

    fn edgeworker(&self) -> Option<Address> {
        Some(Address::new("edgeworker", [self.number("edgeworker_id")?.to_string()]))
    }

    fn cloudlet(&self, id: &str) -> Option<Address> {
        let api = if self.0["is_shared"] == true { "shared" } else { "legacy" };
        Some(Address::new("cloudlet", [api, &self.number(id)?.to_string()]))
    }

    fn property(&self, id: &str) -> Option<Address> {
        Some(Address::new("property", [format!("prp_{}", self.number(id)?)]))
    }

    fn last_refreshed(&self) -> Expects {
        let version = |network| self.text(&format!("{network}_version"))?.parse().ok();
        Expects::LastRefreshed(Box::new(PerNetwork::from_fn(version)))
    }

    fn activation(&self, object: Option<Address>) -> Option<(Address, Expects)> {
        let in_id = || Some(self.text("id")?.split_once(':')?.1.to_owned());
        let network = match self.text("network").or_else(in_id)?.to_lowercase().as_str() {
            "staging" | "stage" | "stag" | "s" => Network::Staging,
            "production" | "prod" | "p" => Network::Production,
            _ => return None,
        };
        let expects = self
            .text("version")
            .map_or(Expects::Nothing, |version| Expects::Version(version.into()));
        Some((object?.on(network), expects))
    }

    fn dns_name(&self, name: &str) -> Option<String> {
        Some(self.text(name)?.trim_end_matches('.').to_lowercase()).filter(|name| !name.is_empty())
    }

    /// `None` where the data is unknown, or lies in other attributes too.
    fn rdata(&self, record_type: &str) -> Option<Vec<String>> {
        let values =
            self.0["target"].as_array()?.iter().map(|value| value.as_str().map(str::to_owned));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let has_fields =
            |count| values.iter().all(|value| value.split_whitespace().count() == count);
        let is_whole = match record_type {
            "A" | "AAAA" | "AKAMAICDN" | "CAA" | "CNAME" | "NS" | "PTR" | "SPF" | "TXT" => true,
            "MX" => has_fields(2),
            "SRV" => has_fields(4),
            _ => false,
        };
        (is_whole && !values.is_empty()).then_some(values)
    }

    fn record(&self) -> Option<(Address, Expects)> {
        let record_type = self.text("recordtype")?.to_uppercase();
        let content = dns::fingerprint_of(
            &record_type,
            self.0["ttl"].as_u64(),
            self.rdata(&record_type).as_deref(),
        );
        let address =
            Address::new("record", [self.dns_name("zone")?, self.dns_name("name")?, record_type]);
        Some((address, Expects::Content(content)))
    }

    fn namespaced(&self, prefix: &str, sort: Option<&str>) -> Option<Address> {
        Some(Address::new(
            prefix,
            sort.map(str::to_owned)
                .into_iter()
                .chain([self.text("namespace")?, self.text("name")?]),
        ))
    }

    /// A raw state wraps a dynamically typed attribute as `{value, type}`.
    fn shoot_manifest(&self) -> Option<&Value> {
        let is_shoot = |manifest: &&Value| {
            manifest["kind"] == "Shoot"
                && manifest["apiVersion"]
                    .as_str()
                    .is_some_and(|version| version.starts_with("core.gardener.cloud/"))
        };
        ["manifest", "object"]
            .into_iter()
            .flat_map(|name| [&self.0[name], &self.0[name]["value"]])
            .find(is_shoot)
    }
}

fn replacement(attributes: &Value) -> Option<Replacement> {
    let it = Attributes(attributes);
    let record_type = it.text("recordtype")?.to_uppercase();
    let ttl = attributes["ttl"].as_u64().and_then(|ttl| ttl.try_into().ok());
    Some(Replacement { values: it.rdata(&record_type)?, r#type: record_type, ttl })
}

fn import(Subject { address, name }: &Subject) -> Option<(&'static str, String)> {
    let (object, network) = (address.object(), address.as_activation().map(|(_, network)| network));
    let (segments, upper) = (object.segments(), |network: Network| network.name().to_uppercase());
    Some(match (object.prefix(), segments.as_slice(), network) {
        ("edgeworker", [id], None) => ("akamai_edgeworker", id.clone()),
        ("edgeworker", [id], Some(network)) => {
            ("akamai_edgeworkers_activation", format!("{id}:{}", upper(network)))
        }
        ("cloudlet", _, None) if !name.is_empty() => ("akamai_cloudlets_policy", name.clone()),
        ("cloudlet", [_, id], Some(network)) => {
            let network = if network == Network::Staging { "staging" } else { "prod" };
            ("akamai_cloudlets_policy_activation", format!("{id}:{network}"))
        }
        ("property", [id], None) => ("akamai_property", id.clone()),
        ("property", [id], Some(network)) => {
            ("akamai_property_activation", format!("{id}:{}", upper(network)))
        }
        ("zone", [zone], None) => ("akamai_dns_zone", zone.clone()),
        ("record", [_, _, _], None) => ("akamai_dns_record", segments.join("#")),
        ("shoot", [namespace, name], None) => (
            "kubernetes_manifest",
            format!(
                "apiVersion=core.gardener.cloud/v1beta1,kind=Shoot,namespace={namespace},name={name}"
            ),
        ),
        _ => return None,
    })
}
