//! Reads a successful answer, as server-sent events or as one JSON document.

use std::pin::pin;

use argus_http::{HttpError, header, read_body};
use futures::{StreamExt, stream};
use serde_json::{Map, Value};
use sse_stream::SseByteStream;

use crate::conversation::Response;

/// One protocol's way to build a response.
pub trait Assembler: Default {
    fn take_event(&mut self, event: &Value) -> Progress;
    /// Takes an answer that was not streamed. False if `document` is not one.
    fn take_whole(&mut self, document: &Value) -> bool;
    /// Whether the model has said why it stopped, so that no content is missing.
    fn knows_ending(&self) -> bool;
    fn finish(self) -> Response;
}

#[derive(PartialEq)]
pub enum Progress {
    More,
    Ended,
    Failed,
}

pub enum Broken {
    /// Holds the cause.
    Cut(String),
    /// Holds the error that the server sent after its 200.
    Reported(String),
    /// Holds the body.
    Garbled(String),
}

pub async fn read<A: Assembler>(
    response: argus_http::Response,
    max_bytes: usize,
    on_start: &(dyn Fn() + Send + Sync),
) -> Result<Response, Broken> {
    let content_type = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let mut answer = A::default();
    if content_type.is_some_and(|value| value.contains("event-stream")) {
        match read_events(response, max_bytes, on_start, &mut answer).await {
            // Only the usage can be missing, and asking again would pay for the answer twice.
            Err(Broken::Cut(_)) if answer.knows_ending() => {}
            outcome => outcome?,
        }
    } else {
        let body = read_body(response, max_bytes).await.map_err(|error| Broken::Cut(cause(error)))?;
        let body = String::from_utf8_lossy(&body).into_owned();
        let document: Value = serde_json::from_str(&body).unwrap_or_default();
        if !document["error"].is_null() || document["choices"][0]["finish_reason"] == "error" {
            return Err(Broken::Reported(body));
        }
        if !answer.take_whole(&document) {
            return Err(Broken::Garbled(body));
        }
        on_start();
    }
    Ok(answer.finish())
}

async fn read_events(
    response: argus_http::Response,
    max_bytes: usize,
    on_start: &(dyn Fn() + Send + Sync),
    answer: &mut impl Assembler,
) -> Result<(), Broken> {
    let origin = response.url().origin();
    let mut received = 0;
    let bytes = response.bytes_stream().map(|chunk| {
        let chunk = chunk.map_err(|error| HttpError::from_transport(&origin, &error))?;
        received += chunk.len();
        if received > max_bytes {
            return Err(HttpError::TooLarge { origin: origin.ascii_serialization(), max_bytes });
        }
        Ok(chunk)
    });
    // The decoder drops a last event that no empty line follows.
    let mut events = pin!(SseByteStream::new(bytes.chain(stream::iter([Ok("\n\n".into())]))));

    let mut has_started = false;
    while let Some(event) = events.next().await {
        let data = event.map_err(|error| Broken::Cut(decoding_cause(error)))?.data.unwrap_or_default();
        let event: Value = match data.trim() {
            "" => continue,
            "[DONE]" if has_started => return Ok(()),
            "[DONE]" => break,
            json => serde_json::from_str(json).map_err(|_| Broken::Cut("an event is not valid JSON".to_owned()))?,
        };
        let progress = if event["error"].is_null() { answer.take_event(&event) } else { Progress::Failed };
        if progress == Progress::Failed {
            return Err(Broken::Reported(data));
        }
        if !has_started {
            has_started = true;
            on_start();
        }
        if progress == Progress::Ended {
            return Ok(());
        }
    }
    Err(Broken::Cut("the stream ended before the answer did".to_owned()))
}

fn decoding_cause(error: sse_stream::Error) -> String {
    match error {
        sse_stream::Error::Body(error) => error.downcast().map_or_else(|other| other.to_string(), |http| cause(*http)),
        other => other.to_string(),
    }
}

fn cause(error: HttpError) -> String {
    match error {
        HttpError::Interrupted { cause, .. } => cause,
        other => other.to_string(),
    }
}

/// The string in `value`, or an empty one.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Adds `fragment`, if it is a string, to the end of `object`'s `field`.
pub fn append(object: &mut Map<String, Value>, field: &str, fragment: &Value) {
    match (object.get_mut(field), fragment) {
        (Some(Value::String(text)), Value::String(fragment)) => text.push_str(fragment),
        (_, Value::String(_)) => drop(object.insert(field.to_owned(), fragment.clone())),
        _ => {}
    }
}
