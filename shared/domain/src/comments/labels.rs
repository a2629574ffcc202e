//! The labels that Argus puts on a pull request. It owns two prefixes, and touches no other label.

use super::rating::Rating;
use crate::report::Report;

const RISK: &str = "argus-risk:";
const CLASS: &str = "argus-class:";

pub fn of(report: &Report) -> Vec<String> {
    let risk = Rating::of(report).risk.map(|risk| format!("{RISK}{risk}"));
    let class = report.process.contract.as_ref().and_then(|contract| contract.class);
    risk.into_iter().chain(class.map(|class| format!("{CLASS}{}", class.name()))).collect()
}

pub fn is_own(label: &str) -> bool {
    label.starts_with(RISK) || label.starts_with(CLASS)
}
