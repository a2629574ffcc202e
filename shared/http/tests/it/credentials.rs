use std::sync::Arc;

use argus_http::{
    Credential, FixedSecret, Freshness, HttpError, Method, Scheme, SecretSource, SecretString, SecretUnavailable,
};

use crate::{Origin, READ, WRITE, client, fixed};

struct Rotated;

#[async_trait::async_trait]
impl SecretSource for Rotated {
    async fn read(&self, freshness: Freshness) -> Result<Option<SecretString>, SecretUnavailable> {
        Ok(Some(if freshness == Freshness::Cached { "old" } else { "new" }.into()))
    }
}

async fn post(origin: &Origin, credential: Credential) -> Result<u16, HttpError> {
    let client = client(&origin.server.url, credential);
    Ok(client.send(client.request(Method::POST, origin.server.url.clone()), WRITE).await?.status().as_u16())
}

#[tokio::test]
async fn each_scheme_has_its_header_and_no_secret_has_none() {
    let origin = Origin::start(&[(200, &[])]).await;
    for scheme in [Scheme::Bearer, Scheme::Basic { user: "bot" }, Scheme::Header("x-api-key")] {
        post(&origin, fixed(scheme, "abc")).await.unwrap();
    }
    post(&origin, Credential { scheme: Scheme::Bearer, source: Arc::new(FixedSecret(None)) }).await.unwrap();
    assert_eq!(origin.sent("authorization"), ["Bearer abc", "Basic Ym90OmFiYw=="]);
    assert_eq!(origin.sent("x-api-key"), ["abc"]);
}

#[tokio::test]
async fn a_secret_with_a_line_break_is_neither_sent_nor_printed() {
    let origin = Origin::start(&[(200, &[])]).await;
    let error = post(&origin, fixed(Scheme::Bearer, "made-up\n")).await.unwrap_err();
    assert_eq!(error.to_string(), "the token or key holds a line break or a control character");
    assert_eq!(origin.requests(), 0);
}

#[tokio::test]
async fn a_401_earns_one_more_try_with_a_rotated_secret() {
    for last in [200, 401] {
        let origin = Origin::start(&[(401, &[]), (last, &[])]).await;
        assert_eq!(
            post(&origin, Credential { scheme: Scheme::Bearer, source: Arc::new(Rotated) }).await.unwrap(),
            last
        );
        assert_eq!(origin.sent("authorization"), ["Bearer old", "Bearer new"]);
    }
}

#[tokio::test]
async fn a_401_is_final_if_the_secret_is_unchanged() {
    let origin = Origin::start(&[(401, &[])]).await;
    assert_eq!(origin.send(Method::GET, READ).await.unwrap().status(), 401);
    assert_eq!(origin.requests(), 1);
}

#[tokio::test]
async fn another_origin_gets_nothing() {
    let other = Origin::start(&[(200, &[])]).await;
    for status in [301, 302, 307] {
        let elsewhere = [("location", other.server.url.as_str())];
        let origin = Origin::start(&[(302, &[("location", "/moved")]), (status, &elsewhere)]).await;
        assert!(matches!(origin.send(Method::GET, READ).await, Err(HttpError::OtherOrigin { .. })));

        let client = client(&origin.server.url, fixed(Scheme::Bearer, "made-up"));
        let direct = client.send(client.request(Method::GET, other.server.url.clone()), READ).await;
        assert!(matches!(direct, Err(HttpError::OtherOrigin { .. })));
    }
    assert_eq!(other.requests(), 0);
}

#[tokio::test]
async fn a_redirect_within_the_origin_keeps_the_credential_and_the_body() {
    let origin = Origin::start(&[(307, &[("location", "/moved")]), (201, &[])]).await;
    assert_eq!(origin.send(Method::POST, WRITE).await.unwrap().status(), 201);
    assert_eq!(origin.sent("x-api-key"), ["made-up", "made-up"]);
    let (request, body) = &origin.seen.lock().unwrap()[1];
    assert_eq!((request.method.as_str(), request.uri.path(), body.as_str()), ("POST", "/moved", "payload"));
}

#[tokio::test]
async fn a_redirect_never_turns_a_write_into_a_read() {
    let origin = Origin::start(&[(301, &[("location", "/moved")]), (200, &[])]).await;
    assert_eq!(origin.send(Method::POST, WRITE).await.unwrap().status(), 301);
    assert_eq!(origin.requests(), 1);
}

#[tokio::test]
async fn a_loop_of_redirects_ends() {
    let origin = Origin::start(&[(302, &[("location", "/again")])]).await;
    assert!(origin.send(Method::GET, READ).await.unwrap_err().to_string().ends_with("too many redirects"));
}
