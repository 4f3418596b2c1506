//! A choice that a step needs and that only the operator can make. Providers define them.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};

/// The name of the flag that answers it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QuestionId(pub Cow<'static, str>);

#[derive(Debug, PartialEq, Eq)]
pub struct Question {
    pub id: QuestionId,
    /// A word or two for a form: `Notify`.
    pub label: &'static str,
    /// What is asked, as a heading or as the name of the key that answers it.
    pub prompt: &'static str,
    pub takes: Takes,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Takes {
    OneOf(&'static [Alternative]),
    EmailAddresses,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Alternative {
    pub value: &'static str,
    pub meaning: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers(BTreeMap<QuestionId, Vec<String>>);

impl Answers {
    pub fn set(&mut self, question: &Question, values: Vec<String>) {
        self.0.insert(question.id.clone(), values);
    }

    /// Empty until it is answered.
    pub fn to(&self, question: &Question) -> &[String] {
        self.0.get(&question.id).map_or(&[], Vec::as_slice)
    }
}
