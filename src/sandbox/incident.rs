//! The demo's incident: a bad release behind checkout.example.com, among harmless recent changes.

use anyhow::Context;
use jiff::SignedDuration;
use serde_json::json;

use super::{
    Estate, Network,
    akamai::{cloudlets::Family, dns::Data, event_viewer::Event},
    time::stamp,
};

const WAITING_ROOM: u64 = 69553;

pub(super) fn seed(estate: &mut Estate) -> anyhow::Result<()> {
    let clock = estate.clock;
    let ago = |minutes| clock.ago(SignedDuration::from_mins(minutes));

    let worker = estate.edgeworker(WAITING_ROOM).context("the waiting room is missing")?;
    worker
        .at(ago(19))
        .live(Network::Production, "2.3.0")
        .by("dana")
        .note("Shorter queue on the payment page");

    let mut policy = estate.policy(Family::Shared, 204_811, "shortlink_redirects");
    policy.by("campaign-team").at(ago(310)).live(Network::Production, 3);

    // The chain goes on from here to F5.
    estate.property(613_587, "checkout.example.com").editing(|version| {
        if let Some(origin) = version.rules.pointer_mut("/behaviors/0/options/hostname") {
            *origin = "origin.example.com".into();
        }
    });

    let property = estate.property(619_800, "api.example.com");
    let activation = property.activations.last_mut().context("the API is live nowhere")?;
    activation.submitted = ago(135);
    activation.updated = ago(131);
    activation.note = "Raise the timeout for search".into();
    estate.events.push(Event::property_activation(ago(135), "sam", "api.example.com", 70));

    let data = Data::new(600, &["192.0.2.61"]);
    estate.zone("example.com").set_at("voice.example.com", "A", data, "network-team", ago(48));

    estate.f5xc.audit(ago(95), "security@example.com", "PUT", "shared/service_policys/office-only");

    let maintenance = json!({
        "triggeredTime": stamp(ago(440)), "state": "Succeeded",
        "description": "Updated the machine image of the worker pool",
    });
    estate.garden.patch(
        "garden-shop",
        "shop-qa",
        &json!({"status": {"lastMaintenance": maintenance}}),
    );
    Ok(())
}
