//! Keeps vendor text harmless, and words the small things the same way everywhere.

use std::{borrow::Cow, time::Duration};

use jiff::Timestamp;

/// Controls, and the invisible marks that reorder or break the text around them.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that is safe for a terminal: whatever is unprintable is spelled out.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut cleaned = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            cleaned.extend(c.escape_default());
        } else {
            cleaned.push(c);
        }
    }
    cleaned.into()
}

/// Serialized JSON with the same meaning that is also safe for a terminal.
pub fn clean_json(json: &str) -> String {
    let mut cleaned = String::with_capacity(json.len());
    for c in json.chars() {
        // The serializer has escaped everything below a space, so a line break is layout.
        if c > ' ' && is_unprintable(c) {
            cleaned.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            cleaned.push(c);
        }
    }
    cleaned
}

/// The text as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let cleaned = clean(text);
    match shlex::try_quote(&cleaned) {
        Ok(quoted) if quoted != cleaned => quoted.into_owned().into(),
        _ => cleaned,
    }
}

/// At most `limit` characters, ending in an ellipsis where some were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// `1 step`, `2 steps`.
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{n} {stem}ies"),
        (_, None) => format!("{n} {noun}s"),
    }
}

/// Catches a slip, such as a name or two addresses. Full validation is left to the vendor.
pub fn email(input: &str) -> Result<String, &'static str> {
    let is_odd = |c: char| c.is_whitespace() || is_unprintable(c) || "@,;<>".contains(c);
    match input.trim().split_once('@') {
        Some(parts)
            if [parts.0, parts.1].iter().all(|part| !part.is_empty() && !part.contains(is_odd)) =>
        {
            Ok(input.trim().into())
        }
        _ => Err("write one address, such as ops@example.com"),
    }
}

/// `a, b, c`.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A span in at most two units: `45s`, `3m05s`, `2h10m`, `12d`.
pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3_600 => format!("{}m{:02}s", s / 60, s % 60),
        s @ ..172_800 => format!("{}h{:02}m", s / 3_600, s % 3_600 / 60),
        s => format!("{}d", s / 86_400),
    }
}

/// A span in one unit: `45s`, `3m`, `30h`, `12d`.
pub fn age(duration: Duration) -> String {
    match duration.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3_600 => format!("{}m", s / 60),
        s @ ..172_800 => format!("{}h", s / 3_600),
        s => format!("{}d", s / 86_400),
    }
}

/// A span that a person has typed, of a second to ten years.
pub fn parse_span(input: &str) -> Result<Duration, &'static str> {
    let span = humantime::parse_duration(input.trim()).ok();
    span.filter(|span| (1..=315_576_000).contains(&span.as_secs()))
        .ok_or("write a time from a second to ten years, such as 90m or 14d")
}

/// As [`span`], rounded up so that it never shows zero.
pub fn countdown(left: Duration) -> String {
    span(left.saturating_add(Duration::from_nanos(999_999_999)))
}

/// The time from `then` to `now`, or zero where clocks disagree.
pub fn elapsed(then: Timestamp, now: Timestamp) -> Duration {
    Duration::try_from(now.duration_since(then)).unwrap_or_default()
}

/// `2025-01-02 03:04 UTC`.
pub fn moment(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_reordering_marks_are_spelled_out() {
        assert_eq!(clean("a\x1b[2J\nb\u{202e}é"), "a\\u{1b}[2J\\nb\\u{202e}é");
    }

    #[test]
    fn cleaned_json_reads_back_the_same() {
        let value = serde_json::json!({ "name": "a\u{9b}\u{202e}\x1b\x7f" });
        let cleaned = clean_json(&serde_json::to_string(&value).unwrap());
        assert!(cleaned.is_ascii() && !cleaned.contains(is_unprintable));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&cleaned).unwrap(), value);
    }

    #[test]
    fn a_shell_word_stays_one_word() {
        assert_eq!(shell_word("edgeworker/42"), "edgeworker/42");
        let hostile = "x'; rm -rf $HOME `id`";
        assert_eq!(shlex::split(&shell_word(hostile)).unwrap(), [hostile]);
    }
}
