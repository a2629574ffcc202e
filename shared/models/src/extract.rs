//! Finds the JSON answer in what a model wrote.

use serde_json::Value;

const REASONING_TAGS: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];

/// The last top-level JSON object in `text` that `accepts` takes, leaving out the model's reasoning.
///
/// An object that is cut off or broken may be the real answer, so neither its parts nor an earlier draft stand in
/// for it. Takes linear time.
pub fn extract_json(text: &str, accepts: impl Fn(&Value) -> bool) -> Option<Value> {
    let mut answer = None;
    let mut rest = text;
    while let Some(start) = rest.find(['{', '<']) {
        rest = &rest[start..];
        if let Some((_, close)) = REASONING_TAGS.iter().find(|(open, _)| rest.starts_with(open)) {
            rest = rest.split_once(close)?.1;
        } else if let Some(after) = REASONING_TAGS.iter().find_map(|(_, close)| rest.strip_prefix(close)) {
            // Some chat templates open the tag in the prompt, so all of the text so far was reasoning.
            (answer, rest) = (None, after);
        } else if opens_object(rest)? {
            let (object, after) = rest.split_at(object_length(rest)?);
            match serde_json::from_str(object) {
                Ok(value) if accepts(&value) => answer = Some(value),
                Ok(_) => {}
                Err(_) => answer = None,
            }
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    answer
}

/// Tells JSON from a brace in prose or code. `None` if the text ends before that is clear.
fn opens_object(text: &str) -> Option<bool> {
    let Some(inside) = text.strip_prefix('{').map(str::trim_start) else {
        return Some(false);
    };
    Some(match inside.chars().next()? {
        '"' => inside[string_length(inside)?..].trim_start().chars().next()? == ':',
        other => other == '}',
    })
}

/// The length of the object that `text` starts with, if it closes.
fn object_length(text: &str) -> Option<usize> {
    let (mut depth, mut length) = (0usize, 0);
    loop {
        match text.as_bytes().get(length)? {
            b'"' => length += string_length(&text[length..])? - 1,
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
        length += 1;
        if depth == 0 {
            return Some(length);
        }
    }
}

/// The length of the string that `text` starts with, quotes included, if it closes.
fn string_length(text: &str) -> Option<usize> {
    let mut length = 1;
    loop {
        match text.as_bytes().get(length)? {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}
