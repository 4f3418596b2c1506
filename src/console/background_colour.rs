//! Asks the terminal for its background colour (OSC 11).
//!
//! The reply is picked out of the stream of keys. Waiting for it instead would delay the first frame
//! over a slow link, and lose what is typed meanwhile on a terminal that never answers.

use crossterm::event::{Event, KeyCode, KeyModifiers};

use crate::app::Theme;

pub const QUERY: &str = "\x1b]11;?\x1b\\";

pub enum Heard {
    /// The event is the operator's.
    Key,
    PartOfReply,
    Reply(Option<Theme>),
}

#[derive(Default)]
pub struct Listener {
    reply: Option<String>,
}

impl Listener {
    /// `ESC ]` arrives as Alt-], and the reply ends in `ESC \` or in BEL, which is Ctrl-G.
    pub fn hear(&mut self, event: &Event) -> Heard {
        let Event::Key(key) = event else { return Heard::Key };
        match (self.reply.take(), key.code, key.modifiers - KeyModifiers::SHIFT) {
            (_, KeyCode::Char(']'), KeyModifiers::ALT) => self.reply = Some(String::new()),
            (Some(reply), KeyCode::Char('\\'), KeyModifiers::ALT)
            | (Some(reply), KeyCode::Char('g'), KeyModifiers::CONTROL) => {
                return Heard::Reply(theme_of(&reply));
            }
            (Some(reply), KeyCode::Char(c), KeyModifiers::NONE)
                if c.is_ascii_hexdigit() || "rg;:/".contains(c) =>
            {
                self.reply = Some(format!("{reply}{c}"));
            }
            _ => return Heard::Key,
        }
        Heard::PartOfReply
    }
}

/// From `11;rgb:RRRR/GGGG/BBBB`, whose first digits are precise enough.
fn theme_of(reply: &str) -> Option<Theme> {
    let (_, channels) = reply.strip_prefix("11;")?.split_once(':')?;
    let mut levels = channels.split('/').map(|channel| channel.chars().next()?.to_digit(16));
    let [red, green, blue] = [levels.next()??, levels.next()??, levels.next()??];
    let luma = (3 * red + 6 * green + blue) / 10;
    Some(if luma >= 8 { Theme::Light } else { Theme::Dark })
}
