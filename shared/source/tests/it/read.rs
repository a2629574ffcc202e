//! Reading, listing and searching the head.

use argus_source::{Entry, Side, Snapshot, SourceError};
use argus_testkit::git::Repo;

use crate::{branched, since_main, text};

fn project() -> (Repo, Snapshot) {
    let repo = branched(&[
        ("README.md", "pay here\r\nand pay\r\n"),
        ("logo.png", "\0pay"),
        ("src/billing/pay.rs", "fn pay() {}\n\nfn refund() { pay(); pay() }\n"),
        ("src/main.rs", "pay()"),
        ("tests/billing/pay.rs", "pay()\n"),
    ]);
    let snapshot = since_main(&repo);
    (repo, snapshot)
}

fn places(snapshot: &Snapshot, pattern: &str, glob: Option<&str>) -> Vec<String> {
    snapshot.search(pattern, glob, 100).unwrap().places.iter().map(|(path, line)| format!("{path}:{line}")).collect()
}

#[test]
fn paths_lead_to_files_folders_or_nothing() {
    let (_repo, snapshot) = project();
    assert_eq!(text(&snapshot, Side::Head, "./src/main.rs"), "pay()");
    assert_eq!(snapshot.read(Side::Head, "src/").unwrap(), Entry::Folder);
    for path in ["src/other.rs", "src/main.rs/inner", "src/../README.md", ".git/config"] {
        assert_eq!(snapshot.read(Side::Head, path).unwrap(), Entry::Absent, "{path}");
    }
    assert_eq!(snapshot.list("").unwrap().unwrap(), ["README.md", "logo.png", "src/", "tests/"]);
    assert_eq!(snapshot.list("src").unwrap().unwrap(), ["billing/", "main.rs"]);
    assert_eq!(snapshot.list("README.md").unwrap(), None);
}

#[test]
fn a_made_up_path_gets_its_near_matches() {
    let (_repo, snapshot) = project();
    assert_eq!(snapshot.similar_paths("tests/pay.rs").unwrap(), ["tests/billing/pay.rs", "src/billing/pay.rs"]);
    assert_eq!(snapshot.similar_paths("src/mian.rs").unwrap(), ["src/main.rs"]);
    assert!(snapshot.similar_paths("Dockerfile").unwrap().is_empty());
}

#[test]
fn search_finds_each_line_of_text_once() {
    let (_repo, snapshot) = project();
    assert_eq!(
        places(&snapshot, "pay", None),
        [
            "README.md:1",
            "README.md:2",
            "src/billing/pay.rs:1",
            "src/billing/pay.rs:3",
            "src/main.rs:1",
            "tests/billing/pay.rs:1"
        ]
    );
    assert_eq!(places(&snapshot, "^and pay$", None), ["README.md:2"]);
    assert!(places(&snapshot, r"here\s+and", None).is_empty());
}

#[test]
fn a_glob_matches_names_paths_or_folders() {
    let (_repo, snapshot) = project();
    let (billing, main, test) = ("src/billing/pay.rs:3", "src/main.rs:1", "tests/billing/pay.rs:1");
    let cases: [(&str, &[&str]); 6] = [
        ("*.rs", &[billing, main, test]),
        ("src/*.rs", &[main]),
        ("src", &[billing, main]),
        ("./src/billing/", &[billing]),
        ("billing", &[billing, test]),
        ("*.md", &[]),
    ];
    for (glob, expected) in cases {
        assert_eq!(places(&snapshot, r"pay\(\)($|;)", Some(glob)), expected, "{glob}");
    }
}

#[test]
fn search_says_when_it_leaves_hits_out() {
    let repo = branched(&[]);
    (0..600).for_each(|number| repo.write(format!("{number:03}"), "hit\n"));
    repo.commit("Add");
    let snapshot = since_main(&repo);
    for (most, more) in [(0, true), (512, true), (599, true), (600, false)] {
        let hits = snapshot.search("hit", None, most).unwrap();
        assert_eq!(hits.places, (0..most).map(|number| (format!("{number:03}"), 1)).collect::<Vec<_>>());
        assert_eq!(hits.more, more);
    }
}

#[test]
fn a_bad_pattern_is_the_callers_mistake() {
    let (_repo, snapshot) = project();
    for (pattern, glob) in [("pay(", None), ("pay", Some("[")), (r"\w{1000}{1000}", None)] {
        assert!(matches!(snapshot.search(pattern, glob, 1), Err(SourceError::BadPattern(_))), "{pattern}");
    }
}
