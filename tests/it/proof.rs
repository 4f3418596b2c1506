//! The promises in `docs/runs.md`, tried over every workflow and over generated input.

pub mod baseline;
mod exposure;
mod files;
mod formats;
mod fuzzing;
mod handing_over;
mod matrix;
pub mod mishap;
pub mod misreads;
mod planning;
mod replies;
pub mod snapshot;
pub mod trial;
pub mod workflows;

use std::{
    fmt::Display,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

/// Narrows a generated test to the cases whose description contains its value, or a part between `|`.
const ONLY: &str = "UNMOOR_TEST_ONLY";

pub fn is_chosen(case: &impl Display) -> bool {
    std::env::var(ONLY)
        .map_or(true, |only| only.split('|').any(|words| case.to_string().contains(words)))
}

/// The workflows that a chosen cell may be of. A part with a colon begins with its workflow's name.
fn chosen_workflows() -> Vec<workflows::Workflow> {
    let only = std::env::var(ONLY).unwrap_or_default();
    let may_match = |workflow: &workflows::Workflow| {
        only.split('|').any(|words| {
            words.split_once(':').is_none_or(|(name, _)| workflow.to_string().ends_with(name))
        })
    };
    workflows::all().into_iter().filter(may_match).collect()
}

/// About one case in N, where this variable gives N. Without it, all of them.
fn share<C: Display>(cases: Vec<C>) -> Vec<C> {
    smaller_share(cases, 1)
}

/// As [`share`], and that many times fewer, for a test with very many cases.
fn smaller_share<C: Display>(mut cases: Vec<C>, times: u64) -> Vec<C> {
    if let Ok(one_in) = std::env::var("UNMOOR_TEST_SHARE") {
        let one_in = one_in.parse::<u64>().unwrap() * times;
        // By name, so that a journal with one event more does not shift the whole choice.
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        cases.retain(|case| hasher.hash_one(case.to_string()).is_multiple_of(one_in));
    }
    cases
}

/// Tries every case, several at a time, and then names all that failed.
pub fn try_each<C: Display + Sync, T: Send>(
    cases: &[C],
    attempt: impl Fn(&C) -> T + Sync,
) -> Vec<T> {
    assert!(!cases.is_empty(), "there is no case to try");
    let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let at = next.fetch_add(1, Ordering::Relaxed)
            && let Some(case) = cases.get(at)
        {
            let outcome = catch_unwind(AssertUnwindSafe(|| attempt(case)));
            outcomes
                .lock()
                .unwrap()
                .push((at, outcome.inspect_err(|_| eprintln!("^ in {case}")).ok()));
        }
    };
    // A case spends about half of its time waiting.
    let workers = 2 * std::thread::available_parallelism().unwrap().get();
    std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));

    let mut outcomes = outcomes.into_inner().unwrap();
    outcomes.sort_by_key(|(at, _)| *at);
    let failed = outcomes.iter().filter(|(_, outcome)| outcome.is_none());
    let failed: Vec<_> = failed.map(|(at, _)| cases[*at].to_string()).collect();
    assert!(
        failed.is_empty(),
        "{} of {} failed; {ONLY} picks one: {failed:#?}",
        failed.len(),
        cases.len()
    );
    outcomes.into_iter().filter_map(|(_, outcome)| outcome).collect()
}

/// Every file under a folder.
pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

pub fn copy_folder(from: &Path, to: &Path) {
    for file in files_under(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::write(copy, std::fs::read(&file).unwrap()).unwrap();
    }
}

fn replace_in_plans(dir: &Path, old: &str, new: &str) {
    for plan in files_under(dir).iter().filter(|file| file.ends_with("plan.json")) {
        std::fs::write(plan, std::fs::read_to_string(plan).unwrap().replace(old, new)).unwrap();
    }
}

/// Prints a count past the capture of a test's output.
fn announce(count: impl Display) {
    use std::io::Write;
    std::io::stderr().write_all(format!("{count}\n").as_bytes()).unwrap();
}
