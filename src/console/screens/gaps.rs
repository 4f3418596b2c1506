//! What could not be learned about whatever another screen shows.

use super::{describe, reader::Reader};
use crate::console::{Fetch, theme};

pub fn gaps(need: Option<Fetch>) -> Reader {
    Reader::new("Gaps", need.clone(), move |page, store| {
        let mut gaps = store.gaps_behind(need.clone());
        if gaps.is_empty() {
            gaps = store.gaps_behind(None);
        }
        if gaps.is_empty() {
            return page
                .text("No gaps: everything that was asked for so far could be read.", theme::GOOD);
        }
        let meaning = "Unknown is never taken for unused. A gap withholds the findings that need it, and \
                       holds up a plan that it bears on until it is accepted.";
        page.text(meaning, theme::QUIET);
        describe::gaps(page, &gaps);
    })
}
