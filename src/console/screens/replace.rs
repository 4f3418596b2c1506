//! The form for `replace`: type, values and TTL, over what they would change.

use ratatui::{layout::Margin, text::Span};

use super::{Goal, RunPane, Wizard};
use crate::{
    console::{
        Fetch, Message,
        keys::{Command, Motion, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Field, Page, Pane, Scroll, ScrollView, words},
    },
    model::Replacement,
};

const LABEL: usize = 7;
/// The most fields in sight at once.
const WINDOW: usize = 7;

pub struct Form {
    goal: Goal,
    /// Each target's name and contents, once they are known.
    old: Vec<(String, Replacement)>,
    /// The type, each value and a spare one, and the TTL.
    fields: Vec<Field>,
    at: usize,
    body: ScrollView,
    popup: Pane,
}

impl Form {
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            old: Vec::new(),
            fields: Vec::new(),
            at: 0,
            body: ScrollView::default(),
            popup: Pane::default(),
        }
    }

    fn entered(&self) -> Result<Replacement, &'static str> {
        let [kind, values @ .., ttl] = self.fields.as_slice() else {
            return Err("It is still being read");
        };
        let values = values.iter().map(|it| it.value().trim()).filter(|it| !it.is_empty());
        let ttl = Some(ttl.value().trim()).filter(|it| !it.is_empty()).map(str::parse).transpose();
        let new = Replacement {
            r#type: kind.value().trim().to_uppercase(),
            values: values.map(String::from).collect(),
            ttl: ttl.map_err(|_| "The TTL is a whole number of seconds")?,
        };
        match (new.r#type.is_empty(), new.values.is_empty()) {
            (true, _) => Err("Enter the new type"),
            (_, true) => Err("Enter the new data"),
            _ => Ok(new),
        }
    }

    fn fill(&mut self, store: &Store) {
        let rows = self.goal.targets.iter().filter_map(|target| store.row(target));
        self.old =
            rows.filter_map(|row| Some((row.name.to_string(), row.contents()?.clone()))).collect();
        if let Some((_, old)) = self.old.first() {
            let texts = [&old.r#type].into_iter().chain(&old.values);
            self.fields = texts.map(|text| Field::with(text)).chain([Field::default()]).collect();
        }
    }

    /// Drops the old values once the type is another, and keeps one spare value.
    fn tidy(&mut self) {
        let (Some((_, old)), [kind, values @ .., _]) = (self.old.first(), self.fields.as_slice())
        else {
            return;
        };
        let (ttl, typed) =
            (values.len() + 1, || values.iter().map(Field::value).filter(|it| !it.is_empty()));
        if self.at == 0
            && !kind.value().eq_ignore_ascii_case(&old.r#type)
            && typed().eq(&old.values)
        {
            self.fields.splice(1..ttl, [Field::default()]);
        } else if values.last().is_none_or(|last| !last.value().is_empty()) {
            self.fields.insert(ttl, Field::default());
        }
    }

    fn label(&self, at: usize) -> &'static str {
        match at {
            0 => "Type",
            1 => "Data",
            _ if at + 1 == self.fields.len() => "TTL",
            _ => "  and",
        }
    }

    fn field_rows(&self) -> usize {
        self.fields.len().min(WINDOW) + 1
    }

    /// The fields, and under them the diff.
    fn parts(&self) -> (Pane, Pane) {
        Pane { area: self.popup.inside(), ..self.popup }.split(self.field_rows())
    }
}

fn diff(page: &mut Page, sign: &'static str, name: &str, contents: &Replacement) {
    let style = if sign == "- " { theme::BAD } else { theme::GOOD };
    let ttl = contents.ttl.map_or("(usual TTL)".into(), |ttl| ttl.to_string());
    for value in &contents.values {
        page.item(
            Span::styled(sign, style),
            format!("{name} {ttl} {} {value}", contents.r#type),
            style,
        );
    }
}

impl Screen for Form {
    fn crumb(&self) -> String {
        format!("Replace {}", self.old.first().map_or("", |(name, _)| name))
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn needs(&self) -> Option<Fetch> {
        self.goal.targets.first().filter(|_| self.fields.is_empty()).cloned().map(Fetch::LookUp)
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        let moves = [Command::PreviousView, Command::Move(Motion::Up), Command::Move(Motion::Down)];
        let hinted =
            [Command::Open.called("plan it"), Command::NextView.called("next field").ranked(2)];
        hinted
            .into_iter()
            .chain(moves.map(Offer::from))
            .chain([Command::Back.called("close")])
            .collect()
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        self.tidy();
        let count = self.fields.len().max(1);
        match (command, self.entered()) {
            (Command::Open, Ok(new)) => {
                Wizard::open(Goal { replacement: Some(new), ..self.goal.clone() }, cx)
            }
            (Command::Open, Err(missing)) => cx.store.notify(missing),
            (Command::NextView | Command::Move(Motion::Down), _) => self.at = (self.at + 1) % count,
            (Command::PreviousView | Command::Move(Motion::Up), _) => {
                self.at = (self.at + count - 1) % count
            }
            _ => cx.close(),
        }
    }

    fn is_typing(&self) -> bool {
        true
    }

    fn field(&mut self) -> Option<&mut Field> {
        self.fields.get_mut(self.at)
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    /// It stays under the wizard, so that Esc comes back to what was typed.
    fn hear(&mut self, message: &Message, cx: &mut Context) {
        if let Message::RunBegan(_, run) = message {
            cx.close();
            cx.open(RunPane::new(run.id.clone()));
        }
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        if self.fields.is_empty() {
            self.fill(store);
        }
        self.tidy();
        let mut page = Page::new(pane.popup(0).inside());
        match self.goal.targets.first().and_then(|target| store.details.get(target)) {
            Some(Err(error)) if self.old.is_empty() => {
                page.item(Span::styled("✗ ", theme::BAD), words::sentence(error), theme::BAD)
            }
            _ => page.heading("Before and after"),
        }
        self.old.iter().for_each(|(name, old)| diff(&mut page, "- ", name, old));
        match (self.entered(), self.old.first()) {
            (Ok(new), Some((name, _))) => diff(&mut page, "+ ", name, &new),
            (Err(missing), _) => page.item("  ", missing, theme::WARN),
            (Ok(_), None) => {}
        }
        page.blank();
        page.text(
            "One change does both. Without a TTL the old one is kept, if the type allows it.",
            theme::QUIET,
        );
        self.popup = pane.popup(self.field_rows() + page.height());
        self.body.set(self.parts().1.area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.popup, theme::ACCENT, &self.crumb(), Vec::new());
        let rows = self.parts().0.area.inner(Margin::new(2, 0)).rows().take(WINDOW);
        for (row, (at, field)) in
            rows.zip(self.fields.iter().enumerate().skip((self.at + 1).saturating_sub(WINDOW)))
        {
            let label = words::pad(self.label(at), LABEL);
            if at == self.at {
                field.draw(canvas, row, &label);
            } else {
                canvas.line(
                    row,
                    vec![Span::styled(label, theme::QUIET), Span::raw(field.value().to_owned())],
                );
            }
        }
        self.body.draw(canvas);
    }
}
