//! The contract of a store. Its limits are DynamoDB's, so what works locally works there.

use std::collections::HashSet;
use std::fmt;

use argus_domain::clock::Timestamp;
use async_trait::async_trait;
use uuid::Uuid;

use crate::error::{StateError, check_length};

const MAX_PARTITION_BYTES: usize = 2048;
const MAX_SORT_BYTES: usize = 1024;
const MAX_CHANGES: usize = 100;
// These two leave room for the keys and conditions that DynamoDB counts towards its 400 KB and 4 MB.
const MAX_VALUE_BYTES: usize = 390_000;
pub(crate) const MAX_TRANSACTION_VALUE_BYTES: usize = 3_600_000;

/// Reads are consistent. An expired record is absent, in conditions too.
#[async_trait]
pub trait Store: Send + Sync {
    async fn get(&self, key: &Key) -> Result<Option<Record>, StateError>;

    /// Makes every change, or none and fails with [`StateError::Conflict`].
    async fn transact(&self, transaction: Transaction) -> Result<(), StateError>;

    /// Records in the byte order of their sort keys.
    async fn range(&self, range: Range<'_>) -> Result<Page, StateError>;
}

/// Neither part may be empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        Self { partition: partition.into(), sort: sort.into() }
    }

    pub fn check(&self) -> Result<(), StateError> {
        check_partition(&self.partition)?;
        check_length("a sort key", &self.sort, 1..=MAX_SORT_BYTES)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the record `{}` of `{}`", self.sort, self.partition)
    }
}

fn check_partition(partition: &str) -> Result<(), StateError> {
    check_length("a partition key", partition, 1..=MAX_PARTITION_BYTES)
}

/// Names one write. It is random, so it never comes back after a delete or an expiry as a counter would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Revision(pub [u8; 16]);

impl Revision {
    pub fn fresh() -> Self {
        Self(Uuid::new_v4().into_bytes())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub json: String,
    /// The first second, counted from the Unix epoch, in which the record is absent.
    pub expires: Option<i64>,
}

impl Entry {
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.expires.is_none_or(|expires| expires > now.as_second())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub revision: Revision,
    pub entry: Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Absent,
    Revision(Revision),
    Anything,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub key: Key,
    pub expect: Expect,
    /// `None` deletes the record.
    pub entry: Option<Entry>,
}

/// Changes that are within every limit.
#[derive(Clone, Debug)]
pub struct Transaction(Vec<Change>);

impl Transaction {
    pub fn new(changes: Vec<Change>) -> Result<Self, StateError> {
        let refuse = |reason: String| Err(StateError::Refused(reason));
        if !(1..=MAX_CHANGES).contains(&changes.len()) {
            return refuse(format!("a transaction must have 1 to {MAX_CHANGES} writes, not {}", changes.len()));
        }
        let mut keys = HashSet::new();
        let mut bytes = 0;
        for Change { key, entry, .. } in &changes {
            key.check()?;
            if !keys.insert(key) {
                return refuse(format!("a transaction writes {key} twice"));
            }
            if let Some(entry) = entry {
                check_length("a stored value", &entry.json, 1..=MAX_VALUE_BYTES)?;
                bytes += entry.json.len();
            }
        }
        if bytes > MAX_TRANSACTION_VALUE_BYTES {
            return refuse(format!("a transaction may hold {MAX_TRANSACTION_VALUE_BYTES} bytes, not {bytes}"));
        }
        Ok(Self(changes))
    }

    pub fn into_changes(self) -> Vec<Change> {
        self.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Range<'a> {
    pub partition: &'a str,
    pub prefix: &'a str,
    /// [`Page::next`] of the page before.
    pub after: Option<&'a str>,
    /// The most records on the page.
    pub limit: u16,
}

impl Range<'_> {
    pub fn check(&self) -> Result<(), StateError> {
        if self.limit == 0 {
            return Err(StateError::Refused("a page must have room for a record".into()));
        }
        check_partition(self.partition)?;
        check_length("a prefix", self.prefix, 0..=MAX_SORT_BYTES)
    }
}

#[derive(Debug)]
pub struct Page {
    /// Each with its sort key.
    pub records: Vec<(String, Record)>,
    /// Set if there may be more, which can be so after a short or even an empty page.
    pub next: Option<String>,
}
