//! A table's filter: terms that must all hold, each perhaps negated or tied to a column.

use std::collections::BTreeSet;

use super::index::Haystacks;
use crate::{console::widgets::Heading, model::Term};

type Test = fn(&Term, &str) -> bool;

struct Condition {
    term: Term,
    is_negated: bool,
    test: Test,
    /// The columns to look in, those that a narrow screen keeps first.
    columns: Vec<usize>,
}

pub struct Filter {
    conditions: Vec<Condition>,
    name_column: usize,
}

pub struct Filtered {
    /// Those that match by name come first.
    pub rows: Vec<usize>,
    /// The columns that show why they match.
    pub columns: BTreeSet<usize>,
}

/// `staging:3` or `type=a` as its column, test and value. Two letters of a heading are enough.
fn split_column<'a>(word: &'a str, headings: &[Heading]) -> Option<(usize, Test, &'a str)> {
    let (name, value) = word.split_once([':', '=']).filter(|(name, _)| name.len() > 1)?;
    let test = if word[name.len()..].starts_with('=') { Term::equals } else { Term::matches_word };
    let titles = || headings.iter().map(|it| it.title.to_lowercase().replace(' ', "-"));
    let exact = titles().position(|title| title == name);
    Some((exact.or_else(|| titles().position(|title| title.starts_with(name)))?, test, value))
}

impl Filter {
    pub fn parse(typed: &str, headings: &[Heading], name_column: usize) -> Self {
        let mut all: Vec<_> = (0..headings.len()).collect();
        all.sort_by_key(|at| (*at != name_column, headings.get(*at).map(|it| it.rank)));
        let mut conditions = Vec::new();
        for word in typed.to_lowercase().split_whitespace() {
            let negated = word.strip_prefix('!');
            let word = negated.unwrap_or(word);
            let (columns, test, word) = match split_column(word, headings) {
                Some((column, test, value)) => (vec![column], test, value),
                None => (all.clone(), Term::matches as Test, word),
            };
            // One that is still being typed hides nothing.
            if !word.is_empty() {
                let (term, is_negated) = (Term::new(word), negated.is_some());
                conditions.push(Condition { term, is_negated, test, columns });
            }
        }
        Self { conditions, name_column }
    }

    pub fn apply(&self, order: &[usize], haystacks: &Haystacks) -> Filtered {
        let mut filtered = Filtered { rows: Vec::new(), columns: BTreeSet::new() };
        let (mut others, mut cells, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for row in order {
            let text = haystacks.row(*row);
            // Most rows fail here, before they are split.
            if !self.conditions.iter().all(|it| it.is_negated || it.term.matches(text)) {
                continue;
            }
            cells.clear();
            cells.extend(text.split('\n'));
            found.clear();
            let holds = |Condition { term, is_negated, test, columns }: &Condition| {
                let column =
                    columns.iter().find(|at| cells.get(**at).is_some_and(|it| test(term, it)));
                found.extend(column);
                column.is_some() != *is_negated
            };
            if self.conditions.iter().all(holds) {
                let is_by_name = found.contains(&self.name_column);
                if is_by_name { &mut filtered.rows } else { &mut others }.push(*row);
                filtered.columns.extend(&found);
            }
        }
        filtered.rows.append(&mut others);
        filtered
    }
}
