use argus_domain::usage::Tokens;
use argus_models::price;

use crate::*;

fn at_vendor(provider: Provider, model: &'static str) -> ModelChoice {
    choice((provider, model), provider.vendor().unwrap().address.as_str())
}

#[test]
fn every_default_model_has_a_price_at_its_vendor_only() {
    for provider in Provider::ALL.into_iter().filter(|provider| provider.vendor().is_some()) {
        let model = provider.vendor().unwrap().default_model;
        assert!(price(&at_vendor(provider, model)).is_some(), "{model}");
        assert_eq!(price(&choice((provider, model), "http://127.0.0.1/v1")), None);
    }
}

#[test]
fn each_kind_of_token_has_its_price() {
    let tokens = Tokens { input: 1_110_000, cache_read: 1_000_000, cache_write: 100_000, output: 1_000 };
    for (provider, model) in [
        (Provider::Anthropic, "claude-haiku-4-5"),
        (Provider::Anthropic, "claude-haiku-4-5-20251001"),
        (Provider::OpenRouter, "anthropic/claude-haiku-4.5"),
    ] {
        assert_eq!(price(&at_vendor(provider, model)).unwrap().of(tokens).0, 10_000 + 100_000 + 125_000 + 5_000);
    }
}

#[test]
fn a_relative_of_a_listed_model_has_no_price() {
    assert_eq!(price(&at_vendor(Provider::OpenAi, "gpt-5.5-pro")), None);
    assert_eq!(price(&at_vendor(Provider::Anthropic, "claude-sonnet-5-9")), None);
}

#[test]
fn the_operators_prices_come_first() {
    let dollars = |choice: ModelChoice, output| {
        let price = price(&ModelChoice { input_price_per_m_tok: Some(3.0), output_price_per_m_tok: output, ..choice })?;
        Some([price.input, price.cache_read, price.output].map(|each| each.dollars()))
    };
    let (listed, local) = (at_vendor(Provider::OpenAi, "gpt-5.4"), choice(COMPATIBLE, "http://127.0.0.1/v1"));
    assert_eq!(dollars(listed.clone(), Some(7.0)), Some([3.0, 0.3, 7.0]));
    assert_eq!(dollars(listed, None), Some([3.0, 0.3, 15.0]));
    assert_eq!(dollars(local.clone(), Some(0.0)), Some([3.0, 3.0, 0.0]));
    assert_eq!(dollars(local, None), None);
}
