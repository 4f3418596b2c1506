//! Lists that are read once, however many parts of one operation need them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared, join_all},
};
use tokio::sync::OnceCell;

use super::{
    VENDOR,
    client::{Client, Partial},
    object::{Class, Object},
};
use crate::model::{Fault, Gap};

type Listing = Arc<Partial<Object>>;
type Reading = Shared<BoxFuture<'static, Listing>>;

pub struct Lists {
    pub client: Client,
    namespaces: OnceCell<Partial<String>>,
    read: Mutex<HashMap<(String, Class), Reading>>,
}

/// Some lists of one namespace.
pub struct Contents {
    listings: Vec<Listing>,
    pub gaps: Vec<Gap>,
}

impl Contents {
    /// With the shared and built-in objects that the lists mix in.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.listings.iter().flat_map(|listing| &listing.items)
    }
}

impl Lists {
    pub fn new(client: &Client) -> Self {
        Self { client: client.clone(), namespaces: OnceCell::new(), read: Mutex::default() }
    }

    pub async fn namespaces(&self) -> (&[String], Option<Gap>) {
        let Partial { items, fault } =
            self.namespaces.get_or_init(|| self.client.namespaces()).await;
        let gap = |fault| {
            Gap::new(
                VENDOR,
                format_args!("{VENDOR}/namespaces"),
                "Whole namespaces may be missing",
                fault,
            )
        };
        (items, fault.as_ref().map(gap))
    }

    pub async fn contents(&self, namespace: &str, classes: &[Class]) -> Contents {
        let listings = join_all(classes.iter().map(|class| self.list(namespace, class))).await;
        let faults = classes
            .iter()
            .zip(&listings)
            .filter_map(|(class, it)| Some((class, it.fault.as_ref()?)));
        let faults: Vec<_> = faults.collect();
        let is_denied =
            faults.iter().filter(|(_, fault)| matches!(fault, Fault::Denied(_))).count()
                == classes.len();
        let gaps = match faults.first() {
            // One gap to accept, and not one for each list.
            Some((_, fault)) if is_denied => {
                let lost = format!("What namespace {namespace} holds is unknown");
                vec![Gap::new(VENDOR, format_args!("{VENDOR}:{namespace}"), &lost, fault)]
            }
            _ => faults.iter().map(|(class, fault)| gap(namespace, class, fault)).collect(),
        };
        Contents { listings, gaps }
    }

    fn list(&self, namespace: &str, class: &Class) -> Reading {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        let begin = |(namespace, class): &(String, Class)| {
            let (client, namespace, class) =
                (self.client.clone(), namespace.clone(), class.clone());
            async move { Arc::new(client.list(&namespace, &class).await) }.boxed().shared()
        };
        read.entry((namespace.into(), class.clone())).or_insert_with_key(begin).clone()
    }
}

fn gap(namespace: &str, class: &Class, fault: &Fault) -> Gap {
    let collection = class.collection();
    let lost = format!("The {collection} of namespace {namespace} are not all known");
    Gap::new(VENDOR, format_args!("{VENDOR}:{namespace}:{collection}"), &lost, fault)
}
