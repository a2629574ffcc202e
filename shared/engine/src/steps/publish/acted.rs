//! What the opt-in actions last did, so that none is repeated after a person undid it.

use argus_state::{Expect, StateError, Write};

use super::Visit;
use crate::records::{Acted, keys};

impl Visit<'_> {
    pub(super) async fn acted(&self) -> Result<Acted, StateError> {
        Ok(self.rounds.get(&keys::acted(&self.round.id.subject)).await?.unwrap_or_default())
    }

    pub(super) async fn note_action(&self, change: impl FnOnce(&mut Acted)) -> Result<(), StateError> {
        let mut acted = self.acted().await?;
        change(&mut acted);
        self.rounds
            .records
            .commit(vec![Write::put(keys::acted(&self.round.id.subject), &acted, Expect::Anything)])
            .await
    }
}
