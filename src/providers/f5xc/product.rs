//! Registers F5 Distributed Cloud.

use super::{LOAD_BALANCERS, NAMESPACE_POLICIES, POLICIES, VENDOR, connect, terraform};
use crate::providers::{Connect, Product};

pub const PRODUCT: Product = Product {
    connect: Connect::Alone { vendor: VENDOR, connect },
    kinds: &[&POLICIES, &LOAD_BALANCERS, &NAMESPACE_POLICIES],
    rules: &[],
    terraform: &terraform::RESOURCES,
    hazards: &[],
};
