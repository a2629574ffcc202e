//! Reads repositories that the real git made.

mod diff;
mod fetch;
mod filters;
mod history;
mod local;
mod marks;
mod mentions;
mod read;

use std::fs;

use argus_domain::change::{ChangedFile, Content};
use argus_source::{Entry, Scope, Side, Snapshot};
use argus_testkit::git::Repo;

/// A repository with `files` on `main`, and the branch `change` checked out.
fn branched(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo.commit("Start");
    repo.git(&["switch", "--create", "change"]);
    repo
}

fn snapshot(repo: &Repo, scope: Scope) -> Snapshot {
    Snapshot::local(repo.path(), &scope, None).unwrap()
}

fn since_main(repo: &Repo) -> Snapshot {
    snapshot(repo, Scope::Base("main".into()))
}

fn changes(snapshot: &Snapshot) -> Vec<ChangedFile> {
    snapshot.map_changes(|diff| diff.file).unwrap()
}

/// Each changed file as `path +added -removed`.
fn summary(snapshot: &Snapshot) -> Vec<String> {
    let describe = |file: &ChangedFile| {
        let from = file.renamed_from.as_ref().map(|from| format!("{from} => ")).unwrap_or_default();
        format!("{from}{} +{} -{}", file.path, file.added(), file.removed())
    };
    changes(snapshot).iter().map(describe).collect()
}

fn text(snapshot: &Snapshot, side: Side, path: &str) -> String {
    match snapshot.read(side, path).unwrap() {
        Entry::File { text, content: Content::Text } => text,
        other => panic!("{path} is {other:?}"),
    }
}

fn numbered(word: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{word} {number}\n")).collect()
}

/// Deletes a loose object, such as `HEAD:path`.
fn lose(repo: &Repo, object: &str) {
    let id = repo.git(&["rev-parse", object]);
    fs::remove_file(repo.path().join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
}
