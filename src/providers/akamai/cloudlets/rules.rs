//! A version's match rules, as they are shown, compared and uploaded.

use serde_json::{Map, Value};

use super::{client::Client, kinds::Key};
use crate::model::{Cell, Fault, Section, SectionRole, VersionFile, text};

/// Made up by the server for each version, so they would differ where no rule does.
const GENERATED: [&str; 2] = ["akaRuleId", "location"];
/// What a rule's line shows elsewhere, or what says nothing about its effect.
const NOT_AN_ACTION: [&str; 9] =
    ["name", "type", "id", "start", "end", "matches", "matchURL", "matchesAlways", "disabled"];

/// In order, since the first that matches wins.
pub fn of(version: &Value) -> Vec<Value> {
    let mut rules =
        version.get("matchRules").and_then(Value::as_array).cloned().unwrap_or_default();
    for rule in rules.iter_mut().filter_map(Value::as_object_mut) {
        rule.retain(|name, _| !GENERATED.contains(&name.as_str()));
    }
    rules
}

/// Replies can give a Request Control rule a `matchURL`, which its schema does not allow.
pub fn uploadable(version: &Value) -> Vec<Value> {
    let mut rules = of(version);
    for rule in rules.iter_mut().filter_map(Value::as_object_mut) {
        if rule.get("type").is_some_and(|kind| kind == "igMatchRule") {
            rule.shift_remove("matchURL");
        }
    }
    rules
}

pub async fn files(client: &Client, key: Key, number: &str) -> Result<Vec<VersionFile>, Fault> {
    let version = client.version(key, number).await?.value();
    let configuration = version.get("configuration").filter(|value| !value.is_null()).cloned();
    let documents =
        [("match-rules.json", Some(of(&version).into())), ("configuration.json", configuration)];
    let file = |(name, document): (&str, Option<Value>)| {
        let mut document = document?;
        document.sort_all_objects();
        Some(VersionFile::json(name, &document))
    };
    Ok(documents.into_iter().filter_map(file).collect())
}

/// One line for each rule of these versions.
pub fn section(versions: &[(u64, Value)]) -> Section {
    let mut rows = Vec::new();
    for (number, version) in versions {
        for rule in of(version).iter().filter_map(Value::as_object) {
            let name = rule.get("name").filter(|name| !name.is_null()).map(plain);
            rows.push(vec![
                Cell::text(number),
                Cell::maybe(name),
                Cell::text(condition(rule)),
                Cell::text(action(rule)),
            ]);
        }
    }
    Section {
        role: SectionRole::Rules,
        title: "Match rules",
        headings: &["Version", "Rule", "When", "Then"],
        rows,
    }
}

/// Each rule of a version as `name: when → then`.
pub fn lines(version: &Value) -> Vec<String> {
    let line = |rule: &Map<String, Value>| {
        let name = rule.get("name").filter(|name| is_set(name)).map(|name| plain(name) + ": ");
        format!("{}{} → {}", name.unwrap_or_default(), condition(rule), action(rule))
    };
    of(version).iter().filter_map(Value::as_object).map(line).collect()
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn is_set(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "")
}

fn condition(rule: &Map<String, Value>) -> String {
    if rule.get("disabled").is_some_and(is_set) {
        return "never (disabled)".into();
    }
    let describe = |test: &Value| {
        let word = |name| test.get(name).filter(|value| is_set(value)).map(plain);
        let negation = word("negate").map(|_| "not".into());
        let words = [
            word("matchType"),
            negation,
            word("matchOperator"),
            word("matchValue"),
            word("objectMatchValue"),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let tests = rule.get("matches").and_then(Value::as_array).into_iter().flatten().map(describe);
    let all: Vec<_> = rule
        .get("matchURL")
        .filter(|url| is_set(url))
        .map(plain)
        .into_iter()
        .chain(tests)
        .collect();
    if all.is_empty() { "always".into() } else { all.join(" and ") }
}

fn action(rule: &Map<String, Value>) -> String {
    let settings = rule
        .iter()
        .filter(|(name, value)| is_set(value) && !NOT_AN_ACTION.contains(&name.as_str()));
    text::list(settings.map(|(name, value)| format!("{name} {}", plain(value))))
}
