//! What the suite must know of each kind. A promise is tried on every kind that has its part.

use std::fmt;

use serde_json::json;
use unmoor::sandbox::{
    Estate,
    Network::{Production, Staging},
    Status,
    akamai::{
        cloudlets::{self, Family},
        properties::{self, Referent},
    },
    f5xc::POLICY,
    gardener::shoot,
};

use crate::retiring::{bucket_site, shared_site};

pub type Change = fn(&mut Estate);

/// A second group, which the operator may use like the first.
pub const OTHER_GROUP: u64 = 2002;

#[derive(Clone, Copy)]
pub struct Kind {
    pub address: &'static str,
    /// Makes one that nothing uses. With networks: version 2 is live on both, after version 1.
    pub arrange: Change,
    /// The path at which it is read.
    pub path: &'static str,
    /// A colleague changes what it holds, without a new version where the vendor allows that.
    pub edit: Change,
    pub is_restorable: bool,
    /// Something live begins to use it.
    pub gain_user: Option<Change>,
    /// It moves to [`OTHER_GROUP`].
    pub relocate: Option<Change>,
    pub networks: Option<Networks>,
    /// How a rule tree refers to it.
    pub referent: Option<Referent>,
}

#[derive(Clone, Copy)]
pub struct Networks {
    /// The path and query of the read that says what is live.
    pub liveness: (&'static str, &'static str),
    /// Makes the same object with the same versions, never activated.
    pub unreleased: Change,
    /// Gives its oldest operation on staging a status that no source documents.
    pub blur_history: Change,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.address)
    }
}

impl Kind {
    const fn new(address: &'static str, path: &'static str, arrange: Change, edit: Change) -> Self {
        Self {
            address,
            arrange,
            path,
            edit,
            is_restorable: true,
            gain_user: None,
            relocate: None,
            networks: None,
            referent: None,
        }
    }
}

pub const KINDS: [Kind; 11] = [
    EDGEWORKER,
    cloudlet::<true>(),
    cloudlet::<false>(),
    PROPERTY,
    ZONE,
    RECORD,
    EDGE_HOSTNAME,
    HOSTNAME,
    HOSTNAME_IN_A_BUCKET,
    SERVICE_POLICY,
    SHOOT,
];

fn use_on_production(estate: &mut Estate, referent: Referent) {
    estate.property(9, "newcomer").version(&[]).using(referent).live_on_both();
}

const EDGEWORKER: Kind = Kind {
    gain_user: Some(|estate| use_on_production(estate, Referent::EdgeWorker(42))),
    relocate: Some(|estate| _ = estate.edgeworker(42).unwrap().group(OTHER_GROUP)),
    referent: Some(Referent::EdgeWorker(42)),
    networks: Some(Networks {
        liveness: ("*/ids/42/activations", "activeOnNetwork"),
        unreleased: |estate| _ = estate.add_edgeworker(42, "geo").versions(&["1", "2"]),
        blur_history: |estate| {
            let blurred = Status::Other("ARCHIVED".into());
            estate.edgeworker(42).unwrap().change(|it| it.operations[0].status = blurred);
        },
    }),
    ..Kind::new(
        "edgeworker/42",
        "*/ids/42",
        |estate| {
            let first = estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1");
            first.live(Staging, "2").live(Production, "2");
        },
        |estate| _ = estate.edgeworker(42).unwrap().versions(&["3"]),
    )
};

fn policy<const IS_SHARED: bool>(estate: &mut Estate) -> cloudlets::Editor<'_> {
    estate.policy(if IS_SHARED { Family::Shared } else { Family::Legacy }, 7, "redirects")
}

const fn cloudlet_referent(is_shared: bool) -> Referent {
    if is_shared { Referent::SharedCloudlet(7) } else { Referent::LegacyCloudlet(7) }
}

const fn cloudlet<const IS_SHARED: bool>() -> Kind {
    fn unreleased<const IS_SHARED: bool>(estate: &mut Estate) {
        estate.property(1, "www").version(&[]).live_on_both();
        policy::<IS_SHARED>(estate).versions(3);
    }
    Kind {
        gain_user: Some(|estate| use_on_production(estate, cloudlet_referent(IS_SHARED))),
        relocate: Some(|estate| policy::<IS_SHARED>(estate).policy.group = OTHER_GROUP),
        referent: Some(cloudlet_referent(IS_SHARED)),
        networks: Some(Networks {
            liveness: ("/cloudlets/*/policies/7", ""),
            unreleased: unreleased::<IS_SHARED>,
            blur_history: |estate| {
                let blurred = cloudlets::Status::Other("archived".into());
                policy::<IS_SHARED>(estate).policy.operations[0].status = blurred;
            },
        }),
        ..Kind::new(
            if IS_SHARED { "cloudlet/shared/7" } else { "cloudlet/legacy/7" },
            "/cloudlets/*/policies/7",
            |estate| {
                unreleased::<IS_SHARED>(estate);
                for version in [1, 2] {
                    let mut policy = policy::<IS_SHARED>(estate);
                    policy.serving(1).live(Staging, version).live(Production, version);
                }
            },
            |estate| {
                policy::<IS_SHARED>(estate).policy.versions[2].rules[0]["statusCode"] = 302.into()
            },
        )
    }
}

fn www(estate: &mut Estate) -> &mut properties::Property {
    estate.property(1, "www")
}

fn next_version(estate: &mut Estate) -> &mut properties::Property {
    let name = format!("Change {}", www(estate).versions.len());
    let property = www(estate).version(&[]).rule(json!({"name": name, "behaviors": []}));
    if property.versions.len() == 1 {
        property.hostname("www.example.com", "www.example.com.edgekey.net");
    }
    property
}

const PROPERTY: Kind = Kind {
    gain_user: Some(|estate| {
        let edge = "www.example.com.edgekey.net.";
        estate.zone("example.com").set("www.example.com", "CNAME", 60, &[edge]);
    }),
    relocate: Some(|estate| _ = www(estate).in_group(OTHER_GROUP)),
    networks: Some(Networks {
        liveness: ("*/properties/prp_1", ""),
        unreleased: |estate| {
            for _ in 0..3 {
                next_version(estate);
            }
        },
        blur_history: |estate| {
            www(estate).activations[0].status = properties::Status::Other("ARCHIVED")
        },
    }),
    ..Kind::new(
        "property/prp_1",
        "*/properties/prp_1",
        |estate| {
            next_version(estate).live_on_both();
            next_version(estate).live_on_both();
            next_version(estate);
            estate.zone("example.com");
        },
        |estate| _ = www(estate).rule(json!({"name": "Unreleased", "behaviors": []})),
    )
};

fn host(estate: &mut Estate, address: &str) {
    estate.zone("example.com").set("post.example.com", "A", 60, &[address]);
}

const ZONE: Kind = Kind {
    gain_user: Some(|estate| estate.alias_zone("example.net", "example.com")),
    ..Kind::new(
        "zone/example.com",
        "*/zones/example.com",
        |estate| host(estate, "192.0.2.1"),
        |estate| host(estate, "192.0.2.2"),
    )
};

const RECORD: Kind = Kind {
    address: "record/example.com/post.example.com/A",
    path: "*/names/post.example.com/types/A",
    gain_user: Some(|estate| {
        estate.zone("other.example").set("other.example", "MX", 60, &["10 post.example.com."]);
    }),
    ..ZONE
};

const EDGE: &str = "go.example.com.edgekey.net";

const EDGE_HOSTNAME: Kind = Kind {
    is_restorable: false,
    gain_user: Some(|estate| {
        _ = estate.gtm_property("go", "example.akadns.net").hands_out(EDGE, true)
    }),
    ..Kind::new(
        "edge-hostname/go.example.com.edgekey.net",
        "*/edge-hostnames/go.example.com",
        |estate| _ = estate.edge_hostname(EDGE),
        |estate| estate.edge_hostname(EDGE).ttl = 60,
    )
};

const HOSTNAME: Kind = Kind {
    relocate: Some(|estate| _ = www(estate).in_group(OTHER_GROUP)),
    ..Kind::new("hostname/go.example.com", "*/properties/prp_1", shared_site, |estate| {
        next_version(estate).live(Production);
    })
};

const HOSTNAME_IN_A_BUCKET: Kind = Kind {
    arrange: bucket_site,
    edit: |estate| {
        for hostnames in www(estate).buckets.values_mut() {
            hostnames[0].edge = "www.example.com.edgekey.net".into();
        }
    },
    ..HOSTNAME
};

const SERVICE_POLICY: Kind = Kind {
    gain_user: Some(|estate| _ = estate.f5xc.add_load_balancer("http", "shop/web", &["shop/old"])),
    ..Kind::new(
        "service-policy/shop/old",
        "*/service_policys/old",
        |estate| _ = estate.f5xc.add(POLICY, "shop/old", json!({"allow_all_requests": {}})),
        |estate| {
            estate.f5xc.edit(POLICY, "shop/old", |it| it.spec = json!({"deny_all_requests": {}}))
        },
    )
};

const SHOOT: Kind = Kind {
    is_restorable: false,
    ..Kind::new(
        "shoot/garden-shop/load-test",
        "*/shoots/load-test",
        |estate| estate.garden.add(shoot("garden-shop", "load-test")),
        |estate| {
            let edit = json!({"spec": {"hibernation": {"enabled": true}}});
            estate.garden.patch("garden-shop", "load-test", &edit);
        },
    )
};
