//! `doctor --deep` for the Edge Hostnames API.

use http::Method;

use super::{
    SOURCE,
    client::{self, Change, EdgeHostname, request, under},
};
use crate::{
    model::Probe,
    providers::survey::{Assumption, Read, Survey, sample},
    transport::Api,
};

const MEMBERS: &[&str] = &["edgeHostnameId", "recordName", "dnsZone"];
const ALL: Read =
    Read::new("GET /edge-hostnames", "every edge hostname").under("edgeHostnames").with(MEMBERS);
const ONE: Read =
    Read::new("GET /dns-zones/{zone}/edge-hostnames/{name}", "deleting one").with(MEMBERS);
const PENDING: Read =
    Read::new("GET /change-requests", "following a delete").under("changeRequests");

const ASSUMPTIONS: &[Assumption] = &[
    Assumption::for_a_write("How the delete of one in use is refused, and whether staging counts"),
    Assumption::for_a_write("The effect of a second delete"),
    Assumption::for_a_write("Whether and when a deleted name is free again"),
];

pub async fn run(api: &Api) -> Vec<Probe> {
    let mut survey = Survey::new(api, SOURCE, &[ALL, ONE, PENDING], ASSUMPTIONS);
    let all: Option<Vec<EdgeHostname>> =
        survey.get(&ALL, request(Method::GET, &["edge-hostnames"])).await;
    for one in sample(&all.unwrap_or_default()) {
        if let Ok(read) = under(Method::GET, &one.subject().address, &[]) {
            survey.get::<EdgeHostname>(&ONE, read).await;
        }
    }
    survey.get::<Vec<Change>>(&PENDING, client::pending()).await;
    survey.finish()
}
