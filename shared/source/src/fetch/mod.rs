//! Fetches a pull request into immutable packs, and opens those.

mod connection;
mod protocol;

use std::path::Path;

use argus_domain::change::Sha;
use argus_http::header::HeaderValue;
use gix::ObjectId;
use serde::{Deserialize, Serialize};

use self::connection::Connection;
use self::protocol::Held;
use crate::ancestry;
use crate::error::{Result, SourceError};
use crate::objects::{Store, to_sha};
use crate::snapshot::{Commits, Snapshot};

/// How much history a snapshot has at least. Being deltas, it mostly adds a few percent to the download.
const HISTORY_DEPTH: u32 = 50;
/// How many commits deep to look for the merge base. Each step downloads only what the one before lacked.
const DEPTHS: [u32; 5] = [HISTORY_DEPTH, 200, 800, 3200, 8192];
const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;

pub struct Wanted {
    pub url: String,
    /// Goes only to the origin of `url`.
    pub authorization: Option<HeaderValue>,
    /// Such as `refs/pull/1/head`.
    pub head_ref: String,
    pub head: Sha,
    pub target_branch: String,
    pub trusted_branch: String,
}

/// Every file of one commit, and its recent history, in a pack that the rounds of a repository share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BasePack {
    /// The target's tip when the pack was fetched.
    pub commit: Sha,
    pack: Sha,
}

impl BasePack {
    pub fn files(&self) -> Vec<String> {
        file_names(&self.pack).into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub head: Sha,
    pub merge_base: Sha,
    pub target_tip: Sha,
    pub trusted_tip: Sha,
    pub base: BasePack,
    /// What the base pack lacks.
    packs: Vec<Sha>,
}

impl Manifest {
    /// The files that [`Snapshot::open`] needs. Each is named by its content, and never changes.
    pub fn files(&self) -> Vec<String> {
        self.all_packs().flat_map(file_names).collect()
    }

    fn all_packs(&self) -> impl Iterator<Item = &Sha> {
        [&self.base.pack].into_iter().chain(&self.packs)
    }
}

fn file_names(pack: &Sha) -> [String; 2] {
    ["pack", "idx"].map(|extension| format!("pack-{pack}.{extension}"))
}

fn add_pack(store: &mut Store, packs: &Path, pack: &Sha) -> Result<()> {
    let [name, _] = file_names(pack);
    store.add_pack(&packs.join(name))
}

impl Snapshot {
    /// `packs` is a folder that holds the manifest's files. No other file in it is looked at.
    pub fn open(packs: &Path, manifest: &Manifest) -> Result<Self> {
        let mut store = Store::new(None);
        manifest.all_packs().try_for_each(|pack| add_pack(&mut store, packs, pack))?;
        let commits = Commits {
            head: to_id(&manifest.head)?,
            merge_base: to_id(&manifest.merge_base)?,
            target: to_id(&manifest.target_tip)?,
            trusted: to_id(&manifest.trusted_tip)?,
        };
        Self::of_commits(store, commits, packs.to_string_lossy().into())
    }
}

/// Downloads a pull request into the folder `packs`, which others may be using too: at most 2 GiB, in ten minutes.
///
/// If `base` is given, its files must be there already, and only what it lacks is downloaded.
pub fn fetch(wanted: &Wanted, packs: &Path, base: Option<&BasePack>) -> Result<Manifest> {
    let mut connection = Connection::new(&wanted.url, wanted.authorization.as_ref(), MAX_DOWNLOAD_BYTES)?;
    protocol::greet(&mut connection)?;
    let [head, target, trusted] = find_tips(&mut connection, wanted)?;

    let mut store = Store::new(None);
    let base = match base {
        Some(base) => base.clone(),
        None => {
            let pack =
                protocol::download(&mut connection, &[target], HISTORY_DEPTH, &mut Held::default(), &store, packs)?;
            let pack = pack.ok_or_else(|| SourceError::Unfetchable("the server sent an empty pack".into()))?;
            BasePack { commit: to_sha(target), pack }
        }
    };
    add_pack(&mut store, packs, &base.pack)?;

    let mut held = Held::behind(to_id(&base.commit)?, &store)?;
    let mut further_packs = Vec::new();
    // The trusted branch is wanted for its files, so it is not deepened.
    let mut tips = vec![head, target, trusted];
    for depth in DEPTHS {
        if let Some(pack) = protocol::download(&mut connection, &tips, depth, &mut held, &store, packs)? {
            add_pack(&mut store, packs, &pack)?;
            further_packs.push(pack);
        }
        match ancestry::merge_base(&store.objects(), head, target, true) {
            Err(SourceError::NoMergeBase { shallow: true }) => tips.truncate(2),
            found => {
                let [head, merge_base, target_tip, trusted_tip] = [head, found?, target, trusted].map(to_sha);
                return Ok(Manifest { head, merge_base, target_tip, trusted_tip, base, packs: further_packs });
            }
        }
    }
    Err(SourceError::NoMergeBase { shallow: true })
}

/// The head, and the tips of the target and trusted branches.
fn find_tips(connection: &mut Connection, wanted: &Wanted) -> Result<[ObjectId; 3]> {
    let branches = [&wanted.target_branch, &wanted.trusted_branch].map(|branch| format!("refs/heads/{branch}"));
    let [head, target, trusted] = protocol::look_up(connection, [&wanted.head_ref, &branches[0], &branches[1]])?;
    let unknown = |name: &str| SourceError::UnknownRevision { name: name.to_owned(), similar: None };
    Ok([
        head.filter(|head| to_sha(*head) == wanted.head).ok_or(SourceError::HeadMoved { found: head.map(to_sha) })?,
        target.ok_or_else(|| unknown(&wanted.target_branch))?,
        trusted.ok_or_else(|| unknown(&wanted.trusted_branch))?,
    ])
}

fn to_id(sha: &Sha) -> Result<ObjectId> {
    Ok(ObjectId::from_hex(sha.as_str().as_bytes())?)
}
