//! One set of back ends, with a clock that the test moves.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use argus_domain::clock::{Clock, Timestamp};
use argus_state::local::{FileBlobs, SqliteStore};
use argus_state::{Blobs, Records, Store};
use tempfile::TempDir;

use crate::account::Account;

pub struct World {
    /// `None` for the local back ends.
    pub account: Option<Account>,
    folder: TempDir,
    now: Arc<Mutex<Timestamp>>,
}

impl World {
    pub fn local() -> Self {
        let now = Arc::new(Mutex::new("2030-01-01T00:00:00Z".parse().unwrap()));
        Self { account: None, folder: TempDir::new().unwrap(), now }
    }

    pub async fn aws() -> Option<Self> {
        Some(Self { account: Some(Account::create().await?), ..Self::local() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn clock(&self) -> Clock {
        let now = self.now.clone();
        Clock::new(move || *now.lock().unwrap())
    }

    pub fn advance(&self, by: Duration) {
        let mut now = self.now.lock().unwrap();
        *now = now.checked_add(by).unwrap();
    }

    /// A new connection to the same store each time, as another process would have.
    pub fn store(&self) -> Arc<dyn Store> {
        match &self.account {
            Some(account) => account.aws(&[]).store(self.clock()).unwrap(),
            None => Arc::new(SqliteStore::open(&self.path("data"), self.clock()).unwrap()),
        }
    }

    pub fn blobs(&self) -> Arc<dyn Blobs> {
        match &self.account {
            Some(account) => account.aws(&[]).blobs().unwrap(),
            None => Arc::new(FileBlobs::open(&self.path("data"), self.clock()).unwrap()),
        }
    }

    pub fn records(&self) -> Records {
        Records::new(self.store(), self.blobs(), self.clock())
    }
}
