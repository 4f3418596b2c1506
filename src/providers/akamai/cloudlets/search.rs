//! The names of the policies, and the rules of their live and latest versions.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};

use super::{SIDE_BY_SIDE, browse, client::Client, kinds::Family, policy::Policy, rules};
use crate::model::{Corpus, Fault, Network, Passage, text};

pub async fn corpus(client: &Client) -> Corpus {
    let mut corpus = Corpus::default();
    let mut reads = Vec::new();
    for family in Family::BOTH {
        let (policies, fault) = client.policies(family).await;
        corpus.gaps.extend(fault.map(|fault| browse::unlisted(family, &fault)));
        for mut policy in policies {
            corpus.add_name(&policy.subject());
            reads.push(async move {
                let read = passages(client, &mut policy).await;
                read.map_err(|fault| browse::gap(&policy, "rules", &fault))
            });
        }
    }
    for read in stream::iter(reads).buffered(SIDE_BY_SIDE).collect::<Vec<_>>().await {
        match read {
            Ok(passages) => corpus.passages.extend(passages),
            Err(gap) => corpus.gaps.push(gap),
        }
    }
    corpus
}

async fn passages(client: &Client, policy: &mut Policy) -> Result<Vec<Passage>, Fault> {
    if policy.key.is_legacy() {
        client.add_history(policy).await?;
    }
    let serves =
        |network, number| policy.on(network).any(|it| it.version == number && it.may_be_served());
    let served = policy.operations.iter().filter(|it| it.may_be_served()).map(|it| it.version);
    let latest = client.versions(policy.key).await?.last().map(|version| version.number);
    // A pending removal has the version 0.
    let numbers: BTreeSet<_> = served.chain(latest).filter(|number| *number > 0).collect();
    let mut passages = Vec::new();
    for number in numbers.into_iter().rev() {
        let networks = text::list(Network::BOTH.into_iter().filter(|it| serves(*it, number)));
        let standing = if networks.is_empty() { "not live" } else { &networks };
        let version = client.version(policy.key, &number.to_string()).await?.value();
        for (rule, position) in rules::lines(&version).into_iter().zip(1..) {
            let place = format!("version {number} ({standing}), rule {position}");
            passages.push(Passage::new(&policy.subject(), place, rule));
        }
    }
    Ok(passages)
}
