//! Finds what `scripts/install-tools` installed, and runs programs apart from this machine's settings.

use std::env;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the workspace.
pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// A file in the tools folder. If it is absent the test is named as skipped, and under `CI=true` it fails.
pub fn installed(relative: &str) -> Option<PathBuf> {
    let path = env::var_os("ARGUS_TOOLS").map_or_else(|| workspace().join(".tools"), PathBuf::from).join(relative);
    if path.exists() {
        return Some(path);
    }
    let reason = format!("{relative} is not installed; run scripts/install-tools");
    assert!(env::var("CI").as_deref() != Ok("true"), "{reason}");
    skipped(&reason);
    None
}

/// A file among the API descriptions and recorded payloads in `ARGUS_CONTRACTS`. Those checks are opt-in.
pub fn contract(relative: &str) -> Option<PathBuf> {
    let folder = env::var_os("ARGUS_CONTRACTS");
    if folder.is_none() {
        skipped("ARGUS_CONTRACTS is not set");
    }
    folder.map(|folder| PathBuf::from(folder).join(relative))
}

#[expect(clippy::explicit_write, reason = "the test harness hides what a passing test prints with eprintln")]
fn skipped(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    writeln!(std::io::stderr(), "SKIPPED {test}: {reason}").unwrap();
}

/// A command with a cleared environment, so that no credential or setting of this machine reaches it.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default()).env("HOME", home);
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("GIT_CONFIG_NOSYSTEM", "1");
    command
}
