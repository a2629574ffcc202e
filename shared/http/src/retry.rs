//! How often to try again, and how long to wait.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{DATE, HeaderMap, RETRY_AFTER};

/// Callers add a wait to the time, so an absurd one must not overflow it.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// Whether [`Client::send`](crate::Client::send) may repeat a request.
#[derive(Clone, Copy, Debug)]
pub struct Retries {
    /// Tries in all.
    pub attempts: u32,
    /// The most to sleep over all tries. If the server asks for more, its answer goes to the caller.
    pub patience: Duration,
    /// Whether the request may be sent again when the server might have acted on it: after a 5xx or a lost answer.
    /// Any request is sent again after a rate limit or a failure to connect.
    pub repeatable: bool,
}

/// The pause after try number `attempt`, with jitter so that workers fall out of step.
pub fn backoff(attempt: u32) -> Duration {
    let full = Duration::from_millis(500) * 2u32.pow(attempt.clamp(1, 6) - 1);
    full.mul_f64(0.5 + fastrand::f64() / 2.0)
}

/// The wait that a refusal asks for: `Retry-After` in seconds or as a date, or the reset of a spent rate limit.
pub fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    // The server's own date keeps a skewed local clock out of the sum.
    let now = text(DATE.as_str()).and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    let until = |then: SystemTime| then.duration_since(now).unwrap_or_default();

    let after = text(RETRY_AFTER.as_str())
        .and_then(|after| seconds(after).or_else(|| httpdate::parse_http_date(after).ok().map(until)));
    let reset = text("x-ratelimit-reset")
        .filter(|_| text("x-ratelimit-remaining") == Some("0"))
        .and_then(|reset| SystemTime::UNIX_EPOCH.checked_add(seconds(reset)?).map(until));
    after.or(reset).map(|wait| wait.min(LONGEST_WAIT))
}

impl Retries {
    /// One try, for a caller that decides for itself.
    pub const NONE: Self = Self { attempts: 1, patience: Duration::ZERO, repeatable: false };

    /// The pause before repeating the request that got `response`; `None` if that answer is final.
    pub(crate) fn pause_after(&self, response: &Response, attempt: u32) -> Option<Duration> {
        let wait = requested_wait(response.headers());
        let worth_repeating = match response.status().as_u16() {
            429 => true,
            403 => wait.is_some(),
            408 | 500 | 502..=599 => self.repeatable,
            _ => false,
        };
        let forbidden = response.headers().get("x-should-retry").is_some_and(|advice| advice == "false");
        (worth_repeating && !forbidden).then(|| wait.unwrap_or_else(|| backoff(attempt)))
    }
}
