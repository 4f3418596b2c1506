//! Whole lists from the two APIs, which page differently and promise little about it.

use std::collections::HashSet;

use http::StatusCode;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::kinds::Family;
use crate::{
    model::Fault,
    transport::{Api, Reply, Request},
};

const PAGE_SIZE: usize = 1000;
/// The largest page of shared policies is not documented, and the smallest is 10.
const SMALLER_SIZES: [usize; 2] = [100, 10];
const PAGE_LIMIT: usize = 2000;

/// The entries that were read, and why there may be more.
#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Value>,
    pub fault: Option<Fault>,
    seen: HashSet<String>,
    to: String,
}

impl Listing {
    pub async fn read(api: &Api, family: Family, request: Request) -> Self {
        let mut listing = Self::default();
        let read = match family {
            Family::Legacy => listing.by_offset(api, request).await,
            Family::Shared => listing.by_number(api, request).await,
        };
        Self { fault: read.err(), ..listing }
    }

    pub fn whole(self) -> Result<Vec<Value>, Fault> {
        self.fault.map_or(Ok(self.entries), Err)
    }

    pub fn parsed<T: DeserializeOwned>(self) -> Result<Vec<T>, Fault> {
        let parsed = self.each().collect();
        self.fault.map_or(parsed, Err)
    }

    /// One entry that cannot be understood does not take the others with it.
    pub fn each<T: DeserializeOwned>(&self) -> impl Iterator<Item = Result<T, Fault>> {
        self.entries.iter().map(|entry| {
            let (to, body) = (self.to.clone(), entry.to_string().into());
            Reply { to, status: StatusCode::OK, headers: <_>::default(), body }.json()
        })
    }

    /// Says whether the page held anything new.
    fn add(&mut self, reply: &Reply, page: Vec<Value>) -> bool {
        let before = self.entries.len();
        self.to.clone_from(&reply.to);
        self.entries.extend(page.into_iter().filter(|entry| self.seen.insert(entry.to_string())));
        self.entries.len() > before
    }

    fn broken(&self, how: &str) -> Fault {
        Fault::Failed(format!("the pages of {} {how}; try again", self.to))
    }

    async fn by_offset(&mut self, api: &Api, request: Request) -> Result<(), Fault> {
        let mut offset = 0;
        for _ in 0..PAGE_LIMIT {
            let paged = request.clone().query("offset", offset).query("pageSize", PAGE_SIZE);
            let reply = api.raw(paged).await?;
            let page: Vec<Value> = reply.json()?;
            let links =
                reply.headers.get_all("link").into_iter().filter_map(|link| link.to_str().ok());
            let names_next =
                links.into_iter().any(|link| link.replace('"', "").contains("rel=next"));
            let length = page.len();
            // A history's page size counts for each property, so its page can be longer.
            offset += length.min(PAGE_SIZE);
            match (self.add(&reply, page), names_next) {
                (false, _) if length == PAGE_SIZE || names_next && length > 0 => {
                    return Err(self.broken("repeat themselves"));
                }
                (true, _) if names_next || length >= PAGE_SIZE => {}
                _ => return Ok(()),
            }
        }
        Err(self.broken("do not end"))
    }

    async fn by_number(&mut self, api: &Api, request: Request) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Page {
            content: Vec<Value>,
            page: Totals,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Totals {
            total_pages: usize,
            total_elements: Option<usize>,
        }
        let (mut number, mut size, mut smaller) = (0, PAGE_SIZE, SMALLER_SIZES.into_iter());
        while number < PAGE_LIMIT {
            let reply = api.read(request.clone().query("page", number).query("size", size)).await?;
            if number == 0
                && reply.status == StatusCode::BAD_REQUEST
                && let Some(next) = smaller.next()
            {
                size = next;
                continue;
            }
            let reply = api.success(reply)?;
            let Page { content, page } = reply.json()?;
            let has_news = self.add(&reply, content);
            number += 1;
            if number >= page.total_pages || !has_news {
                let is_short = page
                    .total_elements
                    .map_or(number < page.total_pages, |all| self.entries.len() < all);
                return if is_short {
                    Err(self.broken("hold fewer entries than they count"))
                } else {
                    Ok(())
                };
            }
        }
        Err(self.broken("do not end"))
    }
}
