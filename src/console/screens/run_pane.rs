//! One run as it happens: its steps, the one under the cursor or the outcome, and the log.

use ratatui::text::Span;

use super::{reader::Reader, run_steps, run_text};
use crate::{
    app::App,
    console::{
        Fetch,
        focus::Focus,
        keys::{Command, Motion, Offer},
        screen::{Context, Screen},
        store::{Run, Store},
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView},
    },
    model::{RunId, RunState, StepId, StepState, text},
};

pub struct RunPane {
    id: RunId,
    steps: ScrollView<StepId>,
    main: Pane,
    /// The other panes, each with its title.
    panes: Vec<(Pane, &'static str, ScrollView)>,
}

impl RunPane {
    pub fn new(id: RunId) -> Self {
        Self { id, steps: ScrollView::default(), main: Pane::default(), panes: Vec::new() }
    }

    /// The Terraform follow-up, for the clipboard: the screen wraps long commands and may cut off
    /// the last.
    fn hand_over(&self, store: &Store) -> String {
        let lines =
            store.runs.get(&self.id).map(|run| App::hand_over(&run.progress)).unwrap_or_default();
        lines.iter().map(|line| text::clean(line)).collect::<Vec<_>>().join("\n")
    }

    fn lay_out_steps(&mut self, run: &Run, page: Page<StepId>) {
        self.steps.set(self.main.inside(), page);

        // Follows whatever most needs watching, until the operator moves.
        let urgency = |state: &StepState| match state {
            StepState::Stopped(cause, _) if !cause.is_pause() => 0,
            StepState::Working | StepState::Waiting(_) => 1,
            StepState::Stopped(..) => 2,
            StepState::Pending => 3,
            StepState::Done(_) => 4,
        };
        let watched = run.progress.steps().min_by_key(|(_, progress)| urgency(&progress.state));
        match watched.filter(|_| !self.steps.is_touched) {
            Some(_) if run.progress.state == RunState::Done => self.steps.select_last(),
            Some((step, _)) => self.steps.select(&step.id),
            None => {}
        }
    }

    fn write_step(&self, page: &mut Page, store: &Store, run: &Run) {
        if let Some((step, progress)) = self.steps.picked().and_then(|id| run.progress.step(id)) {
            page.text(&step.summary, theme::STRONG);
            run_text::step(page, store, step, progress);
        }
    }

    fn add_log(&mut self, pane: Pane, run: &Run) {
        let mut page = Page::new(pane.inside());
        run_text::log(&mut page, &run.progress, pane.inside().height.into());
        let mut body = ScrollView::of(pane.inside(), page);
        body.go(Motion::Bottom);
        self.panes.extend((!pane.inside().is_empty()).then_some((pane, "Log, in UTC", body)));
    }
}

fn write_all(page: &mut Page, store: &Store, run: &Run) {
    run_text::facts(page, store, run);
    run_text::summary(page, store, run);
    for rollback in run.progress.plan.rollbacks.iter().filter(|it| it.to.is_some()) {
        if let Some(change) = rollback.taken_back() {
            page.field("Takes back", change, theme::PLAIN);
        }
        page.field("Hostnames", rollback.affected(), theme::PLAIN);
    }
    page.heading("Targets");
    run.progress.plan.targets.iter().for_each(|target| page.text(target, theme::PLAIN));
}

impl Screen for RunPane {
    fn crumb(&self) -> String {
        format!("Run {}", self.id)
    }

    fn is_same_as(&self, other: &dyn Screen) -> bool {
        self.crumb() == other.crumb()
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::ListRuns)
    }

    fn focus(&self, _: &Store) -> Option<Focus> {
        Some(Focus::Run(self.id.clone()))
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        let mut offers = vec![Command::Open.called("full report").ranked(7)];
        if !self.hand_over(store).is_empty() {
            offers.push(Command::Copy.called("copy for Terraform").ranked(5));
        }
        offers
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        if command == Command::Copy {
            let lines = self.hand_over(cx.store);
            return cx.copy("the lines for Terraform", lines);
        }
        let id = self.id.clone();
        cx.open(
            Reader::new("Report", self.needs(), move |page, store| {
                let Some(run) = store.runs.get(&id) else { return };
                let unreachable = run_text::unreachable(&run.progress);
                write_all(page, store, run);
                page.heading("Steps");
                for ((step, progress), number) in run.progress.steps().zip(1..) {
                    let status = run_text::look(progress, unreachable.contains(&step.id)).status;
                    page.item(
                        format!("{number:>2}  "),
                        format!("{}: {status}", step.summary),
                        theme::PLAIN,
                    );
                }
                page.heading("Log, in UTC");
                run_text::log(page, &run.progress, usize::MAX);
            })
            .reporting(self.id.clone()),
        );
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.steps
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        self.panes.clear();
        let Some(run) = store.runs.get(&self.id) else { return self.main = pane };
        let mut steps = Page::new(pane.inside());
        run_steps::write(&mut steps, store, &run.progress);
        let (count, height) = (steps.height(), usize::from(pane.area.height));
        let (main, rest) = pane.split((count + 2).min(height / 2));
        if let (log, Some(side)) = rest.with_side() {
            self.main = main;
            self.lay_out_steps(run, steps);
            self.add_log(log, run);
            let (above, below) = side.split(7);
            let (mut step, mut all) = (Page::new(above.inside()), Page::new(below.inside()));
            self.write_step(&mut step, store, run);
            write_all(&mut all, store, run);
            self.panes.push((above, "Step", ScrollView::of(above.inside(), step)));
            return self.panes.push((below, "Summary", ScrollView::of(below.inside(), all)));
        }
        let is_running = run.progress.state == RunState::Running;
        let mut page = Page::new(pane.inside());
        if !is_running {
            run_text::summary(&mut page, store, run);
        }
        let wanted = page.height().min(height * 2 / 3).max(3) + 1;
        let (main, rest) = pane.split((count + 1).min(height.saturating_sub(wanted)));
        self.main = main;
        self.lay_out_steps(run, steps);
        if is_running {
            self.write_step(&mut page, store, run);
        }
        let (middle, log) = rest.split(page.height().max(3) + 1);
        self.panes.push((
            middle,
            if is_running { "Step" } else { "Summary" },
            ScrollView::of(middle.inside(), page),
        ));
        self.add_log(log, run);
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let Some(run) = store.runs.get(&self.id) else {
            canvas.pane(pane, vec!["This run's folder is gone".into()], Vec::new());
            return;
        };
        let (symbol, state, style) = theme::run_standing(&run.progress, store.now);
        let elapsed = run_text::elapsed(run.progress.started, run.progress.ended, store.now);
        let estimate = run.progress.estimate(store.now);
        let time = match estimate.filter(|_| run.progress.state == RunState::Running) {
            Some(estimate) if pane.is_wide => format!("{elapsed} · {estimate} left"),
            Some(estimate) => format!("{estimate} left"),
            None => elapsed,
        };
        let notes = vec![
            Span::styled(format!("{symbol} {state}"), style.patch(theme::STRONG)),
            format!(" · {} · {time}", run.progress.position()).into(),
        ];
        let title = crate::console::widgets::words::sentence(run.progress.plan.title());
        canvas.pane(self.main, vec![Span::styled(title, theme::TITLE)], notes);
        self.steps.draw(canvas);
        for (pane, title, body) in &self.panes {
            canvas.pane(*pane, vec![Span::styled(*title, theme::TITLE)], Vec::new());
            body.draw(canvas);
        }
    }
}
