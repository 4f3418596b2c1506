//! Lending the terminal to a program that may prompt, such as a credential plugin.
//!
//! A process has one terminal, so whichever front end is drawing on it registers here.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use futures::{
    StreamExt,
    channel::{mpsc, oneshot},
};

static LENDER: Mutex<Option<mpsc::UnboundedSender<Loan>>> = Mutex::new(None);
static IS_LOST: AtomicBool = AtomicBool::new(false);

/// Notes that nobody can answer a prompt any more.
pub fn lose() {
    IS_LOST.store(true, Ordering::Relaxed);
}

pub fn is_lost() -> bool {
    IS_LOST.load(Ordering::Relaxed)
}

/// Held by the front end that is drawing. Without one, the terminal is free for the taking.
pub struct Lender(mpsc::UnboundedReceiver<Loan>);

impl Lender {
    pub fn register() -> Self {
        let (sender, loans) = mpsc::unbounded();
        *LENDER.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
        Self(loans)
    }

    pub async fn next(&mut self) -> Loan {
        match self.0.next().await {
            Some(loan) => loan,
            None => std::future::pending().await,
        }
    }
}

/// A request for the terminal.
pub struct Loan {
    /// What the operator should be told meanwhile.
    pub reason: String,
    granted: oneshot::Sender<Borrowed>,
}

impl Loan {
    /// Hands the terminal over, and waits until it comes back.
    pub async fn grant(self) {
        let (_until_dropped, returned) = oneshot::channel();
        drop(self.granted.send(Borrowed { _until_dropped }));
        returned.await.ok();
    }
}

/// Dropping it gives the terminal back.
pub struct Borrowed {
    _until_dropped: oneshot::Sender<()>,
}

/// Waits until nobody is drawing on the terminal or reading its keys.
pub async fn borrow(reason: String) -> Option<Borrowed> {
    let (granted, grant) = oneshot::channel();
    let lender = LENDER.lock().unwrap_or_else(PoisonError::into_inner).clone();
    lender?.unbounded_send(Loan { reason, granted }).ok()?;
    grant.await.ok()
}
