//! The one check that a paged list is complete. How to ask for the next page is each API's own.

use std::{
    collections::HashSet,
    hash::{BuildHasher, Hash, RandomState},
};

use crate::model::Fault;

/// Why the pages that were read may not be the whole list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Incomplete {
    #[error("the pages of the list repeat themselves; check any proxy, and try again")]
    Repeats,
    #[error("the list is over the limit of {0} pages; check any proxy")]
    Endless(usize),
    #[error("the list changed while its pages were read; try again")]
    Changed,
    #[error("the pages of the list hold fewer entries than they count; try again")]
    Short,
}

impl From<Incomplete> for Fault {
    fn from(why: Incomplete) -> Self {
        Self::Failed(why.to_string())
    }
}

/// What the pages of one list have held so far.
pub struct Pages {
    limit: usize,
    read: usize,
    hasher: RandomState,
    /// Hashes, since a list may have a hundred thousand entries.
    entries: HashSet<u64>,
    totals: HashSet<usize>,
    was_repeat: bool,
}

impl Pages {
    pub fn up_to(limit: usize) -> Self {
        Self {
            limit,
            read: 0,
            hasher: RandomState::new(),
            entries: HashSet::new(),
            totals: HashSet::new(),
            was_repeat: false,
        }
    }

    /// Takes in a page's entries and the total that it states, and says which entries are new.
    pub fn add(
        &mut self,
        entries: impl IntoIterator<Item = impl Hash>,
        total: Option<usize>,
    ) -> Vec<bool> {
        let hashes = entries.into_iter().map(|entry| self.hasher.hash_one(entry));
        let are_new: Vec<_> = hashes.map(|hash| self.entries.insert(hash)).collect();
        self.read += 1;
        self.totals.extend(total);
        self.was_repeat = !are_new.is_empty() && !are_new.contains(&true);
        are_new
    }

    /// Whether it makes sense to ask for another page.
    pub fn check_progress(&self) -> Result<(), Incomplete> {
        if self.was_repeat {
            Err(Incomplete::Repeats)
        } else if self.read >= self.limit {
            Err(Incomplete::Endless(self.limit))
        } else {
            Ok(())
        }
    }

    /// Call after the last page. A deletion during paging shifts an unread entry to a page already
    /// read, and the count may still add up, so the stated total must also have stayed the same.
    pub fn check_complete(&self) -> Result<(), Incomplete> {
        if self.totals.len() > 1 {
            Err(Incomplete::Changed)
        } else if self.totals.iter().any(|total| self.entries.len() < *total) {
            Err(Incomplete::Short)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pages: &[(&str, usize)]) -> Result<(), Incomplete> {
        let mut list = Pages::up_to(3);
        for (entries, total) in pages {
            list.check_progress()?;
            list.add(entries.chars(), Some(*total));
        }
        list.check_complete()
    }

    #[test]
    fn only_pages_that_add_up_to_one_total_are_complete() {
        assert_eq!(read(&[("ab", 4), ("cd", 4)]), Ok(()));
        assert_eq!(read(&[("ab", 4), ("d", 3)]), Err(Incomplete::Changed));
        assert_eq!(read(&[("ab", 4), ("bc", 4)]), Err(Incomplete::Short));
        assert_eq!(read(&[("ab", 6), ("ab", 6), ("ab", 6)]), Err(Incomplete::Repeats));
        assert_eq!(read(&[("a", 9), ("b", 9), ("c", 9), ("d", 9)]), Err(Incomplete::Endless(3)));
    }
}
