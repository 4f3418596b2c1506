//! States: files, folders of them, or standard input.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Mapping,
    document::Document,
    folder,
    input::{self, Layout},
};
use crate::model::{Error, Fault, Gap, Owner, Owners, text};

pub const SOURCE: &str = "terraform";

pub fn read_states(paths: &[PathBuf], mapping: &Mapping) -> Result<Owners, Error> {
    let mut owners = Owners::default();
    for path in paths {
        if !input::is_stdin(path) && path.is_dir() {
            read_folder(path, mapping, &mut owners)?;
        } else {
            let document = input::read(path, Layout::State, mapping)
                .map_err(|why| why.explain(path, Layout::State))?;
            add(document, path, &mut owners);
        }
    }
    Ok(owners)
}

fn read_folder(folder: &Path, mapping: &Mapping, owners: &mut Owners) -> Result<(), Error> {
    let mut has_state = false;
    let mut others = Vec::new();
    for path in folder::candidates(folder)? {
        match input::read(&path, Layout::State, mapping) {
            Ok(document) => {
                add(document, &path, owners);
                has_state = true;
            }
            Err(why) if folder::is_meant_as_state(&path) => {
                return Err(why.explain(&path, Layout::State));
            }
            Err(_) => others.push(input::name(&path)),
        }
    }
    match others.as_slice() {
        [] => {}
        [only] => owners.warnings.push(format!("{only} is not a state, and is left out")),
        several => owners.warnings.push(format!(
            "{} files are not states, and are left out: {}",
            several.len(),
            text::shorten(&text::list(several), 200)
        )),
    }
    if has_state {
        return Ok(());
    }
    let folder = folder.display();
    Err(Error::failed(format!(
        "{folder} holds no .tfstate or .json state; save one with `terraform state pull`"
    )))
}

fn add(document: Document, path: &Path, owners: &mut Owners) {
    let file: Arc<str> = input::name(path).into();
    if document.resource_count == 0 {
        owners
            .warnings
            .push(format!("{file} is an empty state; check the workspace and the backend"));
    }
    owners.lineages.extend(document.lineage.map(|lineage| (file.clone(), lineage)));
    let mut found = Vec::with_capacity(document.instances.len());
    for instance in document.instances {
        let Some(claim) = instance.claim else {
            let fault = Fault::Failed(format!(
                "its attributes in {file} do not say; run `terraform apply -refresh-only`"
            ));
            let gaps = owners.unidentified.entry(instance.resource_type.prefix).or_default();
            gaps.push(unidentified(&instance.address, &fault));
            continue;
        };
        found.push(Owner {
            expects: claim.expects,
            is_destroyed_last: instance.is_destroyed_last,
            ..Owner::new(claim.object, instance.address.into(), file.clone(), instance.deposed)
        });
    }
    owners.add(found);
}

pub fn unidentified(resource: &str, fault: &Fault) -> Gap {
    Gap::new(
        SOURCE,
        format_args!("{SOURCE}:{resource}"),
        &format!("Cannot tell which object {resource} stands for"),
        fault,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::Address,
        terraform::{Claim, Loss, Mapping, ResourceType, Resources},
    };

    /// The fixtures are real output, so they hold only Terraform's built-in resource.
    fn built_in() -> Mapping {
        const DATA: Resources = Resources {
            type_prefixes: &[],
            attributes: &["id"],
            types: &[ResourceType::new("terraform_data", "data", Loss::WhileInUse, |it| {
                Ok(Claim::whole(Address::new("data", [it.required("id")?])))
            })],
            import: |_| None,
        };
        Mapping::new(vec![&DATA])
    }

    fn fixture(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/terraform").join(name)
    }

    fn resources(name: &str) -> Vec<(String, bool)> {
        let owners = read_states(&[fixture(name)], &built_in()).unwrap();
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
            let plan = crate::terraform::read_plan(&fixture(name), &built_in()).unwrap();
            let deleted: Vec<_> = plan.deleted_owners().collect();
            assert_eq!(deleted.len(), 5, "{name}");
            assert!(!deleted.iter().any(|owner| owner.resource.contains("forgotten")));
        }
    }
}
