//! Tells the webhook that a run has stopped.

use serde_json::json;

use super::App;
use crate::{
    model::{Error, Progress, RunState, text},
    transport::{self, Trust},
};

const VARIABLE: &str = "UNMOOR_WEBHOOK_URL";
const LONGEST_QUOTE: usize = 300;

impl App {
    /// The run is over or paused by now, so a failure here changes nothing about it.
    pub async fn notify(&self, run: &Progress) -> Result<(), Error> {
        let environment = &self.settings.environment;
        let Some(url) = environment.get(VARIABLE) else { return Ok(()) };
        let body = json!({ "text": message(run), "run": run.id, "state": run.state });
        let trust = Trust { roots_file: environment.path("SSL_CERT_FILE"), ..Trust::default() };
        transport::post(url, &body, &trust).await.map_err(|why| {
            tracing::info!(run = %run.id, ?why, "webhook failed");
            Error::failed(format!("the webhook was not told ({why}); check {VARIABLE}"))
        })
    }
}

fn message(run: &Progress) -> String {
    let verdict = match run.state {
        RunState::Running => "is running",
        RunState::Paused => "is paused",
        RunState::NeedsPerson => "needs a person",
        RunState::Done => "is done",
        RunState::Abandoned => "was abandoned",
    };
    let mut message = format!(
        "unmoor: {} {verdict}, with {} of {} done.\nRun {} by {}, in {}.",
        quote(&run.plan.title()),
        run.steps_done(),
        text::count(run.plan.steps.len(), "step"),
        quote(&run.id.0),
        quote(&run.by),
        quote(&text::list(&run.plan.identities)),
    );
    let stopped = run.summary().stopped;
    let step = stopped.iter().min_by_key(|it| it.cause.is_pause());
    let step = step.map(|it| format!("{}: {}", it.step.summary, it.reason));
    if let Some(why) = run.stop_reason.clone().or(step).filter(|_| !run.state.is_over()) {
        message += &format!("\n{}", quote(&why));
    }
    message
}

/// A code span, in which nothing is markup or a link. Slack finds its `<!here>` even there, and
/// others find `@here`, so those signs are replaced too.
fn quote(text: &str) -> String {
    let text = text::shorten(&text::clean(text), LONGEST_QUOTE);
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("`{}`", escaped.replace('@', "＠").replace('`', "'"))
}
