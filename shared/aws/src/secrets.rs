//! Secrets in Secrets Manager, each a plain string.

use std::collections::HashMap;
use std::time::Duration;

use argus_domain::clock::{Clock, Timestamp};
use argus_state::{SecretName, SecretString, Secrets, StateError, tidy_secret};
use async_trait::async_trait;
use aws_sdk_secretsmanager::Client;
use tokio::sync::Mutex;

use crate::{SetupError, failure};

const CACHE_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// Anyone can cause a reread by forging a webhook, and each read is charged for.
const PAUSE_BETWEEN_READS: Duration = Duration::from_secs(3);

pub struct ManagedSecrets {
    client: Client,
    secrets: HashMap<SecretName, Secret>,
    clock: Clock,
}

struct Secret {
    arn: String,
    /// Held during a read, so that callers share it.
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    value: Option<(Timestamp, Option<SecretString>)>,
    /// Kept apart, so that a failed reread does not cost the value.
    failure: Option<(Timestamp, StateError)>,
}

impl ManagedSecrets {
    /// `entries` are separated by spaces, each `NAME,ARN,ORIGIN`.
    pub fn new(client: Client, entries: &str, clock: Clock) -> Result<Self, SetupError> {
        let mut secrets = HashMap::new();
        for (number, entry) in (1..).zip(entries.split_whitespace()) {
            let [name, arn, origin] = entry.split(',').collect::<Vec<_>>()[..] else {
                return Err(SetupError::SecretEntry(number));
            };
            // A template cannot leave an entry out, only its parts empty.
            if !name.is_empty() && !arn.is_empty() {
                let name = SecretName::new(name, Some(origin).filter(|origin| !origin.is_empty()));
                secrets.insert(name, Secret { arn: arn.to_owned(), cache: Mutex::default() });
            }
        }
        Ok(Self { client, secrets, clock })
    }

    async fn read(&self, name: &str, arn: &str) -> Result<Option<SecretString>, StateError> {
        let answer = self.client.get_secret_value().secret_id(arn).send().await;
        let answer = answer.map_err(|error| failure(&format!("read {name} from Secrets Manager"), &error))?;
        match answer.secret_string() {
            Some(text) => Ok(tidy_secret(text)),
            None => Err(StateError::Refused(format!("{name} must be a plain string in Secrets Manager, not binary"))),
        }
    }

    fn within<T: Clone>(&self, age: Duration, dated: &Option<(Timestamp, T)>) -> Option<T> {
        let (then, value) = dated.as_ref()?;
        (self.clock.now().duration_since(*then).unsigned_abs() < age).then(|| value.clone())
    }
}

#[async_trait]
impl Secrets for ManagedSecrets {
    async fn get(&self, name: &str, origin: Option<&str>, reread: bool) -> Result<Option<SecretString>, StateError> {
        let Some(secret) = self.secrets.get(&SecretName::new(name, origin)) else {
            return Ok(None);
        };
        let mut cache = secret.cache.lock().await;
        if let Some(value) = self.within(if reread { PAUSE_BETWEEN_READS } else { CACHE_LIFETIME }, &cache.value) {
            return Ok(value);
        }
        if let Some(error) = self.within(PAUSE_BETWEEN_READS, &cache.failure) {
            return Err(error);
        }
        let outcome = self.read(name, &secret.arn).await;
        match outcome.clone() {
            Ok(value) => cache.value = Some((self.clock.now(), value)),
            Err(error) => cache.failure = Some((self.clock.now(), error)),
        }
        outcome
    }
}
