//! Every kind of change to a file.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use argus_domain::change::Content::{Binary, Link, LossyText, Missing, Submodule, Text, TooLarge};
use argus_domain::change::{Content, Edit};
use argus_source::{Scope, Side, Snapshot, SourceError};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{branched, changes, lose, numbered, since_main, snapshot, summary, text};

fn contents(snapshot: &Snapshot) -> Vec<(Option<Content>, Option<Content>)> {
    changes(snapshot).iter().map(|file| (file.before, file.after)).collect()
}

#[test]
fn binary_and_latin_1_files_do_not_spoil_their_neighbour() {
    let repo = branched(&[]);
    repo.write("archive.tgz", b"\x1f\x8b\x08\x00\xff");
    repo.write("good.rs", "fn main() {}\n");
    repo.write("legacy.c", b"// caf\xe9\n");
    repo.commit("Add");
    let seen = since_main(&repo).map_changes(|diff| (diff.file.after, diff.file.added(), diff.new.to_owned())).unwrap();
    assert_eq!(
        seen,
        [
            (Some(Binary), 0, String::new()),
            (Some(Text), 1, "fn main() {}\n".into()),
            (Some(LossyText), 1, "// caf\u{fffd}\n".into())
        ]
    );

    repo.write("legacy.c", b"// caf\xe8\n");
    assert_eq!(summary(&snapshot(&repo, Scope::Working)), ["legacy.c +1 -1"]);
}

#[test]
fn odd_paths_keep_their_spelling() {
    let moved = numbered("moved", 5);
    let repo = branched(&[("ü.rs", "1\n"), ("a b.rs", "2\n"), ("y.rs", &moved), ("-\"q\"\t\\\n.rs", "3\n")]);
    for path in ["ü.rs", "a b.rs", "-\"q\"\t\\\n.rs"] {
        repo.write(path, "edited\n");
    }
    repo.write("x b/y.rs", &moved);
    fs::remove_file(repo.path().join("y.rs")).unwrap();
    let expected = ["-\"q\"\t\\\n.rs +1 -1", "a b.rs +1 -1", "y.rs => x b/y.rs +0 -0", "ü.rs +1 -1"];
    assert_eq!(summary(&snapshot(&repo, Scope::Working)), expected);
    repo.commit("Edit");
    assert_eq!(summary(&since_main(&repo)), expected);
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf_8_stay_apart_and_can_be_read() {
    let repo = branched(&[]);
    repo.write(OsStr::from_bytes(b"caf\xe8"), "grave\n");
    repo.write(OsStr::from_bytes(b"caf\xe9"), "acute\n");
    let snapshot = snapshot(&repo, Scope::Working);
    assert_eq!(summary(&snapshot), [r"caf\xe8 +1 -0", r"caf\xe9 +1 -0"]);
    assert_eq!(text(&snapshot, Side::Head, r"caf\xe9"), "acute\n");
}

#[test]
fn line_endings_are_kept_and_count_as_content() {
    let repo = branched(&[("crlf", "a\r\nb\r\nc\r\n"), ("ending", "a\nb\n"), ("patch", "-- x\nsame\nlast")]);
    repo.write("crlf", "a\r\nB\r\nc\r\n");
    repo.write("ending", "a\nb");
    repo.write("patch", "same\n++ y\nBinary files a/x and b/x differ\nlast");
    repo.commit("Edit");
    let snapshot = since_main(&repo);
    let edits: Vec<_> = changes(&snapshot).into_iter().map(|file| file.edits).collect();
    let second_line = vec![Edit { old: 1..2, new: 1..2 }];
    let patch = vec![Edit { old: 0..1, new: 0..0 }, Edit { old: 2..2, new: 1..3 }];
    assert_eq!(edits, [second_line.clone(), second_line, patch]);
    assert_eq!(text(&snapshot, Side::Head, "crlf"), "a\r\nB\r\nc\r\n");
}

#[test]
fn renames_modes_and_empty_files_are_listed() {
    let (edited, moved) = (numbered("edited", 20), numbered("moved", 20));
    let repo = branched(&[("edited", &edited), ("moved", &moved), ("run.sh", "true\n"), ("unlike", "old\n")]);
    repo.git(&["mv", "moved", "moved2"]);
    repo.git(&["rm", "edited", "unlike"]);
    repo.write("edited2", edited.replace("edited 7\n", "seven\n"));
    repo.write("empty", "");
    repo.write("unlike2", "new\n");
    fs::set_permissions(repo.path().join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let working = snapshot(&repo, Scope::Working);
    repo.commit("Move");
    assert_eq!(
        summary(&working),
        [
            "edited => edited2 +1 -1",
            "empty +0 -0",
            "moved => moved2 +0 -0",
            "run.sh +0 -0",
            "unlike +0 -1",
            "unlike2 +1 -0"
        ]
    );
    let files = changes(&since_main(&repo));
    assert_eq!(files, changes(&working));
    assert_eq!(files[0].edits, [Edit { old: 6..7, new: 6..7 }]);
    assert_eq!((files[1].before, files[1].after), (None, Some(Text)));
    assert_eq!(files.iter().filter(|file| file.mode_changed).map(|file| &file.path).collect::<Vec<_>>(), ["run.sh"]);
}

#[test]
fn a_path_can_change_its_type() {
    let repo = branched(&[("to-folder", "file\n"), ("to-file/inner", "inner\n"), ("to-link", "target")]);
    repo.git(&["rm", "-r", "."]);
    repo.git(&["reset"]);
    repo.write("to-folder/inner", "new inner\n");
    repo.write("to-file", "new file\n");
    symlink("target", repo.path().join("to-link")).unwrap();
    let working = snapshot(&repo, Scope::Working);
    assert_eq!(
        summary(&working),
        ["to-file +1 -0", "to-file/inner +0 -1", "to-folder +0 -1", "to-folder/inner +1 -0", "to-link +1 -1"]
    );
    assert_eq!(contents(&working)[4], (Some(Text), Some(Link)));
    repo.commit("Swap");
    assert_eq!(changes(&since_main(&repo)), changes(&working));
}

#[test]
fn a_submodule_is_only_a_pointer() {
    let repo = branched(&[]);
    let point = |digit: &str| repo.git(&["update-index", "--add", "--cacheinfo", "160000", &digit.repeat(40), "sub"]);
    point("1");
    repo.git(&["commit", "--message", "Add"]);
    point("2");
    let staged = snapshot(&repo, Scope::Staged);
    assert_eq!(summary(&staged), ["sub +0 -0"]);
    assert_eq!(contents(&staged), [(Some(Submodule), Some(Submodule))]);
}

#[test]
fn attributes_and_diff_settings_change_nothing() {
    let repo =
        branched(&[(".gitattributes", "a binary\nb -diff\nc diff=shout\n"), ("c", "1\n2\n"), ("old", "moved\n")]);
    let ran = repo.path().join(".git/ran");
    let program = format!("touch {}; cat", ran.display());
    for (key, value) in [
        ("diff.noprefix", "true"),
        ("color.ui", "always"),
        ("diff.renames", "false"),
        ("diff.algorithm", "patience"),
        ("diff.external", &program),
        ("diff.shout.textconv", &program),
    ] {
        repo.git(&["config", key, value]);
    }
    repo.git(&["mv", "old", "new"]);
    ["a", "b", "c"].iter().for_each(|path| repo.write(path, "1\n3\n"));
    let expected = ["a +2 -0", "b +2 -0", "c +1 -1", "old => new +0 -0"];
    assert_eq!(summary(&snapshot(&repo, Scope::Working)), expected);
    repo.commit("Edit");
    assert_eq!(summary(&since_main(&repo)), expected);
    assert!(!ran.exists());
}

#[test]
fn a_block_that_could_slide_lands_where_git_puts_it() {
    let test = |name: &str| format!("#[test]\nfn {name}() {{\n    check();\n}}\n\n");
    let repo = branched(&[("tests.rs", &[test("a"), test("c")].concat())]);
    repo.write("tests.rs", [test("a"), test("b"), test("c")].concat());
    assert!(repo.git(&["diff", "-U0"]).contains("@@ -5,0 +6,5 @@"));
    assert_eq!(changes(&snapshot(&repo, Scope::Working))[0].edits, [Edit { old: 5..5, new: 5..10 }]);
}

#[test]
fn a_file_over_the_limit_is_named_but_not_read() {
    let repo = branched(&[("gone", "text\n")]);
    fs::remove_file(repo.path().join("gone")).unwrap();
    fs::File::create(repo.path().join("huge")).unwrap().set_len((32 << 20) + 1).unwrap();
    let expected = [(Some(Text), None), (None, Some(TooLarge))];
    assert_eq!(contents(&snapshot(&repo, Scope::Working)), expected);
    repo.commit("Add");
    assert_eq!(contents(&since_main(&repo)), expected);
}

#[test]
fn a_very_long_file_gets_one_edit_that_covers_all_its_changes() {
    let long = "x\n".repeat(250_001);
    let repo = branched(&[("grown", &long), ("spread", &format!("same\nold\n{long}old\nsame\n"))]);
    repo.write("grown", format!("{long}x\n"));
    repo.write("spread", format!("same\nnew\n{long}same\n"));
    let edits: Vec<_> = changes(&snapshot(&repo, Scope::Working)).into_iter().flat_map(|file| file.edits).collect();
    assert_eq!(
        edits,
        [Edit { old: 250_001..250_001, new: 250_001..250_002 }, Edit { old: 1..250_004, new: 1..250_003 }]
    );
}

#[test]
fn missing_objects_matter_only_where_they_changed() {
    let repo = branched(&[("deleted", "1\n"), ("same", "needle 2\n"), ("still/file", "needle 3\n")]);
    repo.git(&["rm", "deleted"]);
    repo.write("added", "4\n");
    repo.write("folder/file", "5\n");
    repo.write("good", "needle\n");
    repo.commit("Edit");
    ["HEAD:added", "HEAD:same", "HEAD:still", "HEAD:folder"].iter().for_each(|object| lose(&repo, object));
    let snapshot = since_main(&repo);
    assert_eq!(summary(&snapshot), ["added +0 -0", "deleted +0 -1", "folder +0 -0", "good +1 -0"]);
    assert_eq!(
        contents(&snapshot),
        [(None, Some(Missing)), (Some(Text), None), (None, Some(Missing)), (None, Some(Text))]
    );
    assert_eq!(snapshot.search("needle", None, 10).unwrap().places, [("good".into(), 1)]);
}

#[test]
fn a_tree_with_a_repeated_name_is_refused() {
    let repo = branched(&[("one", "1\n"), ("two", "2\n")]);
    let entry = |path: &str| {
        let id = gix::ObjectId::from_hex(repo.git(&["rev-parse", &format!("HEAD:{path}")]).as_bytes()).unwrap();
        [b"100644 one\0", id.as_bytes()].concat()
    };
    repo.write(".git/tree", [entry("two"), entry("one")].concat());
    let tree = repo.git(&["hash-object", "-w", "-t", "tree", "--literally", ".git/tree"]);
    repo.git(&["update-ref", "HEAD", &repo.git(&["commit-tree", &tree, "-p", "HEAD", "-m", "Repeat"])]);
    assert!(
        matches!(since_main(&repo).map_changes(|_| ()), Err(SourceError::Unreadable(cause)) if cause.contains("repeated"))
    );
}

#[test]
fn edits_turn_the_old_text_into_the_new() {
    let piece = prop::sample::select(vec!["a\n", "b\n", "  c\n", "}\n", "\n", "a\r\n", "\r", "é"]);
    let text = prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat());
    let config = Config { cases: 5, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    // Many files to a repository, which also takes the parallel path.
    let outcome = TestRunner::new(config).run(&prop::collection::vec((text.clone(), text), 100), |texts| {
        let repo = branched(&[]);
        let files = || texts.iter().enumerate().map(|(number, texts)| (format!("{number:03}"), texts));
        files().for_each(|(path, (old, _))| repo.write(path, old));
        repo.commit("Old");
        files().for_each(|(path, (_, new))| repo.write(path, new));
        let patched = snapshot(&repo, Scope::Working).map_changes(|diff| {
            let [mut lines, new] = [diff.old, diff.new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
            for Edit { old, new: added } in diff.file.edits.iter().rev() {
                let added = &new[added.start as usize..added.end as usize];
                lines.splice(old.start as usize..old.end as usize, added.iter().copied());
            }
            (diff.file.path, lines.concat())
        });
        let expected = files().filter(|(_, (old, new))| old != new).map(|(path, (_, new))| (path, new.clone()));
        prop_assert_eq!(patched.unwrap(), expected.collect::<Vec<_>>());
        Ok(())
    });
    outcome.unwrap();
}
