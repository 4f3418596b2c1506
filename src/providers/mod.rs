//! All vendor knowledge. A kind is registered in [`CATALOG`], and a vendor in [`connect`].

use crate::{
    config::Settings,
    model::{Catalog, Connection},
};

pub const CATALOG: Catalog = Catalog(&[]);

pub fn connect(_settings: &Settings) -> Vec<Connection> {
    Vec::new()
}
