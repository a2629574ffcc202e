//! What the opt-in actions last did, so that none is repeated after a person undid it.

use argus_state::{Expect, Key, StateError, Stored, Write};
use serde::{Deserialize, Serialize};

use super::Visit;
use crate::records::keys;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Acted {
    /// The digest of the description's section.
    pub section: String,
    pub labels: Vec<String>,
    /// An approval or a request for changes may be on the host, whatever the settings say now.
    pub took_stance: bool,
    /// The reviews that Argus itself withdrew.
    pub withdrawn: Vec<String>,
}

impl Stored for Acted {
    const VERSION: u32 = 1;
}

impl Visit<'_> {
    pub(super) async fn acted(&self) -> Result<Acted, StateError> {
        Ok(self.rounds.get(&self.acted_key()).await?.unwrap_or_default())
    }

    pub(super) async fn note_action(&self, change: impl FnOnce(&mut Acted)) -> Result<(), StateError> {
        let mut acted = self.acted().await?;
        change(&mut acted);
        self.rounds.records.commit(vec![Write::put(self.acted_key(), &acted, Expect::Anything)]).await
    }

    fn acted_key(&self) -> Key {
        Key::new(keys::book(&self.round.id.subject).partition, "acted")
    }
}
