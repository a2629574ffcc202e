//! `argus local`: what is read, where findings land, and what is printed.

use std::os::unix::fs::symlink;

use argus_testkit::model::{Reply, ScriptedModel};
use insta::assert_snapshot;
use serde_json::json;

use crate::reviewer::{bug, findings, insisting, knowing, with};
use crate::world::{Argus, BUGGY, SOUND, bulky, made_up_token, refund_bug, shop};

#[tokio::test]
async fn a_finding_is_printed_with_its_source_and_its_fix() {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[refund_bug()])).await);
    repo.write("poetry.lock", "locked\n");
    repo.commit("Lock");
    let ran = Argus::asking(&model).run(repo.path(), &["local", "--base", "main"]).await;
    assert_eq!((ran.code, ran.stderr.as_str()), (0, "Reviewing with scripted (openai-compatible)\n"));
    assert_snapshot!(ran.stdout.split_once(" · 2 model calls").unwrap().0, @r"
    Changes refunds.

    major[F1]: Refund pays too much
     --> pay.py:3:5
      |
    3 |     send(order.paid)
      |     ^^^^^^^^^^^^^^^^
      |
      = logic: Refund pays too much, for any order.
      = support: confidence 9/10 · found by bug-hunter · confirmed by 1 verifier
    help: suggested fix
      |
    3 -     send(order.paid)
    3 +     send(order.left)
      |

    Skipped
      poetry.lock (lock file)

    1 blocking finding
    Risk medium · Score 6/10 · Review effort 1/5
    1 open finding
    ");
}

#[tokio::test]
async fn json_has_the_documented_fields_and_fail_on_sets_the_exit_code() {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[refund_bug()])).await);
    let argus = Argus::asking(&model).configured("models: {review: {inputPricePerMTok: 2, outputPricePerMTok: 10}}");
    let ran = argus.local(&repo).await;
    let report = ran.json();
    assert_eq!((ran.code, &report["outcome"], &report["problems"]), (0, &json!("failed"), &json!([])));
    let fields = ["id", "state", "path", "start_line", "end_line", "severity", "category", "suggestion", "confidence"];
    assert_eq!(
        ran.rows("findings", &fields),
        ["F1 | open | pay.py | 3 | 3 | major | logic |     send(order.left) | 0.9"]
    );
    assert_eq!(ran.rows("files", &["path", "status", "reason"]), ["pay.py | reviewed | null"]);
    assert_eq!(report["score"], 6);
    let [calls, input, output, cost] =
        ["calls", "input_tokens", "output_tokens", "cost_usd"].map(|name| report["usage"][name].as_f64().unwrap());
    assert!(calls == 2.0 && input > 500.0 && (cost - (input * 2.0 + output * 10.0) / 1e6).abs() < 1e-9, "{report}");

    for (severity, code) in [("critical", 0), ("major", 1), ("nitpick", 1)] {
        assert_eq!(argus.run(repo.path(), &["local", "--base", "main", "--fail-on", severity]).await.code, code);
    }
    let markdown = argus.run(repo.path(), &["local", "--base", "main", "--format", "markdown"]).await.stdout;
    assert!(
        markdown.contains("`pay.py:3` Refund pays too much") && markdown.contains("+    send(order.left)"),
        "{markdown}"
    );
}

#[tokio::test]
async fn a_clean_change_costs_one_call_and_an_unchanged_rerun_none() {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[])).await);
    let argus = Argus::asking(&model);
    for calls in [1, 0] {
        let report = argus.local(&repo).await.json();
        assert_eq!((&report["outcome"], &report["usage"]["calls"]), (&json!("passed"), &json!(calls)));
    }
    argus.run(repo.path(), &["local", "--base", "main", "--full"]).await;
    assert_eq!(model.asked().len(), 2);
}

#[tokio::test]
async fn staged_means_the_index_and_working_means_the_files() {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[refund_bug()])).await);
    let argus = Argus::asking(&model);
    repo.git(&["checkout", "main"]);
    assert_eq!(argus.run(repo.path(), &["local", "--format", "json"]).await.json()["outcome"], "skipped");
    repo.write("pay.py", BUGGY);
    repo.git(&["add", "."]);
    repo.write("pay.py", SOUND);
    repo.write("new.py", "x = 1\n");
    assert_eq!(argus.run(repo.path(), &["local", "--format", "json"]).await.rows("findings", &["path"]), ["pay.py"]);
    let working = argus.run(repo.path(), &["local", "--working", "--format", "json"]).await;
    assert_eq!((working.rows("files", &["path"]), working.rows("findings", &[])), (vec!["new.py".to_owned()], vec![]));
}

#[tokio::test]
async fn every_kind_of_file_is_accounted_for() {
    let latin = with(bug("latin.py", 1, "price = 1", "Wrong price"), "fix", "price = 2");
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[latin])).await);
    repo.write("a.tgz", b"\x1f\x8b\x00\x00");
    repo.write("latin.py", b"price = 1\n# caf\xe9\n");
    repo.write("ü b.py", "x = 1\n");
    repo.write("empty.py", "");
    repo.write("vendor/lib.js", "x\n");
    repo.write("hidden.js", "run(); /* \0 */\n");
    repo.git(&["mv", "order.py", "orders.py"]);
    repo.git(&["add", "."]);
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},module", "1".repeat(40))]);
    repo.git(&["commit", "-m", "Everything"]);
    let ran = Argus::asking(&model).local(&repo).await;
    assert_snapshot!(ran.rows("files", &["path", "status", "reason"]).join("\n"), @r"
    a.tgz | skipped | binary
    empty.py | skipped | empty file
    hidden.js | not_reviewed | holds NUL bytes; save it as UTF-8
    latin.py | reviewed | null
    module | skipped | submodule: only the pointer moved
    orders.py | skipped | renamed without edits
    pay.py | reviewed | null
    vendor/lib.js | skipped | vendored
    ü b.py | reviewed | null
    ");
    assert_eq!(ran.rows("findings", &["path", "suggestion"]), ["latin.py | null"]);
    ran.assert_fails(3, &["hidden.js", "NUL"]);
}

#[tokio::test]
async fn findings_land_on_the_code_that_they_quote() {
    let repo = shop();
    let twice: String =
        (1..=100).map(|line| if line % 80 == 10 { "pay()\n".into() } else { format!("step({line})\n") }).collect();
    repo.write("twice.py", twice);
    repo.write("crlf.go", "func f() {\r\n\x0c\r\n\tif a {\r\n\t\tb()\r\n\t}\r\n}\r\n");
    repo.write("pay.py", SOUND.replace("    check(order)\n", ""));
    repo.commit("More");
    let bugs = [
        with(bug("twice.py", 88, "pay()", "Near"), "fix", "pay(1)"),
        with(with(bug("twice.py", 45, "pay()", "Unclear"), "fix", "pay(2)"), "category", "security"),
        with(bug("./crlf.go", 2, "if a {\n    b()\n}", "Inverted"), "fix", "    if !a {\n        b()\n    }"),
        bug("pay.py", 2, "- check(order)", "Check is gone"),
        bug("order.py", 2, "left = 0", "Outside the diff"),
        bug("pay.py", 2, "this_was_never_written()", "Invented"),
    ];
    let ran = Argus::asking(&ScriptedModel::start(insisting(&bugs)).await).local(&repo).await;
    let expected = [
        "Inverted | crlf.go | 3 | 5 | \tif !a {\r\n\t\tb()\r\n\t}",
        "Outside the diff | order.py | 2 | 2 | null",
        "Check is gone | pay.py | 2 | 2 | null",
        "Unclear | twice.py | 10 | 10 | null",
        "Near | twice.py | 90 | 90 | pay(1)",
    ];
    assert_eq!(ran.rows("findings", &["title", "path", "start_line", "end_line", "suggestion"]), expected);
    assert_eq!(ran.rows("dropped", &["title", "reason"]), ["Invented | the quoted code is not in the file"]);
}

#[tokio::test]
async fn secrets_are_found_even_in_skipped_files_and_reach_neither_model_nor_report() {
    let (repo, token) = (shop(), made_up_token());
    repo.write("package-lock.json", format!("{{\n\"token\": \"{token}\"\n}}\n"));
    repo.write("deploy.py", format!("TOKEN = '{token}'\n"));
    repo.commit(&format!("Use {token}"));
    let model = ScriptedModel::start(|asked| match asked.tool_results().len() {
        0 => {
            Reply::tool_calls(&[("search", json!({"pattern": "ghp_"})), ("read", json!({"path": "package-lock.json"}))])
        }
        _ => findings(&[]),
    })
    .await;
    let ran = Argus::asking(&model).local(&repo).await;
    let expected = ["deploy.py | 1 | secret | critical", "package-lock.json | 2 | secret | critical"];
    assert_eq!(ran.rows("findings", &["path", "start_line", "category", "severity"]), expected);
    let prompt = model.asked()[1].text();
    assert!(prompt.contains("2  \"token\": \"[MASKED]\"") && !prompt.contains(&token) && !ran.stdout.contains(&token));
}

#[tokio::test]
async fn without_a_model_the_checks_still_run() {
    let repo = shop();
    let ran = Argus::new().local(&repo).await;
    ran.assert_fails(3, &["no model is configured", "ANTHROPIC_API_KEY", "--checks-only"]);
    assert_eq!(ran.json()["outcome"], "incomplete");

    repo.write("deploy.py", made_up_token());
    repo.commit("Leak");
    assert_eq!(Argus::new().local(&repo).await.rows("findings", &["category"]), ["secret"]);
    let checks = Argus::new().run(repo.path(), &["local", "--base", "main", "--checks-only"]).await;
    assert!(checks.code == 0 && checks.stdout.contains("model-free checks only"), "{}", checks.stdout);
}

#[tokio::test]
async fn a_link_is_not_followed_and_a_made_up_path_gets_near_matches() {
    let (repo, outside) = (shop(), tempfile::tempdir().unwrap());
    let canary = outside.path().join("note");
    std::fs::write(&canary, "CANARY").unwrap();
    symlink(&canary, repo.path().join("link.py")).unwrap();
    let paths = ["link.py".to_owned(), canary.display().to_string(), "../note".into(), "src/orders.py".into()];
    let model = ScriptedModel::start(move |asked| match asked.tool_results().len() {
        0 => Reply::tool_calls(&paths.clone().map(|path| ("read", json!({ "path": path })))),
        _ => findings(&[]),
    })
    .await;
    assert_eq!(Argus::asking(&model).run(repo.path(), &["local", "--working"]).await.code, 0);
    let asked = model.asked().pop().unwrap();
    assert!(!asked.text().contains("CANARY") && asked.tool_results()[0].starts_with("A symbolic link"));
    assert_eq!(asked.tool_results()[3], "No such path. Similar: order.py");
}

#[tokio::test]
async fn past_the_file_cap_the_riskiest_files_are_read_and_the_rest_are_named() {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[])).await);
    repo.write("docs/a.md", "text\n");
    repo.write("web/auth.py", "x = 1\n");
    repo.commit("More");
    let ran = Argus::asking(&model).configured("review: {maxFiles: 2}").local(&repo).await;
    assert_eq!(
        ran.rows("files", &["path", "status"]),
        ["docs/a.md | not_reviewed", "pay.py | reviewed", "web/auth.py | reviewed"]
    );
    ran.assert_fails(3, &["docs/a.md", "review.maxFiles"]);
}

#[tokio::test]
async fn a_large_file_is_read_to_its_end_in_several_batches() {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[bug("big.py", 1, "last(漢字)", "At the end")])).await);
    repo.write("big.py", ["a", "b", "c"].map(bulky).concat().replace('x', "漢") + "last(漢字)\n");
    repo.commit("Big");
    let ran = Argus::asking(&model).local(&repo).await;
    assert_eq!((ran.code, ran.rows("findings", &["start_line"])), (0, vec!["1621".to_owned()]));
    assert!(model.asked().len() > 4);
}

#[tokio::test]
async fn a_models_text_cannot_steer_the_terminal() {
    let hostile = with(refund_bug(), "failure", "\u{1b}]0;title\u{7}\u{1b}[2J\rfine");
    let model = ScriptedModel::start(knowing(&[hostile])).await;
    let argus = Argus::asking(&model).with("CLICOLOR_FORCE", 1);
    let printed = argus.run(shop().path(), &["local", "--base", "main"]).await.stdout;
    assert!(printed.contains("fine") && !["\u{1b}]", "\u{1b}[2J", "\r"].iter().any(|code| printed.contains(code)));
}

#[tokio::test]
async fn a_removed_line_is_not_mistaken_for_its_twin() {
    let (repo, steps) = (shop(), (1..=30).map(|line| format!("step({line})\n")).collect::<String>());
    repo.git(&["checkout", "-B", "main"]);
    repo.write("lock.py", format!("lock.release()\n{steps}lock.release()\nend()\n"));
    repo.commit("Lock");
    repo.git(&["checkout", "change"]);
    repo.git(&["reset", "--hard", "main"]);
    repo.write("lock.py", format!("lock.release()\n{steps}end()\n"));
    repo.commit("Forget it");
    let model =
        ScriptedModel::start(insisting(&[with(bug("lock.py", 32, "lock.release()", "Held for ever"), "fix", "x()")]))
            .await;
    assert_eq!(Argus::asking(&model).local(&repo).await.rows("findings", &["start_line", "suggestion"]), ["32 | null"]);
}

#[tokio::test]
async fn the_operator_can_name_files_whose_secrets_are_made_up() {
    let repo = shop();
    ["fixtures/token.txt", "deploy.py"].iter().for_each(|path| repo.write(path, made_up_token()));
    repo.commit("Tokens");
    let ran = Argus::new().configured("secrets: {ignorePaths: [fixtures/]}").local(&repo).await;
    assert_eq!(ran.rows("findings", &["path"]), ["deploy.py"]);
}

#[tokio::test]
async fn a_nul_byte_does_not_hide_a_script_and_leaving_a_skipped_folder_gets_a_file_read() {
    let repo = shop();
    repo.write("vendor/lib.py", "UNREAD = 1\n");
    repo.commit("Vendor");
    repo.git(&["branch", "-f", "main"]);
    repo.git(&["mv", "vendor/lib.py", "lib.py"]);
    repo.write("bin/deploy", "#!/bin/sh\nHIDDEN # \0\n");
    repo.commit("Sneak");
    let model = ScriptedModel::start(knowing(&[])).await;
    assert_eq!(Argus::asking(&model).local(&repo).await.rows("files", &["status"]), ["reviewed", "reviewed"]);
    assert!(["1+ UNREAD", "2+ HIDDEN"].iter().all(|line| model.asked()[0].text().contains(line)));
}
