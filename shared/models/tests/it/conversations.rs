use std::sync::atomic::{AtomicUsize, Ordering};

use argus_models::{Ending, Message, ToolResult, Turn};
use argus_testkit::model::{Gate, Reply};
use serde_json::json;

use crate::*;

#[tokio::test]
async fn a_tool_turn_is_replayed_with_its_signed_reasoning() {
    for kind in KINDS {
        let calls = [("read", json!({"path": "漢😀.rs"})), ("read", json!({"path": "b.rs"}))];
        let (server, model) = start(kind, move |_| Reply::tool_calls(&calls).thinking("Let me look.")).await;
        let mut request = request(&["Rules.", " ", "Diff."]);
        let first = complete(&model, &request).await.unwrap();
        let arguments: Vec<_> = first.turn.tool_calls.iter().map(|call| call.arguments.as_str()).collect();
        assert_eq!(arguments, [r#"{"path":"漢😀.rs"}"#, r#"{"path":"b.rs"}"#]);

        server.set_script(answer);
        carry_on(&mut request, &first.turn, "fn main() {}");
        request.messages.push(Message::User(vec!["Answer now.".into()]));
        request.may_use_tools = false;
        let second = complete(&model, &request).await.unwrap();
        assert_eq!((second.turn.text.as_str(), second.ending), (r#"{"is_safe":true}"#, Ending::Done));

        let [before, after] = &server.asked()[..] else { panic!("expected two requests") };
        assert_eq!(before.key.as_deref(), Some(KEY));
        assert_eq!(before.last_user_text(), "Rules.\n\nDiff.");
        assert!(before.may_use_tools() && !after.may_use_tools());
        assert!(after.text().starts_with(&before.text()));
        assert!(after.body.to_string().contains("\"Let me look.\",\"signature\""), "{kind:?}");
        assert_eq!(after.tool_results(), ["fn main() {}"; 2]);
        assert_eq!(after.last_user_text(), "Answer now.");
        let tokens = second.tokens.unwrap();
        assert_eq!((tokens.input, tokens.output), (after.text().len() as u64 / 4, 4));
    }
}

#[tokio::test]
async fn an_odd_turn_can_be_carried_on_from() {
    let half_a_call = || Reply::tool_calls(&[("read", json!("{\"path\": \"a"))]);
    let cases = [
        (Reply::text(""), Ending::Done, 0),
        (Reply::text(" \n").thinking("Hmm."), Ending::Done, 0),
        (Reply::text("{\"is_").length(), Ending::Length, 0),
        (Reply::refusal(), Ending::Refused, 0),
        (half_a_call(), Ending::Done, 1),
        (half_a_call().length(), Ending::Length, 0),
        (Reply::tool_calls(&[("read", json!(""))]), Ending::Done, 1),
    ];
    for kind in KINDS {
        for (reply, ending, calls) in cases.clone() {
            let (_server, model) = start(kind, move |_| reply.clone()).await;
            let mut request = request(&["Review this."]);
            let response = complete(&model, &request).await.unwrap();
            assert_eq!((response.ending, response.turn.tool_calls.len()), (ending, calls));

            carry_on(&mut request, &response.turn, "");
            request.messages.push(Message::User(vec!["Try again.".into()]));
            complete(&model, &request).await.unwrap();
        }
    }
}

#[tokio::test]
async fn the_start_is_announced_once_and_not_before_the_answer() {
    for kind in [ANTHROPIC, COMPATIBLE] {
        let (gate, starts) = (Gate::new(), AtomicUsize::new(0));
        let held = gate.clone();
        let (_server, model) = start(kind, move |asked| answer(asked).held_by(&held)).await;
        let on_start = || _ = starts.fetch_add(1, Ordering::SeqCst);
        let release = async {
            gate.reached().await;
            assert_eq!(starts.load(Ordering::SeqCst), 0);
            gate.open();
        };
        let request = request(&["Review this."]);
        tokio::join!(model.complete(&request, &on_start), release).0.unwrap();
        assert_eq!(starts.into_inner(), 1);
    }
}

#[tokio::test]
async fn an_address_works_as_people_type_it() {
    let server = ScriptedModel::start(answer).await;
    for (kind, endpoint) in [(ANTHROPIC, "/v1/messages"), (COMPATIBLE, "/v1/chat/completions")] {
        for path in ["", "/", "/v1", "/v1/", "/v1?api-version=1", endpoint, &format!("{endpoint}/")] {
            let model = model_at(kind, &server.url().replace("/v1", path));
            assert_eq!(complete(&model, &request(&["Review this."])).await.unwrap().ending, Ending::Done);
        }
    }
}

#[tokio::test]
async fn openrouter_may_use_only_providers_that_keep_no_data_and_honour_the_schema() {
    let (server, model) = start(OPENROUTER, answer).await;
    for parts in [["Rules.", "One."], ["Rules.", "Two."], ["Other rules.", "One."]] {
        complete(&model, &request(&parts)).await.unwrap();
    }
    let asked = server.asked();
    assert_eq!(asked[0].body["provider"], json!({"data_collection": "deny", "require_parameters": true}));
    assert_eq!(asked[0].body["session_id"], asked[1].body["session_id"]);
    assert_ne!(asked[0].body["session_id"], asked[2].body["session_id"]);
}

#[tokio::test]
async fn the_scripted_server_rejects_a_broken_transcript() {
    for kind in [ANTHROPIC, COMPATIBLE] {
        let (server, model) = start(kind, |_| Reply::tool_calls(&[("read", json!({}))])).await;
        let turn = complete(&model, &request(&["Review this."])).await.unwrap().turn;
        let stray = Message::ToolResults(vec![ToolResult { call_id: "other".into(), text: "text".into() }]);
        for tail in [
            [Message::Assistant(Turn::default()), stray],
            [Message::Assistant(turn), Message::User(vec!["Go.".into()])],
        ] {
            let mut request = request(&["Review this."]);
            request.messages.extend(tail);
            complete(&model, &request).await.unwrap_err();
        }
        assert_eq!(server.take_violations(), ["a result has no call", "a call has no result"]);
    }
}
