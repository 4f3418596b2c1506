//! States: files, folders of them, or standard input.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    document::{Document, Instance},
    input::{self, Layout},
};
use crate::model::{Claimed, Error, Fault, Gap, Mapped, Owner, Owners};

pub const SOURCE: &str = "terraform";

pub fn read_states<M: Mapped>(paths: &[PathBuf]) -> Result<Owners, Error> {
    let mut owners = Owners::default();
    for path in paths {
        if !input::is_stdin(path) && path.is_dir() {
            read_folder::<M>(path, &mut owners)?;
        } else {
            let document = input::read::<M>(path, Layout::State)
                .map_err(|why| why.explain(path, Layout::State))?;
            add(document, path, &mut owners);
        }
    }
    Ok(owners)
}

/// Every `.tfstate` below it must be a state. A `.json` may be something else, and is then named.
fn read_folder<M: Mapped>(folder: &Path, owners: &mut Owners) -> Result<(), Error> {
    // `.terraform` and its like hold backend stubs and other people's modules.
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut has_state = false;
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        let entry = entry.map_err(|why| {
            Error::failed(format!("cannot list the states: {why}; check its permissions"))
        })?;
        let (path, has) = (entry.path(), |extension| {
            entry.path().extension().is_some_and(|found| found == extension)
        });
        if !entry.file_type().is_file() || !(has("tfstate") || has("json")) {
            continue;
        }
        match input::read::<M>(path, Layout::State) {
            Ok(document) => {
                add(document, path, owners);
                has_state = true;
            }
            Err(why) if why.is_other_json && has("json") => {
                owners.warnings.push(format!("{} is not a state, and is left out", path.display()));
            }
            Err(why) => return Err(why.explain(path, Layout::State)),
        }
    }
    if has_state {
        return Ok(());
    }
    let folder = folder.display();
    Err(Error::failed(format!(
        "{folder} holds no .tfstate or .json state; save one with `terraform state pull`"
    )))
}

fn add<M: Mapped>(document: Document<M>, path: &Path, owners: &mut Owners) {
    let file: Arc<str> = input::name(path).into();
    let (raw, shown) = (document.resources.unwrap_or_default(), document.values);
    if raw.is_empty() && shown.as_ref().is_none_or(|values| values.is_empty()) {
        owners
            .warnings
            .push(format!("{file} is an empty state; check the workspace and the backend"));
    }
    let raw = raw.into_iter().flat_map(|resource| resource.instances);
    let mut found = Vec::new();
    for Instance { address, deposed, claimed, .. } in
        raw.chain(shown.into_iter().flat_map(|values| values.into_instances()))
    {
        match claimed {
            Claimed::Object(object, expects) | Claimed::Contents(object, expects) => {
                found.push(Owner {
                    object,
                    resource: address.into(),
                    file: file.clone(),
                    deposed,
                    expects,
                });
            }
            Claimed::Unidentified(prefix) => {
                let fault = Fault::Failed(format!(
                    "its attributes in {file} do not say; run `terraform apply -refresh-only`"
                ));
                owners.unidentified.entry(prefix).or_default().push(unidentified(&address, &fault));
            }
            Claimed::Foreign => {}
        }
    }
    owners.add(found);
}

pub fn unidentified(resource: &str, fault: &Fault) -> Gap {
    Gap::new(
        SOURCE,
        format_args!("{SOURCE}:{resource}"),
        &format!("Which object {resource} is, is unknown"),
        fault,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Address, Expects, Mapping};

    /// The fixtures are real output, so they hold only Terraform's built-in resource.
    struct BuiltIn;

    impl Mapped for BuiltIn {
        const MAPPING: &'static Mapping = &Mapping {
            attributes: &["id"],
            claim: |_, attributes| match attributes["id"].as_str() {
                Some(id) => Claimed::Object(Address::new("data", [id]), Expects::Nothing),
                None => Claimed::Unidentified("data"),
            },
            fingerprint: |_| None,
            collide: |_, _| false,
            replacement: |_| None,
            hangs_when_off: |_| false,
            import: |_| None,
        };
    }

    fn fixture(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/terraform").join(name)
    }

    fn resources(name: &str) -> Vec<(String, bool)> {
        let owners = read_states::<BuiltIn>(&[fixture(name)]).unwrap();
        assert!(owners.unidentified.is_empty());
        let mut all: Vec<_> =
            owners.all().iter().map(|owner| (owner.resource.to_string(), owner.deposed)).collect();
        all.sort();
        all
    }

    #[test]
    fn addresses_built_from_a_raw_state_are_those_that_terraform_shows() {
        assert_eq!(resources("show-state.json").len(), 9);
        assert_eq!(resources("state-v4.tfstate"), resources("show-state.json"));
        assert_eq!(resources("opentofu-state-v4.tfstate"), resources("show-state.json"));
    }

    #[test]
    fn a_deposed_object_is_owned_beside_the_current_one() {
        let both = resources("deposed-v4.tfstate");
        assert_eq!(both, [(both[0].0.clone(), false), (both[0].0.clone(), true)]);
        assert_eq!(both, resources("deposed-show-state.json"));
    }

    #[test]
    fn a_real_plan_is_read_by_its_actions_alone() {
        for name in ["show-plan.json", "opentofu-show-plan.json"] {
            let plan = crate::terraform::read_plan::<BuiltIn>(&fixture(name)).unwrap();
            let deleted: Vec<_> =
                plan.changes.iter().filter_map(|change| change.deletes.as_ref()).collect();
            assert_eq!(deleted.len(), 5, "{name}");
            assert!(!deleted.iter().any(|owner| owner.resource.contains("forgotten")));
        }
    }
}
