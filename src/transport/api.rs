//! What a provider holds: one API of a host, at one level of access.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use http::{Method, StatusCode};
use serde::de::DeserializeOwned;

use super::{Chunks, Host, Pacer, Reply, Request, Throttle, host::Lost};
use crate::model::{Access, Fault, WriteResult, text};

const REDIRECT_LIMIT: usize = 5;
/// How many cool-downs a read sits through before it becomes a gap.
const THROTTLE_LIMIT: u32 = 5;
/// The longest spell of throttling that a read waits for, in real time.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(5 * 60);

#[derive(Clone)]
pub struct Api {
    host: Arc<Host>,
    pacer: Arc<Pacer>,
    access: Access,
}

enum Miss {
    Throttled(String),
    Lost(Lost),
}

impl From<Miss> for Fault {
    fn from(miss: Miss) -> Self {
        let (Miss::Throttled(why)
        | Miss::Lost(
            Lost::Hopeless(why) | Lost::InTransit(why) | Lost::TooLarge(why) | Lost::SignedOut(why),
        )) = miss;
        Self::Failed(why)
    }
}

fn throttled(left: Duration) -> Miss {
    Miss::Throttled(format!("the vendor is throttling requests; try again in {}", text::span(left)))
}

impl Api {
    pub fn new(host: Arc<Host>, pacer: Arc<Pacer>, access: Access) -> Self {
        Self { host, pacer, access }
    }

    /// The body of a successful read.
    pub async fn get<T: DeserializeOwned>(&self, request: Request) -> Result<T, Fault> {
        self.raw(request).await?.json()
    }

    /// As [`Self::get`], with `None` for a 404.
    pub async fn find<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>, Fault> {
        self.find_raw(request).await?.map(|reply| reply.json()).transpose()
    }

    /// The reply to a successful read, exactly as it came.
    pub async fn raw(&self, request: Request) -> Result<Reply, Fault> {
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

    /// Retries whatever may pass, and gives any other reply as it is.
    pub async fn read(&self, request: Request) -> Result<Reply, Fault> {
        let timing = self.host.timing;
        let (mut failing_since, mut backoff, mut throttles) = (None, timing.seconds(1) / 2, 0);
        loop {
            let why = match self.try_read(&request, THROTTLE_PATIENCE).await? {
                Ok(reply) if reply.status.is_server_error() => self.explain(&reply),
                Ok(reply) => return Ok(reply),
                Err(Miss::Throttled(_)) if throttles < THROTTLE_LIMIT => {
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
        match self.try_read(&request, Duration::ZERO).await? {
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
        let _permit = self.pacer.admit(self.access).await;
        host.cool_down.wait(THROTTLE_PATIENCE).await.map_err(throttled)?;
        host.open(&request, &url, self.access).await.map_err(Miss::Lost)?.or_else(|reply| {
            self.heed_throttle(&reply)?;
            Err(host.fault(&reply))
        })
    }

    async fn try_read(
        &self,
        request: &Request,
        patience: Duration,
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
        Ok(self.send(request, url, patience).await)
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
            Ok(url) => self.send(&request, url, Duration::ZERO).await,
            Err(why) => return WriteResult::refused(why.to_string()),
        };
        match sent {
            Ok(reply) => special(&reply).unwrap_or_else(|| match reply.status {
                status if status.is_success() => WriteResult::Accepted { operation: None },
                status if status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT => {
                    WriteResult::refused(self.explain(&reply))
                }
                _ => WriteResult::Unknown { reason: self.explain(&reply) },
            }),
            Err(Miss::Throttled(reason) | Miss::Lost(Lost::SignedOut(reason))) => {
                WriteResult::NotYet { reason }
            }
            Err(Miss::Lost(Lost::Hopeless(reason))) => WriteResult::refused(reason),
            Err(Miss::Lost(Lost::InTransit(reason) | Lost::TooLarge(reason))) => {
                WriteResult::Unknown { reason }
            }
        }
    }

    fn heed_throttle(&self, reply: &Reply) -> Result<(), Miss> {
        let host = &self.host;
        let length = match host.conventions.throttle(reply) {
            Some(Throttle::For(length)) => length.max(host.timing.seconds(1)),
            Some(Throttle::Unspecified) => host.timing.cool_down(),
            None => {
                host.cool_down.relent();
                return Ok(());
            }
        };
        host.cool_down.begin(length);
        Err(throttled(length))
    }

    async fn send(
        &self,
        request: &Request,
        mut url: url::Url,
        patience: Duration,
    ) -> Result<Reply, Miss> {
        let host = &self.host;
        let _permit = self.pacer.admit(self.access).await;
        for _ in 0..=REDIRECT_LIMIT {
            host.cool_down.wait(patience).await.map_err(throttled)?;
            let reply =
                host.exchange(request, url.clone(), self.access).await.map_err(Miss::Lost)?;
            self.heed_throttle(&reply)?;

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
