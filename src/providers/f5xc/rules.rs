//! What a policy can decide.

use std::fmt;

use serde_json::Value;

use super::object::{is_set, items, string};
use crate::model::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    AllowAll,
    DenyAll,
    AllowList,
    DenyList,
    RuleList(usize),
    Legacy,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    form: Form,
    pub may_allow: bool,
    pub may_deny: bool,
    /// It allows whatever it does not deny, on every server.
    pub lets_the_rest_in: bool,
}

impl Rules {
    /// What cannot be read may do anything.
    pub const UNKNOWN: Self = Self::new(Form::Unknown, true, true, false);
    pub const ALLOW_ALL: Self = Self::new(Form::AllowAll, true, false, true);

    const fn new(form: Form, may_allow: bool, may_deny: bool, lets_the_rest_in: bool) -> Self {
        Self { form, may_allow, may_deny, lets_the_rest_in }
    }

    pub fn of(spec: &Value) -> Self {
        let by_default = |list, action| spec.get(list).is_some_and(|list| is_set(list, action));
        let mut rules = if is_set(spec, "allow_all_requests") {
            Self::ALLOW_ALL
        } else if is_set(spec, "deny_all_requests") {
            Self::new(Form::DenyAll, false, true, false)
        } else if is_set(spec, "allow_list") {
            let [allows, denies] = ["default_action_allow", "default_action_deny"]
                .map(|it| by_default("allow_list", it));
            Self::new(Form::AllowList, true, denies, allows)
        } else if is_set(spec, "deny_list") {
            let allows = by_default("deny_list", "default_action_allow");
            Self::new(Form::DenyList, allows, true, allows)
        } else if is_set(spec, "rule_list") {
            // `DENY` is the default, which a reply may leave out.
            let actions: Vec<_> =
                items(spec, "/rule_list/rules").map(|rule| string(rule, "/spec/action")).collect();
            let may_deny =
                actions.iter().any(|action| !matches!(action, Some("ALLOW" | "NEXT_POLICY")));
            Self::new(
                Form::RuleList(actions.len()),
                actions.contains(&Some("ALLOW")),
                may_deny,
                false,
            )
        } else if is_set(spec, "legacy_rule_list") {
            Self { form: Form::Legacy, ..Self::UNKNOWN }
        } else {
            Self::UNKNOWN
        };
        rules.lets_the_rest_in &= servers(spec).is_none();
        rules
    }

    pub fn can_be_created(self) -> bool {
        self.form != Form::Legacy
    }

    pub fn is_known(self) -> bool {
        self.form != Form::Unknown
    }
}

/// The member that limits a policy to some servers.
pub fn servers(spec: &Value) -> Option<&Value> {
    spec.get(
        ["server_name", "server_name_matcher", "server_selector"]
            .into_iter()
            .find(|it| is_set(spec, it))?,
    )
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::AllowAll => f.write_str("allow all"),
            Form::DenyAll => f.write_str("deny all"),
            Form::AllowList => f.write_str("allow list"),
            Form::DenyList => f.write_str("deny list"),
            Form::RuleList(rules) => f.write_str(&text::count(rules, "rule")),
            Form::Legacy => f.write_str("legacy rules"),
            Form::Unknown => f.write_str("unknown"),
        }
    }
}
