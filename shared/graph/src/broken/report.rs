//! Words what was found, for the author or for a model.

use std::collections::BTreeMap;

use argus_domain::change::Lines;
use argus_domain::finding::{Category, Finding, Severity, Support};
use argus_domain::secret::Masker;
use argus_domain::text;
use argus_source::Side;

use super::sources::Sources;
use super::suspect::{Change, Suspect};
use super::{Doubt, MAX_DOUBTFUL_PLACES};

const MAX_LISTED_PLACES: usize = 5;
const MAX_CODE_BYTES: usize = 300;
const MAX_NAME_BYTES: usize = 120;

/// Each broken path and line, with what is wrong with the arguments there.
pub type Places = BTreeMap<(String, u32), Option<String>>;

pub fn finding(sources: &Sources<'_>, suspect: &Suspect, places: &Places) -> Finding {
    let (file, name) = (&suspect.file, name(suspect));
    let is_misfit = places.values().all(Option::is_some);
    let (title, advice) = match suspect.change {
        Change::ModuleGone => {
            (format!("`{name}` is gone, but is still imported"), "Update these imports, or keep the module.")
        }
        _ if is_misfit => {
            (format!("Calls to `{name}` no longer fit its parameters"), "Update these calls, or keep accepting them.")
        }
        _ => (format!("`{name}` was removed, but is still used"), "Update these uses, or keep the name."),
    };
    let listed = places.iter().take(MAX_LISTED_PLACES).map(|((path, line), misfit)| match misfit {
        Some(misfit) => format!("`{path}:{line}` {}", text::shorten(misfit, MAX_NAME_BYTES)),
        None => format!("`{path}:{line}`"),
    });
    let more = (places.len() > MAX_LISTED_PLACES).then(|| format!("and {} more", places.len() - MAX_LISTED_PLACES));
    let listed = listed.chain(more).collect::<Vec<_>>().join("; ");

    let [old, new] =
        [(Side::Base, file.old_path()), (Side::Head, &file.path)].map(|(side, path)| sources.text(side, path));
    let on_removed_code = !matches!(suspect.change, Change::Narrowed { .. });
    let shown = if on_removed_code { &old } else { &new };
    let code = text::lines(shown.as_deref().unwrap_or_default()).nth(suspect.line as usize - 1).unwrap_or_default();
    let mut line = suspect.line;
    if let Some(new) = new.as_ref().filter(|_| on_removed_code) {
        let last = text::lines(new).count().max(1) as u32;
        let edit = file.edits.iter().rfind(|edit| edit.old.start < suspect.line);
        line = edit.map_or(line, |edit| edit.new.start + 1 + line.saturating_sub(edit.old.end)).min(last);
    }
    let evidence = places.keys().take(MAX_LISTED_PLACES).map(|(path, line)| (path.clone(), Lines::single(*line)));
    Finding {
        path: file.path.clone(),
        lines: Lines::single(line),
        // A secret that is cut short would no longer be recognised.
        code: text::shorten(&Masker::default().mask(code), MAX_CODE_BYTES),
        on_removed_code,
        severity: Severity::Major,
        category: Category::BrokenCaller,
        title,
        failure: format!("This breaks {listed}. {advice}"),
        suggestion: None,
        confidence: 1.0,
        support: Support { evidence: evidence.collect(), ..Support::default() },
    }
}

pub fn doubt(suspect: &Suspect, places: &Places) -> Doubt {
    let name = name(suspect);
    let why = match places.values().flatten().next() {
        Some(misfit) => format!(
            "The parameters of `{name}` changed, and what may be a call to it {}.",
            text::shorten(misfit, MAX_NAME_BYTES)
        ),
        None => may_still_be_used(&name),
    };
    let places = places.keys().take(MAX_DOUBTFUL_PLACES).cloned().collect();
    Doubt { changed_path: suspect.file.path.clone(), name, why, places }
}

pub fn may_still_be_used(name: &str) -> String {
    format!("`{name}` was removed, and may still be used.")
}

fn name(suspect: &Suspect) -> String {
    let name = match (&suspect.change, &suspect.owner) {
        (Change::ModuleGone, _) => suspect.file.old_path().to_owned(),
        (_, Some(owner)) => format!("{owner}.{}", suspect.name),
        (_, None) => suspect.name.clone(),
    };
    text::shorten(&name, MAX_NAME_BYTES)
}
