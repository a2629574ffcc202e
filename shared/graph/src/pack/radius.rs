//! The files that depend on what changed: directly, and through the functions that use it.

use std::collections::{BTreeSet, HashMap};

use argus_domain::scope::{self, Scope};
use argus_source::{Mention, SourceError};

use super::binding::{LIKELY, binding, module_name, shares_package};
use super::clues::Question;
use super::leads::{Site, Sites, is_test};
use super::nearby::Scan;
use super::origin::Origin;
use crate::file::File;
use crate::graph::Graph;
use crate::syntax::{Definition, Language};
use crate::words::is_compound;

const MAX_USERS_FOLLOWED: usize = 40;

#[derive(Default)]
pub struct Dependents {
    pub direct: BTreeSet<String>,
    pub indirect: BTreeSet<String>,
}

type Defined<'a> = (&'a File, &'a Definition);

/// One for each origin. Tests, docs and files outside `scope` do not count.
pub fn dependents(
    graph: &Graph,
    scope: &Scope,
    origins: &[Origin],
    scan: &Scan,
    sites: &Sites,
) -> Result<Vec<Dependents>, SourceError> {
    let changed: Vec<Vec<Defined>> = origins.iter().map(changed_definitions).collect();
    let users: Vec<Vec<Defined>> = changed.iter().map(|changed| users(changed, sites)).collect();
    let families: BTreeSet<&str> = changed.iter().flatten().filter_map(|(file, _)| file.family).collect();
    let counts = |path: &str| {
        Language::of(path).is_some_and(|language| families.contains(language.family()))
            && !scope::is_test_or_doc(path)
            && scope.is_context(path, "")
    };
    // The second scan reads only code that could call these, and nothing at all if they have no users.
    let names: BTreeSet<&str> = users.iter().flatten().flat_map(|user| [&user.1.name, anchor(*user)]).collect();
    let names: Vec<String> = names.into_iter().map(str::to_owned).collect();
    let second = graph.snapshot().mentions(&names, counts)?.files;

    let parsed =
        sites.files.iter().filter(|file| file.facts.is_some()).map(|file| (file.path.as_str(), *file)).collect();
    let first = Holders::new(&scan.names, scan.files.iter().filter(|file| counts(&file.path)), &parsed);
    // Files were parsed for the first names only, so their facts may lack the uses of these.
    let unparsed = HashMap::new();
    let second = Holders::new(&names, second.iter(), &unparsed);
    let both = |(changed, users): (&Vec<Defined>, &Vec<Defined>)| Dependents {
        direct: first.depending_on(changed),
        indirect: second.depending_on(users),
    };
    Ok(changed.iter().zip(&users).map(both).collect())
}

pub fn changed_definitions(origin: &Origin) -> Vec<Defined<'_>> {
    let defined = origin.clues.iter().filter_map(|clue| match &clue.question {
        Question::Users(definition, side) => Some((origin.side(*side), definition)),
        _ => None,
    });
    defined.collect()
}

fn users<'a>(changed: &[Defined], sites: &Sites<'a>) -> Vec<Defined<'a>> {
    let mut seen = BTreeSet::new();
    let uses = changed.iter().flat_map(|(definer, definition)| {
        sites.of(&definition.name).filter_map(move |(_, file, site)| match site {
            Site::Reference(found)
                if binding(file, found, definer, definition) >= LIKELY && !is_test(file, found.line) =>
            {
                Some((file, file.function_at(found.line)?))
            }
            _ => None,
        })
    });
    uses.filter(|(file, user)| seen.insert((&file.path, user.name_line))).take(MAX_USERS_FOLLOWED).collect()
}

fn anchor<'a>((file, definition): Defined<'a>) -> &'a str {
    definition.owner.as_deref().unwrap_or(module_name(&file.path))
}

/// The files that hold each name, in path order.
struct Holders<'a> {
    by_name: HashMap<&'a str, Vec<&'a str>>,
    parsed: &'a HashMap<&'a str, &'a File>,
}

impl<'a> Holders<'a> {
    fn new(
        names: &'a [String],
        files: impl Iterator<Item = &'a Mention>,
        parsed: &'a HashMap<&'a str, &'a File>,
    ) -> Self {
        let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        for file in files {
            file.names.iter().for_each(|(name, _)| by_name.entry(&names[*name]).or_default().push(&file.path));
        }
        Self { by_name, parsed }
    }

    fn of(&self, name: &str) -> &[&'a str] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// A file must hold the name and be able to see the definition. If it was parsed, a use in it must resolve too.
    fn depending_on(&self, definitions: &[Defined]) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        for &(definer, definition) in definitions {
            let resolves = |file: &&File| {
                let mut references = file.facts.iter().flat_map(|facts| &facts.references);
                references
                    .any(|found| found.name == definition.name && binding(file, found, definer, definition) >= LIKELY)
            };
            let anchored = self.of(anchor((definer, definition)));
            let depends = |path: &str| {
                let parsed = self.parsed.get(path);
                let is_telling =
                    is_compound(&definition.name) && (parsed.is_some() || shares_package(path, &definer.path));
                (is_telling || anchored.binary_search(&path).is_ok())
                    && Language::of(path).map(Language::family) == definer.family
                    && parsed.is_none_or(resolves)
            };
            for path in self.of(&definition.name) {
                if *path != definer.path && !found.contains(*path) && depends(path) {
                    found.insert((*path).to_owned());
                }
            }
        }
        found
    }
}
