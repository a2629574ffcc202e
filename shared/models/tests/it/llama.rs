use argus_models::{Ending, extract_json};
use argus_testkit::llama::Llama;

use crate::*;

#[tokio::test]
async fn a_real_server_is_read_correctly_on_both_protocols() {
    let Some(llama) = Llama::start().await else { return };
    let (chat, messages) = (model_at(COMPATIBLE, &llama.url()), model_at(ANTHROPIC, &llama.url()));
    let counted = async |model: &Model, request: &Request| {
        let before = llama.counted_tokens().await;
        let response = complete(model, request).await.unwrap();
        let (after, tokens) = (llama.counted_tokens().await, response.tokens.unwrap());
        assert_eq!((tokens.input - tokens.cache_read, tokens.output), (after.0 - before.0, after.1 - before.1));
        response
    };

    let question = Request { max_output_tokens: 200, ..request(&["Is `1 + 1` safe?"]) };
    let bound = counted(&chat, &question).await;
    assert_eq!(bound.ending, Ending::Done);
    assert!(extract_json(&bound.turn.text, |answer| answer["is_safe"].is_boolean()).is_some(), "{bound:?}");

    for model in [&chat, &messages] {
        let short = Request { max_output_tokens: 10, ..question.clone() };
        counted(model, &short).await;
        let again = counted(model, &short).await;
        assert_eq!(again.ending, Ending::Length);
        assert!(!again.turn.text.is_empty() && again.tokens.unwrap().cache_read > 0, "{again:?}");

        let overflow = complete(model, &request(&[&"1 ".repeat(9000)])).await.unwrap_err();
        assert!(matches!(overflow, ModelError::ContextOverflow { .. }), "{overflow}");
    }
}
