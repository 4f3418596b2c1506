//! The audit log, which holds every write with its body, refused or not.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Tenant,
    api::{Outcome, Refusal},
};
use crate::sandbox::time::stamp;

const LARGEST_PAGE: u64 = 500;

#[derive(Clone, Debug)]
pub struct AuditEntry {
    pub at: Timestamp,
    pub user: String,
    pub method: String,
    /// From the namespace on: `shop/service_policys/geo`.
    pub path: String,
    pub status: u16,
    pub body: Value,
}

impl Tenant {
    /// Logs a write that succeeded.
    pub fn audit(&mut self, at: Timestamp, user: &str, method: &str, path: &str) {
        let (user, method, path) = (user.into(), method.into(), path.into());
        self.audit_log.push(AuditEntry { at, user, method, path, status: 200, body: json!({}) });
    }
}

/// A scroll's id holds all that the next page needs: the span, the page's size and where it begins.
pub fn query(tenant: &Tenant, namespace: &str, body: &Value, now: Timestamp) -> Outcome {
    let second = |member: &str| {
        let text = body[member].as_str()?;
        text.parse().ok().or_else(|| Some(text.parse::<Timestamp>().ok()?.as_second()))
    };
    let (start, end, size, offset): (i64, i64, usize, usize) = match body["scroll_id"].as_str() {
        Some(id) => serde_json::from_str(id).map_err(|_| Refusal(400, "bad scroll_id".into()))?,
        None => {
            let last_minutes = (now.as_second() - 600, now.as_second());
            let (start, end) = second("start_time").zip(second("end_time")).unwrap_or(last_minutes);
            let size = body["limit"].as_u64().filter(|size| (1..LARGEST_PAGE).contains(size));
            (start, end, size.unwrap_or(LARGEST_PAGE) as usize, 0)
        }
    };
    let mut found: Vec<_> = tenant.audit_log.iter().rev().collect();
    found.retain(|it| {
        it.path.split('/').next() == Some(namespace) && (start..=end).contains(&it.at.as_second())
    });
    let log = |entry: &&AuditEntry| {
        let log = json!({
            "time": stamp(entry.at), "user": entry.user, "namespace": namespace,
            "method": entry.method, "req_path": format!("/public/namespaces/{}", entry.path),
            "rsp_code": entry.status.to_string(), "req_body": entry.body.to_string(),
        });
        log.to_string()
    };
    let goes_on = offset + size < found.len() && (offset > 0 || body["scroll"] == true);
    let next = goes_on.then(|| json!([start, end, size, offset + size]).to_string());
    Ok(json!({
        "logs": Value::from_iter(found.iter().skip(offset).take(size).map(log)),
        "total_hits": found.len().to_string(),
        "scroll_id": next.unwrap_or_default(),
    }))
}
