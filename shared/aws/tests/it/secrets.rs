use std::fs;
use std::sync::Arc;
use std::time::Duration;

use argus_state::local::LocalSecrets;
use argus_state::{ExposeSecret, Secrets};
use futures::future::join_all;
use serde_json::json;

use crate::faults::Proxy;
use crate::world::World;

on_both_back_ends!(a_secret_goes_only_to_its_origin, a_rotated_secret_is_picked_up);

const ORIGIN: &str = "https://git.example";
const SECRETS: [(&str, Option<&str>); 2] = [("TOKEN", Some(ORIGIN)), ("HOOK", None)];

async fn set(world: &World, name: &str, value: &str) {
    match &world.account {
        Some(account) => {
            let request = json!({"SecretId": format!("{}-{name}", account.name), "SecretString": value});
            account.call("secretsmanager.PutSecretValue", request).await;
        }
        None => fs::write(world.path(name), value).unwrap(),
    }
}

/// Secrets that hold `first`, read through `overrides` of the AWS environment.
async fn create(world: &World, overrides: &[(&str, &str)]) -> Arc<dyn Secrets> {
    let Some(account) = &world.account else {
        let mut secrets = LocalSecrets::default();
        for (name, origin) in SECRETS {
            set(world, name, "first").await;
            secrets = secrets.with_file(name, origin.map(String::from), world.path(name));
        }
        return Arc::new(secrets);
    };
    let mut entries = String::from(",, UNUSED,,https://unused.example ");
    for (name, origin) in SECRETS {
        let request = json!({"Name": format!("{}-{name}", account.name), "SecretString": "first"});
        let arn = account.call("secretsmanager.CreateSecret", request).await["ARN"].take();
        entries += &format!(" {name},{},{}", arn.as_str().unwrap(), origin.unwrap_or_default());
    }
    account.aws(&[overrides, &[("ARGUS_SECRETS", &entries)]].concat()).secrets(world.clock()).unwrap()
}

async fn read(secrets: &dyn Secrets, name: &str, origin: Option<&str>, reread: bool) -> Option<String> {
    Some(secrets.get(name, origin, reread).await.unwrap()?.expose_secret().to_owned())
}

async fn a_secret_goes_only_to_its_origin(world: World) {
    let secrets = create(&world, &[]).await;
    for (name, origin) in SECRETS {
        assert_eq!(read(&*secrets, name, origin, false).await.unwrap(), "first");
    }
    for (name, origin) in [
        ("TOKEN", None),
        ("TOKEN", Some("http://git.example")),
        ("TOKEN", Some("https://git.example:8443")),
        ("TOKEN", Some("https://git.example.test")),
        ("HOOK", Some(ORIGIN)),
        ("HOOK", Some("")),
        ("UNUSED", Some("https://unused.example")),
    ] {
        assert_eq!(read(&*secrets, name, origin, false).await, None, "{name} for {origin:?}");
    }
}

async fn a_rotated_secret_is_picked_up(world: World) {
    let secrets = create(&world, &[]).await;
    assert_eq!(read(&*secrets, "HOOK", None, false).await.unwrap(), "first");
    for (stored, seconds, reread, expected) in
        [(" second\r\n", 3, true, Some("second")), ("third", 300, false, Some("third")), (" \n", 3, true, None)]
    {
        set(&world, "HOOK", stored).await;
        world.advance(Duration::from_secs(seconds));
        assert_eq!(read(&*secrets, "HOOK", None, reread).await.as_deref(), expected);
    }
}

#[tokio::test]
async fn a_flood_of_rereads_costs_one_read_and_a_failed_one_keeps_the_value() {
    let Some(world) = World::aws().await else { return };
    let proxy = Proxy::start(world.account.as_ref().unwrap()).await;
    let secrets = create(&world, &[proxy.endpoint()]).await;
    let flood = || join_all((0..50).map(|_| secrets.get("HOOK", None, true)));
    assert!(flood().await.iter().all(Result::is_ok));
    world.advance(Duration::from_secs(200));
    assert_eq!(read(&*secrets, "HOOK", None, false).await.unwrap(), "first");
    assert_eq!(proxy.requests().len(), 1);

    proxy.refuse(json!({"__type": "AccessDeniedException", "message": "not allowed"}));
    for outcome in flood().await {
        let message = "cannot read HOOK from Secrets Manager: AccessDeniedException: not allowed";
        assert_eq!(outcome.unwrap_err().to_string(), message);
    }
    assert_eq!(read(&*secrets, "HOOK", None, false).await.unwrap(), "first");
    assert_eq!(proxy.requests().len(), 2);
}
