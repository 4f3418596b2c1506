//! Decides whether we created a new object. No vendor takes an idempotency key, so ours is
//! recognised by the id in the reply (the receipt), or else by being the only new one since our
//! write.

use crate::model::{Address, Attempt, IdMap, Intent, Observation, Outcome, Subject, text};

/// Something new that a create of ours may have made.
#[derive(Clone, Debug)]
pub struct Candidate<T> {
    pub found: T,
    /// What the vendor's receipt would call it.
    pub id: String,
    /// Whether it is as our write would have made it.
    pub is_alike: bool,
}

impl Candidate<Address> {
    /// An object of the same name, whose address ends in the id that a receipt gives.
    pub fn namesake(address: Address) -> Self {
        Self { id: address.segments().pop().unwrap_or_default(), found: address, is_alike: true }
    }

    pub fn alike_if(self, is_alike: bool) -> Self {
        Self { is_alike, ..self }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Creator<'a, T> {
    /// Nothing new shows yet.
    Nobody,
    Us(&'a T),
    SomebodyElse,
    /// We sent a create, but there are several candidates or the only one does not match our
    /// receipt.
    Several,
}

/// `writes` are the requests to create it, oldest first.
pub fn creator<'a, 'w, T>(
    candidates: &'a [Candidate<T>],
    writes: impl Iterator<Item = &'w Attempt>,
) -> Creator<'a, T> {
    let ours = writes.filter(|write| write.may_have_acted()).last();
    match (candidates, ours) {
        ([], _) => Creator::Nobody,
        (_, None) => Creator::SomebodyElse,
        ([only], Some(write)) => match write.operation() {
            Some(receipt) if receipt == only.id => Creator::Us(&only.found),
            Some(_) => Creator::Several,
            None if write.is_accepted() || only.is_alike => Creator::Us(&only.found),
            None => Creator::SomebodyElse,
        },
        (_, Some(_)) => Creator::Several,
    }
}

/// The state of the step that recreates `old`. `namesakes` are the objects with its name, except
/// any that existed before it was deleted.
pub fn observe<'w>(
    old: &Subject,
    namesakes: &[Candidate<Address>],
    writes: impl Iterator<Item = &'w Attempt>,
    create: Intent,
) -> Observation {
    let (name, found) = (&old.name, text::list(namesakes.iter().map(|it| &it.found)));
    match creator(namesakes, writes) {
        Creator::Nobody => Observation::Ready(create),
        Creator::Us(new) => Observation::Done(recreated(&old.address, new)),
        Creator::SomebodyElse => {
            Observation::Changed(format!("{name} has been recreated since, as {found}"))
        }
        Creator::Several => Observation::NeedsPerson(format!(
            "somebody else is creating {name} too, and there is now {found}; delete the spare ones"
        )),
    }
}

pub fn recreated(old: &Address, new: &Address) -> Outcome {
    let note = if old == new { "it exists again".into() } else { format!("it is now {new}") };
    Outcome { renewed: IdMap::one(old.clone(), new.clone()), ..Outcome::noting(note) }
}
