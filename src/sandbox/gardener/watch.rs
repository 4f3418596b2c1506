//! The body of a watch, which goes on after its request has been answered.

use std::time::{Duration, Instant};

use super::{Garden, status};
use crate::sandbox::Request;

pub struct Watch {
    namespace: Option<String>,
    /// `None` once it has ended.
    after: Option<u64>,
    began: Instant,
    length: Duration,
}

impl Watch {
    pub fn of(request: &Request) -> Option<Self> {
        request.parameter("watch").filter(|_| request.is("GET", "/apis/*/shoots"))?;
        let number = |name| request.parameter(name).and_then(|it| it.parse().ok());
        Some(Self {
            namespace: request.segments().into_iter().skip_while(|it| it != "namespaces").nth(1),
            after: Some(number("resourceVersion").unwrap_or_default()),
            began: Instant::now(),
            length: Duration::from_secs(number("timeoutSeconds").unwrap_or(1_800)),
        })
    }

    /// The lines since the last call, which may be none; `None` when the body ends.
    pub fn news(&mut self, garden: &Garden) -> Option<String> {
        let after = self.after.take().filter(|_| self.began.elapsed() < self.length)?;
        if !garden.remembers(after) {
            let expired = status(410, "Expired", "too old resource version").json();
            return Some(format!("{{\"type\":\"ERROR\",\"object\":{expired}}}\n"));
        }
        self.after = Some(garden.revision);
        let new = garden
            .history
            .range(garden.history.partition_point(|change| change.revision <= after)..);
        let ours =
            new.filter(|change| self.namespace.as_ref().is_none_or(|it| *it == change.namespace));
        Some(ours.map(|change| change.event.as_str()).collect())
    }
}
