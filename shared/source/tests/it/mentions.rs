//! The list of files, and the files that mention a name.

use std::os::unix::fs::symlink;

use argus_source::{Scope, Side, Snapshot};

use crate::{branched, lose, numbered, since_main, snapshot};

/// Each file as `path name*count ...`, then how many were not searched.
fn mentions(snapshot: &Snapshot, names: &[&str]) -> (Vec<String>, usize) {
    let owned = Vec::from_iter(names.iter().map(|name| name.to_string()));
    let found = snapshot.mentions(&owned, |path| !path.ends_with(".md")).unwrap();
    let files = found.files.iter().map(|file| {
        file.names.iter().fold(file.path.clone(), |line, (name, count)| format!("{line} {}*{count}", names[*name]))
    });
    (files.collect(), found.unsearched)
}

#[test]
fn files_are_regular_and_in_path_order() {
    let repo = branched(&[("a/b/deep", "1"), ("a/z", "2"), ("a.rs", "3"), ("a0", "4"), ("a/a", "5")]);
    symlink("a.rs", repo.path().join("link")).unwrap();
    repo.write("new", "\0");
    repo.commit("Add");
    let snapshot = since_main(&repo);
    let files = snapshot.files(Side::Head).unwrap();
    assert_eq!(Vec::from_iter(files.iter().map(|(path, _)| path)), ["a.rs", "a/a", "a/b/deep", "a/z", "a0", "new"]);
    let paths_in = |folder| Vec::from_iter(files.in_folder(folder).map(|(path, _)| path));
    assert_eq!([paths_in(""), paths_in("a"), paths_in("b")], [vec!["a.rs", "a0", "new"], vec!["a/a", "a/z"], vec![]]);
    let text = |path| snapshot.blob_text(files.get(path).unwrap()).unwrap();
    assert_eq!([text("a/z"), text("new")], [Some("2".into()), None]);
    assert_eq!(snapshot.files(Side::Base).unwrap().get("new"), None);
}

#[test]
fn only_whole_words_count() {
    let repo = branched(&[
        ("a", "pay(pay_all, repay, pay2, x.pay) pay"),
        ("b", "pay-day paid? $pay"),
        ("c", "payment Pay"),
        ("d.md", "pay"),
        ("e", "\0 pay"),
    ]);
    let (files, unsearched) = mentions(&since_main(&repo), &["pay_all", "pay", "pay-day", "paid?", "", "pay"]);
    assert_eq!(files, ["a pay_all*1 pay*3 pay*3", "b pay*2 pay-day*1 paid?*1 pay*2"]);
    assert_eq!(unsearched, 0);
}

#[test]
fn files_that_are_large_or_missing_are_counted() {
    let repo = branched(&[("large", &"pay ".repeat(300_000)), ("lost", "pay"), ("small", "pay()")]);
    lose(&repo, "HEAD:lost");
    assert_eq!(mentions(&since_main(&repo), &["pay"]), (vec!["small pay*1".into()], 2));
}

#[test]
fn packed_loose_and_working_files_are_all_searched() {
    let repo = branched(&[]);
    let text = |number: usize| format!("{}{}", numbered("line", 50), "pay ".repeat(number % 150 + 1));
    for number in 0..400 {
        repo.write(format!("{number:03}"), text(number));
        if number % 100 == 50 {
            repo.commit("Add");
        }
        if [50, 100].contains(&number) {
            repo.git(&["repack", "-d"]);
        }
    }
    repo.write("packed-large", "pay ".repeat(300_000));
    repo.git(&["add", "packed-large"]);
    repo.git(&["repack", "-d"]);
    let expected = (0..400).map(|number| format!("{number:03} pay*{}", number % 150 + 1)).collect();
    assert_eq!(mentions(&snapshot(&repo, Scope::Working), &["pay"]), (expected, 1));
}
