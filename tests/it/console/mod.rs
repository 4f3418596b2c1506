//! The console without a terminal: keys go in, and the screen and the vendor's log are read.

mod accidents;
mod browsing;
mod cleaning_up;
mod dns;
pub mod driver;
mod script;
mod shoots;
mod snapshots;
mod terraform;
mod warm;
mod workflows;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::{Terminal, backend::TestBackend, layout::Size};
use unmoor::console::{self, Message, State, keys::KEYS};

const SMALL: Size = Size::new(80, 24);
pub const LARGE: Size = Size::new(160, 45);

/// Words separated by spaces: a key's name as the hints give it, or else letters to type.
fn keys(line: &str) -> Vec<Message> {
    let named = [
        ("Enter", KeyCode::Enter),
        ("Esc", KeyCode::Esc),
        ("Space", KeyCode::Char(' ')),
        ("Tab", KeyCode::Tab),
        ("Down", KeyCode::Down),
        ("PgDn", KeyCode::PageDown),
    ];
    let events = line.split_whitespace().flat_map(|word| {
        match (named.iter().find(|(name, _)| *name == word), word.strip_prefix("Ctrl-")) {
            (Some((_, code)), _) => vec![KeyEvent::from(*code)],
            (_, Some(letter)) => {
                let code = KeyCode::Char(letter.to_lowercase().parse().unwrap());
                vec![KeyEvent::new(code, KeyModifiers::CONTROL)]
            }
            _ => word.chars().map(|c| KeyCode::Char(c).into()).collect(),
        }
    });
    events.map(|event| Message::Input(Event::Key(event))).collect()
}

fn render(state: &mut State, size: Size) -> String {
    let mut terminal = Terminal::new(TestBackend::new(size.width, size.height)).unwrap();
    state.resize(size);
    state.prepare_frame();
    terminal.draw(|frame| console::draw(state, frame)).unwrap();
    let rows = terminal.backend().buffer().content.chunks(size.width.max(1).into());
    let rows = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| format!("{}\n", row.trim_end())).collect()
}

#[test]
fn the_manual_lists_every_binding() {
    let manual = include_str!("../../../docs/console.md");
    let bindings = || KEYS.iter().flat_map(|group| group.bindings);
    for binding in bindings() {
        let keys: Vec<_> = binding.keys.iter().map(|key| format!("`{key}`")).collect();
        let row = format!("| {} | {} |", keys.join(" "), binding.help);
        assert!(manual.contains(&row), "docs/console.md lacks {row}");
    }
    assert_eq!(manual.lines().filter(|line| line.starts_with("| `")).count(), bindings().count());
}

#[test]
fn no_key_has_two_meanings() {
    let keys = KEYS.iter().flat_map(|group| group.bindings).flat_map(|binding| binding.keys);
    let names: Vec<_> = keys.map(ToString::to_string).collect();
    assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
}
