//! The earlier commits that touched some lines.

use std::fs;

use argus_domain::change::Lines;
use argus_source::{Scope, Snapshot};
use argus_testkit::git::Repo;

use crate::{branched, lose, numbered, since_main, snapshot};

const FILE: &str = "src/pay";

fn project() -> Repo {
    let repo = branched(&[(FILE, &numbered("line", 30))]);
    repo.git(&["switch", "main"]);
    repo
}

/// Commits an edit, and returns the commit's id.
fn edit(repo: &Repo, path: &str, old: &str, new: &str, message: &str) -> String {
    repo.write(path, fs::read_to_string(repo.path().join(path)).unwrap().replacen(old, new, 1));
    repo.commit(message)
}

fn subjects(snapshot: &Snapshot, path: &str, lines: &[(u32, u32)]) -> Vec<String> {
    let lines = Vec::from_iter(lines.iter().map(|&(start, end)| Lines { start, end }));
    snapshot.history(path, &lines, 100).unwrap().into_iter().map(|change| change.subject).collect()
}

#[test]
fn lines_are_followed_as_they_move() {
    let repo = project();
    let fix = edit(&repo, FILE, "line 10\n", "ten\n", "Fix the rounding\n\nAt length.");
    edit(&repo, FILE, "line 1\n", "a\nb\nc\nline 1\n", "Add above");
    edit(&repo, FILE, "line 20\n", "", "Remove below");
    repo.git(&["switch", "--force-create", "change"]);
    edit(&repo, FILE, "ten\n", "TEN\n", "The change itself");
    let snapshot = since_main(&repo);

    assert_eq!(subjects(&snapshot, FILE, &[(13, 13)]), ["Fix the rounding", "Start"]);
    assert_eq!(subjects(&snapshot, FILE, &[(10, 12), (14, 22)]), ["Start"]);
    assert_eq!(subjects(&snapshot, FILE, &[(2, 2)]), ["Add above"]);
    assert_eq!(subjects(&snapshot, FILE, &[(22, 23)]), ["Remove below", "Start"]);
    assert_eq!(subjects(&snapshot, FILE, &[]), ["Remove below", "Add above", "Fix the rounding", "Start"]);
    assert_eq!(subjects(&snapshot, FILE, &[(0, u32::MAX)]), subjects(&snapshot, FILE, &[]));
    assert_eq!(subjects(&snapshot, &format!("./{FILE}"), &[(2, 2)]), ["Add above"]);
    for (path, lines) in [("absent", (1, 1)), ("src", (1, 1)), (FILE, (9, 3))] {
        assert!(subjects(&snapshot, path, &[lines]).is_empty(), "{path} {lines:?}");
    }

    let [found] = &snapshot.history(FILE, &[Lines::single(13)], 1).unwrap()[..] else { panic!("one was asked for") };
    assert_eq!((found.commit.as_str(), found.date.as_str(), found.is_fix), (fix.as_str(), "2023-11-14", true));
}

#[test]
fn renames_are_followed() {
    let repo = project();
    edit(&repo, FILE, "line 10\n", "ten\n", "Fix");
    repo.git(&["mv", "src", "lib"]);
    repo.commit("Move");
    repo.git(&["mv", "lib/pay", "billing"]);
    edit(&repo, "billing", "line 1\n", "", "Rename and edit");
    assert_eq!(subjects(&since_main(&repo), "billing", &[(9, 9)]), ["Fix", "Start"]);
}

#[test]
fn a_merge_gives_its_title_or_else_the_merged_commit() {
    for (message, expected) in [
        ("Merge pull request #1 from author/side\n\nRound down", "Round down"),
        ("Merge branch 'side'", "Fix the rounding"),
    ] {
        let repo = project();
        repo.git(&["switch", "--create", "side"]);
        edit(&repo, FILE, "line 10\n", "ten\n", "Fix the rounding");
        edit(&repo, FILE, "line 20\n", "twenty\n", "Tidy");
        repo.git(&["switch", "main"]);
        edit(&repo, FILE, "line 1\n", "", "Meanwhile");
        repo.git(&["merge", "side", "--message", message]);
        assert_eq!(subjects(&since_main(&repo), FILE, &[(9, 9)]), [expected, "Start"]);
    }
}

#[test]
fn history_ends_quietly_where_an_object_is_missing() {
    for object in ["HEAD~2", "HEAD~2^{tree}", "HEAD~2:src", "HEAD~2:src/pay"] {
        let repo = project();
        edit(&repo, FILE, "line 10\n", "ten\n", "Cannot be told");
        edit(&repo, FILE, "ten\n", "TEN\n", "Fix");
        lose(&repo, object);
        assert_eq!(subjects(&snapshot(&repo, Scope::Staged), FILE, &[(10, 10)]), ["Fix"], "{object}");
    }
    assert!(subjects(&snapshot(&Repo::new(), Scope::Staged), FILE, &[]).is_empty());
}

#[test]
fn a_busy_file_is_compared_a_bounded_number_of_times() {
    let repo = project();
    for _ in 0..20 {
        edit(&repo, FILE, "line 10", "line 10!", "Edit");
    }
    assert_eq!(subjects(&since_main(&repo), FILE, &[(10, 10)]), ["Edit"; 16]);
}
