//! Several processes on one folder. Each child is this binary, running one of the ignored tests.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use argus_state::local::{SqliteQueue, SqliteStore, drain};
use argus_state::{Change, Entry, Expect, Key, MAX_DELIVERIES, Queue, StateError, Store, Transaction};
use argus_testkit::tools::isolated;
use tempfile::TempDir;

use crate::{clock, finish_all, publish, puppet};

const FOLDERS: usize = 10;

fn start(test: &str, folder: &Path) -> Child {
    let mut command = isolated(env::current_exe().unwrap(), folder);
    command.args(["--ignored", "--nocapture", "--exact", &format!("processes::{test}")]).env("SHARED_FOLDER", folder);
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn shared_folder() -> Option<PathBuf> {
    env::var_os("SHARED_FOLDER").map(PathBuf::from)
}

async fn count(store: &SqliteStore) -> (u32, Expect) {
    match store.get(&Key::new("test", "count")).await.unwrap() {
        Some(record) => (record.entry.json.parse().unwrap(), Expect::Revision(record.revision)),
        None => (0, Expect::Absent),
    }
}

#[tokio::test]
#[ignore = "started by another test"]
async fn counter() {
    let Some(folder) = shared_folder() else { return };
    for number in 0..FOLDERS {
        let store = SqliteStore::open(&folder.join(number.to_string()), clock()).unwrap();
        loop {
            let (count, expect) = count(&store).await;
            let entry = Some(Entry { json: (count + 1).to_string(), expires: None });
            let change = Change { key: Key::new("test", "count"), expect, entry };
            match store.transact(Transaction::new(vec![change]).unwrap()).await {
                Ok(()) => break,
                Err(error) => assert_eq!(error, StateError::Conflict),
            }
        }
    }
}

#[tokio::test]
async fn processes_that_race_to_create_the_store_all_get_their_writes_in() {
    let folder = TempDir::new().unwrap();
    for child in [(); 6].map(|()| start("counter", folder.path())) {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    for number in 0..FOLDERS {
        let store = SqliteStore::open(&folder.path().join(number.to_string()), clock()).unwrap();
        assert_eq!(count(&store).await.0, 6);
    }
}

/// Queues a job, then hangs in the first job of that group.
#[tokio::test]
#[ignore = "started by another test"]
async fn server() {
    let Some(folder) = shared_folder() else { return };
    let queue = SqliteQueue::open(&folder, clock()).unwrap();
    queue.send(vec![publish("pull")], 0).await.unwrap();
    let (worker, mut started) = puppet();
    let hang = async {
        let running = started.recv().await.unwrap();
        println!("running attempt {}", running.attempt);
        running
    };
    tokio::join!(hang, drain(&queue, worker, |_| 1)).1.unwrap();
}

fn kill_a_server_in_attempt(attempt: u32, folder: &Path) {
    let mut server = start("server", folder);
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let line = lines.find(|line| line.contains("running attempt"));
    let second = SqliteQueue::open(folder, clock()).err();
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(line.unwrap().ends_with(&format!("running attempt {attempt}")));
    assert_eq!(second.unwrap().to_string(), format!("another Argus server is using {}", folder.display()));
}

#[tokio::test]
async fn the_job_of_a_killed_server_is_delivered_again() {
    let folder = TempDir::new().unwrap();
    kill_a_server_in_attempt(1, folder.path());
    let queue = SqliteQueue::open(folder.path(), clock()).unwrap();
    assert_eq!(finish_all(&queue).await, (vec![(publish("pull"), 2)], Ok(())));
}

#[tokio::test]
async fn a_job_that_keeps_killing_the_server_becomes_a_dead_letter() {
    let folder = TempDir::new().unwrap();
    (1..=MAX_DELIVERIES).for_each(|attempt| kill_a_server_in_attempt(attempt, folder.path()));
    let (seen, outcome) = finish_all(&SqliteQueue::open(folder.path(), clock()).unwrap()).await;
    assert_eq!(seen, vec![(publish("pull"), 1); MAX_DELIVERIES as usize - 1]);
    assert_eq!(outcome.unwrap_err().to_string(), "gave up on a job: Argus died while running it");
}
