//! Changes in a repository on this machine.

mod filters;
mod staged;
mod working;

use std::path::Path;

use gix::bstr::ByteSlice;
use gix::{ObjectId, Repository};

use crate::ancestry;
use crate::error::{Result, SourceError};
use crate::objects::{HASH, Store};
use crate::snapshot::{Commits, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Staged,
    /// All that is not committed, with untracked files that are not ignored.
    Working,
    /// `HEAD`, since its merge base with this revision.
    Base(String),
}

impl Snapshot {
    /// Reads the repository that holds `folder`. `index_file` is `GIT_INDEX_FILE`, which git sets for hooks.
    pub fn local(folder: &Path, scope: &Scope, index_file: Option<&Path>) -> Result<Self> {
        let repository = discover(folder)?;
        let repo_key = repository.common_dir().canonicalize()?.to_string_lossy().into();
        let mut store = Store::new(Some(repository.objects.store()));
        if let Scope::Base(name) = scope {
            let (head, target) = (resolve(&repository, "HEAD")?, resolve(&repository, name)?);
            let merge_base = ancestry::merge_base(&store.objects(), head, target, repository.is_shallow()?)?;
            return Self::of_commits(store, Commits { head, merge_base, target, trusted: head }, repo_key);
        }

        let work_tree = repository.workdir().ok_or(SourceError::Bare)?.to_owned();
        let base = repository.head_tree_id_or_empty()?.detach();
        let base_commit = repository.head_id().ok().map(gix::Id::detach);
        let index_file = index_file.map_or_else(|| repository.git_dir().join("index"), Path::to_owned);
        // Git does not check the index's hash either, which would take longer than all the rest.
        let index = gix::index::File::at_or_default(index_file, HASH, true, Default::default())?;
        let mut head = staged::tree(&mut store, &index)?;
        if *scope == Scope::Working {
            head = working::tree(&mut store, repository, &work_tree, &index, head)?;
        }
        Ok(Self {
            store: store.into(),
            head,
            base,
            trusted: head,
            repo_key,
            messages: [].into(),
            base_commit,
            memory: Default::default(),
        })
    }
}

fn discover(folder: &Path) -> Result<Repository> {
    let absent = || SourceError::NotARepository(folder.to_owned());
    let (found, _) = gix::discover::upwards(&folder.canonicalize().map_err(|_| absent())?).map_err(|_| absent())?;
    let (git_dir, work_tree) = found.into_repository_and_work_tree_directories();
    // In CI the checkout often belongs to another user, and `gix` would then fail on files below our own size limit.
    let options = gix::open::Options::default().config_overrides(["gitoxide.objects.allocLimitIfReducedTrust=0"]);
    Ok(options.open(work_tree.unwrap_or(git_dir))?)
}

fn resolve(repository: &Repository, name: &str) -> Result<ObjectId> {
    let commit = |name: &str| Some(repository.rev_parse_single(name).ok()?.object().ok()?.peel_to_commit().ok()?.id);
    commit(name).ok_or_else(|| {
        let remotes = repository.remote_names();
        let mut on_remotes = remotes.iter().map(|remote| format!("{}/{name}", remote.to_str_lossy()));
        SourceError::UnknownRevision { name: name.to_owned(), similar: on_remotes.find(|name| commit(name).is_some()) }
    })
}
