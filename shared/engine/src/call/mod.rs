//! The only way to a model: masked text in, every call journalled and within the round's budget.

mod budget;
mod code;
mod conversation;
mod journal;
mod tools;

use std::sync::{Arc, Mutex, PoisonError};

use argus_domain::job::TaskRef;
use argus_domain::model::ModelChoice;
use argus_domain::round::Step;
use argus_domain::secret::Masker;
use argus_models::Model;
use argus_state::Delivery;

pub(crate) use self::code::Code;
pub(crate) use self::conversation::Reading;
use crate::error::StepError;
use crate::keyring::Keyring;
use crate::records::{Batch, BatchId, Inputs, Round, Rounds, keys};
use crate::snapshots::Snapshots;

/// Keeps the connection to a provider, and what was learned about it, from one job to the next.
#[derive(Clone)]
pub struct Models {
    keyring: Keyring,
    last: Arc<Mutex<Option<(ModelChoice, Model)>>>,
}

impl Models {
    pub fn new(keyring: Keyring) -> Self {
        Self { keyring, last: Arc::default() }
    }

    fn connect(&self, choice: &ModelChoice) -> Result<Model, StepError> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, model)) = last.as_ref().filter(|(connected, _)| connected == choice) {
            return Ok(model.clone());
        }
        let model = Model::new(choice, self.keyring.source(choice.key_name(), &choice.base_url))?;
        *last = Some((choice.clone(), model.clone()));
        Ok(model)
    }
}

/// One task's talk with the model about one batch.
pub(crate) struct Caller<'a> {
    rounds: &'a Rounds,
    snapshots: &'a Snapshots,
    round: &'a Round,
    task: &'a TaskRef,
    step: Step,
    delivery: Delivery,
    choice: &'a ModelChoice,
    model: Model,
    has_paid: bool,
    /// Called when a paid answer starts streaming.
    pub on_start: &'a (dyn Fn() + Send + Sync),
    pub masker: Masker,
    pub inputs: Inputs,
    pub batch_id: BatchId,
    pub batch: Batch,
}

impl<'a> Caller<'a> {
    pub async fn new(
        (models, snapshots): (&Models, &'a Snapshots),
        round: &'a Round,
        task: &'a TaskRef,
        step: Step,
        delivery: Delivery,
    ) -> Result<Self, StepError> {
        let (Some(choice), Some(batch_id)) = (&round.model, BatchId::of(&task.task)) else {
            return Err(StepError::hopeless(
                format!("{} is not a model's task", task.task.0),
                "review the change again",
            ));
        };
        let rounds = &snapshots.rounds;
        let (inputs, batch) = (keys::inputs(&round.id), keys::batch(&round.id, batch_id));
        let (inputs, batch) = tokio::try_join!(rounds.require(&inputs), rounds.require(&batch))?;
        let (model, masker) = (models.connect(choice)?, models.keyring.masker(Some(choice)).await);
        let on_start = &|| ();
        Ok(Self {
            rounds,
            snapshots,
            round,
            task,
            step,
            delivery,
            choice,
            model,
            has_paid: false,
            on_start,
            masker,
            inputs,
            batch_id,
            batch,
        })
    }

    /// Opened on demand, so a batch with no findings and no tool calls downloads nothing.
    pub async fn code(&self) -> Result<Code, StepError> {
        let snapshot = self.snapshots.open(self.round.repo_id().zip(self.inputs.manifest.as_ref())).await?;
        Ok(Code::new(snapshot, &self.snapshots.parsed, self.masker.clone()))
    }
}
