//! Finding the projects of a member, who may list neither them nor Shoots across the cluster.

use std::collections::BTreeSet;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::Value;

use super::{
    SOURCE,
    client::{self, Client},
    shoot::or_default,
};
use crate::model::{Fault, Gap, text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rules {
    #[serde(deserialize_with = "or_default")]
    resource_rules: Vec<Rule>,
    incomplete: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    #[serde(deserialize_with = "or_default")]
    resources: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    resource_names: Vec<String>,
}

impl Rules {
    fn names(&self, resource: &str) -> BTreeSet<String> {
        let rules = self
            .resource_rules
            .iter()
            .filter(|rule| rule.resources.iter().any(|it| it == resource));
        rules.flat_map(|rule| rule.resource_names.clone()).collect()
    }
}

/// The caller's namespaces, and a gap if there may be more.
pub async fn discover(client: &Client) -> (BTreeSet<String>, Option<Gap>) {
    let (rules, mut doubt) = match client.rules::<Rules>().await {
        Ok(rules) if rules.incomplete => {
            (rules, Some(Fault::Denied("the cluster cannot list every right".into())))
        }
        Ok(rules) => (rules, None),
        Err(fault) => (Rules::default(), Some(fault)),
    };
    let mut namespaces = rules.names("namespaces");
    // Membership names both a project and its namespace, so an unreadable project hides nothing.
    for project in
        join_all(rules.names("projects").iter().map(|name| client.project::<Value>(name))).await
    {
        match project {
            Ok(project) => namespaces
                .extend(project.and_then(|it| Some(it["spec"]["namespace"].as_str()?.into()))),
            Err(fault) => doubt = Some(fault),
        }
    }
    namespaces.extend(client.garden.context_namespace.clone());
    if namespaces.is_empty() {
        doubt.get_or_insert(Fault::Denied("these credentials are a member of no project".into()));
    }
    let lost = "There may be projects that were not found (name them in the profile's `gardener.namespaces`)";
    (namespaces, doubt.map(|fault| Gap::new(SOURCE, "shoots:projects", lost, &fault)))
}

/// For `doctor`: who the caller is, and where they may list Shoots.
pub async fn examine(client: &Client) -> Result<String, Fault> {
    let probe = async |namespace: Option<&str>| {
        client.api.probe(client::shoots(namespace).query("limit", 1)).await
    };
    let mut namespaces = BTreeSet::from_iter(client.garden.namespaces.clone());
    if namespaces.is_empty() {
        match probe(None).await {
            Ok(_) => {}
            Err(Fault::Denied(_)) => match discover(client).await {
                (found, Some(gap)) if found.is_empty() => return Err(Fault::Denied(gap.reason)),
                (found, _) => namespaces = found,
            },
            Err(failed) => return Err(failed),
        }
    }
    for namespace in &namespaces {
        probe(Some(namespace)).await?;
    }
    let user = client.user().await?.unwrap_or("this user".into());
    let places =
        if namespaces.is_empty() { "every project".into() } else { text::list(&namespaces) };
    Ok(format!("{user} may list Shoots in {places}"))
}
