use argus_models::extract_json;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn answer_in(text: &str) -> Option<Value> {
    extract_json(text, |value| value.get("answer").is_some()).map(|value| value["answer"].clone())
}

#[test]
fn finds_the_answer_among_prose_and_reasoning() {
    let texts = [
        r#"{"answer": 1}"#,
        "Here it is:\n```json\n{\"fix\": \"```rust\\nfn a() {\\n```\", \"answer\": 1}\n```\nHope that {helps}!",
        r#"In `if a < b { print("{")` it's wrong. {"answer": 1}"#,
        r#"Draft: {"answer": 0}. Final: {"answer": 1}. Settings: {"other": {"answer": 2}} {}"#,
        r#" <think>Maybe {"answer": 0} or {"answer": </think> {"answer": 1}"#,
        r#"{"answer": 1} <thinking>Or {"answer": 2}</thinking>"#,
        r#"{"title": "Strip <think> and </think> \"}\\", "answer": 1}"#,
    ];
    for text in texts {
        assert_eq!(answer_in(text), Some(json!(1)), "{text}");
    }
}

#[test]
fn finds_none_in_reasoning_or_in_a_broken_answer() {
    let texts = [
        "",
        "Looks good to me.",
        r#"<think>Perhaps {"answer": 1}"#,
        r#"<think>{"answer": 1}</think> I cannot say."#,
        r#"Perhaps {"answer": 1}</think> I cannot say."#,
        r#"{"list": [{"answer": 1}, {"ans"#,
        r#"For example {"answer": 1}. Mine: {"answer": ["#,
        r#"For example {"answer": 1}. Mine: {"answer": [oops, {"answer": 2}]}"#,
    ];
    for text in texts {
        assert_eq!(answer_in(text), None, "{text}");
    }
}

/// A search that starts over at each brace would take hours on these.
#[test]
fn survives_a_megabyte_of_openings() {
    for unit in ["{", "{\"", "{\"a\":", "{\"\\", "{ \"a\" ", "<", "<think>", "</think>", "{}"] {
        assert_eq!(answer_in(&unit.repeat((1 << 20) / unit.len())), None, "{unit}");
    }
    assert_eq!(answer_in(&format!("{}1{}", "{\"answer\":".repeat(100_000), "}".repeat(100_000))), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_answer_is_found_whole_or_not_at_all(prose in "[a-z `}\n漢]{0,20}", inner in r#"([{}":\\漢`\n]|</?think>){0,12}"#) {
        let answer = json!([{"answer": inner}, inner]);
        let text = format!("{prose}{}", json!({"answer": answer}));
        prop_assert_eq!(answer_in(&format!("{text}{prose}")), Some(answer));
        for (end, _) in text.char_indices() {
            prop_assert_eq!(answer_in(&text[..end]), None);
        }
    }
}
