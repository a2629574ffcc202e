use super::*;
use crate::change::Lines;
use crate::finding::{Severity, Support, sample};

fn report(reviewer: &str, line: u32, code: &str, title: &str, failure: &str) -> Finding {
    let support = Support { found_by: vec![reviewer.into()], ..Support::default() };
    Finding { failure: failure.into(), support, ..sample(line, code, title) }
}

fn retry(reviewer: &str, line: u32) -> Finding {
    let failure = "After a gateway timeout the retry sends the charge again, and the customer pays twice.";
    report(reviewer, line, "gateway.charge(card, total)", "Retry charges twice", failure)
}

fn reworded(reviewer: &str, line: u32, code: &str) -> Finding {
    let failure = "When the gateway times out, retrying makes a duplicate charge to the customer.";
    report(reviewer, line, code, "Double charge on timeout", failure)
}

fn lines(findings: Vec<Finding>) -> Vec<u32> {
    distinct(findings, &mut Vec::new()).iter().map(|finding| finding.lines.start).collect()
}

#[test]
fn the_best_report_stays_with_the_support_of_all() {
    let minor = Finding { severity: Severity::Minor, suggestion: Some("a".into()), ..retry("regression", 7) };
    let mut fixed = reworded("security", 7, "gateway.charge(card, total)");
    (fixed.category, fixed.suggestion, fixed.confidence) = (Category::DataIntegrity, Some("b".into()), 0.6);
    let mut surest = retry("bug-hunter", 7);
    surest.support.evidence = vec![("gateway.rs".into(), Lines::single(3))];

    let mut dropped = Vec::new();
    let [best] = &distinct(vec![minor, surest.clone(), fixed], &mut dropped)[..] else { panic!("not merged") };
    assert_eq!((best.suggestion.as_deref(), best.confidence), (Some("b"), 0.9));
    assert_eq!(best.support.found_by, ["security", "bug-hunter", "regression"]);
    assert_eq!(best.support.evidence, surest.support.evidence);
    assert_eq!(dropped, vec![surest.dropped("a duplicate of \"Double charge on timeout\""); 2]);
}

#[test]
fn agreement_only_raises_confidence() {
    let agreed = |confidence, reviewers: usize| {
        let support = Support { found_by: (0..reviewers).map(|name| name.to_string()).collect(), ..Support::default() };
        (100.0 * Finding { confidence, support, ..sample(1, "x", "y") }.agreed_confidence()).round()
    };
    assert_eq!([0, 1, 2, 4, 9].map(|reviewers| agreed(0.6, reviewers)), [60.0, 60.0, 65.0, 75.0, 75.0]);
    assert_eq!(agreed(0.98, 3), 100.0);
}

#[test]
fn two_bugs_on_one_line_stay_two_though_both_name_its_code() {
    let code = "let rows = db.query(build_sql(user_name)).unwrap();";
    let injection = "A `user_name` with a quote reaches `db.query` through `build_sql` and reads other tables.";
    let panic = "If the connection drops, `db.query` on `build_sql(user_name)` returns an error and the server stops.";
    let both = vec![
        report("security", 4, code, "SQL injection through user_name", injection),
        report("bug-hunter", 4, code, "Unwrap panics on a lost connection", panic),
    ];
    assert_eq!(lines(both), [4, 4]);
}

#[test]
fn other_lines_are_one_problem_only_when_near_or_cited() {
    let with = |other| lines(vec![retry("bug-hunter", 7), other]);
    assert_eq!(with(reworded("security", 5, "for _ in 0..3 {")), [7]);
    assert_eq!(with(reworded("bug-hunter", 5, "for _ in 0..3 {")), [7, 5]);

    let mut symptom = Finding { path: "jobs.rs".into(), ..reworded("bug-hunter", 80, "again(pay)") };
    assert_eq!(with(symptom.clone()), [7, 80]);
    symptom.support.evidence = vec![("pay.rs".into(), Lines::single(7))];
    let kept = distinct(vec![retry("bug-hunter", 7), symptom], &mut Vec::new());
    assert!(kept.len() == 1 && kept[0].support.evidence.contains(&("jobs.rs".into(), Lines::single(80))));
}

#[test]
fn each_place_of_one_fault_stays() {
    let code = "gateway.charge(card, total)";
    let all = vec![retry("a", 7), retry("a", 9), reworded("b", 9, code), reworded("b", 7, code)];
    assert_eq!(lines(all), [7, 9]);

    let unchecked = |reviewer, line, name: &str| {
        let failure = format!("A request without {name} makes the handler crash before it answers.");
        report(reviewer, line, &format!("trim(form.{name})"), &format!("Absent {name} crashes the handler"), &failure)
    };
    assert_eq!(lines(vec![unchecked("a", 1, "email"), unchecked("b", 2, "phone")]), [1, 2]);
}

#[test]
fn a_model_can_only_repeat_a_broken_caller() {
    let check = |category| Finding { category, support: Support::default(), ..retry("", 7) };
    let categories =
        |findings| distinct(findings, &mut Vec::new()).iter().map(|kept| kept.category).collect::<Vec<_>>();
    let (secret, caller) = (Category::Secret, Category::BrokenCaller);
    assert_eq!(categories(vec![retry("a", 7), check(secret), check(secret)]), [secret, Category::Logic]);
    assert_eq!(categories(vec![retry("a", 7), check(caller)]), [caller]);
    let graver = Finding { severity: Severity::Critical, ..retry("a", 7) };
    assert_eq!(categories(vec![graver, check(caller)]), [Category::Logic, caller]);
    assert_eq!(categories(vec![sample(7, "x", "Empty basket crashes"), check(caller)]), [caller, Category::Logic]);
}

#[test]
fn hundreds_of_reports_come_down_to_their_places() {
    let all = (1..=150).flat_map(|line| ["a", "b", "c", "d"].map(|reviewer| retry(reviewer, line)));
    assert_eq!(lines(all.collect()), Vec::from_iter(1..=150));
}
