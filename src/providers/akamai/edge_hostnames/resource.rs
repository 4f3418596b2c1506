//! Describes edge hostnames to the lifecycle.

use async_trait::async_trait;
use http::Method;

use super::{
    EdgeHostnames, SOURCE,
    client::{self, Change, EdgeHostname, request, under},
};
use crate::providers::akamai::properties;
use crate::{
    lifecycle::{self, DeleteRequest, ObjectPlan, Resource, Snapshot, StepView},
    model::{Address, BackupFile, Fault, History, Timing, Undo, VersionId, WriteResult},
};

#[async_trait]
impl Resource for EdgeHostnames {
    type Object = EdgeHostname;
    type Options = ();
    type Rights = ();

    const SOURCE: &'static str = SOURCE;

    fn timing(&self) -> Timing {
        self.timing
    }

    async fn get(
        &self,
        address: &Address,
        _: &(),
    ) -> Result<Option<Snapshot<EdgeHostname>>, Fault> {
        let snapshot = |object: EdgeHostname| Snapshot {
            subject: object.subject(),
            history: History::default(),
            object,
        };
        Ok(self.find(address).await?.map(snapshot))
    }

    async fn is_listed(&self, address: &Address, _: &()) -> Result<bool, Fault> {
        Ok(self.list().await?.iter().any(|listed| listed.subject().address == *address))
    }

    /// The delete goes by name, so the id in this digest is all that tells a namesake apart.
    fn digest(object: &EdgeHostname) -> Option<String> {
        Some(lifecycle::digest(object.settings.clone()))
    }

    async fn vet_delete(&self, plan: &mut ObjectPlan<'_, Self>, _: &mut ()) -> Result<Undo, Fault> {
        plan.notice("cannot be restored, and Akamai does not say when its name is free again");
        Ok(Undo::Permanent)
    }

    async fn back_up(
        &self,
        snapshot: &Snapshot<EdgeHostname>,
        _: &[VersionId],
    ) -> Result<Vec<BackupFile>, Fault> {
        let address = &snapshot.subject.address;
        let (own, certificate, in_properties) = futures::try_join!(
            self.api.raw(under(Method::GET, address, &[])?),
            self.api.find_raw(under(Method::GET, address, &["certificate"])?),
            properties::users::edge_hostname_row(&self.properties, &snapshot.subject.name),
        )?;
        let files = [
            ("edge hostname.json", Some(own.body.into())),
            ("certificate.json", certificate.map(|reply| reply.body.into())),
            ("in property manager.json", in_properties.map(|row| row.to_string().into_bytes())),
        ];
        let file = |(name, content): (&str, Option<Vec<u8>>)| {
            Some(BackupFile { object: address.clone(), name: name.into(), content: content? })
        };
        Ok(files.into_iter().filter_map(file).collect())
    }

    async fn delete(
        &self,
        view: &StepView<'_, Self>,
        _: Option<&VersionId>,
    ) -> Result<WriteResult, Fault> {
        let mut delete = under(Method::DELETE, view.address(), &[])?;
        if let Some(reason) = &view.context.reason {
            delete = delete.query("comments", reason);
        }
        let sent = self.api.write(delete, |reply| {
            let id = reply.value()["changeId"].as_u64().filter(|_| reply.status.is_success())?;
            Some(WriteResult::Accepted { operation: Some(id.to_string()) })
        });
        Ok(sent.await)
    }

    async fn delete_request(&self, id: &str) -> Result<Option<DeleteRequest>, Fault> {
        let found = self.api.find(request(Method::GET, &["change-requests", id])).await?;
        Ok(found.map(Change::described))
    }

    async fn pending_request(&self, address: &Address) -> Result<Option<DeleteRequest>, Fault> {
        let pending: Vec<Change> =
            self.api.raw(client::pending()).await?.member("changeRequests")?;
        Ok(pending.into_iter().find(|change| change.may_concern(address)).map(Change::described))
    }
}
