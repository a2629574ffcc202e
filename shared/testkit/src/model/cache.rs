//! A prefix cache: at the request's marks if it has any, and otherwise, for OpenAI's protocol, automatic.

use std::collections::HashSet;

use argus_domain::text::digest;
use argus_domain::usage::Tokens;

use super::asked::{Asked, Protocol};

pub const BYTES_PER_TOKEN: usize = 4;
/// The smallest minimum of any model. Nothing shorter is cached.
const MIN_CACHED_BYTES: usize = 512 * BYTES_PER_TOKEN;
const LOOKBACK_BLOCKS: usize = 20;

#[derive(Default)]
pub struct Cache {
    marked: HashSet<String>,
    automatic: Vec<(String, String)>,
}

/// The prompt up to the end of one block.
struct Prefix {
    hash: String,
    bytes: usize,
    is_marked: bool,
}

impl Cache {
    /// The input side of the request's usage.
    pub fn read(&self, asked: &Asked) -> Tokens {
        let (prefixes, text) = (prefixes(asked), asked.text());
        let (read, stored) = match prefixes.iter().rfind(|prefix| prefix.is_marked) {
            Some(last_mark) => {
                let marks = (0..prefixes.len()).filter(|position| prefixes[*position].is_marked);
                let in_reach = marks.flat_map(|mark| &prefixes[mark.saturating_sub(LOOKBACK_BLOCKS)..=mark]);
                let hits = in_reach.filter(|prefix| self.marked.contains(&prefix.hash));
                let read = hits.map(|prefix| prefix.bytes).max().unwrap_or_default();
                (read, last_mark.bytes)
            }
            None => {
                let earlier = self.automatic.iter().filter(|(model, _)| asked.body["model"] == **model);
                let shared = earlier.map(|(_, old)| old.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count());
                (shared.max().filter(|bytes| *bytes >= MIN_CACHED_BYTES).unwrap_or_default(), 0)
            }
        };
        let tokens = |bytes: usize| (bytes / BYTES_PER_TOKEN) as u64;
        let cache_write = tokens(stored).saturating_sub(tokens(read));
        Tokens { input: tokens(text.len()), cache_read: tokens(read), cache_write, output: 0 }
    }

    pub fn write(&mut self, asked: &Asked) {
        self.marked.extend(prefixes(asked).into_iter().filter(|prefix| prefix.is_marked).map(|prefix| prefix.hash));
        if asked.protocol == Protocol::OpenAi {
            self.automatic.push((asked.body["model"].as_str().unwrap_or_default().to_owned(), asked.text()));
        }
    }
}

fn prefixes(asked: &Asked) -> Vec<Prefix> {
    let (mut hash, mut bytes) = (asked.body["model"].to_string(), 0);
    let mut prefixes = Vec::new();
    for block in asked.blocks() {
        let rendered = block.rendered();
        // Anthropic keeps the tools and the system text when `tool_choice` changes, but not the messages.
        let is_tied = block.role == "user" && asked.protocol == Protocol::Anthropic;
        let tool_choice = if is_tied { asked.body["tool_choice"].to_string() } else { String::new() };
        (hash, bytes) = (digest([&hash, &tool_choice, &rendered]), bytes + rendered.len());
        let has_mark = ["cache_control", "prompt_cache_breakpoint"].iter().any(|mark| block.json.get(mark).is_some());
        prefixes.push(Prefix { hash: hash.clone(), bytes, is_marked: has_mark && bytes >= MIN_CACHED_BYTES });
    }
    prefixes
}
