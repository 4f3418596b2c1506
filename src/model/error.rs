//! What a front end is told when an operation cannot go ahead.

/// Each message names the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Failed(String),
    /// The request itself is wrong.
    #[error("{0}")]
    Usage(String),
    /// A guard said no, and nothing was changed.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }
}
