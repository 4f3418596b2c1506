//! `doctor --deep` for F5 XC.

use serde_json::{Map, Value};

use super::{
    VENDOR,
    client::Client,
    object::{ALLOW_ALL, BUILT_IN, Class, Key, Object, Protocol, SHARED, string},
    secrets,
};
use crate::{
    model::{Probe, Verdict},
    providers::survey::{Assumption, Read, Survey, sample},
    transport::Request,
};

const CONFIG: &str = "/api/config/namespaces";

const ITEM: &[&str] = &["name", "namespace", "tenant", "uid", "get_spec", "owner_view"];
const USERS: &str = "who uses a policy";

const fn list(name: &'static str) -> Read {
    Read::new(name, USERS).with(&[
        "items",
        "errors",
        "items/name",
        "items/namespace",
        "items/uid",
        "items/get_spec",
        "items/owner_view",
    ])
}

const fn optional_list(name: &'static str) -> Read {
    list(name).or(&[404, 501])
}

const NAMESPACES: Read = Read::new("GET /web/namespaces", "everything").under("items").with(ITEM);
const POLICIES: Read = list("GET service_policys");
const HTTP: Read = list("GET http_loadbalancers");
const TCP: Read = list("GET tcp_loadbalancers");
const CDN: Read = list("GET cdn_loadbalancers");
const UDP: Read = optional_list("GET udp_loadbalancers");
const SETS: Read = optional_list("GET service_policy_sets");
const SITES: Read = optional_list("GET aws_tgw_sites");
const GROUPS: Read = optional_list("GET unified_policy_groups");
const ACTIVE: Read =
    Read::new("GET active_service_policies", USERS).with(&["service_policies"]).or(&[404]);
const POLICY: Read = Read::new("GET service_policys/{name}", "every plan").under("spec");
const REFERRING: Read = Read::new("GET service_policys/{name}, referring objects", USERS).with(&[
    "referring_objects",
    "referring_objects/kind",
    "referring_objects/name",
]);
const FORM: Read = Read::new("GET a load balancer's replace form", "detaching a policy").with(&[
    "resource_version",
    "replace_form/metadata",
    "replace_form/spec",
]);
const BUILT: Read = Read::new("GET a built-in policy", "showing F5's own policies").or(&[403, 404]);

const READS: &[Read] = &[
    NAMESPACES, POLICIES, HTTP, TCP, CDN, UDP, SETS, SITES, GROUPS, ACTIVE, POLICY, REFERRING,
    FORM, BUILT,
];

const LIST_VERSION: Assumption = Assumption::new(
    "A namespace's list has no version",
    "a namespace with a list of policies",
    "editing a namespace's list, which could be made safer",
);
const REFERRERS: Assumption = Assumption::new(
    "Whether referring objects name load balancers and namespaces, their generated sets, or both",
    "a policy that is in use",
    "finding users outside the kinds that are listed",
);
const FORM_SECRETS: Assumption = Assumption::new(
    "Whether a replace form keeps its secrets",
    "a load balancer with a secret",
    "detaching from a load balancer with a secret, which is blocked",
);
const BUILT_INS: Assumption = Assumption::new(
    "Where built-ins live",
    "the right to read a built-in policy",
    "showing F5's own policies",
);
const OPTIONAL_KINDS: Assumption = Assumption::new(
    "Whether a tenant has UDP load balancers, policy groups, sites and sets",
    "the right to list them",
    "the users of every policy, which are a gap",
);

const ASSUMPTIONS: &[Assumption] = &[
    Assumption::for_a_write("Whether `resource_version` is enforced, and with 409"),
    LIST_VERSION,
    REFERRERS,
    Assumption::for_a_write("How long generated sets lag"),
    Assumption::for_a_write("The status and wording of a refused delete"),
    FORM_SECRETS,
    Assumption::for_a_write("Whether an empty namespace list filters nothing"),
    BUILT_INS,
    OPTIONAL_KINDS,
];

type Members = Map<String, Value>;

pub async fn run(client: &Client) -> Vec<Probe> {
    let mut survey = Survey::new(&client.api, VENDOR, READS, ASSUMPTIONS);
    let request = Request::get("/api/web/namespaces", &[]);
    let listed: Vec<Value> = survey.get(&NAMESPACES, request).await.unwrap_or_default();
    let mut names: Vec<_> = listed.iter().filter_map(|it| string(it, "/name")).collect();
    names.extend(client.default_namespace.as_deref().filter(|_| listed.is_empty()));
    let mut objects = Vec::new();
    for namespace in sample(&names) {
        objects.extend(contents(&mut survey, namespace).await);
        namespace_list(&mut survey, namespace).await;
    }

    let is_balancer = |it: &&Object| matches!(it.key.class, Class::LoadBalancer(_));
    let balancers: Vec<_> = objects.iter().filter(is_balancer).collect();
    for balancer in sample(&balancers) {
        form(&mut survey, &balancer.key).await;
    }
    let is_own_policy = |it: &&Object| it.key.class == Class::Policy && !it.key.is_built_in();
    let policies: Vec<_> = objects.iter().filter(is_own_policy).collect();
    for policy in sample(&policies) {
        let is_held = balancers.iter().flat_map(|it| &it.holds).any(|(_, it)| *it == policy.key);
        survey.get::<Members>(&POLICY, read(&policy.key, "GET_RSP_FORMAT_DEFAULT")).await;
        referrers(&mut survey, &policy.key, is_held).await;
    }
    if !names.is_empty() {
        built_ins(&mut survey).await;
    }
    survey.finish()
}

fn read(key: &Key, format: &str) -> Request {
    Request::get(CONFIG, &[&key.namespace, &key.class.collection(), &key.name])
        .query("response_format", format)
}

async fn contents(survey: &mut Survey, namespace: &str) -> Vec<Object> {
    let mut objects = Vec::new();
    for (class, read, is_optional) in [
        (Class::Policy, POLICIES, false),
        (Class::LoadBalancer(Protocol::Http), HTTP, false),
        (Class::LoadBalancer(Protocol::Tcp), TCP, false),
        (Class::LoadBalancer(Protocol::Cdn), CDN, false),
        (Class::LoadBalancer(Protocol::Udp), UDP, true),
        (Class::Set, SETS, true),
        (Class::TransitGateway, SITES, true),
        (Class::PolicyGroup, GROUPS, true),
    ] {
        let request =
            Request::get(CONFIG, &[namespace, &class.collection()]).query("report_fields", "");
        let Some(reply) = survey.send(&read, request).await else { continue };
        match reply.status.as_u16() {
            _ if !is_optional => {}
            200 => survey.as_assumed(&OPTIONAL_KINDS, "a list"),
            404 | 501 => survey.as_assumed(&OPTIONAL_KINDS, "a 404 or 501"),
            401 | 403 => {}
            _ => survey.different(&OPTIONAL_KINDS, "another status"),
        }
        let page: Members = survey.parse(&read, &reply).unwrap_or_default();
        for item in page.get("items").and_then(Value::as_array).into_iter().flatten() {
            let has_settings =
                item["get_spec"].is_object() || !matches!(class, Class::LoadBalancer(_));
            match Key::referred(class.clone(), item, namespace).filter(|_| has_settings) {
                Some(key) => objects.push(Object::new(key, item, &item["get_spec"])),
                None => survey.judge(&read, Verdict::Different, "an item without name or settings"),
            }
        }
    }
    objects
}

async fn namespace_list(survey: &mut Survey, namespace: &str) {
    let request = Request::get(CONFIG, &[namespace, &Class::NamespaceList.collection()]);
    match survey.get::<Members>(&ACTIVE, request).await {
        Some(list) if list.contains_key("resource_version") => {
            survey.different(&LIST_VERSION, "it has one");
        }
        Some(_) => survey.as_assumed(&LIST_VERSION, "it has none"),
        None => {}
    }
}

async fn form(survey: &mut Survey, balancer: &Key) -> Option<()> {
    let reply: Value = survey.get(&FORM, read(balancer, "GET_RSP_FORMAT_FOR_REPLACE")).await?;
    let spec = &reply["replace_form"]["spec"];
    let mut redacted = spec.clone();
    secrets::redact(&mut redacted);
    if !spec.is_object() {
        survey.judge(&FORM, Verdict::Different, "no form");
    } else if secrets::find_stripped(spec).is_some() {
        survey.different(&FORM_SECRETS, "a secret is emptied");
    } else if redacted != *spec {
        survey.as_assumed(&FORM_SECRETS, "it does");
    }
    Some(())
}

async fn referrers(survey: &mut Survey, policy: &Key, is_held: bool) -> Option<()> {
    let request = read(policy, "GET_RSP_FORMAT_REFERRING_OBJECTS");
    let reply: Value = survey.get(&REFERRING, request).await?;
    let referrers = reply["referring_objects"].as_array().map_or(&[][..], Vec::as_slice);
    if is_held && referrers.is_empty() {
        survey.different(&REFERRERS, "nothing, for a policy that a load balancer lists");
    }
    for referrer in referrers {
        let seen = match Key::of_any_kind(referrer, &policy.namespace).class {
            Class::Set => "a generated set",
            Class::Other(_) => "another kind of object",
            _ => "a holder",
        };
        survey.as_assumed(&REFERRERS, seen);
    }
    Some(())
}

async fn built_ins(survey: &mut Survey) {
    let mut missing = 0;
    for (namespace, seen) in [(BUILT_IN, "in `ves-io-shared`"), (SHARED, "in `shared`")] {
        let key = Key::new(Class::Policy, namespace, ALLOW_ALL);
        let Some(reply) = survey.send(&BUILT, read(&key, "GET_RSP_FORMAT_DEFAULT")).await else {
            continue;
        };
        missing += usize::from(reply.status == 404);
        if survey.parse::<Members>(&BUILT, &reply).is_some() {
            survey.as_assumed(&BUILT_INS, seen);
        }
    }
    if missing == 2 {
        survey.different(&BUILT_INS, "in neither namespace");
    }
}
