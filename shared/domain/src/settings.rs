//! The operator's settings.

mod actions;
mod depth;
mod guidance;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

pub use self::actions::{RequestChangesOn, SummarySettings, UpdateDescription};
pub use self::depth::{Analyzers, Stages, Tiers, Voting, VotingScope};
pub use self::guidance::{PathInstructions, Profile, PromptSettings, Rule};
use crate::finding::Severity;
use crate::model::{ModelChoice, Provider};

const DEFAULT_MAX_OUTPUT_TOKENS: u32 = 16_000;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    #[serde(deserialize_with = "or_default")]
    pub models: Models,
    #[serde(deserialize_with = "or_default")]
    pub review: ReviewSettings,
    #[serde(deserialize_with = "or_default")]
    pub files: FileSettings,
    #[serde(deserialize_with = "or_default")]
    pub auto_review: AutoReview,
    #[serde(deserialize_with = "or_default")]
    pub analyzers: Analyzers,
    #[serde(deserialize_with = "or_default")]
    pub summary: SummarySettings,
    #[serde(deserialize_with = "or_default")]
    pub prompts: PromptSettings,
    #[serde(deserialize_with = "or_default")]
    pub guidelines: String,
    #[serde(deserialize_with = "or_default")]
    pub path_instructions: Vec<PathInstructions>,
    #[serde(deserialize_with = "or_default")]
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Models {
    #[serde(deserialize_with = "or_default")]
    pub review: ModelSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ModelSettings {
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub input_price_per_m_tok: Option<f64>,
    pub output_price_per_m_tok: Option<f64>,
    pub max_output_tokens: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ReviewSettings {
    /// Less severe findings get no inline comment, and are dropped unless they can fail the gate.
    pub min_severity: Severity,
    /// A finding that the verifier confirms with less confidence counts as unconfirmed.
    pub min_confidence: f64,
    /// Inline comments in one round. The rest go into the summary.
    pub max_comments: usize,
    /// Files that a model reads in one round, riskiest first.
    pub max_files: usize,
    pub max_cost_usd: f64,
    /// The ceiling for a model whose price is not known.
    pub max_tokens: u64,
    pub suggestions: bool,
    #[serde(deserialize_with = "or_default")]
    pub agent: Agent,
    #[serde(deserialize_with = "or_default")]
    pub status: Status,
    pub profile: Profile,
    /// The language that findings are written in; English if not set.
    pub language: Option<String>,
    /// What to look at most closely. Everything is still read.
    pub focus: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub tiers: Tiers,
    #[serde(deserialize_with = "or_default")]
    pub stages: Stages,
    #[serde(deserialize_with = "or_default")]
    pub voting: Voting,
    pub approve_when_clean: bool,
    pub request_changes_on: RequestChangesOn,
}

impl Default for ReviewSettings {
    fn default() -> Self {
        Self {
            min_severity: Severity::Minor,
            min_confidence: 0.6,
            max_comments: 10,
            max_files: 500,
            max_cost_usd: 5.0,
            max_tokens: 2_000_000,
            suggestions: true,
            agent: Agent::default(),
            status: Status::default(),
            profile: Profile::default(),
            language: None,
            focus: None,
            tiers: Tiers::default(),
            stages: Stages::default(),
            voting: Voting::default(),
            approve_when_clean: false,
            request_changes_on: RequestChangesOn::default(),
        }
    }
}

impl ReviewSettings {
    /// The least severity that is worth verifying.
    pub fn floor(&self) -> Severity {
        self.min_severity.min(self.status.fail_on)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Agent {
    /// Whether the model may read, search and list the repository.
    pub enabled: bool,
    /// Turns with tools before it must answer.
    pub max_steps: u32,
}

impl Default for Agent {
    fn default() -> Self {
        Self { enabled: true, max_steps: 8 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Status {
    pub enabled: bool,
    pub fail_on: Severity,
}

impl Default for Status {
    fn default() -> Self {
        Self { enabled: true, fail_on: Severity::Major }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct FileSettings {
    #[serde(deserialize_with = "or_default")]
    pub include: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub exclude: Vec<String>,
    pub context_depth: ContextDepth,
    /// The most related code that one batch gets, in bytes. A small change gets far less.
    pub max_context_chars: usize,
}

impl Default for FileSettings {
    fn default() -> Self {
        Self {
            include: Vec::new(),
            exclude: Vec::new(),
            context_depth: ContextDepth::Related,
            max_context_chars: 40_000,
        }
    }
}

/// How far beyond the changed lines a first prompt reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContextDepth {
    /// Three lines around each edit.
    Diff,
    /// The changed files.
    Files,
    /// The whole repository.
    Related,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AutoReview {
    pub drafts: bool,
    /// Their pull requests get only the model-free checks.
    #[serde(deserialize_with = "or_default")]
    pub ignore_authors: Vec<String>,
}

impl Settings {
    /// Reads YAML, and so JSON too. The model is checked by [`ModelSettings::choice`], once every layer is in.
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        let settings: Option<Self> = serde_saphyr::from_str(text).map_err(|error| SettingsError(error.to_string()))?;
        let settings = settings.unwrap_or_default();
        let review = &settings.review;
        require((0.0..=1.0).contains(&review.min_confidence), "review.minConfidence must be from 0 to 1")?;
        require(review.max_cost_usd.is_finite() && review.max_cost_usd > 0.0, "review.maxCostUsd must be above 0")?;
        require(review.max_files > 0 && review.max_tokens > 0, "review.maxFiles and review.maxTokens must be above 0")?;
        settings.files.globs()?;
        Ok(settings)
    }
}

impl ModelSettings {
    /// With no provider named, an address means a compatible server; else the first vendor with a key decides.
    pub fn choose_provider(&mut self, has_key: impl Fn(&str) -> bool) {
        let by_address = self.base_url.as_ref().map(|_| Provider::OpenAiCompatible);
        let by_key = || {
            Provider::ALL.into_iter().find(|provider| provider.vendor().is_some_and(|vendor| has_key(vendor.key_name)))
        };
        self.provider = self.provider.or(by_address).or_else(by_key);
    }

    /// `None` when no provider is set.
    pub fn choice(&self) -> Result<Option<ModelChoice>, SettingsError> {
        let Some(provider) = self.provider else {
            return Ok(None);
        };
        let missing = |what: &str| SettingsError(format!("the provider {} needs {what}", provider.name()));
        let base_url = match (&self.base_url, provider.vendor()) {
            (Some(address), _) => web_address("the model's address", address)?,
            (None, Some(vendor)) => vendor.address,
            (None, None) => return Err(missing("an address: set ARGUS_BASE_URL or models.review.baseUrl")),
        };
        let model = self.model.as_deref().or(provider.vendor().map(|vendor| vendor.default_model));
        let model = model.ok_or_else(|| missing("a model's name: set ARGUS_MODEL or models.review.model"))?;
        let prices = [self.input_price_per_m_tok, self.output_price_per_m_tok];
        require(
            prices[0].is_some() == prices[1].is_some(),
            "set both inputPricePerMTok and outputPricePerMTok, or neither",
        )?;
        require(prices.iter().flatten().all(|price| price.is_finite() && *price >= 0.0), "a price must be 0 or more")?;
        require(self.max_output_tokens != Some(0), "models.review.maxOutputTokens must be above 0")?;
        Ok(Some(ModelChoice {
            provider,
            model: model.to_owned(),
            base_url,
            input_price_per_m_tok: prices[0],
            output_price_per_m_tok: prices[1],
            max_output_tokens: self.max_output_tokens.unwrap_or(DEFAULT_MAX_OUTPUT_TOKENS),
        }))
    }
}

impl FileSettings {
    /// `include` and `exclude`.
    pub fn globs(&self) -> Result<(GlobSet, GlobSet), SettingsError> {
        Ok((globs("files.include", &self.include)?, globs("files.exclude", &self.exclude)?))
    }
}

/// As in `.gitignore`: a pattern with no inner slash matches at any depth, and a folder matches all that it holds.
fn globs(key: &str, patterns: &[String]) -> Result<GlobSet, SettingsError> {
    let invalid = |error: globset::Error| SettingsError(format!("{key}: {error}"));
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_end_matches('/');
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        for glob in [format!("{anywhere}{pattern}"), format!("{anywhere}{pattern}/**")] {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
        }
    }
    set.build().map_err(invalid)
}

/// An address that the operator gave. Its text stays out of errors, since it might hold a password.
pub fn web_address(what: &str, text: &str) -> Result<Url, SettingsError> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| SettingsError(format!("{what} must be a URL that starts with https:// or http://")))?;
    require(
        url.username().is_empty() && url.password().is_none(),
        &format!("{what} must not hold a user name or password"),
    )?;
    Ok(url)
}

/// A key whose entries are all commented out holds null.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

fn require(holds: bool, rule: &str) -> Result<(), SettingsError> {
    if holds { Ok(()) } else { Err(SettingsError(rule.to_owned())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_as_people_save_them_read_alike() {
        let clean = Settings::parse("review:\n  maxComments: 3\n").unwrap();
        assert_eq!(clean.review.max_comments, 3);
        assert_eq!(
            Settings::parse("\u{feff}---\r\n# ours\r\nreview:\r\n  maxComments: 3 # few\r\nfiles:\r\n").unwrap(),
            clean
        );
        assert_eq!(Settings::parse(&serde_json::to_string(&clean).unwrap()).unwrap(), clean);
        for empty in ["", "# nothing yet\n", "---\n"] {
            assert_eq!(Settings::parse(empty).unwrap(), Settings::default());
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, named) in [
            ("review:\n  maxComent: 3", "maxComent"),
            ("review:\n  status: {failOn: high}", "high"),
            ("review: {minConfidence: 60}", "review.minConfidence"),
            ("files: {exclude: ['[a']}", "files.exclude"),
        ] {
            let error = Settings::parse(text).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }

    #[test]
    fn the_first_vendor_key_decides_unless_an_address_is_given() {
        let choose = |mut settings: ModelSettings| {
            settings.choose_provider(|key| key != "ANTHROPIC_API_KEY");
            let choice = settings.choice().unwrap().unwrap();
            (choice.provider, choice.key_name())
        };
        assert_eq!(choose(ModelSettings::default()), (Provider::OpenAi, "OPENAI_API_KEY"));
        let local = ModelSettings {
            base_url: Some("http://127.0.0.1:1/v1".into()),
            model: Some("m".into()),
            ..Default::default()
        };
        assert_eq!(choose(local.clone()), (Provider::OpenAiCompatible, "OPENAI_COMPATIBLE_API_KEY"));
        let gateway = ModelSettings { provider: Some(Provider::Anthropic), ..local };
        assert_eq!(choose(gateway), (Provider::Anthropic, "ANTHROPIC_COMPATIBLE_API_KEY"));
    }
}
