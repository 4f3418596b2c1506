//! A sandbox, and the real binary set up to talk to it and to nothing else.

use std::{
    fmt,
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;
use unmoor::{
    app::{App, Environment, Flags},
    sandbox::{Estate, Recorded, Sandbox},
};

pub struct Rig {
    pub sandbox: Sandbox,
    /// All that the product sees of an environment.
    pub variables: Vec<(String, String)>,
    /// Set where a test makes the sandbox say something that no spec foresees.
    #[cfg_attr(not(check_specs), allow(dead_code))]
    pub replies_beyond_spec: bool,
    dir: TempDir,
}

impl Rig {
    pub fn with(arrange: impl FnOnce(&mut Estate)) -> Self {
        Self::on(Sandbox::with(arrange).unwrap())
    }

    pub fn on(sandbox: Sandbox) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut rig = Self {
            variables: sandbox.environment(dir.path()).unwrap(),
            replies_beyond_spec: false,
            sandbox,
            dir,
        };
        rig.set("HOME", rig.path("home").display());
        rig.set("UNMOOR_STATE_DIR", rig.path("state").display());
        rig.set("UNMOOR_TIME_SCALE", "0.02");
        rig.set("USER", "operator");
        rig
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.unset(name);
        self.variables.push((name.into(), value.to_string()));
    }

    pub fn unset(&mut self, name: &str) {
        self.variables.retain(|(other, _)| other != name);
    }

    /// Commands run in this folder, so they can name its files plainly.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Makes these lines the only profile.
    pub fn profile(&mut self, lines: &str) {
        self.write("config.toml", format!("[profiles.test]\n{lines}\n"));
        self.set("UNMOOR_CONFIG", self.path("config.toml").display());
    }

    pub fn app(&self, flags: Flags) -> App {
        App::open(flags, Environment::isolated(self.variables.clone())).unwrap()
    }

    /// `unmoor` with the words of a shell-quoted line, and no terminal.
    pub fn command(&self, line: &str) -> Command {
        self.through(Command::new(env!("CARGO_BIN_EXE_unmoor")), line)
    }

    /// As [`Self::command`], for a command that ends by starting `unmoor`.
    pub fn through(&self, mut command: Command, line: &str) -> Command {
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.dir.path())
            .env_clear()
            .envs(self.variables.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(self.spawn(line))
    }

    /// The writes so far as `METHOD PATH`.
    pub fn writes(&self) -> Vec<String> {
        self.sandbox
            .writes()
            .iter()
            .map(|write| format!("{} {}", write.method, write.path))
            .collect()
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        assert_eq!(self.writes(), [""; 0]);
    }

    /// Blocks until the vendor has had this many such requests.
    pub fn wait_for(&self, count: usize, method: &str, path: &str) {
        let is_it = |seen: &&Recorded| seen.is(method, path);
        self.sandbox.wait_for(|seen| seen.iter().filter(is_it).count() >= count).unwrap();
    }

    /// The id and the state of the newest run.
    pub fn last_run(&self) -> (String, String) {
        let runs = self.run("runs --json").exits(0).json();
        ["id", "state"].map(|member| runs["runs"][0][member].as_str().unwrap().to_owned()).into()
    }

    pub fn resume(&self, flags: &str) -> Ran {
        self.run(&format!("resume {} {flags}", self.last_run().0))
    }
}

#[track_caller]
pub fn eventually(mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(child: &Child, name: &str) {
    let sent = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status();
    assert!(sent.unwrap().success());
}

/// How a command ended.
#[must_use]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.to_string().contains(words), "no `{words}` in:\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(&self, words: &str) -> &Self {
        assert!(!self.to_string().contains(words), "`{words}` in:\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|why| panic!("{why} in:\n{self}"))
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.stdout, self.stderr)
    }
}

/// One member of each object in a JSON list.
pub fn each<'a>(list: &'a Value, member: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[member].as_str().unwrap()).collect()
}
