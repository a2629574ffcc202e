//! Reads a model's answer. It is forgiving about form, since servers without schemas improvise, but a failure is
//! never taken for "no findings".

use argus_domain::finding::{Category, Severity};
use argus_models::extract_json;
use serde_json::Value;

use crate::call::Reading;

const NO_OBJECT: &str = "it holds no complete JSON object that fits the schema";

pub struct Claim {
    pub path: String,
    pub line: u32,
    pub quote: String,
    pub title: String,
    pub failure: String,
    pub category: Category,
    pub severity: Severity,
    pub fix: Option<String>,
}

pub struct ReviewAnswer {
    pub summary: String,
    pub claims: Vec<Claim>,
    /// Entries of `findings` that could not be read.
    pub malformed: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Confirmed,
    Refuted,
    Unsure,
}

pub struct Judgement {
    pub id: String,
    pub ruling: Ruling,
    pub reason: String,
    pub path: String,
    pub quote: String,
    pub severity: Option<Severity>,
    pub confidence: f64,
    pub fix_is_right: bool,
}

pub fn read_review(text: &str) -> Reading<ReviewAnswer> {
    let Some(answer) = extract_json(text, |value| value["findings"].is_array()) else {
        return Reading { value: None, flaw: Some(NO_OBJECT.to_owned()) };
    };
    let mut read =
        ReviewAnswer { summary: field(&answer, "summary").to_owned(), claims: Vec::new(), malformed: Vec::new() };
    for finding in answer["findings"].as_array().into_iter().flatten() {
        match claim(finding) {
            Some(claim) => read.claims.push(claim),
            None => read.malformed.push(finding.clone()),
        }
    }
    let flaw = (!read.malformed.is_empty())
        .then(|| "each finding needs a path, quote, title, failure and severity".to_owned());
    Reading { value: Some(read), flaw }
}

/// The usable verdicts on `ids`. Two that disagree about one claim are both thrown away.
pub fn read_verdicts(text: &str, ids: &[String]) -> Reading<Vec<Judgement>> {
    let Some(answer) = extract_json(text, |value| value["verdicts"].is_array()) else {
        return Reading { value: None, flaw: Some(NO_OBJECT.to_owned()) };
    };
    let mut all: Vec<Judgement> = answer["verdicts"].as_array().into_iter().flatten().filter_map(judgement).collect();
    let rulings: Vec<(String, Ruling)> = all.iter().map(|judgement| (judgement.id.clone(), judgement.ruling)).collect();
    all.retain(|judgement| rulings.iter().all(|(id, ruling)| *id != judgement.id || *ruling == judgement.ruling));
    let is_missing = |id: &&str| all.iter().all(|judgement| judgement.id != **id);
    let missing: Vec<&str> = ids.iter().map(String::as_str).filter(is_missing).collect();
    let flaw = (!missing.is_empty()).then(|| format!("it lacks one clear verdict for {}", missing.join(", ")));
    Reading { value: Some(all), flaw }
}

fn claim(finding: &Value) -> Option<Claim> {
    let required = |name| Some(field(finding, name)).filter(|text| !text.trim().is_empty()).map(str::to_owned);
    let category = field(finding, "category").to_ascii_lowercase().replace([' ', '-'], "_");
    Some(Claim {
        path: required("path")?,
        line: number(&finding["line"]).unwrap_or(1.0) as u32,
        quote: required("quote")?,
        title: required("title")?,
        failure: required("failure")?,
        category: Category::FOR_MODELS.into_iter().find(|known| known.name() == category).unwrap_or(Category::Logic),
        severity: severity(finding)?,
        fix: required("fix"),
    })
}

fn judgement(verdict: &Value) -> Option<Judgement> {
    let ruling = match field(verdict, "verdict").trim().to_ascii_lowercase().as_str() {
        "confirmed" => Ruling::Confirmed,
        "refuted" => Ruling::Refuted,
        "unsure" => Ruling::Unsure,
        _ => return None,
    };
    Some(Judgement {
        id: field(verdict, "id").trim().to_ascii_uppercase(),
        ruling,
        reason: field(verdict, "reason").to_owned(),
        path: field(verdict, "path").to_owned(),
        quote: field(verdict, "quote").to_owned(),
        severity: severity(verdict),
        confidence: number(&verdict["confidence"]).map_or(1.0, fraction),
        fix_is_right: verdict["fix_is_right"] == true,
    })
}

/// Models also score out of 10 and out of 100.
fn fraction(score: f64) -> f64 {
    let scale = [1.0, 10.0].into_iter().find(|scale| score <= *scale).unwrap_or(100.0);
    (score / scale).clamp(0.0, 1.0)
}

fn severity(object: &Value) -> Option<Severity> {
    match field(object, "severity").to_ascii_lowercase().as_str() {
        "high" => Some(Severity::Major),
        "medium" | "low" => Some(Severity::Minor),
        name => name.parse().ok(),
    }
}

pub fn field<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or_default()
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_without_findings_is_not_an_empty_answer() {
        for text in ["", "{}", "Looks good!", r#"{"findings": null}"#, r#"{"findings": [{"path": "a"}"#] {
            assert!(read_review(text).value.is_none(), "{text}");
        }
    }

    #[test]
    fn a_malformed_finding_does_not_take_the_others_with_it() {
        let good = json!({"path": "a", "line": "7", "quote": "q", "title": "t", "failure": "f", "severity": "High"});
        let Reading { value, flaw } = read_review(&json!({"findings": [good, {"title": "half"}]}).to_string());
        let answer = value.unwrap();
        assert_eq!((answer.claims[0].line, answer.claims[0].severity), (7, Severity::Major));
        assert!(answer.malformed.len() == 1 && flaw.is_some());
    }

    #[test]
    fn unknown_missing_and_conflicting_verdicts_are_no_verdicts() {
        let verdicts = [("c1", "Confirmed"), ("C2", "maybe"), ("C3", "confirmed"), ("C3", "refuted")];
        let verdicts = verdicts.map(|(id, verdict)| json!({"id": id, "verdict": verdict, "confidence": 85}));
        let reading =
            read_verdicts(&json!({"verdicts": verdicts}).to_string(), &["C1", "C2", "C3", "C4"].map(String::from));
        assert_eq!(reading.flaw.unwrap(), "it lacks one clear verdict for C2, C3, C4");
        assert_eq!(reading.value.unwrap()[0].confidence, 0.85);
    }
}
