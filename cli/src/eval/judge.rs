//! Asks a model which of a review's candidates name the known bug.

use std::sync::Arc;

use argus_domain::model::{ModelChoice, Provider};
use argus_domain::secret::Masker;
use argus_domain::settings::{ModelSettings, Settings};
use argus_domain::text::{one_line, shorten};
use argus_domain::usage::{MicroUsd, Tokens};
use argus_engine::StepError;
use argus_http::FixedSecret;
use argus_models::{Ending, Message, Model, Request, Response, extract_json, price};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::arguments::Run;
use super::budget::Budget;
use super::case::Bug;
use super::review::Report;
use crate::environment::Environment;
use crate::exit::Failure;

/// Room for a model that reasons first.
const MAX_OUTPUT_TOKENS: u32 = 4000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Given(Answer),
    Unusable(String),
    /// What was left of the cap might not have paid for the call.
    Cut,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    #[serde(default)]
    pub reason: String,
    /// Positions in [`Report::candidates`], from 1.
    pub matching: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    pub tokens: u64,
    pub cost_usd: Option<f64>,
}

pub struct Judge {
    pub choice: ModelChoice,
    model: Model,
}

impl Judge {
    pub async fn new(run: &Run, settings: &Settings, environment: &Environment) -> Result<Self, Failure> {
        let mut judging = Settings::default();
        judging.models.review = choose(run, &settings.models.review, environment)?;
        let choice = environment.models(&judging)?.pop().expect("a judge has a provider");
        let origin = choice.base_url.origin().ascii_serialization();
        let key = environment
            .keyring(std::slice::from_ref(&choice))?
            .secrets
            .get(choice.key_name(), Some(&origin), false)
            .await?;
        let model = Model::new(&choice, Arc::new(FixedSecret(key))).map_err(StepError::from)?;
        Ok(Self { choice, model })
    }

    /// Takes what the call spent from `left`.
    pub async fn judge(&self, bug: &Bug, report: &Report, left: &mut Budget) -> Judgement {
        let free = |verdict| Judgement { verdict, tokens: 0, cost_usd: Some(0.0) };
        let candidates = report.candidates().count();
        if candidates == 0 {
            return free(Verdict::Given(Answer { reason: "Nothing was raised.".to_owned(), matching: Vec::new() }));
        }
        let (request, price) = (self.request(bug, report), price(&self.choice));
        // No text has more tokens than bytes, and a cache write is the dearest input.
        let input = serde_json::to_string(&request).expect("a request is plain JSON").len() as u64;
        let most = Tokens { input, cache_write: input, cache_read: 0, output: request.max_output_tokens.into() };
        if !left.covers(Budget::of(most, price)) {
            return free(Verdict::Cut);
        }
        let (verdict, tokens, reported_cost) = match self.model.complete(&request, &|| ()).await {
            Ok(response) => (read(&response, candidates), response.tokens, response.reported_cost),
            Err(error) if error.may_be_billed() => (Verdict::Unusable(error.to_string()), None, None),
            Err(error) => return free(Verdict::Unusable(error.to_string())),
        };
        let spent = Budget::of(tokens.unwrap_or(most), price);
        left.spend(Budget { cost: reported_cost.unwrap_or(spent.cost), ..spent });
        let cost = reported_cost.or(price.and(tokens).map(|_| spent.cost));
        Judgement { verdict, tokens: tokens.map_or(0, Tokens::total), cost_usd: cost.map(MicroUsd::dollars) }
    }

    /// The judge is not told which candidates were confirmed.
    fn request(&self, bug: &Bug, report: &Report) -> Request {
        let masker = Masker::default();
        let mask = |text: &str| masker.mask(text).into_owned();
        let bug = Bug { what: mask(&bug.what), fix_diff: bug.fix_diff.as_deref().map(mask), ..bug.clone() };
        let candidates = (1..).zip(report.candidates()).map(|(number, candidate): (usize, _)| {
            json!({
                "number": number, "path": candidate.path, "line": candidate.start_line,
                "title": candidate.title, "failure": candidate.failure,
            })
        });
        let question = json!({ "bug": bug, "candidates": candidates.collect::<Vec<_>>() });
        Request {
            system: include_str!("judge.md").to_owned(),
            tools: Vec::new(),
            answer_schema: json!({
                "type": "object",
                "properties": {
                    "reason": { "type": "string" },
                    "matching": { "type": "array", "items": { "type": "integer" } },
                },
                "required": ["reason", "matching"],
                "additionalProperties": false,
            }),
            messages: vec![Message::User(vec![question.to_string()])],
            may_use_tools: false,
            max_output_tokens: self.choice.max_output_tokens.min(MAX_OUTPUT_TOKENS),
        }
    }
}

fn read(response: &Response, candidates: usize) -> Verdict {
    let text = &response.turn.text;
    let answer = extract_json(text, |value| value.get("matching").is_some())
        .and_then(|value| serde_json::from_value::<Answer>(value).ok())
        .filter(|answer| answer.matching.iter().all(|number| (1..=candidates).contains(number)));
    match answer {
        Some(answer) if response.ending == Ending::Done => Verdict::Given(answer),
        _ => Verdict::Unusable(format!("it answered {:?}", shorten(&one_line(text), 200))),
    }
}

/// A judge with the reviewer's provider shares its address, and one with the same model its prices too.
fn choose(run: &Run, reviewer: &ModelSettings, environment: &Environment) -> Result<ModelSettings, Failure> {
    let (provider, model) = match (run.judge_provider.as_deref(), run.judge_model.as_deref()) {
        (None, None) => match environment.get("ARGUS_EVAL_JUDGE") {
            None => return Ok(reviewer.clone()),
            Some(both) => both.split_once('/').map_or((Some(both), None), |(name, model)| (Some(name), Some(model))),
        },
        flags => flags,
    };
    let named = |name: &str| {
        Provider::ALL.into_iter().find(|provider| provider.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = Provider::ALL.map(Provider::name).join(", ");
            let hint = format!("use one of {names}; ARGUS_EVAL_JUDGE is provider/model");
            Failure::usage(format!("the judge's provider `{name}` is not known"), Some(hint))
        })
    };
    let provider = provider.map(named).transpose()?.or(reviewer.provider);
    let model = model.filter(|model| !model.is_empty()).map(str::to_owned);
    if provider != reviewer.provider {
        if provider == Some(Provider::OpenAiCompatible) {
            let hint = "use a vendor's model as the judge".to_owned();
            return Err(Failure::usage("an openai-compatible judge must be at the reviewer's address", Some(hint)));
        }
        return Ok(ModelSettings { provider, model, ..ModelSettings::default() });
    }
    if model.is_none() || model == reviewer.model {
        return Ok(reviewer.clone());
    }
    Ok(ModelSettings { model, input_price_per_m_tok: None, output_price_per_m_tok: None, ..reviewer.clone() })
}
