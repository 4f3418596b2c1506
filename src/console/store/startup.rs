//! What is settled before the first frame.

use std::{path::PathBuf, sync::Arc};

use crossterm::event::KeyEvent;

use crate::{
    app::{self, Account, App, Colour, Inventory, Panes, Theme},
    console::{
        keys::{self, Command, Key},
        view::View,
    },
    model::{
        Access, Catalog, Error, Findings, Gap, Kind, Link, Owners, Refresh, RunId, Scope, Subject,
        Timing,
    },
};

type ImportBlock = Box<dyn Fn(&Subject) -> Option<[String; 4]>>;

pub struct StartupInfo {
    pub catalog: Catalog,
    /// The kinds that the credentials can serve.
    pub kinds: Vec<&'static Kind>,
    /// Those of them whose vendor is left alone until one is opened.
    pub standby: Vec<&'static Kind>,
    pub vendors: Vec<VendorInfo>,
    /// One for each vendor whose credentials cannot be used.
    pub gaps: Vec<Gap>,
    pub profile: Option<String>,
    /// What the local files offer to switch to.
    pub accounts: Vec<Account>,
    pub colour: Option<Colour>,
    pub theme: Theme,
    pub panes: Panes,
    pub is_read_only: bool,
    pub is_demo: bool,
    pub timing: Timing,
    /// `None` unless Terraform states were given.
    pub owners: Option<Arc<Owners>>,
    /// For an object that no state owns.
    pub import_block: ImportBlock,
    pub backup_dir: Box<dyn Fn(&RunId) -> PathBuf>,
    pub find: Arc<dyn Fn(&Inventory) -> Findings + Send + Sync>,
}

pub struct VendorInfo {
    pub name: &'static str,
    /// Its APIs; none unless it is connected.
    pub sources: Vec<&'static str>,
    /// How to set it up, if it has no credentials.
    pub advice: Option<&'static str>,
    pub error: Option<Error>,
}

impl StartupInfo {
    pub fn none() -> Self {
        Self {
            catalog: Catalog(&[]),
            kinds: Vec::new(),
            standby: Vec::new(),
            vendors: Vec::new(),
            gaps: Vec::new(),
            profile: None,
            accounts: Vec::new(),
            colour: None,
            theme: Theme::default(),
            panes: Panes::default(),
            is_read_only: false,
            is_demo: false,
            timing: Timing::default(),
            owners: None,
            import_block: Box::new(|_| None),
            backup_dir: Box::new(|_| PathBuf::new()),
            find: Arc::new(|_| Findings::default()),
        }
    }

    pub fn of(app: &Arc<App>, is_demo: bool) -> Self {
        let vendors = app.connections().iter().map(|connection| {
            let off = VendorInfo {
                name: connection.vendor,
                sources: Vec::new(),
                advice: None,
                error: None,
            };
            match &connection.link {
                Link::On(vendor) => {
                    let sources =
                        vendor.providers(Access::View).iter().map(|it| it.source()).collect();
                    VendorInfo { sources, ..off }
                }
                Link::Off(advice) => VendorInfo { advice: Some(advice), ..off },
                Link::Broken(error) => VendorInfo { error: Some(error.clone()), ..off },
            }
        });
        let (find, importer) = (app.clone(), app.clone());
        Self {
            catalog: App::CATALOG,
            kinds: app.kinds(),
            standby: app.kinds().into_iter().filter(|kind| app.is_on_standby(kind)).collect(),
            vendors: vendors.collect(),
            gaps: app.connections().iter().filter_map(|it| app.broken_gap(it.vendor)).collect(),
            profile: app.profile_name().map(Into::into),
            accounts: app::accounts(app.flags(), app.environment()),
            colour: app.colour(),
            theme: app.theme(),
            panes: Panes::load(app.state_dir()),
            is_read_only: app.is_read_only(),
            is_demo,
            timing: app.timing(),
            owners: app.owners().ok().filter(|_| app.has_states()),
            import_block: Box::new(move |object| importer.import_block(object)),
            backup_dir: Box::new(app.backup_dirs()),
            find: Arc::new(move |inventory| find.findings_in(inventory)),
        }
    }

    /// What is scanned without being asked for.
    pub(in crate::console) fn estate(&self) -> impl Iterator<Item = Scope> {
        let kinds = self
            .kinds
            .iter()
            .filter(|kind| kind.refresh != Refresh::OnRequest && !self.standby.contains(kind));
        kinds.map(|kind| Scope::all(kind))
    }

    pub(in crate::console) fn vendors_in_use(&self) -> impl Iterator<Item = &VendorInfo> {
        let is_in_use = |source: &&str| !self.standby.iter().any(|kind| kind.source == *source);
        self.vendors.iter().filter(move |vendor| vendor.sources.iter().any(is_in_use))
    }

    /// The key that a view is listed with.
    pub(in crate::console) fn key_of(&self, view: View) -> Option<char> {
        match (view, self.views().iter().position(|it| *it == view)) {
            (View::Changes, _) => keys::name(Command::Changes).chars().next(),
            (_, Some(at @ ..9)) => char::from_digit(at as u32 + 1, 10),
            (View::Kind(kind), _) => kind.key,
            _ => None,
        }
    }

    /// A kind's letter works even where it has a number too.
    pub(in crate::console) fn view_with_key(&self, key: &KeyEvent) -> Option<View> {
        let is_pressed = |c: Option<char>| c.is_some_and(|c| Key::Char(c).matches(key));
        self.views().into_iter().find(|view| match view {
            View::Kind(kind) if is_pressed(kind.key) => true,
            _ => is_pressed(self.key_of(*view)),
        })
    }

    /// The views, in order. Child kinds that are costly to scan are reached through their
    /// parents.
    pub(in crate::console) fn views(&self) -> Vec<View> {
        let kinds = self
            .kinds
            .iter()
            .filter(|kind| kind.parent.is_none() || kind.refresh != Refresh::OnRequest);
        // Changes has a key of its own, so it takes no kind's number.
        let [overview, findings, runs, changes] = View::FIXED;
        let kinds = kinds.map(|kind| View::Kind(kind));
        [overview, findings, runs].into_iter().chain(kinds).chain([changes]).collect()
    }
}
