//! The grammar of the command line.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::{
    app::{App, BACKGROUND_COMMAND, Flags, NOTIFY, WhenEmpty},
    model::{
        Accepted, Answers, Choices, Detach, ExportFormat, HoldPoint, Network, Severity, Terms, text,
    },
};

/// See what is live at the edge and what uses it, and remove it safely.
#[derive(Parser)]
#[command(name = "unmoor", version, after_help = example("unmoor demo\n  unmoor edgeworkers"))]
pub struct Cli {
    /// Open the console at this kind, address or hostname
    #[arg(value_name = "KIND | ADDRESS")]
    pub goto: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Write JSON to standard output
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(flatten)]
    pub flags: Flags,
}

fn example(lines: &str) -> String {
    format!("Example:\n  {lines}")
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the console, or run one command, on a private sandbox
    #[command(after_help = example("unmoor demo\n  unmoor demo delete edgeworker/geo-redirect --dry-run"))]
    Demo {
        /// Open the console at this kind, address or hostname
        #[arg(value_name = "KIND | ADDRESS")]
        goto: Option<String>,
        #[command(subcommand)]
        operation: Option<Operation>,
    },
    /// Serve an imitation of the vendors until interrupted
    #[command(after_help = example("unmoor sandbox --dir /tmp/edge &\n  . /tmp/edge/env && unmoor list edgeworkers"))]
    Sandbox {
        /// Where its credentials go, and `env`, which sets up a shell for it
        #[arg(long)]
        dir: PathBuf,
        /// Be as strict as real accounts are reported to be, in real time: bans, budgets, 192 groups
        #[arg(long)]
        harsh: bool,
    },
    #[command(flatten)]
    Operation(Operation),
    /// Print a completion script for a shell
    #[command(after_help = example("unmoor completions bash > ~/.local/share/bash-completion/completions/unmoor"))]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = example("unmoor man | man -l -\n  unmoor man --dir ~/.local/share/man/man1"))]
    Man {
        /// Write it there instead, with a page for each command
        #[arg(long)]
        dir: Option<PathBuf>,
    },
    /// The process behind --background
    #[command(name = BACKGROUND_COMMAND, hide = true)]
    RunInBackground {
        /// Only so that `ps` shows it
        run: String,
    },
}

#[derive(Subcommand)]
pub enum Operation {
    /// Say where the credentials came from, who they are, and what they may read
    #[command(after_help = example("unmoor doctor\n  unmoor doctor --deep --out report.json"))]
    Doctor {
        /// Also test unmoor's assumptions against this account, by reading alone
        #[arg(long)]
        deep: bool,
        /// Write those results there, without any name, id, hostname or secret
        #[arg(long, value_name = "FILE", requires = "deep")]
        out: Option<PathBuf>,
    },
    /// List the objects of a kind
    #[command(after_help = example("unmoor list activations\n  unmoor list edgeworker-versions edgeworker/42"))]
    List {
        #[arg(help = format!("One of {}", text::list(App::CATALOG.kinds().map(|kind| kind.name))))]
        kind: String,
        /// Only those under this object
        #[arg(value_name = "PARENT-ADDRESS")]
        parent: Option<String>,
        #[command(flatten)]
        export: Exporting,
    },
    /// Show one object, what it uses and what uses it
    #[command(after_help = example("unmoor show edgeworker/geo-redirect"))]
    Show { address: String },
    /// Follow a hostname or an object through records, properties, cloudlets and EdgeWorkers
    #[command(after_help = example("unmoor trace www.example.com\n  unmoor trace edgeworker/geo-redirect"))]
    Trace {
        #[arg(value_name = "HOSTNAME | ADDRESS")]
        origin: String,
    },
    /// List what changed and who did it, newest first
    #[command(after_help = example("unmoor changes checkout.example.com\n  unmoor changes --since 2h"))]
    Changes {
        /// Only the changes to this chain
        #[arg(value_name = "HOSTNAME | ADDRESS")]
        origin: Option<String>,
        /// How far back to look, such as 90m or 7d
        #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = humantime::parse_duration)]
        since: Duration,
        #[command(flatten)]
        export: Exporting,
    },
    /// List what is wrong, with the evidence
    #[command(after_help = example("unmoor findings --rule orphaned-activation"))]
    Findings {
        /// Only this rule; repeatable
        #[arg(long = "rule", value_name = "RULE")]
        rules: Vec<String>,
        /// Exit 6 if a finding is at least this severe
        #[arg(long, value_name = "SEVERITY")]
        fail_on: Option<Severity>,
        #[command(flatten)]
        export: Exporting,
    },
    /// Find text or an address in names, hostnames, record data, and cloudlet and policy rules
    #[command(after_help = example("unmoor search /sale\n  unmoor search 192.0.2.0/24"))]
    Search {
        /// Every word must match. An IP address matches whole, or by CIDR.
        #[arg(value_name = "TEXT", required = true)]
        words: Vec<String>,
        #[command(flatten)]
        export: Exporting,
    },
    /// Say whether anything still calls a hostname or an object
    #[command(after_help = example("unmoor traffic www.example.com\n  unmoor traffic edgeworker/42 --since 24h"))]
    Traffic {
        #[arg(value_name = "HOSTNAME | ADDRESS", required = true)]
        origins: Vec<String>,
        /// How far back to look
        #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = text::parse_span)]
        since: Duration,
        #[command(flatten)]
        export: Exporting,
    },
    /// Say what will fail or hurt in a Terraform plan; it changes nothing
    #[command(after_help = example("terraform show -json tfplan > plan.json\n  unmoor check plan.json"))]
    Check {
        /// The output of `terraform show -json`, or - for standard input
        #[arg(value_name = "TF-PLAN.json")]
        plan: PathBuf,
    },
    /// Clear the way, so that Terraform's apply passes; the deleting is left to Terraform
    #[command(after_help = example("unmoor prepare plan.json --dry-run"))]
    Prepare {
        /// The output of `terraform show -json`, or - for standard input
        #[arg(value_name = "TF-PLAN.json")]
        plan: PathBuf,
        #[command(flatten)]
        planning: Planning,
    },
    /// Back up, deactivate, delete, and verify that it is gone
    #[command(after_help = example("unmoor delete edgeworker/42 --dry-run\n  unmoor delete edgeworker/42 --yes --allow-production --reason INC-1234"))]
    Delete {
        #[arg(value_name = "ADDRESS", required = true)]
        addresses: Vec<String>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Delete an EdgeWorker's old versions, and keep those that are live or a rollback needs
    #[command(after_help = example("unmoor prune edgeworker/42 --keep 10 --dry-run"))]
    Prune {
        #[arg(value_name = "EDGEWORKER-ADDRESS", required = true)]
        addresses: Vec<String>,
        /// How many of the newest versions stay
        #[arg(long, value_name = "N")]
        keep: usize,
        #[command(flatten)]
        planning: Planning,
    },
    /// Remove a hostname, and all that only it used
    #[command(after_help = example("unmoor retire go.example.com --notify ops@example.com --dry-run\n  unmoor retire go.example.com --except edgeworker/42 --soak 14d"))]
    Retire {
        #[arg(value_name = "HOSTNAME", required = true)]
        hostnames: Vec<String>,
        /// Leave this object alone; repeatable
        #[arg(long, value_name = "ADDRESS")]
        except: Vec<String>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Take objects off a network, and keep them
    #[command(after_help = example("unmoor deactivate edgeworker/42 --network staging --yes"))]
    Deactivate {
        #[arg(value_name = "ADDRESS", required = true)]
        addresses: Vec<String>,
        /// Left out for an activation's address
        #[arg(long)]
        network: Option<Networks>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Activate the version that was live before the one that is live now
    #[command(after_help = example("unmoor rollback edgeworker/42 --network staging --to 1 --dry-run"))]
    Rollback {
        address: String,
        /// Left out for an activation's address
        #[arg(long)]
        network: Option<Network>,
        /// Activate this version instead
        #[arg(long, value_name = "VERSION")]
        to: Option<String>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Stop an activation in flight; it never deactivates
    #[command(after_help = example("unmoor cancel edgeworker/42 --network production"))]
    Cancel {
        address: String,
        /// Left out for an activation's address
        #[arg(long)]
        network: Option<Network>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Swap the records at one name for a new one, in a single change
    #[command(after_help = example("unmoor replace record/example.com/stores.example.com/A --type CNAME --rdata stores.example.com.edgekey.net --dry-run"))]
    Replace {
        #[arg(value_name = "RECORD-ADDRESS", required = true)]
        addresses: Vec<String>,
        /// The new record's type, such as CNAME
        #[arg(long = "type", value_name = "TYPE")]
        new_type: String,
        /// Its values; repeatable
        #[arg(long, value_name = "VALUE", required = true, num_args = 1..)]
        rdata: Vec<String>,
        /// Its TTL in seconds; the old record's unless set
        #[arg(long, value_name = "N")]
        ttl: Option<u32>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Bring back what a run removed, from its backup
    #[command(after_help = example("unmoor restore 20260102-030405-1a2b --dry-run\n  unmoor restore 1a2b edgeworker/42"))]
    Restore {
        /// Its id, the last part of its id, or its folder
        run: String,
        /// Only these of its targets
        #[arg(value_name = "ADDRESS")]
        addresses: Vec<String>,
        #[command(flatten)]
        planning: Planning,
    },
    /// Run a plan that --out saved, if it still holds
    #[command(after_help = example("unmoor delete edgeworker/42 --out plan.json\n  unmoor apply plan.json --yes --allow-production"))]
    Apply {
        #[arg(value_name = "PLAN.json")]
        plan: PathBuf,
        #[command(flatten)]
        running: Running,
    },
    /// List the runs, newest first
    #[command(after_help = example("unmoor runs"))]
    Runs,
    /// Go on with an unfinished run, without asking again
    #[command(after_help = example("unmoor resume 20260102-030405-1a2b --timeout 30m\n  unmoor resume --due"))]
    Resume {
        /// Its id, the last part of its id, or its folder
        #[arg(required_unless_present = "due")]
        run: Option<String>,
        /// Instead of one run, every run whose soak is over
        #[arg(long, conflicts_with_all = ["run", "now"])]
        due: bool,
        /// End its soak before it is due
        #[arg(long)]
        now: bool,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        terms: TermFlags,
    },
    /// Follow a run until it stops, and exit as it does
    #[command(after_help = example("unmoor watch 20260102-030405-1a2b"))]
    Watch {
        /// Its id, the last part of its id, or its folder
        run: String,
    },
    /// Pause a run that another process drives
    #[command(after_help = example("unmoor pause 20260102-030405-1a2b"))]
    Pause {
        /// Its id, the last part of its id, or its folder
        run: String,
    },
    /// Write up a run for the incident ticket, in Markdown
    #[command(after_help = example("unmoor report 20260102-030405-1a2b > ticket.md"))]
    Report {
        /// Its id, the last part of its id, or its folder
        run: String,
    },
    /// Give a run up for good; only its tidy-ups run
    #[command(after_help = example("unmoor abandon 20260102-030405-1a2b --yes"))]
    Abandon {
        /// Its id, the last part of its id, or its folder
        run: String,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Networks {
    Staging,
    Production,
    Both,
}

impl Networks {
    pub fn each(self) -> Vec<Network> {
        match self {
            Self::Staging => vec![Network::Staging],
            Self::Production => vec![Network::Production],
            Self::Both => Network::BOTH.into(),
        }
    }
}

#[derive(Args)]
pub struct Exporting {
    /// Write a table for a spreadsheet or a ticket
    #[arg(long = "format", value_name = "FORMAT")]
    pub table: Option<ExportFormat>,
}

/// The flags of every command that makes a plan.
#[derive(Args)]
pub struct Planning {
    /// Save the plan for `apply`, and stop
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// A target that is already gone is not an error
    #[arg(long)]
    if_exists: bool,
    /// Also edit what uses a target, to take it out; that is never deleted
    #[arg(long)]
    detach: bool,
    /// The address that Property Manager tells of an activation; repeatable
    #[arg(long, value_name = "EMAIL", value_parser = crate::model::text::email)]
    notify: Vec<String>,
    /// What a load balancer gets when its last policy goes
    #[arg(long, value_name = "CHOICE")]
    when_empty: Option<WhenEmpty>,
    #[command(flatten)]
    pub running: Running,
}

impl Planning {
    pub fn choices(&self) -> Choices {
        let mut answers = Answers::default();
        answers.set(&NOTIFY, self.notify.clone());
        if let Some(when_empty) = self.when_empty {
            when_empty.answer(&mut answers);
        }
        Choices {
            if_exists: self.if_exists,
            answers,
            detach: if self.detach { Detach::All } else { <_>::default() },
            reason: self.running.reason.clone(),
            hold_before: self.running.hold_before,
            soak: self.running.soak,
            ..Choices::default()
        }
    }
}

/// The flags of every command that starts a run.
#[derive(Args)]
pub struct Running {
    /// Print the plan, and stop
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub consent: Consent,
    /// Pause there, so that you can test; `resume` goes on
    #[arg(long, value_name = "POINT")]
    pub hold_before: Option<HoldPoint>,
    /// Take it off now, and delete it once this long has passed, such as 14d
    #[arg(long, value_name = "DURATION", value_parser = text::parse_span)]
    pub soak: Option<Duration>,
    /// A ticket or a reason, passed on as the vendor's note
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    #[command(flatten)]
    pub terms: TermFlags,
}

#[derive(Args)]
pub struct Consent {
    /// Skip the question; never a blocker, a caution or a protect rule
    #[arg(long)]
    pub yes: bool,
    /// Needed beside --yes when a step changes production
    #[arg(long)]
    pub allow_production: bool,
}

#[derive(Args)]
pub struct TermFlags {
    /// Accept a caution; repeatable, and `*` matches anything
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// The longest wait for one step, such as 90s
    #[arg(long, value_name = "DURATION", default_value = "2h", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Hand the run to a process that outlives the terminal, and print its id
    #[arg(long)]
    background: bool,
}

/// Which process drives a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Foreground,
    Background,
}

impl TermFlags {
    pub fn place(&self) -> Place {
        if self.background { Place::Background } else { Place::Foreground }
    }

    pub fn terms(&self) -> Terms {
        Terms { accepted: Accepted(self.accept.clone()), timeout: self.timeout, ..Terms::default() }
    }
}
