//! What the webhook hears, and that nothing depends on it.

use serde_json::Value;
use unmoor::sandbox::{Fault, Network::Staging};

use crate::{
    background::Detached,
    edgeworkers::{DELETE, exists},
    harness::Rig,
    proof::files_under,
};

const SECRET: &str = "PLANTED-HOOK";

fn hooked(status: u16) -> Rig {
    let mut rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "<!channel> @here `<@U1>`").live(Staging, "1");
    });
    rig.set("UNMOOR_WEBHOOK_URL", format!("https://{}/hooks/{SECRET}", rig.sandbox.host()));
    rig.sandbox.inject(Fault::on("POST", "/hooks/*").status(status).always());
    rig
}

fn messages(rig: &Rig) -> Vec<Value> {
    let posts = rig.sandbox.requests().into_iter().filter(|seen| seen.is("POST", "/hooks/*"));
    posts.map(|seen| seen.json()).collect()
}

#[test]
fn the_end_of_a_background_run_is_told_once_and_mentions_nobody() {
    let rig = hooked(200);
    let process = Detached::start(&rig, DELETE);
    process.watch(&rig).exits(0);
    let [message] = messages(&rig).try_into().unwrap();
    let text = message["text"].as_str().unwrap();
    assert!(text.contains("is done") && text.contains(&process.run), "{text}");
    assert!(text.contains("channel") && !text.contains(['<', '@']), "{text}");
}

#[test]
fn a_run_that_needs_a_person_says_why() {
    let rig = hooked(200);
    rig.sandbox.inject(Fault::on("POST", "*/deactivations").status(403).always());
    rig.run(DELETE).exits(7);
    let [message] = messages(&rig).try_into().unwrap();
    let text = message["text"].as_str().unwrap();
    assert!(text.contains("needs a person") && text.contains("403"), "{text}");
}

#[test]
fn a_webhook_that_fails_changes_nothing_and_its_url_stays_secret() {
    let unusable = |url: String| {
        let mut rig = hooked(200);
        rig.set("UNMOOR_WEBHOOK_URL", url);
        rig
    };
    let mut untrusted = hooked(200);
    let stranger = Rig::with(|_| {});
    untrusted.set("UNMOOR_WEBHOOK_URL", format!("https://{}/{SECRET}", stranger.sandbox.host()));
    for rig in [hooked(500), unusable(format!("hooks/{SECRET}")), untrusted] {
        rig.run(DELETE).exits(0).says("the webhook was not told").never_says(SECRET);
        assert!(!exists(&rig, 42));
        rig.run("doctor").never_says(SECRET);
        for file in files_under(&rig.path("")) {
            let bytes = std::fs::read(&file).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains(SECRET), "{}", file.display());
        }
    }
}
