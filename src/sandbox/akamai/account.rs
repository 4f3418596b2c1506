//! An Akamai account and its groups.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Call;
use crate::sandbox::{Estate, Reply, message::Answer};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    /// Without Property Manager's `act_` prefix.
    pub id: String,
    pub name: String,
    pub contract: String,
    /// The `accountSwitchKey` that names this account.
    pub switch_key: String,
    /// New objects go into the first.
    pub groups: Vec<Group>,
}

impl Default for Account {
    fn default() -> Self {
        Self {
            id: "1-SANDBOX".into(),
            name: "Sandbox".into(),
            contract: "1-CONTRACT".into(),
            switch_key: "1-SANDBOX:1-HOME".into(),
            groups: vec![Group { id: 1000, name: "Main".into(), capabilities: Permission::all() }],
        }
    }
}

impl Account {
    pub(super) fn group(&self, id: u64) -> Option<&Group> {
        self.groups.iter().find(|group| group.id == id)
    }

    /// An account in which no group has a right to delete goes by the right to write.
    pub(super) fn to_delete(&self, own: Permission, otherwise: Permission) -> Permission {
        let mut granted = self.groups.iter().flat_map(|group| &group.capabilities);
        if granted.any(|it| Permission::DELETES.contains(it)) { own } else { otherwise }
    }

    pub(super) fn allows(&self, group: u64, capability: Permission) -> bool {
        self.group(group).is_some_and(|group| group.capabilities.contains(&capability))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub id: u64,
    pub name: String,
    #[serde(default = "Permission::all")]
    pub capabilities: Vec<Permission>,
}

/// What the caller may do with a group's EdgeWorkers and cloudlet policies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Permission {
    View,
    Edit,
    ViewVersion,
    CreateVersion,
    ViewActivation,
    Activate,
    /// This and the next are in recorded replies, and not in the spec.
    Delete,
    DeleteVersion,
}

impl Permission {
    pub const VIEWER: [Self; 3] = [Self::View, Self::ViewVersion, Self::ViewActivation];

    pub const DELETES: [Self; 2] = [Self::Delete, Self::DeleteVersion];

    /// All those of the spec.
    pub fn all() -> Vec<Self> {
        [Self::VIEWER, [Self::Edit, Self::CreateVersion, Self::Activate]].concat()
    }
}

impl Estate {
    /// Adds a group, or replaces the one with this id.
    pub fn group(&mut self, id: u64, name: &str, capabilities: &[Permission]) {
        let group = Group { id, name: name.into(), capabilities: capabilities.into() };
        match self.account.groups.iter_mut().find(|old| old.id == id) {
            Some(old) => *old = group,
            None => self.account.groups.push(group),
        }
    }

    /// The account that `switch_key` selects, empty at first.
    pub fn other_account(&mut self, switch_key: &str, id: &str) -> &mut Estate {
        let other = self.other_accounts.entry(switch_key.into()).or_default();
        other.clock = self.clock;
        other.account.id = id.into();
        other.account.switch_key = switch_key.into();
        other
    }
}

/// The one call of Identity and Access Management that is imitated.
pub(in crate::sandbox) fn switch_keys(estate: &mut Estate, call: &Call) -> Answer {
    if call.request.method != "GET" || call.path != ["api-clients", "self", "account-switch-keys"] {
        return Err(Reply::of_problem(404, &json!({"title": "Not Found", "status": 404})));
    }
    let others = estate.other_accounts.values().map(|other| &other.account);
    let keys = [&estate.account].into_iter().chain(others);
    let keys = keys.map(|it| json!({"accountSwitchKey": it.switch_key, "accountName": it.name}));
    Ok(Reply::of_json(200, &Value::from_iter(keys)))
}
