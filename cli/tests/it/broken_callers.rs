//! Callers that a change breaks, found with no model.

use crate::reviewer::findings;
use crate::world::{Argus, SOUND, World, made_up_token};

const CALLER: &str = "from pay import refund\n\nrefund(order)\n";

/// `refund` gains a parameter, while `cart.py` on the target branch still calls it without.
async fn shop_with_a_caller(header: &str) -> World {
    let world = World::new().await;
    world.model.set_script(|_| findings(&[]));
    world.repo.git(&["checkout", "main"]);
    world.repo.write("cart.py", CALLER);
    world.repo.commit("Refund from the cart");
    world.repo.git(&["checkout", "-B", "change"]);
    world.repo.write("pay.py", SOUND.replace("def refund(order):", header));
    world.repo.commit("Ask why");
    world
}

#[tokio::test]
async fn the_model_free_checks_report_a_broken_caller_with_secrets_masked() {
    let world = shop_with_a_caller(&format!("def refund(order, reason, key='{}'):", made_up_token())).await;
    let arguments = ["local", "--base", "main", "--checks-only", "--fail-on", "major"];
    let ran = Argus::new().run(world.repo.path(), &[&arguments[..], &["--format", "json"]].concat()).await;
    assert_eq!(ran.code, 1);
    assert_eq!(
        ran.rows("findings", &["category", "severity", "path", "start_line"]),
        ["secret | critical | pay.py | 1", "broken_caller | major | pay.py | 1"]
    );
    let printed = Argus::new().run(world.repo.path(), &arguments).await.stdout;
    assert!(printed.contains("`cart.py:3` passes nothing for `reason`"), "{printed}");
    assert!(!printed.contains(&made_up_token()));
}

#[tokio::test]
async fn a_broken_caller_fails_the_gate_until_it_is_mended() {
    let world = shop_with_a_caller("def refund(order, reason):").await;
    let (argus, url) = (world.argus(), world.open().await);
    argus.review(&url).await;
    assert_eq!(world.status().await, "argus failure: 1 blocking finding");
    assert_eq!(world.inline_places().await, ["pay.py:1"]);

    world.push("cart.py", &format!("# Refunds.\n{CALLER}")).await;
    let rows = argus.review(&url).await.rows("findings", &["id", "state", "failure"]);
    assert!(matches!(&rows[..], [only] if only.starts_with("F1 | open | This breaks `cart.py:4`")), "{rows:?}");

    world.push("cart.py", &CALLER.replace("(order)", "(order, 'returned')")).await;
    assert_eq!(argus.review(&url).await.rows("findings", &["id", "state"]), ["F1 | fixed"]);
    assert!(world.status().await.starts_with("argus success"));
    assert_eq!(world.inline_places().await, ["pay.py:1"]);
}

#[tokio::test]
async fn a_doubtful_caller_goes_to_the_model_and_not_to_the_gate() {
    let world = shop_with_a_caller("@with_reason\ndef refund(order, reason):").await;
    let ran = world.argus().local(&world.repo).await;
    assert_eq!(ran.json()["outcome"], "passed");
    let prompt = world.model.asked()[0].text();
    assert!(prompt.contains("what may be a call to it passes nothing for `reason`"), "{prompt}");
}

#[tokio::test]
async fn a_check_that_could_not_run_fixes_nothing() {
    let world = shop_with_a_caller("def refund(order, reason):").await;
    let (argus, url) = (world.argus(), world.open().await);
    argus.review(&url).await;
    let unchecked = argus.run(argus.home.path(), &["review", &url, "--no-analyzers", "--format", "json"]).await;
    assert_eq!(unchecked.rows("findings", &["state"]), ["open"]);
    world.push("cart.py", &format!("{CALLER}{}", "(".repeat(3000))).await;
    assert_eq!(argus.review(&url).await.rows("findings", &["state"]), ["open"]);
}
