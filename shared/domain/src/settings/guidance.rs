//! What a team tells its reviewers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::or_default;
use crate::finding::Severity;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// Only what would block a merge.
    Quiet,
    #[default]
    Chill,
    /// Also less certain findings, and hazards that nothing triggers yet.
    Assertive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathInstructions {
    pub path: String,
    pub instructions: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub title: String,
    #[serde(default)]
    pub description: String,
    pub severity: Option<Severity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PromptSettings {
    /// Whether `.argus/prompts/` on the target branch may replace prompts.
    pub allow_repository: bool,
    /// A folder of prompts that outrank all others.
    pub dir: Option<String>,
    /// That folder's files by name, such as `review` or `specialists/sql`. They travel with the settings.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "BTreeMap::is_empty")]
    pub overrides: BTreeMap<String, String>,
    /// The same for the user's own folder, which a repository's prompts outrank.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "BTreeMap::is_empty")]
    pub personal: BTreeMap<String, String>,
}
