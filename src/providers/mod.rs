//! All vendor knowledge. A kind is registered in [`CATALOG`], and a vendor in [`connect`].

pub mod akamai;
pub mod gardener;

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
    &gardener::SHOOTS,
]);

pub fn connect(settings: &Settings) -> Vec<Connection> {
    vec![akamai::connect(settings), gardener::connect(settings)]
}
