//! Gathers what `search` looks through.

use futures::future::join_all;

use super::App;
use crate::model::{ACTIVATIONS, Access, Corpus, Error, Kind, Relation, Scope, distinct_gaps};

/// Activations and versions only repeat the names of their objects.
fn is_searched(kind: &Kind) -> bool {
    *kind != ACTIVATIONS && kind.parent.as_ref().is_none_or(|it| it.relation != Relation::Version)
}

impl App {
    /// It costs the same whatever is then looked for.
    pub async fn corpus(&self) -> Result<Corpus, Error> {
        self.check_connected()?;
        let providers = self.providers(Access::View)?;
        let mut reads = Vec::new();
        for kind in self.kinds_in_use().into_iter().filter(|kind| is_searched(kind)) {
            reads.push(providers.get(kind.source)?.corpus(kind));
        }
        let every_scope: Vec<_> = Self::CATALOG.kinds().map(Scope::all).collect();
        let mut corpus = Corpus { passages: Vec::new(), gaps: self.broken_gaps(&every_scope) };
        for part in join_all(reads).await {
            corpus.passages.extend(part.passages);
            corpus.gaps.extend(part.gaps);
        }
        corpus.gaps = distinct_gaps(corpus.gaps);
        Ok(corpus)
    }
}
