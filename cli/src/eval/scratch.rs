//! A throwaway repository that holds one case. No ref leads to anything later, and nothing is checked out.

use std::fs::{self, File};
use std::path::PathBuf;

use tempfile::TempDir;

use super::case::Change;
use super::git::Git;
use super::planted::Planted;
use super::repositories::Repositories;
use crate::exit::Failure;

/// The branch at the change's parent.
pub const BASE: &str = "base";
const HEAD: &str = "change";

pub struct Scratch {
    pub git: Git,
    folder: TempDir,
}

impl Scratch {
    pub fn of(change: &Change, repositories: &Repositories) -> Result<Self, Failure> {
        let folder = TempDir::with_prefix("argus-eval-").map_err(unwritable)?;
        Git::at(&folder).run(["init", "--quiet", "--template=", "--initial-branch", HEAD, "repo"])?;
        let scratch = Self { git: Git::at(folder.path().join("repo")), folder };
        match change {
            Change::Commit { repo, commit } => scratch.borrow(&repositories.find(repo, Some(commit))?, commit)?,
            Change::Planted(planted) => scratch.plant(planted)?,
        }
        Ok(scratch)
    }

    /// A path beside the repository.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> Result<PathBuf, Failure> {
        fs::write(self.path(name), content).map_err(unwritable)?;
        Ok(self.path(name))
    }

    /// Reads the clone's objects in place.
    fn borrow(&self, clone: &Git, commit: &str) -> Result<(), Failure> {
        let locate = |name| clone.run(["rev-parse", "--path-format=absolute", "--git-path", name]);
        self.write("repo/.git/objects/info/alternates", &locate("objects")?)?;
        if let Ok(borders) = fs::read_to_string(locate("shallow")?) {
            self.write("repo/.git/shallow", &borders)?;
        }
        for (branch, revision) in [(HEAD, commit.to_owned()), (BASE, format!("{commit}^"))] {
            let id = clone.commit(&revision).ok_or_else(|| {
                let hint = "fetch its whole history; a case's commit needs a parent".to_owned();
                Failure::usage(format!("{} has no commit {revision}", clone.folder.display()), Some(hint))
            })?;
            self.git.run(["update-ref", &format!("refs/heads/{branch}"), &id])?;
        }
        Ok(())
    }

    fn plant(&self, planted: &Planted) -> Result<(), Failure> {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let start = |branch, message| {
            format!(
                "commit refs/heads/{branch}\ncommitter author <author@example.com> 1700000000 +0000\n{}",
                data(message)
            )
        };
        let mut base = start(BASE, "Start");
        let mut head = start(HEAD, &planted.title) + &format!("from refs/heads/{BASE}\ndeleteall\n");
        for file in &planted.files {
            for (commit, text) in [(&mut base, &file.before), (&mut head, &file.after)] {
                if !text.is_empty() {
                    *commit += &format!("M 644 inline {}\n{}", file.path, data(text));
                }
            }
        }
        let stream = File::open(self.write("commits", &(base + &head))?).map_err(unwritable)?;
        self.git.run_with(["fast-import", "--quiet"], Some(stream)).map(drop)
    }
}

fn unwritable(error: std::io::Error) -> Failure {
    Failure::io("make a scratch repository", &error)
}
