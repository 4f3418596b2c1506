//! Edge DNS, from the command line to the vendor's log.

mod browsing;
mod depending;
mod drafts;
mod holding;
mod restoring;
mod swapping;
pub mod tracing;
mod zones;

use unmoor::sandbox::{
    Estate,
    akamai::dns::{Data, Zone},
};

use crate::harness::Rig;

const GO: &str = "--yes --allow-production";
const WWW: &str = "www.example.com";
const EDGE: &str = "www.example.com.edgekey.net";
const WWW_A: &str = "record/example.com/www.example.com/A";
const WWW_CNAME: &str = "record/example.com/www.example.com/CNAME";

const LISTS: &str = "/config-dns/v2/changelists";
const LIST: &str = "/config-dns/v2/changelists/example.com";
const STAGE: &str = "/config-dns/v2/changelists/example.com/recordsets/add-change";
const SUBMIT: &str = "/config-dns/v2/changelists/example.com/submit";

/// example.com with two A records, and whatever `arrange` adds.
pub fn rig(arrange: impl FnOnce(&mut Estate)) -> Rig {
    Rig::with(|estate| {
        zone(estate).set(WWW, "A", 300, &["192.0.2.1", "192.0.2.2"]).set(
            "api.example.com",
            "A",
            60,
            &["192.0.2.3"],
        );
        arrange(estate);
    })
}

fn zone(estate: &mut Estate) -> &mut Zone {
    estate.zone("example.com")
}

fn swap(flags: &str) -> String {
    format!("replace {WWW_A} --type CNAME --rdata {EDGE} {flags}")
}

pub fn live(rig: &Rig, name: &str, kind: &str) -> Option<Data> {
    rig.sandbox.edit(|estate| zone(estate).get(name, kind).cloned())
}

#[track_caller]
fn assert_swapped(rig: &Rig) {
    assert_eq!(live(rig, WWW, "A"), None);
    assert_eq!(live(rig, WWW, "CNAME"), Some(Data::new(300, &[&format!("{EDGE}.")])));
    assert!(!has_list(rig));
}

fn has_list(rig: &Rig) -> bool {
    rig.sandbox.edit(|estate| !zone(estate).change_lists.is_empty())
}

/// The writes in a word or three each.
fn writes(rig: &Rig) -> Vec<String> {
    let word =
        |write: &unmoor::sandbox::Recorded| match (write.method.as_str(), write.path.as_str()) {
            ("POST", LISTS) => "open".into(),
            ("POST", STAGE) => ["op", "type"]
                .map(|member| write.json()[member].as_str().unwrap().to_owned())
                .join(" "),
            ("POST", SUBMIT) => "submit".into(),
            ("DELETE", LIST) => "discard".into(),
            (method, path) => format!("{method} {path}"),
        };
    let changes = |write: &&unmoor::sandbox::Recorded| !write.path.contains("search");
    rig.sandbox.writes().iter().filter(changes).map(word).collect()
}

/// The text of every file that the runs have written, in their backups or outside them.
fn written(rig: &Rig, in_backup: bool) -> String {
    let (mut folders, mut text) = (vec![rig.path("state")], String::new());
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.iter().any(|part| part == "backup") == in_backup {
                text += &String::from_utf8_lossy(&std::fs::read(path).unwrap());
            }
        }
    }
    text
}
