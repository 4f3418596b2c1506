//! A switch for each behaviour that Akamai's sources leave open or contradict each other on.

use std::time::Duration;

use super::Status;

#[derive(Clone, Debug)]
pub struct Quirks {
    pub active_during_operation: ActiveDuringOperation,
    /// The HTTP status of `EW1031` and `EW1032`.
    pub repeated_deactivation_status: u16,
    /// The HTTP status for deleting what is live or being activated.
    pub delete_refusal_status: u16,
    /// Whether a delete goes through as soon as the deactivations have begun.
    pub delete_during_deactivation: bool,
    pub plain_revisions: PlainRevisions,
    /// Whether `currentlyPinned` also matches the revisions of activations that are no longer live.
    pub pin_outlives_activation: bool,
    /// Leaves `limitedAccessToProperties` out of replies.
    pub limited_access_absent: bool,
    pub property_versions: PropertyVersions,
    pub cancellable: Vec<Status>,
    pub cancellation: Cancellation,
    /// Spells the status `CANCELED`.
    pub canceled_with_one_l: bool,
    pub sequence_number_as_string: bool,
    /// A download has the uploaded files, but not the bytes that `checksum` describes.
    pub download_repacked: bool,
    /// How long a new operation is missing from the history lists. It can be read by id at once.
    pub history_lag: Duration,
    /// `isPartner=true` filters nothing.
    pub partner_filter_ignored: bool,
    /// The HTTP status, in place of an empty list, for the customers of an ordinary EdgeWorker.
    pub no_customers_status: Option<u16>,
    /// Whether deactivations use up the activation rate limits.
    pub deactivations_limited: bool,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            active_during_operation: ActiveDuringOperation::Live,
            repeated_deactivation_status: 400,
            delete_refusal_status: 400,
            delete_during_deactivation: false,
            plain_revisions: PlainRevisions::EmptyList,
            pin_outlives_activation: false,
            limited_access_absent: false,
            property_versions: PropertyVersions::Referring,
            cancellable: vec![Status::Presubmit, Status::Pending],
            cancellation: Cancellation::AtOnce,
            canceled_with_one_l: false,
            sequence_number_as_string: false,
            download_repacked: false,
            history_lag: Duration::ZERO,
            partner_filter_ignored: false,
            no_customers_status: None,
            deactivations_limited: true,
        }
    }
}

/// What `activeOnNetwork=true` gives for a network with an operation in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActiveDuringOperation {
    /// The activation that still serves.
    Live,
    Nothing,
    /// The activation in flight; during a deactivation, the one that still serves.
    InFlight,
}

/// The revisions of an EdgeWorker that imports nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainRevisions {
    EmptyList,
    NotFound,
    WithoutDependencies,
}

/// What `stagingVersion` and `productionVersion` mean in the list of properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyVersions {
    /// The live version if it refers to the EdgeWorker, else null.
    Referring,
    /// The live version, even if only another version refers to the EdgeWorker.
    Live,
}

/// What follows an accepted cancel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancellation {
    AtOnce,
    /// `CANCELLING` for the propagation time.
    Gradual,
    /// The activation completes all the same.
    TooLate,
}
