//! A specialist is one Markdown file: front matter that says when it runs, then what it looks for.

use serde::{Deserialize, Serialize};

use crate::settings::{SettingsError, globs};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// On code that is read deeply.
    #[default]
    Code,
    /// On configuration too.
    Config,
    /// Only when every stage is on.
    Deep,
    /// As an extra lens on risky files.
    Risky,
    /// Turns a built-in specialist off.
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trigger {
    pub when: When,
    /// If set, it runs on the files that match, and only on those.
    pub paths: Vec<String>,
    /// Whether it is invited to use tools. Otherwise it is asked to answer at once.
    pub tools: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    pub name: String,
    pub trigger: Trigger,
    pub text: String,
}

/// Splits a Markdown file into its YAML front matter, which may be empty, and the rest.
pub fn front_matter(file: &str) -> (&str, &str) {
    let file = file.trim_start_matches('\u{feff}').trim_start();
    let split = || {
        let (front, rest) = file.strip_prefix("---")?.split_once("\n---")?;
        Some((front, rest.trim_start_matches('-').trim_start()))
    };
    split().unwrap_or(("", file))
}

impl Lens {
    pub fn parse(name: &str, file: &str) -> Result<Self, SettingsError> {
        let (front, text) = front_matter(file);
        let trigger: Option<Trigger> =
            serde_saphyr::from_str(front).map_err(|error| SettingsError(format!("the specialist {name}: {error}")))?;
        Ok(Self { name: name.to_owned(), trigger: trigger.unwrap_or_default(), text: text.to_owned() })
    }

    pub fn with_tools(mut self) -> Self {
        self.trigger.tools = true;
        self
    }

    /// Those of `paths` that its own `paths` match.
    pub fn matching<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Result<Vec<String>, SettingsError> {
        let own = globs(&format!("the specialist {}", self.name), &self.trigger.paths)?;
        Ok(paths.filter(|path| own.is_match(path)).map(str::to_owned).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_is_optional_and_read_as_people_save_it() {
        assert_eq!(Lens::parse("a", "Look.").unwrap().trigger, Trigger::default());
        let lens = Lens::parse("a", "\u{feff}---\r\npaths: ['*.sql']\r\n---\r\n\r\nLook.\r\n").unwrap();
        assert_eq!(
            (lens.matching(["db/a.sql", "a.rs"].into_iter()).unwrap(), lens.text.trim()),
            (vec!["db/a.sql".into()], "Look.")
        );
        assert!(Lens::parse("a", "---\npath: x\n---\n").unwrap_err().to_string().contains("path"));
    }
}
