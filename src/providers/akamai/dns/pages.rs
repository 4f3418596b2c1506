//! Reads a paged list, and says so unless it was read whole.

use bytes::Bytes;
use futures::{StreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::client::Client;
use crate::{
    model::Fault,
    transport::{Incomplete, Pages, Request},
};

/// The API states no maximum, so the first page shows what it really gives.
const PAGE_SIZE: usize = 500;
const PAGES_AT_ONCE: usize = 4;
const PAGE_LIMIT: usize = 100_000;
/// After this many, the rest would most likely fail too.
const FAILURE_LIMIT: usize = 3;

pub struct Page<T> {
    pub items: Vec<T>,
    /// The reply as it came.
    pub raw: Bytes,
    total: Option<usize>,
    /// Each item as it came.
    texts: Vec<Box<RawValue>>,
}

impl<T> Page<T> {
    fn count_in(&self, pages: &mut Pages) {
        pages.add(self.texts.iter().map(|text| text.get()), self.total);
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub total_elements: Option<usize>,
}

/// How a list was read.
pub enum Reading {
    /// In one reply, so it is of one moment.
    Single,
    Paged,
    /// The pages do not add up to the total.
    Uneven(Incomplete),
}

impl Client {
    async fn page<T: DeserializeOwned>(
        &self,
        list: &Request,
        member: &str,
        number: usize,
    ) -> Result<Page<T>, Fault> {
        let request = list.clone().query("page", number).query("pageSize", PAGE_SIZE);
        let reply = self.0.raw(request).await?;
        let total =
            reply.member::<Metadata>("metadata").ok().and_then(|metadata| metadata.total_elements);
        Ok(Page {
            items: reply.member(member)?,
            texts: reply.member(member)?,
            total,
            raw: reply.body,
        })
    }

    /// Hands over each page that could be read, in order.
    pub async fn pages<T: DeserializeOwned + Send>(
        &self,
        list: &Request,
        member: &str,
        mut each: impl FnMut(Page<T>) + Send,
    ) -> Result<Reading, Fault> {
        let first = self.page(list, member, 1).await?;
        let size = first.items.len();
        let total = first.total;
        let mut pages = Pages::up_to(PAGE_LIMIT);
        first.count_in(&mut pages);
        each(first);
        let (last, at_once) = match total {
            Some(total) if total <= size => return Ok(Reading::Single),
            Some(_) if size == 0 => return Ok(Reading::Uneven(Incomplete::Short)),
            None if size == 0 => return Ok(Reading::Single),
            Some(total) => (total.div_ceil(size), PAGES_AT_ONCE),
            None => (PAGE_LIMIT, 1),
        };
        if last > PAGE_LIMIT {
            return Err(Incomplete::Endless(PAGE_LIMIT).into());
        }
        let read = |number| async move { (number, self.page(list, member, number).await) };
        let mut rest = stream::iter(2..=last).map(read).buffered(at_once);
        let mut faults = Vec::new();
        while let Some((number, page)) = rest.next().await {
            match page {
                Ok(page) => {
                    page.count_in(&mut pages);
                    if let Err(why) = pages.check_progress() {
                        return Ok(Reading::Uneven(why));
                    }
                    let is_last = total.is_none() && page.items.len() < size;
                    each(page);
                    if is_last {
                        break;
                    }
                }
                Err(Fault::Failed(why)) => {
                    faults.push(Fault::Failed(format!("page {number}: {why}")))
                }
                Err(denied) => return Err(denied),
            }
            if faults.len() == FAILURE_LIMIT {
                break;
            }
        }
        match faults.into_iter().next() {
            Some(fault) => Err(fault),
            None => Ok(pages.check_complete().map_or_else(Reading::Uneven, |()| Reading::Paged)),
        }
    }

    pub async fn whole<T: DeserializeOwned + Send>(
        &self,
        list: &Request,
        member: &str,
    ) -> Result<Vec<T>, Fault> {
        let mut all = Vec::new();
        self.pages(list, member, |page| all.extend(page.items)).await?.even()?;
        Ok(all)
    }
}

impl Reading {
    pub fn even(self) -> Result<(), Fault> {
        match self {
            Self::Single | Self::Paged => Ok(()),
            Self::Uneven(why) => Err(why.into()),
        }
    }
}
