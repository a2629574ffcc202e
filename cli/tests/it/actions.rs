//! The opt-in actions: the description, labels, approval and requests for changes.

use argus_testkit::git::Repo;
use argus_testkit::gitea::Gitea;
use argus_testkit::github::FakeGitHub;
use argus_testkit::host::TestHost;
use argus_testkit::model::{Gate, Reply, ScriptedModel};

use crate::reviewer::{findings, is_verifying, knowing, verdict, verdicts};
use crate::world::{Argus, BUGGY, SOUND, World, eventually, head, refund_bug, shop};

const STANCES: &str = "review: {approveWhenClean: true, requestChangesOn: major}";
const EVERYTHING: &str = "{review: {approveWhenClean: true, requestChangesOn: major}, \
    summary: {updateDescription: append, applyLabels: true}}";

fn clean() -> String {
    format!("import os\n{SOUND}")
}

async fn push(host: &dyn TestHost, repo: &Repo, content: &str) {
    repo.write("pay.py", content);
    repo.commit("Go on");
    host.push(repo, "change").await;
}

async fn stances(host: &dyn TestHost) -> Vec<&'static str> {
    host.stances(1).await.iter().map(|stance| if stance.approves { "approved" } else { "changes" }).collect()
}

/// The labels that do not depend on how the change is classed.
async fn labels(host: &dyn TestHost) -> Vec<String> {
    host.labels(1).await.into_iter().filter(|label| !label.starts_with("argus-class:")).collect()
}

async fn clean_world() -> (World, String) {
    let world = World::new().await;
    world.repo.write("pay.py", clean());
    world.repo.commit("Sound");
    let url = world.open().await;
    (world, url)
}

async fn every_action_follows_the_pull_request(host: &dyn TestHost) {
    let (repo, model) = (shop(), ScriptedModel::start(knowing(&[refund_bug()])).await);
    let url = host.pull_url(host.open(&repo, "change", "main", "Refund in full").await);
    let install = || Argus::asking(&model).on(host).configured(EVERYTHING);
    let (argus, own) = (install(), "My *own* words, for @maintainer.");
    host.describe(1, own).await;
    host.add_label(1, "shop").await;

    for argus in [&argus, &argus, &install()] {
        assert_eq!(argus.review(&url).await.code, 0);
        assert_eq!((stances(host).await, host.review_count(1).await), (vec!["changes"], 2));
        let description = host.description(1).await;
        assert!(description.starts_with(own) && description.matches("Changes refunds.").count() == 1, "{description}");
        let labels = labels(host).await;
        assert!(labels.len() == 2 && labels[0] != "argus-risk:low" && labels[1] == "shop", "{labels:?}");
    }
    let prompts: String = model.asked().iter().map(|asked| asked.text()).collect();
    assert!(prompts.contains("words, for") && !prompts.contains("Summary by Argus") && !prompts.contains("argus-risk"));

    push(host, &repo, &format!("import re\n{BUGGY}")).await;
    argus.review(&url).await;
    assert_eq!(host.review_count(1).await, 2, "the request for changes still stands");

    push(host, &repo, &clean()).await;
    for _ in 0..2 {
        argus.review(&url).await;
        assert_eq!((stances(host).await, &host.stances(1).await[0].commit), (vec!["approved"], &head(&repo)));
    }
    assert_eq!(labels(host).await, ["argus-risk:low", "shop"]);

    // A round that fails takes the approval back, and one that succeeds gives it again.
    model.set_script(|_| Reply::status(404, "gone"));
    argus.run(argus.home.path(), &["review", &url, "--full"]).await;
    assert_eq!((stances(host).await, labels(host).await), (vec![], vec!["shop".to_owned()]));
    model.set_script(knowing(&[]));
    argus.review(&url).await;
    assert_eq!(stances(host).await, ["approved"]);

    // What people undid stays undone.
    host.dismiss_stances(1).await;
    host.describe(1, own).await;
    argus.review(&url).await;
    assert_eq!((stances(host).await, host.description(1).await.as_str()), (vec![], own));

    host.request_changes_by_hand(1, "Not yet").await;
    push(host, &repo, &format!("import re\n{SOUND}")).await;
    argus.review(&url).await;
    assert_eq!((stances(host).await, host.stances(1).await[0].body.as_str()), (vec!["changes"], "Not yet"));
    assert!(host.comments(1).await[0].body.contains("reviewed it by hand"));
}

#[tokio::test]
async fn every_action_on_github() {
    every_action_follows_the_pull_request(&FakeGitHub::start().await).await;
}

#[tokio::test]
async fn every_action_on_gitea() {
    let Some(gitea) = Gitea::start().await else { return };
    every_action_follows_the_pull_request(&gitea).await;
}

#[tokio::test]
async fn nothing_is_done_unless_it_is_turned_on() {
    let (world, url) = clean_world().await;
    world.argus().review(&url).await;
    assert_eq!((world.host.review_count(1).await, world.host.labels(1).await), (0, vec![]));
    assert_eq!(world.host.description(1).await, "");
}

#[tokio::test]
async fn when_empty_fills_only_an_empty_description() {
    let (world, url) = clean_world().await;
    let argus = || world.argus().configured("summary: {updateDescription: when-empty}");
    argus().review(&url).await;
    assert!(world.host.description(1).await.contains("Changes refunds."));
    world.host.describe(1, "Mine").await;
    argus().review(&url).await;
    assert_eq!(world.host.description(1).await, "Mine");
}

#[tokio::test]
async fn a_change_that_was_not_read_or_is_in_doubt_is_not_approved() {
    let (world, url) = clean_world().await;
    let argus = world.argus().configured(STANCES);
    assert_eq!(argus.run(argus.home.path(), &["review", &url, "--checks-only"]).await.code, 0);

    world.model.set_script(|_| Reply::status(429, "slow down").retry_after(3600));
    assert_eq!(argus.review(&url).await.code, 3);

    world.repo.write("pay.py", SOUND);
    world.push("poetry.lock", "x\n").await;
    assert_eq!(argus.review(&url).await.rows("files", &["status"]), ["skipped"]);

    world.model.set_script(|asked| match is_verifying(asked) {
        true => verdicts(&[verdict("C1", "unsure")]),
        false => findings(&[refund_bug()]),
    });
    world.push("pay.py", BUGGY).await;
    assert_eq!(argus.review(&url).await.rows("unsure", &["severity"]), ["major"]);
    assert_eq!(world.host.review_count(1).await, 0);
}

#[tokio::test]
async fn changes_are_requested_only_from_the_chosen_severity() {
    let world = World::new().await;
    let argus = world.argus().configured("review: {approveWhenClean: true, requestChangesOn: critical}");
    assert_eq!(argus.review(&world.open().await).await.rows("findings", &["severity"]), ["major"]);
    assert!(stances(&world.host).await.is_empty());
}

#[tokio::test]
async fn a_push_takes_the_approval_back_before_its_review_ends_and_echoes_repeat_nothing() {
    let ((world, _), gate) = (clean_world().await, Gate::new());
    let argus = world.argus().configured("{review: {approveWhenClean: true}, summary: {updateDescription: append}}");
    let served = world.serve(&argus).await;
    world.host.describe(1, "Mine").await;
    // The second event is the echo of the description.
    served.settle(2).await;
    let writes = || world.host.requests().iter().filter(|request| !request.starts_with("GET")).count();
    let before = writes();
    world.host.redeliver_last_webhook().await;
    served.settle(3).await;
    assert_eq!((stances(&world.host).await, writes()), (vec!["approved"], before));

    let held = gate.clone();
    world.model.set_script(move |_| findings(&[]).held_by(&held));
    world.push("pay.py", &format!("import re\n{SOUND}")).await;
    gate.reached().await;
    eventually("the approval is gone", async || stances(&world.host).await.is_empty()).await;
    gate.open();
    served.settle(4).await;
    assert_eq!(world.host.stances(1).await[0].commit, head(&world.repo));
}

#[tokio::test]
async fn an_approval_whose_answer_is_lost_is_not_repeated() {
    let (world, url) = clean_world().await;
    world.host.lose_next_review_answer();
    assert!(world.argus().configured(STANCES).review(&url).await.stderr.contains("Trying again"));
    assert_eq!(stances(&world.host).await, ["approved"]);
}

#[tokio::test]
async fn a_new_data_folder_that_could_not_read_the_change_leaves_a_request_for_changes() {
    let world = World::new().await;
    let url = world.open().await;
    world.argus().configured(STANCES).review(&url).await;
    world.model.set_script(|_| Reply::status(404, "gone"));
    world.argus().configured(STANCES).review(&url).await;
    assert_eq!(stances(&world.host).await, ["changes"]);
}

#[tokio::test]
async fn what_the_host_refuses_is_told_and_the_rest_goes_on() {
    let (world, url) = clean_world().await;
    world.host.act_as_author();
    world.host.refuse_edits(true);
    assert_eq!(world.argus().configured(EVERYTHING).review(&url).await.code, 0);
    let summary = world.summary().await;
    for note in ["description was not updated", "labels were not updated", "not approved", "your own pull request"] {
        assert!(summary.contains(note), "{summary}");
    }
    assert!(world.status().await.starts_with("argus success"));
}
