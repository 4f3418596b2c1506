//! What a soak adds to a hold: a date, and a look at the traffic since the object went off.

use jiff::Timestamp;

use super::session::Session;
use crate::model::{Capability, Caution, Progress, Soak, Step, Terms, Traffic, Window, text};

/// Whether a step at the hold has yet to begin its soak, or to see it out.
pub fn must_wait(progress: &Progress, step: &Step, terms: &Terms) -> bool {
    let has_started = progress.step(&step.id).is_some_and(|(_, now)| now.started.is_some());
    let is_over = |soak: Soak| terms.ends_soak || soak.is_due(Timestamp::now());
    !has_started && !progress.soak_of(step).is_some_and(is_over)
}

/// What the reports say of a soaked object since it went off, as a remark on the step. Traffic
/// that nobody has accepted since the soak is the error.
pub async fn check_traffic(session: &Session<'_>, step: &Step) -> Result<Option<String>, Caution> {
    let providers = &session.operator.providers;
    let is_metered = providers
        .catalog
        .kind_of(&step.address)
        .is_ok_and(|kind| kind.is(Capability::Metered) && kind.parent.is_none());
    let Some(off) = went_off(&session.progress(), step).filter(|_| is_metered) else {
        return Ok(None);
    };
    let window = Window::last(text::elapsed(off, Timestamp::now()));
    if window.span().is_zero() {
        return Ok(None);
    }
    let readings = providers.traffic(&step.address, window).await;
    // A bucket that began before the object went off may hold only its last ordinary hits.
    let is_since =
        |traffic: &&Traffic| traffic.hits().is_some_and(|hits| hits.last_seen >= window.since);
    if let Some(seen) = readings.iter().rfind(is_since) {
        let why = format!("{} has been called since it went off", step.address);
        let caution = Caution::traffic_seen(seen, &why);
        if !session.operator.accepted_now.covers(&caution.id) {
            return Err(caution);
        }
        return Ok(Some(format!("its traffic since it went off was accepted: {seen}")));
    }
    Ok(Some(match readings.iter().find_map(Traffic::gap) {
        Some(gap) => format!("its traffic since it went off is {}", gap.reason),
        None => "no traffic was reported since it went off".into(),
    }))
}

/// When the last write that the step follows was done, or else when the soak began.
fn went_off(progress: &Progress, step: &Step) -> Option<Timestamp> {
    let paused = progress.soak_of(step)?.since;
    let needs = step.needs.iter().filter_map(|need| progress.step(need));
    let writes = needs.filter(|(need, _)| need.action.writes()).filter_map(|(_, now)| now.ended);
    Some(writes.filter(|ended| *ended <= paused).max().unwrap_or(paused))
}
