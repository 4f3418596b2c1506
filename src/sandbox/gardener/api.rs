//! The paths of the API server.

use std::ops::Bound;

use http::Method;
use serde_json::{Value, json};

use super::{API_VERSION, Garden, Key, admission, discovery, key, merge, status};
use crate::sandbox::{Estate, Reply, Request, message::Answer, time::stamp};

pub fn route(estate: &mut Estate, request: &Request, path: &[&str]) -> Reply {
    answer(estate, request, path).unwrap_or_else(|refusal| refusal)
}

/// Self-reviews and dry runs.
pub fn only_reads(request: &Request) -> bool {
    request.is("POST", "/apis/*.k8s.io/v1/selfsubject*reviews")
        || request.is("*", "/apis/*") && is_dry_run(request)
}

/// A DELETE takes its options from the body if it has one, and then ignores the query.
fn is_dry_run(request: &Request) -> bool {
    if request.method == Method::DELETE && !request.body.is_empty() {
        return request.json()["dryRun"] == json!(["All"]);
    }
    request.parameter("dryRun").as_deref() == Some("All")
}

fn unknown_path() -> Reply {
    status(404, "NotFound", "the server could not find the requested resource")
}

fn not_found(resource: &str, name: &str) -> Reply {
    status(404, "NotFound", &format!("{resource} \"{name}\" not found"))
}

fn events(estate: &Estate, user: &str, namespace: Option<&str>) -> Answer {
    estate.garden.authorize(user, "list", "events", namespace)?;
    let oldest = estate.clock.ago(jiff::SignedDuration::from_hours(1));
    let kept = estate
        .garden
        .deleted
        .iter()
        .filter(|((own, _), at)| **at >= oldest && namespace.is_none_or(|asked| asked == own));
    let items = kept.map(|((namespace, name), at)| {
        json!({
            "reason": "Deleted", "type": "Normal", "eventTime": null,
            "deprecatedLastTimestamp": stamp(*at),
            "regarding": { "kind": "Shoot", "namespace": namespace, "name": name },
        })
    });
    Ok(Reply::of_json(200, &json!({ "kind": "EventList", "items": Value::from_iter(items) })))
}

fn answer(estate: &mut Estate, request: &Request, path: &[&str]) -> Answer {
    let garden = &estate.garden;
    let user = garden.authenticate(request)?;
    if let Some(document) = discovery::document(path).filter(|_| request.method == Method::GET) {
        return Ok(Reply::of_json(200, &document));
    }
    let review = |status: Value| {
        let mut review = request.json();
        merge(&mut review, &json!({ "status": status }));
        Ok(Reply::of_json(201, &review))
    };
    match (request.method.as_str(), path) {
        ("POST", ["apis", "authentication.k8s.io", "v1", "selfsubjectreviews"]) => {
            review(json!({ "userInfo": { "username": user } }))
        }
        ("POST", ["apis", "authorization.k8s.io", "v1", "selfsubjectrulesreviews"]) => {
            review(garden.rules(&user))
        }
        ("GET", ["api", "v1", "namespaces", name]) => {
            garden.authorize(&user, "get", "namespaces", Some(name))?;
            let project =
                garden.projects.get(*name).ok_or_else(|| not_found("namespaces", name))?;
            let metadata =
                json!({ "name": name, "labels": { "project.gardener.cloud/name": project.name } });
            Ok(Reply::of_json(
                200,
                &json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata }),
            ))
        }
        ("GET", ["apis", "events.k8s.io", "v1", "events"]) => events(estate, &user, None),
        ("GET", ["apis", "events.k8s.io", "v1", "namespaces", namespace, "events"]) => {
            events(estate, &user, Some(namespace))
        }
        (method, ["apis", "core.gardener.cloud", "v1beta1", path @ ..]) => match (method, path) {
            ("GET", ["projects", name]) if !garden.hides_projects => project(garden, &user, name),
            ("GET", ["shoots"]) => list(garden, request, &user, None),
            ("GET", ["namespaces", namespace, "shoots"]) => {
                list(garden, request, &user, Some(namespace))
            }
            ("GET" | "PATCH" | "DELETE", ["namespaces", namespace, "shoots", name]) => {
                garden.authorize(&user, &method.to_lowercase(), "shoots", Some(namespace))?;
                let shoot = garden.get(namespace, name).cloned();
                let shoot = shoot.ok_or_else(|| not_found("shoots.core.gardener.cloud", name))?;
                match method {
                    "PATCH" => patch(estate, request, &user, key(namespace, name), &shoot),
                    "DELETE" => delete(estate, request, &user, key(namespace, name), shoot),
                    _ => Ok(Reply::of_json(200, &shoot)),
                }
            }
            _ => Err(unknown_path()),
        },
        _ => Err(unknown_path()),
    }
}

fn project(garden: &Garden, user: &str, name: &str) -> Answer {
    let found = garden.projects.iter().find(|(_, project)| project.name == name);
    garden.authorize(user, "get", "projects", found.map(|(namespace, _)| namespace.as_str()))?;
    let (namespace, project) =
        found.ok_or_else(|| not_found("projects.core.gardener.cloud", name))?;
    let mut spec = json!({ "namespace": namespace });
    if project.dual_approval {
        spec["dualApprovalForDeletion"] = json!([{ "resource": "shoots", "selector": {} }]);
    }
    let project = json!({ "apiVersion": API_VERSION, "kind": "Project", "metadata": { "name": name }, "spec": spec });
    Ok(Reply::of_json(200, &project))
}

/// A later page shows the Shoots as they are by then, under the first page's version. A watch
/// from that version makes up the difference.
fn list(garden: &Garden, request: &Request, user: &str, namespace: Option<&str>) -> Answer {
    if request.parameter("watch").is_some() {
        garden.authorize(user, "watch", "shoots", namespace)?;
        return Ok(Reply::new(200, "application/json", ""));
    }
    garden.authorize(user, "list", "shoots", namespace)?;
    let (revision, after): (u64, Key) = match request.parameter("continue") {
        None => (garden.revision, key(namespace.unwrap_or_default(), "")),
        Some(token) => serde_json::from_str(&token)
            .map_err(|_| status(400, "BadRequest", "continue key is not valid"))?,
    };
    if !garden.remembers(revision) {
        return Err(status(410, "Expired", "The provided continue parameter is too old"));
    }
    let limit = request.parameter("limit").and_then(|it| it.parse().ok()).filter(|it| *it > 0);
    let selector = request.parameter("fieldSelector").unwrap_or_default();
    let only = selector.strip_prefix("metadata.name=");
    let mut rest = garden
        .shoots
        .range((Bound::Excluded(after), Bound::Unbounded))
        .take_while(|((of, _), _)| namespace.is_none_or(|namespace| namespace == of))
        .filter(|((_, name), _)| only.is_none_or(|only| only == name));
    let page: Vec<_> = rest.by_ref().take(limit.unwrap_or(usize::MAX)).collect();
    let mut metadata = json!({ "resourceVersion": revision.to_string() });
    if let Some(((last, _), _)) = page.last().zip(rest.next()) {
        metadata["continue"] = json!(json!([revision, last]).to_string());
    }
    let items = page.iter().map(|(_, shoot)| shoot.to_string()).collect::<Vec<_>>().join(",");
    let list = format!(
        r#"{{"apiVersion":"{API_VERSION}","kind":"ShootList","metadata":{metadata},"items":[{items}]}}"#
    );
    Ok(Reply::new(200, "application/json", list))
}

fn patch(estate: &mut Estate, request: &Request, user: &str, key: Key, before: &Value) -> Answer {
    if request.header("content-type") != Some("application/merge-patch+json") {
        return Err(status(
            415,
            "UnsupportedMediaType",
            "the sandbox takes only application/merge-patch+json",
        ));
    }
    let mut after = before.clone();
    merge(&mut after, &request.json());
    let retries = admission::admit_update(before, &mut after, user)?;
    if is_dry_run(request) || after == *before {
        return Ok(Reply::of_json(200, &after));
    }
    let resumes_deletion = retries && after["metadata"]["deletionTimestamp"].is_string();
    Ok(commit(estate, key, after, resumes_deletion))
}

fn delete(
    estate: &mut Estate,
    request: &Request,
    user: &str,
    key: Key,
    mut shoot: Value,
) -> Answer {
    let options = request.json();
    for member in ["uid", "resourceVersion"] {
        let (wanted, actual) = (&options["preconditions"][member], &shoot["metadata"][member]);
        if !wanted.is_null() && wanted != actual {
            let why = format!(
                "Precondition failed: {member} in precondition: {wanted}, in object meta: {actual}"
            );
            return Err(status(409, "Conflict", &why));
        }
    }
    estate.garden.admit_deletion(&key, &shoot, user)?;
    if shoot["metadata"]["deletionTimestamp"].is_string() {
        return Ok(Reply::of_json(200, &shoot));
    }
    merge(&mut shoot, &json!({ "metadata": { "deletionTimestamp": stamp(estate.clock.now()) } }));
    admission::raise_generation(&mut shoot);
    Ok(if is_dry_run(request) {
        Reply::of_json(200, &shoot)
    } else {
        commit(estate, key, shoot, true)
    })
}

fn commit(estate: &mut Estate, key: Key, shoot: Value, wakes_gardenlet: bool) -> Reply {
    let garden = &mut estate.garden;
    garden.store(key.clone(), shoot);
    let reply = Reply::of_json(200, garden.shoots.get(&key).unwrap_or(&Value::Null));
    garden.deleting.extend(wakes_gardenlet.then(|| (key, estate.propagation.pace())));
    reply
}
