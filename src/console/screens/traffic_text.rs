//! Passages about traffic.

use ratatui::{style::Style, text::Span};

use crate::{
    app::App,
    console::{
        store::Store,
        theme,
        widgets::{Page, words},
    },
    model::{Address, Network, Reading, Traffic, magnitude},
};

const SPARKLINE: usize = 42;

pub fn style(traffic: &Traffic) -> Style {
    match traffic.reading {
        _ if traffic.error_jump().is_some() => theme::BAD,
        Reading::Seen(_) => theme::PLAIN,
        Reading::NoneReported => theme::QUIET,
        Reading::Unknown(_) => theme::WARN,
    }
}

fn jump(traffic: &Traffic) -> Option<String> {
    traffic.error_jump().map(|share| format!("▲ errors have jumped to {share}%"))
}

/// One answer in full, after a lead.
pub fn line<T>(page: &mut Page<T>, lead: &str, traffic: &Traffic) {
    let whose = traffic.user_of.as_ref().map(|_| format!("that of its user {}: ", traffic.of));
    page.field(lead, format!("{}{traffic}", whose.unwrap_or_default()), style(traffic));
}

/// An object's traffic with its sparklines, production first. `is_asked` says whether the screen
/// asks for it, or only shows what is known.
pub fn section<T>(page: &mut Page<T>, store: &Store, address: &Address, is_asked: bool) {
    let Some(all) = store.inventory.traffic(address) else {
        if is_asked && App::has_traffic(address) {
            page.heading("Traffic");
            page.text("Asking…", theme::ACCENT);
        }
        return;
    };
    page.heading("Traffic");
    for traffic in all.iter().rev() {
        let lead = match traffic.network {
            Some(Network::Production) => "Production",
            Some(Network::Staging) => "Staging",
            None => "Last week",
        };
        line(page, lead, traffic);
        if let Some(bars) = traffic.sparkline(SPARKLINE.min(page.width.saturating_sub(14))) {
            page.field("", bars, theme::ACCENT);
        }
        if let Some(jump) = jump(traffic) {
            page.field("", jump, theme::BAD);
        }
    }
}

/// As much as fits at the end of a trace's line.
pub fn brief(traffic: &Traffic, room: usize) -> Option<Span<'static>> {
    let count = traffic.hits().filter(|_| traffic.error_jump().is_none());
    let forms =
        [Some(traffic.brief()), count.map(|hits| format!("{} hits", magnitude(hits.count)))];
    let fitting = forms.into_iter().flatten().find(|form| words::width(form) + 2 <= room)?;
    Some(Span::styled(format!("  {fitting}"), style(traffic)))
}
