//! Python's imports, and the files that they surely mean.

use argus_source::Files;
use tree_sitter::Node;

use crate::broken::builder::{Builder, fields, has_child};
use crate::broken::module::{Expression, Need, ScopeId};
use crate::broken::sources::{Location, folders_above};
use crate::resolve::{folder, join};

pub fn read(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) {
    let from = builder.field_source(node, "module_name");
    let import = |module: &str| Expression::Import(module.into());
    if !from.is_empty() {
        builder.use_of(node, import(from), Need::Static);
    }
    if has_child(node, "wildcard_import") {
        builder.inherit(scope, node, import(from));
    }
    for item in fields(node, "name") {
        let name = builder.source(item.child_by_field_name("name").unwrap_or(item));
        let value = match from {
            "" => builder.use_of(item, import(name), Need::Static),
            // Looking the name up in the package would find this very import.
            "." if builder.module.path.ends_with("__init__.py") => {
                builder.use_of(item, import(&format!(".{name}")), Need::Dynamic)
            }
            _ => builder.use_of(item, import(from).member(name), Need::Dynamic),
        };
        let (local, value) = match (builder.field_source(item, "alias"), name.split_once('.')) {
            ("", Some((package, _))) => (package, import(package)),
            ("", None) => (name, value),
            (alias, _) => (alias, value),
        };
        builder.declare(scope, local, item, if builder.is_guarded { Expression::Unknown } else { value });
    }
}

/// An absolute import starts at a folder above the importer that is no package, or at the `src` in one.
pub fn locate(files: &Files, from: &str, module: &str) -> Location {
    let named = module.trim_start_matches('.');
    let (dots, path) = (module.len() - named.len(), named.replace('.', "/"));
    let holds = |folder: &str| files.in_folder(folder).any(|(path, _)| path.ends_with(".py"));
    let root = if dots > 0 {
        Some(join(folder(from), &"../".repeat(dots - 1)))
    } else {
        let top = named.split('.').next().unwrap_or_default();
        let roots = folders_above(from).filter(|root| files.get(&join(root, "__init__.py")).is_none());
        let parent = folder(&path);
        roots.flat_map(|root| [root.to_owned(), join(root, "src")]).find(|root| {
            let starts_here = !sources(files, &join(root, top)).is_empty() || holds(&join(root, top));
            starts_here || !parent.is_empty() && holds(&join(root, parent))
        })
    };
    let Some(home) = root.map(|root| join(&root, &path)) else { return Location::Elsewhere };
    let found = sources(files, &home);
    let is_compiled = || files.in_folder(folder(&home)).any(|(path, _)| path.starts_with(&format!("{home}.")));
    match found.is_empty() {
        false => Location::Files(found),
        true if is_compiled() => Location::Elsewhere,
        true if files.iter().any(|(path, _)| path.strip_prefix(&home).is_some_and(|rest| rest.starts_with('/'))) => {
            Location::Folder
        }
        true if home.is_empty() => Location::Folder,
        true => Location::Missing,
    }
}

fn sources(files: &Files, home: &str) -> Vec<String> {
    let paths = [join(home, "__init__.py"), format!("{home}.py"), join(home, "__init__.pyi"), format!("{home}.pyi")];
    paths.into_iter().filter(|path| files.get(path).is_some()).collect()
}
