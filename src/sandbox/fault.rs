//! Things that go wrong on purpose.

use std::time::Duration;

use serde_json::json;

use super::{Estate, Reply, Request, misread};

type Change = Box<dyn FnMut(&mut Estate) + Send>;

/// What the client gets in place of the vendor's reply.
enum Substitute {
    Made(Box<dyn Fn(&Estate) -> Ending + Send>),
    Missing,
    Emptied,
    /// The reply of the estate as it was before the latest write, once there has been one.
    Stale(Option<Box<Estate>>),
    AsOf(Box<Estate>),
}

/// How an exchange ends, as the client sees it.
pub(super) enum Ending {
    Answer(Reply),
    Disconnect,
    Hang,
}

/// Which requests go wrong, and how. A fault strikes once unless told otherwise.
///
/// A fault that replaces the reply also keeps the vendor from acting, unless it is marked
/// [`after_acting`](Self::after_acting).
#[must_use]
pub struct Fault {
    method: String,
    path: String,
    query: String,
    skip: usize,
    times: usize,
    acts: bool,
    substitute: Option<Substitute>,
    before: Option<Change>,
    after: Option<Change>,
}

impl Fault {
    /// Matches as [`Request::is`] does.
    pub fn on(method: &str, path: &str) -> Self {
        Self {
            method: method.into(),
            path: path.into(),
            query: String::new(),
            skip: 0,
            times: 1,
            acts: false,
            substitute: None,
            before: None,
            after: None,
        }
    }

    /// Matches only requests whose query contains this text.
    pub fn query(self, text: &str) -> Self {
        Self { query: text.into(), ..self }
    }

    /// Lets the first matching requests pass.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    /// The request takes effect, whatever the client then sees.
    pub fn after_acting(self) -> Self {
        Self { acts: true, ..self }
    }

    /// Somebody else changes the estate just before the request is handled.
    pub fn before(self, change: impl FnMut(&mut Estate) + Send + 'static) -> Self {
        Self { before: Some(Box::new(change)), ..self }
    }

    /// Somebody else changes the estate just after the request is handled.
    pub fn after(self, change: impl FnMut(&mut Estate) + Send + 'static) -> Self {
        Self { after: Some(Box::new(change)), ..self }
    }

    pub fn answer(self, reply: Reply) -> Self {
        self.ending(move |_| Ending::Answer(reply.clone()))
    }

    /// An error gets a problem document; a success gets no body.
    pub fn status(self, status: u16) -> Self {
        self.answer(if status < 400 {
            Reply::empty(status)
        } else {
            problem(status, "Injected fault")
        })
    }

    /// 429, with `X-RateLimit-Next` this far after the server's clock.
    pub fn throttle(self, wait: Duration) -> Self {
        self.ending(move |estate| {
            let now = estate.clock.now();
            let next = now.checked_add(wait).unwrap_or(now);
            Ending::Answer(
                problem(429, "Rate limit exceeded")
                    .with_header("X-RateLimit-Limit", 20)
                    .with_header("X-RateLimit-Remaining", 0)
                    .with_header("X-RateLimit-Next", format!("{next:.3}")),
            )
        })
    }

    /// Throttling as Akamai's firewall words it.
    pub fn waf_burst(self) -> Self {
        self.answer(problem(400, "WAF deny rule IPBLOCK-BURST"))
    }

    pub fn redirect(self, status: u16, location: &str) -> Self {
        self.answer(Reply::empty(status).with_header("Location", location))
    }

    /// 200, with a body that is not JSON and would clear a careless terminal.
    pub fn garbage(self) -> Self {
        self.answer(Reply::new(200, "text/html", &b"<html>\x1b[2J\xff<h1>Service"[..]))
    }

    /// The vendor's own 404, though the object exists.
    pub fn missing(self) -> Self {
        Self { substitute: Some(Substitute::Missing), ..self }
    }

    /// The true reply, with nothing in its lists.
    pub fn emptied(self) -> Self {
        Self { substitute: Some(Substitute::Emptied), ..self }
    }

    /// What would have been answered before the latest write.
    pub fn stale(self) -> Self {
        Self { substitute: Some(Substitute::Stale(None)), ..self }
    }

    /// What that estate would answer to the same credentials.
    pub fn as_of(self, estate: Estate) -> Self {
        Self { substitute: Some(Substitute::AsOf(Box::new(estate))), ..self }
    }

    /// Closes the connection without a reply.
    pub fn disconnect(self) -> Self {
        self.ending(|_| Ending::Disconnect)
    }

    /// Keeps the connection open and never replies.
    pub fn hang(self) -> Self {
        self.ending(|_| Ending::Hang)
    }

    fn ending(self, ending: impl Fn(&Estate) -> Ending + Send + 'static) -> Self {
        Self { substitute: Some(Substitute::Made(Box::new(ending))), ..self }
    }

    /// Counts the request against every fault that still skips, and takes the first that is due.
    pub(super) fn due<'a>(
        faults: &'a mut [Self],
        estate: &Estate,
        request: &Request,
    ) -> Option<&'a mut Self> {
        let mut due = None;
        for fault in faults {
            if let Some(Substitute::Stale(past)) = &mut fault.substitute
                && fault.times > 0
                && request.is_write()
            {
                *past = Some(Box::new(estate.clone()));
            }
            if fault.times == 0
                || !request.is(&fault.method, &fault.path)
                || !request.query.contains(&fault.query)
            {
                continue;
            }
            if fault.skip > 0 {
                fault.skip -= 1;
            } else if due.is_none() {
                fault.times -= 1;
                due = Some(fault);
            }
        }
        due
    }

    pub(super) fn replaces_reply(&self) -> bool {
        self.substitute.is_some()
    }

    pub(super) fn strike(&mut self, estate: &mut Estate, request: &Request) -> Ending {
        if let Some(change) = &mut self.before {
            change(estate);
        }
        let ending = match &mut self.substitute {
            None => Ending::Answer(estate.route(request)),
            Some(substitute) => {
                if self.acts {
                    estate.route(request);
                }
                substitute.ending(estate, request)
            }
        };
        if let Some(change) = &mut self.after {
            change(estate);
        }
        ending
    }
}

impl Substitute {
    fn ending(&mut self, estate: &mut Estate, request: &Request) -> Ending {
        Ending::Answer(match self {
            Self::Made(ending) => return ending(estate),
            Self::Missing => misread::not_found(request),
            Self::Emptied => {
                let reply = estate.route(request);
                reply.emptied().unwrap_or(reply)
            }
            Self::Stale(None) => estate.route(request),
            Self::Stale(Some(past)) | Self::AsOf(past) => {
                past.gateway.clone_from(&estate.gateway);
                past.route(request)
            }
        })
    }
}

fn problem(status: u16, detail: &str) -> Reply {
    let title = http::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
    Reply::of_problem(
        status,
        &json!({"type": "about:blank", "title": title, "status": status, "detail": detail}),
    )
}
