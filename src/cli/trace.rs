//! `trace`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Exit, Format, Text, json};
use crate::{
    app::App,
    model::{Branch, Error, Node, Origin, Soundness, Trace},
};

pub async fn run(app: &App, typed: &str, format: Format) -> Result<Exit, Error> {
    let origin = Origin::parse(App::CATALOG, typed)?;
    let owners = super::browse::owners(app)?;
    let trace = app.trace(&origin).await?;
    let mut items = Vec::new();
    let mut listed = BTreeSet::new();
    for Branch { node, .. } in trace.branches() {
        let address = node.object.as_ref().map(|object| &object.address);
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
    let document = json!({ "items": items, "references": Value::from_iter(references), "tree": tree(&trace.nodes), "changes": trace.changes, "notices": Vec::from_iter(notices(&trace)) });
    format.answer(document, &text(&origin, &trace), &trace.gaps)?;
    Ok(Exit::of_answer(&trace.gaps))
}

fn notices(trace: &Trace) -> impl Iterator<Item = &String> {
    trace.side_gaps.iter().map(|gap| &gap.reason)
}

fn ownership(node: &Node) -> impl Iterator<Item = String> {
    node.owners.iter().map(|owner| format!("Terraform: {owner}"))
}

fn text(origin: &Origin, trace: &Trace) -> Text {
    let mut text = Text::of(origin);
    text.table("Newest changes", trace.changes.iter().map(super::changes::row).collect());
    if !trace.changes.is_empty() {
        text.line("");
    }
    let mut owners = BTreeSet::new();
    for Branch { node, lead, below, .. } in trace.folded().branches() {
        let address = node.object.as_ref().map(|object| object.address.to_string());
        let parts = [node.title()].into_iter().chain(address.filter(|it| *it != node.name));
        owners.extend(
            node.object
                .iter()
                .flat_map(|it| ownership(node).map(|owner| vec![it.address.to_string(), owner])),
        );
        let parts: Vec<_> = parts.chain([node.facts.join("; ")]).collect();
        text.line(format_args!("{lead}{}", parts.join("  ")));
        if let Some(trouble) = node.trouble() {
            text.line(format_args!("{below}{trouble}"));
        }
    }
    text.table("Owners", Vec::from_iter(owners));
    text.section("Notices", notices(trace));
    text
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
            "facts": Value::from_iter(node.facts.iter().cloned().chain(ownership(node))),
            "remark": node.remark,
            "link": link,
            "reason": reason,
            "uses_parent": node.is_user,
            "children": tree(&node.children),
        })
    };
    nodes.iter().map(one).collect()
}
