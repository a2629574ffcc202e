//! Talking to models: good ones, limited ones and broken ones. None of them may make an unread change look clean.

use std::sync::atomic::{AtomicUsize, Ordering};

use argus_testkit::llama::Llama;
use argus_testkit::model::{Asked, Reply, ScriptedModel};
use argus_testkit::server::free_port;
use serde_json::{Value, json};

use crate::reviewer::{bug, findings, is_verifying, judge, knowing, verdict, verdicts, with};
use crate::world::{Argus, Ran, bulky, made_up_token, refund_bug, shop};

/// Reviews the shop. The reviewer gets `replies` in turn, the last one for ever, and the verifier confirms.
async fn answered_with(replies: Vec<Reply>) -> (Ran, Vec<Asked>) {
    let turn = AtomicUsize::new(0);
    let model = ScriptedModel::start(move |asked| match is_verifying(asked) {
        true => judge(asked),
        false => replies[turn.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone(),
    })
    .await;
    (Argus::asking(&model).local(&shop()).await, model.asked())
}

async fn verified_with(reply: Reply) -> Ran {
    let script = move |asked: &Asked| if is_verifying(asked) { reply.clone() } else { findings(&[refund_bug()]) };
    Argus::asking(&ScriptedModel::start(script).await).local(&shop()).await
}

#[track_caller]
fn assert_incomplete(ran: &Ran, words: &[&str]) {
    ran.assert_fails(3, words);
    assert!(ran.stderr.contains("hint:"), "{}", ran.stderr);
    assert_eq!(ran.json()["outcome"], "incomplete");
}

#[tokio::test]
async fn both_protocols_explore_with_tools_and_the_verifier_reads_the_cache() {
    for provider in ["anthropic", "openai-compatible"] {
        let model = ScriptedModel::start(|asked| match asked.tool_results().len() {
            _ if is_verifying(asked) => judge(asked),
            0 => Reply::tool_calls(&[
                ("read", json!({"path": "pay.py", "start": 3, "end": 3, "old": true})),
                ("search", json!({"pattern": "left", "glob": ""})),
                ("list", json!({"path": ""})),
                ("search", json!({"pattern": "("})),
                ("read", json!("{broken")),
            ])
            .thinking("PRIVATE REASONING"),
            _ => findings(&[refund_bug()]),
        })
        .await;
        let ran = Argus::asking(&model).with("ARGUS_PROVIDER", provider).local(&shop()).await;
        assert_eq!(ran.rows("findings", &["start_line"]), ["3"], "{provider}: {}", ran.stderr);

        let [first, second, verifier] = &model.asked()[..] else { panic!("expected three calls") };
        let results = second.tool_results();
        let expected = [
            "3      send(order.left)\n(The file has 4 lines.)",
            "## order.py\n1  class Order:\n2      left = 0\n",
            "- order.py\n- pay.py\n",
        ];
        assert_eq!(results[..3], expected);
        assert!(results[3..].iter().all(|result| result.starts_with("Error: ")), "{results:?}");
        assert!(second.text().starts_with(&first.text()));
        assert!(verifier.text().starts_with(first.text().split_once("Task: ").unwrap().0));
        assert!(!verifier.body.to_string().contains("PRIVATE REASONING"));
        assert!(ran.json()["usage"]["cached_input_tokens"].as_u64().unwrap() > 1000, "{provider}");
    }
}

#[tokio::test]
async fn a_server_without_tools_or_schemas_still_gives_a_review() {
    let model = ScriptedModel::start(knowing(&[refund_bug()])).await;
    model.refuse_tools();
    model.refuse_schemas();
    assert_eq!(Argus::asking(&model).local(&shop()).await.rows("findings", &["start_line"]), ["3"]);
}

#[tokio::test]
async fn an_answer_is_found_in_prose_and_a_garbled_one_gets_one_repair() {
    let answer = json!({"findings": [with(refund_bug(), "failure", "See ```x```.")]});
    let chatty = Reply::text(&format!("<think>{{\"findings\": []}}</think>Here:\n```json\n{answer}\n```\nBye!"));
    let (ran, asked) = answered_with(vec![chatty]).await;
    assert_eq!((ran.rows("findings", &["start_line"]), asked.len()), (vec!["3".to_owned()], 2));

    let (ran, asked) = answered_with(vec![Reply::text("Looks fine."), findings(&[refund_bug()])]).await;
    assert!(asked[1].last_user_text().contains("cannot be used") && ran.code == 0);

    for garbled in ["Looks fine.", "", "{}", "<think>{\"findings\": []}"] {
        let (ran, asked) = answered_with(vec![Reply::text(garbled)]).await;
        assert_incomplete(&ran, &["could not be read"]);
        assert_eq!((ran.rows("files", &["status"]), asked.len()), (vec!["not_reviewed".to_owned()], 2));
    }
}

#[tokio::test]
async fn a_malformed_finding_is_not_lost_in_silence_and_its_neighbour_is_kept() {
    let (ran, _) = answered_with(vec![findings(&[refund_bug(), json!({"title": "Half"})]), findings(&[])]).await;
    ran.assert_fails(3, &["could not be read"]);
    assert_eq!(ran.rows("findings", &["start_line"]), ["3"]);
    assert_eq!(ran.rows("dropped", &["title", "reason"]), ["Half | malformed"]);
}

#[tokio::test]
async fn a_cut_off_answer_gets_more_room_once() {
    let (ran, asked) = answered_with(vec![findings(&[]).length(), findings(&[])]).await;
    let room =
        |asked: &Asked| asked.body["max_tokens"].as_u64().or(asked.body["max_completion_tokens"].as_u64()).unwrap();
    assert_eq!((ran.code, room(&asked[1])), (0, 2 * room(&asked[0])));
    assert_incomplete(&answered_with(vec![findings(&[]).length()]).await.0, &["cut off", "maxOutputTokens"]);
    assert_incomplete(&answered_with(vec![Reply::refusal()]).await.0, &["refused"]);
}

#[tokio::test]
async fn a_broken_stream_is_tried_again_and_counted() {
    let (ran, _) = answered_with(vec![Reply::cut_stream(), findings(&[])]).await;
    assert_eq!((ran.code, &ran.json()["usage"]["calls"]), (0, &json!(2)));
    assert_incomplete(&answered_with(vec![Reply::cut_stream()]).await.0, &["broke off"]);
}

#[tokio::test]
async fn a_dead_model_loses_nothing_that_was_found_without_it() {
    let repo = shop();
    repo.write("deploy.py", made_up_token());
    repo.commit("Leak");
    let argus =
        Argus::new().with("ARGUS_BASE_URL", format!("http://127.0.0.1:{}/v1", free_port())).with("ARGUS_MODEL", "m");
    let ran = argus.local(&repo).await;
    ran.assert_fails(3, &["cannot reach the model", "ARGUS_BASE_URL"]);
    assert_eq!(
        (&ran.json()["outcome"], ran.rows("findings", &["category"])),
        (&json!("failed"), vec!["secret".to_owned()])
    );
}

#[tokio::test]
async fn a_model_that_calls_tools_for_ever_is_stopped() {
    let model = ScriptedModel::start(|_| Reply::tool_calls(&[("list", json!({"path": ""}))])).await;
    let ran = Argus::asking(&model).configured("review: {agent: {maxSteps: 2}}").local(&shop()).await;
    assert_incomplete(&ran, &["could not be read"]);
    assert_eq!(model.asked().iter().map(Asked::may_use_tools).collect::<Vec<_>>(), [true, true, false, false]);
}

#[tokio::test]
async fn verification_fails_closed() {
    for (reply, cause) in [
        (Reply::status(404, "no such model"), "404"),
        (verdicts(&[]), "no verdict"),
        (verdicts(&[verdict("C1", "probably")]), "no verdict"),
    ] {
        let ran = verified_with(reply).await;
        assert_incomplete(&ran, &[cause]);
        assert!(ran.rows("findings", &[]).is_empty() && ran.rows("dropped", &["reason"])[0].starts_with("withheld"));
    }
}

#[tokio::test]
async fn only_a_refutation_that_cites_real_code_drops_a_finding() {
    let refuted = |quote: &str| with(verdict("C1", "refuted"), "quote", quote);
    let ran = verified_with(verdicts(&[refuted("check(order)")])).await;
    assert_eq!(ran.rows("dropped", &["reason"]), ["refuted: Checked."]);
    for invented in ["", "e", "invented_guard(order)"] {
        assert_incomplete(&verified_with(verdicts(&[refuted(invented)])).await, &["no verdict"]);
    }
    for doubtful in [verdict("C1", "unsure"), with(verdict("C1", "confirmed"), "score", 3)] {
        let ran = verified_with(verdicts(&[doubtful])).await;
        assert_eq!(
            (&ran.json()["outcome"], ran.rows("unsure", &["start_line"])),
            (&json!("passed"), vec!["3".to_owned()])
        );
    }
    let ran = verified_with(verdicts(&[with(verdict("C1", "confirmed"), "fix_is_right", false)])).await;
    assert_eq!(ran.rows("findings", &["suggestion"]), ["null"]);
}

#[tokio::test]
async fn a_ceiling_ends_in_a_partial_review_that_still_verifies_what_it_found() {
    let repo = shop();
    ["auth", "b", "c", "d", "e", "f", "g", "h"].iter().for_each(|name| repo.write(format!("{name}.py"), bulky(name)));
    repo.commit("Many");
    let priced = "models: {review: {inputPricePerMTok: 1, outputPricePerMTok: 1, maxOutputTokens: 1000}}\nreview: {maxCostUsd: 0.15}";
    let unpriced = "models: {review: {maxOutputTokens: 1000}}\nreview: {maxTokens: 150000}";
    for (settings, hint) in [(priced, "review.maxCostUsd"), (unpriced, "review.maxTokens")] {
        let model = ScriptedModel::start(knowing(&[bug("auth.py", 2, "auth_1 = ", "Wrong")])).await;
        let ran = Argus::asking(&model).configured(settings).local(&repo).await;
        ran.assert_fails(3, &["ceiling", hint]);
        assert_eq!(ran.rows("findings", &["path"]), ["auth.py"]);
        let usage = &ran.json()["usage"];
        assert!(
            ["input_tokens", "output_tokens"].iter().filter_map(|name| usage[name].as_u64()).sum::<u64>() <= 150_000
        );
        assert!(ran.rows("files", &["status"]).contains(&"not_reviewed".to_owned()));
    }
}

#[tokio::test]
async fn a_vendors_key_goes_only_to_the_vendor() {
    let model = ScriptedModel::start(knowing(&[])).await;
    let argus = Argus::asking(&model).with("ARGUS_PROVIDER", "openai").with("OPENAI_API_KEY", "made-up-vendor-key");
    argus.local(&shop()).await;
    argus.with("OPENAI_COMPATIBLE_API_KEY", "made-up-gateway-key").local(&shop()).await;
    let keys: Vec<_> = model.asked().into_iter().map(|asked| asked.key).collect();
    assert_eq!(keys, [None, Some("made-up-gateway-key".to_owned())]);
}

/// Its findings are nonsense, so this checks only that a real server's answers end in an honest report.
#[tokio::test]
async fn a_real_small_model_gives_a_report_on_both_protocols() {
    let Some(llama) = Llama::start().await else { return };
    for provider in ["openai-compatible", "anthropic"] {
        let (_, written_before) = llama.counted_tokens().await;
        let argus =
            Argus::new().with("ARGUS_PROVIDER", provider).with("ARGUS_BASE_URL", llama.url()).with("ARGUS_MODEL", "m");
        let ran = argus.configured("models: {review: {maxOutputTokens: 48}}").local(&shop()).await;
        let report: Value = ran.json();
        assert_eq!(report["usage"]["output_tokens"], llama.counted_tokens().await.1 - written_before, "{report}");
        assert!(report["usage"]["input_tokens"].as_u64().unwrap() > 500, "{report}");
        assert_eq!(ran.code == 0, report["problems"] == json!([]), "{report}");
    }
}

#[tokio::test]
async fn a_repair_loses_nothing_and_one_that_fails_leaves_the_round_incomplete() {
    let misquoted = bug("pay.py", 4, "never_written_anywhere()", "Closes too soon");
    let first = findings(&[refund_bug(), misquoted.clone()]);
    let (ran, _) = answered_with(vec![first.clone(), findings(&[with(misquoted, "quote", "order.close()")])]).await;
    assert_eq!(
        (ran.rows("findings", &["start_line"]), ran.rows("dropped", &[]).len()),
        (vec!["3".to_owned(), "4".to_owned()], 0)
    );

    let (ran, _) = answered_with(vec![first, Reply::status(404, "gone")]).await;
    ran.assert_fails(3, &["gone"]);
    assert_eq!(ran.rows("findings", &["start_line"]), ["3"]);
}

#[tokio::test]
async fn a_confirmation_scored_out_of_one_still_counts() {
    let ran = verified_with(verdicts(&[with(verdict("C1", "confirmed"), "score", 1.0)])).await;
    assert_eq!(ran.json()["outcome"], "failed");
}
