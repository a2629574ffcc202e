//! What a team tells its reviewers.

use std::collections::BTreeMap;

use globset::GlobSet;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Settings, SettingsError, globs, or_default};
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

impl PathInstructions {
    pub fn globs(&self) -> Result<GlobSet, SettingsError> {
        globs("pathInstructions", std::slice::from_ref(&self.path))
    }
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

/// `.argus.yml`. A repository can guide its reviewers; every other key is the operator's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RepositoryFile {
    #[serde(deserialize_with = "or_default")]
    guidelines: String,
    #[serde(deserialize_with = "or_default")]
    path_instructions: Vec<PathInstructions>,
    #[serde(deserialize_with = "or_default")]
    rules: Vec<Rule>,
    #[serde(deserialize_with = "or_default")]
    review: RepositoryReview,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RepositoryReview {
    profile: Option<Profile>,
    language: Option<String>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl RepositoryFile {
    pub const PATH: &str = ".argus.yml";

    /// Adds the file's guidance to `settings`, and returns the keys that it ignored.
    pub fn apply(text: &str, settings: &mut Settings) -> Result<Vec<String>, SettingsError> {
        let file: Option<Self> =
            serde_saphyr::from_str(text).map_err(|error| SettingsError(format!("{}: {error}", Self::PATH)))?;
        let Self { guidelines, path_instructions, rules, review, others } = file.unwrap_or_default();
        path_instructions.iter().try_for_each(|entry| entry.globs().map(drop))?;
        settings.guidelines = format!("{}\n{guidelines}", settings.guidelines).trim().to_owned();
        settings.path_instructions.extend(path_instructions);
        settings.rules.extend(rules);
        settings.review.profile = review.profile.unwrap_or(settings.review.profile);
        settings.review.language = review.language.or(settings.review.language.take());
        Ok(others.into_keys().chain(review.others.into_keys().map(|key| format!("review.{key}"))).collect())
    }
}
