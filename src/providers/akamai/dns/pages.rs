//! Reads a paged list, and says so unless it was read whole.

use bytes::Bytes;
use futures::{StreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};

use super::client::Client;
use crate::{model::Fault, transport::Request};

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
    Uneven,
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
        Ok(Page { items: reply.member(member)?, total, raw: reply.body })
    }

    /// Hands over each page that could be read, in order.
    pub async fn pages<T: DeserializeOwned + Send>(
        &self,
        list: &Request,
        member: &str,
        mut each: impl FnMut(Page<T>) + Send,
    ) -> Result<Reading, Fault> {
        let first = self.page(list, member, 1).await?;
        let (size, total, mut previous) = (first.items.len(), first.total, first.raw.clone());
        each(first);
        let (last, at_once) = match total {
            Some(total) if total <= size => return Ok(Reading::Single),
            Some(_) if size == 0 => return Ok(Reading::Uneven),
            None if size == 0 => return Ok(Reading::Single),
            Some(total) => (total.div_ceil(size), PAGES_AT_ONCE),
            None => (PAGE_LIMIT, 1),
        };
        let too_long =
            || Fault::Failed(format!("the list is over the limit of {PAGE_LIMIT} pages"));
        if last > PAGE_LIMIT {
            return Err(too_long());
        }
        let read = |number| async move { (number, self.page(list, member, number).await) };
        let mut rest = stream::iter(2..=last).map(read).buffered(at_once);
        let (mut count, mut faults) = (size, Vec::new());
        while let Some((number, page)) = rest.next().await {
            match page {
                Ok(page) if page.raw == previous => return Ok(Reading::Uneven),
                Ok(page) => {
                    let is_last = total.is_none() && page.items.len() < size;
                    (count, previous) = (count + page.items.len(), page.raw.clone());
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
            if number == PAGE_LIMIT {
                return Err(too_long());
            }
        }
        match faults.into_iter().next() {
            Some(fault) => Err(fault),
            None if total.is_some_and(|total| total != count) => Ok(Reading::Uneven),
            None => Ok(Reading::Paged),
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
            Self::Uneven => {
                Err(Fault::Failed("the list changed while its pages were read; try again".into()))
            }
        }
    }
}
