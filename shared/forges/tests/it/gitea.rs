//! What only a real Gitea does.

use argus_domain::host::{HostKind, StatusContext, StatusState};
use argus_forges::HostError;
use argus_testkit::gitea::Gitea;
use argus_testkit::host::TestHost;

use crate::every_host::a_pull_request_is_read_and_fetched_as_it_changes;
use crate::support::{FILE, Scene, forge_at, inline, safe, status};

#[tokio::test]
async fn it_can_live_under_a_path() {
    let Some(gitea) = Gitea::start_under("/code").await else { return };
    a_pull_request_is_read_and_fetched_as_it_changes(&gitea).await;
}

#[tokio::test]
async fn a_review_is_found_behind_a_page_that_a_hidden_draft_shortens() {
    let Some(gitea) = Gitea::start().await else { return };
    let scene = Scene::on(&gitea).await;
    for _ in 0..49 {
        gitea.review_as_other(scene.pull.number, "Looked").await;
    }
    gitea.leave_pending_review_as_other(scene.pull.number, "Private").await;
    scene.review(&vec![inline(10, 10, "Finding"); 55]).await.unwrap();

    assert_eq!(scene.own_inline_bodies().await, ["Finding"; 55]);
    assert_eq!(scene.forge.drafts(&scene.pull).await.unwrap(), []);
}

#[tokio::test]
async fn a_draft_that_is_left_goes_out_with_the_next_review() {
    let Some(gitea) = Gitea::start().await else { return };
    let scene = Scene::on(&gitea).await;
    gitea.leave_pending_review(scene.pull.number, "Unsent", &[(FILE, 40, "Pending")]).await;
    scene.review(&[inline(10, 10, "Finding")]).await.unwrap();
    assert_eq!(scene.own_inline_bodies().await, ["Pending", "Finding"]);
}

#[tokio::test]
async fn a_hint_names_the_scope_that_gitea_asks_for() {
    let Some(gitea) = Gitea::start().await else { return };
    let Scene { pull, head, .. } = &Scene::on(&gitea).await;
    let with = async |scopes| forge_at(HostKind::Gitea, &gitea.address(), &gitea.token_with(scopes).await);
    let (reader, stranger) = (with(&["read:repository", "read:issue"]).await, with(&["read:user"]).await);
    let status = status(StatusContext::Gate, StatusState::Success, "Fine");
    for (error, scope) in [
        (reader.own_comments(pull).await.unwrap_err(), "read:user"),
        (reader.create_comment(pull, &safe("Summary")).await.unwrap_err(), "write:issue"),
        (reader.post_review(pull, head, &safe("Review"), &[]).await.unwrap_err(), "write:repository"),
        (reader.set_status(pull, head, &status).await.unwrap_err(), "write:repository"),
        (stranger.pull_request(pull).await.unwrap_err(), "read:repository"),
        (stranger.own_comments(pull).await.unwrap_err(), "read:issue"),
    ] {
        assert!(matches!(error, HostError::Forbidden { .. }), "{error}");
        assert!(error.to_string().contains(scope) && error.hint().unwrap().contains(scope), "{error}");
    }
    assert!(!stranger.is_protected(pull, "main").await.unwrap());
}
