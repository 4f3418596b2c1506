//! When an object counts as gone. One 404 is not proof: the vendor must also have accepted our
//! delete, or a second endpoint must agree.

use crate::model::{Address, Attempt, Fault, StepContext};

/// The object, or `None` if `get` does not find it and `is_listed` agrees.
///
/// `is_listed` must ask another endpoint than `get`, such as the list of the object's kind.
pub async fn find<T, Get, Listed>(
    address: &Address,
    get: impl Fn() -> Get,
    is_listed: impl FnOnce() -> Listed,
) -> Result<Option<T>, Fault>
where
    Get: Future<Output = Result<Option<T>, Fault>>,
    Listed: Future<Output = Result<bool, Fault>>,
{
    if let Some(found) = get().await? {
        return Ok(Some(found));
    }
    if !is_listed().await? {
        return Ok(None);
    }
    match get().await? {
        Some(found) => Ok(Some(found)),
        None => Err(Fault::Disputed(format!(
            "{address} is listed, but a read of it finds nothing; try again in a moment"
        ))),
    }
}

/// What `read` gives, asked once more if `is_nothing`. For a search for users that has no second
/// endpoint: one reply that shows none is not proof.
pub async fn ask_twice<T, Read>(
    read: impl Fn() -> Read,
    is_nothing: impl FnOnce(&T) -> bool,
) -> Result<T, Fault>
where
    Read: Future<Output = Result<T, Fault>>,
{
    let first = read().await?;
    if is_nothing(&first) { read().await } else { Ok(first) }
}

/// As [`find`], for the step that deletes the object. Once the vendor has accepted the delete, one
/// 404 is enough.
pub async fn find_while_deleting<T, Get, Listed>(
    context: &StepContext,
    address: &Address,
    get: impl Fn() -> Get,
    is_listed: impl FnOnce() -> Listed,
) -> Result<Option<T>, Fault>
where
    Get: Future<Output = Result<Option<T>, Fault>>,
    Listed: Future<Output = Result<bool, Fault>>,
{
    if context.attempts.iter().any(Attempt::is_accepted) {
        get().await
    } else {
        find(address, get, is_listed).await
    }
}
