//! Retiring, what is left behind, and marks across tables, in the console.

use unmoor::sandbox::Sandbox;

use super::*;
use crate::console::driver::Driver;

fn notifying(mut rig: Rig) -> Rig {
    rig.profile("notify = [\"ops@example.com\"]");
    rig
}

fn findings(rig: &Rig) -> Vec<String> {
    rig.write("demo.tfstate", include_str!("../../../assets/terraform.tfstate"));
    let found = rig.run("findings --json --tfstate demo.tfstate").json();
    found["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["rule"], it["address"]))
        .collect()
}

#[tokio::test]
async fn in_the_demo_one_wizard_retires_a_site_and_leaves_no_new_finding() {
    let mut rig = notifying(Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap()));
    rig.replies_beyond_spec = true;
    rig.set("UNMOOR_TIME_SCALE", 0.002);
    rig.sandbox.edit(|estate| {
        estate.propagation.time = std::time::Duration::ZERO;
        // A TTL is waited out in real time.
        point(estate, "go.example.com", EDGE);
    });
    let before = findings(&rig);
    let mut console = Driver::open(&rig, "hostnames").await;
    console
        .press("/go.example Enter Ctrl-D")
        .sees("Retire go.example.com")
        .await
        .sees("Who is affected")
        .await;
    console.press("Enter").shows("[x] shortlink_redirects").shows("[x] edge-hostname/go.");
    console
        .confirm("go.example.com")
        .await
        .sees("Verified gone")
        .await
        .sees("has confirmed every step")
        .await;
    let left = snapshot(&rig);
    for address in
        [RECORD, EDGE_ADDRESS, "property/prp_624519", "edgeworker/75143", "cloudlet/shared/204811"]
    {
        assert!(!left.has(address), "{address} is left");
    }
    let new: Vec<_> = findings(&rig).into_iter().filter(|it| !before.contains(it)).collect();
    assert_eq!(new, [""; 0]);
}

#[tokio::test]
async fn what_is_unticked_stays_and_one_key_then_plans_its_removal() {
    let rig = notifying(Rig::with(lone_site));
    let mut console = Driver::open(&rig, "go.example.com").await;
    console.press("G").shows("Ctrl-D retire");
    console.press("Ctrl-D").sees("Who is affected").await.press("Enter");
    for _ in 0..5 {
        if console.screen().contains("› [x] geo") {
            break;
        }
        console.press("Down");
    }
    console
        .press("Space")
        .sees("Kept: you left it out")
        .await
        .shows("[ ] geo")
        .press("Enter Enter");
    console
        .shows(RECORD)
        .shows(EDGE_ADDRESS)
        .shows("site (property/prp_1)")
        .lacks("edgeworker/42")
        .press("Esc");
    console.confirm("go.example.com").await.sees("Left behind").await.shows("EdgeWorker geo");
    assert!(snapshot(&rig).has("edgeworker/42"));
    console.press("f").sees("Delete geo").await.sees("Nothing live uses it").await;
}

#[tokio::test]
async fn marks_carry_across_tables_until_they_are_cleared() {
    let rig = notifying(Rig::with(|estate| {
        estate.add_edgeworker(42, "geo");
        estate.edge_hostname(EDGE);
    }));
    let mut console = Driver::open(&rig, "edgeworkers").await;
    console.press("Space :edge-hostnames Enter").sees(EDGE).await.shows("1 marked, 1 hidden");
    console.press("Space :edgeworkers Enter").sees("2 marked, 1 hidden").await;
    console.press("Ctrl-D").sees("Delete 2 targets").await.press("Esc Esc").lacks("marked");
    console.press(":edge-hostnames Enter").sees(EDGE).await.lacks("marked");
}
