use argus_models::ModelError;
use argus_testkit::model::Reply;

use crate::*;

/// The request that `server` took in the end, after checking that a clone of `model` sends it at once.
async fn adapted(server: &ScriptedModel, model: &Model, request: &Request) -> Asked {
    complete(model, request).await.unwrap();
    let first_call = server.asked();
    assert!(first_call.len() > 1, "nothing was refused");
    complete(&model.clone(), request).await.unwrap();
    let second_call = &server.asked()[first_call.len()..];
    assert_eq!(second_call.len(), 1);
    assert_eq!(second_call[0].body.to_string(), first_call.last().unwrap().body.to_string());
    second_call[0].clone()
}

#[tokio::test]
async fn a_server_without_tools_or_schemas_still_answers() {
    for kind in KINDS {
        let (server, model) = start(kind, answer).await;
        server.refuse_tools();
        server.refuse_schemas();
        let request = request(&["Review this."]);
        let text = adapted(&server, &model, &request).await.text();
        assert!(text.starts_with("[system]\nYou review code.\n\nNo tools are available"), "{text}");
        assert!(text.contains(r#""properties":{"is_safe":{"type":"boolean"}}"#));
    }
}

#[tokio::test]
async fn only_the_refused_feature_is_given_up() {
    let cases: [(Kind, &[&str], &[&str]); 11] = [
        (COMPATIBLE, &["tools"], &["response_format"]),
        (COMPATIBLE, &["response_format"], &["tools"]),
        (COMPATIBLE, &["tools", "response_format"], &["tools"]),
        (COMPATIBLE, &["tool_choice"], &["tools", "response_format"]),
        (COMPATIBLE, &["stream_options"], &["tools", "response_format"]),
        (COMPATIBLE, &["max_tokens"], &["max_completion_tokens"]),
        (OPENAI, &["max_completion_tokens"], &["max_tokens"]),
        (OPENAI, &["prompt_cache_breakpoint"], &["tools", "response_format"]),
        (OPENROUTER, &["cache_control"], &["tools", "provider"]),
        (ANTHROPIC, &["cache_control"], &["tools", "output_config"]),
        (ANTHROPIC, &["output_config"], &["tools"]),
    ];
    for (kind, refused, kept) in cases {
        let (server, model) = start(kind, answer).await;
        server.refuse(refused);
        let body = adapted(&server, &model, &Request { may_use_tools: false, ..request(&["Review this."]) }).await.body;
        assert!(kept.iter().all(|field| body.get(field).is_some()), "{refused:?}: {body}");
    }
}

#[tokio::test]
async fn understands_how_servers_word_their_refusals() {
    let cases = [
        (500, "tools param requires --jinja flag", "tools"),
        (400, "\"auto\" tool choice requires --enable-auto-tool-choice to be set", "tools"),
        (404, "No endpoints found that support tool use.", "tools"),
        (404, "No endpoints found that can handle the requested parameters.", "response_format"),
        (400, "json mode cannot be combined with tool/function calling", "response_format"),
        (422, "body.stream_options: Extra inputs are not permitted", "stream_options"),
    ];
    for (status, message, field) in cases {
        let script =
            move |asked: &Asked| asked.body.get(field).map_or(answer(asked), |_| Reply::status(status, message));
        let (server, model) = start(COMPATIBLE, script).await;
        adapted(&server, &model, &request(&["Review this."])).await;
        assert_eq!(server.asked().len(), 3, "{message}");
    }
}

#[tokio::test]
async fn tools_are_kept_where_they_need_reasoning_turned_off() {
    let (server, model) = start(OPENAI, |asked| match asked.body["reasoning_effort"].as_str() {
        Some("none") => answer(asked),
        _ => Reply::status(400, "Function tools with reasoning_effort are not supported for this model"),
    })
    .await;
    assert!(adapted(&server, &model, &request(&["Review this."])).await.may_use_tools());
}

#[tokio::test]
async fn a_change_that_did_not_help_is_forgotten() {
    let everything = "unsupported: tools response_format stream_options max_tokens max_completion_tokens";
    let (server, model) = start(COMPATIBLE, |_| Reply::status(400, everything)).await;
    let request = request(&["Review this."]);
    assert!(matches!(complete(&model, &request).await, Err(ModelError::Rejected { .. })));

    server.set_script(answer);
    complete(&model, &request).await.unwrap();
    let asked = server.asked();
    assert_eq!(asked.last().unwrap().body, asked[0].body);
}
