//! The HTTPS server: one thread, and one lock under which a request is recorded and takes effect.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::fault::{Ending, Fault};
use super::gardener::Watch;
use super::misread::Replica;
use super::{Estate, Recorded, Request};

const LARGEST_BODY: usize = 32 << 20;
const WATCH_TICK: Duration = Duration::from_millis(100);

type Body = UnsyncBoxBody<Bytes, Infallible>;

pub struct Shared {
    world: Mutex<World>,
    pub arrived: Condvar,
}

#[derive(Default)]
pub struct World {
    pub estate: Estate,
    pub faults: Vec<Fault>,
    pub latency: Duration,
    pub log: Vec<Recorded>,
    pub peak: usize,
    open: usize,
    replica: Replica,
}

impl Shared {
    pub fn new(estate: Estate) -> Self {
        Self { world: Mutex::new(World { estate, ..World::default() }), arrived: Condvar::new() }
    }

    /// An assertion that fails inside an edit must not bury its message under a second failure.
    pub fn lock(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl World {
    /// Returns how the exchange ends, and after how long.
    fn receive(&mut self, request: Request) -> (Ending, Duration) {
        self.estate.settle();
        let (ending, injected) = match Fault::due(&mut self.faults, &self.estate, &request) {
            Some(fault) => (fault.strike(&mut self.estate, &request), fault.replaces_reply()),
            None => {
                let (reply, is_stray) = self.replica.serve(&mut self.estate, &request);
                (Ending::Answer(reply), is_stray)
            }
        };
        let reply = match &ending {
            Ending::Answer(reply) => Some(reply.clone()),
            Ending::Disconnect | Ending::Hang => None,
        };
        self.log.push(Recorded { request, reply, injected });
        (ending, self.latency)
    }
}

/// Counts a request as open until it is answered or its client goes away.
struct Open<'a>(&'a Shared);

impl<'a> Open<'a> {
    fn new(shared: &'a Shared) -> Self {
        let mut world = shared.lock();
        world.open += 1;
        world.peak = world.peak.max(world.open);
        Self(shared)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.lock().open -= 1;
    }
}

pub struct Server {
    pub address: SocketAddr,
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(tls: rustls::ServerConfig, shared: Arc<Shared>) -> io::Result<Self> {
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(socket)?
        };
        let stop = CancellationToken::new();
        let serving =
            stop.clone().run_until_cancelled_owned(accept(listener, Arc::new(tls).into(), shared));
        let thread = std::thread::Builder::new().name("sandbox".into()).spawn(move || {
            runtime.block_on(serving);
        })?;
        Ok(Self { address, stop, thread: Some(thread) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, tls: TlsAcceptor, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                drop(tokio::spawn(converse(stream, tls.clone(), Arc::clone(&shared))))
            }
            // Out of descriptors: open connections need a turn to finish.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn converse(stream: TcpStream, tls: TlsAcceptor, shared: Arc<Shared>) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let stream = tls.accept(stream).await?;
    let has_client_certificate = stream.get_ref().1.peer_certificates().is_some();
    let service =
        service_fn(|request| answer(Arc::clone(&shared), request, has_client_certificate));
    let stream = TokioIo::new(stream);
    Ok(http1::Builder::new().serve_connection(stream, service).await?)
}

/// An error makes hyper close the connection without a reply.
async fn answer(
    shared: Arc<Shared>,
    request: http::Request<Incoming>,
    has_client_certificate: bool,
) -> anyhow::Result<http::Response<Body>> {
    let _open = Open::new(&shared);
    let arrived = Instant::now();
    let (head, body) = request.into_parts();
    let body = Limited::new(body, LARGEST_BODY).collect().await.map_err(|error| anyhow!(error))?;
    let request = Request {
        method: head.method,
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers: head.headers,
        body: body.to_bytes(),
        arrived,
        has_client_certificate,
    };
    let watch = Watch::of(&request);
    let (ending, delay) = shared.lock().receive(request);
    shared.arrived.notify_all();
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    let reply = match ending {
        Ending::Answer(reply) => reply,
        Ending::Disconnect => bail!("an injected fault drops the connection"),
        Ending::Hang => std::future::pending().await,
    };
    let now = shared.lock().estate.clock.now();
    let date = now.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    let mut response = http::Response::builder().status(reply.status).header("Date", date);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    Ok(response.body(match watch.filter(|_| reply.status == 200 && reply.body.is_empty()) {
        Some(watch) => follow(Arc::clone(&shared), watch),
        None => Full::new(reply.body).boxed_unsync(),
    })?)
}

/// It polls, because operations move on only when somebody looks.
fn follow(shared: Arc<Shared>, watch: Watch) -> Body {
    let lines = futures::stream::unfold((shared, watch), |(shared, mut watch)| async move {
        loop {
            tokio::time::sleep(WATCH_TICK).await;
            let news = {
                let estate = &mut shared.lock().estate;
                estate.garden.settle(estate.clock.now());
                watch.news(&estate.garden)?
            };
            if !news.is_empty() {
                return Some((Ok(Frame::data(Bytes::from(news))), (shared, watch)));
            }
        }
    });
    StreamBody::new(lines).boxed_unsync()
}
