//! Real OpenTofu plans, made by `tests/fixtures/terraform/shapes/make.sh`. Only the resource types
//! and attributes are ours; the actions, addresses and dependencies are OpenTofu's.

use super::*;

/// What stands in for a `terraform_data` block.
#[derive(Clone)]
pub struct Block {
    pub r#type: &'static str,
    pub before: Value,
    pub after: Value,
}

impl Block {
    pub fn new(r#type: &'static str, before: Value, after: Value) -> Self {
        Self { r#type, before, after }
    }

    /// Created again just as it was.
    pub fn same(r#type: &'static str, attributes: Value) -> Self {
        Self::new(r#type, attributes.clone(), attributes)
    }
}

/// The blocks named `object` and `renamed` become `object`, and the one named `holder`, `holder`.
pub fn shaped(shape: &str, object: &Block, holder: Option<&Block>) -> Value {
    let path =
        format!("{}/tests/fixtures/terraform/shapes/{shape}.json", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path)
        .unwrap()
        .replace(
            "terraform_data.holder",
            &format!("{}.holder", holder.map_or("terraform_data", |it| it.r#type)),
        )
        .replace("terraform_data.object", &format!("{}.object", object.r#type))
        .replace("terraform_data.renamed", &format!("{}.renamed", object.r#type))
        .replace(r#"[["triggers_replace"]]"#, r#"[["name"]]"#);
    let mut plan: Value = serde_json::from_str(&text).unwrap();
    let block_of = |it: &Value| if it["name"] == "holder" { holder } else { Some(object) };
    for resource in plan["resource_changes"].as_array_mut().unwrap() {
        let Some(block) = block_of(resource) else { continue };
        resource["type"] = block.r#type.into();
        let change = &mut resource["change"];
        let after =
            if change["actions"] == json!(["no-op"]) { &block.before } else { &block.after };
        for (side, attributes) in [("before", &block.before), ("after", after)] {
            if !change[side].is_null() {
                change[side] = attributes.clone();
            }
        }
    }
    for resource in
        plan["prior_state"]["values"]["root_module"]["resources"].as_array_mut().unwrap()
    {
        let Some(block) = block_of(resource) else { continue };
        resource["type"] = block.r#type.into();
        resource["values"] = block.before.clone();
    }
    plan
}
