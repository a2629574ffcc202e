//! Each situation's status, as the host shows it.

use argus_testkit::host::{AUTHOR, TestHost};
use argus_testkit::model::{Gate, Reply};

use crate::reviewer::{findings, knowing, with};
use crate::world::{SOUND, World, eventually, head, made_up_token, refund_bug, status};

#[tokio::test]
async fn a_complete_round_with_nothing_blocking_succeeds_and_counts_skipped_files() {
    let world = World::new().await;
    world.repo.write("poetry.lock", "x\n");
    world.repo.commit("Lock");
    world.model.set_script(knowing(&[with(refund_bug(), "severity", "minor")]));
    let url = world.open().await;
    world.argus().review(&url).await;
    let states: Vec<_> = world.host.statuses(&head(&world.repo)).await.into_iter().map(|status| status.state).collect();
    assert_eq!(states, ["pending", "success"]);
    assert_eq!(world.status().await, "argus success: No blocking findings; 1 file reviewed, 1 skipped");

    // Hiding a finding from view does not hide it from the gate.
    world.argus().configured("review: {minSeverity: critical, status: {failOn: minor}}").review(&url).await;
    assert_eq!(world.status().await, "argus failure: 1 blocking finding");
}

#[tokio::test]
async fn a_model_that_only_rate_limits_gives_an_error_with_its_cause() {
    let world = World::new().await;
    world.model.set_script(|_| Reply::status(429, "slow down").retry_after(3600));
    let argus = world.argus().configured("review: {approveWhenClean: true}");
    argus.review(&world.open().await).await.assert_fails(3, &["rate limiting", "hint:"]);
    assert!(world.status().await.starts_with("argus error: Incomplete: "), "{}", world.status().await);
    let summary = world.summary().await;
    assert!(summary.contains("slow down") && summary.contains("close and reopen") && !summary.contains("Score"));
    assert_eq!(world.host.review_count(1).await, 0);
}

#[tokio::test]
async fn a_branch_with_no_merge_base_is_incomplete() {
    let world = World::new().await;
    let url = world.open().await;
    world.repo.git(&["checkout", "--orphan", "apart"]);
    world.repo.commit("Unrelated");
    world.repo.git(&["branch", "-M", "change"]);
    world.host.push(&world.repo, "change").await;
    world.argus().review(&url).await.assert_fails(3, &["no merge base"]);
    assert!(world.status().await.starts_with("argus error"));
}

#[tokio::test]
async fn with_nothing_for_a_model_to_read_the_model_free_checks_decide() {
    let world = World::new().await;
    world.repo.write("pay.py", SOUND);
    world.repo.write("poetry.lock", "x\n");
    world.repo.commit("Only a lock file");
    let (argus, url) = (world.argus(), world.open().await);
    argus.review(&url).await;
    assert_eq!(
        world.status().await,
        "argus success: Model-free checks passed; nothing for a model to read (1 file skipped)"
    );
    world.push("poetry.lock", &made_up_token()).await;
    argus.review(&url).await;
    assert_eq!((world.status().await.as_str(), world.model.asked().len()), ("argus failure: 1 blocking finding", 0));
}

#[tokio::test]
async fn an_author_that_the_operator_ignores_gets_only_the_model_free_checks() {
    let world = World::new().await;
    let argus = world.argus().configured(&format!("autoReview: {{ignoreAuthors: [{AUTHOR}]}}"));
    let served = world.serve(&argus).await;
    world.open().await;
    served.settle(1).await;
    assert_eq!(
        world.status().await,
        "argus success: Model-free checks passed; no model read this change (autoReview.ignoreAuthors)"
    );
    world.push("deploy.py", &made_up_token()).await;
    served.settle(2).await;
    assert!(world.status().await.starts_with("argus failure: 1 blocking finding; model-free checks only"));
    assert!(world.model.asked().is_empty());
}

#[tokio::test]
async fn a_draft_stays_pending_until_it_is_ready() {
    let world = World::new().await;
    world.open().await;
    let argus = world.argus();
    let served = world.serve(&argus).await;
    world.host.set_draft(1, true).await;
    served.settle(1).await;
    assert_eq!(world.status().await, "argus pending: Waiting: this is a draft. Mark it ready for review to start.");
    assert!(world.model.asked().is_empty() && world.host.comments(1).await.is_empty());
    world.host.set_draft(1, false).await;
    served.settle(2).await;
    assert_eq!(world.status().await, "argus failure: 1 blocking finding");
}

#[tokio::test]
async fn an_unprotected_target_never_writes_the_gates_own_status() {
    let world = World::new().await;
    world.repo.git(&["branch", "mine", "change"]);
    world.repo.write("note.py", "x = 1\n");
    world.repo.commit("Harmless on top of the bug");
    let argus = world.argus();
    let served = world.serve(&argus).await;
    world.host.open(&world.repo, "change", "mine", "Harmless").await;
    served.settle(1).await;
    assert!(world.status().await.starts_with("argus/unprotected success"));
    assert!(world.host.statuses(&head(&world.repo)).await.iter().all(|status| status.context != "argus"));
    world.host.retarget(1, "main").await;
    served.settle(2).await;
    assert_eq!(world.status().await, "argus failure: 1 blocking finding");
}

#[tokio::test]
async fn pull_requests_that_share_a_head_write_the_worst_verdict() {
    let world = World::new().await;
    world.repo.git(&["branch", "release", "change"]);
    world.repo.write("note.py", "x = 1\n");
    world.repo.commit("Harmless on top of the bug");
    let argus = world.argus();
    let served = world.serve(&argus).await;
    world.open().await;
    served.settle(1).await;
    world.host.push(&world.repo, "release").await;
    world.host.protect("release").await;
    let harmless = world.host.open(&world.repo, "change", "release", "Harmless").await;
    served.settle(2).await;
    assert!(world.host.comments(harmless).await[0].body.contains("No blocking findings"));
    assert!(world.host.statuses(&head(&world.repo)).await.iter().all(|status| status.state != "success"));
    assert_eq!(world.status().await, "argus failure: 1 blocking finding");

    world.host.close(1).await;
    served.settle(3).await;
    assert!(world.status().await.starts_with("argus success"));
    // A model that has changed its mind does not clear the finding either.
    world.model.set_script(|_| findings(&[]));
    world.host.reopen(1).await;
    served.settle(4).await;
    assert_eq!(world.status().await, "argus failure: 1 blocking finding");
}

#[tokio::test]
async fn statuses_can_be_turned_off() {
    let world = World::new().await;
    world.argus().configured("review: {status: {enabled: false}}").review(&world.open().await).await;
    assert_eq!((world.status().await, world.inline_places().await.len()), (String::new(), 1));
}

#[tokio::test]
async fn closing_during_a_review_ends_the_pending_status_once_no_pull_request_has_that_head() {
    let (world, gate) = (World::new().await, Gate::new());
    let held = gate.clone();
    world.model.set_script(move |_| findings(&[]).held_by(&held));
    let argus = world.argus();
    let served = world.serve(&argus).await;
    world.open().await;
    gate.reached().await;
    eventually("it is pending", async || world.status().await == "argus pending: Reviewing").await;
    world.open().await;
    let statuses = async || world.host.statuses(&head(&world.repo)).await.len();
    eventually("both are pending", async || statuses().await == 2).await;

    world.host.close(1).await;
    eventually("the first has left", async || statuses().await == 3).await;
    assert_eq!(world.status().await, "argus pending: Reviewing");
    world.host.close(2).await;
    eventually("the second has left", async || statuses().await == 4).await;
    gate.open();
    served.settle(4).await;
    assert_eq!(world.status().await, "argus error: Not reviewed: the pull request was closed or merged first");

    // A verdict that was reached stays.
    world.host.reopen(1).await;
    served.settle(5).await;
    let reviewed = head(&world.repo);
    world.push("note.py", "x = 1\n").await;
    served.settle(6).await;
    assert!(status(&world.host, &reviewed).await.starts_with("argus success"));
}
