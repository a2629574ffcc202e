//! What a script can answer.

use serde_json::Value;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Reply {
    pub(super) content: Content,
    pub(super) stop: Stop,
    pub(super) thinking: Option<String>,
    pub(super) has_usage: bool,
    pub(super) retry_after: Option<u64>,
    pub(super) gate: Option<Gate>,
}

#[derive(Clone)]
pub(super) enum Content {
    /// Each call is a name and its arguments.
    Turn {
        text: String,
        calls: Vec<(String, String)>,
    },
    Error {
        status: u16,
        message: String,
    },
    Raw {
        status: u16,
        content_type: String,
        body: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Natural,
    Length,
    Refusal,
    Cut,
    ErrorEvent,
}

impl Reply {
    fn new(content: Content) -> Self {
        Self { content, stop: Stop::Natural, thinking: None, has_usage: true, retry_after: None, gate: None }
    }

    pub fn json(answer: Value) -> Self {
        Self::text(&answer.to_string())
    }

    pub fn text(text: &str) -> Self {
        Self::new(Content::Turn { text: text.to_owned(), calls: Vec::new() })
    }

    /// Arguments that are a JSON string are sent as they stand, so that they can be invalid.
    pub fn tool_calls(calls: &[(&str, Value)]) -> Self {
        let written = |arguments: &Value| arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let calls = calls.iter().map(|(name, arguments)| (name.to_string(), written(arguments))).collect();
        Self::new(Content::Turn { text: String::new(), calls })
    }

    /// An error in the protocol's own form.
    pub fn status(status: u16, message: &str) -> Self {
        Self::new(Content::Error { status, message: message.to_owned() })
    }

    /// Exactly these bytes, whatever the protocol.
    pub fn raw(status: u16, content_type: &str, body: &str) -> Self {
        Self::new(Content::Raw { status, content_type: content_type.to_owned(), body: body.to_owned() })
    }

    /// A stream that ends in the middle of its answer.
    pub fn cut_stream() -> Self {
        Self { stop: Stop::Cut, ..Self::text("{\"findings\": [") }
    }

    /// A stream that reports an overload in the middle of its answer.
    pub fn error_event() -> Self {
        Self { stop: Stop::ErrorEvent, ..Self::cut_stream() }
    }

    /// The model declines to answer.
    pub fn refusal() -> Self {
        Self { stop: Stop::Refusal, ..Self::text("") }
    }

    /// Ends at the output limit.
    pub fn length(self) -> Self {
        Self { stop: Stop::Length, ..self }
    }

    /// Starts with signed reasoning, which is accepted back only unchanged and after the same prompt.
    pub fn thinking(self, thinking: &str) -> Self {
        Self { thinking: Some(thinking.to_owned()), ..self }
    }

    pub fn without_usage(self) -> Self {
        Self { has_usage: false, ..self }
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Sends nothing until `gate` opens.
    pub fn held_by(self, gate: impl Into<Gate>) -> Self {
        Self { gate: Some(gate.into()), ..self }
    }
}

/// Holds replies back, so that a test can order events without timing. Clones are the same gate.
#[derive(Clone, Default)]
pub struct Gate {
    is_open: watch::Sender<bool>,
    is_reached: watch::Sender<bool>,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.is_open.send_replace(true);
    }

    /// Waits until a reply has come to this gate.
    pub async fn reached(&self) {
        self.is_reached.subscribe().wait_for(|is_reached| *is_reached).await.unwrap();
    }

    pub(super) async fn opened(&self) {
        self.is_reached.send_replace(true);
        self.is_open.subscribe().wait_for(|is_open| *is_open).await.unwrap();
    }
}

impl From<&Gate> for Gate {
    fn from(gate: &Gate) -> Self {
        gate.clone()
    }
}
