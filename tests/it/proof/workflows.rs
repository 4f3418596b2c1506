//! Every workflow of every kind: an estate and a command. The generated tests do the rest.

use std::fmt;

use serde_json::{Value, json};
use unmoor::sandbox::{
    Estate,
    Network::{Production, Staging},
    akamai::{
        cloudlets::Family,
        dns::ZoneType,
        properties::{Property, Referent},
    },
    f5xc::POLICY,
    gardener::{merge, shoot},
};

use super::exposure::PLANTED;
use crate::{
    edgeworkers::orphan,
    retiring::{bucket_site, lone_site, shared_site},
    terraform::{self, create, destroy, record},
};

#[derive(Clone, Copy)]
pub struct Workflow {
    pub name: &'static str,
    pub arrange: fn(&mut Estate),
    pub command: &'static str,
    /// The changes of the Terraform plan in `terraform.json`.
    pub terraform: fn() -> Vec<Value>,
    pub has_restore: bool,
    /// Whether what is tried is the restore that follows the command.
    pub is_restore: bool,
}

impl fmt::Display for Workflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_restore { "restore after " } else { "" }, self.name)
    }
}

#[derive(Default)]
struct List(Vec<Workflow>);

impl List {
    fn permanent(&mut self, name: &'static str, arrange: fn(&mut Estate), command: &'static str) {
        self.0.push(Workflow {
            name,
            arrange,
            command,
            terraform: Vec::new,
            has_restore: false,
            is_restore: false,
        });
    }

    /// The workflow, and its restore.
    fn undoable(&mut self, name: &'static str, arrange: fn(&mut Estate), command: &'static str) {
        self.0.extend([false, true].map(|is_restore| Workflow {
            name,
            arrange,
            command,
            terraform: Vec::new,
            has_restore: true,
            is_restore,
        }));
    }

    /// `prepare` for a Terraform plan, and its restore.
    fn prepared(
        &mut self,
        name: &'static str,
        arrange: fn(&mut Estate),
        terraform: fn() -> Vec<Value>,
    ) {
        let command = "prepare terraform.json";
        self.0.extend([false, true].map(|is_restore| Workflow {
            name,
            arrange,
            command,
            terraform,
            has_restore: true,
            is_restore,
        }));
    }
}

pub fn all() -> Vec<Workflow> {
    let mut list = List::default();
    for add in
        [edgeworkers, cloudlets, properties, dns, hostnames, service_policies, shoots, preparations]
    {
        add(&mut list);
    }
    list.0
}

pub fn named(name: &str) -> Workflow {
    all().into_iter().find(|workflow| workflow.to_string() == name).unwrap()
}

fn edgeworkers(list: &mut List) {
    fn released(estate: &mut Estate) {
        estate.add_edgeworker(42, "geo-redirect").live(Staging, "1").live(Staging, "2");
    }
    fn in_flight(estate: &mut Estate) {
        estate.add_edgeworker(42, "geo-redirect").live(Staging, "1").activating(Staging, "2");
    }
    fn family(estate: &mut Estate) {
        estate.add_edgeworker(7, "child").live(Staging, "1");
        estate.add_edgeworker(42, "parent").importing("1", &[7]).live(Staging, "1").unpinned();
    }
    list.undoable("edgeworker delete", orphan, "delete edgeworker/42");
    list.undoable(
        "edgeworker deactivate",
        family,
        "deactivate edgeworker/7 edgeworker/42 --network staging",
    );
    list.undoable("edgeworker rollback", released, "rollback edgeworker/42 --network staging");
    list.undoable("edgeworker soak", orphan, "delete edgeworker/42 --soak 14d");
    list.permanent(
        "edgeworker prune",
        |estate| {
            let worker = estate.add_edgeworker(42, "geo-redirect").versions(&["1", "2", "3"]);
            worker.live(Staging, "3").live(Staging, "4");
        },
        "prune edgeworker/42 --keep 1",
    );
    list.permanent("edgeworker cancel", in_flight, "cancel edgeworker/42 --network staging");
    list.permanent("edgeworker delete in flight", in_flight, "delete edgeworker/42");
    list.permanent("edgeworker version delete", released, "delete edgeworker-version/42/1");
}

fn www(estate: &mut Estate) -> &mut Property {
    estate.property(1, "www")
}

fn cloudlets(list: &mut List) {
    fn released(estate: &mut Estate, family: Family) {
        www(estate).version(&[]).live_on_both();
        let mut policy = estate.policy(family, 7, "redirects");
        policy.versions(2).serving(1).live(Production, 1).live(Staging, 1).live(Staging, 2);
    }
    fn held(estate: &mut Estate, family: Family, referent: Referent) {
        www(estate).version(&[]).using(referent).live(Staging);
        estate.policy(family, 7, "redirects").versions(1).serving(1).live(Staging, 1);
    }
    let shared = |estate: &mut Estate| released(estate, Family::Shared);
    let legacy = |estate: &mut Estate| released(estate, Family::Legacy);
    list.undoable("shared cloudlet delete", shared, "delete cloudlet/shared/7");
    list.undoable("legacy cloudlet delete", legacy, "delete cloudlet/legacy/7");
    list.undoable(
        "shared cloudlet deactivate",
        shared,
        "deactivate cloudlet/shared/7 --network staging",
    );
    list.undoable(
        "legacy cloudlet deactivate",
        legacy,
        "deactivate cloudlet/legacy/7 --network staging",
    );
    list.undoable(
        "shared cloudlet rollback",
        shared,
        "rollback cloudlet/shared/7 --network staging",
    );
    list.undoable(
        "legacy cloudlet rollback",
        legacy,
        "rollback cloudlet/legacy/7 --network staging",
    );
    let shared = |estate: &mut Estate| held(estate, Family::Shared, Referent::SharedCloudlet(7));
    let legacy = |estate: &mut Estate| held(estate, Family::Legacy, Referent::LegacyCloudlet(7));
    list.undoable("shared cloudlet detach", shared, "delete cloudlet/shared/7 --detach");
    list.undoable("legacy cloudlet detach", legacy, "delete cloudlet/legacy/7 --detach");
}

fn properties(list: &mut List) {
    fn released(estate: &mut Estate) {
        www(estate)
            .version(&[])
            .hostname("www.example.com", "www.example.com.edgekey.net")
            .live_on_both();
        www(estate)
            .version(&[])
            .rule(json!({ "name": "New", "behaviors": [], "children": [] }))
            .live(Staging);
    }
    fn in_flight(estate: &mut Estate) {
        www(estate).version(&[]).live(Staging).version(&[]).activating(Staging, 2);
    }
    fn holding(estate: &mut Estate) {
        estate.add_edgeworker(42, "geo-redirect").live(Staging, "1").live(Production, "1");
        www(estate).version(&[42]).live_on_both();
    }
    fn mixed(estate: &mut Estate) {
        estate.add_edgeworker(42, "geo-redirect").live(Staging, "1");
        estate.policy(Family::Shared, 7, "redirects").versions(1).live(Staging, 1);
        www(estate).version(&[42]).using(Referent::SharedCloudlet(7)).live(Staging);
    }
    list.undoable("property delete", released, "delete property/prp_1");
    list.undoable(
        "property deactivate",
        released,
        "deactivate property/prp_1 --network production",
    );
    list.undoable("property rollback", released, "rollback property/prp_1 --network staging");
    list.permanent("property cancel", in_flight, "cancel property/prp_1 --network staging");
    list.undoable("edgeworker detach", holding, "delete edgeworker/42 --detach");
    list.undoable(
        "property with all it uses",
        mixed,
        "delete edgeworker/42 cloudlet/shared/7 property/prp_1",
    );
}

fn addressed(estate: &mut Estate) {
    estate.zone("example.com").set("www.example.com", "A", 60, &["192.0.2.1"]);
}

fn dns(list: &mut List) {
    fn secondary(estate: &mut Estate) {
        let masters = vec!["192.0.2.53".into()];
        estate.zone("example.com").kind =
            ZoneType::Secondary { masters, tsig_secret: Some(PLANTED.into()) };
    }
    fn aliased(estate: &mut Estate) {
        addressed(estate);
        estate.alias_zone("example.net", "example.com");
    }
    fn serving(estate: &mut Estate) {
        let edge = "www.example.com.edgekey.net";
        www(estate).version(&[]).hostname("www.example.com", edge).live(Production);
        estate.zone("example.com").set("www.example.com", "CNAME", 0, &[&format!("{edge}.")]);
    }
    list.undoable("record delete", addressed, "delete record/example.com/www.example.com/A");
    let swap =
        "replace record/example.com/www.example.com/A --type CNAME --rdata origin.example.net";
    list.undoable("record replace", addressed, swap);
    list.undoable("zone delete", aliased, "delete zone/example.com zone/example.net");
    list.undoable("secondary zone delete", secondary, "delete zone/example.com");
    let both = "delete property/prp_1 record/example.com/www.example.com/CNAME";
    list.undoable("property with its record", serving, both);
}

fn hostnames(list: &mut List) {
    let unused = |estate: &mut Estate| _ = estate.edge_hostname("go.example.com.edgekey.net");
    list.permanent(
        "edge hostname delete",
        unused,
        "delete edge-hostname/go.example.com.edgekey.net",
    );
    list.permanent("retire a site", lone_site, "retire go.example.com");
    let one = "retire go.example.com --except edge-hostname/go.example.com.edgekey.net";
    list.undoable("retire a site but its edge hostname", lone_site, one);
    list.undoable("retire one hostname", shared_site, one);
    list.undoable("retire from a bucket", bucket_site, one);
    let all = "delete property/prp_1 record/example.com/go.example.com/CNAME record/example.com/www.example.com/CNAME";
    list.undoable("bucket property delete", bucket_site, all);
}

fn service_policies(list: &mut List) {
    fn spare(estate: &mut Estate) {
        let spec = json!({ "allow_list": { "country_list": ["COUNTRY_NO"], "default_action_next_policy": {} } });
        estate.f5xc.add(POLICY, "shop/old", spec).metadata["labels"] = json!({ "team": "web" });
    }
    fn listed(estate: &mut Estate, policies: &[&str]) {
        spare(estate);
        estate.f5xc.add(POLICY, "shop/open", json!({ "allow_all_requests": {} }));
        let key = json!({ "private_key": { "clear_secret_info": { "url": format!("string:///{PLANTED}") } } });
        let web = estate.f5xc.add_load_balancer("http", "shop/web", policies);
        web.spec["https"]["tls_parameters"]["tls_certificates"] = json!([key]);
    }
    fn everywhere(estate: &mut Estate) {
        listed(estate, &["shop/old", "shop/open"]);
        estate.f5xc.set_active("shop", &["old", "open"]);
    }
    let alone = |estate: &mut Estate| listed(estate, &["old"]);
    list.undoable("service policy delete", spare, "delete service-policy/shop/old");
    list.undoable("service policy detach", everywhere, "delete service-policy/shop/old --detach");
    list.undoable(
        "last service policy",
        alone,
        "delete service-policy/shop/old --detach --when-empty none",
    );
}

fn healthy(estate: &mut Estate) {
    estate.garden.add(shoot("garden-shop", "load-test"));
    // The kept plans name it by its uid.
    estate.garden.patch(
        "garden-shop",
        "load-test",
        &json!({ "metadata": { "uid": uuid::Uuid::max().to_string() } }),
    );
}

fn shoots(list: &mut List) {
    fn failed(estate: &mut Estate) {
        let mut failed = shoot("garden-shop", "load-test");
        let deleting = json!({
            "metadata": {
                "deletionTimestamp": "2025-01-02T03:04:05Z",
                "annotations": { "confirmation.gardener.cloud/deletion": "true" },
            },
            "status": { "lastOperation": { "type": "Delete", "state": "Failed" } },
        });
        merge(&mut failed, &deleting);
        estate.garden.add(failed);
    }
    list.permanent("shoot delete", healthy, "delete shoot/garden-shop/load-test");
    list.permanent("shoot retry", failed, "delete shoot/garden-shop/load-test");
}

fn preparations(list: &mut List) {
    fn held(estate: &mut Estate) {
        estate.add_edgeworker(42, "geo").live(Staging, "1");
        www(estate).version(&[42]).live(Staging);
    }
    list.prepared("prepare a swap", addressed, || {
        let old = record("akamai_dns_record.a", "A", "192.0.2.1");
        vec![destroy(old), create(record("akamai_dns_record.cname", "CNAME", "origin.example.net"))]
    });
    list.prepared("prepare an edgeworker", held, || vec![destroy(terraform::edgeworker())]);
    list.prepared("prepare a shoot", healthy, || {
        let mut manifest = shoot("garden-shop", "load-test");
        manifest["spec"]["providerConfig"] = PLANTED.into();
        vec![destroy(("kubernetes_manifest.load_test", json!({ "manifest": manifest })))]
    });
}
