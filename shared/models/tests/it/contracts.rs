//! Checks against the vendors' own descriptions and recordings.

use std::fs;

use argus_models::Ending;
use argus_testkit::model::Reply;
use argus_testkit::tools::contract;
use serde_json::json;

use crate::*;

fn read_contract(relative: &str) -> Option<Value> {
    Some(serde_json::from_slice(&fs::read(contract(relative)?).unwrap()).unwrap())
}

#[tokio::test]
async fn requests_follow_the_api_descriptions() {
    let cases = [
        (ANTHROPIC, "anthropic", "CreateMessageParams"),
        (OPENAI, "openai", "CreateChatCompletionRequest"),
        (COMPATIBLE, "openai", "CreateChatCompletionRequest"),
        (OPENROUTER, "openrouter", "ChatRequest"),
    ];
    for (kind, vendor, schema) in cases {
        let Some(description) = read_contract(&format!("{vendor}/openapi.json")) else { return };
        let root = json!({"$ref": format!("#/components/schemas/{schema}"), "components": description["components"]});
        let validator = jsonschema::draft202012::new(&root).unwrap();

        let (server, model) =
            start(kind, |_| Reply::tool_calls(&[("read", json!({"path": "a.rs"}))]).thinking("Hmm.")).await;
        let mut request = request(&["Rules.", "Diff.", "Task."]);
        let turn = complete(&model, &request).await.unwrap().turn;
        carry_on(&mut request, &turn, "text");
        request.messages.push(Message::User(vec!["Answer now.".into()]));
        complete(&model, &Request { may_use_tools: false, ..request }).await.unwrap();

        for Asked { mut body, .. } in server.asked() {
            let errors: Vec<_> = validator.iter_errors(&body).map(|error| error.to_string()).collect();
            assert!(errors.is_empty(), "{kind:?}: {errors:#?}");
            body["messages"][0]["role"] = json!("nobody");
            assert!(!validator.is_valid(&body), "the description of {vendor} takes anything");
        }
    }
}

#[tokio::test]
async fn recorded_anthropic_streams_are_read() {
    let cases = [
        ("basic", Ending::Done, (11, 6), "Hello there!", None),
        ("tool_use", Ending::Done, (377, 65), "Paris for you.", Some(r#"{"location": "Paris"}"#)),
        ("incomplete_partial_json", Ending::Length, (450, 124), "for you now.", None),
        ("refusal", Ending::Refused, (20, 0), "", None),
    ];
    for (name, ending, counts, text_end, arguments) in cases {
        let Some(recording) = read_contract(&format!("anthropic/streams/{name}_response.json")) else { return };
        let reply = Reply::raw(200, "text/event-stream", recording["sse"].as_str().unwrap());
        let response = outcome(ANTHROPIC, reply).await.0.unwrap();
        let tokens = response.tokens.unwrap();
        assert_eq!((response.ending, (tokens.input, tokens.output)), (ending, counts));
        assert!(response.turn.text.ends_with(text_end), "{}", response.turn.text);
        assert_eq!(response.turn.tool_calls.first().map(|call| call.arguments.as_str()), arguments);
    }
}
