//! Each mistake gets its cause, the next step and the documented exit code.

use argus_testkit::host::TestHost;
use argus_testkit::server::free_port;

use crate::world::{Argus, World, shop};

#[tokio::test]
async fn local_mistakes() {
    let (argus, repo) = (Argus::new(), shop());
    argus.run(argus.home.path(), &["local"]).await.assert_fails(2, &["not inside a git repository", "hint:"]);
    argus.run(repo.path(), &["local", "--base", "mian"]).await.assert_fails(2, &["`mian` names no commit", "hint:"]);
    argus.run(repo.path(), &["local", "--base", "main", "--working"]).await.assert_fails(2, &["cannot be used with"]);
    argus.run(repo.path(), &["local", "--fail-on", "high"]).await.assert_fails(2, &["critical, major"]);
}

#[tokio::test]
async fn mistakes_in_the_settings() {
    let repo = shop();
    for (argus, words) in [
        (Argus::new().configured("review:\n  maxComent: 1\n"), ["settings.yml", "maxComent"]),
        (Argus::new().with("ARGUS_CONFIG", "absent.yml"), ["absent.yml", "ARGUS_CONFIG"]),
        (Argus::new().with("ARGUS_PROVIDER", "claude"), ["ARGUS_PROVIDER", "anthropic"]),
        (Argus::new().with("ARGUS_PROVIDER", "anthropic"), ["needs a key", "ANTHROPIC_API_KEY"]),
        (Argus::new().with("ARGUS_BASE_URL", "localhost:8080"), ["address", "http://"]),
        (Argus::new().with("ARGUS_BASE_URL", "http://127.0.0.1:1"), ["model's name", "ARGUS_MODEL"]),
        (Argus::new().with("ARGUS_DATA_DIR", "pay.py"), ["pay.py", "ARGUS_DATA_DIR"]),
    ] {
        argus.local(&repo).await.assert_fails(2, &words);
    }
}

#[tokio::test]
async fn config_prints_settings_that_it_can_read_back() {
    let argus = Argus::new().configured("review: {maxComments: 3}").with("OPENAI_API_KEY", "made-up-key");
    let first = argus.run(argus.home.path(), &["config", "--format", "json"]).await.json();
    assert_eq!(first["model"]["keyName"], "OPENAI_API_KEY");
    let yaml = argus.run(argus.home.path(), &["config"]).await.stdout;
    let again = Argus::new().configured(&yaml);
    assert_eq!(again.run(again.home.path(), &["config", "--format", "json"]).await.json(), first);
    assert!(yaml.contains("maxComments: 3") && !yaml.contains("made-up-key"));
}

#[tokio::test]
async fn mistakes_with_a_pull_request() {
    let world = World::new().await;
    let url = world.open().await;
    world.argus().review("acme/shop").await.assert_fails(2, &["hint:"]);
    world.argus().review("http://127.0.0.1:1/acme/shop/pulls/1").await.assert_fails(2, &["GITEA_URL"]);
    world.argus().review(&world.host.pull_url(9)).await.assert_fails(2, &["pulls/9", "check the name and number"]);
    world.argus().with("GITHUB_TOKEN", "").review(&url).await.assert_fails(2, &["needs a token", "GITHUB_TOKEN"]);

    let ran = world.argus().with("GITHUB_TOKEN", "made-up-wrong-token").review(&url).await;
    ran.assert_fails(2, &["valid token", "GITHUB_TOKEN"]);
    assert!(!ran.stderr.contains("made-up-wrong-token"));

    let dead = format!("http://127.0.0.1:{}", free_port());
    let ran = world.argus().with("GITHUB_SERVER_URL", &dead).review(&format!("{dead}/acme/shop/pull/1")).await;
    ran.assert_fails(3, &["unavailable", "hint:"]);
    assert!(world.model.asked().is_empty());
}
