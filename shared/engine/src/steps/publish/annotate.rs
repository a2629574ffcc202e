//! Opt-in: a section in the description, and labels.

use argus_domain::comments::{self, labels};
use argus_domain::report::Report;
use argus_domain::settings::UpdateDescription;
use argus_domain::text::digest;

use super::Visit;
use super::refusal::Undone;

impl Visit<'_> {
    pub(super) async fn describe(&self, report: &Report) -> Result<(), Undone> {
        let when = self.round.settings.summary.update_description;
        // An incomplete round may have seen only part of the change.
        if when == UpdateDescription::Never || !report.is_complete() {
            return Ok(());
        }
        let Some(section) = comments::description_section(&self.door, report) else {
            return Ok(());
        };
        let digest = digest([section.as_str()]);
        if self.acted().await?.section == digest {
            return Ok(());
        }

        // Hosts have no conditional write, so the read comes as late as it can.
        let name = &self.pull.request.name;
        let now = self.forge.pull_request(name).await?.description;
        let has_section = comments::without_own_section(&now) != now;
        let is_wanted = when == UpdateDescription::Append || has_section || now.trim().is_empty();
        if let Some(new) = comments::with_own_section(&now, &section).filter(|new| is_wanted && new.as_str() != now) {
            self.forge.set_description(name, &new).await?;
        }
        Ok(self.note_action(|acted| acted.section.clone_from(&digest)).await?)
    }

    pub(super) async fn label(&self, report: &Report) -> Result<(), Undone> {
        if !self.round.settings.summary.apply_labels {
            return Ok(());
        }
        let wanted = labels::of(report);
        if self.acted().await?.labels == wanted {
            return Ok(());
        }
        let name = &self.pull.request.name;
        let there = self.forge.pull_request(name).await?.labels;
        for stale in there.iter().filter(|label| labels::is_own(label) && !wanted.contains(label)) {
            self.forge.remove_label(name, stale).await?;
        }
        for missing in wanted.iter().filter(|label| !there.contains(label)) {
            self.forge.add_label(name, missing).await?;
        }
        Ok(self.note_action(|acted| acted.labels.clone_from(&wanted)).await?)
    }
}
