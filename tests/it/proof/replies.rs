//! Each call that any workflow makes, answered as no vendor should answer it.

use std::{collections::HashSet, fmt};

use serde_json::json;
use unmoor::sandbox::{Fault, Recorded, Reply};

use super::{
    exposure::{self, HOSTILE},
    fuzzing, is_chosen,
    trial::{CHOICES, CONSENT, Trial},
    try_each,
    workflows::{self, Workflow},
};

#[derive(Clone, Copy, Debug)]
enum Answer {
    /// An error with hostile text, the request's body and the credentials in every member.
    Echo(u16),
    /// The real reply, damaged as this seed says.
    Mangled(u64),
}

struct Case {
    workflow: Workflow,
    call: Recorded,
    answer: Answer,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}: {:?}", self.workflow, self.call.method, self.call.path, self.answer)
    }
}

/// The trial at the point where its command is to be given, and that command.
fn ready(workflow: &Workflow) -> (Trial, String) {
    let mut trial = Trial::on(workflow.arrange);
    let command = format!("{} {CHOICES} {CONSENT}", trial.lead_up_to(workflow));
    (trial, command)
}

/// Each call once, in the first workflow that makes it.
fn calls(workflows: &[Workflow]) -> Vec<(Workflow, Recorded)> {
    let made = try_each(workflows, |workflow| {
        let (trial, command) = ready(workflow);
        trial.unleash_vendor();
        trial.rig.run(&command).exits(exposure::exit_code_of(&command));
        trial.requests().into_iter().map(|call| (*workflow, call)).collect::<Vec<_>>()
    });
    let mut shapes = HashSet::new();
    let is_new = |(_, call): &(Workflow, Recorded)| {
        let is_random =
            call.segments().iter().any(|segment| uuid::Uuid::try_parse(segment).is_ok());
        let shape = (call.method.clone(), call.path.replace(char::is_numeric, ""));
        !is_random && call.status() < Some(400) && shapes.insert(shape)
    };
    made.into_iter().flatten().filter(is_new).collect()
}

impl Case {
    fn check(&self) {
        let (mut trial, command) = ready(&self.workflow);
        let reply = match self.answer {
            Answer::Echo(status) => self.echo(&trial, status),
            Answer::Mangled(seed) => {
                let real = self.call.reply.clone().unwrap();
                Reply {
                    body: fuzzing::mangle(&real.body, &mut fastrand::Rng::with_seed(seed)).into(),
                    ..real
                }
            }
        };
        trial.rig.replies_beyond_spec = true;
        trial
            .rig
            .sandbox
            .inject(Fault::on(self.call.method.as_str(), &self.call.path).answer(reply).always());
        trial.unleash_vendor();
        _ = exposure::run(&trial.rig, &format!("{command} --timeout 200ms"));
        exposure::inspect_files(&trial.rig);
    }

    fn echo(&self, trial: &Trial, status: u16) -> Reply {
        let credentials = exposure::credentials(&trial.rig);
        // A vendor can only echo what it knows.
        let own = credentials.iter().filter(|it| {
            self.call
                .header("authorization")
                .is_some_and(|sent| sent.split([' ', '=']).any(|word| word.starts_with(&it[..5])))
        });
        let body = String::from_utf8_lossy(&self.call.body);
        let secrets = body.match_indices(exposure::PLANTED).filter_map(|(at, _)| {
            Some(format!("{}{}", body[..at].rsplit('"').next()?, body[at..].split('"').next()?))
        });
        let said =
            format!("{HOSTILE} {}", own.cloned().chain(secrets).collect::<Vec<_>>().join(" "));
        let entry = json!({ "title": said, "detail": said, "message": said, "messageId": said });
        let mut problem =
            json!({ "kind": "Status", "code": status, "errors": [entry], "details": [entry] });
        for member in ["type", "title", "detail", "message", "reason", "errorCode", "errorMessage"]
        {
            problem[member] = said.as_str().into();
        }
        Reply::of_problem(status, &problem)
    }
}

fn cases(workflows: &[Workflow], answers: &[Answer]) -> Vec<Case> {
    let with_each = |((workflow, call), number): ((Workflow, Recorded), u64)| {
        answers.iter().map(move |answer| {
            let answer = match *answer {
                Answer::Mangled(seed) => Answer::Mangled(number * 100 + seed),
                echo => echo,
            };
            Case { workflow, call: call.clone(), answer }
        })
    };
    calls(workflows).into_iter().zip(0..).flat_map(with_each).filter(is_chosen).collect()
}

#[test]
fn no_reply_crashes_or_betrays_the_delete_of_a_shoot() {
    try_each(
        &cases(&[workflows::named("shoot delete")], &[Answer::Echo(400), Answer::Mangled(0)]),
        Case::check,
    );
}

#[test]
#[ignore = "it answers every call of every workflow in several ways"]
fn no_reply_crashes_or_betrays_any_workflow() {
    let answers = [Answer::Echo(400), Answer::Echo(500), Answer::Mangled(0), Answer::Mangled(1)];
    let cases = super::share(cases(&workflows::all(), &answers));
    super::announce(format_args!("{} bad replies", cases.len()));
    try_each(&cases, Case::check);
}

#[test]
fn a_reply_past_a_limit_is_refused_at_once_and_named() {
    let deep = format!(r#"{{"rules":{{"children":{}{}}}}}"#, "[".repeat(500), "]".repeat(500));
    let cases = [
        (
            "list edgeworkers",
            "/edgeworkers/v1/ids",
            vec![0; (128 << 20) + 1],
            "over the limit of 128 MiB",
        ),
        ("list shoots", "/apis/*/shoots", vec![0; (128 << 20) + 1], "over the limit of 128 MiB"),
        ("show property/prp_1", "/papi/*/rules", deep.into(), "over the limit of 128 levels"),
    ];
    for (command, path, body, words) in cases {
        let rig = Trial::on(|estate| _ = estate.property(1, "www").version(&[]).live_on_both()).rig;
        rig.sandbox.inject(
            Fault::on("GET", path).answer(Reply::new(200, "application/json", body)).always(),
        );
        assert_ne!(rig.run(command).says(words).code, Some(0));
        assert!(
            rig.sandbox.requests().iter().filter(|seen| seen.injected).count() <= 2,
            "{command} asked again"
        );
    }
}

#[test]
fn a_list_that_would_never_end_is_a_gap_at_once() {
    let record = json!({ "name": "example.com", "type": "A", "ttl": 60, "rdata": ["192.0.2.1"] });
    let cases = [
        (
            "list shoots",
            "/apis/*/shoots",
            json!({ "metadata": { "continue": "again" }, "items": [] }),
            "repeat themselves",
        ),
        (
            "list records zone/example.com",
            "/config-dns/v2/zones/example.com/recordsets",
            json!({ "metadata": { "totalElements": 1_000_000 }, "recordsets": [record] }),
            "over the limit of 100000 pages",
        ),
        (
            "list cloudlets",
            "/cloudlets/v3/policies",
            json!({ "page": { "totalPages": 1_000_000 }, "content": [] }),
            "fewer entries than they count",
        ),
    ];
    for (command, path, page, words) in cases {
        let mut rig = Trial::on(|estate| _ = estate.zone("example.com")).rig;
        rig.replies_beyond_spec = true;
        rig.sandbox.inject(Fault::on("GET", path).answer(Reply::of_json(200, &page)).always());
        rig.run(command).exits(5).says(words);
        assert!(
            rig.sandbox.requests().iter().filter(|seen| seen.injected).count() <= 2,
            "{command} read on"
        );
    }
}
