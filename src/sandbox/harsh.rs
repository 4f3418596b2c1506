//! All at once, what real accounts are reported to do.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::akamai::{Budget, Firewall};
use super::{Estate, Misreads, Permission};

/// As many as one recorded account has.
const GROUPS: usize = 192;
const FIRST_ADDED_GROUP: u64 = 90_001;

impl Estate {
    /// The vendor's times are multiplied by `time_scale`, as the client's are.
    pub fn make_harsh(&mut self, time_scale: f64) {
        let seconds = |real: f64| Duration::from_secs_f64(real * time_scale);
        // One of Akamai's own tools waits nine minutes after a ban.
        self.gateway.firewall = Some(Firewall::new(50, seconds(5.0), seconds(540.0)));
        self.gateway.property_budget = Some(Budget::new(1000, seconds(0.6)));
        self.misreads = Misreads { lag: seconds(3.0), stray_404_every: NonZeroUsize::new(50) };
        let missing = GROUPS.saturating_sub(self.account.groups.len());
        for id in (FIRST_ADDED_GROUP..).take(missing) {
            self.group(id, &format!("Team {id}"), &Permission::all());
        }
        for group in &mut self.account.groups {
            if group.capabilities.contains(&Permission::Edit) {
                group.capabilities.extend(Permission::DELETES);
            }
        }
        let quirks = &mut self.property_manager.quirks;
        quirks.empty_hostnames_fail = true;
        quirks.warnings_in_trees = true;
        quirks.warnings_lack_ids = true;
    }
}
