//! The definitions that a change removed, or whose parameters it narrowed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use argus_domain::change::ChangedFile;
use argus_source::Side;

use super::dialect::Dialect;
use super::module::{Declaration, Expression, Module, qualified};
use super::signature::Signature;
use super::sources::{Location, Sources};
use super::value::Key;
use crate::resolve::{file_name, folder};

pub enum Change {
    /// Deleted or moved.
    ModuleGone,
    Removed {
        was_import: bool,
    },
    Narrowed {
        old: Arc<Signature>,
        new: Arc<Signature>,
    },
}

pub struct Suspect {
    pub change: Change,
    pub file: Arc<ChangedFile>,
    /// In the new text if it was narrowed, else in the old.
    pub line: u32,
    pub name: String,
    /// The type or object of which it is a member.
    pub owner: Option<String>,
    /// No other file can name it.
    pub is_local: bool,
    /// The change declares the name as a member of some other type.
    pub has_moved: bool,
}

struct Declared {
    file: Arc<ChangedFile>,
    line: u32,
    value: Expression,
    label: String,
    name: String,
}

/// `altered` are the files that may have lost something. It may have moved to any of `all`.
pub fn find(sources: &Sources<'_>, altered: &[Arc<ChangedFile>], all: &[Arc<ChangedFile>]) -> BTreeMap<Key, Suspect> {
    let home = |path: &str| Dialect::of(path).map(|dialect| Key::new(dialect, path, ""));
    let mut suspects = BTreeMap::new();
    let mut compared = Vec::new();
    for file in altered {
        let Some(key) = home(file.old_path()) else { continue };
        let nearby = [key.home.as_str(), folder(&key.home)].map(|folder| sources.files(Side::Head).in_folder(folder));
        let is_kept = file.after.is_some() && file.renamed_from.is_none();
        if is_kept || nearby.into_iter().flatten().any(|(path, _)| home(path).as_ref() == Some(&key)) {
            compared.push(file);
        } else {
            let (name, file) = (file_name(&key.home).to_owned(), file.clone());
            let gone = Suspect {
                change: Change::ModuleGone,
                file,
                line: 1,
                name,
                owner: None,
                is_local: false,
                has_moved: false,
            };
            suspects.entry(key).or_insert(gone);
        }
    }

    let homes: BTreeSet<Key> = compared.iter().filter_map(|file| home(file.old_path())).collect();
    let successors: Vec<_> =
        all.iter().filter(|file| home(&file.path).is_some_and(|key| homes.contains(&key))).collect();
    let sides = compared.iter().flat_map(|file| [(Side::Base, file.old_path()), (Side::Head, &file.path)]);
    sources.prepare(&sides.collect::<Vec<_>>());
    let (old, new) = (declared(sources, Side::Base, &compared), declared(sources, Side::Head, &successors));
    let is_added = |(key, declared): &(&Key, &Declared)| !declared.label.is_empty() && !old.contains_key(key);
    let added_members: BTreeSet<&str> = new.iter().filter(is_added).map(|(_, declared)| &*declared.name).collect();

    for (key, before) in &old {
        let (change, at) = match (&before.value, new.get(key)) {
            (_, None) if is_unreadable(sources, before) => continue,
            (value, None) => (Change::Removed { was_import: value.is_imported() }, before),
            (old, Some(after)) => match (signature(old), signature(&after.value)) {
                (Some(old), Some(new)) if !new.covers(&old) => (Change::Narrowed { old, new }, after),
                _ => continue,
            },
        };
        let path = qualified(&at.label, &at.name);
        let mut parts = path.strip_prefix("export.").unwrap_or(&path).rsplit('.').map(str::to_owned);
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
        let is_hidden =
            at.label.is_empty() && !old.contains_key(&Key { name: qualified("export", &name), ..key.clone() });
        let is_default = old.contains_key(&Key { name: "export.default".to_owned(), ..key.clone() });
        let is_local =
            key.family.is_script() && (is_hidden && (!is_default || at.value.is_imported()) || name.starts_with('#'));
        let has_moved = added_members.contains(&*name);
        suspects.insert(
            key.clone(),
            Suspect { change, file: at.file.clone(), line: at.line, name, owner, is_local, has_moved },
        );
    }
    suspects
}

fn signature(value: &Expression) -> Option<Arc<Signature>> {
    match value {
        Expression::Function(signature, _) => Some(signature.clone()),
        Expression::Instance(kind) => signature(kind),
        _ => None,
    }
}

/// Whether the name may only seem to be gone, because the new text could not be parsed.
fn is_unreadable(sources: &Sources<'_>, before: &Declared) -> bool {
    let path = &before.file.path;
    sources.text(Side::Head, path).is_some_and(|text| {
        sources.module(Side::Head, path).is_none_or(|module| module.has_errors) && text.contains(&before.name)
    })
}

fn declared(sources: &Sources<'_>, side: Side, files: &[&Arc<ChangedFile>]) -> BTreeMap<Key, Declared> {
    let mut all = BTreeMap::new();
    for &file in files {
        let [path, other_path] =
            if side == Side::Base { [file.old_path(), &file.path] } else { [&file.path, file.old_path()] };
        let Some(module) = sources.module(side, path) else { continue };
        let mut add = |label: &str, name: &str, declaration: &Declaration| {
            let (label, name, line, value) =
                (label.to_owned(), name.to_owned(), declaration.line, declaration.value.clone());
            let key = Key::new(module.dialect, path, &qualified(&label, &name));
            all.entry(key).or_insert(Declared { file: file.clone(), line, value, label, name });
        };
        module.declarations().for_each(|(label, name, declaration)| add(label, name, declaration));
        if side == Side::Base {
            let public = &module.scopes[module.dialect.public_scope()];
            let new = sources.module(Side::Head, other_path);
            let kept = new.as_ref().map_or(&[][..], |new| &new.scopes[new.dialect.public_scope()].bases);
            for dropped in public.bases.iter().filter(|base| kept.iter().all(|kept| kept.value != base.value)) {
                let label = public.label.as_deref().unwrap_or_default();
                forwarded(sources, &module, &dropped.value).iter().for_each(|name| add(label, name, dropped));
            }
        }
    }
    all
}

/// The names that an import or export of everything brought.
fn forwarded(sources: &Sources<'_>, module: &Module, import: &Expression) -> Vec<Arc<str>> {
    let Expression::Import(import) = import else { return Vec::new() };
    let Location::Files(files) = sources.locate(Side::Base, module, import) else { return Vec::new() };
    let modules = files.iter().filter_map(|path| sources.module(Side::Base, path));
    modules
        .flat_map(|module| module.scopes[module.dialect.public_scope()].names.keys().cloned().collect::<Vec<_>>())
        .collect()
}
