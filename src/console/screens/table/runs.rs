//! Every run in the state directory, newest first.

use ratatui::{style::Style, text::Span};

use super::Listing;
use crate::{
    console::{
        Chore,
        actions::{Focus, Target},
        screens::{describe, run_text},
        theme,
        view::View,
        widgets::{Heading, Page},
        world::{Health, World},
    },
    model::{Cell, RunId},
};

pub struct Runs;

impl Listing for Runs {
    type Item = RunId;
    type Key = RunId;

    const SORT: Option<usize> = None;

    fn title(&self) -> &'static str {
        View::Runs.title()
    }

    fn view(&self) -> Option<View> {
        Some(View::Runs)
    }

    fn needs(&self) -> Option<Chore> {
        Some(Chore::ListRuns)
    }

    fn headings(&self, _: &World) -> Vec<Heading> {
        vec![
            Heading::prose("What", 0),
            Heading::name("State", 0),
            Heading::name("Done", 0),
            Heading::name("Age", 1),
            Heading::name("By", 3),
            Heading::name("Run", 2),
        ]
    }

    fn revision(&self, world: &World) -> u64 {
        world.runs.revision
    }

    fn items(&self, world: &World) -> Vec<RunId> {
        world.runs.iter().map(|run| run.progress.id.clone()).collect()
    }

    fn key(id: &RunId) -> RunId {
        id.clone()
    }

    fn cell(&self, id: &RunId, column: usize, world: &World) -> Cell {
        let Some(run) = world.runs.get(id).map(|run| &run.progress) else { return Cell::Empty };
        match column {
            0 => Cell::text(run.plan.title()),
            1 => Cell::text(theme::run_state(run.state).1),
            2 => Cell::text(format_args!("{}/{}", run.steps_done(), run.plan.steps.len())),
            3 => Cell::time(run.started),
            4 => Cell::text(&run.by),
            _ => Cell::text(id),
        }
    }

    fn style(&self, id: &RunId, column: usize, world: &World) -> Style {
        let run = world.runs.get(id).filter(|_| column == 1);
        run.map_or(theme::PLAIN, |run| theme::run_state(run.progress.state).2)
    }

    fn target(_: &RunId) -> Option<Target> {
        None
    }

    fn focus(id: &RunId) -> Option<Focus> {
        Some(Focus::Run(id.clone()))
    }

    fn is_loading(&self, world: &World) -> bool {
        !world.chores.has_ended(&Chore::ListRuns)
    }

    fn notes(&self, world: &World) -> Vec<Span<'static>> {
        describe::notes(
            if self.is_loading(world) { Health::Loading } else { Health::Current },
            world.runs.gaps.len(),
        )
    }

    fn explain_emptiness(&self, world: &World, page: &mut Page) {
        match self.is_loading(world) {
            true => page.text("Loading the runs…", theme::ACCENT),
            false => page.text(
                "No runs yet. Every change is a run, with a journal and a backup.",
                theme::PLAIN,
            ),
        }
        describe::gaps(page, &world.runs.gaps);
    }

    fn preview(&self, id: &RunId, world: &World, page: &mut Page) {
        let Some(run) = world.runs.get(id) else { return };
        page.heading(run.progress.plan.title());
        run_text::facts(page, world, run);
        page.blank();
        run_text::summary(page, world, run);
    }
}
