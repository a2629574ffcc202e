//! A change to review, the bug that it is known to hold, and the files that list such cases.

use std::collections::HashMap;
use std::path::PathBuf;

use argus_domain::text::digest;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::planted::{self, Planted};
use super::read_text;
use crate::exit::Failure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub change: Change,
    /// `None` for a clean case.
    pub bug: Option<Bug>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Reviewed against its first parent.
    Commit {
        repo: String,
        commit: String,
    },
    Planted(Planted),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bug {
    pub what: String,
    pub path: String,
    /// First and last, after the change.
    pub lines: [u32; 2],
    /// The start of the later fix, since a commit message may say little.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix_diff: Option<String>,
}

/// One line of a case file. Other fields are ignored.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a case with id, repo, commit and bug")]
pub struct Row {
    pub id: String,
    pub repo: String,
    pub commit: String,
    pub fix: Option<String>,
    /// Required, so that a misspelt key does not make a case clean.
    #[serde(deserialize_with = "Option::deserialize")]
    pub bug: Option<Bug>,
}

/// With no file, the built-in cases.
pub fn load(files: &[PathBuf]) -> Result<Vec<Case>, Failure> {
    if files.is_empty() {
        return Ok(planted::built_in());
    }
    let (mut cases, mut places) = (Vec::new(), HashMap::new());
    for file in files {
        let text = read_text(file)?;
        let found = match file.file_stem().filter(|_| file.extension().is_some_and(|ending| ending == "case")) {
            Some(name) => planted::parse(&name.to_string_lossy(), &text).map(|case| vec![(1, case)]),
            None => parse(&text),
        };
        let place = |line| format!("{}:{line}", file.display());
        let found = found.map_err(|(line, cause)| Failure::usage(format!("{}: {cause}", place(line)), None))?;
        if found.is_empty() {
            let hint = "make some with `argus eval mine`".to_owned();
            return Err(Failure::usage(format!("{} holds no case", file.display()), Some(hint)));
        }
        for (line, case) in found {
            if let Some(first) = places.insert(case.id.clone(), place(line)) {
                return Err(Failure::usage(format!("{}: the id `{}` is also at {first}", place(line), case.id), None));
            }
            cases.push(case);
        }
    }
    Ok(cases)
}

/// Reads one JSON array, or one object after another. Each case, or the error, comes with its line.
fn parse(text: &str) -> Result<Vec<(usize, Case)>, (usize, String)> {
    let values: Result<Vec<&RawValue>, _> = if text.trim_start().starts_with('[') {
        serde_json::from_str(text)
    } else {
        serde_json::Deserializer::from_str(text).into_iter().collect()
    };
    let (mut line, mut counted) = (1, 0);
    let read = |value: &RawValue| {
        let start = value.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let row: Row = serde_json::from_str(value.get()).map_err(|error| located(&error, line))?;
        Ok((line, checked(row).map_err(|rule| (line, rule.to_owned()))?))
    };
    values.map_err(|error| located(&error, 1))?.into_iter().map(read).collect()
}

fn located(error: &serde_json::Error, first_line: usize) -> (usize, String) {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let kind = if error.is_data() { "" } else { "not valid JSON: " };
    (first_line + error.line().saturating_sub(1), format!("{kind}{cause}"))
}

fn checked(row: Row) -> Result<Case, &'static str> {
    let [id, repo, commit] = [&row.id, &row.repo, &row.commit].map(|field| field.trim().to_owned());
    if id.is_empty() || repo.is_empty() {
        return Err("`id` and `repo` must not be empty");
    }
    // A name could move, or be read as an option.
    if !(7..=40).contains(&commit.len()) || !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err("`commit` must be a commit id of 7 to 40 hex digits");
    }
    if row.bug.as_ref().is_some_and(|bug| bug.what.trim().is_empty()) {
        return Err("`bug.what` must describe the bug; a clean case has `\"bug\": null`");
    }
    Ok(Case { id, change: Change::Commit { repo, commit }, bug: row.bug })
}

/// Takes one case from each repository in turn. Only the ids decide, so two runs take the same cases.
pub fn sample(mut cases: Vec<Case>, size: usize) -> Vec<Case> {
    cases.sort_by_cached_key(|case| digest([&case.id]));
    let mut taken: HashMap<Option<String>, usize> = HashMap::new();
    let turn = |case: Case| {
        let repo = if let Change::Commit { repo, .. } = &case.change { Some(repo.clone()) } else { None };
        (*taken.entry(repo).and_modify(|turn| *turn += 1).or_default(), case)
    };
    let mut turns: Vec<(usize, Case)> = cases.into_iter().map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().take(size).map(|(_, case)| case).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(id: &str, repo: &str) -> String {
        format!(r#"{{"id": "{id}", "repo": "{repo}", "commit": "abc1234", "language": "go", "bug": null}}"#)
    }

    fn cases(text: &str) -> Vec<Case> {
        parse(text).unwrap().into_iter().map(|(_, case)| case).collect()
    }

    #[test]
    fn lines_and_arrays_read_alike() {
        let (a, b) = (row("a", "o/n"), row("b", "o/n"));
        let plain = cases(&format!("{a}\n{b}\n"));
        assert_eq!(plain.len(), 2);
        for text in
            [format!("\r\n{a}\r\n \r\n{b}"), format!("\n[\n{a},\n{b}\n]\n"), format!("{a}{b}").replace(',', ",\n")]
        {
            assert_eq!(cases(&text), plain);
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let good = row("a", "o/n");
        for (bad, named) in [
            (good.replace("abc1234", "--output=x"), "`commit` must be"),
            (good.replace("\"bug\"", "\"bugs\""), "missing field `bug`"),
            (good.replace("null", "nul"), "expected ident"),
            ("7".to_owned(), "expected a case"),
        ] {
            for text in [format!("{good}\n\n{bad}\n"), format!("[\n{good},\n{bad}]")] {
                let (line, cause) = parse(&text).unwrap_err();
                assert!(line == 3 && cause.contains(named), "{line}: {cause}");
            }
        }
    }

    #[test]
    fn a_sample_is_spread_over_repositories_whatever_the_order() {
        let rows = (0..20).map(|number| row(&format!("a{number}"), "o/a")).chain([row("b", "o/b"), row("c", "o/c")]);
        let all = cases(&rows.collect::<String>());
        let three = sample(all.clone(), 3);
        assert!(["b", "c"].iter().all(|id| three.iter().any(|case| case.id == *id)));
        assert_eq!(sample(all.into_iter().rev().collect(), 5)[..3], three);
    }
}
