//! One SQLite connection, opened the same way for the store and the queue.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::disk::{blocking, create_private_folder, open_private_file};
use crate::error::StateError;

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(30);

/// Scripts that each raise the schema by one version. Add new ones; never edit one that was released.
pub type Migrations = &'static [&'static str];

#[derive(Clone)]
pub struct Database {
    name: Arc<str>,
    connection: Arc<Mutex<Connection>>,
}

impl Database {
    pub fn open(data_dir: &Path, file_name: &str, migrations: Migrations) -> Result<Self, StateError> {
        create_private_folder(data_dir)?;
        // SQLite does not wait for another process while it switches to WAL, so openers take turns.
        let turn = open_private_file(&data_dir.join("open.lock"))?;
        turn.lock().map_err(|error| StateError::at_path(data_dir, &error))?;
        let path = data_dir.join(file_name);
        // Only if it is new: closing a file drops every lock that SQLite holds on it in this process.
        if !path.exists() {
            open_private_file(&path)?;
        }
        Self::prepare(Connection::open(&path), &path.to_string_lossy(), migrations)
    }

    pub fn in_memory(migrations: Migrations) -> Result<Self, StateError> {
        Self::prepare(Connection::open_in_memory(), "the database in memory", migrations)
    }

    fn prepare(opened: rusqlite::Result<Connection>, name: &str, migrations: Migrations) -> Result<Self, StateError> {
        let failed = |error| explain(name, &error);
        let mut connection = opened.map_err(failed)?;
        connection.busy_timeout(PATIENCE).map_err(failed)?;
        let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
        let supported = migrations.len() as u32;
        if found > supported {
            return Err(StateError::NewerFormat { what: name.to_owned(), found, supported });
        }
        migrate(&mut connection, migrations, found).map_err(failed)?;
        Ok(Self { name: name.into(), connection: Arc::new(Mutex::new(connection)) })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StateError> {
        self.call(|connection| work(connection)).await
    }

    /// Runs `work` in one transaction.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StateError> {
        self.call(|connection| {
            // A transaction that began as a read could not wait for another writer.
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = work(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        })
        .await
    }

    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StateError> {
        let Self { name, connection } = self.clone();
        blocking(move || {
            let mut connection = connection.lock().unwrap_or_else(PoisonError::into_inner);
            work(&mut connection).map_err(|error| explain(&name, &error))
        })
        .await
    }
}

fn migrate(connection: &mut Connection, migrations: Migrations, found: u32) -> rusqlite::Result<()> {
    // No commit waits for the disk. A killed process loses nothing; a power cut can lose the last commits, whole.
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL")?;
    for (version, script) in (1..).zip(migrations).skip(found as usize) {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute_batch(script)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok(())
}

fn explain(name: &str, error: &rusqlite::Error) -> StateError {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => StateError::damaged(name, error),
        _ => StateError::Unavailable(format!("cannot use {name}: {error}")),
    }
}
