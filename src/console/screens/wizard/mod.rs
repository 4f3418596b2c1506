//! From a goal to a run: Impact, Choices if there are any, Plan, Confirm.

mod checklist;
mod pages;
mod proposal;
mod rollback;

pub use proposal::Goal;
use proposal::{Planning, Proposal};
use ratatui::{
    layout::{Margin, Rect},
    text::Span,
};
use rollback::Diff;

use super::{RunPane, describe};
use crate::{
    console::{
        Effect, Message, Ticket,
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Field, Page, Pane, Phrase, Scroll, ScrollView, words},
    },
    model::{Address, Error, HoldPoint, Network, Question, Verb, text},
};

pub struct Wizard {
    title: String,
    proposal: Proposal,
    stage: Stage,
    asks_network: bool,
    /// Why the last attempt to start came to nothing.
    refusal: Option<Error>,
    diff: Option<Diff>,
    body: ScrollView<Choice>,
    popup: Pane,
}

enum Stage {
    Network,
    Impact,
    Choices,
    Editing(Choice, Field),
    Plan,
    Confirm(Phrase),
    Starting(Ticket),
}

#[derive(Clone, PartialEq)]
enum Choice {
    Networks(Vec<Network>),
    WayOut(usize),
    /// Whether a retirement takes this object.
    Goes(Address),
    Alternative(&'static Question, &'static str),
    Caution(String),
    Version(String),
    Reason,
    Addresses(&'static Question),
    Pause,
    Soak,
    Keep,
    LeaveOut,
}

impl Wizard {
    pub fn open(goal: Goal, cx: &mut Context) {
        let what = match goal.targets.as_slice() {
            [only] => describe::name(cx.store, only),
            many => text::count(many.len(), "target"),
        };
        let title = words::sentence(format!("{} {what}", goal.verb));
        let mut proposal = Proposal::new(goal);
        let networks = proposal.obvious_networks(cx.store);
        let asks_network = networks.is_none();
        if let Some(networks) = networks {
            proposal.networks = networks;
            proposal.replan(cx);
        }
        let stage = if asks_network { Stage::Network } else { Stage::Impact };
        cx.open(Self {
            title,
            proposal,
            stage,
            asks_network,
            refusal: None,
            diff: None,
            body: ScrollView::default(),
            popup: Pane::default(),
        });
    }

    fn turn_to(&mut self, stage: Stage) {
        (self.stage, self.body, self.refusal) = (stage, ScrollView::default(), None);
    }

    fn go_on(&mut self, cx: &mut Context) {
        match (&self.stage, self.proposal.clear_plan()) {
            (Stage::Network, _) => {
                if let Some(Choice::Networks(networks)) = self.body.picked() {
                    self.proposal = Proposal::new(self.proposal.goal.clone());
                    self.proposal.networks.clone_from(networks);
                    self.proposal.replan(cx);
                    self.turn_to(Stage::Impact);
                }
            }
            (Stage::Editing(Choice::Addresses(question), field), _) => {
                let typed = field.value().split([',', ' ']).filter(|word| !word.is_empty());
                match typed.map(text::email).collect() {
                    Ok(addresses) => {
                        self.proposal.choices.answers.set(question, addresses);
                        self.stage = Stage::Choices;
                        self.proposal.revise(cx);
                    }
                    Err(advice) => cx.store.notify(words::sentence(advice)),
                }
            }
            (Stage::Editing(choice @ (Choice::Soak | Choice::Keep), field), _) => {
                let (typed, choices) = (field.value().trim(), &mut self.proposal.choices);
                let set = match choice {
                    Choice::Keep => (typed.parse().map(|count| choices.keep = Some(count)))
                        .map_err(|_| "write a whole number"),
                    _ => {
                        (Some(typed).filter(|it| !it.is_empty()).map(text::parse_span).transpose())
                            .map(|soak| choices.soak = soak)
                    }
                };
                if let Err(advice) = set {
                    return cx.store.notify(words::sentence(advice));
                }
                self.stage = Stage::Choices;
                self.proposal.revise(cx);
            }
            (Stage::Editing(_, field), _) => {
                let reason = Some(field.value().trim().to_owned()).filter(|it| !it.is_empty());
                self.proposal.choices.reason = reason;
                self.stage = Stage::Choices;
                self.proposal.revise(cx);
            }
            (Stage::Impact, _) if self.proposal.has_choices() => self.turn_to(Stage::Choices),
            (Stage::Choices, _) if let Some(question) = self.proposal.to_be_typed() => {
                self.change(Choice::Addresses(question), cx)
            }
            (_, Err(missing)) => {
                let open: Vec<_> =
                    self.proposal.plan().iter().flat_map(|plan| plan.unaccepted()).collect();
                self.body.select_first(|it| {
                    open.iter().any(|caution| *it == Choice::Caution(caution.id.clone()))
                });
                cx.store.notify(missing);
            }
            (Stage::Impact | Stage::Choices, Ok(_)) => self.turn_to(Stage::Plan),
            (Stage::Plan, Ok(plan)) => self.turn_to(Stage::Confirm(Phrase::new(plan.phrase()))),
            (Stage::Confirm(phrase), Ok(plan)) if phrase.is_typed() => {
                let ticket = cx.store.run_ticket();
                cx.emit(Effect::Start(ticket, Box::new(plan.clone())));
                self.turn_to(Stage::Starting(ticket));
            }
            (Stage::Confirm(phrase), Ok(_)) => cx.store.notify(phrase.reminder()),
            (Stage::Starting(_), Ok(_)) => {}
        }
    }

    fn go_back(&mut self, cx: &mut Context) {
        match self.stage {
            Stage::Impact if self.asks_network => self.turn_to(Stage::Network),
            Stage::Network | Stage::Impact => cx.close(),
            Stage::Editing(..) => self.stage = Stage::Choices,
            Stage::Plan if self.proposal.has_choices() => self.turn_to(Stage::Choices),
            Stage::Choices | Stage::Plan => self.turn_to(Stage::Impact),
            Stage::Confirm(_) => self.turn_to(Stage::Plan),
            Stage::Starting(ticket) => cx.emit(Effect::Pause(ticket)),
        }
    }

    fn change(&mut self, choice: Choice, cx: &mut Context) {
        let choices = &mut self.proposal.choices;
        let edit = |value: &Option<String>| {
            Stage::Editing(choice.clone(), Field::with(value.as_deref().unwrap_or_default()))
        };
        match &choice {
            Choice::Networks(_) => {}
            Choice::Caution(id) => self.proposal.toggle_caution(id),
            Choice::Version(version) => {
                choices.to_version = Some(version.clone());
                self.proposal.revise(cx);
            }
            Choice::Reason => self.stage = edit(&choices.reason),
            Choice::Addresses(question) => {
                self.stage = edit(&Some(text::list(choices.answers.to(question))))
            }
            Choice::Goes(address) => {
                match self.proposal.checklist.toggle(address, &mut choices.except) {
                    Ok(()) => self.proposal.revise(cx),
                    Err(why) => cx.store.notify(why),
                }
            }
            Choice::WayOut(at) => {
                self.proposal
                    .ways_out
                    .get_mut(*at)
                    .into_iter()
                    .for_each(|(_, is_taken)| *is_taken ^= true);
                self.proposal.revise(cx);
            }
            Choice::Alternative(question, value) => {
                choices.answers.set(question, vec![(*value).into()]);
                self.proposal.revise(cx);
            }
            Choice::Soak => {
                self.stage =
                    edit(&choices.soak.map(|it| humantime::format_duration(it).to_string()))
            }
            Choice::Keep => self.stage = edit(&None),
            Choice::LeaveOut => {
                let is_taken = !self.proposal.left_out.is_empty();
                self.proposal.left_out =
                    if is_taken { Vec::new() } else { self.proposal.holding_up() };
                self.proposal.revise(cx);
            }
            Choice::Pause => {
                choices.hold_before = match choices.hold_before {
                    None => Some(HoldPoint::Production),
                    Some(HoldPoint::Production) if self.proposal.goal.verb == Verb::Delete => {
                        Some(HoldPoint::Delete)
                    }
                    Some(_) => None,
                };
                self.proposal.revise(cx);
            }
        }
    }

    fn write(&self, page: &mut Page<Choice>, store: &Store) {
        if let Some(refusal) = &self.refusal {
            page.text("Not started; nothing has been changed", theme::PRODUCTION);
            page.item(Span::styled("✗ ", theme::BAD), words::sentence(refusal), theme::PLAIN);
            page.blank();
        }
        match (&self.stage, self.proposal.plan()) {
            (Stage::Network, _) => return pages::network(page, &self.proposal),
            (Stage::Choices | Stage::Editing(..), _) => {
                self.proposal.checklist.write(page, store, &self.proposal.choices.except);
                pages::choices(page, store, &self.proposal);
            }
            (Stage::Impact, Some(plan)) => {
                pages::impact(page, store, &self.proposal, plan);
                self.write_diff(page);
            }
            (Stage::Plan, Some(plan)) => {
                pages::steps(page, plan);
                self.write_diff(page);
            }
            (Stage::Confirm(_), Some(plan)) => {
                pages::confirmation(page, store, &self.proposal, plan)
            }
            (Stage::Starting(_), _) => {
                page.text("Checking that nothing has changed since the plan…", theme::ACCENT)
            }
            (_, None) => {}
        }
        page.blank();
        match &self.proposal.planning {
            Planning::Asked(_) => page.text("Planning from fresh reads…", theme::ACCENT),
            Planning::Failed(error) => {
                page.item(Span::styled("✗ ", theme::BAD), words::sentence(error), theme::BAD)
            }
            Planning::NotAsked | Planning::Made(_) => {}
        }
    }

    fn write_diff(&self, page: &mut Page<Choice>) {
        if let Some(diff) = &self.diff {
            page.blank();
            diff.write(page);
        }
    }

    /// The rows under the page, for whatever is being typed.
    fn foot(&self, inside: Rect) -> usize {
        match &self.stage {
            Stage::Confirm(phrase) => phrase.height(inside),
            Stage::Editing(..) => 1,
            _ => 0,
        }
    }

    /// The page, and the foot.
    fn parts(&self) -> (Pane, Pane) {
        let inside = Pane { area: self.popup.inside(), ..self.popup };
        inside.split(usize::from(inside.area.height).saturating_sub(self.foot(inside.area)))
    }

    /// The stages, or only this one where they would cut the title, whose end names the network.
    fn trail(&self, width: usize) -> Vec<Span<'static>> {
        let here = match self.stage {
            Stage::Network => "Network",
            Stage::Impact => "Impact",
            Stage::Choices | Stage::Editing(..) => "Choices",
            Stage::Plan => "Plan",
            Stage::Confirm(_) | Stage::Starting(_) => "Confirm",
        };
        let stages = [
            ("Network", false),
            ("Impact", true),
            ("Choices", self.proposal.has_choices()),
            ("Plan", true),
            ("Confirm", true),
        ];
        let names = stages.into_iter().filter(|(name, is_shown)| *is_shown || *name == here);
        let spans = names.flat_map(|(name, _)| {
            let stage = match name == here {
                true => Span::styled(format!("[{name}]"), theme::TITLE),
                false => Span::styled(name, theme::QUIET),
            };
            [Span::styled(" › ", theme::QUIET), stage]
        });
        let spans: Vec<_> = spans.skip(1).collect();
        if spans.iter().map(Span::width).sum::<usize>() <= width {
            spans
        } else {
            vec![Span::styled(format!("[{here}]"), theme::TITLE)]
        }
    }
}

impl Screen for Wizard {
    fn crumb(&self) -> String {
        let title = self
            .proposal
            .plan()
            .map_or_else(|| self.title.clone(), |plan| words::sentence(plan.title()));
        match Vec::from_iter(self.proposal.all_networks()).as_slice() {
            [only] if !matches!(self.stage, Stage::Network) => format!("{title} on {only}"),
            _ => title,
        }
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        let (next, back) = (Command::Open.called("go on"), Command::Back.offer());
        let is_clear = self.proposal.clear_plan().is_ok();
        let is_rollback = self.proposal.goal.verb == Verb::Rollback;
        let options = Command::Options.called(match self.proposal.goal.verb {
            Verb::Rollback => "another version",
            Verb::Delete | Verb::Retire => "soak, reason, pause",
            Verb::Prune => "how many to keep",
            _ => "reason, pause",
        });
        let is_stuck = !is_clear && !matches!(self.proposal.planning, Planning::Asked(_));
        let again = Command::Refresh.called("plan again").hinted_if(is_stuck);
        let more = Command::Move(keys::Motion::Down)
            .called("more")
            .ranked(2)
            .hinted_if(self.body.rows_below() > 0);
        match &self.stage {
            Stage::Network => vec![Command::Open.called("choose"), back],
            Stage::Impact if is_stuck && self.proposal.has_choices() => {
                vec![
                    Command::Open.called("see the choices"),
                    back,
                    options.hinted_if(false),
                    again,
                    more,
                ]
            }
            Stage::Impact => {
                vec![
                    next.hinted_if(is_clear),
                    back,
                    options.hinted_if(!is_stuck || is_rollback),
                    again,
                    more,
                ]
            }
            Stage::Choices => {
                let verb = match self.body.picked() {
                    Some(Choice::Caution(_)) => "accept",
                    Some(
                        Choice::WayOut(_)
                        | Choice::LeaveOut
                        | Choice::Alternative(..)
                        | Choice::Version(_),
                    ) => "choose",
                    Some(Choice::Goes(_)) => "tick",
                    _ => "change",
                };
                let next = match self.proposal.to_be_typed() {
                    Some(question) => Command::Open.called(question.prompt),
                    None => next.hinted_if(is_clear),
                };
                vec![Command::Mark.called(verb).ranked(0), next, back, again, more]
            }
            Stage::Editing(..) => {
                vec![Command::Open.called("keep"), Command::Back.called("discard")]
            }
            Stage::Plan => vec![next, back, options, more],
            Stage::Confirm(_) => {
                vec![Command::Open.called(self.proposal.goal.verb.to_string()), back, more]
            }
            Stage::Starting(_) => vec![Command::Back.called("call it off")],
        }
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Open => self.go_on(cx),
            Command::Back => self.go_back(cx),
            Command::Mark => {
                self.body.picked().cloned().into_iter().for_each(|it| self.change(it, cx))
            }
            Command::Options => self.turn_to(Stage::Choices),
            Command::Refresh => self.proposal.replan(cx),
            Command::Move(motion) => self.body.go(motion),
            _ => {}
        }
    }

    fn is_typing(&self) -> bool {
        matches!(self.stage, Stage::Editing(..) | Stage::Confirm(_))
    }

    fn field(&mut self) -> Option<&mut Field> {
        match &mut self.stage {
            Stage::Editing(_, field) | Stage::Confirm(Phrase { field, .. }) => Some(field),
            _ => None,
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn hear(&mut self, message: &Message, cx: &mut Context) {
        match (message, &self.stage) {
            (Message::Planned(ticket, reply), _) => {
                self.proposal.receive(*ticket, reply);
                if let Some(plan) = self.proposal.plan() {
                    self.diff = Diff::of(plan, self.diff.take(), cx);
                }
            }
            (Message::Compared(ticket, read), _) => {
                if let Some(diff) = self.diff.as_mut().filter(|diff| diff.ticket == *ticket) {
                    diff.read = Some(read.clone());
                }
            }
            (Message::RunBegan(ticket, run), Stage::Starting(awaited)) if ticket == awaited => {
                cx.close();
                cx.open(RunPane::new(run.id.clone()));
            }
            (Message::RunOver(ticket, Err(error)), Stage::Starting(awaited))
                if ticket == awaited =>
            {
                self.turn_to(Stage::Impact);
                self.refusal = Some(error.clone());
                self.proposal.replan(cx);
            }
            _ => {}
        }
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let inside = pane.popup(0).inside();
        let mut page = Page::new(inside);
        self.write(&mut page, store);
        page.trim();
        self.popup = pane.popup(page.height() + self.foot(inside));
        self.body.set(self.parts().0.area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        let is_production = self.proposal.plan().is_some_and(|plan| plan.changes_production());
        let border = if is_production { theme::BAD } else { theme::ACCENT };
        let (popup, title) = (self.popup, self.crumb());
        // Two corners, and a space on each side of the title and of the trail.
        let spare = usize::from(popup.area.width).saturating_sub(words::width(&title) + 6);
        canvas.popup(popup, border, &title, self.trail(spare));
        self.body.draw(canvas);
        let foot = self.parts().1.area;
        match &self.stage {
            Stage::Confirm(phrase) => phrase.draw(canvas, foot),
            Stage::Editing(choice, field) => {
                let prompt = match choice {
                    Choice::Addresses(question) => question.label,
                    Choice::Soak => "Soak for, such as 14d",
                    Choice::Keep => "Versions to keep",
                    _ => "Reason",
                };
                field.draw(canvas, foot.inner(Margin::new(2, 0)), &format!("{prompt}: "));
            }
            _ => {}
        }
    }
}
