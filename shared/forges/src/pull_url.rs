//! Reads a pull request's address as a person would paste it.

use argus_domain::host::{HostKind, PullName};
use url::Url;

use crate::repo_name;

/// No message quotes the whole text, which could hold a token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    #[error("that is not the address of a pull request")]
    NotAPull { example: String },
    #[error("{address} is not a configured code host")]
    UnknownHost { kind: HostKind, address: String },
}

impl UrlError {
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NotAPull { example } => format!("it should look like {example}"),
            Self::UnknownHost { kind, address } => {
                format!("if that is your {kind}, set {}={address} and {}", kind.address_variable(), kind.token_name())
            }
        })
    }
}

/// Only one of `hosts` can match, so a pasted address never decides where a token goes.
pub fn parse_pull_url(text: &str, hosts: &[(HostKind, Url)]) -> Result<PullName, UrlError> {
    let not_a_pull = |kind, address: &str| {
        let address = address.trim_end_matches('/');
        UrlError::NotAPull { example: format!("{address}/OWNER/NAME/{}/NUMBER", pull_word(kind)) }
    };
    let unrecognised = || not_a_pull(HostKind::GitHub, "https://github.com");
    let url = web_url(text.trim()).ok_or_else(unrecognised)?;
    let path = segments(&url);

    let mut mistake = None;
    for (kind, address) in hosts.iter().filter(|(_, address)| is_same_server(&url, address)) {
        match path.strip_prefix(segments(address).as_slice()).and_then(|rest| pull_at(*kind, rest)) {
            Some(pull) => return Ok(pull),
            None => mistake = Some(not_a_pull(*kind, &base(address, &segments(address)))),
        }
    }
    let elsewhere = || {
        let mut guesses = (0..path.len()).flat_map(|depth| HostKind::ALL.map(|kind| (kind, depth)));
        let (kind, depth) = guesses.find(|(kind, depth)| pull_at(*kind, &path[*depth..]).is_some())?;
        Some(UrlError::UnknownHost { kind, address: base(&url, &path[..depth]) })
    };
    Err(mistake.or_else(elsewhere).unwrap_or_else(unrecognised))
}

fn pull_word(kind: HostKind) -> &'static str {
    match kind {
        HostKind::GitHub => "pull",
        HostKind::Gitea => "pulls",
    }
}

fn web_url(text: &str) -> Option<Url> {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
    Url::parse(text).ok().filter(is_web).or_else(|| Url::parse(&format!("https://{text}")).ok())
}

/// The scheme is left out: it may be a guess, and requests use the configured one.
fn is_same_server(url: &Url, address: &Url) -> bool {
    url.host() == address.host()
        && (url.port() == address.port() || url.port_or_known_default() == address.port_or_known_default())
}

fn segments(url: &Url) -> Vec<&str> {
    url.path().split('/').filter(|segment| !segment.is_empty()).collect()
}

fn base(url: &Url, prefix: &[&str]) -> String {
    prefix.iter().fold(url.origin().ascii_serialization(), |base, segment| base + "/" + segment)
}

fn pull_at(host: HostKind, path: &[&str]) -> Option<PullName> {
    let [owner, name, word, number, ..] = path else { return None };
    let number = number.trim_end_matches(".diff").trim_end_matches(".patch").parse().ok()?;
    let repo = format!("{owner}/{name}");
    (*word == pull_word(host) && number > 0 && repo_name::is_valid(&repo)).then_some(PullName { host, repo, number })
}
