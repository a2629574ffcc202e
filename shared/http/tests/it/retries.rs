use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use argus_http::{HttpError, Method, Retries, Scheme, read_body, requested_wait};
use argus_testkit::server::free_port;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use url::Url;

use crate::{Origin, READ, WRITE, client, fixed, header_map};

const AT_ONCE: &[(&str, &str)] = &[("retry-after", "0")];

#[test]
fn reads_the_wait_that_a_server_asks_for() {
    let now = ("date", "Thu, 01 Jan 1970 00:16:40 GMT");
    let wait = |headers: &[(&str, &str)]| requested_wait(&header_map(headers)).map(|wait| wait.as_secs_f64());
    assert_eq!(wait(&[("retry-after", "7")]), Some(7.0));
    assert_eq!(wait(&[("retry-after", "0.5")]), Some(0.5));
    assert_eq!(wait(&[now, ("retry-after", "Thu, 01 Jan 1970 00:17:10 GMT")]), Some(30.0));
    assert_eq!(wait(&[now, ("retry-after", "Thu, 01 Jan 1970 00:00:01 GMT")]), Some(0.0));
    assert_eq!(wait(&[("retry-after", "1e18")]), Some(86_400.0));
    for nonsense in ["soon", "-1", "NaN", "inf", ""] {
        assert_eq!(wait(&[("retry-after", nonsense)]), None, "{nonsense}");
    }

    let (spent, reset) = (("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1090"));
    assert_eq!(wait(&[now, spent, reset]), Some(90.0));
    assert_eq!(wait(&[now, spent, reset, ("retry-after", "7")]), Some(7.0));
    assert_eq!(wait(&[now, spent, reset, ("retry-after", "soon")]), Some(90.0));
    assert_eq!(wait(&[now, ("x-ratelimit-remaining", "1"), reset]), None);
}

#[tokio::test]
async fn even_a_write_is_repeated_after_a_rate_limit() {
    let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1")];
    let origin = Origin::start(&[(429, AT_ONCE), (403, &spent), (201, &[])]).await;
    assert_eq!(origin.send(Method::POST, WRITE).await.unwrap().status(), 201);
    assert_eq!(origin.seen.lock().unwrap()[2].1, "payload");
}

#[tokio::test]
async fn counts_the_tries_that_each_answer_earns() {
    let cases = [
        (502, AT_ONCE, READ, 3),
        (502, AT_ONCE, WRITE, 1),
        (429, AT_ONCE, Retries::NONE, 1),
        (429, &[("retry-after", "6")], READ, 1),
        (503, &[("x-should-retry", "false")], READ, 1),
        (403, &[], READ, 1),
        (404, &[], READ, 1),
        (200, AT_ONCE, READ, 1),
    ];
    for (status, headers, retries, tries) in cases {
        let origin = Origin::start(&[(status, headers)]).await;
        assert_eq!(origin.send(Method::POST, retries).await.unwrap().status(), status);
        assert_eq!(origin.requests(), tries, "{status} {headers:?} {retries:?}");
    }
}

#[tokio::test]
async fn waits_add_up_against_the_patience() {
    let origin = Origin::start(&[(429, &[("retry-after", "0.02")])]).await;
    let retries = Retries { attempts: 10, patience: Duration::from_millis(50), repeatable: true };
    assert_eq!(origin.send(Method::GET, retries).await.unwrap().status(), 429);
    assert_eq!(origin.requests(), 3);
}

#[tokio::test]
async fn a_lost_answer_is_asked_for_again_only_if_that_is_safe() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = Url::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    tokio::spawn(async move {
        loop {
            let (mut connection, _) = listener.accept().await.unwrap();
            connection.read_u8().await.unwrap();
            counter.fetch_add(1, Ordering::SeqCst);
        }
    });
    let client = client(&url, fixed(Scheme::Bearer, "made-up"));
    for (retries, tries) in [(WRITE, 1), (Retries { attempts: 2, ..READ }, 2)] {
        let error = client.send(client.request(Method::POST, url.clone()), retries).await.unwrap_err();
        assert!(matches!(error, HttpError::Interrupted { .. }), "{error:?}");
        assert_eq!(requests.swap(0, Ordering::SeqCst), tries);
    }
}

#[tokio::test]
async fn a_dead_port_is_named_without_the_rest_of_the_address() {
    let url = Url::parse(&format!("http://127.0.0.1:{}/path?token=made-up", free_port())).unwrap();
    let client = client(&url, fixed(Scheme::Bearer, "made-up"));
    let error = client.send(client.request(Method::GET, url.clone()), Retries::NONE).await.unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot connect to {}: ", url.origin().ascii_serialization())));
    assert!(!format!("{error:?}").contains("made-up"));
}

#[tokio::test]
async fn a_body_is_read_up_to_its_limit() {
    let origin = Origin::start(&[(200, &[])]).await;
    let read = async |max_bytes| read_body(origin.send(Method::GET, READ).await.unwrap(), max_bytes).await;
    assert_eq!(read(10).await.unwrap(), b"0123456789");
    assert!(matches!(read(9).await, Err(HttpError::TooLarge { max_bytes: 9, .. })));
}
