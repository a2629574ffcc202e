//! Chooses the files that may use each suspect, likeliest first.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use argus_source::SourceError;

use super::dialect::Dialect;
use super::suspect::{Change, Suspect};
use super::value::Key;
use crate::graph::Graph;
use crate::resolve::{file_name, folder};

/// For one suspect: files that show some tie to its module or type, and files that only hold its name.
const MAX_RELATED: usize = 100;
const MAX_UNRELATED: usize = 20;

#[derive(Default)]
pub struct Users {
    pub paths: Vec<String>,
    /// The suspects with more related files than were chosen.
    pub cut: BTreeSet<Key>,
}

/// The word that each use must hold, then words that hint at a tie. None if no other file can use it.
pub fn words<'a>(key: &'a Key, suspect: &'a Suspect) -> Vec<&'a str> {
    let (module, package) = (file_name(&key.home), file_name(folder(&key.home)));
    let spelt = [Some(&suspect.name), suspect.owner.as_ref()].into_iter().flatten().map(String::as_str);
    let spelt = spelt.filter(|word| *word != "default" && *word != key.family.constructor());
    // A Python package passes on the functions and classes of its modules.
    let is_passed_on = suspect.owner.is_none() && !is_import(suspect) || suspect.name == key.family.constructor();
    let hints = [module].into_iter().chain((key.family == Dialect::Python && is_passed_on).then_some(package));
    spelt.chain(hints).filter(|word| !word.is_empty() && !suspect.is_local).collect()
}

fn is_import(suspect: &Suspect) -> bool {
    matches!(suspect.change, Change::Removed { was_import: true })
}

pub fn choose(graph: &Graph, suspects: &BTreeMap<Key, Suspect>, names: &[String]) -> Result<Users, SourceError> {
    let mentions = graph.mentions(names)?;
    let mut holders: HashMap<&str, BTreeSet<&str>> = HashMap::new();
    for mention in &mentions {
        for (name, _) in &mention.names {
            holders.entry(&names[*name]).or_default().insert(&mention.path);
        }
    }

    let (mut ranks, mut cut) = (BTreeMap::<&str, usize>::new(), BTreeSet::new());
    for (key, suspect) in suspects {
        let words = words(key, suspect);
        let own_folder = folder(suspect.file.old_path());
        let is_private = key.family == Dialect::Go
            && !matches!(suspect.change, Change::ModuleGone)
            && (!suspect.name.starts_with(char::is_uppercase) || suspect.file.old_path().ends_with("_test.go"));
        let may_use = |path: &&str| {
            (!is_private || folder(path) == own_folder)
                && Dialect::of(path).is_some_and(|dialect| dialect.family() == key.family && !dialect.is_fixture(path))
        };
        let is_related = |path: &&str| {
            let holds = |word: &&str| holders.get(word).is_some_and(|paths| paths.contains(path));
            folder(path) == own_folder && !is_import(suspect) || words.len() == 1 || words[1..].iter().any(holds)
        };
        let holding = words.first().and_then(|word| holders.get(word)).into_iter().flatten().copied();
        let (related, unrelated): (Vec<&str>, Vec<&str>) = holding.filter(may_use).partition(is_related);
        if related.len() > MAX_RELATED {
            cut.insert(key.clone());
        }
        // Only a member, or a name that is passed on, can be used without naming its module.
        let is_reachable =
            suspect.owner.is_some() || key.family.is_script() || key.family == Dialect::Python && !is_import(suspect);
        let unrelated = unrelated.into_iter().take(if is_reachable { MAX_UNRELATED } else { 0 });
        let others = related.into_iter().take(MAX_RELATED).enumerate().chain((MAX_RELATED..).zip(unrelated));
        for (rank, path) in [(0, suspect.file.path.as_str())].into_iter().chain(others) {
            ranks.entry(path).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
        }
    }
    let mut paths: Vec<&str> = ranks.keys().copied().collect();
    paths.sort_by_key(|path| ranks[path]);
    Ok(Users { paths: paths.into_iter().map(str::to_owned).collect(), cut })
}
