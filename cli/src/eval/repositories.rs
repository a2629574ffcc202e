//! Finds the clone that a case names.

use std::fs;
use std::path::{Path, PathBuf};

use argus_domain::text::digest;
use url::Url;

use super::git::Git;
use crate::environment::Environment;
use crate::exit::Failure;
use crate::output;

pub struct Repositories<'a> {
    pub environment: &'a Environment,
    /// The user's clones. When it is given, nothing is cloned.
    pub folder: Option<&'a Path>,
}

impl Repositories<'_> {
    /// `repo` is a folder, a URL or `owner/name`. Our own clone is brought up to date unless it has `commit`.
    pub fn find(&self, repo: &str, commit: Option<&str>) -> Result<Git, Failure> {
        let places = self.folder.into_iter().flat_map(|folder| places_in(folder, repo));
        if let Some(found) = places.chain([repo.into()]).find(|place| place.is_dir()) {
            let git = Git::at(found);
            git.run(["rev-parse", "--git-dir"])
                .map_err(|failure| Failure::usage(format!("{}: {}", git.folder.display(), failure.problem), None))?;
            return Ok(git);
        }
        let address = self.address(repo)?;
        if let Some(folder) = self.folder {
            let (owner, name) = owner_and_name(repo);
            let hint = format!("clone it to {}", folder.join(owner).join(name).display());
            return Err(Failure::usage(format!("{} has no clone of {repo}", folder.display()), Some(hint)));
        }

        let cache = self.environment.data_dir()?.join("eval");
        let git = Git::at(cache.join(digest([&address])));
        if !git.folder.exists() {
            output::note(&format!("Cloning {address}"));
            let unwritable = |error| Failure::io(&format!("write to {}", cache.display()), &error);
            // It gets its name only once it is whole.
            let partial = fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache)).map_err(unwritable)?;
            Git::at(&partial).run(["clone", "--quiet", "--bare", "--template=", "--", &address, "clone"])?;
            fs::rename(partial.path().join("clone"), &git.folder).map_err(unwritable)?;
        } else if commit.and_then(|commit| git.commit(commit)).is_none() {
            git.run(["fetch", "--quiet", "--", &address, "+refs/heads/*:refs/heads/*"])?;
        }
        Ok(git)
    }

    fn address(&self, repo: &str) -> Result<String, Failure> {
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match Url::parse(repo) {
            Ok(url) if url.password().is_some() || (url.scheme() != "ssh" && !url.username().is_empty()) => {
                let hint = "let git's credential helper supply it".to_owned();
                Err(Failure::usage("a repository's URL must not hold a user name or password", Some(hint)))
            }
            Ok(url) if matches!(url.scheme(), "https" | "http" | "ssh" | "file") => Ok(url.into()),
            _ if repo.starts_with("git@") => Ok(repo.to_owned()),
            _ if repo.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) => {
                let server = self.environment.get("GITHUB_SERVER_URL").unwrap_or("https://github.com");
                let server = argus_domain::settings::web_address("GITHUB_SERVER_URL", server)?;
                Ok(format!("{}/{repo}", server.as_str().trim_end_matches('/')))
            }
            _ => Err(Failure::usage(format!("`{repo}` is no folder, URL or owner/name"), None)),
        }
    }
}

/// The last two parts of a path or an address.
pub fn owner_and_name(repo: &str) -> (&str, &str) {
    let mut parts =
        repo.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).filter(|part| !part.is_empty());
    let name = parts.next().unwrap_or(repo);
    (parts.next().unwrap_or_default(), name)
}

fn places_in(folder: &Path, repo: &str) -> [PathBuf; 4] {
    let (owner, name) = owner_and_name(repo);
    let (owned, bare) = (folder.join(owner), format!("{name}.git"));
    [owned.join(name), owned.join(&bare), folder.join(name), folder.join(&bare)]
}
