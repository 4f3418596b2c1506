//! `trace`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Exit, Format, Text, json};
use crate::{
    app::App,
    model::{Branch, Error, Node, Origin, Soundness},
};

pub async fn run(app: &App, typed: &str, format: Format) -> Result<Exit, Error> {
    let origin = Origin::parse(App::CATALOG, typed)?;
    let owners = super::browse::owners(app)?;
    let trace = app.trace(&origin).await?;
    let (mut text, mut items, mut listed) = (Text::of(&origin), Vec::new(), BTreeSet::new());
    for Branch { node, lead, below, .. } in trace.branches() {
        let address = node.object.as_ref().map(|object| &object.address);
        let beside = address.filter(|it| it.as_str() != node.name).map(|it| format!("  {it}"));
        text.line(format_args!("{lead}{}{}", node.title(), beside.unwrap_or_default()));
        for line in node.trouble().iter().chain(&node.facts) {
            text.line(format_args!("{below}{line}"));
        }
        if let Some(address) = address.filter(|address| listed.insert(*address)) {
            items.push(match (&node.row, App::CATALOG.kind_of(address)) {
                (Some(row), Ok(kind)) => json::item(kind, row, &owners).into(),
                _ => {
                    let state = if matches!(node.soundness, Soundness::Broken(_)) {
                        "missing"
                    } else {
                        "unknown"
                    };
                    json!({ "address": address, "name": node.name, "state": state, "live": null })
                }
            });
        }
    }
    let references =
        trace.references().into_iter().map(|(from, to)| json!({ "from": from, "to": to }));
    let document = json!({ "items": items, "references": Value::from_iter(references), "tree": tree(&trace.nodes) });
    format.answer(document, &text, &trace.gaps)?;
    Ok(Exit::of_answer(&trace.gaps))
}

fn tree(nodes: &[Node]) -> Value {
    let one = |node: &Node| {
        let (link, reason) = match &node.soundness {
            Soundness::Whole => ("whole", None),
            Soundness::Unknown(why) => ("unknown", Some(why)),
            Soundness::Broken(why) => ("broken", Some(why)),
        };
        json!({
            "kind": node.noun,
            "name": node.name,
            "address": node.object.as_ref().map(|object| &object.address),
            "network": node.network,
            "facts": node.facts,
            "link": link,
            "reason": reason,
            "uses_parent": node.is_user,
            "children": tree(&node.children),
        })
    };
    nodes.iter().map(one).collect()
}
