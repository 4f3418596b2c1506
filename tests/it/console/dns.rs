//! Records and traces in the console.

use unmoor::sandbox::Network;

use super::driver::Driver;
use crate::{
    dns::{live, rig, tracing::chain},
    harness::Rig,
};

#[tokio::test]
async fn the_form_shows_the_diff_and_swaps_the_record() {
    let rig = rig(|_| {});
    let mut console = Driver::open(&rig, "records").await;
    console.press("/ 192.0.2.2 Enter").lacks("api.example.com").press("Ctrl-E");
    console
        .shows("- www.example.com 300 A 192.0.2.2")
        .press("Ctrl-U CNAME Tab Enter")
        .shows("Enter the new data");
    console.press("edge..example.com Enter").sees("is not valid for type CNAME").await;
    console
        .press("Esc Ctrl-U edge.example.com Tab Tab 60")
        .shows("+ www.example.com 60 CNAME edge.example.com");
    rig.assert_untouched();
    console.press("Enter").confirm("www.example.com").await.sees("✓ done").await;
    assert_eq!(live(&rig, "www.example.com", "CNAME").unwrap().ttl, 60);
    console.press("Esc Esc").settle().await.shows("edge.example.com.").lacks("192.0.2.1");
}

#[tokio::test]
async fn a_hostname_opens_its_chain_and_each_node_its_detail() {
    let rig = chain();
    let mut console = Driver::open(&rig, "overview").await;
    console.press(": www.example.com").shows("trace it").press("Enter").sees("✗ broken").await;
    console
        .settle()
        .await
        .press("j j j")
        .shows("Ctrl-E replace")
        .press("Ctrl-E")
        .sees("- www.example.com 300 CNAME hop.example.com.")
        .await;
    console.press("Esc j j Enter").sees("property/prp_1").await;
}

#[tokio::test]
async fn a_vast_table_sorts_and_filters_and_its_cursor_stays_on_its_row() {
    let rig = Rig::with(|estate| _ = estate.zone("example.com").fill(3_000));
    let mut console = Driver::open(&rig, "records").await;
    console.shows("[3002]").press("S").shows("›  host-002999").press("j");
    rig.sandbox.edit(|estate| {
        _ = estate.zone("example.com").set("zebra.example.com", "A", 60, &["192.0.2.9"])
    });
    console.press("r").settle().await.shows("zebra").shows("›  host-002998");
    console.press("/ host-0012 Enter").shows("[100 of 3003]").press("s").settle().await;
    console.press("g").shows("›  host-001200");
}

#[tokio::test]
async fn a_rollback_from_a_trace_is_offered_and_keeps_that_branch_s_network() {
    let rig = chain();
    let mut console = Driver::open(&rig, "www.example.com").await;
    console.sees("✗ broken").await.press("j j j j j").shows("Ctrl-B roll back");
    console.press("Ctrl-B").lacks("On which network?").sees("shows no other version").await;
    console.shows("Rollback site on production").lacks("No live user");
}

#[tokio::test]
async fn a_long_name_does_not_push_the_network_out_of_the_wizard_s_title() {
    const NAME: &str = "storefront-and-checkout-redirects";
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(1, NAME).live(Network::Production, "1");
    });
    let mut console = Driver::open(&rig, "activations").await;
    console
        .press("Ctrl-X")
        .sees("Enter go on")
        .await
        .shows(&format!("{NAME} on production"))
        .shows("[Impact]");
}
