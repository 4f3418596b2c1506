//! What a retirement takes, ticked, and what it keeps.

use std::collections::BTreeSet;

use super::Choice;
use crate::{
    console::{store::Store, theme, widgets::Page},
    model::{Address, Plan, Verb},
};

/// It outlasts each plan, so that nothing moves under the cursor while the next is made.
#[derive(Default)]
pub struct Checklist(Vec<Item>);

struct Item {
    address: Address,
    /// Known for what goes; the store may know the rest.
    label: Option<String>,
    /// Why it stays.
    kept: Option<String>,
}

impl Checklist {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn update(&mut self, plan: &Plan) {
        if plan.verb != Verb::Retire {
            return;
        }
        for item in &mut self.0 {
            item.kept = Some("what uses it stays".into());
        }
        for (address, label) in plan.changed_objects() {
            let item = self.item(&address);
            item.label = Some(label);
            item.kept = None;
        }
        for kept in &plan.kept {
            self.item(&kept.address).kept = Some(kept.reason.clone());
        }
    }

    fn item(&mut self, address: &Address) -> &mut Item {
        let at = self.0.iter().position(|item| item.address == *address).unwrap_or_else(|| {
            self.0.push(Item { address: address.clone(), label: None, kept: None });
            self.0.len() - 1
        });
        &mut self.0[at]
    }

    /// The error says why it cannot be ticked.
    pub fn toggle(&self, address: &Address, except: &mut BTreeSet<Address>) -> Result<(), String> {
        if except.remove(address) {
            return Ok(());
        }
        match self.0.iter().find(|it| it.address == *address).and_then(|it| it.kept.as_ref()) {
            Some(why) => Err(format!("It stays, since {why}")),
            None => {
                except.insert(address.clone());
                Ok(())
            }
        }
    }

    pub(super) fn write(&self, page: &mut Page<Choice>, store: &Store, except: &BTreeSet<Address>) {
        if !self.is_empty() {
            page.heading("What goes with it");
        }
        for Item { address, label, kept } in &self.0 {
            let known = || store.inventory.row(address).map(|row| row.subject().to_string());
            let label = label.clone().or_else(known).unwrap_or_else(|| address.to_string());
            let goes = kept.is_none() && !except.contains(address);
            page.pick(Choice::Goes(address.clone()), |page| page.checkbox(goes, label));
            if let Some(why) = kept {
                page.item("    ", format!("Kept: {why}"), theme::QUIET);
            }
        }
    }
}
