//! The one function that changes the state.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Size};

use super::{
    Effect, Exit, Fetch, Message, State, chrome,
    keys::{Command, Key, Motion},
    screen::{Context, Screen},
    screens::actions,
    screens::{self, GoTo, Quit},
    state::Owner,
    view::View,
    widgets::Seek,
};

const WHEEL_ROWS: usize = 3;

pub fn update(state: &mut State, message: Message) -> Vec<Effect> {
    let mut effects = Vec::new();
    match message {
        Message::Input(Event::Mouse(MouseEvent { kind: MouseEventKind::Moved, .. })) => {
            return effects;
        }
        Message::Input(event) => {
            effects = input(state, event);
            state.lay_out();
            state.is_dirty = true;
        }
        message => {
            for at in (0..state.stack.len()).rev() {
                effects.extend(state.act(at, |screen, cx| screen.hear(&message, cx)));
            }
            state.is_dirty |= state.store.learn(message);
        }
    }
    if state.is_connected() {
        let shown = state.stack.get(state.base()).map(|screen| screen.traffic(&state.store));
        state.store.ask_for_traffic(shown.unwrap_or_default());
        // The overview is always at the bottom of the stack, and its changes cost requests.
        let is_overview =
            state.stack.get(state.base()).and_then(|it| it.view()) == Some(View::Overview);
        let rows = state.stack.get(state.base()).into_iter().flat_map(|it| it.needs_for_rows());
        let recent = (is_overview && state.store.has_scanned()).then_some(Fetch::RecentChanges);
        let due = state
            .store
            .due(state.stack.iter().filter_map(|screen| screen.needs()).chain(recent).chain(rows));
        state.is_dirty |=
            due.iter().any(|effect| matches!(effect, Effect::Do(fetch, _) if fetch.shows()));
        effects.extend(due);
    }
    effects
}

fn input(state: &mut State, event: Event) -> Vec<Effect> {
    match event {
        Event::Resize(width, height) => state.resize(Size { width, height }),
        // Nothing that cannot be seen may be agreed to, so only leaving works.
        Event::Key(key) if state.layout.is_too_small && Key::Ctrl('c').matches(&key) => {
            return vec![Effect::Exit(Exit::Quit)];
        }
        _ if state.layout.is_too_small => {}
        Event::Key(key) if key.kind != KeyEventKind::Release => return press(state, key),
        Event::Mouse(mouse) => return point(state, mouse),
        Event::Paste(text) if state.find.is_typing => {
            state.find.field.paste(&text);
            seek_nearest(state);
        }
        Event::Paste(text) => {
            let field = state
                .stack
                .last_mut()
                .filter(|screen| screen.is_typing())
                .and_then(|it| it.field());
            match field.map(|field| field.paste(&text)) {
                Some(true) => {}
                Some(false) => state.store.notify("A paste does not count here; type it"),
                None => state.store.notify("The paste was ignored"),
            }
        }
        _ => {}
    }
    Vec::new()
}

fn press(state: &mut State, mut key: KeyEvent) -> Vec<Effect> {
    state.store.notice = None;
    state.store.headline = None;
    let is_typing = state.is_typing();
    let is_popup = state.stack.last().is_some_and(|screen| screen.is_popup());
    // From text entry or a popup, the usual key for quitting only steps back.
    if (is_typing && Key::Ctrl('c').matches(&key))
        || (!is_typing && is_popup && Key::Char('q').matches(&key))
    {
        key = KeyCode::Esc.into();
    }
    let names_view = state.store.startup.view_with_key(&key).is_some();
    let route = state.routes().into_iter().find(|route| match route.offer.command {
        Command::View => names_view,
        _ => route.keys.iter().any(|it| it.matches(&key)),
    });
    let route = route.map(|route| (route.owner, route.offer.command));
    match (route, state.stack.last_mut()) {
        (Some((Owner::Find, command)), Some(screen)) => state.find.handle(command, screen.scroll()),
        (None, _) if state.find.is_typing => {
            state.find.field.press(key);
            seek_nearest(state);
        }
        _ => {
            let view = state.view();
            return state.act(state.top(), |screen, cx| match route {
                Some((Owner::Screen, command)) => screen.handle(command, cx),
                Some((Owner::Focus, command)) => {
                    if let Some(focus) = screen.focus(cx.store) {
                        actions::perform(command, &focus, cx);
                    }
                }
                Some((_, command)) => common(command, key, view, screen, cx),
                None => {
                    if let Some(field) = screen.field().filter(|_| is_typing) {
                        field.press(key);
                    }
                }
            });
        }
    }
    Vec::new()
}

fn seek_nearest(state: &mut State) {
    if let Some(screen) = state.stack.last_mut() {
        state.find.seek(screen.scroll(), Seek::Nearest);
    }
}

fn common(
    command: Command,
    key: KeyEvent,
    view: Option<View>,
    screen: &mut dyn Screen,
    cx: &mut Context,
) {
    let views = cx.store.startup.views();
    let here = views.iter().position(|it| Some(*it) == view).unwrap_or_default();
    let step = |by: usize| views.get((here + by) % views.len()).copied().unwrap_or(View::Overview);
    match command {
        Command::Move(motion) => screen.scroll().go(motion),
        Command::View => {
            if let Some(view) = cx.store.startup.view_with_key(&key) {
                cx.show(view);
            }
        }
        Command::Accounts => cx.open(screens::Accounts::default()),
        Command::Sidebar | Command::DetailPane => {
            let panes = &mut cx.store.startup.panes;
            panes.hides_sidebar ^= command == Command::Sidebar;
            panes.hides_detail ^= command == Command::DetailPane;
            cx.emit(Effect::RememberPanes(cx.store.startup.panes));
        }
        Command::NextView => cx.show(step(1)),
        Command::PreviousView => cx.show(step(views.len() - 1)),
        Command::Back if !screen.is_popup() && cx.store.alert.is_some() => cx.store.alert = None,
        Command::Back => cx.close(),
        Command::Changes => cx.show(View::Changes),
        Command::GoTo => cx.open(GoTo::default()),
        Command::Refresh => cx.store.refresh(screen.needs()),
        Command::Gaps => cx.open(screens::gaps(screen.needs())),
        Command::Help => cx.open(screens::Help::default()),
        Command::Quit if cx.store.runs.is_driving() => cx.open(Quit::default()),
        Command::Quit => cx.emit(Effect::Exit(Exit::Quit)),
        _ => {}
    }
}

fn point(state: &mut State, mouse: MouseEvent) -> Vec<Effect> {
    let at = Position::new(mouse.column, mouse.row);
    let link = chrome::links(state).into_iter().find(|(area, _)| area.contains(at));
    state.act(state.top(), |screen, cx| match (mouse.kind, link) {
        (MouseEventKind::ScrollUp, _) => {
            (0..WHEEL_ROWS).for_each(|_| screen.scroll().go(Motion::Up))
        }
        (MouseEventKind::ScrollDown, _) => {
            (0..WHEEL_ROWS).for_each(|_| screen.scroll().go(Motion::Down))
        }
        (MouseEventKind::Down(MouseButton::Left), Some((_, view))) if !screen.is_popup() => {
            cx.show(view)
        }
        (MouseEventKind::Down(MouseButton::Left), _) => screen.click(at),
        _ => {}
    })
}
