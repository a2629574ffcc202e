//! Which stages run.

use serde::{Deserialize, Serialize};

use super::or_default;

const RISKY_PATHS: &str = "auth auth.* auth_* auth-* *_auth.* *-auth.* *_auth_* authn* authz* *authent* *authoriz* \
    *authoris* *oauth* *login* *password* *permission* rbac* acl acl.* crypto crypto.* security security.* *payment* \
    *billing* *invoic* *refund* migration migrations migrate alembic *.sql .github/workflows";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Tiers {
    /// A change with at most this many lines of code to read deeply is small, unless it touches a risky path.
    pub small_change_lines: usize,
    #[serde(deserialize_with = "or_default")]
    pub risky_paths: Vec<String>,
}

impl Default for Tiers {
    fn default() -> Self {
        Self { small_change_lines: 200, risky_paths: RISKY_PATHS.split(' ').map(str::to_owned).collect() }
    }
}

/// The stages of a change that is not small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Stages {
    /// A lead reads an outline of the change first, and tells the specialists where to look.
    pub brief: bool,
    /// Otherwise the bug hunter works alone.
    pub specialists: bool,
    /// Also the specialists whose prompt says `when: deep`, and a full review even of a small change.
    pub all_specialists: bool,
    pub cross_file: bool,
    pub second_look: bool,
    pub verification: bool,
}

impl Default for Stages {
    fn default() -> Self {
        Self {
            brief: false,
            specialists: true,
            all_specialists: false,
            cross_file: false,
            second_look: false,
            verification: true,
        }
    }
}

/// Extra lenses on risky files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Voting {
    pub enabled: bool,
    /// Readings of a risky file: the first, and one for each extra lens.
    pub passes: usize,
    pub scope: VotingScope,
    pub max_files: usize,
    /// A second, sceptical verifier checks each critical finding.
    pub double_check_critical: bool,
}

impl Default for Voting {
    fn default() -> Self {
        Self { enabled: true, passes: 2, scope: VotingScope::Risky, max_files: 6, double_check_critical: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VotingScope {
    Risky,
    All,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Analyzers {
    /// The secret scan runs either way.
    pub enabled: bool,
}

impl Default for Analyzers {
    fn default() -> Self {
        Self { enabled: true }
    }
}
