//! Finds the uses that a change breaks, with no model.
//!
//! Each use of a removed or narrowed definition is followed twice, through the old code and through the new. It is
//! certainly broken if it worked then, cannot now, and nothing dynamic could explain that. The rest are doubts.

mod builder;
mod dialect;
mod edits;
mod evaluate;
mod go;
mod judge;
mod module;
mod python;
mod report;
mod script;
mod signature;
mod sources;
mod suspect;
mod unbound;
mod users;
mod value;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use argus_domain::change::ChangedFile;
use argus_domain::excerpt::quoted;
use argus_domain::finding::Finding;
use argus_domain::scope;
use argus_source::{Entry, Side, SourceError};

use self::dialect::Dialect;
use self::evaluate::Evaluator;
use self::judge::Judge;
use self::module::{Expression, Module, Use};
use self::report::Places;
use self::sources::{Modules, Sources};
use self::suspect::{Change, Suspect};
use self::value::Key;
use crate::graph::Graph;
use crate::resolve::{file_name, folder, join};

const MAX_SUSPECTS: usize = 1_000;
/// More would tell the author nothing new, and the gate has failed long before.
const MAX_FINDINGS: usize = 50;
const MAX_DOUBTS: usize = 10;
const MAX_DOUBTFUL_PLACES: usize = 5;

/// The definitions that a change removed, or whose parameters it narrowed.
#[derive(Default)]
pub struct Suspects {
    bound: BTreeMap<Key, Suspect>,
    unbound: Vec<unbound::Removed>,
    files: Vec<Arc<ChangedFile>>,
    modules: Modules,
}

#[derive(Debug, Default)]
pub struct Breakage {
    /// One for each broken definition. The caller masks the secrets that it knows.
    pub certain: Vec<Finding>,
    pub doubtful: Vec<Doubt>,
}

/// Places that a change may break, for a model to judge.
#[derive(Debug)]
pub struct Doubt {
    pub changed_path: String,
    pub name: String,
    pub why: String,
    pub places: Vec<(String, u32)>,
}

pub fn suspects(graph: &Graph, files: &[ChangedFile]) -> Suspects {
    let mut suspects = Suspects { unbound: unbound::removed(graph, files), ..Suspects::default() };
    let text = |side, path: &str| match graph.snapshot().read(side, path) {
        Ok(Entry::File { text, .. }) => text,
        _ => String::new(),
    };
    let may_have_lost = |file: &&Arc<ChangedFile>| {
        let path = file.old_path();
        let is_code = |dialect: &Dialect| file.before.is_some() && !dialect.is_fixture(path) && !scope::is_bulk(path);
        Dialect::of(path).filter(is_code).is_some_and(|dialect| {
            file.after.is_none()
                || file.renamed_from.is_some()
                || edits::may_alter_declarations(file, dialect, &text(Side::Base, path), &text(Side::Head, path))
        })
    };
    suspects.files = files.iter().cloned().map(Arc::new).collect();
    let altered: Vec<_> = suspects.files.iter().filter(may_have_lost).cloned().collect();
    if !altered.is_empty()
        && let Ok(sources) = Sources::new(graph, Modules::new())
    {
        let found = suspect::find(&sources, &altered, &suspects.files);
        if found.len() > MAX_SUSPECTS {
            graph.note(format!(
                "only {MAX_SUSPECTS} of {} changed definitions were checked for broken callers",
                found.len()
            ));
        }
        suspects.bound = found.into_iter().take(MAX_SUSPECTS).collect();
        suspects.modules = sources.into_modules();
    }
    suspects
}

impl Suspects {
    /// What `check` will search the repository for.
    pub fn names(&self) -> Vec<String> {
        let bound = self.bound.iter().flat_map(|(key, suspect)| users::words(key, suspect));
        let names: BTreeSet<&str> = bound.chain(self.unbound.iter().map(|removed| removed.name.as_str())).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    pub fn check(mut self, graph: &Graph) -> Result<Breakage, SourceError> {
        let users = users::choose(graph, &self.bound, &self.names())?;
        let mut breakage = Breakage::default();
        if !self.bound.is_empty() {
            let sources = Sources::new(graph, std::mem::take(&mut self.modules))?;
            breakage = self.check_bound(graph, &sources, &users);
        }
        for removed in self.unbound {
            if breakage.doubtful.len() < MAX_DOUBTS {
                breakage.doubtful.extend(unbound::doubt(graph, removed)?);
            }
        }
        Ok(breakage)
    }

    fn check_bound(&self, graph: &Graph, sources: &Sources<'_>, users: &users::Users) -> Breakage {
        // No search is made for a file's own names, but the change may have turned one into a global.
        let has_local = self.bound.values().any(|suspect| suspect.is_local);
        let may_add_globals = |path: &&String| {
            let text = || sources.text(Side::Head, path).unwrap_or_default();
            has_local
                && Dialect::of(path).is_some_and(Dialect::is_script)
                && !users.paths.contains(path)
                && script::may_add_globals(&text())
        };
        let others = self.files.iter().map(|file| &file.path).filter(may_add_globals);
        let paths: Vec<_> = others.chain(&users.paths).map(|path| (Side::Head, path.as_str())).collect();
        let covered = sources.prepare(&paths);
        let is_cut = |key: &Key| covered < paths.len() || users.cut.contains(key);
        if self.bound.keys().any(is_cut) {
            graph.note("a changed name is in too many files to check them all for broken callers".to_owned());
        }
        let mut modules = Vec::new();
        for &(side, path) in paths[..covered].iter().filter(|(side, path)| sources.files(*side).get(path).is_some()) {
            match sources.module(side, path) {
                Some(module) => modules.push(module),
                None => graph.note(format!("{} could not be checked for broken callers", quoted(path))),
            }
        }
        let old_paths = self.files.iter().map(|file| (file.path.as_str(), file.old_path())).collect();
        let sides =
            [Evaluator::new(sources, Side::Base, old_paths), Evaluator::new(sources, Side::Head, HashMap::new())];
        let judge = Judge::new(&self.bound, sides, &modules);

        let names = self.bound.values().flat_map(|suspect| [Some(&suspect.name), suspect.owner.as_ref()]).flatten();
        let names: HashSet<&str> = names.map(String::as_str).chain(["cls"]).collect();
        let has_lost_module = self.bound.values().any(|suspect| matches!(suspect.change, Change::ModuleGone));
        let mut found: BTreeMap<(&Key, bool), Places> = BTreeMap::new();
        for module in modules.iter().filter(|module| !module.dialect.is_fixture(&module.path)) {
            let faults = uses_of(module, &names, has_lost_module)
                .filter_map(|usage| Some((usage.line, judge.judge(module, usage)?)));
            for (line, (key, fault)) in faults {
                let suspect = &self.bound[key];
                // A file that was not read may hold a subclass with the member.
                let may_be_inherited = is_cut(key)
                    && suspect.owner.is_some()
                    && [Dialect::Python, Dialect::JavaScript].contains(&module.dialect);
                let is_sure = fault.is_sure && !may_be_inherited;
                found.entry((key, is_sure)).or_default().insert((module.path.clone(), line), fault.misfit);
            }
        }

        let mut breakage = Breakage::default();
        for (&(key, is_sure), places) in &found {
            let suspect = &self.bound[key];
            if is_sure && !self.may_be_supplied(sources, suspect) {
                let has_room = breakage.certain.len() < MAX_FINDINGS;
                breakage.certain.extend(has_room.then(|| report::finding(sources, suspect, places)));
            } else if breakage.doubtful.len() < MAX_DOUBTS && (is_sure || !found.contains_key(&(key, true))) {
                breakage.doubtful.push(report::doubt(suspect, places));
            }
        }
        breakage
    }

    /// Whether a file that left the repository may now be generated or fetched.
    fn may_be_supplied(&self, sources: &Sources<'_>, suspect: &Suspect) -> bool {
        let path = suspect.file.old_path();
        let supplies = |file: &Arc<ChangedFile>| match file_name(&file.path) {
            ".gitmodules" => true,
            "go.mod" if path.ends_with(".go") && matches!(suspect.change, Change::ModuleGone) => {
                sources.text(Side::Head, &file.path).is_none_or(|manifest| {
                    let names = |folder: &str| {
                        manifest.contains(&format!("/{folder} ")) || manifest.contains(&format!("/{folder}/"))
                    };
                    file.before.is_none() || folder(path).split('/').any(names)
                })
            }
            _ => false,
        };
        let is_ignored = |above: &str| {
            let rules = sources.text(Side::Head, &join(above, ".gitignore"));
            rules.is_some_and(|rules| rules.lines().any(|rule| may_ignore(rule, path)))
        };
        sources.files(Side::Head).get(path).is_none()
            && (self.files.iter().any(supplies) || sources::folders_above(path).any(is_ignored))
    }
}

/// Errs towards yes.
fn may_ignore(rule: &str, path: &str) -> bool {
    let rule = rule.trim().trim_matches('/');
    let mut pieces = rule.split('*').map(|piece| piece.trim_matches('/')).filter(|piece| !piece.is_empty()).peekable();
    match rule.contains('*') {
        true => pieces.peek().is_some() && pieces.all(|piece| path.contains(piece)),
        false => !rule.is_empty() && format!("/{path}/").contains(&format!("/{rule}/")),
    }
}

/// The uses of `names`, also under the names that the module gives them.
fn uses_of<'a>(module: &'a Module, names: &'a HashSet<&str>, with_imports: bool) -> impl Iterator<Item = &'a Use> {
    let is_wanted = |value: &Expression| match value {
        Expression::Required(_) => names.contains("default"),
        _ => value.last_name().is_some_and(|name| names.contains(name)),
    };
    let declared = module.scopes.iter().flat_map(|scope| &scope.names);
    let aliases: HashSet<&str> =
        declared.filter(|(_, declared)| is_wanted(&declared.value)).map(|(name, _)| &**name).collect();
    module.uses.iter().filter(move |usage| match usage.target.last_name() {
        Some(name) => names.contains(name) || aliases.contains(name),
        None => with_imports,
    })
}
