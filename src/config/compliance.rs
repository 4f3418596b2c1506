//! The record that some Akamai accounts demand with each change to a production property.

use serde::{Deserialize, Serialize};

/// Read with the profile's names, and written with Property Manager's.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Written", rename_all = "camelCase")]
pub struct ComplianceRecord {
    #[serde(flatten)]
    reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket_id: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(
    tag = "noncomplianceReason",
    rename_all = "SCREAMING_SNAKE_CASE",
    rename_all_fields = "camelCase"
)]
enum Reason {
    None { customer_email: String, peer_reviewed_by: String, unit_tested: bool },
    Other { other_noncompliance_reason: String },
    NoProductionTraffic,
    Emergency,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    reason: ReasonName,
    ticket_id: Option<String>,
    other_reason: Option<String>,
    customer_email: Option<String>,
    peer_reviewed_by: Option<String>,
    #[serde(default)]
    unit_tested: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum ReasonName {
    None,
    Other,
    NoProductionTraffic,
    Emergency,
}

impl TryFrom<Written> for ComplianceRecord {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let reason = match written.reason {
            ReasonName::None => Reason::None {
                customer_email: written.customer_email.ok_or("missing field `customer_email`")?,
                peer_reviewed_by: written
                    .peer_reviewed_by
                    .ok_or("missing field `peer_reviewed_by`")?,
                unit_tested: written
                    .unit_tested
                    .then_some(true)
                    .ok_or("missing field `unit_tested = true`")?,
            },
            ReasonName::Other => Reason::Other {
                other_noncompliance_reason: written
                    .other_reason
                    .ok_or("missing field `other_reason`")?,
            },
            ReasonName::NoProductionTraffic => Reason::NoProductionTraffic,
            ReasonName::Emergency => Reason::Emergency,
        };
        Ok(Self { reason, ticket_id: written.ticket_id })
    }
}
