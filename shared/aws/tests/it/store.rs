use argus_state::{Change, Entry, Expect, Key, Range, StateError, Store, Transaction};
use futures::future::join_all;

use crate::world::World;

on_both_back_ends!(
    one_of_many_racing_writers_wins,
    racing_transactions_lose_no_update,
    the_largest_allowed_writes_are_taken,
    keys_past_the_limits_are_refused,
);

pub fn put(key: &Key, json: impl ToString, expect: Expect) -> Change {
    Change { key: key.clone(), expect, entry: Some(Entry { json: json.to_string(), expires: None }) }
}

pub async fn transact(store: &dyn Store, changes: Vec<Change>) -> Result<(), StateError> {
    store.transact(Transaction::new(changes)?).await
}

async fn one_of_many_racing_writers_wins(world: World) {
    let key = Key::new("pull", "lease");
    let writers: Vec<_> = (0..8).map(|_| world.store()).collect();
    let mut expect = Expect::Absent;
    for _ in 0..5 {
        let race = writers.iter().zip(0..).map(|(store, number)| transact(&**store, vec![put(&key, number, expect)]));
        let outcomes = join_all(race).await;
        assert_eq!(outcomes.iter().filter(|outcome| **outcome == Err(StateError::Conflict)).count(), 7);
        let record = writers[0].get(&key).await.unwrap().unwrap();
        assert_eq!(outcomes[record.entry.json.parse::<usize>().unwrap()], Ok(()));
        expect = Expect::Revision(record.revision);
    }
}

async fn racing_transactions_lose_no_update(world: World) {
    let keys = [Key::new("budget", "left"), Key::new("round", "reserved")];
    let store = world.store();
    transact(&*store, vec![put(&keys[0], 100, Expect::Absent), put(&keys[1], 0, Expect::Absent)]).await.unwrap();
    let reserve_five = async |store: std::sync::Arc<dyn Store>| {
        let mut reserved = 0;
        while reserved < 5 {
            let mut changes = Vec::new();
            for (key, step) in keys.iter().zip([-1, 1]) {
                let record = store.get(key).await.unwrap().unwrap();
                changes.push(put(
                    key,
                    record.entry.json.parse::<i32>().unwrap() + step,
                    Expect::Revision(record.revision),
                ));
            }
            match transact(&*store, changes).await {
                Ok(()) => reserved += 1,
                Err(error) => assert_eq!(error, StateError::Conflict),
            }
        }
    };
    join_all((0..4).map(|_| reserve_five(world.store()))).await;
    for (key, expected) in keys.iter().zip(["80", "20"]) {
        assert_eq!(store.get(key).await.unwrap().unwrap().entry.json, expected);
    }
}

async fn the_largest_allowed_writes_are_taken(world: World) {
    let store = world.store();
    let key = |number: usize| Key::new("p".repeat(2048), format!("{number:01024}"));
    let writes =
        |count, bytes| (0..count).map(|number| put(&key(number), "1".repeat(bytes), Expect::Anything)).collect();
    for (count, bytes) in [(1, 390_000), (100, 36_000)] {
        transact(&*store, writes(count, bytes)).await.unwrap();
        assert_eq!(store.get(&key(count - 1)).await.unwrap().unwrap().entry.json.len(), bytes);
        assert!(matches!(transact(&*store, writes(count, bytes + 1)).await, Err(StateError::Refused(_))));
    }
    let twice = vec![put(&key(0), 1, Expect::Anything); 2];
    for changes in [writes(101, 1), writes(0, 1), twice] {
        assert!(matches!(transact(&*store, changes).await, Err(StateError::Refused(_))));
    }
}

async fn keys_past_the_limits_are_refused(world: World) {
    let store = world.store();
    for key in [Key::new("", "s"), Key::new("p", ""), Key::new("p".repeat(2049), "s"), Key::new("p", "ü".repeat(513))]
    {
        assert!(matches!(store.get(&key).await, Err(StateError::Refused(_))));
        assert!(matches!(transact(&*store, vec![put(&key, 1, Expect::Absent)]).await, Err(StateError::Refused(_))));
    }
    for (partition, prefix, limit) in [("", "", 1), ("p", &*"s".repeat(1025), 1), ("p", "", 0)] {
        let page = store.range(Range { partition, prefix, after: None, limit }).await;
        assert!(matches!(page, Err(StateError::Refused(_))));
    }
}
