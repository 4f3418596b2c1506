//! Every run in the state directory, newest first.

use ratatui::{style::Style, text::Span};

use super::Listing;
use crate::{
    console::{
        Fetch,
        focus::{Focus, Target},
        screens::{describe, run_text},
        store::{Health, Store},
        theme,
        view::View,
        widgets::{Heading, Page},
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

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::ListRuns)
    }

    fn headings(&self, _: &Store) -> Vec<Heading> {
        vec![
            Heading::prose("What", 0),
            Heading::name("State", 0),
            Heading::name("Done", 0),
            Heading::name("Age", 1),
            Heading::name("By", 3),
            Heading::name("Run", 2),
        ]
    }

    fn revision(&self, store: &Store) -> u64 {
        store.runs.revision
    }

    fn items(&self, store: &Store) -> Vec<RunId> {
        store.runs.iter().map(|run| run.progress.id.clone()).collect()
    }

    fn key(id: &RunId) -> RunId {
        id.clone()
    }

    fn cell(&self, id: &RunId, column: usize, store: &Store) -> Cell {
        let Some(run) = store.runs.get(id).map(|run| &run.progress) else { return Cell::Empty };
        match column {
            0 => Cell::text(run.plan.title()),
            1 => Cell::text(theme::run_standing(run, store.now).1),
            2 => Cell::text(format_args!("{}/{}", run.steps_done(), run.plan.steps.len())),
            3 => Cell::time(run.started),
            4 => Cell::text(&run.by),
            _ => Cell::text(id),
        }
    }

    fn style(&self, id: &RunId, column: usize, store: &Store) -> Style {
        let run = store.runs.get(id).filter(|_| column == 1);
        run.map_or(theme::PLAIN, |run| theme::run_standing(&run.progress, store.now).2)
    }

    fn target(_: &RunId) -> Option<Target> {
        None
    }

    fn focus(id: &RunId) -> Option<Focus> {
        Some(Focus::Run(id.clone()))
    }

    fn is_loading(&self, store: &Store) -> bool {
        !store.fetches.has_ended(&Fetch::ListRuns)
    }

    fn notes(&self, store: &Store) -> Vec<Span<'static>> {
        describe::notes(
            if self.is_loading(store) { Health::Loading } else { Health::Current },
            store.runs.gaps.len(),
        )
    }

    fn explain_emptiness(&self, store: &Store, page: &mut Page) {
        match self.is_loading(store) {
            true => page.text("Loading the runs…", theme::ACCENT),
            false => page.text(
                "No runs yet. Every change is a run, with a journal and a backup.",
                theme::PLAIN,
            ),
        }
        describe::gaps(page, &store.runs.gaps);
    }

    fn preview(&self, id: &RunId, store: &Store, page: &mut Page) {
        let Some(run) = store.runs.get(id) else { return };
        page.heading(run.progress.plan.title());
        run_text::facts(page, store, run);
        page.blank();
        run_text::summary(page, store, run);
    }
}
