//! F5's objects in its Terraform providers: `volterra`, its successor `f5xc`, and `xcsh`.

use crate::{
    model::Address,
    terraform::{Attributes, Claim, Description, Loss, ResourceType, Resources, Share, Unclaimed},
};

use super::object::{Class, Key, Protocol};

const MAY_DETACH: &str = "This provider may itself take the policy off every referrer, managed or \
                          not, so do not count on the apply failing";
const DOES_NOT_ASK: &str =
    "This provider does not ask F5 to refuse the delete, so do not count on the apply failing";

pub const RESOURCES: Resources = Resources {
    type_prefixes: &["volterra_", "f5xc_", "xcsh_"],
    attributes: &["namespace", "name", "http_loadbalancer_name"],
    types: &[
        policy("volterra_service_policy", None),
        policy("f5xc_service_policy", Some(MAY_DETACH)),
        policy("xcsh_service_policy", Some(DOES_NOT_ASK)),
        namespace_list("volterra_active_service_policies"),
        namespace_list("f5xc_active_service_policies"),
        load_balancer("volterra_http_loadbalancer", |it| serving(it, "http")),
        load_balancer("volterra_tcp_loadbalancer", |it| serving(it, "tcp")),
        load_balancer("volterra_udp_loadbalancer", |it| serving(it, "udp")),
        load_balancer("volterra_cdn_loadbalancer", |it| serving(it, "cdn")),
        load_balancer("f5xc_http_loadbalancer", |it| serving(it, "http")),
        load_balancer("xcsh_http_loadbalancer", |it| serving(it, "http")),
        ResourceType::new(
            "f5xc_http_loadbalancer_service_policy_attachments",
            "load-balancer",
            Loss::IfCreatedFirst,
            attachments,
        )
        .described(describe),
    ],
    import: |_| None,
};

const fn policy(name: &'static str, if_in_use: Option<&'static str>) -> ResourceType {
    let claim = |it: Attributes<'_>| {
        let key = Key::new(Class::Policy, &it.required("namespace")?, &it.required("name")?);
        Ok(Claim::whole(key.address()))
    };
    ResourceType { if_in_use, ..ResourceType::new(name, "service-policy", Loss::WhileInUse, claim) }
}

/// Destroying one empties the namespace's whole list.
const fn namespace_list(name: &'static str) -> ResourceType {
    ResourceType::new(name, "namespace-policies", Loss::IfCreatedFirst, |it| {
        Ok(Claim::whole(Key::namespace_list(&it.required("namespace")?).address()))
    })
    .described(describe)
}

const fn load_balancer(
    name: &'static str,
    claim: fn(Attributes<'_>) -> Result<Claim, Unclaimed>,
) -> ResourceType {
    ResourceType::new(name, "load-balancer", Loss::WhileAway, claim).described(describe)
}

fn serving(it: Attributes<'_>, protocol: &str) -> Result<Claim, Unclaimed> {
    balancer(protocol, &it.required("namespace")?, &it.required("name")?).map(Claim::whole)
}

/// It owns the load balancer's whole list, and destroying it leaves no policy at all.
fn attachments(it: Attributes<'_>) -> Result<Claim, Unclaimed> {
    let object = balancer("http", &namespace(it), &it.required("http_loadbalancer_name")?)?;
    Ok(Claim { share: Share::Part("service policies", None), ..Claim::whole(object) })
}

fn balancer(protocol: &str, namespace: &str, name: &str) -> Result<Address, Unclaimed> {
    let protocol = Protocol::named(protocol).ok_or(Unclaimed::Foreign)?;
    Ok(Key::new(Class::LoadBalancer(protocol), namespace, name).address())
}

fn namespace(it: Attributes<'_>) -> String {
    it.text("namespace").unwrap_or_else(|| "default".into())
}

/// Each provider nests the policies in its own way.
fn describe(it: Attributes<'_>) -> Description {
    let ddos = it.block("l7_ddos_protection");
    let lists = [
        it,
        it.block("active_service_policies"),
        it.block("service_policy_choice").block("active_service_policies"),
    ];
    let named = (lists.into_iter().flat_map(|list| list.list("policies")))
        .chain(it.list("service_policies"))
        .chain([ddos, ddos.block("ddos_policy_choice")].map(|it| it.block("ddos_policy_custom")));
    let address = |policy: Attributes<'_>| {
        let name = policy.0.as_str().map(str::to_owned).or_else(|| policy.text("name"))?;
        let namespace = policy.text("namespace").unwrap_or_else(|| namespace(it));
        Some(Key::new(Class::Policy, &namespace, &name).address())
    };
    Description {
        name: None,
        is_opaque: false,
        hostnames: it
            .list("domains")
            .filter_map(|it| Some(it.0.as_str()?.to_lowercase()))
            .collect(),
        refers_to: named.filter_map(address).collect(),
    }
}
