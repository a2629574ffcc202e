//! Finds the endpoint behind a base address as someone typed it.

use argus_domain::model::{ModelChoice, Provider};
use url::Url;

pub fn endpoint(choice: &ModelChoice) -> Url {
    let base = choice.base_url.path().trim_end_matches('/');
    let path = match choice.provider {
        Provider::Anthropic if base.ends_with("/messages") => base.to_owned(),
        Provider::Anthropic => format!("{}/v1/messages", base.trim_end_matches("/v1")),
        _ if base.ends_with("/chat/completions") => base.to_owned(),
        Provider::OpenRouter if matches!(base, "" | "/api") => "/api/v1/chat/completions".to_owned(),
        _ if base.is_empty() => "/v1/chat/completions".to_owned(),
        _ => format!("{base}/chat/completions"),
    };
    let mut url = choice.base_url.clone();
    url.set_path(&path);
    url
}
