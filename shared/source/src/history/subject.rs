//! What a commit's message says of it.

use argus_domain::text::shorten;

const MAX_SUBJECT_BYTES: usize = 200;
const FIX_WORDS: &str = "fix fixes fixed fixing bugfix hotfix bug bugs regression regressions revert reverts crash \
                         crashes panic panics segfault deadlock leak leaks race overflow incorrect incorrectly wrong \
                         broken prevent cve vulnerability";
/// What is mended without any behaviour having been wrong.
const CHORE_WORDS: &str = "typo typos spelling grammar wording doc docs docstring docstrings documentation readme \
                           changelog lint lints linter linting clippy whitespace indentation chore ci";

/// The first line, or for a host's merge the title of the pull request.
pub fn of(message: &str) -> String {
    shorten(title(message).or(lines(message).next()).unwrap_or_default(), MAX_SUBJECT_BYTES).to_string()
}

/// Whether the message says only that something was merged.
pub fn is_bare_merge(message: &str) -> bool {
    message.starts_with("Merge") && title(message).is_none()
}

/// Hosts put it below a first line of their own making.
fn title(message: &str) -> Option<&str> {
    let mut lines = lines(message);
    let first = lines.next().filter(|first| first.starts_with("Merge"))?;
    lines.next().filter(|_| first.contains("pull request #") || lines.any(|line| line.starts_with("See merge request")))
}

fn lines(message: &str) -> impl Iterator<Item = &str> {
    message.lines().map(str::trim).filter(|line| !line.is_empty())
}

pub fn is_fix(subject: &str) -> bool {
    let has_any = |list: &str| {
        let mut words = subject.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.any(|word| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word)))
    };
    has_any(FIX_WORDS) && !has_any(CHORE_WORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_mends_behaviour() {
        for subject in ["fix(parser): keep the last line", "Revert \"Cache it\"", "Avoid a crash on empty input"] {
            assert!(is_fix(subject), "{subject}");
        }
        for subject in ["Fix typo", "docs: fix a link", "fix lint", "Add a prefix to debug fixtures", "Rename fix_up"] {
            assert!(!is_fix(subject), "{subject}");
        }
    }

    #[test]
    fn a_hosts_merge_speaks_by_its_title() {
        for (message, subject, is_bare) in [
            ("Merge pull request #7 from author/branch\n\nRound down\n", "Round down", false),
            ("Merged in branch (pull request #7)\n\nRound down\n", "Round down", false),
            ("Merge branch 'a' into 'main'\n\nRound down\n\nSee merge request group/app!7", "Round down", false),
            ("Merge branch 'a' into 'main'\n\nSee merge request group/app!7", "Merge branch 'a' into 'main'", true),
            ("Merge branch 'a'\n\n# Conflicts:\n#\tpay.rs", "Merge branch 'a'", true),
            ("Round down\n\nAs pull request #7 asked.", "Round down", false),
        ] {
            assert_eq!((of(message).as_str(), is_bare_merge(message)), (subject, is_bare));
        }
    }
}
