use std::time::Duration;

use argus_state::{Expect, Key, Records, StateError, Stored, Write};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::{put, transact};
use crate::world::World;

on_both_back_ends!(
    a_value_lives_for_its_whole_lifetime_and_no_longer,
    a_listing_goes_on_past_full_and_expired_pages,
    large_values_and_transactions_round_trip,
    a_newer_format_is_refused_and_an_older_one_is_read,
    a_blob_goes_once_no_record_points_to_it,
    damage_is_named_without_quoting_the_value,
);

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Text<const VERSION: u32 = 1>(Option<String>);

impl<const VERSION: u32> Stored for Text<VERSION> {
    const VERSION: u32 = VERSION;
}

fn key(sort: impl ToString) -> Key {
    Key::new("pull", sort.to_string())
}

fn write(sort: impl ToString, text: &str) -> Write {
    Write::put(key(sort), &Text::<1>(Some(text.into())), Expect::Anything)
}

async fn read(records: &Records, sort: &str) -> Option<String> {
    records.get::<Text>(&key(sort)).await.unwrap()?.value.0
}

async fn blob_of(world: &World, sort: &str) -> String {
    let record = world.store().get(&key(sort)).await.unwrap().unwrap();
    serde_json::from_str::<Value>(&record.entry.json).unwrap()["blob"].as_str().unwrap().into()
}

async fn a_value_lives_for_its_whole_lifetime_and_no_longer(world: World) {
    let records = world.records();
    world.advance(Duration::from_millis(900));
    let writes = vec![write("lease", "a").expiring(Duration::from_secs(1)), write("kept", "b").expiring(Duration::MAX)];
    records.commit(writes).await.unwrap();
    world.advance(Duration::from_millis(999));
    let lease = records.get::<Text>(&key("lease")).await.unwrap();
    assert!(lease.is_some());

    world.advance(Duration::from_millis(101));
    assert_eq!(read(&records, "lease").await, None);
    assert_eq!(read(&records, "kept").await.unwrap(), "b");
    let renew = |expect| records.commit(vec![Write::put(key("lease"), &Text::<1>(None), expect)]);
    assert_eq!(renew(Expect::of(lease.as_ref())).await, Err(StateError::Conflict));
    assert_eq!(renew(Expect::Absent).await, Ok(()));
    world.advance(DAY);
    assert_eq!(records.get::<Text>(&key("lease")).await.unwrap().unwrap().value, Text(None));
}

async fn a_listing_goes_on_past_full_and_expired_pages(world: World) {
    let records = world.records();
    let bulky = "x".repeat(100_000);
    records.commit((10..35).map(|number| write(format!("r/{number}"), &bulky).expiring(DAY)).collect()).await.unwrap();
    let sorts: Vec<_> = (4000..5100).map(|number| format!("r/{number}")).collect();
    for hundred in sorts.chunks(100) {
        records.commit(hundred.iter().map(|sort| write(sort, &sort.repeat(200))).collect()).await.unwrap();
    }
    records.commit(vec![write("r", "before"), write("s/1", "after")]).await.unwrap();
    assert_eq!(records.list::<Text>("pull", "r/").await.unwrap().len(), 1125);

    world.advance(DAY);
    let listed = records.list::<Text>("pull", "r/").await.unwrap();
    assert!(listed.iter().map(|(sort, _)| sort).eq(&sorts));
    assert!(listed.iter().all(|(sort, loaded)| loaded.value.0 == Some(sort.repeat(200))));
}

async fn large_values_and_transactions_round_trip(world: World) {
    let records = world.records();
    let huge = "日本語\"\n\0".repeat(300_000);
    records.commit(vec![write("huge", &huge)]).await.unwrap();
    assert!(read(&records, "huge").await.unwrap() == huge);

    // Each fits in a record, but together they are past what a transaction holds.
    let text = |number: usize| number.to_string().repeat(40_000);
    let parts = (100..140).map(|number| write(format!("part/{number}"), &text(number)));
    records.commit(parts.collect()).await.unwrap();
    let listed = records.list::<Text>("pull", "part/").await.unwrap();
    assert!(listed.into_iter().map(|(_, loaded)| loaded.value.0.unwrap()).eq((100..140).map(text)));

    let rival = Write::put(key("huge"), &Text::<1>(Some("y".repeat(500_000))), Expect::Absent);
    assert_eq!(records.commit(vec![write("other", "a"), rival]).await, Err(StateError::Conflict));
    assert!(read(&records, "huge").await.unwrap() == huge);
    assert_eq!(read(&records, "other").await, None);
}

async fn a_newer_format_is_refused_and_an_older_one_is_read(world: World) {
    let records = world.records();
    for text in ["small".to_owned(), "large".repeat(100_000)] {
        let value = Text::<2>(Some(text.clone()));
        records.commit(vec![Write::put(key("ledger"), &value, Expect::Anything)]).await.unwrap();
        let before = world.store().get(&key("ledger")).await;
        let refusal = records.get::<Text<1>>(&key("ledger")).await.unwrap_err();
        let message = "the record `ledger` of `pull` has format 2, but this Argus reads only up to 1";
        assert_eq!(refusal.to_string(), message);
        assert_eq!(records.list::<Text<1>>("pull", "").await.unwrap_err(), refusal);
        assert_eq!(world.store().get(&key("ledger")).await, before);
        assert!(records.get::<Text<3>>(&key("ledger")).await.unwrap().unwrap().value.0 == Some(text));
    }
}

async fn a_blob_goes_once_no_record_points_to_it(world: World) {
    let records = world.records();
    let large = "x".repeat(200_000);
    let sorts = ["replaced", "deleted", "expiring", "kept"];
    let mut writes = sorts.map(|sort| write(sort, &large));
    writes[2] = writes[2].clone().expiring(90 * DAY);
    records.commit(writes.into()).await.unwrap();
    let mut blobs = Vec::new();
    for sort in sorts {
        blobs.push(blob_of(&world, sort).await);
    }
    records.commit(vec![write("replaced", "small"), Write::delete(key("deleted"), Expect::Anything)]).await.unwrap();

    for (days, expected) in [
        (0, [true, true, true, true]),
        (2, [false, false, true, true]),
        (80, [false, false, true, true]),
        (100, [false, false, false, true]),
    ] {
        world.advance(days * DAY);
        records.commit(vec![write("busy", &large)]).await.unwrap();
        for (blob, expected) in blobs.iter().zip(expected) {
            assert_eq!(records.blobs().get(blob).await.unwrap().is_some(), expected, "after {days} more days");
        }
    }
    assert!(read(&records, "kept").await.unwrap() == large);
}

async fn damage_is_named_without_quoting_the_value(world: World) {
    let records = world.records();
    records.commit(vec![write("lost", &"x".repeat(200_000))]).await.unwrap();
    records.blobs().delete(&blob_of(&world, "lost").await).await.unwrap();
    transact(&*world.store(), vec![put(&key("odd"), r#"{"version":"private"}"#, Expect::Absent)]).await.unwrap();
    for sort in ["lost", "odd"] {
        let message = records.get::<Text>(&key(sort)).await.unwrap_err().to_string();
        assert!(message.starts_with(&format!("the record `{sort}` of `pull` is damaged")), "{message}");
        assert!(!message.contains("private"));
    }
}
