//! The client against the spec's own example replies. The rig checks requests in every other test.

use unmoor::sandbox::Reply;

use super::*;
use crate::spec::Spec;

#[test]
fn the_specs_examples_parse_to_the_right_values() {
    let (spec, rig) = (Spec::load("akamai/papi-v1.json"), Rig::with(|_| ()));
    let one = "/properties/{propertyId}";
    let under = [
        "",
        "/activations",
        "/versions",
        "/versions/{propertyVersion}/rules",
        "/versions/{propertyVersion}/hostnames",
    ];
    let reads = under
        .iter()
        .rev()
        .map(|rest| format!("{one}{rest}"))
        .chain(["/groups", "/properties", "/includes"].map(String::from));
    let search = ("POST", "/bulk/rules-search-requests-synch".to_owned());
    for (method, template) in reads.map(|template| ("GET", template)).chain([search]) {
        let path = format!(
            "/papi/v1{}",
            template.replace("{propertyId}", "*").replace("{propertyVersion}", "*")
        );
        let reply = Reply::of_json(200, &spec.example(method, &template));
        rig.sandbox.inject(Fault::on(method, &path).answer(reply).always());
    }
    for (kind, name) in [("properties", "propertyName"), ("includes", "includeName")] {
        let (listed, example) = (
            rig.run(&format!("list {kind} --json")).exits(0).json(),
            spec.example("GET", &format!("/{kind}")),
        );
        let names =
            |list, member| sorted(each(list, member).into_iter().map(String::from).collect());
        assert_eq!(names(&listed["items"], "name"), names(&example[kind]["items"], name));
    }
    let example = &spec.example("GET", one)["properties"]["items"][0];
    let shown = rig
        .run(&format!("show property/{} --json", example["propertyId"].as_str().unwrap()))
        .json();
    assert_eq!(shown["name"], example["propertyName"]);
    assert!(each(&shown["gaps"], "source").iter().all(|source| *source != "properties"), "{shown}");
    let history = spec.example("GET", &format!("{one}/activations"));
    assert_eq!(
        each(&shown["sections"]["history"], "id").len(),
        each(&history["activations"]["items"], "activationId").len()
    );
    let hostnames = spec.example("GET", &format!("{one}/versions/{{propertyVersion}}/hostnames"));
    for name in each(&hostnames["hostnames"]["items"], "cnameFrom") {
        assert!(
            each(&shown["sections"]["hostnames"], "hostname").contains(&name),
            "{name} in {shown}"
        );
    }
    assert_eq!(shown["live"]["staging"]["version"], "1");
}
