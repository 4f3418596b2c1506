//! Runs the real binary against a sandbox, and times it.

use std::{
    fmt,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use portable_pty::CommandBuilder;
use tempfile::TempDir;
use unmoor::sandbox::{Estate, Sandbox};

use crate::console::Console;

const BINARY: &str = env!("CARGO_BIN_EXE_unmoor");

pub struct Bench {
    pub sandbox: Sandbox,
    pub variables: Vec<(String, String)>,
    pub dir: TempDir,
}

impl Bench {
    pub fn new(estate: Estate, latency: Duration) -> Result<Self> {
        let (sandbox, dir) = (Sandbox::start(estate)?, tempfile::tempdir()?);
        sandbox.set_latency(latency);
        lower_the_sandbox()?;
        let mut variables = sandbox.environment(dir.path())?;
        variables.push(("HOME".into(), dir.path().display().to_string()));
        variables.push(("UNMOOR_STATE_DIR".into(), dir.path().join("state").display().to_string()));
        variables.push(("TERM".into(), "xterm-256color".into()));
        Ok(Self { sandbox, variables, dir })
    }

    pub fn clear_cache(&self) -> Result<()> {
        let cache = self.dir.path().join("state/cache");
        if cache.exists() {
            std::fs::remove_dir_all(cache)?;
        }
        Ok(())
    }

    pub fn cost(&self, words: &[&str]) -> Result<Cost> {
        let (before, began) = (self.sandbox.requests().len(), Instant::now());
        let mut command = Command::new(BINARY);
        command
            .args(words)
            .env_clear()
            .envs(self.variables.clone())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let (mut child, mut mib, mut cpu) = (command.spawn()?, 0, Duration::ZERO);
        while child.try_wait()?.is_none() {
            mib = peak_mib(child.id()).unwrap_or(mib);
            cpu = cpu_time(child.id()).unwrap_or(cpu);
            std::thread::sleep(Duration::from_millis(2));
        }
        let took = began.elapsed();
        ensure!(child.wait()?.success(), "{words:?} failed");
        Ok(Cost { took, cpu, requests: self.sandbox.requests().len() - before, mib })
    }

    /// How long after its start the console first shows this text, at 80x24.
    pub fn console_shows(&self, words: &[&str], text: &str) -> Result<Duration> {
        Ok(self.console_takes(words, text)?.0)
    }

    /// The same, with its peak memory by then in MiB.
    pub fn console_takes(&self, words: &[&str], text: &str) -> Result<(Duration, u64)> {
        let began = Instant::now();
        let mut console = self.console(words)?;
        console.until(|screen| screen.contains(text))?;
        Ok((began.elapsed(), console.peak_mib()))
    }

    pub fn console(&self, words: &[&str]) -> Result<Console> {
        let mut command = CommandBuilder::new(BINARY);
        command.args(words);
        command.env_clear();
        self.variables.iter().for_each(|(name, value)| command.env(name, value));
        Console::start(command)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    took: Duration,
    cpu: Duration,
    requests: usize,
    mib: u64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.2?} ({:.2?} of CPU), {} requests, {} MiB",
            self.took, self.cpu, self.requests, self.mib
        )
    }
}

/// A process's peak resident memory, where there is a `/proc` to say.
pub fn peak_mib(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib / 1024)
}

/// Its own time on a core, which leaves out the sandbox's.
pub fn cpu_time(process: u32) -> Option<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(Duration::from_millis(10 * ticks.map(|it| it.parse::<u64>().ok()).sum::<Option<u64>>()?))
}

/// A vendor does not run on the operator's cores, so the sandbox gives way to the product.
fn lower_the_sandbox() -> Result<()> {
    for thread in std::fs::read_dir("/proc/self/task").into_iter().flatten() {
        let thread = thread?;
        if std::fs::read_to_string(thread.path().join("comm"))
            .is_ok_and(|name| name.trim() == "sandbox")
        {
            Command::new("renice").args(["-n", "19", "-p"]).arg(thread.file_name()).output()?;
        }
    }
    Ok(())
}

/// The median of five runs.
pub fn median<T: Ord>(mut measure: impl FnMut() -> Result<T>) -> Result<T> {
    let mut results = (0..5).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    results.sort();
    Ok(results.swap_remove(2))
}
