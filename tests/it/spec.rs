//! Holds recorded requests and replies to a vendor's OpenAPI description.

pub mod cloudlets;
mod dns;
mod edgeworkers;
pub mod f5xc;
mod gtm;
mod properties;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result, bail, ensure};
use jsonschema::Validator;
use serde_json::{Map, Value, json};
use unmoor::sandbox::Recorded;

use crate::harness::Rig;

static AKAMAI: LazyLock<[Spec; 7]> = LazyLock::new(|| {
    [
        "akamai/edge-dns-v2.json",
        "akamai/edgeworkers-v1.json",
        "akamai/cloudlets-v2.json",
        "akamai/cloudlets-v3.json",
        "akamai/event-viewer-v1.json",
        "akamai/gtm-v1.json",
        "akamai/papi-v1.json",
    ]
    .map(Spec::load)
});

/// Every test ends by checking all that its sandbox heard and said.
impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        for seen in self.sandbox.requests() {
            for spec in AKAMAI.iter().chain(f5xc::SPECS.iter()).filter(|spec| spec.covers(&seen)) {
                spec.check_request(&seen).unwrap();
                if !self.replies_beyond_spec {
                    spec.check_reply(&seen).unwrap();
                }
            }
        }
    }
}

/// Why a description is wrong or behind, and the change that puts it right.
type Exception = (&'static str, fn(&mut Spec));

pub struct Spec {
    document: Value,
    base: String,
    /// By their schema's text. Building one takes far longer than using it.
    validators: Mutex<HashMap<String, Arc<Validator>>>,
}

fn read(name: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/specs").join(name);
    let text = std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&text).unwrap()
}

impl Spec {
    /// Reads `../shared/specs/NAME` and applies its exceptions.
    pub fn load(name: &str) -> Self {
        let document = read(name);
        let document =
            if name.starts_with("f5-xc/") { f5xc::as_openapi(name, document) } else { document };
        let server = document["servers"][0]["url"].as_str().unwrap_or_default();
        let base = server.split('/').skip(3).map(|segment| format!("/{segment}")).collect();
        let mut spec = Self { document, base, validators: Mutex::default() };
        let exceptions = match name {
            dns::SPEC => dns::EXCEPTIONS,
            edgeworkers::SPEC => edgeworkers::EXCEPTIONS,
            cloudlets::LEGACY => cloudlets::LEGACY_EXCEPTIONS,
            cloudlets::SHARED => cloudlets::SHARED_EXCEPTIONS,
            gtm::SPEC => gtm::EXCEPTIONS,
            properties::SPEC => properties::EXCEPTIONS,
            _ if name.starts_with("f5-xc/") => f5xc::EXCEPTIONS,
            _ => &[],
        };
        for (reason, amend) in exceptions {
            let before = spec.document.clone();
            amend(&mut spec);
            assert!(spec.document != before, "this exception changes nothing: {reason}");
        }
        visit(&mut spec.document, &mut to_json_schema);
        spec
    }

    /// Whether the request went to this API.
    pub fn covers(&self, seen: &Recorded) -> bool {
        // F5 describes one API in many files.
        let is_elsewhere = self.base == f5xc::CONFIG && self.operation(seen).is_err();
        seen.path.starts_with(&format!("{}/", self.base)) && !is_elsewhere
    }

    /// Checks the path, the method, the parameters and the body.
    pub fn check_request(&self, seen: &Recorded) -> Result<()> {
        let check = || {
            let (template, operation) = self.operation(seen)?;
            self.check_parameters(seen, template, operation)?;
            match &operation["requestBody"] {
                Value::Null => ensure!(seen.body.is_empty(), "the operation takes no body"),
                body => {
                    self.check_content(&body["content"], seen.header("content-type"), &seen.body)?
                }
            }
            Ok(())
        };
        check().with_context(|| format!("request {seen}"))
    }

    /// Checks the status and the body. Injected replies and undescribed errors have nothing to
    /// be held to.
    pub fn check_reply(&self, seen: &Recorded) -> Result<()> {
        let Some(reply) = seen.reply.as_ref().filter(|_| !seen.injected) else {
            return Ok(());
        };
        let check = || {
            match &self.operation(seen)?.1["responses"][reply.status.to_string()] {
                Value::Null => ensure!(reply.status >= 400, "the status is not described"),
                _ if reply.status == 204 => ensure!(reply.body.is_empty(), "there is a body"),
                response => self.check_content(
                    &response["content"],
                    reply.header("content-type"),
                    &reply.body,
                )?,
            }
            Ok(())
        };
        check().with_context(|| format!("reply {} to {seen}", reply.status))
    }

    /// The vendor's example of a successful reply, for a path such as `/ids/{edgeWorkerId}`.
    pub fn example(&self, method: &str, template: &str) -> Value {
        let responses = &self.document["paths"][template][method.to_lowercase()]["responses"];
        let successes = members(responses).filter(|(status, _)| status.starts_with('2'));
        let mut contents = successes.flat_map(|(_, response)| members(&response["content"]));
        let example = contents.find_map(|(_, content)| content.get("example"));
        example.unwrap_or_else(|| panic!("{method} {template} has no example")).clone()
    }

    /// Of the paths that match, the one with the fewest variables wins.
    fn operation(&self, seen: &Recorded) -> Result<(&str, &Value)> {
        let path = seen.path.strip_prefix(&self.base).context("the path is outside this API")?;
        let fits = |(part, given): (&str, &str)| {
            part == given || (part.starts_with('{') && !given.is_empty())
        };
        let (template, item) = members(&self.document["paths"])
            .filter(|(template, _)| template.split('/').count() == path.split('/').count())
            .filter(|(template, _)| template.split('/').zip(path.split('/')).all(fits))
            .min_by_key(|(template, _)| template.matches('{').count())
            .context("no path matches")?;
        let operation =
            item.get(seen.method.as_str().to_lowercase()).context("the path lacks this method")?;
        Ok((template, operation))
    }

    fn check_parameters(&self, seen: &Recorded, template: &str, operation: &Value) -> Result<()> {
        let lists = [&operation["parameters"], &self.document["paths"][template]["parameters"]];
        let declared: Vec<_> = lists.into_iter().filter_map(Value::as_array).flatten().collect();
        let whole = format!("{}{template}", self.base);
        let in_path = whole.split('/').skip(1).zip(seen.segments()).filter_map(|(part, text)| {
            Some(("path", part.strip_prefix('{')?.strip_suffix('}')?.to_owned(), text))
        });
        let in_query = seen.parameters().into_iter().map(|(name, text)| ("query", name, text));
        let mut given = HashSet::new();
        for (place, name, text) in in_path.chain(in_query) {
            let parameter = declared
                .iter()
                .find(|parameter| parameter["in"] == place && parameter["name"] == name);
            let schema = &parameter
                .with_context(|| format!("the parameter {name} is not described"))?["schema"];
            let value = match schema["type"].as_str() {
                Some("integer" | "number" | "boolean") => {
                    text.parse().unwrap_or_else(|_| json!(text))
                }
                _ => json!(text),
            };
            self.validate(schema, &value).with_context(|| format!("parameter {name}"))?;
            ensure!(given.insert(name.clone()), "the parameter {name} is repeated");
        }
        for parameter in declared
            .iter()
            .filter(|parameter| parameter["in"] == "query" && parameter["required"] == true)
        {
            let name = parameter["name"].as_str().unwrap();
            ensure!(given.contains(name), "the parameter {name} is missing");
        }
        Ok(())
    }

    fn check_content(
        &self,
        described: &Value,
        content_type: Option<&str>,
        body: &[u8],
    ) -> Result<()> {
        let media = content_type.and_then(|text| text.split(';').next()).unwrap_or_default();
        let content = described
            .get(media)
            .or(described.get("*/*"))
            .with_context(|| format!("the content type {media:?} is not described"))?;
        if media.ends_with("json") {
            self.validate(&content["schema"], &serde_json::from_slice(body)?)?;
        }
        Ok(())
    }

    fn validate(&self, schema: &Value, value: &Value) -> Result<()> {
        let build = || {
            let root = json!({"allOf": [schema], "components": self.document["components"]});
            let options = jsonschema::options()
                .with_draft(jsonschema::Draft::Draft4)
                .should_validate_formats(true);
            Arc::new(options.build(&root).unwrap())
        };
        let mut validators =
            self.validators.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let validator = validators.entry(schema.to_string()).or_insert_with(build).clone();
        drop(validators);
        if let Err(error) = validator.validate(value) {
            bail!("{error} at {:?}", error.instance_path().to_string());
        }
        Ok(())
    }

    /// For exceptions: an operation, to change or to add.
    fn at(&mut self, method: &str, template: &str) -> &mut Value {
        &mut self.document["paths"][template][method]
    }

    /// For exceptions: lets a GET take a boolean query parameter.
    fn allow_flag(&mut self, template: &str, name: &str) {
        let parameters = self.at("get", template)["parameters"].as_array_mut().unwrap();
        parameters.push(json!({"in": "query", "name": name, "schema": {"type": "boolean"}}));
    }

    /// For exceptions: gives every object that has the member `beside` a member `name`.
    fn allow_member(&mut self, beside: &str, name: &str, schema: Value) {
        visit(&mut self.document, &mut |object| {
            if let Some(known) =
                object.get_mut("properties").filter(|known| known.get(beside).is_some())
            {
                known[name] = schema.clone();
            }
        });
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Calls `change` on every object outside the examples.
fn visit(value: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, change)),
        Value::Object(object) => {
            change(object);
            object
                .iter_mut()
                .filter(|(key, _)| *key != "example")
                .for_each(|(_, member)| visit(member, change));
        }
        _ => {}
    }
}

/// OpenAPI 3.0 says `nullable` where JSON Schema lists a second type.
fn to_json_schema(schema: &mut Map<String, Value>) {
    if schema.get("nullable") == Some(&json!(true))
        && let Some(kind) = schema.get_mut("type").filter(|kind| kind.is_string())
    {
        *kind = json!([kind, "null"]);
    }
}

const SWITCH_KEY: Exception = (
    "this copy leaves out the account switch key, which the gateway takes on every call",
    |spec| {
        let key = json!({"in": "query", "name": "accountSwitchKey", "schema": {"type": "string"}});
        for path in spec.document["paths"].as_object_mut().unwrap().values_mut() {
            let shared = path.as_object_mut().unwrap().entry("parameters").or_insert(json!([]));
            shared.as_array_mut().unwrap().push(key.clone());
        }
    },
);
