//! What could not be learned about whatever another screen shows.

use super::{describe, reader::Reader};
use crate::console::{Fetch, theme};

pub fn gaps(need: Option<Fetch>) -> Reader {
    Reader::new("What could not be read", need.clone(), move |page, store| {
        let mut gaps = store.gaps_behind(need.clone());
        if gaps.is_empty() {
            gaps = store.gaps_behind(None);
        }
        if gaps.is_empty() {
            return page.text("Everything that was asked for so far could be read.", theme::GOOD);
        }
        let meaning = "What could not be read is never taken for unused. The findings that need it are left \
                       out, and a plan that needs it asks you first.";
        page.text(meaning, theme::QUIET);
        describe::gaps(page, &gaps);
    })
}
