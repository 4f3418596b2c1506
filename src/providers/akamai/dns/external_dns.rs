//! Which external-dns controller claims a record, through an ownership TXT.

use super::{
    client::{Client, sets_request},
    kinds::is_within,
    wire::RecordSet,
};
use crate::model::Fault;

/// The types that a TXT's name may spell. `txt` is left out, since it is a common prefix.
const TYPES: [&str; 7] = ["a", "aaaa", "cname", "mx", "naptr", "ns", "srv"];

pub async fn owners(client: &Client, zone: &str, set: &RecordSet) -> Result<Vec<String>, Fault> {
    // Akamai does not document that a search matches part of a name, so the default names are read.
    let mut claims = Vec::new();
    for name in [set.name.clone(), format!("{}-{}", set.r#type.to_lowercase(), set.name)] {
        if is_within(&name, zone) {
            claims.extend(client.set(zone, &name, "TXT").await?.filter(is_claim));
        }
    }
    if claims.is_empty() {
        claims = affixed_claims(client, zone, set).await?;
    }
    let mut owners: Vec<_> = claims.iter().flat_map(controllers).collect();
    owners.sort();
    owners.dedup();
    Ok(owners)
}

fn controllers(txt: &RecordSet) -> impl Iterator<Item = String> {
    txt.rdata.iter().filter(|value| value.contains("heritage=external-dns")).map(|claim| {
        let id = claim.split([',', '"']).find_map(|part| part.strip_prefix("external-dns/owner="));
        format!("external-dns ({})", id.unwrap_or("no owner id"))
    })
}

fn is_claim(txt: &RecordSet) -> bool {
    txt.r#type == "TXT" && controllers(txt).next().is_some()
}

/// The claims of a controller that runs with `--txt-prefix` or `--txt-suffix`.
async fn affixed_claims(
    client: &Client,
    zone: &str,
    set: &RecordSet,
) -> Result<Vec<RecordSet>, Fault> {
    let label = set.name.split('.').next().unwrap_or_default();
    let search = sets_request(zone).query("search", label);
    let mut claims: Vec<RecordSet> =
        client.whole(&search.clone().query("types", "TXT"), "recordsets").await?;
    claims.retain(|txt| {
        is_claim(txt) && affixes(&txt.name, &set.name).is_some_and(|it| allows(&it, &set.r#type))
    });
    if !claims.is_empty() {
        // `k8s-cname-my-app` belongs to `my-app`, although it ends in `app` too.
        let mut rivals: Vec<RecordSet> = client.whole(&search, "recordsets").await?;
        rivals.retain(|other| other.r#type != "TXT" && other.name.len() > set.name.len());
        claims.retain(|txt| rivals.iter().all(|other| affixes(&txt.name, &other.name).is_none()));
    }
    Ok(claims)
}

/// What a TXT's name has before and after a record's first label, if it can be that record's.
fn affixes<'a>(txt: &'a str, record: &str) -> Option<[&'a str; 2]> {
    let (label, parent) = record.split_once('.')?;
    let head = txt.strip_suffix(parent)?.strip_suffix('.')?;
    head.rmatch_indices(label).find_map(|(at, _)| {
        let before = head.get(..at)?;
        let after = head.get(at + label.len()..)?;
        let is_whole_word =
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        // A controller has a prefix or a suffix, never both.
        let is_unprefixed =
            before.is_empty() || before.strip_suffix('-').is_some_and(|it| TYPES.contains(&it));
        (is_whole_word && (after.is_empty() || is_unprefixed)).then_some([before, after])
    })
}

/// An older claim names no type, and covers all of them.
fn allows(affixes: &[&str; 2], kind: &str) -> bool {
    let words = affixes.iter().flat_map(|affix| affix.split(|c: char| !c.is_alphanumeric()));
    let named: Vec<_> = words.filter(|word| TYPES.contains(word)).collect();
    named.is_empty() || named.iter().any(|word| word.eq_ignore_ascii_case(kind))
}
