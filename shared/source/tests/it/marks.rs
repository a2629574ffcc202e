//! Marks from `.gitattributes`.

use argus_domain::scope::Mark;
use argus_source::Snapshot;

use crate::{branched, numbered, since_main};

fn marked(snapshot: &Snapshot) -> Vec<(String, Mark)> {
    snapshot.map_changes(|diff| Some((diff.file.path, diff.mark?))).unwrap().into_iter().flatten().collect()
}

#[test]
fn inner_attribute_files_overrule_outer_ones() {
    let repo = branched(&[
        (".gitattributes", "[attr]made linguist-generated\n*.pb.go made\nthird/** linguist-vendored=true\n"),
        ("api/.gitattributes", "by-hand.pb.go -linguist-generated\n/client.ts linguist-generated\n"),
        ("third/ours/.gitattributes", "* linguist-vendored=false\n"),
    ]);
    for path in [
        "api/a.pb.go",
        "api/by-hand.pb.go",
        "api/client.ts",
        "api/v2/client.ts",
        "client.ts",
        "third/a.c",
        "third/ours/b.c",
    ] {
        repo.write(path, path);
    }
    repo.commit("Add");
    let expected =
        [("api/a.pb.go", Mark::Generated), ("api/client.ts", Mark::Generated), ("third/a.c", Mark::Vendored)];
    assert_eq!(marked(&since_main(&repo)), expected.map(|(path, mark)| (path.to_owned(), mark)));
}

#[test]
fn a_change_cannot_mark_itself() {
    let attributes = "made/** linguist-generated\nunmarked linguist-generated\n";
    let repo = branched(&[(".gitattributes", attributes), ("moved", &numbered("line", 9)), ("made/kept", "1\n")]);
    repo.write(".gitattributes", "made/** linguist-generated\nnew linguist-generated\n");
    repo.git(&["mv", "moved", "made/moved"]);
    ["new", "unmarked", "made/kept"].iter().for_each(|path| repo.write(path, path));
    repo.commit("Hide");
    assert_eq!(marked(&since_main(&repo)), [("made/kept".into(), Mark::Generated)]);
}
