//! Where objects come from: a repository or a few packs, plus those made in memory for local changes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use argus_domain::change::{Content, Sha};
use gix::objs::tree::EntryKind;
use gix::objs::{Data, Find, FindExt, FindHeader, Header, Kind, Tree, WriteTo};
use gix::odb::pack::data::decode::header::ResolvedBase;
use gix::odb::pack::{Bundle, cache::lru::StaticLinkedList};
use gix::zlib::Inflate;
use gix::{ObjectId, oid};

use crate::error::Result;
use crate::tree::Node;

pub const HASH: gix::hash::Kind = gix::hash::Kind::Sha1;
pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// How far git looks for a NUL byte.
const BINARY_TEST_BYTES: usize = 8000;
const DELTA_CACHE_BYTES: usize = 2 << 20;

type DeltaCache = StaticLinkedList<64>;

pub fn to_sha(id: ObjectId) -> Sha {
    Sha::try_from(id.to_string()).expect("an object id prints as hex")
}

/// Git's test, except for a script: a NUL byte does not stop that from running, so it must not hide it.
fn is_binary(bytes: &[u8]) -> bool {
    !bytes.starts_with(b"#!") && bytes[..bytes.len().min(BINARY_TEST_BYTES)].contains(&0)
}

/// Shared between threads, each of which reads it through its own [`Objects`].
pub struct Store {
    repository: Option<Arc<gix::odb::Store>>,
    packs: Vec<Bundle>,
    private: HashMap<ObjectId, (Header, Vec<u8>)>,
    withheld: HashMap<ObjectId, Content>,
}

impl Store {
    pub fn new(repository: Option<Arc<gix::odb::Store>>) -> Self {
        // Git knows the empty tree without storing it.
        let empty_tree = (HASH.empty_tree(), (Header { kind: Kind::Tree, size: 0 }, Vec::new()));
        Self { repository, packs: Vec::new(), private: HashMap::from([empty_tree]), withheld: HashMap::new() }
    }

    pub fn add_pack(&mut self, index: &std::path::Path) -> Result<()> {
        self.packs.push(Bundle::at(index, HASH)?);
        Ok(())
    }

    pub fn add(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(HASH, kind, &bytes)?;
        self.private.insert(id, (Header { kind, size: bytes.len() as u64 }, bytes));
        Ok(id)
    }

    pub fn add_tree(&mut self, tree: &Tree) -> Result<ObjectId> {
        let mut bytes = Vec::new();
        tree.write_to(&mut bytes)?;
        self.add(Kind::Tree, bytes)
    }

    /// Stands in for a working file that is not to be read, for the reason `why`.
    pub fn withhold(&mut self, path: &[u8], why: Content) -> Result<ObjectId> {
        // Hashed as a tag, so that no real file has the same id.
        let id = gix::objs::compute_hash(HASH, Kind::Tag, path)?;
        self.withheld.insert(id, why);
        Ok(id)
    }

    /// Takes over the objects that were added to `other`.
    pub fn absorb(&mut self, other: Self) {
        self.private.extend(other.private);
    }

    pub fn objects(&self) -> Objects<'_> {
        let new_cache = || DeltaCache::new(DELTA_CACHE_BYTES);
        let repository = self.repository.as_ref().map(|repository| repository.to_cache_arc());
        Objects {
            store: self,
            repository: repository.map(|handle| handle.with_pack_cache(move || Box::new(new_cache()))),
            inflate: RefCell::default(),
            deltas: RefCell::new(new_cache()),
        }
    }
}

pub struct Objects<'a> {
    store: &'a Store,
    repository: Option<gix::odb::HandleArc>,
    inflate: RefCell<Inflate>,
    deltas: RefCell<DeltaCache>,
}

impl Objects<'_> {
    /// Why a file's bytes are not to be had, if they are not. Only its header is read.
    pub fn obstacle(&self, file: Node) -> Result<Option<Content>> {
        if file.kind == EntryKind::Commit {
            return Ok(Some(Content::Submodule));
        }
        Ok(match self.try_header(&file.id)? {
            None => Some(self.store.withheld.get(&file.id).copied().unwrap_or(Content::Missing)),
            Some(header) => (header.size > MAX_FILE_BYTES).then_some(Content::TooLarge),
        })
    }

    /// What a file holds, and its bytes if it is text or a link.
    pub fn load(&self, file: Node) -> Result<(Content, Vec<u8>)> {
        if let Some(obstacle) = self.obstacle(file)? {
            return Ok((obstacle, Vec::new()));
        }
        let mut bytes = Vec::new();
        let length = self.find_blob(&file.id, &mut bytes)?.data.len();
        bytes.truncate(length);
        Ok(match file.kind {
            EntryKind::Link => (Content::Link, bytes),
            _ if is_binary(&bytes) => (Content::Binary, Vec::new()),
            _ if str::from_utf8(&bytes).is_ok() => (Content::Text, bytes),
            _ => (Content::LossyText, bytes),
        })
    }

    /// A blob's bytes, of which a binary one has none. `None` if it is missing or over `max_bytes`.
    pub fn text<'b>(&self, blob: ObjectId, max_bytes: u64, buffer: &'b mut Vec<u8>) -> Result<Option<&'b [u8]>> {
        if self.try_header(&blob)?.is_none_or(|header| header.size > max_bytes) {
            return Ok(None);
        }
        let bytes = self.find_blob(&blob, buffer)?.data;
        Ok(Some(if is_binary(bytes) { &[] } else { bytes }))
    }

    fn pack_with(&self, id: &oid) -> Option<(&Bundle, u32)> {
        self.store.packs.iter().find_map(|bundle| Some((bundle, bundle.index.lookup(id)?)))
    }
}

impl Find for Objects<'_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        if let Some((header, bytes)) = self.store.private.get(id) {
            buffer.clone_from(bytes);
            return Ok(Some(Data { kind: header.kind, object_hash: HASH, data: buffer }));
        }
        if let Some((bundle, position)) = self.pack_with(id) {
            let (inflate, deltas) = (&mut *self.inflate.borrow_mut(), &mut *self.deltas.borrow_mut());
            return Ok(Some(bundle.get_object_by_index(position, buffer, inflate, deltas)?.0));
        }
        self.repository.as_ref().map_or(Ok(None), |repository| repository.try_find(id, buffer))
    }
}

impl FindHeader for Objects<'_> {
    fn try_header(&self, id: &oid) -> gix::Result<Option<Header>> {
        if let Some((header, _)) = self.store.private.get(id) {
            return Ok(Some(*header));
        }
        if let Some((bundle, position)) = self.pack_with(id) {
            let entry = |position| bundle.pack.entry(bundle.index.pack_offset_at_index(position));
            let base = |id: &oid| bundle.index.lookup(id).map(|base| entry(base).map(ResolvedBase::InPack)).transpose();
            let header = bundle.pack.decode_header(entry(position)?, &mut self.inflate.borrow_mut(), &base)?;
            return Ok(Some(Header { kind: header.kind, size: header.object_size }));
        }
        self.repository.as_ref().map_or(Ok(None), |repository| repository.try_header(id))
    }
}
