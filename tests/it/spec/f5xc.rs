//! F5's descriptions, which are Swagger 2.0, in the form that [`Spec`] reads.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::{Exception, Spec, members, visit};

pub const CONFIG: &str = "/api/config";

pub static SPECS: LazyLock<[Spec; 10]> = LazyLock::new(|| {
    [
        "namespace",
        "namespace.custom",
        "service_policy",
        "service_policy_set",
        "unified_policy_group",
        "views.aws_tgw_site",
        "views.cdn_loadbalancer",
        "views.http_loadbalancer",
        "views.tcp_loadbalancer",
        "views.udp_loadbalancer",
    ]
    .map(|name| Spec::load(&format!("f5-xc/{name}.swagger.json")))
});

pub const EXCEPTIONS: &[Exception] = &[
    ("an unset member may be null", |spec| {
        visit(&mut spec.document["components"], &mut |schema| {
            if schema.get("type").is_some_and(Value::is_string) {
                schema.insert("nullable".into(), true.into());
            }
        });
    }),
    (
        "F5's generated handlers have resource_version; future_setting stands for what F5 adds next",
        |spec| {
            for beside in ["spec", "name", "domains"] {
                let name = if beside == "spec" { "resource_version" } else { "future_setting" };
                spec.allow_member(beside, name, json!({}));
            }
        },
    ),
];

/// Objects are closed, so that a misspelt member fails.
pub fn as_openapi(name: &str, mut swagger: Value) -> Value {
    visit(&mut swagger, &mut |object| {
        object.retain(|key, value| {
            !(key.starts_with("x-") || key == "description" && value.is_string())
        });
        if let Some(Value::String(target)) = object.get_mut("$ref") {
            *target = target.replace("#/definitions/", "#/components/schemas/");
        }
        if object.get("type").is_some_and(|it| it == "object") && object.contains_key("properties")
        {
            object.entry("additionalProperties").or_insert(false.into());
        }
    });
    let mut paths = Map::new();
    for (path, item) in members(&swagger["paths"]) {
        // One path is listed twice, under different names for its variables.
        let path = path.trim_start_matches("/public").replace("{metadata.", "{");
        for (method, described) in members(item) {
            paths.entry(&path).or_insert(json!({}))[method] = operation(described);
        }
    }
    let base = if name.ends_with("/namespace.swagger.json") { "/api/web" } else { CONFIG };
    json!({
        "servers": [{"url": format!("https://tenant.example.com{base}")}],
        "paths": paths,
        "components": {"schemas": swagger["definitions"]},
    })
}

fn operation(described: &Value) -> Value {
    let content = |schema: &Value| json!({"content": {"application/json": {"schema": schema}}});
    let responses = members(&described["responses"])
        .map(|(status, it)| (status.clone(), content(&it["schema"])));
    let mut operation = json!({"responses": Map::from_iter(responses), "parameters": []});
    for parameter in described["parameters"].as_array().into_iter().flatten() {
        if parameter["in"] == "body" {
            operation["requestBody"] = content(&parameter["schema"]);
            continue;
        }
        let name = parameter["name"].as_str().unwrap().trim_start_matches("metadata.");
        let schema = parameter.get("enum").map_or(json!({}), |values| json!({"enum": values}));
        let parameter = json!({"name": name, "in": parameter["in"], "required": parameter["required"], "schema": schema});
        operation["parameters"].as_array_mut().unwrap().push(parameter);
    }
    operation
}
