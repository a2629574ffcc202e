//! Puts claims to the verifier, and acts on what it says. A claim without a usable verdict is never posted.

use argus_domain::excerpt;
use argus_domain::finding::Finding;
use argus_domain::ledger::FindingId;
use argus_domain::settings::ReviewSettings;
use argus_domain::{quote, text};
use argus_source::{Side, SourceError};

use super::answer::{Judgement, Ruling};
use crate::call::Code;
use crate::prompts::quoted;
use crate::records::Verified;

const MAX_REASON_BYTES: usize = 500;

/// A claim under the id by which the verifier knows it.
pub struct Case {
    pub id: String,
    pub finding: Finding,
    /// Set for an open finding from an earlier head.
    pub earlier: Option<FindingId>,
}

pub fn cases(candidates: Vec<Finding>, earlier: Vec<(FindingId, Finding)>) -> Vec<Case> {
    let all = candidates
        .into_iter()
        .map(|finding| (None, finding))
        .chain(earlier.into_iter().map(|(id, finding)| (Some(id), finding)));
    all.zip(1..).map(|((earlier, finding), number)| Case { id: format!("C{number}"), finding, earlier }).collect()
}

pub fn describe(cases: &[Case]) -> String {
    let describe = |Case { id, finding, earlier }: &Case| {
        let when = if earlier.is_some() { ", earlier" } else { "" };
        let code = if finding.on_removed_code { "Removed code" } else { "Code" };
        let fix =
            finding.suggestion.as_deref().map(|fix| format!("Proposed fix:\n{}", quoted(fix))).unwrap_or_default();
        format!(
            "# Claim {id}{when}: {}:{}\n{}{}{code}:\n{}{fix}\n",
            excerpt::quoted(&finding.path),
            finding.lines,
            quoted(&finding.title),
            quoted(&finding.failure),
            quoted(&finding.code)
        )
    };
    cases.iter().map(describe).collect()
}

/// The outcome, and how many cases had no verdict. Of two judgements on one case, the later counts.
pub fn apply(
    code: &Code,
    cases: Vec<Case>,
    judgements: &[Judgement],
    settings: &ReviewSettings,
) -> Result<(Verified, usize), SourceError> {
    let (mut verified, mut unjudged) = (Verified::default(), 0);
    for Case { id, mut finding, earlier } in cases {
        let Some(judgement) = judgements.iter().rfind(|judgement| judgement.id == id) else {
            unjudged += 1;
            verified
                .dropped
                .extend(earlier.is_none().then(|| finding.dropped("withheld: the verifier gave no verdict")));
            continue;
        };
        let ruling = match judgement.ruling {
            Ruling::Refuted if !cites_real_code(code, &finding, judgement)? => Ruling::Unsure,
            Ruling::Confirmed if judgement.confidence < settings.min_confidence => Ruling::Unsure,
            ruling => ruling,
        };
        finding.severity = judgement.severity.unwrap_or(finding.severity);
        finding.confidence = judgement.confidence;
        finding.suggestion = finding.suggestion.filter(|_| judgement.fix_is_right);
        match (earlier, ruling) {
            (Some(id), Ruling::Refuted) => verified.fixed.push(id),
            (Some(id), Ruling::Confirmed) => verified.upheld.push(id),
            (Some(_), Ruling::Unsure) => {}
            (None, Ruling::Refuted) => {
                let reason = text::shorten(&code.masker.mask(&judgement.reason), MAX_REASON_BYTES);
                verified.dropped.push(finding.dropped(format!("refuted: {reason}")));
            }
            (None, _) if finding.severity < settings.floor() => {
                verified.dropped.push(finding.dropped("below review.minSeverity"))
            }
            (None, Ruling::Confirmed) => verified.confirmed.push(finding),
            (None, Ruling::Unsure) => verified.unsure.push(finding),
        }
    }
    Ok((verified, unjudged))
}

fn cites_real_code(code: &Code, finding: &Finding, judgement: &Judgement) -> Result<bool, SourceError> {
    for path in [judgement.path.trim(), &finding.path] {
        for side in [Side::Head, Side::Base] {
            if code.text(side, path)?.is_some_and(|(text, _)| quote::locate(&judgement.quote, &text, 1).is_some()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
