//! Another HTTP stack under the same guard, pacer and cool-down, for a vendor that brings its own.

use std::time::Duration;

use async_trait::async_trait;
use bytes::{Bytes, BytesMut};
use futures::{TryStreamExt, stream::BoxStream};
use url::{Position, Url};

use super::{
    Reply, Request,
    host::{Lost, USER_AGENT, check_size},
};
use crate::model::Access;

/// A body as it arrives.
pub type Chunks = BoxStream<'static, Result<Bytes, String>>;

/// It adds the credentials itself, and never repeats a request that may have had an effect.
#[async_trait]
pub trait Carrier: Send + Sync {
    /// `patience` is for the head of the reply, and does not count the time that a login takes.
    async fn send(
        &self,
        request: http::Request<Bytes>,
        access: Access,
        patience: Duration,
    ) -> Result<http::Response<Chunks>, Lost>;
}

/// The request with only its path and query, since the carrier knows the server.
pub(super) fn outgoing(request: &Request, url: &Url) -> Result<http::Request<Bytes>, Lost> {
    let mut builder = http::Request::builder()
        .method(request.method.clone())
        .uri(&url[Position::BeforePath..Position::AfterQuery])
        .header("user-agent", USER_AGENT);
    for (name, value) in request.headers() {
        builder = builder.header(name, value);
    }
    builder
        .body(request.body.clone().unwrap_or_default())
        .map_err(|why| Lost::Hopeless(why.to_string()))
}

pub(super) async fn collect(
    to: String,
    response: http::Response<Chunks>,
    patience: Duration,
) -> Result<Reply, Lost> {
    let (head, mut chunks) = response.into_parts();
    let mut body = BytesMut::new();
    let lost = |why: &str| Lost::InTransit(format!("the reply to {to} {why}"));
    let read = async {
        while let Some(chunk) =
            chunks.try_next().await.map_err(|why| lost(&format!("broke off ({why})")))?
        {
            body.extend_from_slice(&chunk);
            check_size(&to, &head.headers, body.len())?;
        }
        Ok(())
    };
    tokio::time::timeout(patience, read).await.unwrap_or_else(|_| Err(lost("took too long")))?;
    Ok(Reply { to, status: head.status, headers: head.headers, body: body.freeze() })
}
