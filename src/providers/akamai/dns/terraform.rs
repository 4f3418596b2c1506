//! Records as Terraform's state and plans see them.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{kinds::select, rdata, wire::RecordSet};
use crate::model::{Address, Fingerprint, Row};

/// Equal for data that means the same, in any order and spelling.
pub fn fingerprint_of(kind: &str, ttl: Option<u64>, values: Option<&[String]>) -> Fingerprint {
    let digest = |values: &[String]| {
        // Terraform's provider quotes text that its configuration leaves bare.
        let meaning = |value: &String| match kind {
            "TXT" | "SPF" if !value.starts_with('"') => vec![value.replace(['"', '\\'], "")],
            "TXT" | "SPF" => vec![value.replace("\" \"", "").replace(['"', '\\'], "")],
            _ => rdata::meaning(kind, value),
        };
        let mut meanings: Vec<_> = values.iter().map(meaning).collect();
        meanings.sort();
        let mut hasher = DefaultHasher::new();
        meanings.hash(&mut hasher);
        hasher.finish()
    };
    Fingerprint { ttl, digest: values.map(digest) }
}

pub fn fingerprint(row: &Row) -> Option<Fingerprint> {
    let set = RecordSet::of_row(row)?;
    Some(fingerprint_of(&set.r#type, Some(set.ttl.into()), Some(&set.rdata)))
}

/// A CNAME shares its name with nothing but an AKAMAICDN record.
pub fn collide(one: &Address, other: &Address) -> bool {
    let name_of =
        |address: &Address| address.as_str().rsplit_once('/').map(|(name, _)| name.to_owned());
    let kinds = [one, other]
        .map(|address| select(address).ok().and_then(|(_, record)| record).map(|(_, kind)| kind));
    let has = |wanted: &str| kinds.iter().flatten().any(|kind| kind == wanted);
    name_of(one) == name_of(other) && has("CNAME") && !has("AKAMAICDN")
}
