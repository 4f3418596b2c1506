//! The real binary in a real terminal.

use std::{
    io::{Read, Write},
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver},
    },
    time::Duration,
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use tokio::signal::unix::{SignalKind, signal};
use unmoor::{
    console::{self, Launch},
    model::Error,
    sandbox::{Estate, Fault, Network::*},
};

use crate::{
    background::Detached,
    gardener::connecting::{accept_only, set_plugin},
    harness::Rig,
};

const PATIENCE: Duration = Duration::from_secs(60);
const CTRL_D: &str = "\x04";

struct Process(Box<dyn Child + Send + Sync>);

struct Terminal {
    child: Process,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    is_listening: Arc<AtomicBool>,
    parser: vt100::Parser,
    /// All that it has written.
    written: Vec<u8>,
    /// The line discipline before the program began.
    cooked: String,
}

impl Terminal {
    fn open(rig: &Rig) -> Self {
        Self::running(rig, CommandBuilder::new(env!("CARGO_BIN_EXE_unmoor")))
    }

    fn running(rig: &Rig, mut command: CommandBuilder) -> Self {
        let pty = native_pty_system()
            .openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() })
            .unwrap();
        let cooked = format!("{:?}", pty.master.get_termios().unwrap());
        command.env_clear();
        command.env("TERM", "xterm");
        command.cwd(rig.path(""));
        rig.variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = Process(pty.slave.spawn_command(command).unwrap());
        let is_listening = Arc::new(AtomicBool::new(true));
        let listens = is_listening.clone();
        let (mut reader, (sender, output)) =
            (pty.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while listens.load(Ordering::Relaxed)
                && let Ok(count @ 1..) = reader.read(&mut bytes)
            {
                sender.send(bytes[..count].to_vec()).ok();
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        Self {
            child,
            master: pty.master,
            keyboard,
            output,
            is_listening,
            parser: vt100::Parser::default(),
            written: Vec::new(),
            cooked,
        }
    }

    #[track_caller]
    fn sees(&mut self, words: &str) -> &mut Self {
        let began = std::time::Instant::now();
        while !self.parser.screen().contents().contains(words) {
            match self.output.recv_timeout(PATIENCE.saturating_sub(began.elapsed())) {
                Ok(bytes) => self.take(&bytes),
                Err(_) => panic!("no `{words}` in:\n{}", self.parser.screen().contents()),
            }
        }
        self
    }

    fn take(&mut self, bytes: &[u8]) {
        self.parser.process(bytes);
        self.written.extend(bytes);
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Closes every handle on the terminal, as sshd does when the connection is lost.
    fn hangs_up(mut self) {
        self.is_listening.store(false, Ordering::Relaxed);
        // The reader lets go at its next output, which a resize brings about.
        self.master.resize(PtySize { rows: 25, cols: 80, ..PtySize::default() }).unwrap();
        while self.output.recv_timeout(PATIENCE).is_ok() {}
        drop((self.keyboard, self.master));
        self.child.0.wait().unwrap();
    }

    fn gets(&mut self, signal: &str) -> &mut Self {
        let kill = format!("kill -{signal} {}", self.child.0.process_id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self
    }

    /// From the first screen to the confirmation, by what the hints say.
    fn plans_a_delete(&mut self) -> &mut Self {
        self.sees("orphaned-activation").sees("Ctrl-D delete EdgeWorker").types(CTRL_D);
        self.sees("Enter go on")
            .types("\r")
            .sees("[Plan]")
            .types("\r")
            .sees("To confirm, type: geo-redirect")
    }

    /// Waits for the end, checks that the terminal is as it was, and returns the exit code.
    fn ends_restored(&mut self) -> u32 {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.take(&bytes);
        }
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios().unwrap()), self.cooked);
        self.child.0.wait().unwrap().exit_code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.0.kill().ok();
        }
    }
}

fn orphan() -> Rig {
    Rig::with(|estate| {
        estate
            .add_edgeworker(42, "geo-redirect")
            .versions(&["2", "3"])
            .live(Staging, "3")
            .live(Production, "2");
    })
}

#[test]
fn a_newcomer_gets_from_the_first_screen_to_a_finished_delete() {
    let rig = orphan();
    let mut terminal = Terminal::open(&rig);
    assert!(terminal.plans_a_delete().parser.screen().bracketed_paste());
    terminal.types("\x1b[200~geo-redirect\r\x1b[201~").sees("A paste does not count");
    rig.assert_untouched();

    terminal
        .types("geo-redirect\r")
        .sees("Verified gone edgeworker/42")
        .sees("geo-redirect: done")
        .types("q");
    assert_eq!(terminal.ends_restored(), 0);
    let written = String::from_utf8_lossy(&terminal.written);
    let title = regex::Regex::new("\x1b]0;([^\x07]*)\x07").unwrap();
    assert!(title.captures_iter(&written).any(|it| it[1].contains("done")));
    assert_eq!(title.replace_all(&written, "").matches('\x07').count(), 1, "the bell");
    let deactivate = "POST /edgeworkers/v1/ids/42/deactivations";
    assert_eq!(rig.writes(), [deactivate, deactivate, "DELETE /edgeworkers/v1/ids/42"]);
    assert!(!rig.sandbox.edit(|estate| estate.has_edgeworker(42)));
}

#[test]
fn a_signal_restores_the_terminal_and_pauses_the_run() {
    for signal in ["TERM", "INT"] {
        let rig = orphan();
        rig.sandbox.edit(Estate::freeze);
        let words = [env!("CARGO_BIN_EXE_unmoor"), "--section", "default"];
        let mut terminal =
            Terminal::running(&rig, CommandBuilder::from_argv(words.map(Into::into).into()));
        terminal.plans_a_delete().types("geo-redirect\r").sees("next poll");
        assert_eq!(terminal.gets(signal).ends_restored(), 4);

        let (id, state) = rig.last_run();
        assert_eq!(state, "paused");
        terminal.sees(&format!("unmoor resume {id} --section default"));
        let journal =
            std::fs::read_to_string(rig.path(&format!("state/runs/{id}/journal.jsonl"))).unwrap();
        assert!(journal.lines().last().unwrap().contains("run-ended"));
    }
}

/// A console whose delete waits for both deactivations, and the process that is to take it over.
fn tearing_down(rig: &Rig) -> (Terminal, Detached) {
    rig.sandbox.edit(Estate::freeze);
    let mut terminal = Terminal::open(rig);
    terminal.plans_a_delete().types("geo-redirect\r").sees("PENDING");
    (terminal, Detached { run: rig.last_run().0 })
}

fn assert_finishes(rig: &Rig, process: &Detached) {
    assert!(process.is_alive());
    rig.sandbox.edit(Estate::release);
    process.watch(rig).exits(0).says("Verified gone");
    let deactivate = "POST /edgeworkers/v1/ids/42/deactivations";
    assert_eq!(rig.writes(), [deactivate, deactivate, "DELETE /edgeworkers/v1/ids/42"]);
}

#[test]
fn a_teardown_survives_the_loss_of_its_terminal_with_no_write_doubled() {
    let rig = orphan();
    let (terminal, process) = tearing_down(&rig);
    terminal.hangs_up();
    assert_finishes(&rig, &process);
}

#[test]
fn a_command_pauses_when_its_terminal_is_lost() {
    let rig = orphan();
    rig.sandbox.edit(Estate::freeze);
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_unmoor"));
    command.args(["delete", "edgeworker/42", "--yes", "--allow-production"]);
    let mut terminal = Terminal::running(&rig, command);
    terminal.sees("next poll");
    terminal.hangs_up();
    let journal = rig.path(&format!("state/runs/{}/journal.jsonl", rig.last_run().0));
    let journal = std::fs::read_to_string(journal).unwrap();
    assert!(journal.lines().last().unwrap().contains("run-ended"), "{journal}");
    assert_eq!(rig.last_run().1, "paused");
}

#[test]
fn quitting_can_leave_a_run_running() {
    let rig = orphan();
    let (mut terminal, process) = tearing_down(&rig);
    assert_eq!(terminal.types("q").sees("Leave it running").types("\r").ends_restored(), 0);
    terminal.sees(&format!("unmoor watch {}", process.run));
    assert_finishes(&rig, &process);
}

#[test]
fn a_refused_write_is_not_sent_again_when_the_terminal_is_lost() {
    let rig = orphan();
    rig.sandbox.inject(Fault::on("POST", "*/deactivations").skip(1).status(403));
    let (mut terminal, process) = tearing_down(&rig);
    terminal.sees("403");
    terminal.hangs_up();
    rig.sandbox.edit(Estate::release);
    process.watch(&rig).exits(7).says("403");
    assert_eq!(rig.writes().len(), 2);
}

#[test]
fn the_demo_leaves_no_process_behind() {
    let rig = orphan();
    let words = [env!("CARGO_BIN_EXE_unmoor"), "demo"];
    let mut terminal =
        Terminal::running(&rig, CommandBuilder::from_argv(words.map(Into::into).into()));
    terminal.sees("Overview").types(":checkout.example.com\r").sees("Ctrl-B take it back");
    terminal.types("\x02").sees("Enter go on").types("\r").sees("[Plan]");
    terminal.types("\rwaiting-room\r").sees("next poll");
    let screen = terminal.parser.screen().contents();
    let id = regex::Regex::new(r"\d{8}-\d{6}-\w{4}").unwrap().find(&screen).expect(&screen);
    let process = Detached { run: id.as_str().into() };
    terminal.hangs_up();
    assert!(!process.is_alive());
}

#[test]
fn the_palette_follows_the_terminal_s_background_unless_it_is_set() {
    let has_pale_colours = |terminal: &Terminal| {
        let screen = terminal.parser.screen();
        let mut cells = (0..24).flat_map(|row| (0..80).filter_map(move |it| screen.cell(row, it)));
        cells.any(|cell| matches!(cell.fgcolor(), vt100::Color::Idx(3 | 6)))
    };
    for (setting, reply, is_dark) in
        [("auto", "ffff/ffff/ffff", false), ("auto", "00/00/00", true), ("dark", "ff/ff/ff", true)]
    {
        let mut rig = orphan();
        rig.set("UNMOOR_THEME", setting);
        let mut terminal = Terminal::open(&rig);
        terminal.sees("orphaned-activation").types(&format!("\x1b]11;rgb:{reply}\x1b\\"));
        terminal.types("2").sees("Findings [2]").sees("? help");
        assert_eq!(has_pale_colours(&terminal), is_dark, "{setting} on {reply}");
    }
}

#[test]
fn a_first_start_offers_the_demo_and_no_color_is_honoured() {
    let mut rig = orphan();
    rig.variables.retain(|(name, _)| !name.starts_with("AKAMAI") && !name.starts_with("F5XC"));
    rig.set("NO_COLOR", 1);
    let mut terminal = Terminal::open(&rig);
    terminal.sees("There are no credentials yet").sees("d try the demo").types("d");
    let screen = terminal.sees("DEMO").sees("orphaned-activation").parser.screen();
    let cells =
        || (0..24).flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)));
    assert!(cells().all(|cell| cell.fgcolor() == vt100::Color::Default));
    assert!(cells().any(|cell| cell.inverse()));
    assert_eq!(terminal.types("q").ends_restored(), 0);
    assert!(rig.sandbox.requests().is_empty());
}

#[test]
fn a_login_gets_the_terminal_and_a_waiting_run_goes_on_or_pauses() {
    let rig = Rig::with(|estate| {
        estate.freeze();
        estate.garden.add(unmoor::sandbox::gardener::shoot("garden-shop", "web"));
        accept_only(estate, "first");
    });
    let count = r#"read -r n <"$DIR/logins"; echo $((n + 1)) >"$DIR/logins""#;
    rig.write("logins", "1\n");
    set_plugin(&rig, &format!(r#"{count}; printf 'Password %s: ' "$n" >&2; read -r token"#));
    let mut terminal = Terminal::open(&rig);
    terminal.sees("Overview").types(":shoots\r").sees("Password 1:");
    assert!(!terminal.parser.screen().alternate_screen());
    assert_eq!(format!("{:?}", terminal.master.get_termios().unwrap()), terminal.cooked);
    terminal
        .types("first\r")
        .sees("ready")
        .types(CTRL_D)
        .sees("Enter go on")
        .types("\r")
        .sees("[Plan]");
    terminal.types("\r").sees("To confirm, type: web").types("web\r").sees("not yet begun");

    // Keys that would quit the console reach the plugin alone.
    rig.sandbox.edit(|estate| accept_only(estate, "qqq"));
    terminal.sees("Password 2:").types("qqq\r").sees("Delete web").sees("running");
    let is_renewed =
        |seen: &unmoor::sandbox::Recorded| seen.header("authorization") == Some("Bearer qqq");
    rig.sandbox.wait_for(|seen| seen.iter().any(is_renewed)).unwrap();

    rig.sandbox.edit(|estate| accept_only(estate, "third"));
    terminal.sees("Password 3:").types("\x03").sees("Delete web").sees("paused").types("q");
    assert_eq!(terminal.ends_restored(), 0);
    assert_eq!(rig.last_run().1, "paused");
    assert_eq!(rig.sandbox.writes().len(), 2);
}

/// The product has no way to panic on demand, so this test runs itself around the console.
#[test]
fn a_panic_restores_the_terminal_stays_legible_and_ends_the_console() {
    const INSIDE: &str = "UNMOOR_TEST_PANICS";
    if std::env::var_os(INSIDE).is_some() {
        let ended = tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut cue = signal(SignalKind::user_defined1()).unwrap();
            tokio::spawn(async move { assert!(cue.recv().await.is_none(), "a task went wrong") });
            console::run(Err(Error::failed("nothing is set up")), Launch::default()).await
        });
        return assert!(ended.unwrap_err().to_string().contains("has a bug"));
    }
    let mut rig = orphan();
    rig.set(INSIDE, 1);
    let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", "pty::a_panic_restores"]);
    let mut terminal = Terminal::running(&rig, command);
    assert_eq!(terminal.sees("Nothing is set up").gets("USR1").ends_restored(), 0);
    terminal.sees("a task went wrong");
}

#[test]
fn a_printed_plan_fits_80_columns_and_only_its_phrase_confirms_it() {
    let rig = orphan();
    let words = [env!("CARGO_BIN_EXE_unmoor"), "delete", "edgeworker/42"];
    let mut terminal =
        Terminal::running(&rig, CommandBuilder::from_argv(words.map(Into::into).into()));
    let screen = terminal.sees("Type `geo-redirect`").parser.screen();
    assert!(
        screen.rows(0, 80).any(|row| row.trim() == "reversible; PRODUCTION"),
        "{}",
        screen.contents()
    );
    assert_eq!(terminal.types("yes\r").ends_restored(), 3);
    rig.assert_untouched();
}

#[test]
fn six_keys_lead_from_an_alert_s_hostname_to_a_finished_rollback() {
    let mut estate = Estate::demo().unwrap();
    estate.propagation.time = Duration::ZERO;
    let mut rig = Rig::on(unmoor::sandbox::Sandbox::start(estate).unwrap());
    // The demo shows an unfamiliar status.
    rig.replies_beyond_spec = true;
    // Each key, the text typed after it, and what the screen then shows.
    let keys = [
        (":", "checkout.example.com", "trace it"),
        ("\r", "", "Newest changes"),
        ("\x02", "", "Enter go on"),
        ("\r", "", "[Plan]"),
        ("\r", "waiting-room", "✓ waiting-room"),
        ("\r", "", "akamai-x-ew-debug"),
    ];
    assert!(keys.len() <= 8);
    let mut terminal = Terminal::open(&rig);
    terminal.sees("Overview");
    for (key, text, then) in keys {
        terminal.types(key).types(text).sees(then);
        if then == "Newest changes" {
            let screen = terminal.sees("Ctrl-B take it back").parser.screen().contents();
            let cursor = screen.lines().find(|line| line.starts_with('›')).unwrap();
            let culprit = ["waiting-room", "production", "2.2.0 → 2.3.0", "dana"];
            assert!(culprit.iter().all(|words| cursor.contains(words)), "{screen}");
        }
    }
    assert_eq!(rig.sandbox.edit(|estate| estate.live_version(69553, Production)).unwrap(), "2.2.0");
    assert_eq!(terminal.types("q").ends_restored(), 0);
}
