//! What a screen or a popup is, and what it may ask for.

use ratatui::layout::Position;

use super::{
    Effect, Fetch, Message,
    focus::Focus,
    keys::{Command, Offer},
    store::Store,
    view::View,
    widgets::{Canvas, Field, Pane, Scroll},
};

pub trait Screen {
    /// Its name in the breadcrumbs.
    fn crumb(&self) -> String;

    /// Opening a screen over its equal does nothing.
    fn is_same_as(&self, _other: &dyn Screen) -> bool {
        false
    }

    /// A popup is drawn over the screen beneath it, and keeps that screen's keys from it.
    fn is_popup(&self) -> bool {
        false
    }

    /// The entry of the navigation that it is.
    fn view(&self) -> Option<View> {
        None
    }

    /// What must be read, and kept fresh, while it is open.
    fn needs(&self) -> Option<Fetch> {
        None
    }

    /// The objects and activations whose traffic it shows just now.
    fn traffic(&self, _store: &Store) -> Vec<crate::model::Address> {
        Vec::new()
    }

    /// What only the rows in sight need, since it costs requests for each.
    fn needs_for_rows(&self) -> Vec<Fetch> {
        Vec::new()
    }

    /// What the operator is pointing at. A screen that returns it gets every action that applies to
    /// it.
    fn focus(&self, _store: &Store) -> Option<Focus> {
        None
    }

    /// Its own commands. They win over the common ones, and only they reach [`Self::handle`].
    fn offers(&self, _store: &Store) -> Vec<Offer> {
        Vec::new()
    }

    fn handle(&mut self, _command: Command, _cx: &mut Context) {}

    /// Whether keys go to [`Self::field`] instead of being commands.
    fn is_typing(&self) -> bool {
        false
    }

    fn field(&mut self) -> Option<&mut Field> {
        None
    }

    /// What the arrow keys and the mouse move in.
    fn scroll(&mut self) -> &mut dyn Scroll;

    fn click(&mut self, at: Position) {
        self.scroll().click(at);
    }

    /// Sees each message that is not input, before the store does.
    fn hear(&mut self, _message: &Message, _cx: &mut Context) {}

    /// Whether its background work is unfinished, so that it needs another frame without any
    /// message.
    fn is_behind(&self) -> bool {
        false
    }

    /// Works out what to show, so that drawing only reads.
    fn lay_out(&mut self, store: &Store, pane: Pane);

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane);
}

pub enum Navigation {
    Open(Box<dyn Screen>),
    /// Closes the screen that asks.
    Close,
    Show(View),
}

pub struct Context<'a> {
    pub store: &'a mut Store,
    pub effects: Vec<Effect>,
    pub navigations: Vec<Navigation>,
}

impl Context<'_> {
    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn open(&mut self, screen: impl Screen + 'static) {
        self.navigations.push(Navigation::Open(Box::new(screen)));
    }

    pub fn close(&mut self) {
        self.navigations.push(Navigation::Close);
    }

    pub fn show(&mut self, view: View) {
        self.navigations.push(Navigation::Show(view));
    }

    pub fn copy(&mut self, what: &str, text: String) {
        self.store.notify(format!("Sent {what} to the terminal's clipboard"));
        self.emit(Effect::Copy(text));
    }
}
