//! Accounts whose groups have rights to delete that are apart from the rights to write.

use unmoor::sandbox::Permission::{self, Activate, CreateVersion, Delete, DeleteVersion, Edit};

use super::*;

/// Another group has every right, which shows that the account tells them apart.
fn granting(rights: &[Permission]) -> Rig {
    let mut rig = Rig::with(|estate| {
        estate.group(9, "Other", &[Permission::all(), Permission::DELETES.into()].concat());
        estate.group(1000, "Main", &[&Permission::VIEWER, rights].concat());
        orphan(estate);
    });
    rig.replies_beyond_spec = true;
    rig
}

#[test]
fn the_right_to_edit_does_not_take_production_off_for_a_delete_that_would_be_refused() {
    let rig = granting(&[Edit, CreateVersion, Activate]);
    rig.run(DELETE).exits(3).says("lacks DELETE;");
    rig.run("delete edgeworker-version/42/1 --yes").exits(3).says("lacks DELETE_VERSION;");
    rig.assert_untouched();
}

#[test]
fn the_right_to_delete_is_enough_without_the_right_to_edit() {
    let rig = granting(&[Activate, Delete, DeleteVersion]);
    rig.run("delete edgeworker-version/42/1 --yes").exits(0);
    rig.run(DELETE).exits(0);
    assert!(!exists(&rig, 42));
}

#[test]
fn a_delete_warns_of_edgekv_tokens_that_a_new_id_may_not_use() {
    let rig = Rig::with(|estate| {
        estate
            .add_edgeworker(42, "store")
            .with_file("1", "edgekv_tokens.js", "SECRET")
            .live(Staging, "1");
        estate.add_edgeworker(43, "plain").live(Staging, "1");
    });
    rig.run("delete edgeworker/42 --dry-run")
        .exits(0)
        .says("has EdgeKV tokens")
        .never_says("SECRET");
    rig.run("delete edgeworker/43 --dry-run").exits(0).never_says("EdgeKV");
}
