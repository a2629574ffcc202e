//! What a run came to, case by case, and the file that keeps it.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case::Case;
use super::judge::{Judgement, Verdict};
use super::read_text;
use super::review::{Candidate, Report};
use crate::exit::Failure;

#[derive(Serialize, Deserialize)]
pub struct Results {
    /// The version, the models and the settings. Results are only added to under the same.
    pub setup: Value,
    pub cases: Vec<Trial>,
}

/// One case, and what became of it.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub case: Case,
    pub ending: Ending,
    pub report: Option<Report>,
    pub judgement: Option<Judgement>,
}

/// How the review ended.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    NotRun,
    Failed(String),
    Cut,
    Incomplete(String),
    Complete,
}

impl Trial {
    pub fn new(case: Case) -> Self {
        Self { case, ending: Ending::NotRun, report: None, judgement: None }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.judgement.as_ref().map(|judgement| &judgement.verdict)
    }

    /// The first candidate that names the bug, with its index in [`Report::candidates`].
    pub fn best_match(&self) -> Option<(usize, &Candidate)> {
        let Some(Verdict::Given(answer)) = self.verdict() else {
            return None;
        };
        let index = answer.matching.iter().min()?.checked_sub(1)?;
        Some((index, self.report.as_ref()?.candidates().nth(index)?))
    }

    pub fn comments(&self) -> usize {
        self.findings().iter().filter(|finding| finding.same_as.is_none()).count()
    }

    fn findings(&self) -> &[Candidate] {
        self.report.as_ref().map_or(&[], |report| &report.findings)
    }

    pub fn is_caught(&self) -> bool {
        self.best_match().is_some_and(|(index, _)| index < self.findings().len())
    }

    pub fn is_cut(&self) -> bool {
        self.ending == Ending::Cut || matches!(self.verdict(), Some(Verdict::Cut))
    }

    /// What kept the case from a fair result. `--resume` tries these again.
    pub fn trouble(&self) -> Option<String> {
        match (&self.ending, self.verdict()) {
            _ if self.is_caught() => None,
            _ if self.is_cut() => Some("cut by the cap".to_owned()),
            (Ending::NotRun, _) => Some("not run".to_owned()),
            (Ending::Failed(cause), _) => Some(format!("failed: {cause}")),
            (Ending::Incomplete(cause), _) => Some(format!("incomplete: {cause}")),
            (_, Some(Verdict::Unusable(cause))) => Some(format!("the judge gave no verdict: {cause}")),
            (_, None) if self.case.bug.is_some() => Some("not judged".to_owned()),
            _ => None,
        }
    }

    pub fn result(&self) -> &'static str {
        match self.case.bug {
            Some(_) if self.is_caught() => "caught",
            Some(_) => "missed",
            None if self.comments() > 0 => "noisy",
            None if self.trouble().is_some() => "unknown",
            None => "quiet",
        }
    }
}

impl Results {
    pub fn load(path: &Path) -> Result<Self, Failure> {
        serde_json::from_str(&read_text(path)?).map_err(|error| {
            let hint = "make one with `argus eval run --save FILE`".to_owned();
            Failure::usage(format!("{} is no results file: {error}", path.display()), Some(hint))
        })
    }

    /// A reader sees the old file or the new one, never a part.
    pub fn save(&self, path: &Path) -> Result<(), Failure> {
        let write = || {
            let partial = path.with_added_extension("partial");
            path.parent().map(fs::create_dir_all).transpose()?;
            let mut file = File::create(&partial)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.sync_all()?;
            fs::rename(partial, path)
        };
        write().map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display()), None))
    }
}

/// The keys, such as `settings.review.maxFiles`, at which two setups differ.
pub fn differences(a: &Value, b: &Value) -> Vec<String> {
    let (Some(first), Some(second)) = (a.as_object(), b.as_object()) else {
        return if a == b { Vec::new() } else { vec![String::new()] };
    };
    let keys = first.keys().chain(second.keys().filter(|key| !first.contains_key(*key)));
    let within = |key: &String| {
        let inner = differences(&a[key], &b[key]).into_iter();
        inner.map(|inner| if inner.is_empty() { key.clone() } else { format!("{key}.{inner}") }).collect::<Vec<_>>()
    };
    keys.flat_map(within).collect()
}
