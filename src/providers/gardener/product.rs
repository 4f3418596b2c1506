//! Registers Gardener.

use super::{SHOOTS, VENDOR, connect, findings, terraform};
use crate::providers::{Connect, Product};

pub const PRODUCT: Product = Product {
    connect: Connect::Alone { vendor: VENDOR, connect },
    kinds: &[&SHOOTS],
    rules: &[findings::ARMED_SHOOT],
    terraform: &terraform::RESOURCES,
    hazards: &[terraform::unconfirmed_shoot],
};
