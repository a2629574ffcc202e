//! Staged, working and branch changes, in every layout of repository.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use argus_domain::change::Content;
use argus_source::{Entry, Scope, Side, Snapshot, SourceError};
use argus_testkit::git::Repo;
use tempfile::TempDir;

use crate::{branched, changes, since_main, snapshot, summary, text};

fn failure(folder: &Path, scope: Scope) -> SourceError {
    Snapshot::local(folder, &scope, None).err().expect("the change cannot be read")
}

/// Clones `repo` into a new folder.
fn clone(repo: &Repo, flags: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    repo.git(&[&["clone"], flags, &[".", folder.path().to_str().unwrap()]].concat());
    folder
}

#[test]
fn staged_reads_the_index_and_not_the_files() {
    let repo = branched(&[("src/pay.rs", "good\n"), ("src/deep/same.rs", "same\n"), ("src-2/same.rs", "same\n")]);
    repo.write("src/pay.rs", "bug\n");
    repo.git(&["add", "."]);
    repo.write("src/pay.rs", "good\n");
    repo.write("later/planned.rs", "planned\n");
    repo.git(&["add", "--intent-to-add", "later"]);

    let staged = Snapshot::local(&repo.path().join("src/deep"), &Scope::Staged, None).unwrap();
    assert_eq!(summary(&staged), ["src/pay.rs +1 -1"]);
    assert_eq!(staged.list("").unwrap().unwrap(), ["src-2/", "src/"]);
    assert_eq!(
        [Side::Base, Side::Head, Side::Trusted].map(|side| text(&staged, side, "src/pay.rs")),
        ["good\n", "bug\n", "bug\n"]
    );
    assert!(staged.commit_messages().is_empty());
    assert_eq!(summary(&snapshot(&repo, Scope::Working)), ["later/planned.rs +1 -0"]);
}

#[test]
fn a_hook_sees_the_index_that_git_is_about_to_commit() {
    let repo = branched(&[("file", "old\n")]);
    repo.write("file", "new\n");
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\ncp \"$GIT_INDEX_FILE\" .git/seen\n");
    let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(repo.path().join(".git/hooks/pre-commit"), mode).unwrap();
    repo.git(&["commit", "--all", "--message", "Edit"]);
    repo.git(&["reset", "HEAD^"]);

    assert!(summary(&snapshot(&repo, Scope::Staged)).is_empty());
    let seen = Snapshot::local(repo.path(), &Scope::Staged, Some(&repo.path().join(".git/seen"))).unwrap();
    assert_eq!(summary(&seen), ["file +1 -1"]);
}

#[test]
fn a_repository_with_no_commit_starts_from_nothing() {
    let repo = Repo::new();
    assert!(summary(&snapshot(&repo, Scope::Staged)).is_empty());
    repo.write("src/first.rs", "first\n");
    assert_eq!(summary(&snapshot(&repo, Scope::Working)), ["src/first.rs +1 -0"]);
    repo.git(&["add", "."]);
    assert_eq!(summary(&snapshot(&repo, Scope::Staged)), ["src/first.rs +1 -0"]);
}

#[test]
fn a_conflict_is_named() {
    let repo = branched(&[("file", "start\n")]);
    repo.write("file", "ours\n");
    repo.commit("Ours");
    repo.git(&["switch", "main"]);
    repo.write("file", "theirs\n");
    repo.commit("Theirs");
    repo.git(&["read-tree", "-m", "main^", "main", "change"]);
    for scope in [Scope::Staged, Scope::Working] {
        assert_eq!(failure(repo.path(), scope).to_string(), "`file` has an unresolved merge conflict");
    }
}

#[test]
fn every_form_of_index_gives_the_same_change() {
    let forms: [&[&str]; 3] = [
        &["sparse-checkout", "set", "--sparse-index", "in"],
        &["update-index", "--split-index"],
        &["update-index", "--index-version=4"],
    ];
    for form in forms {
        let repo = branched(&[("in/file", "1\n"), ("out/deep/file", "2\n")]);
        repo.git(form);
        repo.write("in/file", "edited\n");
        repo.git(&["add", "in"]);
        for snapshot in [Scope::Staged, Scope::Working].map(|scope| snapshot(&repo, scope)) {
            assert_eq!(summary(&snapshot), ["in/file +1 -1"], "{form:?}");
            assert_eq!(text(&snapshot, Side::Head, "out/deep/file"), "2\n");
        }
    }
}

#[test]
fn linked_work_trees_and_borrowed_objects_are_read() {
    let repo = branched(&[("file", "1\n")]);
    let (linked, borrower) = (TempDir::new().unwrap(), clone(&repo, &["--shared"]));
    repo.git(&["worktree", "add", linked.path().to_str().unwrap(), "main"]);
    let [linked, borrower] = [&linked, &borrower].map(|folder| {
        fs::write(folder.path().join("file"), "1\n2\n").unwrap();
        repo.git(&["-C", folder.path().to_str().unwrap(), "add", "."]);
        [Scope::Staged, Scope::Working].map(|scope| {
            let snapshot = Snapshot::local(folder.path(), &scope, None).unwrap();
            assert_eq!(summary(&snapshot), ["file +1 -0"]);
            snapshot.repo_key()
        })
    });
    assert_eq!(linked[0], since_main(&repo).repo_key());
    assert_ne!(linked, borrower);
}

fn files_under(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![(path.clone(), fs::read(path).unwrap())] })
        .collect()
}

#[test]
fn working_takes_all_that_is_not_ignored_and_writes_nothing() {
    let repo = branched(&[(".gitignore", "*.log\n"), ("dir/deleted", "1\n"), ("edited", "2\n"), ("touched", "3\n")]);
    repo.git(&["config", "status.showUntrackedFiles", "no"]);
    repo.write("staged", "4\n");
    repo.git(&["add", "."]);
    fs::remove_dir_all(repo.path().join("dir")).unwrap();
    for (path, text) in [("edited", "5\n"), ("touched", "3\n"), ("new/deep/file", "6\n"), ("new/debug.log", "7\n")] {
        repo.write(path, text);
    }
    let before = files_under(repo.path());
    let working = snapshot(&repo, Scope::Working);
    assert!(files_under(repo.path()) == before);

    repo.write("edited", "too late\n");
    assert_eq!(summary(&working), ["dir/deleted +0 -1", "edited +1 -1", "new/deep/file +1 -0", "staged +1 -0"]);
    assert_eq!(text(&working, Side::Head, "edited"), "5\n");
    assert_eq!(working.read(Side::Head, "dir").unwrap(), Entry::Absent);
}

#[test]
fn working_converts_line_endings() {
    let repo = branched(&[("file", "a\nb\n"), ("same-size", "1\n")]);
    for key in ["core.autocrlf", "core.safecrlf"] {
        repo.git(&["config", key, "true"]);
    }
    repo.write("file", "a\r\nb\r\nc\r\n");
    repo.write("same-size", "2\n");
    let working = snapshot(&repo, Scope::Working);
    assert_eq!(summary(&working), ["file +1 -0", "same-size +1 -1"]);
    assert_eq!(text(&working, Side::Head, "file"), "a\nb\nc\n");
}

#[test]
fn a_link_is_never_followed() {
    let outside = TempDir::new().unwrap();
    fs::write(outside.path().join("file"), "canary\n").unwrap();
    let repo = branched(&[("folder/file", "inside\n")]);
    fs::remove_dir_all(repo.path().join("folder")).unwrap();
    symlink(outside.path(), repo.path().join("folder")).unwrap();
    symlink(outside.path().join("file"), repo.path().join("link")).unwrap();
    let working = snapshot(&repo, Scope::Working);
    repo.commit("Link");
    for snapshot in [working, since_main(&repo)] {
        let target = outside.path().join("file").display().to_string();
        assert_eq!(
            snapshot.read(Side::Head, "link").unwrap(),
            Entry::File { text: target.clone(), content: Content::Link }
        );
        assert_eq!(snapshot.read(Side::Head, "folder/file").unwrap(), Entry::Absent);
        assert_eq!(snapshot.read(Side::Head, &target).unwrap(), Entry::Absent);
        assert_eq!(snapshot.map_changes(|diff| diff.new.contains("canary")).unwrap(), [false; 3]);
        assert!(snapshot.search("canary", None, 1).unwrap().places.is_empty());
    }
}

#[test]
fn nested_repositories_are_not_entered() {
    let repo = branched(&[("file", "1\n")]);
    repo.git(&["clone", ".", "dirty"]);
    repo.git(&["clone", ".", "moved"]);
    repo.git(&["clone", ".", "absent"]);
    repo.commit("Add submodules");
    repo.write("dirty/file", "edited\n");
    repo.git(&["-C", "moved", "commit", "--allow-empty", "--message", "Move"]);
    fs::remove_dir_all(repo.path().join("absent/.git")).unwrap();
    repo.git(&["clone", ".", "untracked"]);
    let files = changes(&snapshot(&repo, Scope::Working));
    let seen: Vec<_> = files.iter().map(|file| (file.path.as_str(), file.after)).collect();
    assert_eq!(seen, [("moved", Some(Content::Submodule)), ("untracked", Some(Content::Submodule))]);
}

#[test]
fn a_branch_is_compared_with_its_merge_base() {
    let repo = branched(&[("file", "1\n")]);
    repo.write("ours", "2\n");
    repo.commit("First\n\nWith a body.");
    repo.commit("Second");
    repo.git(&["switch", "main"]);
    repo.write("theirs", "3\n");
    repo.commit("Elsewhere");
    repo.git(&["branch", "fix(ui)/#12+ü"]);
    repo.git(&["tag", "--annotate", "v1", "--message", "Release"]);
    repo.git(&["switch", "change"]);
    repo.write("uncommitted", "4\n");
    for name in ["main", "fix(ui)/#12+ü", "v1", "HEAD~2"] {
        let snapshot = snapshot(&repo, Scope::Base(name.into()));
        assert_eq!(summary(&snapshot), ["ours +1 -0"]);
        assert_eq!(snapshot.commit_messages(), ["First\n\nWith a body.", "Second"]);
    }
}

#[test]
fn only_the_last_fifty_messages_are_kept() {
    let repo = branched(&[]);
    (1..=52).for_each(|number| drop(repo.git(&["commit", "--allow-empty", "--message", &number.to_string()])));
    assert_eq!(since_main(&repo).commit_messages(), (3..=52).map(|number| number.to_string()).collect::<Vec<_>>());
}

#[test]
fn a_shallow_clone_works_only_if_it_reaches_the_merge_base() {
    let repo = Repo::new();
    repo.commit("Root");
    repo.commit("Early");
    repo.commit("Fork");
    repo.git(&["switch", "--create", "change"]);
    repo.write("file", "1\n");
    repo.commit("Edit");
    repo.commit("More");
    let shallow = |depth| clone(&repo, &["--no-local", "--no-single-branch", depth]);
    let base = Scope::Base("origin/main".into());
    assert_eq!(Snapshot::local(shallow("--depth=2").path(), &base, None).unwrap().commit_messages(), ["Edit", "More"]);

    let error = failure(shallow("--depth=1").path(), base);
    assert!(matches!(error, SourceError::NoMergeBase { shallow: true }));
    assert!(error.hint().unwrap().contains("git fetch --unshallow"));
}

#[test]
fn mistakes_are_named_with_a_next_step() {
    let repo = branched(&[]);
    let error = failure(clone(&repo, &[]).path(), Scope::Base("main".into()));
    assert_eq!(error.to_string(), "`main` names no commit");
    assert_eq!(error.hint().unwrap(), "did you mean `origin/main`?");
    assert!(error.is_usage());

    let elsewhere = TempDir::new().unwrap();
    assert!(matches!(failure(elsewhere.path(), Scope::Staged), SourceError::NotARepository(_)));
    assert!(matches!(failure(clone(&repo, &["--bare"]).path(), Scope::Working), SourceError::Bare));
    repo.git(&["switch", "--orphan", "unrelated"]);
    repo.commit("Another root");
    assert!(matches!(failure(repo.path(), Scope::Base("main".into())), SourceError::NoMergeBase { shallow: false }));
}
