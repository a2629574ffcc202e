//! What Argus may do to a pull request besides commenting. All of it is off by default.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequestChangesOn {
    #[default]
    Never,
    Critical,
    Major,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UpdateDescription {
    #[default]
    Never,
    WhenEmpty,
    Append,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SummarySettings {
    pub update_description: UpdateDescription,
    pub apply_labels: bool,
}
