//! Keeps the rows of a scope current, for kinds whose vendor reports changes.

use std::{convert::Infallible, time::Instant};

use jiff::Timestamp;

use super::Update;
use crate::model::{Found, News, Provider, Scope, Sink, Timing};

/// Scans and then follows changes, and scans again whenever the watch breaks. Only the first scan
/// was asked for by a person, so the others go through `background`.
pub async fn watch(
    first: &dyn Provider,
    background: &dyn Provider,
    scope: &Scope,
    timing: Timing,
    sink: Sink<'_, Update>,
) -> Infallible {
    let (shortest, longest) = (timing.seconds(1), timing.seconds(120));
    let forward = |news| {
        sink(match news {
            News::Found(Found::Rows(rows)) => Update::Rows(scope.clone(), rows),
            News::Found(Found::Gap(gap)) => Update::Gap(scope.clone(), gap),
            News::Listed => Update::Ended(scope.clone(), Timestamp::now()),
            News::Gone(address) => Update::Reread(address, None),
        });
    };
    let (mut provider, mut pause) = (first, shortest);
    loop {
        let began = Instant::now();
        sink(Update::Began(scope.clone()));
        provider.watch(scope, &forward).await;
        pause = if began.elapsed() > longest { shortest } else { (pause * 2).min(longest) };
        tokio::time::sleep(pause).await;
        provider = background;
    }
}
