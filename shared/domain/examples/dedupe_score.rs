//! Scores the merging of duplicates on labelled review comments: `dedupe_score FILE SPLIT`.
//!
//! Each line of the file is a pull request, `{"split": "test", "groups": [["comment", ...], ...]}`, and the comments
//! of one group describe one problem. They carry no place, so all are put on one line and only their words count.

use std::collections::BTreeSet;
use std::error::Error;

use argus_domain::change::Lines;
use argus_domain::finding::{Category, Finding, Severity, Support};
use argus_domain::{ledger, text};

const SAMPLES_PER_PULL_REQUEST: usize = 50;
const OVERLAP_THRESHOLD: f64 = 0.14;

#[derive(serde::Deserialize)]
struct PullRequest {
    split: String,
    groups: Vec<Vec<String>>,
}

/// The number of its group, and its text.
type Comment<'a> = (usize, &'a str);

#[derive(Default)]
struct Pairs {
    merged: u32,
    alike: u32,
    merged_and_alike: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, split] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: dedupe_score FILE SPLIT".into());
    };
    let all: Vec<PullRequest> =
        std::fs::read_to_string(file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let whole: Vec<Vec<Comment>> = all.iter().filter(|pull| pull.split == *split).map(comments).collect();
    if whole.is_empty() {
        return Err(format!("{file} has no split named {split}").into());
    }
    score("all comments", &whole);
    for size in [2, 3, 5, 10] {
        let large_enough = whole.iter().filter(|comments| comments.len() >= size);
        let samples =
            large_enough.flat_map(|all| (0..SAMPLES_PER_PULL_REQUEST).map(move |seed| sample(all, size, seed)));
        score(&format!("{size} at a time"), &samples.collect::<Vec<_>>());
    }
    Ok(())
}

fn comments(pull: &PullRequest) -> Vec<Comment<'_>> {
    let groups = pull.groups.iter().enumerate();
    groups.flat_map(|(group, texts)| texts.iter().map(move |text| (group, text.as_str()))).collect()
}

fn sample<'a>(all: &[Comment<'a>], size: usize, seed: usize) -> Vec<Comment<'a>> {
    let mut shuffled = all.to_vec();
    shuffled.sort_by_cached_key(|(_, comment)| text::digest([&seed.to_string(), *comment]));
    shuffled.truncate(size);
    shuffled
}

fn score(name: &str, sets: &[Vec<Comment>]) {
    let (mut ours, mut overlap) = (Pairs::default(), Pairs::default());
    for set in sets {
        let kept = ledger::distinct(set.iter().enumerate().map(finding).collect(), &mut Vec::new());
        let cluster = |index: usize| kept.iter().position(|best| best.support.found_by.contains(&index.to_string()));
        for (first, second) in (0..set.len()).flat_map(|second| (0..second).map(move |first| (first, second))) {
            let is_alike = set[first].0 == set[second].0;
            ours.count(cluster(first) == cluster(second), is_alike);
            overlap.count(jaccard(set[first].1, set[second].1) >= OVERLAP_THRESHOLD, is_alike);
        }
    }
    println!("{name:12}  Argus: {}  word overlap: {}", ours.figures(), overlap.figures());
}

/// Each comment has a reviewer of its own, so the reviewers of a kept finding tell what was merged into it.
fn finding((index, (_, comment)): (usize, &Comment)) -> Finding {
    Finding {
        path: String::new(),
        lines: Lines::single(1),
        code: String::new(),
        on_removed_code: false,
        severity: Severity::Major,
        category: Category::Logic,
        title: String::new(),
        failure: (*comment).to_owned(),
        suggestion: None,
        confidence: 1.0,
        support: Support { found_by: vec![index.to_string()], ..Support::default() },
    }
}

fn jaccard(first: &str, second: &str) -> f64 {
    let words = |text: &str| -> BTreeSet<String> {
        let all = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        all.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (first, second) = (words(first), words(second));
    first.intersection(&second).count() as f64 / first.union(&second).count() as f64
}

impl Pairs {
    fn count(&mut self, is_merged: bool, is_alike: bool) {
        self.merged += u32::from(is_merged);
        self.alike += u32::from(is_alike);
        self.merged_and_alike += u32::from(is_merged && is_alike);
    }

    fn figures(&self) -> String {
        let [merged, alike, both] = [self.merged, self.alike, self.merged_and_alike].map(f64::from);
        format!("F1 {:.3}, precision {:.3}, recall {:.3}", 2.0 * both / (merged + alike), both / merged, both / alike)
    }
}
