//! Names, the domains of load balancers and the rules of policies.

use futures::future::join_all;

use super::{browse, detail, lists::Lists};
use crate::model::{Corpus, Fault, Gap, Kind, Passage};

pub async fn corpus(lists: &Lists, kind: &Kind) -> Corpus {
    let classes = browse::classes(kind);
    let (namespaces, gap) = lists.namespaces().await;
    let mut corpus = Corpus { passages: Vec::new(), gaps: Vec::from_iter(gap) };
    for contents in join_all(namespaces.iter().map(|it| lists.contents(it, &classes))).await {
        for object in contents.objects() {
            let subject = object.key.subject();
            corpus.add_name(&subject);
            let domains = object.domains.iter();
            corpus.passages.extend(domains.map(|it| Passage::new(&subject, "domains", it)));
            match &object.rule_lines {
                Some(lines) => {
                    let rule = |(line, at)| Passage::new(&subject, format!("rule {at}"), line);
                    corpus.passages.extend(lines.iter().zip(1..).map(rule));
                }
                None => corpus.gaps.push(Gap::in_object(
                    super::VENDOR,
                    &subject.address,
                    "rules",
                    &format!("The rules of {subject} were not searched"),
                    &Fault::Failed(detail::NOT_LISTED.into()),
                )),
            }
        }
        corpus.gaps.extend(contents.gaps);
    }
    corpus
}
