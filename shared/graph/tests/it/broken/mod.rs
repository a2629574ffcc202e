//! Broken callers. In a fixture, `== path` starts a file, and a line that starts with `-` or `+` exists only before or
//! only after the change. A line that ends in `broken` must be reported, one that ends in `doubt` must be handed to the
//! model, and no other line may be either.

mod go;
mod python;
mod script;

use std::collections::{BTreeMap, BTreeSet};

use argus_domain::change::ChangedFile;
use argus_graph::broken::{self, Breakage};
use argus_graph::{Cache, Graph};
use argus_source::{Scope, Snapshot};
use argus_testkit::git::Repo;

/// The files of one side. A path that starts with the other side's sign is left out.
fn side(fixture: &str, own: char, other: char) -> BTreeMap<&str, Vec<&str>> {
    let mut files = BTreeMap::new();
    for (path, text) in fixture.split("\n== ").filter_map(|file| file.split_once('\n')) {
        let lines = text.lines().filter(|line| !line.starts_with(other)).map(|line| line.trim_start_matches(own));
        files.extend((!path.starts_with(other)).then(|| (path.trim_start_matches(own), lines.collect())));
    }
    files
}

/// The repository must outlive the graph.
pub fn changed(fixture: &str) -> (Repo, Graph, Vec<ChangedFile>) {
    let repo = Repo::new();
    for (own, other) in [('-', '+'), ('+', '-')] {
        repo.git(&["rm", "-rq", "--ignore-unmatch", "."]);
        side(fixture, own, other).into_iter().for_each(|(path, lines)| repo.write(path, lines.join("\n") + "\n"));
        repo.commit("Change");
    }
    let snapshot = Snapshot::local(repo.path(), &Scope::Base("HEAD~1".into()), None).unwrap();
    let files = snapshot.map_changes(|diff| diff.file).unwrap();
    (repo, Graph::new(snapshot, Cache::default()), files)
}

fn breakage(fixture: &str) -> (Breakage, Vec<String>) {
    let (_repo, graph, files) = changed(fixture);
    (broken::suspects(&graph, &files).check(&graph).unwrap(), graph.notes())
}

#[track_caller]
fn check(fixture: &str) -> Breakage {
    let marked = |mark: &str| -> BTreeSet<String> {
        let files = side(fixture, '+', '-').into_iter();
        let lines = files.flat_map(|(path, lines)| (1..).zip(lines).map(move |(number, line)| (path, number, line)));
        lines.filter(|(.., line)| line.ends_with(mark)).map(|(path, number, _)| format!("{path}:{number}")).collect()
    };
    let (found, _) = breakage(fixture);
    let quoted = found.certain.iter().flat_map(|finding| finding.failure.split('`'));
    let certain = quoted.filter(|text| text.contains(':')).map(str::to_owned).collect();
    let doubtful = found.doubtful.iter().flat_map(|doubt| &doubt.places).map(|(path, line)| format!("{path}:{line}"));
    assert_eq!((certain, doubtful.collect()), (marked(" broken"), marked(" doubt")), "{found:#?}");
    found
}

#[test]
fn each_definition_has_one_finding_on_its_own_line() {
    let found = check(
        "
== pay.py
import os
-def refund(order): pass
-def cancel(order): pass
LIMIT = 1
RATE = 2
-def charge(order): pass
+def charge(order, card): pass
== shop.py
import pay
pay.refund(1)  # broken
pay.cancel(1)  # broken
pay.charge(1)  # broken
pay.charge(1, 2, 3)
pay.charge(order=1)  # broken
",
    );
    let show = |it: &argus_domain::finding::Finding| {
        format!("{} {} {:?}\n{}\n{}\n", it.place(), it.on_removed_code, it.code, it.title, it.failure)
    };
    insta::assert_snapshot!(found.certain.iter().map(show).collect::<String>(), @r#"
    pay.py:2 true "def cancel(order): pass"
    `cancel` was removed, but is still used
    This breaks `shop.py:3`. Update these uses, or keep the name.
    pay.py:4 false "def charge(order, card): pass"
    Calls to `charge` no longer fit its parameters
    This breaks `shop.py:4` passes nothing for `card`; `shop.py:6` passes nothing for `card`. Update these calls, or keep accepting them.
    pay.py:2 true "def refund(order): pass"
    `refund` was removed, but is still used
    This breaks `shop.py:2`. Update these uses, or keep the name.
    "#);
}

#[test]
fn a_change_that_cannot_break_a_caller_searches_for_nothing() {
    let (_repo, graph, files) = changed(
        "
== pay.py
+import os
-def charge(order):
+def charge(order, card=None):
-    return 1
+    return 2
+def refund(): pass
== pay.go
package pay
-func Charge(order int) {}
+func Charge(amount int, more ...int) {}
-func Moved() {}
== +moved.go
package pay
func Moved() {}
== pay.ts
export const kept = 1;
-function unexported() {}
",
    );
    assert_eq!(broken::suspects(&graph, &files).names(), [""; 0]);
}

#[test]
fn a_removed_name_in_another_language_is_a_doubt() {
    check(
        "
== src/pay.rs
-pub fn refund() {}
-pub fn cancel() {}
pub fn charge() {}
== +src/order.rs
pub fn cancel() {}
== src/main.rs
fn main() {
    pay::refund(); // doubt
    order::cancel();
}
",
    );
}

#[test]
fn fixtures_and_files_that_do_not_parse_fail_no_gate() {
    check(&format!(
        "
== pay.py
-def refund(): pass
LIMIT = 1
== order.py
-def close(): pass
+def close(: pass
== tests/fixtures/shop.py
from pay import refund
== shop.py
from order import close
== unfinished.py
from pay import refund  # doubt
def (
== deep.py
from pay import refund  # doubt
x = {}1{}
",
        "[".repeat(300),
        "]".repeat(300)
    ));
}

#[test]
fn a_name_with_ten_thousand_references_is_checked_in_part_and_noted() {
    let users = (0..500).map(|user| format!("== user{user}.py\nimport pay\n{}", "pay.refund()\n".repeat(20)));
    let (found, notes) =
        breakage(&format!("\n== pay.py\n-def refund(): pass\nLIMIT = 1\n{}", users.collect::<String>()));
    let [finding] = &found.certain[..] else { panic!("{found:#?}") };
    assert!(finding.failure.contains("`user0.py:6`; and 1995 more."), "{}", finding.failure);
    assert_eq!(notes, ["a changed name is in too many files to check them all for broken callers"]);
}
