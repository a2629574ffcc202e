//! The store in one DynamoDB table.
//!
//! Even a single write is a transaction, because only a transaction has a token that makes it safe to send again.
//! Without one, a write whose answer was lost would fail its own condition, and be reported as a conflict.

use std::collections::HashMap;

use argus_domain::clock::{Clock, Timestamp};
use argus_state::{Change, Entry, Expect, Key, Page, Range, Record, Revision, StateError, Store, Transaction};
use async_trait::async_trait;
use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::AttributeValue::{self, N, S};
use aws_sdk_dynamodb::types::{Delete, Put, TransactWriteItem};
use uuid::Uuid;

use crate::{failure, pause_after};

/// The SDK does not retry a transaction that collided with another, or was throttled part way.
const MAX_TRIES: u32 = 8;

type Item = HashMap<String, AttributeValue>;

pub struct DynamoStore {
    pub client: Client,
    pub table: String,
    pub clock: Clock,
}

#[async_trait]
impl Store for DynamoStore {
    async fn get(&self, key: &Key) -> Result<Option<Record>, StateError> {
        key.check()?;
        let request = self.client.get_item().table_name(&self.table).set_key(Some(key_item(key))).consistent_read(true);
        let answer = request.send().await.map_err(|error| failure("read from DynamoDB", &error))?;
        Ok(self.live_records(&key.partition, answer.item)?.pop().map(|(_, record)| record))
    }

    async fn transact(&self, transaction: Transaction) -> Result<(), StateError> {
        let now = self.clock.now();
        let items = transaction.into_changes().into_iter().map(|change| self.write_item(change, now)).collect();
        let request = self.client.transact_write_items().set_transact_items(Some(items));
        let mut token = Uuid::new_v4();
        let mut tries = 1;
        loop {
            let Err(error) = request.clone().client_request_token(token).send().await else {
                return Ok(());
            };
            let passing = match error.as_service_error() {
                Some(TransactWriteItemsError::TransactionCanceledException(canceled)) => {
                    let has = |code| canceled.cancellation_reasons().iter().any(|reason| reason.code() == Some(code));
                    if has("ConditionalCheckFailed") {
                        return Err(StateError::Conflict);
                    }
                    token = Uuid::new_v4();
                    has("TransactionConflict") || has("ThrottlingError") || has("ProvisionedThroughputExceeded")
                }
                // An earlier copy of this request is still running; the same token will tell how it ended.
                Some(TransactWriteItemsError::TransactionInProgressException(_)) => true,
                _ => false,
            };
            if !passing || tries == MAX_TRIES {
                return Err(failure("write to DynamoDB", &error));
            }
            pause_after(tries).await;
            tries += 1;
        }
    }

    async fn range(&self, range: Range<'_>) -> Result<Page, StateError> {
        range.check()?;
        let Range { partition, prefix, after, limit } = range;
        let query = self.client.query().table_name(&self.table).consistent_read(true).limit(limit.into());
        let query = query.expression_attribute_values(":partition", S(partition.into()));
        // DynamoDB refuses an empty prefix.
        let query = match prefix {
            "" => query.key_condition_expression("pk = :partition"),
            _ => query
                .key_condition_expression("pk = :partition AND begins_with(sk, :prefix)")
                .expression_attribute_values(":prefix", S(prefix.into())),
        };
        let query = query.set_exclusive_start_key(after.map(|sort| key_item(&Key::new(partition, sort))));
        let answer = query.send().await.map_err(|error| failure("list from DynamoDB", &error))?;
        let next = answer.last_evaluated_key.and_then(|mut key| take_text(&mut key, "sk"));
        Ok(Page { records: self.live_records(partition, answer.items.unwrap_or_default())?, next })
    }
}

impl DynamoStore {
    /// DynamoDB can take days to delete an expired item.
    fn live_records(
        &self,
        partition: &str,
        items: impl IntoIterator<Item = Item>,
    ) -> Result<Vec<(String, Record)>, StateError> {
        let now = self.clock.now();
        let mut records = Vec::new();
        for mut item in items {
            let sort = take_text(&mut item, "sk").unwrap_or_default();
            let Some(record) = record(item) else {
                return Err(StateError::damaged(Key::new(partition, sort), "it lacks an attribute that Argus writes"));
            };
            if record.entry.is_live(now) {
                records.push((sort, record));
            }
        }
        Ok(records)
    }

    fn write_item(&self, Change { key, expect, entry }: Change, now: Timestamp) -> TransactWriteItem {
        let (condition, values) = condition(expect, now).unzip();
        let mut item = key_item(&key);
        let Some(Entry { json, expires }) = entry else {
            let delete = Delete::builder().table_name(&self.table).set_key(Some(item));
            let delete = delete.set_condition_expression(condition).set_expression_attribute_values(values);
            return TransactWriteItem::builder().delete(delete.build().expect("table and key are set")).build();
        };
        item.extend([("revision".into(), revision_attribute(Revision::fresh())), ("value".into(), S(json))]);
        item.extend(expires.map(|expires| ("expires".into(), N(expires.to_string()))));
        let put = Put::builder().table_name(&self.table).set_item(Some(item));
        let put = put.set_condition_expression(condition).set_expression_attribute_values(values);
        TransactWriteItem::builder().put(put.build().expect("table and item are set")).build()
    }
}

/// The expression and its values.
fn condition(expect: Expect, now: Timestamp) -> Option<(String, Item)> {
    let mut values = Item::from([(":now".into(), N(now.as_second().to_string()))]);
    let expression = match expect {
        Expect::Anything => return None,
        Expect::Absent => "attribute_not_exists(pk) OR expires <= :now",
        Expect::Revision(revision) => {
            values.insert(":revision".into(), revision_attribute(revision));
            "revision = :revision AND (attribute_not_exists(expires) OR expires > :now)"
        }
    };
    Some((expression.into(), values))
}

fn key_item(key: &Key) -> Item {
    Item::from([("pk".into(), S(key.partition.clone())), ("sk".into(), S(key.sort.clone()))])
}

fn revision_attribute(revision: Revision) -> AttributeValue {
    S(Uuid::from_bytes(revision.0).into())
}

fn record(mut item: Item) -> Option<Record> {
    let revision = Revision(Uuid::try_parse(&take_text(&mut item, "revision")?).ok()?.into_bytes());
    let expires = match item.get("expires") {
        Some(expires) => Some(expires.as_n().ok()?.parse().ok()?),
        None => None,
    };
    Some(Record { revision, entry: Entry { json: take_text(&mut item, "value")?, expires } })
}

fn take_text(item: &mut Item, name: &str) -> Option<String> {
    match item.remove(name)? {
        S(text) => Some(text),
        _ => None,
    }
}
