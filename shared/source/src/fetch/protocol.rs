//! The commands of git's protocol, version 2: <https://git-scm.com/docs/gitprotocol-v2>.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use argus_domain::change::Sha;
use argus_domain::text::{causes, one_line, shorten};
use gix::ObjectId;
use gix::odb::pack::{Bundle, bundle};
use gix::protocol::transport::packetline::PacketLineRef;
use gix::protocol::transport::packetline::blocking_io::{StreamingPeekableIter, encode};

use super::connection::Connection;
use crate::ancestry;
use crate::error::{Result, SourceError};
use crate::objects::{HASH, Store, to_sha};

/// Indexing a pack unpacks each object in memory, and a few bytes can claim any size.
const MAX_OBJECT_BYTES: usize = 512 << 20;
const MAX_COMPLAINT_BYTES: usize = 200;

/// The commits that need not be sent again: `tips`, and all behind them as far as `boundary`.
#[derive(Default)]
pub struct Held {
    tips: BTreeSet<ObjectId>,
    boundary: BTreeSet<ObjectId>,
}

impl Held {
    pub fn behind(tip: ObjectId, store: &Store) -> Result<Self> {
        Ok(Self { tips: [tip].into(), boundary: ancestry::boundary(&store.objects(), tip)?.collect() })
    }
}

/// Checks that the server can send a shallow history.
pub fn greet(connection: &mut Connection) -> Result<()> {
    connection.advertisement(|body| {
        let mut lines = Lines::new(body);
        let mut first = lines.next()?;
        // Some servers name the service first, in a section of its own.
        if first.as_deref() == Some("# service=git-upload-pack") {
            lines.next()?;
            lines.0.reset();
            first = lines.next()?;
        }
        while let Some(line) = lines.next()?.filter(|_| first.as_deref() == Some("version 2")) {
            if line.strip_prefix("fetch=").is_some_and(|features| features.split(' ').any(|name| name == "shallow")) {
                return Ok(());
            }
        }
        Err(SourceError::Unfetchable("the server lacks shallow fetches in version 2 of git's protocol".into()))
    })
}

/// The commit that each ref is at.
pub fn look_up<const N: usize>(connection: &mut Connection, refs: [&str; N]) -> Result<[Option<ObjectId>; N]> {
    connection.command(request("ls-refs", refs.map(|name| format!("ref-prefix {name}")))?, |body| {
        let mut lines = Lines::new(body);
        let mut commits = [None; N];
        while let Some(line) = lines.next()? {
            let (id, name) = line.split_once(' ').unwrap_or_default();
            for (commit, _) in commits.iter_mut().zip(refs).filter(|(_, wanted)| *wanted == name) {
                *commit = Some(parse_id(id)?);
            }
        }
        Ok(commits)
    })
}

/// Downloads what `held` lacks of `tips`, to `depth` commits, into a self-contained pack in `packs`. Returns its name,
/// unless nothing was lacking.
pub fn download(
    connection: &mut Connection,
    tips: &[ObjectId],
    depth: u32,
    held: &mut Held,
    store: &Store,
    packs: &Path,
) -> Result<Option<Sha>> {
    // Without `thin-pack`, a server sends again the files of any held commit that is no parent of a new one.
    let mut arguments = vec!["thin-pack".into(), "ofs-delta".into(), "no-progress".into(), format!("deepen {depth}")];
    arguments.extend(BTreeSet::from_iter(tips).iter().map(|id| format!("want {id}")));
    arguments.extend(held.boundary.iter().map(|id| format!("shallow {id}")));
    arguments.extend(held.tips.iter().map(|id| format!("have {id}")));
    arguments.push("done".into());
    held.tips.extend(tips);
    connection.command(request("fetch", arguments)?, |body| {
        let mut lines = Lines::new(body);
        while let Some(line) = lines.next()? {
            match line.split_once(' ') {
                Some(("shallow", id)) => held.boundary.insert(parse_id(id)?),
                Some(("unshallow", id)) => held.boundary.remove(&parse_id(id)?),
                None if line == "packfile" => return write_pack(lines, store, packs),
                _ => continue,
            };
        }
        Err(SourceError::Unfetchable("the server sent no pack".into()))
    })
}

fn write_pack(mut lines: Lines<impl Read>, store: &Store, packs: &Path) -> Result<Option<Sha>> {
    let mut complaint = None;
    let mut pack = lines.0.as_read_with_sidebands(|is_error, text| {
        if !is_error {
            return ControlFlow::Continue(());
        }
        complaint = Some(server_error(&String::from_utf8_lossy(text)));
        ControlFlow::Break(())
    });
    let options = bundle::write::Options { alloc_limit_bytes: Some(MAX_OBJECT_BYTES), ..Default::default() };
    let (progress, interrupt) = (&mut gix::progress::Discard, &Default::default());
    // Both files are written under other names, then renamed.
    let outcome =
        Bundle::write_to_directory(&mut pack, Some(packs), progress, interrupt, Some(store.objects()), HASH, options);
    drop(pack);
    let outcome = outcome.map_err(|error| complaint.unwrap_or_else(|| error.into()))?;
    // A marker for git's garbage collection, which never runs here.
    outcome.keep_path.map(fs::remove_file).transpose()?;
    Ok(outcome.data_path.map(|_| to_sha(outcome.index.data_hash)))
}

fn request(command: &str, arguments: impl IntoIterator<Item = String>) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    encode::text_to_write(format!("command={command}").as_bytes(), &mut body)?;
    encode::delim_to_write(&mut body)?;
    for argument in arguments {
        encode::text_to_write(argument.as_bytes(), &mut body)?;
    }
    encode::flush_to_write(&mut body)?;
    Ok(body)
}

struct Lines<R>(StreamingPeekableIter<R>);

impl<R: Read> Lines<R> {
    fn new(body: R) -> Self {
        Self(StreamingPeekableIter::new(body, &[PacketLineRef::Flush], false))
    }

    /// `None` at the end of a message. The break between two of its sections is an empty line.
    fn next(&mut self) -> Result<Option<String>> {
        let Some(line) = self.0.read_line() else {
            return Ok(None);
        };
        let line = line?.map_err(|error| garbled(&error))?;
        let line = line.as_text().map(|text| text.as_bstr().to_string()).unwrap_or_default();
        match line.strip_prefix("ERR ") {
            Some(complaint) => Err(server_error(complaint)),
            None => Ok(Some(line)),
        }
    }
}

fn parse_id(hex: &str) -> Result<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).map_err(|error| garbled(&error))
}

fn garbled(error: &gix::Error) -> SourceError {
    SourceError::Unfetchable(format!("the server's answer is garbled: {}", causes(error)))
}

/// Mostly a push or a repack that raced with the fetch.
fn server_error(complaint: &str) -> SourceError {
    SourceError::Unreachable(format!("the server says: {}", shorten(&one_line(complaint), MAX_COMPLAINT_BYTES)))
}
