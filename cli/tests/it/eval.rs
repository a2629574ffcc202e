//! `argus eval`, with a scripted model as reviewer and as judge.

use std::fs;

use argus_testkit::git::Repo;
use argus_testkit::model::{Asked, Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::reviewer::{bug, is_verifying, knowing, verdict, verdicts, with};
use crate::world::{Argus, BUGGY, Ran, SOUND, head, refund_bug, shop};

fn is_judging(asked: &Asked) -> bool {
    asked.text().contains("You grade a code review")
}

/// Adds a judge for whom a candidate matches if the bug's description holds its title.
fn judged(reviewer: impl Fn(&Asked) -> Reply) -> impl Fn(&Asked) -> Reply {
    move |asked| {
        if !is_judging(asked) {
            return reviewer(asked);
        }
        let question: Value = serde_json::from_str(&asked.last_user_text()).unwrap();
        let what = question["bug"]["what"].as_str().unwrap();
        let candidates = question["candidates"].as_array().unwrap().iter();
        let matching = candidates.filter(|candidate| what.contains(candidate["title"].as_str().unwrap()));
        Reply::json(json!({ "reason": "Compared.", "matching": matching.map(|it| &it["number"]).collect::<Vec<_>>() }))
    }
}

async fn eval(argus: &Argus, arguments: &str) -> Ran {
    argus.run(argus.home.path(), &["eval"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>()).await
}

fn case(id: &str, repo: &Repo) -> Value {
    let bug = json!({ "what": "Refund pays too much.", "path": "pay.py", "lines": [3, 3] });
    json!({ "id": id, "repo": repo.path(), "commit": head(repo), "bug": bug })
}

/// As an editor on Windows would save them.
fn write_cases(argus: &Argus, cases: &[Value]) {
    let lines: String = cases.iter().map(|case| format!("{case}\r\n\r\n")).collect();
    fs::write(argus.home.path().join("cases.jsonl"), format!("\u{feff}{lines}")).unwrap();
}

async fn reviewer() -> ScriptedModel {
    ScriptedModel::start(judged(knowing(&[refund_bug()]))).await
}

#[tokio::test]
async fn the_planted_cases_are_scored() {
    let known = [
        bug("catalog/paging.py", 20, "page_count = max(1, total // size)", "The page count is rounded down"),
        bug("cache/cache.go", 33, "delete(c.entries, key)", "Entries vanish"),
        bug("chunk.go", 10, "for len(items) > 0 {", "Never ends"),
    ];
    let model = ScriptedModel::start(judged(knowing(&known))).await;
    let argus = Argus::asking(&model);
    let ran = eval(&argus, "run --save out/run.json --format json").await;
    ran.assert_fails(0, &["the judge is the model under review", "python-last-page: caught", "go-clean-chunks: noisy"]);

    let figures = &ran.json()["figures"];
    let names = ["cases", "bugs", "caught", "comments", "comments_on_clean"];
    assert_eq!(names.map(|name| figures[name].as_u64().unwrap()), [13, 10, 1, 3, 1]);
    assert_eq!((&figures["recall"], &figures["precision"]), (&json!(0.1), &json!(1.0 / 3.0)));
    let (judging, reviewing): (Vec<_>, Vec<_>) = model.asked().into_iter().partition(is_judging);
    assert_eq!((judging.len(), &figures["calls"]), (2, &json!(reviewing.len())));
    assert!(!reviewing.iter().any(|asked| asked.text().contains("answered with 500")), "a label reached the reviewer");

    let analysis = eval(&argus, "analyze out/run.json --format json").await;
    assert_eq!(analysis.rows("causes", &["cause", "misses"]), ["not_raised | 8", "other_finding | 1"]);
}

#[tokio::test]
async fn a_commit_is_reviewed_without_its_future_and_its_clone_is_not_written() {
    let (repo, model) = (shop(), reviewer().await);
    let argus = Argus::asking(&model).with("GIT_DIR", repo.path().join(".git").display());
    let argus = argus.with("ARGUS_EVAL_JUDGE", "openai-compatible/other/judge");
    let name = repo.path().file_name().unwrap().to_str().unwrap();
    write_cases(&argus, &[with(case("refund", &repo), "repo", format!("acme/{name}"))]);
    repo.write("pay.py", format!("{SOUND}# hindsight\n"));
    repo.commit("Fix with hindsight");
    let state = || ["for-each-ref", "count-objects", "reflog", "status"].map(|command| repo.git(&[command]));
    let before = state();

    let ran = eval(&argus, &format!("run cases.jsonl --repos {}", repo.path().parent().unwrap().display())).await;
    assert!(ran.code == 0 && ran.stdout.contains("100% (1 of 1)"), "{}{}", ran.stdout, ran.stderr);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!(model.asked().last().unwrap().body["model"], "other/judge");
    assert!(!model.asked().iter().any(|asked| asked.text().contains("hindsight")));
    assert_eq!(state(), before);
    assert!(!argus.home.path().join(".argus").exists());
}

#[tokio::test]
async fn failures_are_named_misses_and_resuming_repeats_only_them() {
    let repo = shop();
    let review = knowing(&[refund_bug()]);
    let model = ScriptedModel::start(move |asked| match is_judging(asked) {
        true => Reply::json(json!({ "reason": "", "matching": [7] })),
        false => review(asked),
    })
    .await;
    let argus = Argus::asking(&model);
    write_cases(&argus, &[with(case("lost", &repo), "commit", "0123456789"), case("refund", &repo)]);
    let ran = eval(&argus, "run cases.jsonl --save run.json").await;
    ran.assert_fails(3, &["lost: missed (failed: ", "no commit 0123456789", "refund: missed (the judge gave no"]);
    assert!(ran.stdout.contains("0% (0 of 2)"), "{}", ran.stdout);
    let analysis = eval(&argus, "analyze run.json --format json").await;
    assert_eq!(analysis.rows("misses", &["id", "cause"]), ["lost | did_not_run", "refund | not_judged"]);

    eval(&argus, "run cases.jsonl --save run.json").await.assert_fails(2, &["already exists", "--resume"]);
    let other = eval(&argus, "run cases.jsonl --save run.json --resume --no-verify").await;
    other.assert_fails(2, &["other settings", "review.stages.verification"]);

    model.set_script(judged(|_| Reply::status(401, "no")));
    let paid = model.asked().len();
    eval(&argus, "run cases.jsonl --save run.json --resume").await.assert_fails(3, &["refund: caught"]);
    assert_eq!(model.asked().len(), paid + 1, "only the judge is asked again");

    write_cases(&argus, &[case("lost", &repo), case("refund", &repo)]);
    let ran = eval(&argus, "run cases.jsonl --save run.json --resume").await;
    ran.assert_fails(3, &["[1/1] lost: missed (incomplete: ", "HTTP 401"]);
    model.set_script(judged(knowing(&[refund_bug()])));
    let ran = eval(&argus, "run cases.jsonl --save run.json --resume --format json").await;
    assert_eq!((ran.code, &ran.json()["figures"]["recall"]), (0, &json!(1.0)));
}

#[tokio::test]
async fn the_cap_binds_reviews_and_judge_together() {
    // Answers that are nearly as long as allowed use a cap up in a few cases.
    let padding = "x".repeat(60_000);
    let priced = "models: {review: {inputPricePerMTok: 1, outputPricePerMTok: 10, maxOutputTokens: 16000}}";
    for (settings, cap, parts, limit) in [
        (priced, "--max-cost 1.5", &["cost_usd", "judge_cost_usd"][..], 1.5),
        ("", "--max-tokens 200000", &["input_tokens", "output_tokens", "judge_tokens"][..], 200_000.0),
    ] {
        let (repo, padding, script) = (shop(), padding.clone(), judged(knowing(&[refund_bug()])));
        let model = ScriptedModel::start(move |asked| {
            script(asked).thinking(&padding[..if is_judging(asked) { 15_000 } else { padding.len() }])
        })
        .await;
        let argus = Argus::asking(&model).with("ARGUS_PROVIDER", "anthropic").configured(settings);
        write_cases(&argus, &(1..=8).map(|number| case(&format!("case-{number}"), &repo)).collect::<Vec<_>>());
        let command = format!("run cases.jsonl --save run.json --resume --format json {cap}");

        let ran = eval(&argus, &command).await;
        ran.assert_fails(3, &["case-1: caught", "case-8: missed (cut by the cap)", "The cap was reached"]);
        assert!(!ran.stderr.contains("incomplete"), "{}", ran.stderr);
        let figures = &ran.json()["figures"];
        let spent: f64 = parts.iter().map(|part| figures[part].as_f64().unwrap()).sum();
        assert!(limit / 2.0 < spent && spent <= limit, "{figures}");

        let resumed = eval(&argus, &command).await;
        assert!(!resumed.stderr.contains("case-1"), "{}", resumed.stderr);
        assert!(resumed.json()["figures"]["caught"].as_u64() > figures["caught"].as_u64());
    }
}

#[tokio::test]
async fn a_review_whose_spend_is_unknown_counts_as_all_it_was_allowed() {
    let (repo, script) = (shop(), judged(knowing(&[])));
    let model = ScriptedModel::start(move |asked| script(asked).without_usage()).await;
    let argus = Argus::asking(&model);
    write_cases(&argus, &[case("first", &repo), case("second", &repo)]);
    let ran = eval(&argus, "run cases.jsonl --max-tokens 500000").await;
    ran.assert_fails(3, &["first: missed\n", "second: missed (cut by the cap)"]);
}

#[tokio::test]
async fn runs_are_compared_and_misses_explained() {
    let (repo, model) = (shop(), reviewer().await);
    let mut argus = Argus::asking(&model);
    write_cases(&argus, &[case("refund", &repo), case("extra", &repo)]);
    assert_eq!(eval(&argus, "run cases.jsonl --save good.json").await.code, 0);

    write_cases(&argus, &[case("refund", &repo)]);
    for (answer, settings, expected) in [
        ("unsure", "", "unconfirmed | Refund pays too much"),
        (
            "confirmed",
            "review: {minSeverity: critical, status: {failOn: critical}}",
            "dropped | Refund pays too much: below",
        ),
        ("confirmed", "files: {exclude: [pay.py]}", "file_skipped | pay.py: excluded"),
    ] {
        let review = knowing(&[refund_bug()]);
        model.set_script(judged(move |asked| match is_verifying(asked) {
            true => verdicts(&[verdict("C1", answer)]),
            false => review(asked),
        }));
        argus = argus.configured(settings);
        fs::write(argus.home.path().join("bad.json"), "").unwrap();
        eval(&argus, "run cases.jsonl --save bad.json").await.assert_fails(0, &["refund: missed"]);
        let misses = eval(&argus, "analyze bad.json --format json").await.rows("misses", &["cause", "detail"]);
        assert!(misses[0].starts_with(expected), "{misses:?}");
    }
    assert!(eval(&argus, "analyze bad.json").await.stdout.contains("files.include, files.exclude"));

    let compared = eval(&argus, "compare good.json bad.json").await.stdout;
    for line in ["100% (1 of 1)", "Gained: none", "Lost: refund\n", "settings.files.exclude", "1 only in the first"] {
        assert!(compared.contains(line), "{compared}");
    }
    assert_eq!(eval(&argus, "compare bad.json good.json --format json").await.json()["gained"], json!(["refund"]));
}

#[tokio::test]
async fn mined_cases_lead_past_noise_to_the_commit_at_fault_and_run() {
    let repo = shop();
    let at_fault = head(&repo);
    let commit = |path: &str, content: &str, message: &str| {
        repo.write(path, content);
        repo.commit(message)
    };
    repo.git(&["mv", "pay.py", "refunds.py"]);
    let moved = |code: &str| format!("import bank\n{}", code.replace("    ", "\t"));
    repo.commit("Rename");
    commit("refunds.py", &moved(BUGGY), "Fix the layout");
    let fix = commit("refunds.py", &moved(SOUND), "Fix refunds of part-paid orders");
    commit("order.py", "class Order:\n    left = 1\n", "Fix a bug as old as the repository");
    commit("order.py", "class Order:\n    left = 2\n", "Fix typo");
    commit("test_pay.py", "assert pay(1)\n", "Check payments");
    commit("test_pay.py", "assert pay(2)\n", "Fix the amount");

    let model = reviewer().await;
    let argus = Argus::asking(&model);
    let mine = format!("mine --repo file://{} -o cases.jsonl", repo.path().display());
    eval(&argus, &mine).await.assert_fails(0, &["Cloning", "Made 1 case from 4 fix commits"]);
    let mined: Value = serde_json::from_slice(&fs::read(argus.home.path().join("cases.jsonl")).unwrap()).unwrap();
    assert_eq!((&mined["commit"], &mined["fix"]), (&json!(at_fault), &json!(fix)));
    assert_eq!((&mined["bug"]["path"], &mined["bug"]["lines"]), (&json!("pay.py"), &json!([3, 3])));

    let ran = eval(&argus, "run cases.jsonl").await;
    assert!(ran.code == 0 && !ran.stderr.contains("Cloning"), "{}", ran.stderr);
    assert!(model.asked().last().unwrap().text().contains("send(order.left)"), "the judge sees the fix");
}

#[tokio::test]
async fn bad_usage_is_refused_before_any_call() {
    let (repo, model) = (shop(), reviewer().await);
    let argus = Argus::asking(&model);
    write_cases(&argus, &[case("twice", &repo), case("twice", &repo)]);
    for (arguments, words) in [
        ("run cases.jsonl", "cases.jsonl:3: the id `twice` is also at cases.jsonl:1"),
        ("run absent.jsonl", "cannot read absent.jsonl"),
        ("run --resume", "--save"),
        ("run --max-cost 0", "dollars above 0"),
        ("run --repos absent", "no folder"),
        ("run --judge-provider other", "`other` is not known"),
        ("run --save cases.jsonl/run.json", "cannot write"),
        ("analyze cases.jsonl", "no results file"),
        ("mine --repo=--upload-pack=x", "no folder, URL or owner/name"),
        ("mine --repo .", "not a git repository"),
    ] {
        eval(&argus, arguments).await.assert_fails(2, &[words]);
    }
    eval(&argus.with("PATH", "/absent"), "run").await.assert_fails(2, &["needs the git program"]);
    eval(&Argus::new(), "run").await.assert_fails(2, &["no model is configured"]);
    assert!(model.asked().is_empty());
}
