//! One run as it happens: its steps, the one under the cursor or the outcome, and the log.

use ratatui::text::Span;

use super::{reader::Reader, run_text};
use crate::{
    app::App,
    console::{
        Chore,
        actions::Focus,
        keys::{Command, Motion, Offer},
        screen::{Context, Screen},
        theme,
        widgets::{Canvas, Heading, Page, Room, Scroll, Sheet},
        world::{Run, World},
    },
    model::{RunId, RunState, StepId, StepState, text},
};

pub struct RunPane {
    id: RunId,
    steps: Sheet<StepId>,
    main: Room,
    /// The other panes, each with its title.
    panes: Vec<(Room, &'static str, Sheet)>,
}

impl RunPane {
    pub fn new(id: RunId) -> Self {
        Self { id, steps: Sheet::default(), main: Room::default(), panes: Vec::new() }
    }

    /// For the clipboard, since the screen wraps a long command and may lack room for the last.
    fn hand_over(&self, world: &World) -> String {
        let lines =
            world.runs.get(&self.id).map(|run| App::hand_over(&run.progress)).unwrap_or_default();
        lines.iter().map(|line| text::clean(line)).collect::<Vec<_>>().join("\n")
    }

    fn lay_out_steps(&mut self, world: &World, run: &Run) {
        let unreachable = run_text::unreachable(&run.progress);
        let rows = run.progress.steps().zip(1..).map(|((step, progress), number)| {
            let look = run_text::look(progress, unreachable.contains(&step.id));
            let is_faded = unreachable.contains(&step.id);
            let cells = vec![
                Span::styled(format!("{} {number}", look.symbol), look.style),
                Span::styled(
                    step.summary.clone(),
                    if is_faded { theme::QUIET } else { theme::PLAIN },
                ),
                // A summary may be cut where it names the network.
                Span::styled(if step.production { "prod" } else { "" }, theme::WARN),
                Span::styled(look.status, look.style),
                Span::styled(
                    run_text::elapsed(progress.started, progress.ended, world.now),
                    theme::QUIET,
                ),
            ];
            (Some(step.id.clone()), cells)
        });
        let mut page = Page::new(self.main.inside());
        page.table(&[Heading::name("", 0); 5], rows.collect());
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

    fn write_step(&self, page: &mut Page, world: &World, run: &Run) {
        if let Some((step, progress)) = self.steps.picked().and_then(|id| run.progress.step(id)) {
            page.text(&step.summary, theme::STRONG);
            run_text::step(page, world, step, progress);
        }
    }

    fn add_log(&mut self, room: Room, run: &Run) {
        let mut page = Page::new(room.inside());
        run_text::log(&mut page, &run.progress, room.inside().height.into());
        let mut sheet = Sheet::of(room.inside(), page);
        sheet.go(Motion::Bottom);
        self.panes.extend((!room.inside().is_empty()).then_some((room, "Log, in UTC", sheet)));
    }
}

fn write_all(page: &mut Page, world: &World, run: &Run) {
    run_text::facts(page, world, run);
    run_text::summary(page, world, run);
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

    fn needs(&self) -> Option<Chore> {
        Some(Chore::ListRuns)
    }

    fn focus(&self, _: &World) -> Option<Focus> {
        Some(Focus::Run(self.id.clone()))
    }

    fn offers(&self, world: &World) -> Vec<Offer> {
        let mut offers = vec![Command::Open.called("full report").ranked(7)];
        if !self.hand_over(world).is_empty() {
            offers.push(Command::Copy.called("copy for Terraform").ranked(5));
        }
        offers
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        if command == Command::Copy {
            let lines = self.hand_over(cx.world);
            return cx.copy("the lines for Terraform", lines);
        }
        let id = self.id.clone();
        cx.open(Reader::new("Report", self.needs(), move |page, world| {
            let Some(run) = world.runs.get(&id) else { return };
            let unreachable = run_text::unreachable(&run.progress);
            write_all(page, world, run);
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
        }));
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.steps
    }

    fn lay_out(&mut self, world: &World, room: Room) {
        self.panes.clear();
        let Some(run) = world.runs.get(&self.id) else { return self.main = room };
        let (count, height) = (run.progress.plan.steps.len(), usize::from(room.area.height));
        let (main, rest) = room.split((count + 2).min(height / 2));
        if let (log, Some(side)) = rest.with_side() {
            self.main = main;
            self.lay_out_steps(world, run);
            self.add_log(log, run);
            let (above, below) = side.split(7);
            let (mut step, mut all) = (Page::new(above.inside()), Page::new(below.inside()));
            self.write_step(&mut step, world, run);
            write_all(&mut all, world, run);
            self.panes.push((above, "Step", Sheet::of(above.inside(), step)));
            return self.panes.push((below, "Summary", Sheet::of(below.inside(), all)));
        }
        let is_running = run.progress.state == RunState::Running;
        let mut page = Page::new(room.inside());
        if !is_running {
            run_text::summary(&mut page, world, run);
        }
        let wanted = page.height().min(height * 2 / 3).max(3) + 1;
        let (main, rest) = room.split((count + 1).min(height.saturating_sub(wanted)));
        self.main = main;
        self.lay_out_steps(world, run);
        if is_running {
            self.write_step(&mut page, world, run);
        }
        let (middle, log) = rest.split(page.height().max(3) + 1);
        self.panes.push((
            middle,
            if is_running { "Step" } else { "Summary" },
            Sheet::of(middle.inside(), page),
        ));
        self.add_log(log, run);
    }

    fn draw(&self, world: &World, canvas: &mut Canvas, room: Room) {
        let Some(run) = world.runs.get(&self.id) else {
            canvas.pane(room, vec!["This run's folder is gone".into()], Vec::new());
            return;
        };
        let (symbol, state, style) = theme::run_state(run.progress.state);
        let elapsed = run_text::elapsed(run.progress.started, run.progress.ended, world.now);
        let notes = vec![
            Span::styled(format!("{symbol} {state}"), style.patch(theme::STRONG)),
            format!(" · {} · {elapsed}", run.position()).into(),
        ];
        let title = crate::console::widgets::words::sentence(run.progress.plan.title());
        canvas.pane(self.main, vec![Span::styled(title, theme::TITLE)], notes);
        self.steps.draw(canvas);
        for (room, title, sheet) in &self.panes {
            canvas.pane(*room, vec![Span::styled(*title, theme::TITLE)], Vec::new());
            sheet.draw(canvas);
        }
    }
}
