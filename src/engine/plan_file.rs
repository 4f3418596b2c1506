//! A plan as a file: `--out`, and a run's `plan.json`.

use std::path::Path;

use serde_json::{Value, json};

use super::files;
use crate::{
    config::read_text,
    model::{Error, Plan, text},
};

/// The plan as JSON, with a checksum that shows whether it was edited afterwards.
pub fn plan_document(plan: &Plan) -> Value {
    let mut document = json!(plan);
    let checksum = checksum(&document);
    if let Some(members) = document.as_object_mut() {
        members.insert("checksum".into(), checksum.into());
    }
    document
}

/// Covers what the run would do and what forbids it, however the file is laid out.
fn checksum(document: &Value) -> String {
    let mut covered = json!(["steps", "blockers", "cautions"].map(|member| document.get(member)));
    covered.sort_all_objects();
    text::sha256(covered.to_string().as_bytes())
}

pub fn save_plan(plan: &Plan, path: &Path) -> Result<(), Error> {
    let content = text::clean_json(&format!("{:#}\n", plan_document(plan)));
    let is_stream = path.metadata().is_ok_and(|found| !found.is_file());
    let written = if is_stream {
        std::fs::write(path, content)
    } else {
        files::write(path, content.as_bytes())
    };
    written.map_err(|why| files::cannot_write(path, &why))
}

pub fn load_plan(path: &Path) -> Result<Plan, Error> {
    let shown = path.display();
    let unreadable = |why: String| {
        Error::failed(format!(
            "{shown} cannot be read as a plan: {why}. A command saves one with --out FILE"
        ))
    };
    let document: Value =
        serde_json::from_str(&read_text(path)?).map_err(|why| unreadable(why.to_string()))?;
    files::refuse_newer(path, &document)?;
    let plan = files::from_versioned(&document).map_err(unreadable)?;
    if document.get("checksum").and_then(Value::as_str) != Some(&checksum(&document)) {
        return Err(Error::refused(format!("{shown} was edited after it was planned; plan again")));
    }
    Ok(plan)
}
