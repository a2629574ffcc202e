//! The sums of a run.

use argus_domain::usage::MicroUsd;
use serde::Serialize;

use super::results::Trial;
use super::review::Usage;

#[derive(Serialize)]
pub struct Figures {
    cases: usize,
    /// Cases that failed, were incomplete or cut, or have no verdict.
    pub unfinished: usize,
    bugs: usize,
    caught: usize,
    recall: Option<f64>,
    /// Bugs caught, divided by comments. A lower bound, since a comment may name a real bug that nobody labelled.
    precision: Option<f64>,
    comments: usize,
    comments_on_clean: usize,
    calls: u64,
    serial_calls: u64,
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
    cost_usd: Option<f64>,
    judge_tokens: u64,
    judge_cost_usd: Option<f64>,
}

impl Figures {
    pub fn of(trials: &[&Trial]) -> Self {
        let sum = |of: fn(&Trial) -> usize| trials.iter().map(|trial| of(trial)).sum::<usize>();
        let reports = || trials.iter().filter_map(|trial| trial.report.as_ref());
        let judgements = || trials.iter().filter_map(|trial| trial.judgement.as_ref());
        let used = |of: fn(Usage) -> u64| reports().map(|report| of(report.usage)).sum();
        let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let (bugs, caught) = (sum(|trial| trial.case.bug.is_some().into()), sum(|trial| trial.is_caught().into()));
        let comments = sum(Trial::comments);
        Self {
            cases: trials.len(),
            unfinished: sum(|trial| trial.trouble().is_some().into()),
            bugs,
            caught,
            recall: share(caught, bugs),
            precision: share(caught, comments),
            comments,
            comments_on_clean: sum(|trial| if trial.case.bug.is_none() { trial.comments() } else { 0 }),
            calls: used(|usage| usage.calls),
            serial_calls: reports().map(|report| report.serial_calls).sum(),
            input_tokens: used(|usage| usage.input_tokens),
            cached_input_tokens: used(|usage| usage.cached_input_tokens),
            output_tokens: used(|usage| usage.output_tokens),
            cost_usd: total(reports().map(|report| report.usage.cost_usd)),
            judge_tokens: judgements().map(|judgement| judgement.tokens).sum(),
            judge_cost_usd: total(judgements().map(|judgement| judgement.cost_usd)),
        }
    }

    /// Each figure's name and value.
    pub fn rows(&self) -> Vec<[String; 2]> {
        let of = |share: Option<f64>, whole| {
            share.map_or("-".to_owned(), |share| format!("{:.0}% ({} of {whole})", share * 100.0, self.caught))
        };
        let money = |cost: Option<f64>| {
            cost.map_or("price unknown".to_owned(), |cost| MicroUsd::from_dollars(cost).to_string())
        };
        let rows = [
            ("Cases", format!("{} ({} unfinished)", self.cases, self.unfinished)),
            ("Recall", of(self.recall, self.bugs)),
            ("Precision", of(self.precision, self.comments)),
            ("Comments", format!("{} ({} on clean cases)", self.comments, self.comments_on_clean)),
            ("Calls", self.calls.to_string()),
            ("Serial calls", self.serial_calls.to_string()),
            ("Input tokens", format!("{} ({} cached)", self.input_tokens, self.cached_input_tokens)),
            ("Output tokens", self.output_tokens.to_string()),
            ("Cost", money(self.cost_usd)),
            ("Judge", format!("{} tokens, {}", self.judge_tokens, money(self.judge_cost_usd))),
        ];
        rows.map(|(name, value)| [name.to_owned(), value]).into()
    }
}

/// `None` if any part is not known.
fn total(mut costs: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    costs.try_fold(MicroUsd(0), |sum, cost| Some(sum + MicroUsd::from_dollars(cost?))).map(MicroUsd::dollars)
}
