use argus_testkit::model::Reply;
use serde_json::json;

use crate::*;

/// 1,000 tokens.
fn part(letter: &str) -> String {
    letter.repeat(4000)
}

#[tokio::test]
async fn siblings_and_verifiers_read_what_they_share() {
    for kind in KINDS {
        let (_server, model) = start(kind, answer).await;
        let thousands_read = async |letters: [&str; 4]| {
            let parts = letters.map(part);
            let request = request(&parts.each_ref().map(String::as_str));
            complete(&model, &request).await.unwrap().tokens.unwrap().cache_read / 1000
        };
        assert_eq!(thousands_read(["a", "b", "c", "d"]).await, 0, "{kind:?}");
        assert_eq!(thousands_read(["a", "x", "y", "z"]).await, 1, "{kind:?}");
        assert_eq!(thousands_read(["a", "b", "c", "v"]).await, 3, "{kind:?}");
    }
}

#[tokio::test]
async fn each_tool_turn_reads_the_whole_request_before_it() {
    for kind in KINDS {
        // More blocks in a turn than a mark looks back.
        let calls = vec![("read", json!({"path": "a.rs"})); 15];
        let (_server, model) = start(kind, move |_| Reply::tool_calls(&calls)).await;
        let mut request = request(&[&part("a"), &part("b"), &part("c"), &part("d")]);
        let mut earlier_input = 0;
        for _ in 0..4 {
            let response = complete(&model, &request).await.unwrap();
            let tokens = response.tokens.unwrap();
            assert_eq!(tokens.cache_read, earlier_input, "{kind:?}");
            assert_eq!(tokens.cache_write, if kind == COMPATIBLE { 0 } else { tokens.input - earlier_input });
            earlier_input = tokens.input;
            carry_on(&mut request, &response.turn, "fn main() {}");
        }
    }
}
