//! `argus eval compare`

use std::collections::HashMap;

use serde_json::json;

use super::arguments::Compare;
use super::figures::Figures;
use super::results::{Results, Trial, differences};
use super::{show, table};
use crate::exit::{Exit, Failure};

pub fn run(compare: &Compare) -> Result<Exit, Failure> {
    let (a, b) = (Results::load(&compare.a)?, Results::load(&compare.b)?);
    let in_b: HashMap<&str, &Trial> = b.cases.iter().map(|trial| (&*trial.case.id, trial)).collect();
    let pairs = a.cases.iter().filter_map(|old| Some((old, *in_b.get(&*old.case.id)?)));
    let (before, after): (Vec<&Trial>, Vec<&Trial>) = pairs.filter(|(old, new)| old.case == new.case).unzip();
    if before.is_empty() {
        return Err(Failure::usage("the two runs have no case in common", Some("run both on the same cases".into())));
    }
    let only_caught_in = |these: &[&Trial], those: &[&Trial]| {
        let only = these.iter().zip(those).filter(|(this, that)| this.is_caught() && !that.is_caught());
        only.map(|(trial, _)| trial.case.id.clone()).collect::<Vec<_>>()
    };
    let (gained, lost) = (only_caught_in(&after, &before), only_caught_in(&before, &after));
    let (first, second, changed) = (Figures::of(&before), Figures::of(&after), differences(&a.setup, &b.setup));
    let [only_in_a, only_in_b] = [&a, &b].map(|results| results.cases.len().saturating_sub(before.len()));

    let mut rows = vec![[String::new(), compare.a.display().to_string(), compare.b.display().to_string()]];
    rows.extend(first.rows().into_iter().zip(second.rows()).map(|([name, old], [_, new])| [name, old, new]));
    let mut text = table(&rows) + "\n";
    for (name, list) in [("Gained", &gained), ("Lost", &lost), ("Differences in setup", &changed)] {
        text += &format!("{name}: {}\n", if list.is_empty() { "none".to_owned() } else { list.join(", ") });
    }
    if only_in_a + only_in_b > 0 {
        text += &format!("Left out: {only_in_a} only in the first run, {only_in_b} only in the second\n");
    }
    let json = json!({
        "a": first, "b": second, "gained": gained, "lost": lost, "differences": changed,
        "only_in_a": only_in_a, "only_in_b": only_in_b,
    });
    show(compare.format, &text, &json)?;
    Ok(Exit::Done)
}
