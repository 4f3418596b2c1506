//! What the console has for Terraform.

use unmoor::app::Flags;

use super::{LARGE, driver::Driver};
use crate::{
    harness::Rig,
    terraform::{edgeworker, state},
};

const LONG: &str =
    r#"akamai_edgeworker.storefront_and_checkout["geo redirect for every country store"]"#;

/// Terraform owns the first of two EdgeWorkers.
fn half_managed() -> (Rig, Flags) {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo");
        estate.add_edgeworker(43, "stray");
    });
    rig.write("state.json", state(&[(LONG, edgeworker().1)]));
    let flags = Flags { tfstate: vec![rig.path("state.json")], ..Flags::default() };
    (rig, flags)
}

#[tokio::test]
async fn a_hand_over_that_is_wider_than_the_screen_is_copied_whole() {
    let (rig, flags) = half_managed();
    let mut console = Driver::with(&rig, flags, "edgeworker/42").await;
    console.press("Ctrl-D").confirm("geo").await.sees("✓ done").await;
    console.shows("c copy for Terraform").press("c");
    let copied = console.session.take_copied().unwrap();
    let commands: Vec<_> = copied.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(commands, [format!("terraform state rm '{LONG}'")]);
}

#[tokio::test]
async fn only_the_detail_of_an_unmanaged_object_has_an_import_block() {
    let (rig, flags) = half_managed();
    let mut console = Driver::with(&rig, flags, "edgeworker/43").await;
    console.size = LARGE;
    console.shows("to = akamai_edgeworker.stray").shows("id = \"43\"");
    console.press(": edgeworker/42 Enter").sees("storefront_and_checkout").await.lacks("import {");
}

#[tokio::test]
async fn a_trace_leaves_the_owners_addresses_to_the_detail() {
    let (rig, flags) = half_managed();
    let mut console = Driver::with(&rig, flags, "edgeworker/42").await;
    console.press("t").sees("(Terraform)").await.size = LARGE;
    console.lacks("storefront_and_checkout").press("Enter").sees("storefront_and_checkout").await;
}
