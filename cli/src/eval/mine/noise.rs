//! Tells the fix of a bug from other upkeep, by its subject, its files and its lines.

use argus_domain::scope::{is_bulk, is_test_or_doc};

const FIX_WORDS: &str = "fix fixes fixed fixing bug bugfix hotfix regression crash crashes panic leak deadlock";
const UPKEEP_WORDS: &str = "typo typos spelling grammar wording doc docs docstring docstrings documentation godoc \
    javadoc readme changelog comment comments example examples test tests testing flaky coverage ci build lint linter \
    linting clippy eslint flake8 ruff vet mypy pyright typing typings types annotation annotations hints style \
    formatting reformat fmt gofmt rustfmt prettier indentation whitespace warning warnings deprecation chore bump \
    revert merge";
const CODE_EXTENSIONS: &str =
    "c cc cjs cpp cs dart ex go h hpp java js jsx kt lua m mjs php py rb rs scala sh sql svelte swift ts tsx vue";
const COMMENT_STARTS: [&str; 7] = ["//", "/*", "* ", "# ", "-- ", "\"\"\"", "'''"];
const IMPORT_STARTS: [&str; 5] = ["import ", "from ", "use ", "using ", "#include"];

fn has_word(subject: &str, list: &str) -> bool {
    let subject = subject.to_lowercase();
    subject.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| list.split(' ').any(|listed| listed == word))
}

pub fn is_fix(subject: &str) -> bool {
    has_word(subject, FIX_WORDS) && !is_upkeep(subject)
}

pub fn is_upkeep(subject: &str) -> bool {
    has_word(subject, UPKEEP_WORDS)
}

pub fn is_product_code(path: &str) -> bool {
    let is_code =
        path.rsplit_once('.').is_some_and(|(_, ending)| CODE_EXTENSIONS.split(' ').any(|code| code == ending));
    is_code && !is_test_or_doc(path) && !is_bulk(path)
}

/// Whether a bug could lie in this line: it is no comment, import, bracket or sentence.
pub fn is_logic(line: &str) -> bool {
    let line = line.trim();
    let is_sentence = line.split(' ').count() >= 6 && !line.contains(['=', '(', '[', '{', ';']) && !line.ends_with(':');
    let is_go_import = line.starts_with('"') && line.ends_with('"') && !line.contains(' ');
    line.contains(char::is_alphanumeric)
        && !is_go_import
        && !is_sentence
        && !COMMENT_STARTS.iter().chain(&IMPORT_STARTS).any(|start| line.starts_with(start))
}

/// `lines` without what a formatter may change.
pub fn essence<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(str::chars).filter(|c| !c.is_whitespace() && !",;'\"".contains(*c)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fixes_of_behaviour_count() {
        for subject in ["fix(router): keep the query", "Fixes #12", "Avoid a panic on empty input"] {
            assert!(is_fix(subject), "{subject}");
        }
        for subject in ["Fix typo", "docs: fix link", "Add prefix option", "Revert \"Fix retry\"", "Fix flaky test"] {
            assert!(!is_fix(subject), "{subject}");
        }
    }
}
