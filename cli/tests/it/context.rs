//! What reaches the model beside the changed lines, at first and through tools.

use argus_testkit::git::Repo;
use argus_testkit::model::{Asked, Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::reviewer::findings;
use crate::world::{Argus, Ran, made_up_token};

const LIMITS: &str = "def refund_limit(order):\n    return order.paid - order.refunded\n";
const TILL: &str = "from pay import send_refund\n\ndef close_till(order):\n    send_refund(order)\n";

fn pay(amount: &str) -> String {
    let steps = "    order.check()\n".repeat(5);
    format!("from limits import refund_limit\n\ndef send_refund(order):\n{steps}    return {amount}\n")
}

/// The branch makes `pay.py` call a function of `limits.py`. `others` are on both branches.
fn shop_with(others: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    for (path, text) in [("limits.py", LIMITS), ("till.py", TILL), ("pay.py", &pay("0"))].iter().chain(others) {
        repo.write(path, text);
    }
    repo.commit("Start");
    repo.write("pay.py", pay("order.left"));
    repo.commit("Fix refunds of nothing");
    repo.git(&["checkout", "-b", "change"]);
    repo.write("pay.py", pay("refund_limit(order)"));
    repo.commit("Cap refunds");
    repo
}

/// The first prompt, and the run.
async fn review(repo: &Repo, settings: &str) -> (String, Ran) {
    let model = ScriptedModel::start(|_| findings(&[])).await;
    let ran = Argus::asking(&model).configured(settings).local(repo).await;
    assert_eq!((ran.code, &ran.json()["outcome"]), (0, &json!("passed")), "{}", ran.stdout);
    (model.asked()[0].text(), ran)
}

async fn tool_results(repo: &Repo, calls: Vec<(&'static str, Value)>) -> Vec<String> {
    let script = move |asked: &Asked| match asked.tool_results().len() {
        0 => Reply::tool_calls(&calls),
        _ => findings(&[]),
    };
    let model = ScriptedModel::start(script).await;
    Argus::asking(&model).local(repo).await;
    model.asked().iter().map(Asked::tool_results).find(|results| !results.is_empty()).unwrap()
}

#[tokio::test]
async fn the_first_prompt_has_the_date_and_what_other_files_define() {
    let today = || argus_domain::clock::Timestamp::now().strftime("Today is %Y-%m-%d.").to_string();
    let before = today();
    let (prompt, ran) = review(&shop_with(&[]), "").await;
    assert!(prompt.contains(&before) || prompt.contains(&today()), "{prompt}");
    for part in [
        "## limits.py (defines `refund_limit`)\n1  def refund_limit(order):\n2      return order.paid",
        "## till.py (calls `send_refund`)\n3  def close_till(order):\n",
        "## pay.py (earlier fixes to the changed lines)\n",
        " Fix refunds of nothing\n",
    ] {
        assert!(prompt.contains(part), "{part} not in:\n{prompt}");
    }
    assert_eq!(ran.json()["blast_radius"], json!({ "direct": 1, "indirect": 0, "paths": ["till.py"] }));
    assert_eq!(ran.json()["notes"], json!([]));
}

#[tokio::test]
async fn settings_narrow_the_context() {
    let repo = shop_with(&[]);
    for (settings, expected) in [
        ("contextDepth: related", [true, true, true]),
        ("exclude: [till.py]", [true, true, false]),
        ("maxContextChars: 0", [true, false, false]),
        ("contextDepth: files", [true, false, false]),
        ("contextDepth: diff", [false, false, false]),
    ] {
        let (prompt, _) = review(&repo, &format!("files: {{{settings}}}")).await;
        let shown = ["3  def send_refund", "## limits.py", "## till.py"].map(|part| prompt.contains(part));
        assert_eq!(shown, expected, "{settings}:\n{prompt}");
    }
}

#[tokio::test]
async fn one_turn_of_tools_answers_for_names_files_and_history() {
    let repo = shop_with(&[("view.tmpl", "{{ block till_total }}\n")]);
    let results = tool_results(
        &repo,
        vec![
            ("definition", json!({ "name": "refund_limit" })),
            ("references", json!({ "name": "close_till" })),
            ("outline", json!({ "path": "pay.py" })),
            ("definition", json!({ "name": "till_total" })),
            ("definition", json!({})),
            ("history", json!({ "path": "pay.py", "start": 9, "end": 9 })),
        ],
    )
    .await;
    let expected = [
        "## limits.py\n1  def refund_limit(order):\n2      return order.paid - order.refunded\n",
        "## till.py\n1  from pay import send_refund\n2  \n3  def close_till(order):\n4      send_refund(order)\n",
        "3  def send_refund(order):\n(The file has 9 lines.)",
        "No definition was parsed. As text:\n## view.tmpl\n1  {{ block till_total }}\n",
        "Error: give a name.",
    ];
    assert_eq!(results[..5], expected);
    assert!(results[5].contains("Fix refunds of nothing") && !results[5].contains("Cap refunds"), "{}", results[5]);
}

#[tokio::test]
async fn secrets_in_related_code_are_masked() {
    let repo =
        shop_with(&[("limits.py", &format!("def refund_limit(order):\n    return ask('{}')\n", made_up_token()))]);
    let (prompt, _) = review(&repo, "").await;
    let results = tool_results(&repo, vec![("definition", json!({ "name": "refund_limit" }))]).await;
    for shown in [&prompt, &results[0]] {
        assert!(shown.contains("return ask('[MASKED]')") && !shown.contains(&made_up_token()), "{shown}");
    }
}

#[tokio::test]
async fn hostile_files_are_noted_and_the_round_completes() {
    let calls = format!("from pay import send_refund\n{}", "send_refund(1)\n".repeat(10_000));
    let huge = "send_refund(2)\n".repeat(3_500_000);
    let repo = shop_with(&[("calls.py", &calls), ("huge.py", &huge)]);
    repo.write("broken.py", "def f(:\n    return )(\n");
    repo.write("deep.js", format!("f({}1{});\n", "[\n".repeat(20_000), "]\n".repeat(20_000)));
    repo.commit("Add more");

    let model = ScriptedModel::start(|_| findings(&[])).await;
    let report = Argus::asking(&model).local(&repo).await.json();
    assert_eq!((&report["outcome"], &report["problems"]), (&json!("passed"), &json!([])));
    let notes = report["notes"].to_string();
    for note in ["broken.py has syntax", "`send_refund` occurs 1000", "1 file could not be searched"] {
        assert!(notes.contains(note), "{note} not in {notes}");
    }
    assert!(model.asked().iter().any(|asked| asked.text().contains("## limits.py (defines")));

    let results = tool_results(&repo, vec![("references", json!({ "name": "send_refund" }))]).await;
    assert!(results[0].len() < 2000 && results[0].contains("(Cut here"), "{}", results[0]);
}
