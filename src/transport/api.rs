//! What a provider holds: one API of a host, at one level of access.

use std::{ops::Range, sync::Arc, time::Instant};

use futures::{FutureExt, future::BoxFuture};
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use url::Url;

use super::{
    Chunks, Host, Pacer, Reply, Request,
    bucket::Priority,
    host::Lost,
    queue::{Delay, Patience},
    sharing::{JoinGuard, Role},
};
use crate::model::{Access, Cost, Fault, WriteResult};

const REDIRECT_LIMIT: usize = 5;
/// How many cool-downs or bans a read sits through before it becomes a gap.
const THROTTLE_LIMIT: u32 = 5;
/// The same for the short pauses of a back-off: together about two minutes.
const BACKOFF_LIMIT: u32 = 20;

#[derive(Clone)]
pub struct Api {
    host: Arc<Host>,
    pacer: Arc<Pacer>,
    access: Access,
}

enum Miss {
    /// The vendor answered that it is not the time.
    Throttled(Delay),
    /// The request was not sent, because an earlier one was throttled.
    Withheld(Delay),
    Lost(Lost),
}

impl From<Miss> for Fault {
    fn from(miss: Miss) -> Self {
        Self::Failed(match miss {
            Miss::Throttled(delay) | Miss::Withheld(delay) => delay.to_string(),
            Miss::Lost(
                Lost::Hopeless(why)
                | Lost::InTransit(why)
                | Lost::TooLarge(why)
                | Lost::SignedOut(why),
            ) => why,
        })
    }
}

impl Api {
    pub fn new(host: Arc<Host>, pacer: Arc<Pacer>, access: Access) -> Self {
        Self { host, pacer, access }
    }

    /// Counts reads that will be sent later in a scan's progress, until the result is dropped.
    pub fn announce(&self, reads: usize) -> impl Send + use<'_> {
        (self.access != Access::Run).then(|| self.host.queue.meter.announce(reads))
    }

    /// The body of a successful read.
    pub async fn get<T: DeserializeOwned>(&self, request: Request) -> Result<T, Fault> {
        self.raw(request).await?.json()
    }

    /// As [`Self::get`], with `None` for a 404.
    pub async fn find<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>, Fault> {
        self.find_raw(request).await?.map(|reply| reply.json()).transpose()
    }

    /// As [`Self::find`], with `None` for a 501 too.
    pub async fn find_if_served<T: DeserializeOwned>(
        &self,
        request: Request,
    ) -> Result<Option<T>, Fault> {
        let reply = self.read(request).await?;
        match reply.status {
            StatusCode::NOT_FOUND | StatusCode::NOT_IMPLEMENTED => Ok(None),
            _ => self.success(reply)?.json().map(Some),
        }
    }

    /// The reply to a successful read, exactly as it came.
    pub async fn raw(&self, request: Request) -> Result<Reply, Fault> {
        // What must exist and is not found may be a stray answer, so it is asked for once more. A
        // run also gives reads a few seconds to catch up with what it has just created.
        let pauses: &[u64] = if self.access == Access::Run { &[0, 2, 4] } else { &[0] };
        for pause in pauses {
            if let Some(reply) = self.find_raw(request.clone()).await? {
                return Ok(reply);
            }
            tokio::time::sleep(self.host.timing.seconds(*pause)).await;
        }
        self.success(self.read(request).await?)
    }

    /// As [`Self::raw`], with `None` for a 404.
    pub async fn find_raw(&self, request: Request) -> Result<Option<Reply>, Fault> {
        match self.read(request).await? {
            reply if reply.status == StatusCode::NOT_FOUND => Ok(None),
            reply => self.success(reply).map(Some),
        }
    }

    pub fn success(&self, reply: Reply) -> Result<Reply, Fault> {
        if reply.status.is_success() { Ok(reply) } else { Err(self.host.fault(&reply)) }
    }

    pub fn explain(&self, reply: &Reply) -> String {
        self.host.explain(reply)
    }

    /// Retries transient failures, and returns any other reply as it is.
    pub async fn read(&self, request: Request) -> Result<Reply, Fault> {
        let timing = self.host.timing;
        let _counted = (self.access != Access::Run).then(|| self.host.queue.meter.count());
        let mut failing_since = None;
        let mut backoff = timing.seconds(1) / 2;
        let mut throttles = 0;
        loop {
            let why = match self.try_read(&request, Patience::Waits).await? {
                Ok(reply) if reply.status == StatusCode::NOT_IMPLEMENTED => return Ok(reply),
                Ok(reply) if reply.status.is_server_error() => self.explain(&reply),
                Ok(reply) => return Ok(reply),
                Err(Miss::Throttled(delay)) if throttles < retry_limit(delay) => {
                    throttles += 1;
                    continue;
                }
                Err(Miss::Lost(Lost::InTransit(why))) => why,
                Err(miss) => return Err(miss.into()),
            };
            let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
            let Some(left) = timing.read_patience().checked_sub(failing_for) else {
                return Err(Fault::Failed(why));
            };
            tokio::time::sleep(backoff.mul_f64(0.5 + fastrand::f64()).min(left)).await;
            backoff *= 2;
        }
    }

    /// One attempt, for a diagnosis that should not keep anybody waiting.
    pub async fn probe(&self, request: Request) -> Result<Reply, Fault> {
        match self.try_read(&request, Patience::None).await? {
            Ok(reply) => self.success(reply),
            Err(miss) => Err(miss.into()),
        }
    }

    /// One attempt at a GET whose reply goes on arriving. It holds its place in the pacer only
    /// until the reply begins.
    pub async fn stream(&self, mut request: Request) -> Result<Chunks, Fault> {
        let host = &self.host;
        request.method = Method::GET;
        let url = request.url(&host.origin)?;
        let endpoint = host.conventions.endpoint(url.path());
        let asked = Instant::now();
        let admitted = host.queue.admit(&self.pacer, endpoint, self.access.into(), Patience::Waits);
        let _permit = admitted.await.map_err(Miss::Withheld)?;
        let sent = Instant::now();
        let opened = host.open(&request, &url, self.access).await;
        let (status, refusal) = match &opened {
            Ok(Ok(_)) => (Some(StatusCode::OK), None),
            Ok(Err(reply)) => (Some(reply.status), Some(reply)),
            Err(_) => (None, None),
        };
        self.log(&request, &url, status, refusal, asked..sent);
        opened.map_err(Miss::Lost)?.or_else(|reply| {
            self.heed_throttle(endpoint, &reply)?;
            Err(host.fault(&reply))
        })
    }

    async fn try_read(
        &self,
        request: &Request,
        patience: Patience,
    ) -> Result<Result<Reply, Miss>, Fault> {
        let url = request.url(&self.host.origin)?;
        let only_reads = request.method == Method::GET
            || request.method == Method::POST && self.host.conventions.is_search(url.path())
            || self.host.conventions.is_dry_run(
                &request.method,
                &url,
                request.body.as_deref().unwrap_or_default(),
            );
        if !only_reads {
            return Err(Fault::Denied(format!("{} {} is not a read", request.method, url.path())));
        }
        let ceiling = if request.is_in_sweep { Priority::Sweep } else { Priority::Run };
        let priority = ceiling.min(self.access.into());
        if request.method != Method::GET || patience == Patience::None {
            return Ok(self.send(request, url, priority, patience, None).await);
        }
        Ok(self.send_shared(request, url, priority).await)
    }

    /// Only a success is shared. After anything else, each caller asks for itself.
    async fn send_shared(
        &self,
        request: &Request,
        url: Url,
        priority: Priority,
    ) -> Result<Reply, Miss> {
        let headers: Vec<_> = request.headers().collect();
        let key = format!("{} {url} {headers:?}", priority as usize);
        let (boarding, others) = match self.host.unsent.join(key) {
            Role::Sends(boarding, others) => (boarding, others),
            Role::Waits(mut shared) => {
                let reply = shared.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
                return match reply {
                    Some(reply) => Ok(reply),
                    None => self.send(request, url, priority, Patience::Waits, None).await,
                };
            }
        };
        // Yield, so that concurrent callers can join this request even when nothing is queued.
        tokio::task::yield_now().await;
        let reply = self.send(request, url, priority, Patience::Waits, Some(boarding)).await?;
        if reply.status.is_success() {
            others.send_replace(Some(reply.clone()));
        }
        Ok(reply)
    }

    /// Sends a write at most once, and only for a run. `special` may recognise the reply first;
    /// otherwise its status decides, and a server error proves nothing either way.
    pub async fn write(
        &self,
        request: Request,
        special: impl FnOnce(&Reply) -> Option<WriteResult>,
    ) -> WriteResult {
        if self.access != Access::Run {
            return WriteResult::refused("only a confirmed plan may write");
        }
        let sent = match request.url(&self.host.origin) {
            // A write never waits out a cool-down, because the checks before it would grow old.
            Ok(url) => self.send(&request, url, Priority::Write, Patience::None, None).await,
            Err(why) => return WriteResult::refused(why.to_string()),
        };
        match sent {
            Ok(reply) if reply.status.is_success() && reply.is_page() => WriteResult::Unknown {
                reason: format!(
                    "{} was answered with a page that is not the API's; check any proxy",
                    reply.to
                ),
            },
            Ok(reply) => special(&reply).unwrap_or_else(|| match reply.status {
                status if status.is_success() => WriteResult::Accepted { operation: None },
                status if status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT => {
                    WriteResult::refused(self.explain(&reply))
                }
                _ => WriteResult::Unknown { reason: self.explain(&reply) },
            }),
            Err(Miss::Throttled(delay) | Miss::Withheld(delay)) => {
                WriteResult::NotYet { reason: delay.to_string() }
            }
            Err(Miss::Lost(Lost::SignedOut(reason))) => WriteResult::NotYet { reason },
            Err(Miss::Lost(Lost::Hopeless(reason))) => WriteResult::refused(reason),
            Err(Miss::Lost(Lost::InTransit(reason) | Lost::TooLarge(reason))) => {
                WriteResult::Unknown { reason }
            }
        }
    }

    fn heed_throttle(&self, endpoint: &str, reply: &Reply) -> Result<(), Miss> {
        let Host { queue, conventions, timing, .. } = &*self.host;
        queue.heed(endpoint, conventions.throttle(reply), *timing).map_err(Miss::Throttled)
    }

    /// One line of the request log. It holds no query, header or body.
    fn log(
        &self,
        request: &Request,
        url: &Url,
        status: Option<StatusCode>,
        reply: Option<&Reply>,
        queued: Range<Instant>,
    ) {
        let status = status.as_ref().map_or("none", StatusCode::as_str);
        tracing::info!(
            method = %request.method,
            path = %self.host.redact(url.path().into()),
            status = %status,
            duration_ms = queued.end.elapsed().as_millis(),
            queued_ms = (queued.end - queued.start).as_millis(),
            request_id = reply.and_then(|it| self.host.request_id(it)).map(tracing::field::display),
            "request"
        );
    }

    /// Boxed, since nearly every future in the crate holds this one, and the compiler would check
    /// it again inside each.
    fn send<'a>(
        &'a self,
        request: &'a Request,
        url: Url,
        priority: Priority,
        patience: Patience,
        boarding: Option<JoinGuard<'a>>,
    ) -> BoxFuture<'a, Result<Reply, Miss>> {
        self.send_and_follow(request, url, priority, patience, boarding).boxed()
    }

    async fn send_and_follow(
        &self,
        request: &Request,
        mut url: Url,
        priority: Priority,
        patience: Patience,
        mut boarding: Option<JoinGuard<'_>>,
    ) -> Result<Reply, Miss> {
        let host = &self.host;
        for _ in 0..=REDIRECT_LIMIT {
            let endpoint = host.conventions.endpoint(url.path());
            let asked = Instant::now();
            let admitted = host.queue.admit(&self.pacer, endpoint, priority, patience);
            let _permit = admitted.await.map_err(Miss::Withheld)?;
            drop(boarding.take());
            Cost::charge(self.pacer.has_budget());
            let sent = Instant::now();
            let exchanged = host.exchange(request, url.clone(), self.access).await;
            let reply = exchanged.as_ref().ok();
            self.log(request, &url, reply.map(|reply| reply.status), reply, asked..sent);
            let reply = exchanged.map_err(Miss::Lost)?;
            self.heed_throttle(endpoint, &reply)?;

            // Only these two statuses promise that a write was not carried out.
            let may_follow = matches!(reply.status.as_u16(), 307 | 308)
                || reply.status.is_redirection() && request.method == Method::GET;
            let Some(location) = reply.header("location").filter(|_| may_follow) else {
                return Ok(reply);
            };
            url = match url.join(location) {
                Ok(next)
                    if next.origin() == host.origin.origin() && !next.authority().contains('@') =>
                {
                    next
                }
                _ => {
                    let why = format!(
                        "{} was redirected to another host, which is never followed",
                        reply.to
                    );
                    return Err(Miss::Lost(Lost::Hopeless(format!(
                        "{why}; check the configured host"
                    ))));
                }
            };
        }
        Err(Miss::Lost(Lost::Hopeless(format!(
            "{} redirects without end; try again later",
            url.path()
        ))))
    }
}

fn retry_limit(delay: Delay) -> u32 {
    match delay {
        Delay::BackOff(_) => BACKOFF_LIMIT,
        Delay::CoolDown(_) | Delay::Ban(_) => THROTTLE_LIMIT,
    }
}
