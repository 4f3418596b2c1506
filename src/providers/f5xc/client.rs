//! The calls that are made of a tenant.

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    object::{BUILT_IN, Class, F5_TENANT, Key, Object, Protocol, SHARED, items, string},
    secrets,
};
use crate::{
    lifecycle::absence,
    model::{Fault, WriteResult, text},
    transport::{Api, Request},
};

const CONFIG: &str = "/api/config/namespaces";
const NAMESPACES: &str = "/api/web/namespaces";

/// Each fills only its own members of the reply.
#[derive(Clone, Copy)]
pub enum Format {
    Default,
    ForReplace,
    ReferringObjects,
}

/// What was read, and why it may not be everything.
pub struct Partial<T> {
    pub items: Vec<T>,
    pub fault: Option<Fault>,
}

impl<T> Partial<T> {
    fn of(read: Result<Self, Fault>) -> Self {
        read.unwrap_or_else(|fault| Self { items: Vec::new(), fault: Some(fault) })
    }
}

/// An absent or null member is an empty list. `others` detects a reply that is not a list at all.
#[derive(Deserialize)]
struct Page {
    items: Option<Vec<Value>>,
    errors: Option<Vec<Value>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Page {
    /// An item that `read` cannot make sense of leaves the list incomplete.
    fn read<T>(self, read: impl Fn(&Value) -> Option<T>) -> Partial<T> {
        let is_foreign = self.items.is_none() && self.errors.is_none() && !self.others.is_empty();
        let (listed, errors) = (self.items.unwrap_or_default(), self.errors.unwrap_or_default());
        let items: Vec<_> = listed.iter().filter_map(read).collect();
        let fault = match errors.first() {
            Some(first) => {
                let words =
                    ["/code", "/message"].map(|at| string(first, at).unwrap_or_default()).join(" ");
                let words = text::shorten(&secrets::scrub(&words), 200);
                Some(format!("F5 left objects out of the list ({words}); try again later"))
            }
            None => (is_foreign || items.len() < listed.len()).then(|| {
                "the list is not what the API documents; check the URL and any proxy".into()
            }),
        };
        Partial { items, fault: fault.map(Fault::Failed) }
    }
}

#[derive(Clone)]
pub struct Client {
    pub api: Api,
    pub default_namespace: Option<String>,
}

impl Client {
    /// Where they cannot be listed, the default namespace still shows.
    pub async fn namespaces(&self) -> Partial<String> {
        let mut names =
            Partial::of(self.api.get(Request::get(NAMESPACES, &[])).await.map(namespace_names));
        if names.fault.is_some() {
            names.items.extend(self.default_namespace.clone());
        }
        names.items.sort();
        names.items.dedup();
        names
    }

    pub async fn probe_namespaces(&self) -> Result<Vec<String>, Fault> {
        let names = namespace_names(self.api.probe(Request::get(NAMESPACES, &[])).await?.json()?);
        names.fault.map_or(Ok(names.items), Err)
    }

    pub async fn probe_policies(&self, namespace: &str) -> Result<(), Fault> {
        self.api
            .probe(Request::get(CONFIG, &[namespace, &Class::Policy.collection()]))
            .await
            .map(drop)
    }

    /// The tenant's id, where these credentials may learn it.
    pub async fn tenant(&self) -> Result<Option<String>, Fault> {
        match self.api.get::<Page>(Request::get(NAMESPACES, &[])).await {
            Ok(page) => {
                let tenants = page.read(|item| string(item, "/tenant").map(String::from)).items;
                Ok(tenants.into_iter().find(|tenant| tenant != F5_TENANT))
            }
            Err(Fault::Denied(_)) => Ok(None),
            Err(failed) => Err(failed),
        }
    }

    /// One call. It also gives the shared and the built-in objects, each under its own namespace.
    pub async fn list(&self, namespace: &str, class: &Class) -> Partial<Object> {
        Partial::of(self.try_list(namespace, class).await)
    }

    async fn try_list(&self, namespace: &str, class: &Class) -> Result<Partial<Object>, Fault> {
        if *class == Class::NamespaceList {
            let list = self.namespace_list(namespace).await?;
            let items = vec![Object::new(Key::namespace_list(namespace), &Value::Null, &list)];
            return Ok(Partial { items, fault: None });
        }
        let request =
            Request::get(CONFIG, &[namespace, &class.collection()]).query("report_fields", "");
        // Not every tenant has these collections.
        let is_optional = matches!(
            class,
            Class::LoadBalancer(Protocol::Udp)
                | Class::PolicyGroup
                | Class::TransitGateway
                | Class::Set
        );
        let page = if is_optional {
            self.api.find_if_served(request).await?
        } else {
            Some(self.api.get(request).await?)
        };
        let object = |item: &Value| {
            let spec = item.get("get_spec").filter(|spec| spec.is_object());
            // A load balancer listed without its spec could refer to any policy, so it is
            // unreadable.
            let spec =
                spec.or((!matches!(class, Class::LoadBalancer(_))).then_some(&Value::Null))?;
            Some(Object::new(Key::referred(class.clone(), item, namespace)?, item, spec))
        };
        Ok(page.map_or(Partial { items: Vec::new(), fault: None }, |page: Page| page.read(object)))
    }

    /// A list that was never set answers 404.
    async fn namespace_list(&self, namespace: &str) -> Result<Value, Fault> {
        let request = Request::get(CONFIG, &[namespace, &Class::NamespaceList.collection()]);
        let Some(reply) = self.api.find_raw(request).await? else {
            return Ok(json!({ "service_policies": [] }));
        };
        #[derive(Deserialize)]
        struct List {
            #[serde(rename = "service_policies")]
            entries: Option<Vec<Map<String, Value>>>,
        }
        let (List { entries }, all) = (reply.json()?, reply.json::<Map<_, _>>()?);
        // An empty list may be left out, but then nothing else is there either.
        if entries.is_none() && !all.keys().all(|key| key == "service_policies") {
            return Err(Fault::Failed(format!(
                "the reply for {namespace} is no list of policies; check any proxy"
            )));
        }
        Ok(Value::Object(all))
    }

    /// No other endpoint has it, so an empty one is believed only when it is read twice.
    async fn sure_namespace_list(&self, namespace: &str) -> Result<Value, Fault> {
        let list = self.namespace_list(namespace).await?;
        match items(&list, "/service_policies").next() {
            Some(_) => Ok(list.clone()),
            None => self.namespace_list(namespace).await,
        }
    }

    /// The reply as it came, secrets and all. `None` only if the list of its kind agrees.
    pub async fn raw(&self, key: &Key, format: Format) -> Result<Option<Value>, Fault> {
        if key.class == Class::NamespaceList {
            return self.sure_namespace_list(&key.namespace).await.map(Some);
        }
        let read = || self.read(key, format);
        // A built-in is listed under another namespace than it may be read in.
        if key.name.starts_with(F5_TENANT) {
            return read().await;
        }
        let is_listed = || async {
            let Partial { items, fault } = self.list(&key.namespace, &key.class).await;
            match fault {
                _ if items.iter().any(|listed| listed.key == *key) => Ok(true),
                None => Ok(false),
                // Without the right to list, a second read is the only witness there is.
                Some(Fault::Denied(_)) => Ok(read().await?.is_some()),
                Some(_) if self.lacks_namespace(&key.namespace).await => Ok(false),
                Some(fault) => Err(fault),
            }
        };
        absence::find(&key.address(), read, is_listed).await
    }

    async fn lacks_namespace(&self, namespace: &str) -> bool {
        let known = self.namespaces().await;
        known.fault.is_none() && !known.items.iter().any(|name| name == namespace)
    }

    async fn read(&self, key: &Key, format: Format) -> Result<Option<Value>, Fault> {
        let (name, needed) = match format {
            Format::Default => ("GET_RSP_FORMAT_DEFAULT", Some("spec")),
            Format::ForReplace => ("GET_RSP_FORMAT_FOR_REPLACE", Some("replace_form")),
            Format::ReferringObjects => ("GET_RSP_FORMAT_REFERRING_OBJECTS", None),
        };
        let Some(reply) =
            self.api.find_raw(request(Method::GET, key).query("response_format", name)).await?
        else {
            return Ok(None);
        };
        needed.map(|member| reply.member::<Map<_, _>>(member)).transpose()?;
        Ok(Some(Value::Object(reply.json()?)))
    }

    pub async fn get(&self, key: &Key) -> Result<Option<(Object, Value)>, Fault> {
        Ok(self.raw(key, Format::Default).await?.map(|reply| {
            let mut key = key.clone();
            if key.namespace == SHARED
                && string(&reply, "/system_metadata/tenant") == Some(F5_TENANT)
            {
                key.namespace = BUILT_IN.into();
            }
            (Object::new(key, &reply, reply.get("spec").unwrap_or(&reply)), reply)
        }))
    }

    /// As [`Self::get`], for an address that a person typed: a built-in goes by two namespaces,
    /// and a namespace that does not exist has no list.
    pub async fn find(&self, key: &Key) -> Result<Option<(Object, Value)>, Fault> {
        if key.class == Class::NamespaceList && self.lacks_namespace(&key.namespace).await {
            return Ok(None);
        }
        let found = self.get(key).await;
        if matches!(found, Ok(Some(_))) || !key.is_shared() || !key.name.starts_with(F5_TENANT) {
            return found;
        }
        let namespace = if key.is_built_in() { SHARED } else { BUILT_IN };
        match self.get(&Key::new(key.class.clone(), namespace, &key.name)).await {
            Ok(Some(other)) if other.0.key.is_built_in() => Ok(Some(other)),
            _ => found,
        }
    }

    /// What F5 itself knows to refer to a policy. No other format fills this in.
    pub async fn referring(&self, policy: &Key) -> Result<Vec<Key>, Fault> {
        let reply = self.raw(policy, Format::ReferringObjects).await?.unwrap_or_default();
        match reply.get("referring_objects") {
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(Value::Array(all)) => {
                Ok(all.iter().map(|it| Key::of_any_kind(it, &policy.namespace)).collect())
            }
            Some(_) => {
                Err(Fault::Failed("its referring objects are not a list; check any proxy".into()))
            }
        }
    }

    /// Replaces a load balancer, or a namespace's list. `on_conflict` decides what a 409 means.
    pub async fn replace(
        &self,
        holder: &Key,
        body: &Value,
        on_conflict: Option<WriteResult>,
    ) -> WriteResult {
        let request = match holder.class {
            Class::NamespaceList => {
                Request::new(Method::POST, CONFIG, &[&holder.namespace, &holder.class.collection()])
            }
            _ => request(Method::PUT, holder),
        };
        self.api
            .write(request.json(body), |reply| {
                on_conflict.filter(|_| reply.status == StatusCode::CONFLICT)
            })
            .await
    }

    pub async fn create(&self, key: &Key, body: &Value) -> WriteResult {
        let request =
            Request::new(Method::POST, CONFIG, &[&key.namespace, &key.class.collection()]);
        self.api.write(request.json(body), |_| None).await
    }

    /// F5 reads the flag from the body only.
    pub async fn delete(&self, policy: &Key) -> WriteResult {
        let body =
            json!({ "name": policy.name, "namespace": policy.namespace, "fail_if_referred": true });
        self.api.write(request(Method::DELETE, policy).json(&body), |_| None).await
    }
}

fn request(method: Method, key: &Key) -> Request {
    Request::new(method, CONFIG, &[&key.namespace, &key.class.collection(), &key.name])
}

fn namespace_names(page: Page) -> Partial<String> {
    page.read(|item| string(item, "/name").map(Into::into))
}
