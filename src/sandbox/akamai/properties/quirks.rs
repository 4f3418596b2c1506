//! A switch for each behaviour that Akamai's sources leave open or contradict each other on.

#[derive(Clone, Debug, Default)]
pub struct Quirks {
    /// A finished deactivation reads `DEACTIVATED` instead of `ACTIVE`.
    pub says_deactivated: bool,
    /// `stagingVersion` and `productionVersion` keep their numbers after a deactivation.
    pub numbers_linger: bool,
    pub bulk_search: BulkSearch,
    /// The synchronous form of bulk search times out, as it may on a large account.
    pub search_is_slow: bool,
    /// Bulk search leaves includes out unless it is asked for them.
    pub search_skips_includes: bool,
    /// A reverse look-up counts a property whose include holds the reference.
    pub lookups_cover_includes: bool,
    /// `modifiedSince` gets 400 without a contract and a group.
    pub modified_needs_group: bool,
    /// An activation in flight does not count for `modifiedSince`.
    pub pending_is_unmodified: bool,
    /// A deleted property answers 403 instead of 404.
    pub deleted_is_forbidden: bool,
    /// A property can be deleted while its first activation is pending.
    pub delete_while_pending: bool,
    /// An activation gets 409 while the other network has one in flight.
    pub one_network_at_a_time: bool,
    /// A validated rule tree shows the ids of the warnings that an activation will raise.
    pub warnings_in_trees: bool,
    /// It shows them without their ids, as recorded replies do.
    pub warnings_lack_ids: bool,
    /// A change to production is refused without a compliance record.
    pub demands_compliance_record: bool,
    /// The list of a version without hostnames answers 500.
    pub empty_hostnames_fail: bool,
    /// One change to a bucket reads as in the spec's example, and not as Akamai's SDK has it.
    pub bucket_follows_the_example: bool,
    /// The most hostnames on a page, whatever is asked for.
    pub hostname_page: Option<usize>,
    /// The `offset` of a list of hostnames counts pages instead of items.
    pub offset_counts_pages: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BulkSearch {
    #[default]
    Works,
    /// It is a POST, which the credentials may not send.
    Denied,
    /// It completes, and the expression matches nothing.
    Blind,
    /// It ends as `ERROR`.
    Fails,
}
