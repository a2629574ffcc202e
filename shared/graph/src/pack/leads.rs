//! Answers a changed file's clues with places in the files at hand, each with a score and a reason.

use std::collections::{BTreeMap, HashMap, HashSet};

use argus_domain::change::Lines;
use argus_domain::scope;
use argus_source::Side;

use super::binding::{binding, closeness, module_name};
use super::clues::{Clue, Question, is_shared};
use super::nearby::Scan;
use super::origin::Origin;
use crate::file::{File, is_function, is_value, length};
use crate::syntax::{Definition, Kind, Reference, Usage};
use crate::words::{assigned, is_comment, is_compound, is_named_after, keys, phrases, words};

const MAX_SITES_OF_A_NAME_IN_A_FILE: usize = 60;
/// More answers to one question say little that the first ones do not.
const MAX_ANSWERS: usize = 8;
const MIN_SCORE: f32 = 0.06;
/// Places that are not in one short function belong together if they are in the same stretch of this many lines.
const STRETCH_LINES: u32 = 24;
const LONG_FUNCTION_LINES: u32 = 80;
const TEST_WEIGHT: f32 = 0.4;

/// A reason to show a line of a file.
#[derive(Clone)]
pub struct Lead {
    /// An index into the files at hand.
    pub file: usize,
    pub line: u32,
    pub score: f32,
    pub why: String,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// The line, with a few around it.
    Use,
    /// The definition that is named on the line.
    Definition,
    Exactly(Lines),
}

/// The first line of the code that a line belongs with. Leads that share one make one snippet.
pub fn unit(file: &File, line: u32) -> u32 {
    match file.function_at(line) {
        Some(function) if length(function.lines) <= LONG_FUNCTION_LINES => function.name_line,
        Some(function) => function.name_line + line.saturating_sub(function.name_line) / STRETCH_LINES * STRETCH_LINES,
        None => line / STRETCH_LINES * STRETCH_LINES,
    }
}

#[derive(Clone, Copy)]
pub enum Site<'a> {
    Definition(&'a Definition),
    Reference(&'a Reference),
    /// An import, and whether it passes the name on.
    Import(u32, bool),
    /// In a string, or in a file that was not parsed.
    Text(u32),
}

impl Site<'_> {
    pub fn line(self) -> u32 {
        match self {
            Self::Definition(definition) => definition.name_line,
            Self::Reference(reference) => reference.line,
            Self::Import(line, _) | Self::Text(line) => line,
        }
    }
}

/// Where the clues' names are in the files at hand.
pub struct Sites<'a> {
    pub files: &'a [&'a File],
    by_name: HashMap<&'a str, Vec<(usize, Site<'a>)>>,
}

impl<'a> Sites<'a> {
    pub fn new(files: &'a [&'a File], origins: &'a [Origin]) -> Self {
        let names = origins.iter().flat_map(|origin| &origin.clues).map(|clue| clue.name.as_str());
        let mut by_name: HashMap<&str, Vec<(usize, Site)>> = names.map(|name| (name, Vec::new())).collect();
        for (index, file) in present(files, origins) {
            let mut add = |name: &str, site| {
                if let Some(sites) = by_name.get_mut(name)
                    && sites
                        .len()
                        .checked_sub(MAX_SITES_OF_A_NAME_IN_A_FILE)
                        .is_none_or(|first| sites[first].0 != index)
                {
                    sites.push((index, site));
                }
            };
            file.definitions().iter().for_each(|definition| add(&definition.name, Site::Definition(definition)));
            for (import, _) in file.imports() {
                add(import.name.as_deref().unwrap_or_default(), Site::Import(import.line, import.is_reexport));
            }
            for reference in file.facts.iter().flat_map(|facts| &facts.references) {
                add(&reference.name, Site::Reference(reference));
            }
            for (number, line) in file.lines().filter(|(_, line)| !is_comment(line)) {
                match file.facts {
                    Some(_) => keys(line).for_each(|key| add(key, Site::Text(number))),
                    None => words(line).chain(phrases(line)).for_each(|word| add(word, Site::Text(number))),
                }
            }
        }
        Self { files, by_name }
    }

    pub fn of(&self, name: &str) -> impl Iterator<Item = (usize, &'a File, Site<'a>)> {
        self.by_name.get(name).into_iter().flatten().map(|(index, site)| (*index, self.files[*index], *site))
    }

    pub fn answer(&self, origin: &Origin, clue: &Clue, scan: &Scan) -> Vec<Lead> {
        let rarity = scan.rarity(&clue.name);
        let mut by_role: BTreeMap<&str, Vec<Lead>> = BTreeMap::new();
        let can_matter = |(_, file, site): &(usize, &File, Site)| match clue.question {
            Question::Meaning(..) => matches!(site, Site::Definition(_)),
            _ => clue.wants_uses(rarity) || std::ptr::eq(*file, &origin.file),
        };
        for (index, file, site) in self.of(&clue.name).filter(can_matter) {
            let is_shown = file.path == origin.file.path && origin.shown.contains(&site.line());
            let is_meaning = matches!(clue.question, Question::Meaning(..));
            let Some((fit, role)) = fit(origin, clue, rarity, file, site).filter(|_| is_meaning || !is_shown) else {
                continue;
            };
            let is_test = is_test(file, site.line());
            let score = clue.weight * fit * if is_test { TEST_WEIGHT } else { 1.0 };
            let extent = if matches!(site, Site::Definition(_)) { Extent::Definition } else { Extent::Use };
            let lead = Lead { file: index, line: site.line(), score, why: String::new(), extent };
            by_role.entry(if is_test && !is_meaning { "tests" } else { role }).or_default().push(lead);
        }
        // A string is not repeated in a heading, where masking could not tell what it is.
        let subject = if matches!(clue.question, Question::Text) {
            "a string or name".to_owned()
        } else {
            format!("`{}`", clue.name)
        };
        let share = |(role, leads): (&str, Vec<Lead>)| {
            let most = if role == "tests" { 1 } else { MAX_ANSWERS };
            let why = format!("{role} {subject}");
            self.share(leads, most).into_iter().map(move |lead| Lead { why: why.clone(), ..lead })
        };
        by_role.into_iter().flat_map(share).collect()
    }

    /// Keeps the best places. The more that are about as good, the less each is worth.
    fn share(&self, mut leads: Vec<Lead>, most: usize) -> Vec<Lead> {
        leads.sort_by(|one, other| other.score.total_cmp(&one.score));
        let best = leads.first().map_or(0.0, |lead| lead.score);
        let is_ruled_out = |lead: &Lead| lead.extent == Extent::Definition && lead.score < 0.7 * best;
        leads.retain(|lead| lead.score >= MIN_SCORE && !is_ruled_out(lead));
        let (mut ranks, mut rivals, mut in_file) = (HashMap::new(), 0.0, HashMap::<usize, f32>::new());
        for lead in &mut leads {
            let next = ranks.len();
            let (rank, repeats) =
                *ranks.entry((lead.file, unit(self.files[lead.file], lead.line))).or_insert_with(|| {
                    rivals += lead.score / best;
                    (next, *in_file.entry(lead.file).and_modify(|count| *count += 1.0).or_default())
                });
            lead.score *= if rank < most { 1.0 / (1.0 + 0.05 * repeats) } else { 0.0 };
        }
        leads.iter_mut().for_each(|lead| lead.score /= rivals.sqrt());
        leads.retain(|lead| lead.score >= MIN_SCORE);
        leads
    }
}

/// The files that can hold an answer, with their indexes. A deleted file is at hand only to ask questions.
pub fn present<'a>(files: &[&'a File], origins: &[Origin]) -> impl Iterator<Item = (usize, &'a File)> {
    let is_deleted = |index: usize| origins.get(index).is_some_and(|origin| origin.change.after.is_none());
    files.iter().copied().enumerate().filter(move |(index, file)| !is_deleted(*index) && !scope::is_prose(&file.path))
}

pub fn is_test(file: &File, line: u32) -> bool {
    file.is_test_or_doc
        || file.enclosing(line).any(|around| around.kind == Kind::Module && around.name.starts_with("test"))
}

/// How well a site answers a clue, from 0 to about 1, and what it does with the name.
fn fit(origin: &Origin, clue: &Clue, rarity: f32, file: &File, site: Site) -> Option<(f32, &'static str)> {
    let near = if file.imports_file(&origin.file.path) { 0.9f32 } else { 0.0 }.max(closeness(&origin.file, &file.path));
    let is_kin = file.family == origin.file.family;
    Some(match (&clue.question, site) {
        (Question::Meaning(reference, side), Site::Definition(definition)) if definition.kind != Kind::Module => {
            let sure = binding(origin.side(*side), reference, file, definition);
            // A helper that is used everywhere holds fewer surprises, unless the change stops using it.
            let (news, role) = match side {
                Side::Base => (1.0, "the old code used"),
                _ => (0.25 + 0.75 * rarity.sqrt(), "defines"),
            };
            (trust(sure, rarity) * news, role)
        }
        (Question::Users(definition, side), Site::Reference(reference)) => {
            let sure = binding(file, reference, origin.side(*side), definition);
            (trust(sure, rarity) * (0.5 + 0.5 * near), verb(reference))
        }
        (Question::Users(changed, side), Site::Definition(other))
            if is_kin && is_function(changed) && is_function(other) =>
        {
            let are_related = are_related((origin.side(*side), changed), (file, other));
            (if are_related { 0.9 * rarity.sqrt() } else { 0.6 * rarity * near }, "also implements")
        }
        // Tests often live in a tree of their own.
        (Question::Users(..), Site::Text(line)) if is_kin && is_test(file, line) => (rarity, "mentions"),
        (Question::Users(..), Site::Text(_)) if is_kin || file.family.is_none() => (0.7 * rarity * near, "mentions"),
        (Question::Sharers(own, side), Site::Reference(other)) if is_kin => {
            let matters = match (own.usage, other.usage) {
                (Usage::Write, Usage::Write) if is_label(origin.side(*side), own) => 0.25,
                _ if is_label(file, other) => 0.4,
                (Usage::Call, Usage::Call) | (Usage::Write, _) | (_, Usage::Write) => 1.0,
                _ => 0.5,
            };
            (matters * sameness((origin.side(*side), own), (file, other), rarity * near)?, verb(other))
        }
        (Question::Sharers(own, _), Site::Text(_)) if own.usage != Usage::Call && !file.is_test_or_doc => {
            (0.5 * rarity * near, "mentions")
        }
        (Question::Text, Site::Text(_)) => (rarity * near, "shares"),
        (Question::Text, Site::Definition(_)) => (rarity * near, "defines"),
        (Question::Text, Site::Reference(reference)) if is_compound(&clue.name) || reference.usage == Usage::Write => {
            (0.7 * rarity * near, verb(reference))
        }
        (Question::Listing(_), Site::Import(_, true)) if file.imports_file(&origin.file.path) => (1.0, "exports"),
        (Question::Listing(peer), Site::Reference(reference)) if is_value(peer) => {
            (binding(file, reference, &origin.file, peer) * rarity.sqrt(), "handles the neighbouring")
        }
        _ => return None,
    })
}

/// A doubtful binding counts for more when the name is rare, since there is little else that it could mean.
fn trust(binding: f32, rarity: f32) -> f32 {
    (binding * (binding + (1.3 - binding) * rarity)).min(1.0)
}

/// A keyword argument, or a field in a literal. It fills a new value and alters no state.
fn is_label(file: &File, reference: &Reference) -> bool {
    reference.usage == Usage::Write
        && reference.qualifier.is_none()
        && assigned(file.line(reference.line)).all(|name| name != reference.name)
}

/// How likely two uses of a name mean one thing. `by_chance` is all that the name and the paths tell.
fn sameness((from, own): (&File, &Reference), (file, other): (&File, &Reference), by_chance: f32) -> Option<f32> {
    let is_inner = |reference: &Reference| matches!(reference.qualifier.as_deref(), None | Some("self"));
    let owner = file.owner_at(other.line);
    let is_receiver = |qualifier: &String| {
        is_named_after(qualifier, module_name(&file.path))
            || owner.is_some_and(|owner| is_named_after(qualifier, owner))
    };
    match () {
        () if own.qualifier.is_some() && !is_shared(file, other) => None,
        () if is_inner(own) && is_inner(other) && from.path == file.path => {
            Some(if from.owner_at(own.line) == owner { by_chance.max(0.8) } else { by_chance * 0.7 })
        }
        () if is_inner(other) && own.qualifier.as_ref().is_some_and(is_receiver) => Some(by_chance.max(0.9)),
        () => Some(by_chance),
    }
}

fn verb(reference: &Reference) -> &'static str {
    match reference.usage {
        Usage::Call => "calls",
        Usage::Type | Usage::Read => "uses",
        Usage::Write => "sets",
    }
}

/// Whether one method's type extends the other's, or both extend the same.
fn are_related(one: (&File, &Definition), other: (&File, &Definition)) -> bool {
    fn lineage<'a>((file, method): (&'a File, &'a Definition)) -> HashSet<&'a str> {
        file.supertypes_at(method.name_line).chain(method.owner.as_deref()).collect()
    }
    !lineage(one).is_disjoint(&lineage(other))
}
