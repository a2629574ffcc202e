//! Failures that AWS has and MiniStack lacks, put in by a proxy between the two.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use argus_state::{Change, Expect, Key, Queue, StateError};
use argus_testkit::server::Server;
use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use serde_json::{Value, json};

use crate::account::Account;
use crate::scripted::job;
use crate::store::{put, transact};
use crate::world::World;

enum Fault {
    Refuse(Value),
    LoseAnswer,
    FailFirstEntry { sender_fault: bool },
}

pub struct Proxy {
    server: Server,
    faults: Arc<Mutex<VecDeque<Fault>>>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Proxy {
    pub async fn start(account: &Account) -> Self {
        let (faults, requests) = (Arc::<Mutex<VecDeque<Fault>>>::default(), Arc::<Mutex<Vec<Value>>>::default());
        let shared = (account.http.clone(), account.stack.url().clone(), faults.clone(), requests.clone());
        let forward = move |mut headers: HeaderMap, body: String| async move {
            let (http, url, faults, requests) = shared;
            let mut body: Value = serde_json::from_str(&body).unwrap();
            requests.lock().unwrap().push(body.clone());
            let fault = faults.lock().unwrap().pop_front();
            let mut failed = None;
            match &fault {
                Some(Fault::Refuse(error)) => return (StatusCode::BAD_REQUEST, error.to_string()),
                Some(Fault::FailFirstEntry { sender_fault }) => {
                    let entry = body["Entries"].as_array_mut().unwrap().remove(0);
                    failed = Some(json!([{"Id": entry["Id"], "Code": "Trouble", "SenderFault": sender_fault}]));
                }
                _ => {}
            }
            headers.remove("content-length");
            let response = http.post(url).headers(headers).json(&body).send().await.unwrap();
            let (status, mut answer) = (response.status(), response.json::<Value>().await.unwrap());
            if let Some(failed) = failed {
                answer["Failed"] = failed;
            }
            match fault {
                Some(Fault::LoseAnswer) => (StatusCode::INTERNAL_SERVER_ERROR, "{}".into()),
                _ => (status, answer.to_string()),
            }
        };
        Self { server: Server::start(Router::new().route("/", post(forward))).await, faults, requests }
    }

    pub fn endpoint(&self) -> (&str, &str) {
        ("AWS_ENDPOINT_URL", self.server.url.as_str())
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    pub fn refuse(&self, error: Value) {
        self.next(Fault::Refuse(error));
    }

    fn next(&self, fault: Fault) {
        self.faults.lock().unwrap().push_back(fault);
    }
}

async fn start() -> Option<(World, Proxy)> {
    let world = World::aws().await?;
    let proxy = Proxy::start(world.account.as_ref()?).await;
    Some((world, proxy))
}

#[tokio::test]
async fn a_write_whose_answer_was_lost_is_not_a_conflict() {
    let Some((world, proxy)) = start().await else { return };
    let store = world.account.as_ref().unwrap().aws(&[proxy.endpoint()]).store(world.clock()).unwrap();
    let key = Key::new("pull", "lease");
    proxy.next(Fault::LoseAnswer);
    proxy.refuse(json!({"__type": "TransactionInProgressException"}));
    assert_eq!(transact(&*store, vec![put(&key, 1, Expect::Absent)]).await, Ok(()));
    assert_eq!(proxy.requests().len(), 3);

    let expect = Expect::Revision(store.get(&key).await.unwrap().unwrap().revision);
    proxy.next(Fault::LoseAnswer);
    assert_eq!(transact(&*store, vec![Change { key: key.clone(), expect, entry: None }]).await, Ok(()));
    assert_eq!(store.get(&key).await, Ok(None));
}

#[tokio::test]
async fn a_transaction_that_collided_or_was_throttled_is_tried_again() {
    let Some((world, proxy)) = start().await else { return };
    let store = world.account.as_ref().unwrap().aws(&[proxy.endpoint()]).store(world.clock()).unwrap();
    let cancel =
        |code| proxy.refuse(json!({"__type": "TransactionCanceledException", "CancellationReasons": [{"Code": code}]}));
    let key = Key::new("pull", "budget");
    cancel("TransactionConflict");
    cancel("ThrottlingError");
    assert_eq!(transact(&*store, vec![put(&key, 1, Expect::Absent)]).await, Ok(()));

    cancel("ValidationError");
    let outcome = transact(&*store, vec![put(&key, 2, Expect::Anything)]).await;
    assert!(matches!(outcome, Err(StateError::Unavailable(_))), "{outcome:?}");
    assert_eq!(store.get(&key).await.unwrap().unwrap().entry.json, "1");
}

async fn names_in_group_one(account: &Account) -> Vec<String> {
    let events = account.receive("events").await.into_iter().map(|body| serde_json::from_str::<Value>(&body).unwrap());
    let events = events.map(|body| body["job"]["dispatch"].clone()).filter(|event| event["pull"]["number"] == 1);
    events.map(|event| event["id"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn the_failed_part_of_a_batch_is_sent_again_and_keeps_its_place() {
    let Some((world, proxy)) = start().await else { return };
    let account = world.account.as_ref().unwrap();
    let queue: Arc<dyn Queue> = account.aws(&[proxy.endpoint()]).queue();
    proxy.next(Fault::FailFirstEntry { sender_fault: false });
    proxy.next(Fault::LoseAnswer);
    queue.send(vec![job(1, "first"), job(2, "other"), job(1, "second")], 0).await.unwrap();
    assert_eq!(account.queued("events").await, 3);
    assert_eq!(names_in_group_one(account).await, ["first", "second"]);

    proxy.next(Fault::FailFirstEntry { sender_fault: true });
    let refusal = queue.send(vec![job(3, "refused"), job(4, "other")], 0).await.unwrap_err();
    assert!(refusal.to_string().starts_with("cannot send to SQS: Trouble"), "{refusal}");
}
