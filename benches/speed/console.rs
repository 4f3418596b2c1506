//! The console in a terminal of 80x24.

use std::{
    io::{Read, Write},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};

use crate::measure::{cpu_time, peak_mib};

const PATIENCE: Duration = Duration::from_secs(60);
/// As fast as a person types.
const BETWEEN_KEYS: Duration = Duration::from_millis(70);

/// Dropping it ends it.
pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    output: Receiver<Vec<u8>>,
    keys: Box<dyn Write + Send>,
    parser: vt100::Parser,
    /// How many bytes it has sent so far.
    pub bytes: usize,
}

impl Console {
    pub fn start(command: CommandBuilder) -> Result<Self> {
        let pty = native_pty_system().openpty(PtySize::default())?;
        let (mut reader, keys) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 16_384];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Ok(Self {
            child: pty.slave.spawn_command(command)?,
            output,
            keys,
            parser: <_>::default(),
            bytes: 0,
        })
    }

    pub fn screen(&self) -> String {
        self.parser.screen().contents()
    }

    fn read(&mut self, deadline: Instant) -> Option<()> {
        let bytes =
            self.output.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()?;
        self.bytes += bytes.len();
        self.parser.process(&bytes);
        Some(())
    }

    pub fn until(&mut self, is_done: impl Fn(&str) -> bool) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !is_done(&self.screen()) {
            self.read(deadline)
                .with_context(|| format!("waited in vain on:\n{}", self.screen()))?;
        }
        Ok(())
    }

    pub fn rest(&mut self, time: Duration) {
        let deadline = Instant::now() + time;
        while self.read(deadline).is_some() {}
    }

    /// How long after a key the part of the screen that `look` picks is different.
    pub fn press<T: PartialEq>(&mut self, key: char, look: impl Fn(&str) -> T) -> Result<Duration> {
        self.rest(BETWEEN_KEYS);
        let (before, began) = (look(&self.screen()), Instant::now());
        write!(self.keys, "{key}")?;
        self.until(|screen| look(screen) != before)?;
        Ok(began.elapsed())
    }

    pub fn cpu_time(&self) -> Duration {
        self.child.process_id().and_then(cpu_time).unwrap_or_default()
    }

    pub fn peak_mib(&self) -> u64 {
        self.child.process_id().and_then(peak_mib).unwrap_or_default()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// The line that the cursor is on.
pub fn cursor(screen: &str) -> Option<usize> {
    screen.lines().position(|line| line.starts_with('›'))
}

/// What has been typed into the filter.
pub fn filter(screen: &str) -> Option<String> {
    let (_, typed) = screen.lines().nth(2)?.split_once('/')?;
    Some(typed.chars().take_while(char::is_ascii_graphic).collect())
}

pub fn report_keys(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100];
    let (count, median, most, worst) = (times.len(), at(50), at(95), at(100));
    println!(
        "  {what}: median {median:.1?}, 95% {most:.1?}, worst {worst:.1?} of {count} (target 16 ms)"
    );
}
