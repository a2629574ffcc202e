//! Working files that git would pass through a filter.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use argus_domain::change::Content;
use argus_source::{Entry, Scope, Side};
use argus_testkit::git::Repo;

use crate::{branched, changes, snapshot, summary, text};

const FILTERED: Content = Content::Filtered { by_lfs: false };

/// Git stores what is under `vault` in capitals, and the filter leaves `.git/ran` behind.
fn with_vault() -> Repo {
    let attributes = "[attr]sealed filter=cipher\nvault/** sealed\n*.bin filter=lfs\n*.txt filter=undefined\n";
    let repo = branched(&[(".gitattributes", attributes)]);
    repo.git(&["config", "filter.cipher.clean", "touch .git/ran; tr a-z A-Z"]);
    repo.git(&["config", "filter.lfs.clean", "cat"]);
    repo.write("vault/keys", "canary one\n");
    set_time(&repo, "vault/keys", 100);
    repo.commit("Add");
    fs::remove_file(repo.path().join(".git/ran")).unwrap();
    repo
}

fn set_time(repo: &Repo, path: &str, milliseconds: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000) + Duration::from_millis(milliseconds);
    File::open(repo.path().join(path)).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_filtered_file_is_listed_but_never_read() {
    let repo = with_vault();
    repo.write("vault/keys", "canary two\n");
    repo.write("vault/new", "canary three\n");
    repo.write("inner/.gitattributes", "new filter=cipher\n");
    repo.write("inner/new", "canary four\n");
    repo.write("model.bin", "canary five\n");
    repo.write("plain.txt", "canary six\n");
    let working = snapshot(&repo, Scope::Working);

    let listed = changes(&working);
    assert_eq!(
        Vec::from_iter(listed.iter().map(|file| (file.path.as_str(), file.after.unwrap()))),
        [
            ("inner/.gitattributes", Content::Text),
            ("inner/new", FILTERED),
            ("model.bin", Content::Filtered { by_lfs: true }),
            ("plain.txt", Content::Text),
            ("vault/keys", FILTERED),
            ("vault/new", FILTERED),
        ]
    );
    assert_eq!(working.map_changes(|diff| diff.new.matches("canary").count()).unwrap(), [0, 0, 0, 1, 0, 0]);
    assert_eq!(working.read(Side::Head, "vault/keys").unwrap(), Entry::File { text: String::new(), content: FILTERED });
    assert_eq!(working.blob_text(working.files(Side::Head).unwrap().get("vault/keys").unwrap()).unwrap(), None);
    assert_eq!(working.search("canary", None, 10).unwrap().places, [("plain.txt".to_owned(), 1)]);
    assert_eq!(working.mentions(&["canary".into()], |_| true).unwrap().files.len(), 1);
    assert!(!repo.path().join(".git/ran").exists());
}

#[test]
fn a_filtered_file_that_is_older_than_the_index_is_not_listed() {
    let repo = with_vault();
    for (index_time, expected) in [(5000, 0), (101, 0), (100, 1)] {
        set_time(&repo, ".git/index", index_time);
        assert_eq!(changes(&snapshot(&repo, Scope::Working)).len(), expected, "{index_time}");
    }
}

#[test]
fn once_staged_it_is_read_as_git_stores_it() {
    let repo = with_vault();
    repo.write("vault/keys", "canary again\n");
    set_time(&repo, "vault/keys", 200);
    repo.git(&["add", "vault"]);
    let working = snapshot(&repo, Scope::Working);
    assert_eq!(summary(&working), ["vault/keys +1 -1"]);
    assert_eq!(text(&working, Side::Head, "vault/keys"), "CANARY AGAIN\n");
}
