//! All vendor knowledge. A kind is registered in [`CATALOG`], and a vendor in [`connect`].

pub mod akamai;
pub mod f5xc;
pub mod gardener;
pub mod terraform;

use crate::{
    config::Settings,
    model::{Catalog, Connection},
};

pub const CATALOG: Catalog = Catalog(&[
    &akamai::edgeworkers::EDGEWORKERS,
    &akamai::edgeworkers::VERSIONS,
    &akamai::cloudlets::CLOUDLETS,
    &akamai::properties::PROPERTIES,
    &akamai::properties::INCLUDES,
    &akamai::dns::ZONES,
    &akamai::dns::RECORDS,
    &f5xc::POLICIES,
    &f5xc::LOAD_BALANCERS,
    &f5xc::NAMESPACE_POLICIES,
    &gardener::SHOOTS,
]);

pub fn connect(settings: &Settings) -> Vec<Connection> {
    vec![akamai::connect(settings), f5xc::connect(settings), gardener::connect(settings)]
}

/// Whose credentials a source needs. A vendor with one API gives it its own name.
pub fn vendor_of(source: &str) -> &str {
    match source {
        f5xc::VENDOR | gardener::VENDOR => source,
        _ => akamai::VENDOR,
    }
}
