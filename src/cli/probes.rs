//! What `doctor --deep` prints, and its report.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::Text;
use crate::model::{Error, FORMAT, Probe, Verdict, text};

/// A file that was opened before the probes, so that a wrong path wastes none.
pub struct Report {
    path: PathBuf,
    file: File,
}

fn unwritable(path: &Path, why: &std::io::Error) -> Error {
    Error::failed(format!("cannot write {}: {why}; name another file", path.display()))
}

impl Report {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let file = File::options().append(true).create(true).open(&path);
        Ok(Self { file: file.map_err(|why| unwritable(&path, &why))?, path })
    }

    pub fn save(mut self, probes: &[Probe]) -> Result<(), Error> {
        let version = env!("CARGO_PKG_VERSION");
        let document = json!({ "format": FORMAT, "unmoor": version, "probes": probes });
        // A pipe has nothing to cut.
        self.file.set_len(0).ok();
        writeln!(self.file, "{document:#}").map_err(|why| unwritable(&self.path, &why))?;
        let path = self.path.display();
        Text::of(format_args!("Wrote {path}. It holds no name, id, hostname or secret.")).warn();
        Ok(())
    }
}

fn label(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::AsAssumed => "as assumed",
        Verdict::Different => "different",
        Verdict::CouldNotTell => "could not tell",
    }
}

pub fn describe(probes: &[Probe], out: &mut Text) {
    for of_source in probes.chunk_by(|a, b| a.source == b.source) {
        let Some(first) = of_source.first() else { continue };
        out.table(
            &format!("{}, in depth", first.source),
            of_source.iter().flat_map(rows).collect(),
        );
    }
    let count = |verdict| {
        let count = probes.iter().filter(|probe| probe.verdict == verdict).count();
        format!("{count} {}", label(verdict))
    };
    out.line("");
    out.line(text::list(
        [Verdict::AsAssumed, Verdict::Different, Verdict::CouldNotTell].map(count),
    ));
}

fn rows(probe: &Probe) -> Vec<Vec<String>> {
    let seen = probe.seen.keys().copied().collect::<Vec<_>>().join("; ");
    let line = match probe.needs {
        Some(needs) => format!("{}: needs {needs}", probe.subject),
        None if seen.is_empty() => probe.subject.into(),
        None => format!("{}: {seen}", probe.subject),
    };
    let affects = probe.affects.map(|affects| format!("This affects {affects}."));
    let fault = probe.fault.clone().filter(|_| probe.verdict != Verdict::AsAssumed);
    let details = affects.into_iter().chain(fault).map(|it| vec![String::new(), format!("  {it}")]);
    [vec![label(probe.verdict).into(), line]].into_iter().chain(details).collect()
}
