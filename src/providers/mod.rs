//! All vendor knowledge. A product describes itself in one [`Product`], listed in [`PRODUCTS`].

pub mod akamai;
pub mod f5xc;
pub mod gardener;
mod survey;

use std::sync::LazyLock;

use crate::{
    config::Settings,
    findings::{self, Rule, hazards::Hazard},
    model::{Catalog, Connection, Kind},
    terraform::{Mapping, Resources},
};

/// In the order in which their kinds are shown.
const PRODUCTS: &[&Product] = &[
    &akamai::edgeworkers::PRODUCT,
    &akamai::cloudlets::PRODUCT,
    &akamai::properties::PRODUCT,
    &akamai::dns::PRODUCT,
    &akamai::edge_hostnames::PRODUCT,
    &f5xc::PRODUCT,
    &gardener::PRODUCT,
];

/// All that the rest of unmoor knows of one vendor API.
pub struct Product {
    connect: Connect,
    kinds: &'static [&'static Kind],
    /// Its own rules, beside those that hold for every product.
    rules: &'static [Rule],
    terraform: &'static Resources,
    /// Its own hazards in a Terraform plan, beside the general ones.
    hazards: &'static [Hazard],
}

/// Whose credentials a product uses.
enum Connect {
    /// It shares one account with Akamai's other products.
    Akamai(akamai::Open),
    /// It is its vendor's only product.
    Alone { vendor: &'static str, connect: fn(&Settings) -> Connection },
}

pub const CATALOG: Catalog = Catalog(&KINDS);

/// Every product's kinds in one array. A constant cannot use iterators, hence the loops.
static KINDS: [&Kind; count_kinds()] = {
    let mut kinds = [PRODUCTS[0].kinds[0]; count_kinds()];
    let mut filled = 0;
    let mut products = PRODUCTS;
    while let [product, later_products @ ..] = products {
        let mut own = product.kinds;
        while let [kind, later_kinds @ ..] = own {
            kinds[filled] = kind;
            filled += 1;
            own = later_kinds;
        }
        products = later_products;
    }
    kinds
};

const fn count_kinds() -> usize {
    let mut count = 0;
    let mut products = PRODUCTS;
    while let [product, later @ ..] = products {
        count += product.kinds.len();
        products = later;
    }
    count
}

pub fn connect(settings: &Settings) -> Vec<Connection> {
    let mut of_akamai = Vec::new();
    let mut connections = Vec::new();
    for product in PRODUCTS {
        match product.connect {
            Connect::Akamai(open) => of_akamai.push(open),
            Connect::Alone { connect, .. } => connections.push(connect(settings)),
        }
    }
    connections.insert(0, akamai::connect(settings, &of_akamai));
    connections
}

/// Whose credentials a source needs. An unknown source stands for itself.
pub fn vendor_of(source: &str) -> &str {
    let serves = |product: &&&Product| product.kinds.iter().any(|kind| kind.source == source);
    PRODUCTS.iter().find(serves).map_or(source, |product| match product.connect {
        Connect::Akamai(_) => akamai::VENDOR,
        Connect::Alone { vendor, .. } => vendor,
    })
}

/// The general rules, then each product's own.
pub fn rules() -> Vec<&'static Rule> {
    findings::RULES.iter().chain(PRODUCTS.iter().flat_map(|product| product.rules)).collect()
}

pub fn hazards() -> Vec<Hazard> {
    PRODUCTS.iter().flat_map(|product| product.hazards).copied().collect()
}

/// Every product's Terraform resource types.
pub static MAPPING: LazyLock<Mapping> =
    LazyLock::new(|| Mapping::new(PRODUCTS.iter().map(|product| product.terraform).collect()));
