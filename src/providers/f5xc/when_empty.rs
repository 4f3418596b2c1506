//! What a load balancer gets when the last entry of its own list of policies goes.

use std::borrow::Cow;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::model::{Alternative, Answers, Question, QuestionId, Takes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum WhenEmpty {
    /// No policy at all, so that nothing is filtered
    None,
    /// Its namespace's list
    Namespace,
}

pub static WHEN_EMPTY: Question = Question {
    id: QuestionId(Cow::Borrowed("when-empty")),
    label: "When empty",
    prompt: "When a load balancer's last policy goes, it gets",
    takes: Takes::OneOf(&[
        Alternative {
            value: WhenEmpty::None.value(),
            meaning: "No policy, so that nothing is filtered",
        },
        Alternative { value: WhenEmpty::Namespace.value(), meaning: "Its namespace's list" },
    ]),
};

impl WhenEmpty {
    const fn value(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Namespace => "namespace",
        }
    }

    pub fn answer(self, answers: &mut Answers) {
        answers.set(&WHEN_EMPTY, vec![self.value().into()]);
    }

    pub(super) fn chosen(answers: &Answers) -> Option<Self> {
        Self::from_str(answers.to(&WHEN_EMPTY).first()?, false).ok()
    }
}
