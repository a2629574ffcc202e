//! Secrets that the binary took from its environment, or that lie in files.

use std::collections::HashMap;
use std::path::PathBuf;

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};

use crate::error::StateError;
use crate::secrets::{SecretName, Secrets, tidy_secret};

#[derive(Default)]
pub struct LocalSecrets(HashMap<SecretName, Source>);

enum Source {
    Value(SecretString),
    File(PathBuf),
}

impl LocalSecrets {
    pub fn with_value(mut self, name: &str, origin: Option<String>, value: impl Into<SecretString>) -> Self {
        self.0.insert(SecretName::new(name, origin.as_deref()), Source::Value(value.into()));
        self
    }

    /// The file is read at each use, so rotating the secret needs no restart.
    pub fn with_file(mut self, name: &str, origin: Option<String>, path: impl Into<PathBuf>) -> Self {
        self.0.insert(SecretName::new(name, origin.as_deref()), Source::File(path.into()));
        self
    }
}

#[async_trait]
impl Secrets for LocalSecrets {
    async fn get(&self, name: &str, origin: Option<&str>, _reread: bool) -> Result<Option<SecretString>, StateError> {
        match self.0.get(&SecretName::new(name, origin)) {
            None => Ok(None),
            Some(Source::Value(value)) => Ok(tidy_secret(value.expose_secret())),
            Some(Source::File(path)) => match tokio::fs::read_to_string(path).await {
                Ok(text) => Ok(tidy_secret(&text)),
                // Not the path: it could be the secret itself, set in the wrong variable.
                Err(error) => Err(StateError::cannot(&format!("read the file that holds {name}"), &error)),
            },
        }
    }
}
