//! Runs the real binary against a sandbox, and times it.

use std::{
    io::{Read, Write},
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};
use tempfile::TempDir;
use unmoor::sandbox::{Estate, Sandbox};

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
        let mut variables = sandbox.environment(dir.path())?;
        variables.push(("HOME".into(), dir.path().display().to_string()));
        variables.push(("TERM".into(), "xterm-256color".into()));
        Ok(Self { sandbox, variables, dir })
    }

    /// How long a command takes, and how many requests it makes.
    pub fn command(&self, words: &[&str]) -> Result<(Duration, usize)> {
        let (before, began) = (self.sandbox.requests().len(), Instant::now());
        let output = Command::new(BINARY).args(words).env_clear().envs(self.variables.clone()).output()?;
        let took = began.elapsed();
        ensure!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok((took, self.sandbox.requests().len() - before))
    }

    /// How long after its start the console first shows this text, at 80x24.
    pub fn console_shows(&self, words: &[&str], text: &str) -> Result<Duration> {
        Ok(self.console_takes(words, text)?.0)
    }

    /// The same, with its peak memory by then in KiB, or 0 where there is no `/proc` to say.
    pub fn console_takes(&self, words: &[&str], text: &str) -> Result<(Duration, u64)> {
        let began = Instant::now();
        let mut console = self.console(words)?;
        console.until(|screen| screen.contains(text))?;
        Ok((began.elapsed(), console.peak_mib().unwrap_or_default() * 1024))
    }

    pub fn console(&self, words: &[&str]) -> Result<Console> {
        let pty = native_pty_system().openpty(PtySize::default())?;
        let mut command = CommandBuilder::new(BINARY);
        command.args(words);
        command.env_clear();
        self.variables.iter().for_each(|(name, value)| command.env(name, value));
        let (reader, writer) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
        Ok(Console { child: pty.slave.spawn_command(command)?, reader, writer, parser: <_>::default() })
    }
}

/// The console on a terminal of 80x24. Dropping it ends it.
pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    reader: Box<dyn Read + Send>,
    writer: Box<dyn Write + Send>,
    parser: vt100::Parser,
}

impl Console {
    pub fn until(&mut self, is_done: impl Fn(&str) -> bool) -> Result<()> {
        let mut buffer = [0; 16_384];
        while !is_done(&self.parser.screen().contents()) {
            match self.reader.read(&mut buffer)? {
                0 => bail!("the console ended on:\n{}", self.parser.screen().contents()),
                length => self.parser.process(&buffer[..length]),
            }
        }
        Ok(())
    }

    /// How long after a key the screen changes.
    pub fn press(&mut self, key: char) -> Result<Duration> {
        let (before, began) = (self.parser.screen().contents(), Instant::now());
        write!(self.writer, "{key}")?;
        self.until(|screen| screen != before)?;
        Ok(began.elapsed())
    }

    /// Its peak resident memory, where the system says.
    pub fn peak_mib(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.process_id()?)).ok()?;
        let kib: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
        Some(kib / 1024)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// The median of five runs.
pub fn median<T: Ord>(mut measure: impl FnMut() -> Result<T>) -> Result<T> {
    let mut results = (0..5).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    results.sort();
    Ok(results.swap_remove(2))
}
