//! Everything that the console knows: the store, and the stack of screens that display it.

use jiff::Timestamp;
use ratatui::layout::Size;

use super::{
    Destination, Effect, StartupInfo,
    chrome::Layout,
    find::Find,
    keys::{self, Command, Key, Motion, Offer},
    screen::{Context, Navigation, Screen},
    screens::Setup,
    screens::actions,
    store::Store,
    view::View,
    widgets::Seek,
};
use crate::model::Error;

pub struct State {
    pub(super) store: Store,
    /// The first is never closed.
    pub(super) stack: Vec<Box<dyn Screen>>,
    pub(super) layout: Layout,
    /// In the topmost screen.
    pub(super) find: Find,
    pub(super) is_dirty: bool,
    size: Size,
}

/// Who carries out a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Find,
    Screen,
    Focus,
    Console,
}

/// A command that is available now, with the keys that trigger it.
pub(super) struct Route {
    pub offer: Offer,
    pub keys: Vec<Key>,
    pub owner: Owner,
}

impl State {
    pub fn new(startup: StartupInfo, goto: Option<Destination>, now: Timestamp) -> Self {
        let mut state = Self::showing(View::Overview.screen(), startup, now);
        if let Some(destination) = goto {
            state.act(0, |_, cx| destination.go(cx));
        }
        state
    }

    /// For when there is nothing to connect to.
    pub fn setting_up(startup: StartupInfo, error: Option<Error>, now: Timestamp) -> Self {
        Self::showing(Box::new(Setup::new(error)), startup, now)
    }

    fn showing(screen: Box<dyn Screen>, startup: StartupInfo, now: Timestamp) -> Self {
        let size = Size::new(80, 24);
        Self {
            store: Store::new(startup, now),
            stack: vec![screen],
            layout: Layout::of(size, false),
            find: Find::default(),
            is_dirty: true,
            size,
        }
    }

    /// Starts afresh in another account. Only the runs are carried over.
    pub(super) fn switch(&mut self, startup: StartupInfo) {
        let old = std::mem::replace(self, Self::new(startup, None, self.store.now));
        self.store.inherit_runs(old.store);
        self.resize(old.size);
    }

    pub fn resize(&mut self, size: Size) {
        self.size = size;
        self.is_dirty = true;
        self.arrange();
    }

    fn arrange(&mut self) {
        let has_sidebar = self.is_connected() && !self.store.startup.panes.hides_sidebar;
        self.layout = Layout::of(self.size, has_sidebar);
    }

    /// Whether anything has changed since the last frame.
    pub fn is_dirty(&self) -> bool {
        self.is_dirty
    }

    /// Whether no read, run or work in the background is under way.
    pub fn is_idle(&self) -> bool {
        self.store.fetches.is_idle()
            && !self.awaits_traffic()
            && !self.store.runs.is_driving()
            && !self.is_behind()
    }

    fn awaits_traffic(&self) -> bool {
        self.is_connected() && self.store.owes_traffic()
    }

    fn is_behind(&self) -> bool {
        self.store.are_findings_pending()
            || self.stack.get(self.base()).is_some_and(|screen| screen.is_behind())
    }

    pub fn prepare_frame(&mut self) {
        self.lay_out();
        self.is_dirty = self.is_behind();
    }

    /// Done for a frame or a key, and not for each piece of news: a key acts on what was shown.
    pub(super) fn lay_out(&mut self) {
        self.store.digest();
        self.arrange();
        let (base, top) = (self.base(), self.top());
        for (at, screen) in
            self.stack.iter_mut().enumerate().filter(|(at, _)| [base, top].contains(at))
        {
            screen
                .lay_out(&self.store, if at == base { self.layout.main } else { self.layout.body });
        }
        if let Some(screen) = self.stack.last_mut() {
            self.find.seek(screen.scroll(), Seek::Stay);
        }
    }

    pub(super) fn is_connected(&self) -> bool {
        self.stack.first().is_some_and(|screen| screen.view().is_some())
    }

    pub(super) fn top(&self) -> usize {
        self.stack.len().saturating_sub(1)
    }

    /// The topmost screen that is not a popup.
    pub(super) fn base(&self) -> usize {
        self.stack.iter().rposition(|screen| !screen.is_popup()).unwrap_or_default()
    }

    pub(super) fn view(&self) -> Option<View> {
        self.stack.iter().rev().find_map(|screen| screen.view())
    }

    /// Lets one screen act, and then opens and closes what it asked for.
    pub(super) fn act(
        &mut self,
        at: usize,
        act: impl FnOnce(&mut dyn Screen, &mut Context),
    ) -> Vec<Effect> {
        let mut cx =
            Context { store: &mut self.store, effects: Vec::new(), navigations: Vec::new() };
        if let Some(screen) = self.stack.get_mut(at) {
            act(screen.as_mut(), &mut cx);
        }
        for navigation in cx.navigations {
            self.find = Find::default();
            match navigation {
                Navigation::Open(screen) => {
                    if self.stack.last().is_none_or(|top| !screen.is_same_as(top.as_ref())) {
                        self.stack.push(screen);
                    }
                }
                Navigation::Close => self.stack.truncate(at.max(1)),
                Navigation::Show(view) => {
                    let open = self.stack.iter().position(|screen| screen.view() == Some(view));
                    self.stack.truncate(open.unwrap_or_default() + 1);
                    self.stack.extend(open.is_none().then(|| view.screen()));
                }
            }
        }
        cx.effects
    }

    pub(super) fn is_typing(&self) -> bool {
        self.find.is_typing || self.stack.last().is_some_and(|screen| screen.is_typing())
    }

    /// Every command that a key can reach just now. Where two share a key, the first wins.
    pub(super) fn routes(&self) -> Vec<Route> {
        let Some(screen) = self.stack.last() else { return Vec::new() };
        let focus = screen.focus(&self.store).filter(|_| !screen.is_typing());
        let mut offered = vec![
            (Owner::Find, self.find.offers()),
            (Owner::Screen, screen.offers(&self.store)),
            (
                Owner::Focus,
                focus.map(|focus| actions::offers(&self.store, &focus)).unwrap_or_default(),
            ),
            (Owner::Console, self.common_offers(screen.as_ref())),
            (
                Owner::Find,
                vec![
                    Command::Filter
                        .called("find")
                        .hinted_if(!screen.is_popup() && screen.view().is_none()),
                ],
            ),
        ];
        if self.find.is_typing {
            offered.truncate(1);
        }
        let mut routes: Vec<Route> = Vec::new();
        for (owner, offers) in offered {
            for offer in offers {
                let Some(binding) = keys::binding(offer.command, self.store.startup.is_read_only)
                else {
                    continue;
                };
                let keys =
                    binding.keys.iter().filter(|key| !self.is_typing() || key.passes_text_entry());
                if !routes.iter().any(|route| route.offer.command == offer.command) {
                    routes.push(Route { offer, keys: keys.copied().collect(), owner });
                }
            }
        }
        routes
    }

    fn common_offers(&self, screen: &dyn Screen) -> Vec<Offer> {
        use Motion::*;
        let motions = [Up, Down, PageUp, PageDown, Top, Bottom].map(Command::Move);
        let mut offers: Vec<_> = motions.map(Offer::from).into();
        offers.push(Command::Help.offer());
        offers.push(Command::Back.offer().hinted_if(self.top() > 0 && screen.view().is_none()));
        offers.push(Command::Quit.offer().hinted_if(!screen.is_popup()));
        if self.is_connected() && !screen.is_popup() && !screen.is_typing() {
            let moves = [
                Command::GoTo,
                Command::View,
                Command::NextView,
                Command::PreviousView,
                Command::Accounts,
            ];
            offers.extend(moves.map(Offer::from));
            offers.push(
                Command::Changes.offer().ranked(6).hinted_if(screen.view() == Some(View::Overview)),
            );
            offers.push(Command::Refresh.offer());
            if self.layout.body.is_wide {
                let is_table = screen.view().is_some_and(View::is_table);
                offers.push(Command::Sidebar.offer());
                offers.push(Command::DetailPane.offer().hinted_if(is_table));
            }
            offers.push(
                Command::Gaps.offer().hinted_if(!self.store.gaps_behind(screen.needs()).is_empty()),
            );
        }
        offers
    }
}
