//! The real binary in a real terminal.

use std::{
    io::{Read, Write},
    process::Command,
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use tokio::signal::unix::{SignalKind, signal};
use unmoor::{
    console::{self, Launch},
    model::Error,
    sandbox::{Estate, Network::*},
};

use crate::{
    gardener::connecting::{accept_only, set_plugin},
    harness::Rig,
};

const PATIENCE: Duration = Duration::from_secs(60);
const CTRL_D: &str = "\x04";

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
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
        command.cwd(rig.path(""));
        rig.variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pty.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) =
            (pty.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..count].to_vec()).ok();
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        Self {
            child,
            master: pty.master,
            keyboard,
            output,
            parser: vt100::Parser::default(),
            cooked,
        }
    }

    #[track_caller]
    fn sees(&mut self, words: &str) -> &mut Self {
        let began = std::time::Instant::now();
        while !self.parser.screen().contents().contains(words) {
            match self.output.recv_timeout(PATIENCE.saturating_sub(began.elapsed())) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(_) => panic!("no `{words}` in:\n{}", self.parser.screen().contents()),
            }
        }
        self
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn gets(&mut self, signal: &str) -> &mut Self {
        let kill = format!("kill -{signal} {}", self.child.process_id().unwrap());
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
            self.parser.process(&bytes);
        }
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios().unwrap()), self.cooked);
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.child.kill().ok();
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
    let deactivate = "POST /edgeworkers/v1/ids/42/deactivations";
    assert_eq!(rig.writes(), [deactivate, deactivate, "DELETE /edgeworkers/v1/ids/42"]);
    assert!(!rig.sandbox.edit(|estate| estate.has_edgeworker(42)));
}

#[test]
fn a_signal_restores_the_terminal_and_pauses_the_run() {
    for signal in ["TERM", "HUP"] {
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
