//! The controller that carries deletions out.

use jiff::Timestamp;
use serde_json::json;

use super::{Garden, operation, text};
use crate::sandbox::Propagation;

/// Each with the progress at which it begins. Before the first, the earlier operation still shows.
const STAGES: [(u64, &str); 4] = [
    (15, "Cleaning up the resources in the cluster"),
    (40, "Waiting until the worker nodes have been deleted"),
    (65, "Waiting until the infrastructure has been deleted"),
    (90, "Deleting the control plane"),
];
/// An operation that is running goes first, and takes this much of the time.
const QUEUED_UNTIL: u64 = 40;

impl Garden {
    pub(in crate::sandbox) fn settle(&mut self, now: Timestamp) {
        for ((namespace, name), pace) in self.deleting.clone() {
            let (Some(done), Some(shoot)) = (pace.done(), self.get(&namespace, &name)) else {
                continue;
            };
            if text(shoot, "/metadata/annotations/shoot.gardener.cloud~1ignore") == "true" {
                continue;
            }
            let (percent, last) = ((done * 100.0) as u64, &shoot["status"]["lastOperation"]);
            let is_queued =
                last["type"] != "Delete" && last["state"] == "Processing" && percent < QUEUED_UNTIL;
            match STAGES.iter().rfind(|(begins, _)| *begins <= percent) {
                _ if percent == 100 => {
                    self.remove(&namespace, &name);
                    self.deleted.insert((namespace, name), now);
                }
                Some((progress, doing)) if !is_queued && last["description"] != *doing => {
                    let status = json!({
                        "lastOperation": operation("Delete", "Processing", *progress, doing, now),
                        "lastErrors": null,
                        "observedGeneration": shoot["metadata"]["generation"],
                    });
                    self.patch(&namespace, &name, &json!({ "status": status }));
                }
                _ => {}
            }
        }
    }

    pub(in crate::sandbox) fn follow(&mut self, propagation: Propagation) {
        self.deleting.values_mut().for_each(|pace| pace.follow(propagation));
    }
}
