//! The console on F5's kinds.

use super::*;
use crate::console::driver::Driver;

#[tokio::test]
async fn the_wizard_asks_what_a_load_balancer_gets_when_its_last_policy_goes() {
    let rig = shop(|tenant| {
        tenant.add(POLICY, "shop/only", allow_some());
        tenant.add_load_balancer("udp", "shop/logs", &["only"]);
    });
    let mut console = Driver::open(&rig, "service-policy/shop/only").await;
    console
        .press("Ctrl-D")
        .sees("Blocked")
        .await
        .press("Enter Space")
        .sees("last policy goes")
        .await;
    console.press("Enter").shows("[Choices]").press("j j Space").sees("Enter go on").await;
    console.press("Enter Enter").shows("[Confirm]").press("only Enter").sees("Verified gone").await;
    assert_eq!(
        spec(&rig, "udp_loadbalancer", "shop/logs")["service_policies_from_namespace"],
        json!({})
    );
}

#[tokio::test]
async fn no_delete_is_offered_for_a_built_in() {
    let rig = shop(|_| {});
    let mut console = Driver::open(&rig, "service-policies").await;
    console.shows("Ctrl-D").press("/ built-in Enter").shows("ves-io-allow-all").lacks("Ctrl-D");
    console.press("Ctrl-D").settle().await.lacks("[Impact]");
}
