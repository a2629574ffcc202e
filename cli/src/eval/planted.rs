//! Cases that carry their own code: a YAML header, then whole files with `+`, `-` or a space before each line.

use serde::{Deserialize, Serialize};

use super::case::{Bug, Case, Change};

macro_rules! files {
    ($($name:literal,)*) => { [$(($name, include_str!(concat!("../../../evals/", $name, ".case")))),*] };
}

const BUILT_IN: &[(&str, &str)] = &files![
    "go-clean-chunks",
    "go-wrapped-sentinel",
    "go-write-under-read-lock",
    "java-leaked-connection",
    "javascript-shared-array",
    "php-sort-injection",
    "python-changed-unit",
    "python-clean-counter",
    "python-last-page",
    "ruby-unscoped-download",
    "rust-split-character",
    "typescript-clean-rename",
    "typescript-unawaited-writes",
];

const FILE_START: &str = "=== ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planted {
    /// The commit's message.
    pub title: String,
    pub files: Vec<File>,
}

/// A side that is empty does not exist.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub before: String,
    pub after: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    title: String,
    #[serde(deserialize_with = "Option::deserialize")]
    bug: Option<Bug>,
}

pub fn built_in() -> Vec<Case> {
    BUILT_IN.iter().map(|(id, text)| parse(id, text).expect("the built-in cases are valid")).collect()
}

/// An error comes with its line.
pub fn parse(id: &str, text: &str) -> Result<Case, (usize, String)> {
    let (mut header, mut files) = (String::new(), Vec::<File>::new());
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(path) = line.strip_prefix(FILE_START).map(str::trim) {
            if path.contains(['"', '\\']) || path.split('/').any(|part| matches!(part, "" | "." | ".." | ".git")) {
                return Err((number, "expected a relative path, such as src/main.go".to_owned()));
            }
            files.push(File { path: path.to_owned(), ..File::default() });
            continue;
        }
        let Some(File { before, after, .. }) = files.last_mut() else {
            header.extend([line, "\n"]);
            continue;
        };
        let mut characters = line.chars();
        let sides = match characters.next() {
            Some('-') => vec![before],
            Some('+') => vec![after],
            // Editors strip the space from a blank line.
            Some(' ') | None => vec![before, after],
            Some(_) => return Err((number, "a file's line must start with `+`, `-` or a space".to_owned())),
        };
        sides.into_iter().for_each(|side| side.extend([characters.as_str(), "\n"]));
    }
    let Header { title, bug } = serde_saphyr::from_str(&header).map_err(|error| (1, error.to_string()))?;
    if files.iter().all(|file| file.before == file.after) {
        return Err((1, format!("the case changes no file; start each with `{FILE_START}PATH`")));
    }
    Ok(Case { id: id.to_owned(), change: Change::Planted(Planted { title, files }), bug })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_built_in_and_its_bug_lies_on_new_lines() {
        let cases = built_in();
        assert_eq!(std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../evals")).unwrap().count(), cases.len());
        for case in cases {
            let (Change::Planted(planted), Some(Bug { path, lines: [first, last], .. })) = (case.change, case.bug)
            else {
                continue;
            };
            let file = planted.files.iter().find(|file| file.path == path).unwrap();
            let lines: Vec<&str> = file.after.lines().collect();
            assert!(!file.before.contains(&lines[first as usize - 1..last as usize].join("\n")), "{}", case.id);
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let line = |files: &str| parse("id", &format!("title: Change\nbug: null\n{files}")).unwrap_err().0;
        assert_eq!([line("=== ../a\n+x\n"), line("=== a\n+x\ny\n"), line("=== a\n x\n")], [3, 5, 1]);
    }
}
