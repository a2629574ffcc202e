//! The store in `argus.db`. Several processes may use it at once.

use std::path::Path;

use argus_domain::clock::Clock;
use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::database::{Database, Migrations};
use crate::error::StateError;
use crate::store::{Change, Entry, Expect, Key, Page, Range, Record, Revision, Store, Transaction};

const MIGRATIONS: Migrations = &["
    CREATE TABLE records (
        partition TEXT NOT NULL,
        sort TEXT NOT NULL,
        revision BLOB NOT NULL,
        expires INTEGER,
        json TEXT NOT NULL,
        PRIMARY KEY (partition, sort)
    );
    CREATE INDEX records_by_expiry ON records (expires) WHERE expires IS NOT NULL;
"];

const GET: &str = "SELECT revision, expires, json FROM records
    WHERE partition = ?1 AND sort = ?2 AND (expires IS NULL OR expires > ?3)";
// No UTF-8 text holds the byte FF, so it sorts after everything that can follow the prefix.
const RANGE: &str = "SELECT revision, expires, json, sort FROM records
    WHERE partition = ?1 AND sort >= max(?2, ?3) AND sort != ?3 AND sort < ?2 || x'ff'
        AND (expires IS NULL OR expires > ?4)
    ORDER BY sort LIMIT ?5";
const PUT: &str = "REPLACE INTO records (partition, sort, revision, expires, json) VALUES (?1, ?2, ?3, ?4, ?5)";
const DELETE: &str = "DELETE FROM records WHERE partition = ?1 AND sort = ?2";
// Each transaction purges more than it can add, yet never enough to be slow.
const PURGE: &str = "DELETE FROM records WHERE rowid IN (SELECT rowid FROM records WHERE expires <= ?1 LIMIT 128)";

pub struct SqliteStore {
    database: Database,
    clock: Clock,
}

impl SqliteStore {
    pub fn open(data_dir: &Path, clock: Clock) -> Result<Self, StateError> {
        Ok(Self { database: Database::open(data_dir, "argus.db", MIGRATIONS)?, clock })
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn get(&self, key: &Key) -> Result<Option<Record>, StateError> {
        key.check()?;
        let (key, now) = (key.clone(), self.clock.now().as_second());
        self.database.read(move |connection| get(connection, &key, now)).await
    }

    async fn transact(&self, transaction: Transaction) -> Result<(), StateError> {
        let clock = self.clock.clone();
        let changes = transaction.into_changes();
        let applied = self.database.write(move |connection| apply(connection, &changes, clock.now().as_second()));
        if applied.await? { Ok(()) } else { Err(StateError::Conflict) }
    }

    async fn range(&self, range: Range<'_>) -> Result<Page, StateError> {
        range.check()?;
        let Range { partition, prefix, after, limit } = range;
        let now = self.clock.now().as_second();
        let arguments = (partition.to_owned(), prefix.to_owned(), after.unwrap_or_default().to_owned(), now, limit);
        let read = self.database.read(move |connection| {
            connection.prepare_cached(RANGE)?.query_map(arguments, |row| Ok((row.get(3)?, record(row)?)))?.collect()
        });
        let records: Vec<(String, Record)> = read.await?;
        let next = records.get(usize::from(limit) - 1).map(|(sort, _)| sort.clone());
        Ok(Page { records, next })
    }
}

fn get(connection: &Connection, key: &Key, now: i64) -> rusqlite::Result<Option<Record>> {
    connection.prepare_cached(GET)?.query_row(params![key.partition, key.sort, now], record).optional()
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record { revision: Revision(row.get(0)?), entry: Entry { expires: row.get(1)?, json: row.get(2)? } })
}

/// Whether every condition held.
fn apply(connection: &Connection, changes: &[Change], now: i64) -> rusqlite::Result<bool> {
    for Change { key, expect, .. } in changes.iter().filter(|change| change.expect != Expect::Anything) {
        if get(connection, key, now)?.map_or(Expect::Absent, |record| Expect::Revision(record.revision)) != *expect {
            return Ok(false);
        }
    }
    for Change { key: Key { partition, sort }, entry, .. } in changes {
        match entry {
            Some(Entry { json, expires }) => {
                connection.prepare_cached(PUT)?.execute((partition, sort, Revision::fresh().0, expires, json))?
            }
            None => connection.prepare_cached(DELETE)?.execute((partition, sort))?,
        };
    }
    connection.prepare_cached(PURGE)?.execute([now])?;
    Ok(true)
}
