//! Measuring, cutting and ordering text. Whatever is measured is cleaned first.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::{Cell, text};

pub fn width(text: &str) -> usize {
    text::clean(text).width()
}

fn take(chars: impl Iterator<Item = char>, max_width: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or_default();
        used <= max_width
    };
    chars.take_while(fits).collect()
}

/// At most `max_width` cells, cut at the end.
pub fn clip(text: &str, max_width: usize) -> String {
    let text = text::clean(text);
    match max_width.checked_sub(1) {
        _ if text.width() <= max_width => text.into_owned(),
        Some(kept) => take(text.chars(), kept).into_iter().chain(['…']).collect(),
        None => String::new(),
    }
}

/// At most `max_width` cells, cut in the middle, since identifiers differ at either end.
pub fn squeeze(text: &str, max_width: usize) -> String {
    let text = text::clean(text);
    if text.width() <= max_width || max_width < 5 {
        return clip(&text, max_width);
    }
    let (head, tail) =
        (take(text.chars(), max_width / 2), take(text.chars().rev(), (max_width - 1) / 2));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

pub fn pad(text: &str, max_width: usize) -> String {
    format!("{text}{}", " ".repeat(max_width.saturating_sub(width(text))))
}

/// Breaks at spaces only, so that an address stays whole wherever it fits on a line.
pub fn wrap(text: &str, max_width: usize) -> Vec<String> {
    let options = Options::new(max_width.max(1))
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&text::clean(text), options).into_iter().map(Into::into).collect()
}

/// A message without its advice about flags, for which the console has keys.
///
/// Messages are shared with the command line, and a run's are read back from its journal, so the
/// advice is dropped here: an aside such as `(--detach)`, or else the clause that it is in.
pub fn advice(message: impl ToString) -> String {
    static FLAGS: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(r"(?-u) \((?:--[a-z][ a-z-]*|`unmoor [a-z]+`)\)|[.;] (?u:[^.;]*) --[a-z](?u:.*)")
    });
    let message = message.to_string();
    match (message.contains("--") || message.contains("(`")).then(|| &*FLAGS) {
        Some(Ok(flags)) => flags.replace_all(&message, "").into_owned(),
        _ => message,
    }
}

/// `2 things could not be read`.
pub fn unread(gaps: usize) -> String {
    format!("{} could not be read", text::count(gaps, "thing"))
}

/// [`advice`] with a capital, as a message needs when it stands alone. One that begins with a name
/// keeps it.
pub fn sentence(message: impl ToString) -> String {
    let mut message = advice(message);
    let first_word = message.split(' ').next().unwrap_or_default();
    if first_word.bytes().all(|byte| byte.is_ascii_lowercase())
        && let Some(first) = message.get_mut(..1)
    {
        first.make_ascii_uppercase();
    }
    message
}

/// One unit and never seconds, so that an idle screen stays still.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match text::elapsed(then, now).as_secs() {
        ..60 => "<1m".into(),
        s @ ..3_600 => format!("{}m", s / 60),
        s @ ..172_800 => format!("{}h", s / 3_600),
        s => format!("{}d", s / 86_400),
    }
}

pub fn ago(then: Timestamp, now: Timestamp) -> String {
    if text::elapsed(then, now).as_secs() < 60 {
        "just now".into()
    } else {
        format!("{} ago", age(then, now))
    }
}

/// A value as a table shows it.
pub fn cell(cell: &Cell, now: Timestamp) -> String {
    match cell {
        Cell::Time(at) => age(*at, now),
        other => other.to_string(),
    }
}

/// Sorts in any case, with `v9` before `v10` and the youngest time first, as its age would.
pub fn sort_key(cell: Cell) -> Cell {
    let text = match cell {
        Cell::Text(text) => text,
        Cell::Time(at) => return Cell::Number(-at.as_millisecond()),
        other => return other,
    };
    let mut key = String::with_capacity(text.len() + 4);
    let mut rest = &*text;
    while !rest.is_empty() {
        let (words, tail) =
            rest.split_at(rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len()));
        let (digits, tail) =
            tail.split_at(tail.find(|c: char| !c.is_ascii_digit()).unwrap_or(tail.len()));
        key.push_str(&words.to_lowercase());
        if !digits.is_empty() {
            // A longer number is a larger one, so its length goes first.
            let digits = digits.trim_start_matches('0');
            key.extend(['0', char::from(u8::try_from(digits.len()).unwrap_or(u8::MAX))]);
            key.push_str(digits);
        }
        rest = tail;
    }
    Cell::Text(key.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_inside_text_sort_by_value() {
        let mut names = ["v10", "V9", "1.10.0", "1.2.0", "v009a", "a"];
        names.sort_by_key(|name| sort_key(Cell::text(name)));
        assert_eq!(names, ["1.2.0", "1.10.0", "a", "V9", "v009a", "v10"]);
    }

    #[test]
    fn advice_about_flags_is_dropped() {
        for (message, shown) in [
            ("a.b is used; detach it (--detach), or name it", "a.b is used; detach it, or name it"),
            ("a site is hidden. To go on, add --accept gap:a.b", "a site is hidden"),
            ("it is soaking; resume it then, or add --now to end it", "it is soaking"),
            ("point it elsewhere (`unmoor replace`) first", "point it elsewhere first"),
            ("a--b is gone", "a--b is gone"),
        ] {
            assert_eq!(advice(message), shown);
        }
    }

    #[test]
    fn cutting_counts_cells_and_keeps_both_ends_of_an_identifier() {
        assert_eq!(squeeze("activation/thing/42/staging", 15), "activat…staging");
        assert_eq!(clip("日本語の名前", 6), "日本…");
        assert_eq!(clip("a\x1b[2J", 20), "a\\u{1b}[2J");
        assert_eq!(clip("abc", 0), "");
    }
}
