//! Runs the same seeded operations on a store and on a map, and compares them after each.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use argus_state::{Change, Entry, Expect, Key, Range, Record, Revision, StateError, Store};
use fastrand::Rng;

use crate::store::transact;
use crate::world::World;

on_both_back_ends!(the_store_behaves_like_a_map);

const PARTITIONS: [&str; 2] = ["p", "p/a"];
// Shared prefixes, both cases, SQL's wildcards, and characters whose order differs between UTF-8 and UTF-16.
const SORTS: [&str; 9] = ["a", "a/1", "a/10", "a\0b", "a\u{ffff}", "a\u{10ffff}", "A", "%", "b"];

fn any_key(random: &mut Rng) -> Key {
    Key::new(random.choice(PARTITIONS).unwrap(), random.choice(SORTS).unwrap())
}

async fn list(store: &dyn Store, partition: &str, prefix: &str, limit: u16) -> Vec<(String, Record)> {
    let (mut records, mut after) = (Vec::new(), None);
    loop {
        let page = store.range(Range { partition, prefix, after: after.as_deref(), limit }).await.unwrap();
        assert!(page.records.len() <= limit.into());
        records.extend(page.records);
        after = page.next;
        if after.is_none() {
            return records;
        }
    }
}

async fn the_store_behaves_like_a_map(world: World) {
    let store = world.store();
    let mut random = Rng::with_seed(1);
    let mut model = BTreeMap::<Key, Record>::new();
    // Outlives its record, so that conditions also name deleted and expired revisions.
    let mut history = BTreeMap::<Key, Vec<Revision>>::new();
    let mut revisions = HashSet::new();
    let mut outcomes = [0, 0];

    for step in 0..300 {
        world.advance(Duration::from_millis(random.u64(0..3) * 500));
        let now = world.clock().now().as_second();
        model.retain(|_, record| record.entry.expires.is_none_or(|expires| expires > now));
        let current = |key: &Key| model.get(key).map_or(Expect::Absent, |record| Expect::Revision(record.revision));

        let mut changes = Vec::<Change>::new();
        for _ in 0..random.usize(1..=3) {
            let key = any_key(&mut random);
            let past = history.get(&key).and_then(|past| random.choice(past.iter().rev().take(2)));
            let past = past.map_or(Expect::Absent, |revision| Expect::Revision(*revision));
            let expect = random.choice([Expect::Absent, Expect::Anything, past, current(&key)]).unwrap();
            let expires = random.bool().then(|| now + random.i64(1..6));
            let entry = (random.u8(0..4) > 0).then(|| Entry { json: step.to_string(), expires });
            changes.retain(|change| change.key != key);
            changes.push(Change { key, expect, entry });
        }
        let holds = changes.iter().all(|change| [Expect::Anything, current(&change.key)].contains(&change.expect));
        let expected = if holds { Ok(()) } else { Err(StateError::Conflict) };
        assert_eq!(transact(&*store, changes.clone()).await, expected, "step {step}: {changes:?}");
        outcomes[usize::from(holds)] += 1;

        for Change { key, entry, .. } in changes {
            let found = store.get(&key).await.unwrap();
            if holds {
                model.remove(&key);
                if let Some(entry) = entry {
                    let revision = found.as_ref().unwrap().revision;
                    assert!(revisions.insert(revision), "step {step} reused a revision");
                    history.entry(key.clone()).or_default().push(revision);
                    model.insert(key.clone(), Record { revision, entry });
                }
            }
            assert_eq!(found.as_ref(), model.get(&key), "step {step}: {key}");
        }

        let Key { partition, sort } = any_key(&mut random);
        let prefix = random.choice(["", "a", &sort]).unwrap();
        let within = model.iter().filter(|(key, _)| key.partition == partition && key.sort.starts_with(prefix));
        let expected: Vec<_> = within.map(|(key, record)| (key.sort.clone(), record.clone())).collect();
        assert_eq!(list(&*store, &partition, prefix, random.u16(1..6)).await, expected, "step {step}: {prefix:?}");
    }
    assert!(outcomes.iter().all(|count| *count > 50), "conflicts and successes: {outcomes:?}");
}
