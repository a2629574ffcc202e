//! `argus eval mine`: the SZZ method. The lines that a fix changed are blamed back to the commit that wrote them.

mod blame;
mod noise;

use std::collections::HashSet;
use std::fs;

use argus_domain::text::{count, shorten};

use self::blame::{Origin, Patch};
use super::arguments::Mine;
use super::case::{Bug, Row};
use super::git::Git;
use super::repositories::{Repositories, owner_and_name};
use crate::environment::Environment;
use crate::exit::{Exit, Failure};
use crate::output;

/// A larger fix does other things too, and its lines say little about the bug.
const LARGEST_FIX: Size = Size { files: 3, lines: 60 };
/// A larger commit is an import or a sweeping rewrite, which only took the blame from an earlier one.
const LARGEST_CAUSE: Size = Size { files: 40, lines: 2000 };
/// Blamed lines further than this from the first are left out of the bug's place.
const LONGEST_PLACE: u32 = 30;
const MAX_MESSAGE_BYTES: usize = 1000;
const MAX_DIFF_BYTES: usize = 4000;

struct Size {
    files: usize,
    lines: usize,
}

impl Size {
    fn admits(&self, files: &[(String, usize)]) -> bool {
        files.len() <= self.files && files.iter().map(|(_, lines)| lines).sum::<usize>() <= self.lines
    }
}

pub fn run(mine: &Mine, environment: &Environment) -> Result<Exit, Failure> {
    Git::require()?;
    let git = Repositories { environment, folder: None }.find(&mine.repo, None)?;
    // The cases must run from any folder.
    let repo = fs::canonicalize(&mine.repo).map_or(mine.repo.clone(), |folder| folder.display().to_string());
    // Blame and diffs name paths from the top.
    let git = Git::at(git.run(["rev-parse", "--absolute-git-dir"])?);
    let log = git.run(["rev-list", "--min-parents=1", "--max-parents=1", "--format=%H %s", "HEAD", "--"])?;
    let commits = log.lines().filter_map(|line| line.split_once(' ')).filter(|(id, _)| *id != "commit");

    let (mut cases, mut seen, mut fixes, mut unreadable) = (String::new(), HashSet::new(), 0, Vec::new());
    for (fix, _) in commits.filter(|(_, subject)| noise::is_fix(subject)) {
        fixes += 1;
        match trace(&git, fix) {
            Ok(Some((commit, bug))) if seen.insert(commit.clone()) => {
                let id = format!("{}-{}", owner_and_name(&repo).1, &commit[..10]);
                let row = Row { id, repo: repo.clone(), commit, fix: Some(fix.to_owned()), bug: Some(bug) };
                cases += &(serde_json::to_string(&row).expect("a case is plain JSON") + "\n");
            }
            Ok(_) => {}
            Err(failure) => unreadable.push(failure.problem),
        }
        if seen.len() == mine.limit.get() {
            break;
        }
    }

    match &mine.output {
        Some(path) => (path.parent().map(fs::create_dir_all).transpose())
            .and_then(|_| fs::write(path, cases))
            .map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display()), None))?,
        None => output::print(&cases)?,
    }
    output::note(&format!("Made {} from {}", count(seen.len(), "case"), count(fixes, "fix commit")));
    if let Some(first) = unreadable.first() {
        output::note(&format!("warning: could not trace {} of them; the first: {first}", unreadable.len()));
    }
    Ok(Exit::Done)
}

/// The commit that wrote most of what `fix` changed, and the bug in it. `None` if that is not clear, or is noise.
fn trace(git: &Git, fix: &str) -> Result<Option<(String, Bug)>, Failure> {
    let mut files = changed_files(git, fix)?;
    files.retain(|(path, _)| noise::is_product_code(path));
    if !LARGEST_FIX.admits(&files) {
        return Ok(None);
    }
    let (mut origins, mut diff) = (Vec::new(), String::new());
    for (path, _) in &files {
        let patch = Patch::of(git, fix, path)?;
        origins.extend(patch.origins(git)?);
        diff += &format!("{path}\n{}\n", patch.hunks);
    }
    let written_by = |commit: &str| origins.iter().filter(|origin| origin.commit == commit).count();
    let Some(first) = origins.iter().find(|origin| written_by(&origin.commit) * 2 > origins.len()) else {
        return Ok(None);
    };
    let Origin { commit, path, line } = first;
    let (parents, subject) = (describe(git, commit, "%P")?, describe(git, commit, "%s")?);
    if parents.split_whitespace().count() != 1
        || noise::is_upkeep(&subject)
        || !LARGEST_CAUSE.admits(&changed_files(git, commit)?)
    {
        return Ok(None);
    }
    let nearby = origins.iter().filter(|other| other.commit == *commit && other.path == *path);
    let last = nearby.map(|other| other.line).filter(|other| *other <= line + LONGEST_PLACE).max().unwrap_or(*line);
    let bug = Bug {
        what: shorten(describe(git, fix, "%s%n%n%b")?.trim(), MAX_MESSAGE_BYTES),
        path: path.clone(),
        lines: [*line, last],
        fix_diff: Some(shorten(&diff, MAX_DIFF_BYTES)),
    };
    Ok(Some((commit.clone(), bug)))
}

fn describe(git: &Git, commit: &str, format: &str) -> Result<String, Failure> {
    git.run(["log", "-1", "--no-show-signature", &format!("--format={format}"), commit, "--"])
}

/// Each path, with its number of changed lines.
fn changed_files(git: &Git, commit: &str) -> Result<Vec<(String, usize)>, Failure> {
    let listing = git.run(["diff-tree", "-r", "--no-commit-id", "--numstat", "-z", commit, "--"])?;
    let file = |entry: &str| {
        let mut fields = entry.splitn(3, '\t');
        let lines = fields.by_ref().take(2).map(|number| number.parse().unwrap_or(0)).sum::<usize>();
        Some((fields.next()?.to_owned(), lines))
    };
    Ok(listing.split('\0').filter_map(file).collect())
}
