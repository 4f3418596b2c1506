//! Resuming or abandoning a stopped run, behind a typed confirmation.

use std::collections::BTreeSet;

use ratatui::text::Span;

use super::{RunPane, run_text};
use crate::{
    console::{
        Effect, Message, Ticket,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Field, Page, Pane, Phrase, Scroll, ScrollView, words},
    },
    model::{Accepted, Error, Progress, RunId, Soak, Terms, text},
};

pub struct ResumeDialog {
    id: RunId,
    is_abandoning: bool,
    /// The soak that resuming would cut short.
    unfinished_soak: Option<Soak>,
    /// The cautions that have come up since the plan was confirmed, and whether each is accepted.
    cautions: Vec<(String, bool)>,
    is_choosing: bool,
    phrase: Phrase,
    sent: Option<Ticket>,
    refusal: Option<Error>,
    body: ScrollView<usize>,
    pane: Pane,
}

fn new_cautions(run: &Progress) -> Vec<(String, bool)> {
    let cautions = run.steps().flat_map(|(_, step)| &step.cautions);
    let ids: BTreeSet<_> = cautions.map(|caution| caution.id.clone()).collect();
    ids.into_iter().map(|id| (id, false)).collect()
}

impl ResumeDialog {
    pub fn resume(store: &Store, id: RunId) -> Self {
        let Some(run) = store.runs.get(&id).map(|run| &run.progress) else {
            return Self::new(id, "resume");
        };
        let cautions = new_cautions(run);
        let unfinished_soak = run.soak().filter(|soak| run.only_soaks() && !soak.is_due(store.now));
        Self {
            is_choosing: !cautions.is_empty(),
            cautions,
            unfinished_soak,
            ..Self::new(id, &run.plan.phrase())
        }
    }

    pub fn abandon(id: RunId) -> Self {
        Self { is_abandoning: true, ..Self::new(id, "abandon") }
    }

    fn new(id: RunId, phrase: &str) -> Self {
        Self {
            id,
            is_abandoning: false,
            unfinished_soak: None,
            cautions: Vec::new(),
            is_choosing: false,
            phrase: Phrase::new(phrase.into()),
            sent: None,
            refusal: None,
            body: ScrollView::default(),
            pane: Pane::default(),
        }
    }

    fn send(&mut self, cx: &mut Context) {
        let (ticket, id) = (cx.store.run_ticket(), self.id.clone());
        let accepted =
            self.cautions.iter().filter(|(_, is_accepted)| *is_accepted).map(|(id, _)| id.clone());
        cx.emit(match self.is_abandoning {
            true => Effect::Abandon(ticket, id),
            false => Effect::Resume(
                ticket,
                id,
                Terms {
                    accepted: Accepted(accepted.collect()),
                    ends_soak: self.unfinished_soak.is_some(),
                    ..Terms::default()
                },
            ),
        });
        (self.sent, self.refusal, cx.store.alert) = (Some(ticket), None, None);
    }

    fn write(&self, page: &mut Page<usize>, run: &Progress) {
        if let Some(refusal) = &self.refusal {
            page.item(Span::styled("✗ ", theme::BAD), words::sentence(refusal), theme::BAD);
        }
        if self.sent.is_some() {
            page.text("Checking the account and the run…", theme::ACCENT);
        }
        if let Some(soak) = &self.unfinished_soak {
            let due = text::moment(soak.due);
            page.text(
                format!("It is not due until {due}. This ends the soak and deletes now."),
                theme::WARN,
            );
        }
        page.field("What", run.plan.title(), theme::STRONG);
        page.field("Account", text::list(&run.plan.identities), theme::PLAIN);
        run_text::stops(page, run);
        for (at, (id, is_accepted)) in self.cautions.iter().enumerate() {
            let write =
                |page: &mut Page<usize>| page.checkbox(*is_accepted, format!("Accept {id}"));
            if self.is_choosing { page.pick(at, write) } else { write(page) }
        }
        if self.is_abandoning {
            page.blank();
            page.text(
                "It can never be resumed. What it did stays done, and its backup stays.",
                theme::WARN,
            );
            let tidy_ups = run.untidy().filter_map(|step| step.tidy_up.as_ref());
            return tidy_ups.for_each(|tidy_up| page.field("Tidy-up", tidy_up, theme::PLAIN));
        }
        page.heading("Still to do");
        for (step, _) in run.steps().filter(|(_, progress)| !progress.is_done()) {
            let style = if step.production { theme::BAD } else { theme::PLAIN };
            let production = if step.production { ", production" } else { "" };
            page.item("· ", format!("{} ({}{production})", step.summary, step.undo), style);
        }
    }

    fn parts(&self) -> (Pane, Pane) {
        let inside = Pane { area: self.pane.inside(), ..self.pane };
        let foot = if self.is_choosing { 0 } else { self.phrase.height(inside.area) };
        inside.split(usize::from(inside.area.height).saturating_sub(foot))
    }
}

impl Screen for ResumeDialog {
    fn crumb(&self) -> String {
        format!("{} run {}", if self.is_abandoning { "Abandon" } else { "Resume" }, self.id)
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        match (self.sent, self.is_choosing) {
            (Some(_), _) => {
                vec![Command::Back.called("call it off").hinted_if(!self.is_abandoning)]
            }
            (None, true) => {
                vec![Command::Mark.called("accept").ranked(0), Command::Open.called("go on")]
            }
            (None, false) => vec![Command::Open.called("confirm"), Command::Back.called("cancel")],
        }
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match (command, self.sent) {
            (_, Some(ticket)) => cx.emit(Effect::Pause(ticket)),
            (Command::Mark, _) => {
                let caution = self.body.picked().and_then(|at| self.cautions.get_mut(*at));
                caution.into_iter().for_each(|(_, is_accepted)| *is_accepted ^= true);
            }
            (Command::Open, _) if self.is_choosing => self.is_choosing = false,
            (Command::Open, _) if self.phrase.is_typed() => self.send(cx),
            (Command::Open, _) => cx.store.notify(self.phrase.reminder()),
            _ => cx.close(),
        }
    }

    fn is_typing(&self) -> bool {
        !self.is_choosing && self.sent.is_none()
    }

    fn field(&mut self) -> Option<&mut Field> {
        Some(&mut self.phrase.field)
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn hear(&mut self, message: &Message, cx: &mut Context) {
        match message {
            Message::RunBegan(ticket, ..) | Message::RunOver(ticket, Ok(_))
                if self.sent == Some(*ticket) =>
            {
                cx.close();
                cx.open(RunPane::new(self.id.clone()));
            }
            Message::RunOver(ticket, Err(error)) if self.sent == Some(*ticket) => {
                (self.sent, self.refusal, self.body) =
                    (None, Some(error.clone()), ScrollView::default());
                self.phrase.field.clear();
            }
            _ => {}
        }
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let area = pane.popup(0).inside();
        let mut page = Page::new(area);
        store.runs.get(&self.id).into_iter().for_each(|run| self.write(&mut page, &run.progress));
        self.pane =
            pane.popup(page.height() + if self.is_choosing { 0 } else { self.phrase.height(area) });
        self.body.set(self.parts().0.area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.pane, theme::WARN, &self.crumb(), Vec::new());
        self.body.draw(canvas);
        if !self.is_choosing {
            self.phrase.draw(canvas, self.parts().1.area);
        }
    }
}
