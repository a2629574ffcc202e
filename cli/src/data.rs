//! The data folder.

use std::path::PathBuf;
use std::sync::Arc;

use argus_domain::clock::{Clock, Timestamp};
use argus_engine::{Rounds, Snapshots};
use argus_state::Records;
use argus_state::local::{FileBlobs, SqliteStore};

use crate::environment::Environment;
use crate::exit::Failure;

pub struct Data {
    pub folder: PathBuf,
    pub clock: Clock,
    pub rounds: Rounds,
    blobs: Arc<FileBlobs>,
}

impl Data {
    pub fn open(environment: &Environment) -> Result<Self, Failure> {
        let (folder, clock) = (environment.data_dir()?, Clock::new(Timestamp::now));
        let unusable = |error: argus_state::StateError| {
            Failure::usage(&error, error.hint().map(|hint| format!("{hint}; the data folder is set by ARGUS_DATA_DIR")))
        };
        let store = Arc::new(SqliteStore::open(&folder, clock.clone()).map_err(unusable)?);
        let blobs = Arc::new(FileBlobs::open(&folder, clock.clone()).map_err(unusable)?);
        Ok(Self { rounds: Rounds::new(Records::new(store, blobs.clone(), clock.clone())), folder, clock, blobs })
    }

    pub fn snapshots(&self) -> Snapshots {
        Snapshots::new(self.rounds.clone(), &self.folder)
    }

    /// Deletes expired blobs. Failing to is no reason to fail a review.
    pub async fn tidy(&self) {
        if let Err(error) = self.blobs.prune().await {
            tracing::warn!(%error, "Could not delete expired files");
        }
    }
}
