//! A stateful imitation of the vendors, served over HTTPS on the loopback interface.
//!
//! It shares no code with the providers, so that the two cannot agree on something false. To add
//! an API, write a module, give [`Estate`] a field for its state, seed that from a file in
//! `assets/`, and add a line to `Estate::route`.

pub mod akamai;
mod client_certificate;
mod estate;
pub mod f5xc;
mod fault;
pub mod gardener;
mod harsh;
mod incident;
mod message;
mod misread;
mod server;
mod time;
mod tls;
pub mod traffic;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};

pub use akamai::edgeworkers::{Quirks, Status};
pub use akamai::{Api, Credentials, Grant, Network, Permission};
pub use client_certificate::{ClientCertificate, Encryption};
pub use estate::Estate;
pub use fault::Fault;
pub use message::{Recorded, Reply, Request};
pub use misread::Misreads;
use server::{Server, Shared};
pub use time::{Clock, Propagation};

/// Long enough that only a request that will never come runs into it.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running imitation. Dropping it stops the server.
pub struct Sandbox {
    shared: Arc<Shared>,
    server: Server,
    ca_pem: String,
    pub client_certificate: ClientCertificate,
}

impl Sandbox {
    pub fn start(mut estate: Estate) -> anyhow::Result<Self> {
        estate.clock.begin_present();
        let identity =
            tls::Identity::generate().context("cannot make the sandbox's certificate")?;
        let shared = Arc::new(Shared::new(estate));
        let server = Server::start(identity.config, Arc::clone(&shared))
            .context("cannot start the sandbox on 127.0.0.1")?;
        Ok(Self { shared, server, ca_pem: identity.ca_pem, client_certificate: identity.client })
    }

    /// Starts on an empty estate that `arrange` has filled.
    pub fn with(arrange: impl FnOnce(&mut Estate)) -> anyhow::Result<Self> {
        let mut estate = Estate::default();
        arrange(&mut estate);
        Self::start(estate)
    }

    /// `127.0.0.1:PORT`.
    pub fn host(&self) -> String {
        self.server.address.to_string()
    }

    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    pub fn credentials(&self) -> Credentials {
        self.edit(|estate| estate.gateway.operator.credentials.clone())
    }

    /// Another person's credentials for the same account.
    pub fn colleague(&self) -> Credentials {
        self.edit(|estate| estate.gateway.colleague.credentials.clone())
    }

    /// Writes `ca.pem` and the credentials into `dir`, and returns the variables that point a
    /// client here. Unless the gateway bans bursts, they also lift the client's limit on requests.
    pub fn environment(&self, dir: &Path) -> io::Result<Vec<(String, String)>> {
        std::fs::create_dir_all(dir)?;
        let edgerc = self.credentials().edgerc("default", &self.host());
        let kubeconfig = self.edit(|estate| estate.garden.kubeconfig(&self.host(), &self.ca_pem));
        let mut variables = vec![
            ("KUBECONFIG".into(), write_private(dir, "kubeconfig", &kubeconfig)?),
            ("SSL_CERT_FILE".into(), write_private(dir, "ca.pem", &self.ca_pem)?),
            ("AKAMAI_EDGERC".into(), write_private(dir, "edgerc", &edgerc)?),
            ("AKAMAI_EDGERC_SECTION".into(), "default".into()),
            ("F5XC_API_URL".into(), format!("https://{}", self.host())),
            ("F5XC_API_TOKEN".into(), self.edit(|estate| estate.f5xc.token.clone())),
        ];
        if self.edit(|estate| estate.gateway.firewall.is_none()) {
            variables.push(("AKAMAI_REQUEST_LIMIT".into(), "0".into()));
        }
        Ok(variables)
    }

    /// Reads or changes the state directly, between two requests.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Estate) -> T) -> T {
        let mut world = self.shared.lock();
        world.estate.settle();
        change(&mut world.estate)
    }

    /// Of several faults that are due on one request, the first injected strikes.
    pub fn inject(&self, fault: Fault) {
        self.shared.lock().faults.push(fault);
    }

    pub fn clear_faults(&self) {
        self.shared.lock().faults.clear();
    }

    /// Holds back every reply by this much.
    pub fn set_latency(&self, latency: Duration) {
        self.shared.lock().latency = latency;
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Recorded> {
        self.shared.lock().log.clone()
    }

    /// The requests that could change something, whether or not they were accepted.
    pub fn writes(&self) -> Vec<Recorded> {
        let world = self.shared.lock();
        world.log.iter().filter(|seen| seen.is_write()).cloned().collect()
    }

    /// The most requests that awaited a reply at once. They overlap only under some latency.
    pub fn peak_concurrency(&self) -> usize {
        self.shared.lock().peak
    }

    /// Blocks until the requests so far satisfy `done`. Whatever it sees has taken effect.
    pub fn wait_for(&self, mut done: impl FnMut(&[Recorded]) -> bool) -> anyhow::Result<()> {
        let (world, wait) = self
            .shared
            .arrived
            .wait_timeout_while(self.shared.lock(), PATIENCE, |world| !done(&world.log))
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        let last: Vec<_> = world.log.iter().rev().take(10).map(Recorded::to_string).collect();
        ensure!(!wait.timed_out(), "the awaited request never came; newest first: {last:#?}");
        Ok(())
    }
}

/// A temporary file is born with mode 0600, and renaming it keeps that.
fn write_private(dir: &Path, name: &str, text: &str) -> io::Result<String> {
    let path = std::path::absolute(dir.join(name))?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(text.as_bytes())?;
    file.persist(&path)?;
    Ok(path.display().to_string())
}
