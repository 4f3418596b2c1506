//! Two versions side by side.

use unmoor::app::Flags;
use unmoor::model::Comparison;
use unmoor::sandbox::akamai::edgeworkers::Bundle;

use super::*;

async fn compare(
    rig: &Rig,
    address: &str,
    chosen: Option<[&str; 2]>,
) -> Result<Comparison, String> {
    let (app, chosen) = (rig.app(Flags::default()), chosen.map(|pair| pair.map(Into::into)));
    app.compare(&address.parse().unwrap(), chosen).await.map_err(|why| why.to_string())
}

fn changed_lines(comparison: &Comparison) -> Vec<&str> {
    let lines = comparison.changes.iter().flat_map(|change| change.hunks.iter().flatten());
    lines
        .filter(|line| line.old.is_none() || line.new.is_none())
        .map(|line| line.text.trim())
        .collect()
}

#[tokio::test]
async fn rules_are_compared_without_their_generated_ids() {
    for family in BOTH {
        let (rig, address) = (released(family, |_| {}), address(family));
        let usual = compare(&rig, &address, None).await.unwrap();
        assert_eq!(changed_lines(&usual), [r#""redirectURL": "/v2","#, r#""redirectURL": "/v3","#]);
        let chosen = compare(&rig, &address, Some(["3", "1"])).await.unwrap();
        assert_eq!(
            changed_lines(&chosen),
            [r#""redirectURL": "/v3","#, r#""redirectURL": "/v1","#]
        );
        assert!(
            compare(&rig, &address, Some(["1", "9"]))
                .await
                .unwrap_err()
                .contains("has no version 9")
        );
    }
}

#[tokio::test]
async fn a_bundles_tokens_are_seen_to_differ_and_never_shown() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(1, "geo").versions(&["1", "2"]).change(|worker| {
            for (at, version) in worker.versions.iter_mut().enumerate() {
                let token = format!("const edgekv_access_tokens = 'PLANTED-SECRET-{at}';\n");
                let main = format!("{token}run({at});\n");
                version.bundle.tarball = Bundle::archive(&[
                    ("edgekv_tokens.js", &token),
                    ("inlined.js", &token),
                    ("main.js", &main),
                    ("same.js", ""),
                ]);
            }
        });
    });
    let comparison = compare(&rig, "edgeworker/1", None).await.unwrap();
    assert!(!format!("{comparison:?}").contains("PLANTED"));
    let summaries: Vec<_> = comparison.changes.iter().map(|change| &*change.summary).collect();
    assert_eq!(
        summaries,
        [
            "changed; not shown, since it holds secrets",
            "changed only in values that are masked",
            "changed"
        ]
    );
    assert_eq!((changed_lines(&comparison), comparison.unchanged), (vec!["run(0);", "run(1);"], 1));
}

#[tokio::test]
async fn a_rule_tree_is_compared_without_its_keys() {
    let rig = Rig::with(|estate| {
        let signing = serde_json::json!({"name": "Sign", "behaviors": [{"name": "g2oheader", "options": {"secretKey": "PLANTED"}}]});
        let property = estate.property(1, "www.example.com");
        property
            .version(&[])
            .live(Network::Production)
            .version(&[])
            .rule(signing)
            .live(Network::Staging);
    });
    let comparison = compare(&rig, "property/prp_1", None).await.unwrap();
    assert!(changed_lines(&comparison).contains(&r#""secretKey": "[masked]""#), "{comparison:#?}");
}

#[tokio::test]
async fn the_screen_shows_a_hostname_that_is_the_only_difference_and_swaps_the_sides() {
    let rig = Rig::with(|estate| {
        let property = estate.property(1, "www.example.com");
        property.version(&[]).live(Network::Production);
        property.version(&[]).hostname("new.example.com", "new.edgekey.net").live(Network::Staging);
    });
    let mut console = crate::console::driver::Driver::open(&rig, "properties").await;
    console.press("D").sees("1 of 2 files changed").await.shows("- version 1, live on production");
    console.shows("+ new.example.com → new.edgekey.net");
    console.press("S").sees("- version 2, live on staging").await.shows("- new.example.com");
    console.press("v").shows("Compare which version");
    rig.assert_untouched();
}
