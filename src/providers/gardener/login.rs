//! `kube`'s client as the transport's carrier, with credentials that are renewed when they run out.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::{HeaderValue, Request, Response, StatusCode, header::AUTHORIZATION};
use http_body_util::BodyExt;
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, Config};
use secrecy::ExposeSecret;

use super::plugin::{self, Credential};
use crate::{
    config::read_text,
    model::{Access, Timing, lock},
    transport::{Carrier, Chunks, Lost, root_cause},
};

/// A token file may be rotated under us.
const TOKEN_FILE_LASTS: SignedDuration = SignedDuration::from_secs(60);
const REJECTED: &str = "the garden cluster does not accept these credentials (401); log in again, or renew the \
                        kubeconfig's token";

#[derive(Clone)]
pub struct Login(Arc<Shared>);

struct Shared {
    config: Config,
    timing: Timing,
    state: tokio::sync::Mutex<State>,
    /// The latest that was used.
    credential: Mutex<Option<Credential>>,
    /// One from the process that started this one, to try before logging in.
    adopted: Mutex<Option<Credential>>,
    was_used: AtomicBool,
}

enum State {
    Out,
    In(Arc<Session>),
    Failed { why: String, at: Instant },
}

struct Session {
    client: kube::Client,
    expires: Option<Timestamp>,
}

impl Login {
    pub fn new(config: Config, timing: Timing) -> Self {
        Self(Arc::new(Shared {
            config,
            timing,
            state: State::Out.into(),
            credential: Mutex::default(),
            adopted: Mutex::default(),
            was_used: AtomicBool::default(),
        }))
    }

    /// Only a plugin's, since any other can be read again.
    pub fn last_credential(&self) -> Option<Credential> {
        lock(&self.0.credential).clone().filter(|_| self.0.config.auth_info.exec.is_some())
    }

    pub fn adopt(&self, credential: Credential) {
        *lock(&self.0.adopted) = Some(credential);
    }

    pub fn was_used(&self) -> bool {
        self.0.was_used.load(Ordering::Relaxed)
    }

    pub fn redact(&self, message: String) -> String {
        match lock(&self.0.credential).as_ref().and_then(Credential::token) {
            Some(token) => message.replace(token, "[redacted]"),
            None => message,
        }
    }

    /// In a task of its own, so that a prompt outlives the request that happened to cause it.
    async fn session(
        &self,
        access: Access,
        rejected: Option<Arc<Session>>,
    ) -> Result<Arc<Session>, Lost> {
        let shared = self.0.clone();
        let session = tokio::spawn(async move { shared.session(access, rejected).await }).await;
        session.unwrap_or_else(|why| Err(why.to_string())).map_err(Lost::SignedOut)
    }

    async fn attempt(
        &self,
        session: &Session,
        request: Request<Bytes>,
        patience: Duration,
    ) -> Result<Option<Response<Chunks>>, Lost> {
        let host = self.0.config.cluster_url.host().unwrap_or_default();
        let to = format!("{} {}", request.method(), request.uri().path());
        let silent = |cause: &str| {
            Lost::InTransit(format!(
                "{host} gave no reply to {to} ({cause}); check the kubeconfig's server, the network and HTTPS_PROXY"
            ))
        };
        let sent =
            tokio::time::timeout(patience, session.client.send(request.map(Into::into))).await;
        let response =
            sent.map_err(|_| silent("timed out"))?.map_err(|error| match root_cause(&error) {
                cause if cause.contains("invalid peer certificate") => Lost::Hopeless(format!(
                    "cannot trust {host} ({cause}); check the kubeconfig's certificate authority"
                )),
                cause => silent(&cause),
            })?;
        let chunks = |body: kube::client::Body| {
            body.into_data_stream().map_err(|why| root_cause(&why)).boxed()
        };
        Ok((response.status() != StatusCode::UNAUTHORIZED).then(|| response.map(chunks)))
    }
}

#[async_trait]
impl Carrier for Login {
    async fn send(
        &self,
        request: Request<Bytes>,
        access: Access,
        patience: Duration,
    ) -> Result<Response<Chunks>, Lost> {
        self.0.was_used.store(true, Ordering::Relaxed);
        let user = &self.0.config.auth_info;
        let mut rejected = None;
        // A 401 had no effect, so even a write may be sent again under new credentials.
        for _ in 0..if user.exec.is_some() || user.token_file.is_some() { 2 } else { 1 } {
            let session = self.session(access, rejected).await?;
            if let Some(response) = self.attempt(&session, request.clone(), patience).await? {
                return Ok(response);
            }
            rejected = Some(session);
        }
        *self.0.state.lock().await = State::Failed { why: REJECTED.into(), at: Instant::now() };
        Err(Lost::SignedOut(REJECTED.into()))
    }
}

impl Shared {
    async fn session(
        &self,
        access: Access,
        rejected: Option<Arc<Session>>,
    ) -> Result<Arc<Session>, String> {
        let mut state = self.state.lock().await;
        // After a failed login, a background request must not take over the terminal to try
        // another.
        let stays_out = access == Access::Background && self.config.auth_info.exec.is_some();
        match &*state {
            State::In(session)
                if session.expires.is_none_or(|at| at > Timestamp::now())
                    && !rejected.is_some_and(|rejected| Arc::ptr_eq(&rejected, session)) =>
            {
                return Ok(session.clone());
            }
            State::Failed { why, at } if stays_out || at.elapsed() < self.timing.seconds(2) => {
                return Err(why.clone());
            }
            _ => {}
        }
        let session = self.log_in().await.map(Arc::new);
        *state = match &session {
            Ok(session) => State::In(session.clone()),
            Err(why) => State::Failed { why: why.clone(), at: Instant::now() },
        };
        session
    }

    async fn log_in(&self) -> Result<Session, String> {
        let adopted = lock(&self.adopted).take();
        let credential = match adopted {
            Some(adopted) => adopted,
            None => credential(&self.config.auth_info, self.timing).await?,
        };
        *lock(&self.credential) = Some(credential.clone());
        let mut config = self.config.clone();
        let user = &mut config.auth_info;
        (user.token, user.token_file, user.exec, user.auth_provider) = (None, None, None, None);
        if let (Some(certificate), Some(key)) =
            (&credential.client_certificate_data, &credential.client_key_data)
        {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        if let Some(token) = credential.token() {
            let mut header = HeaderValue::try_from(format!("Bearer {token}")).map_err(
                |_| "the garden cluster's token has a line break or the like in it; copy it again",
            )?;
            header.set_sensitive(true);
            config.headers.push((AUTHORIZATION, header));
        }
        #[allow(deprecated, reason = "the post-quantum provider needs cmake to build")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let client = kube::Client::try_from(config).map_err(|why| {
            format!("cannot use the kubeconfig ({}); correct it", root_cause(&why))
        })?;
        // If a new credential seems expired, our clock is ahead. Ignore the expiry and wait for a
        // 401.
        Ok(Session {
            client,
            expires: credential.expiration_timestamp.filter(|at| *at > Timestamp::now()),
        })
    }
}

async fn credential(user: &AuthInfo, timing: Timing) -> Result<Credential, String> {
    let of = |token: &str| Credential { token: Some(token.into()), ..Credential::default() };
    if let Some(token) = &user.token {
        Ok(of(token.expose_secret()))
    } else if let Some(file) = &user.token_file {
        let token = read_text(file.as_ref()).map_err(|why| why.to_string())?;
        Ok(Credential {
            expiration_timestamp: Timestamp::now().checked_add(TOKEN_FILE_LASTS).ok(),
            ..of(&token)
        })
    } else if let Some(exec) = &user.exec {
        plugin::run(exec, timing).await
    } else if let Some(provider) = &user.auth_provider {
        let token = provider.config.get("id-token");
        Ok(of(token.ok_or(
            "the kubeconfig's `auth-provider` has no `id-token`; use an exec plugin or a token",
        )?))
    } else {
        Ok(Credential::default())
    }
}
