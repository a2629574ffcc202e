//! Takes webhooks in: checks the signature on the raw bytes, queues a small event, and answers at once.
//! `argus serve` and the intake function serve this same router.

use std::sync::Arc;
use std::time::Duration;

use argus_domain::host::HostKind;
use argus_domain::job::{Event, Job};
use argus_forges::webhook::{self, WebhookError};
use argus_state::{Queue, Secrets, StateError};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;

/// About what fits through Lambda, and twenty times a large pull request event.
const MAX_BODY_BYTES: usize = 4 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct Intake {
    secrets: Arc<dyn Secrets>,
    queue: Arc<dyn Queue>,
}

pub fn router(secrets: Arc<dyn Secrets>, queue: Arc<dyn Queue>) -> Router {
    Router::new()
        .route("/api/health", get(async || Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") }))))
        .route("/webhooks/{host}", post(receive))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Intake { secrets, queue })
}

async fn receive(
    State(intake): State<Intake>,
    Path(host): Path<String>,
    request: Request,
) -> Result<Response, Refusal> {
    let Some(kind) = HostKind::ALL.into_iter().find(|kind| kind.route() == host) else {
        let routes = HostKind::ALL.map(|kind| format!("/webhooks/{}", kind.route())).join(" or ");
        return Err(Refusal::new(StatusCode::NOT_FOUND, "no such code host", format!("send webhooks to {routes}")));
    };
    let headers = request.headers().clone();
    let Some(event) = intake.read(kind, &headers, &body(request).await?).await? else {
        return Ok(Json(json!({ "status": "ignored" })).into_response());
    };
    let pull = event.pull.to_string();
    intake.queue.send(vec![Job::Dispatch(event)], 0).await?;
    tracing::info!(pull, "Queued an event");
    Ok((StatusCode::ACCEPTED, Json(json!({ "status": "queued" }))).into_response())
}

async fn body(request: Request) -> Result<Bytes, Refusal> {
    let status = match tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &())).await {
        Ok(Ok(body)) => return Ok(body),
        Ok(Err(rejection)) => rejection.status(),
        Err(_) => StatusCode::REQUEST_TIMEOUT,
    };
    Err(match status {
        StatusCode::PAYLOAD_TOO_LARGE => {
            let cause = format!("the webhook is over {} MiB", MAX_BODY_BYTES >> 20);
            Refusal::new(status, cause, "send only pull request events")
        }
        _ => Refusal::new(status, "the webhook's body did not arrive whole", "deliver it again"),
    })
}

impl Intake {
    async fn read(&self, kind: HostKind, headers: &HeaderMap, body: &[u8]) -> Result<Option<Event>, Refusal> {
        let name = kind.webhook_secret_name();
        let mut reread = false;
        loop {
            let Some(secret) = self.secrets.get(name, None, reread).await? else {
                let cause = format!("Argus has no secret to check {kind}'s webhooks with");
                return Err(Refusal::new(StatusCode::UNAUTHORIZED, cause, format!("set {name}")));
            };
            match webhook::read(kind, headers, body, &secret) {
                // The secret may have been rotated since it was cached.
                Err(WebhookError::BadSignature) if !reread => reread = true,
                outcome => return Ok(outcome?),
            }
        }
    }
}

struct Refusal {
    status: StatusCode,
    cause: String,
    hint: Option<String>,
}

impl Refusal {
    fn new(status: StatusCode, cause: impl ToString, hint: impl ToString) -> Self {
        Self { status, cause: cause.to_string(), hint: Some(hint.to_string()) }
    }
}

impl From<WebhookError> for Refusal {
    fn from(error: WebhookError) -> Self {
        let is_malformed = matches!(error, WebhookError::Malformed(_));
        let status = if is_malformed { StatusCode::BAD_REQUEST } else { StatusCode::UNAUTHORIZED };
        Self { status, cause: error.to_string(), hint: error.hint() }
    }
}

impl From<StateError> for Refusal {
    /// The cause goes only to the log, since the sender may be anyone. Hosts retry a 503 sooner than a 500.
    fn from(error: StateError) -> Self {
        tracing::error!(%error, hint = error.hint(), "Cannot take a webhook");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "Argus cannot take webhooks now", "see its log, then deliver again")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        tracing::warn!(status = self.status.as_u16(), cause = self.cause, "Refused a webhook");
        (self.status, Json(json!({ "error": self.cause, "hint": self.hint }))).into_response()
    }
}
