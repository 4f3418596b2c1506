//! Whole lists from the two APIs, which page differently and promise little about it.

use http::StatusCode;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::kinds::Family;
use crate::{
    model::Fault,
    transport::{Api, Incomplete, Pages, Reply, Request},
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

    fn add(&mut self, pages: &mut Pages, reply: &Reply, page: Vec<Value>, total: Option<usize>) {
        self.to.clone_from(&reply.to);
        let are_new = pages.add(page.iter().map(Value::to_string), total);
        let entries = page.into_iter().zip(are_new);
        self.entries.extend(entries.filter_map(|(entry, is_new)| is_new.then_some(entry)));
    }

    async fn by_offset(&mut self, api: &Api, request: Request) -> Result<(), Fault> {
        let mut pages = Pages::up_to(PAGE_LIMIT);
        let mut offset = 0;
        loop {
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
            let known = self.entries.len();
            self.add(&mut pages, &reply, page, None);
            let is_full = length == PAGE_SIZE || length > PAGE_SIZE && self.entries.len() > known;
            if length == 0 || !(names_next || is_full) {
                return Ok(pages.check_complete()?);
            }
            pages.check_progress()?;
        }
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
        let mut pages = Pages::up_to(PAGE_LIMIT);
        let mut number = 0;
        let mut size = PAGE_SIZE;
        let mut smaller = SMALLER_SIZES.into_iter();
        loop {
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
            let is_empty = content.is_empty();
            self.add(&mut pages, &reply, content, page.total_elements);
            number += 1;
            if number >= page.total_pages || is_empty && page.total_elements.is_some() {
                return Ok(pages.check_complete()?);
            }
            if is_empty {
                return Err(Incomplete::Short.into());
            }
            pages.check_progress()?;
        }
    }
}
