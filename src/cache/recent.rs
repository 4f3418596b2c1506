//! The latest answer to each question, for callers that ask the same at once or in one command.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use crate::model::{Access, Fault, Moment, Reuse, lock};

/// Which callers share a request. Scans share with each other, and nobody else waits for a scan.
type Queue = Option<Access>;

fn queue(access: Access) -> Queue {
    (access >= Access::View).then_some(access)
}

pub struct Recent<K, V> {
    answers: Mutex<BTreeMap<K, Answer<V>>>,
    readers: Mutex<BTreeMap<(K, Queue), Reader>>,
}

type Reader = Arc<tokio::sync::Mutex<()>>;

struct Answer<V> {
    at: Moment,
    result: Result<V, Fault>,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self { answers: Mutex::default(), readers: Mutex::default() }
    }
}

impl<K: Clone + Ord, V: Clone> Recent<K, V> {
    /// An answer that `reuse` allows, or else the one that `read` gives.
    pub async fn get(
        &self,
        key: K,
        access: Access,
        reuse: Reuse,
        read: impl Future<Output = Result<V, Fault>>,
    ) -> Result<V, Fault> {
        if let Some(result) = self.reusable(&key, reuse) {
            return result;
        }
        let queue = queue(access);
        let reader = lock(&self.readers).entry((key.clone(), queue)).or_default().clone();
        let _turn = if reuse == Reuse::Nothing { None } else { Some(reader.lock().await) };
        if let Some(result) = self.reusable(&key, reuse) {
            return result;
        }
        let result = read.await;
        self.put(key, result.clone());
        result
    }

    pub fn put(&self, key: K, result: Result<V, Fault>) {
        lock(&self.answers).insert(key, Answer { at: Moment::now(), result });
    }

    fn reusable(&self, key: &K, reuse: Reuse) -> Option<Result<V, Fault>> {
        let answers = lock(&self.answers);
        let answer = answers.get(key)?;
        let is_reusable = match reuse {
            Reuse::Nothing | Reuse::Scan => false,
            Reuse::Since(moment) => answer.at >= moment,
            Reuse::Within(age) => answer.result.is_ok() && answer.at.age() <= age,
        };
        is_reusable.then(|| answer.result.clone())
    }
}

/// The command or run that is reading, which decides how old a cached answer may be.
#[derive(Clone, Copy)]
pub struct Asker {
    pub access: Access,
    began: Moment,
}

impl Asker {
    pub fn begin(access: Access) -> Self {
        Self { access, began: Moment::now() }
    }

    pub fn queue(self) -> Queue {
        queue(self.access)
    }

    /// One answer serves a whole command. A run changes things, so it always asks again.
    pub fn own(self) -> Reuse {
        if self.access == Access::Run { Reuse::Nothing } else { Reuse::Since(self.began) }
    }

    /// What a sweep that was given `reuse` may take from a [`Recent`].
    pub fn allowing(self, reuse: Reuse) -> Reuse {
        if reuse == Reuse::Scan { self.own() } else { reuse }
    }
}
