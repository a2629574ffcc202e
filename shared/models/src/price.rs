//! What tokens cost.

use argus_domain::model::{ModelChoice, Provider};
use argus_domain::usage::{MicroUsd, Price};

/// A model's id, then dollars for a million tokens: input, cache read and output.
type Listed = (&'static str, f64, f64, f64);

/// List prices in January 2027.
const ANTHROPIC: &[Listed] = &[
    ("claude-fable-5-2", 8.0, 0.2, 40.0),
    ("claude-fable-5-1", 10.0, 0.25, 50.0),
    ("claude-opus-5-6", 4.0, 0.2, 20.0),
    ("claude-opus-5-5", 4.0, 0.2, 20.0),
    ("claude-opus-5", 5.0, 0.5, 25.0),
    ("claude-sonnet-5-6", 2.0, 0.1, 10.0),
    ("claude-sonnet-5-5", 2.0, 0.1, 10.0),
    ("claude-sonnet-5", 2.0, 0.2, 10.0),
    ("claude-haiku-4-5", 1.0, 0.1, 5.0),
];

/// List prices in January 2027, for prompts of up to 272,000 tokens.
const OPENAI: &[Listed] = &[
    ("gpt-6.2-astra", 8.0, 0.4, 40.0),
    ("gpt-6.2-sol", 2.0, 0.1, 10.0),
    ("gpt-6.1-sol", 2.0, 0.1, 10.0),
    ("gpt-6.1-terra", 1.0, 0.05, 5.0),
    ("gpt-6-astra", 10.0, 1.0, 50.0),
    ("gpt-6-sol", 2.0, 0.2, 10.0),
    ("gpt-6-luna", 0.1, 0.01, 0.5),
    ("gpt-5.6-terra", 2.0, 0.2, 12.0),
    ("gpt-5.6-luna", 0.2, 0.02, 1.2),
    ("gpt-5.5", 5.0, 0.5, 30.0),
    ("gpt-5.4", 2.5, 0.25, 15.0),
    ("gpt-5.4-mini", 0.75, 0.075, 4.5),
    ("gpt-5.4-nano", 0.2, 0.02, 1.25),
    ("gpt-5.2", 1.75, 0.175, 14.0),
];

/// Both vendors charge this much more for a cache write, on the models that report writes.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// The operator's prices, else the list prices if the model is at its vendor's own address.
pub fn price(choice: &ModelChoice) -> Option<Price> {
    let listed = listed(choice);
    let input = choice.input_price_per_m_tok.or(listed.map(|(_, input, _, _)| input))?;
    let output = choice.output_price_per_m_tok.or(listed.map(|(_, _, _, output)| output))?;
    // With no discount known, a cache read counts in full, so that a ceiling errs on the safe side.
    let cache_read_factor = listed.map_or(1.0, |(_, input, cache_read, _)| cache_read / input);
    Some(Price {
        input: MicroUsd::from_dollars(input),
        cache_read: MicroUsd::from_dollars(input * cache_read_factor),
        cache_write: MicroUsd::from_dollars(input * CACHE_WRITE_FACTOR),
        output: MicroUsd::from_dollars(output),
    })
}

fn listed(choice: &ModelChoice) -> Option<Listed> {
    let (table, id) = match (choice.provider, choice.model.split_once('/')) {
        _ if !choice.is_at_vendor() => return None,
        (Provider::Anthropic, None) => (ANTHROPIC, choice.model.clone()),
        (Provider::OpenAi, None) => (OPENAI, choice.model.clone()),
        (Provider::OpenRouter, Some(("anthropic", id))) => (ANTHROPIC, id.replace('.', "-")),
        (Provider::OpenRouter, Some(("openai", id))) => (OPENAI, id.to_owned()),
        _ => return None,
    };
    // A dated release, such as `gpt-5.5-2026-04-23`, costs what its alias does.
    let is_date = |suffix: &str| suffix.starts_with("-20") && suffix.chars().all(|c| c == '-' || c.is_ascii_digit());
    table
        .iter()
        .copied()
        .find(|(alias, ..)| id.strip_prefix(alias).is_some_and(|rest| rest.is_empty() || is_date(rest)))
}
