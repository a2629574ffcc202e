//! Which lines of one file a fix changed, and where they came from.

use super::noise;
use crate::eval::git::Git;
use crate::exit::Failure;

pub struct Patch<'a> {
    fix: &'a str,
    path: &'a str,
    pub hunks: String,
}

/// Where a line stood in the commit that wrote it.
pub struct Origin {
    pub commit: String,
    pub path: String,
    pub line: u32,
}

impl<'a> Patch<'a> {
    pub fn of(git: &Git, fix: &'a str, path: &'a str) -> Result<Self, Failure> {
        let diff = git.run(["diff-tree", "--patch", "--ignore-all-space", "--no-commit-id", fix, "--", path])?;
        let hunks = diff.find("\n@@ ").map_or("", |start| &diff[start + 1..]).to_owned();
        Ok(Self { fix, path, hunks })
    }

    /// A fix that only adds lines leaves nothing to blame.
    pub fn origins(&self, git: &Git) -> Result<Vec<Origin>, Failure> {
        let lines = faulty_lines(&self.hunks);
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        // Looks through changes of white space, and through moves within and between files.
        let options = ["blame", "--line-porcelain", "--no-textconv", "-w", "-C"].map(str::to_owned);
        let ranges = lines.iter().map(|line| format!("-L{line},{line}"));
        let target = [format!("{}^", self.fix), "--".to_owned(), self.path.to_owned()];
        let blame = git.run(options.into_iter().chain(ranges).chain(target))?;

        let lines: Vec<&str> = blame.split('\n').collect();
        let origin = |entry: &[&str]| {
            let mut start = entry.first()?.split(' ');
            let path = entry.iter().find_map(|line| line.strip_prefix("filename "))?;
            Some(Origin { commit: start.next()?.to_owned(), line: start.next()?.parse().ok()?, path: path.to_owned() })
        };
        Ok(lines.split(|line| line.starts_with('\t')).filter_map(origin).collect())
    }
}

/// The old numbers of the lines of logic that a diff removes or rewrites, unless it only formats them.
fn faulty_lines(hunks: &str) -> Vec<u32> {
    let mut faulty = Vec::new();
    for hunk in hunks.trim_start_matches("@@ -").split("\n@@ -") {
        let (header, body) = hunk.split_once('\n').unwrap_or_default();
        let start = header.split([',', ' ']).next().and_then(|number| number.parse().ok()).unwrap_or(1);
        let side = |signs: [char; 2]| body.lines().filter_map(move |line| line.strip_prefix(signs));
        if noise::essence(side([' ', '-'])) == noise::essence(side([' ', '+'])) {
            continue;
        }
        let old = (start..).zip(body.lines().filter(|line| !line.starts_with(['+', '\\'])));
        faulty.extend(old.filter(|(_, line)| line.strip_prefix('-').is_some_and(noise::is_logic)).map(|(at, _)| at));
    }
    faulty
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rewritten_logic_is_blamed() {
        let hunks = "@@ -4,4 +4,5 @@ def a():\n a = 1\n+b = 2\n-# Adds.\n-c = a - b\n+c = a + b\n-)\n\
                     @@ -20 +21,3 @@\n-f('x')\n+f(\n+    \"x\",\n+)";
        assert_eq!(faulty_lines(hunks), [6]);
    }
}
