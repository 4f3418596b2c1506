//! A switch for each behaviour that Akamai's sources leave open or contradict each other on.

#[derive(Clone, Debug)]
pub struct Quirks {
    /// The most entries in one page, in both APIs.
    pub largest_page: usize,
    /// Version 3 refuses to be asked for more, instead of giving fewer.
    pub refuses_large_pages: bool,
    /// The HTTP status for deleting a shared policy that is live or in flight.
    pub delete_refusal_status: u16,
    /// The HTTP status for a shared activation while another is in progress.
    pub busy_status: u16,
    /// A property that uses a shared policy keeps it from being deactivated or deleted.
    pub users_block: bool,
    /// After a deactivation `effective` is null, and not that deactivation.
    pub forgets_deactivation: bool,
    /// The reverse look-ups leave out the properties that the caller cannot see.
    pub hides_properties: bool,
    /// The HTTP status of "an activation for this policy is still pending".
    pub pending_status: u16,
    /// Those words are in `errors[].detail`, and not in `detail`.
    pub pending_in_errors: bool,
    pub during_removal: DuringRemoval,
    pub after_removal: AfterRemoval,
    /// A deleted legacy policy still answers, with `deleted: true`.
    pub soft_delete: bool,
    pub deleted_name_stays_taken: bool,
    pub upper_case_statuses: bool,
    /// Legacy histories are empty, as they are while they lag. The policy itself has the records.
    pub history_lags: bool,
    /// Added to Property Manager's id of a property, to give the id that it has here.
    pub property_id_offset: u64,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            largest_page: 1000,
            refuses_large_pages: false,
            delete_refusal_status: 409,
            busy_status: 409,
            users_block: false,
            forgets_deactivation: false,
            hides_properties: false,
            pending_status: 409,
            pending_in_errors: false,
            during_removal: DuringRemoval::PendingRecord,
            after_removal: AfterRemoval::NoRecords,
            soft_delete: false,
            deleted_name_stays_taken: false,
            upper_case_statuses: false,
            history_lags: false,
            property_id_offset: 0,
        }
    }
}

/// What a legacy history shows while an association is being removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DuringRemoval {
    /// A new pending record, beside the active one.
    PendingRecord,
    /// The active record turns pending.
    TurnsPending,
    StillActive,
    /// What it will show afterwards, so that only a refused delete tells.
    AsIfOver,
}

/// What becomes of the record that was active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterRemoval {
    NoRecords,
    Deactivated,
    Inactive,
}
