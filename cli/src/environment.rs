//! Everything that the process reads from its environment: settings, addresses and secrets.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::{env, fs};

use argus_domain::host::HostKind;
use argus_domain::model::{ModelChoice, Provider};
use argus_domain::settings::Settings;
use argus_engine::{Keyring, host_addresses};
use argus_state::local::LocalSecrets;
use url::Url;

use crate::exit::Failure;

pub struct Environment {
    variables: HashMap<String, String>,
}

impl Environment {
    pub fn read() -> Self {
        let text =
            env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self { variables: text.collect() }
    }

    /// An empty variable counts as unset, since that is how CI systems pass a missing secret.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>, Failure> {
        let parse = |text: &str| text.parse().map_err(|_| Failure::usage(format!("{name} must be {expected}"), None));
        self.get(name).map(parse).transpose()
    }

    pub fn data_dir(&self) -> Result<PathBuf, Failure> {
        let folder = self.get("ARGUS_DATA_DIR").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".argus")));
        folder.ok_or_else(|| Failure::usage("there is no home folder", Some("set ARGUS_DATA_DIR".into())))
    }

    /// The file in `ARGUS_CONFIG`, with the model variables over it.
    pub fn settings(&self) -> Result<Settings, Failure> {
        let mut settings = match self.get("ARGUS_CONFIG") {
            Some(path) => read_settings(path)?,
            None => Settings::default(),
        };
        let model = &mut settings.models.review;
        if let Some(name) = self.get("ARGUS_PROVIDER") {
            let provider = Provider::ALL.into_iter().find(|provider| provider.name().eq_ignore_ascii_case(name));
            let hint = format!("use one of {}", Provider::ALL.map(Provider::name).join(", "));
            let provider = provider.ok_or_else(|| {
                Failure::usage(format!("ARGUS_PROVIDER names `{name}`, which is no provider"), Some(hint))
            })?;
            // The file's address, model and prices belong to the file's provider.
            if model.provider.is_some_and(|in_file| in_file != provider) {
                *model = Default::default();
            }
            model.provider = Some(provider);
        }
        model.model = self.get("ARGUS_MODEL").map(str::to_owned).or(model.model.take());
        model.base_url = self.get("ARGUS_BASE_URL").map(str::to_owned).or(model.base_url.take());
        model.choose_provider(|key| self.has_secret(key));
        Ok(settings)
    }

    /// The model to call, which must have its key.
    pub fn model(&self, settings: &Settings) -> Result<Option<ModelChoice>, Failure> {
        let model = settings.models.review.choice()?;
        if let Some(model) = model.as_ref().filter(|model| model.is_at_vendor() && !self.has_secret(model.key_name())) {
            return Err(Failure::usage(format!("{model} needs a key"), Some(format!("set {}", model.key_name()))));
        }
        Ok(model)
    }

    pub fn has_secret(&self, name: &str) -> bool {
        self.get(name).or_else(|| self.secret_file(name)).is_some()
    }

    /// Binds each secret to the one address that it is for.
    pub fn keyring(&self, model: Option<&ModelChoice>) -> Result<Keyring, Failure> {
        let hosts = host_addresses(|name| self.get(name))?;
        let origin = |address: &Url| Some(address.origin().ascii_serialization());
        let tokens = hosts.iter().map(|(kind, address)| (kind.token_name(), origin(address)));
        let webhook_secrets = HostKind::ALL.map(|kind| (kind.webhook_secret_name(), None));
        let key = model.map(|model| (model.key_name(), origin(&model.base_url)));

        let mut secrets = LocalSecrets::default();
        for (name, origin) in tokens.chain(webhook_secrets).chain(key) {
            if let Some(value) = self.get(name) {
                secrets = secrets.with_value(name, origin, value);
            } else if let Some(path) = self.secret_file(name) {
                fs::File::open(path)
                    .map_err(|error| Failure::usage(format!("cannot read {name}_FILE: {error}"), None))?;
                secrets = secrets.with_file(name, origin, path);
            }
        }
        Ok(Keyring { secrets: Arc::new(secrets), hosts })
    }

    fn secret_file(&self, name: &str) -> Option<&str> {
        self.get(&format!("{name}_FILE"))
    }
}

fn read_settings(path: &str) -> Result<Settings, Failure> {
    let hint = Some("ARGUS_CONFIG must name a YAML file in UTF-8".to_owned());
    let text =
        fs::read_to_string(path).map_err(|error| Failure::usage(format!("cannot read {path}: {error}"), hint))?;
    Settings::parse(&text).map_err(|error| Failure::usage(format!("{path}: {error}"), None))
}
