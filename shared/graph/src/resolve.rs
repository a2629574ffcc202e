//! From an import to the files that it may mean, by each language's conventions and with no build system.

use std::collections::HashMap;
use std::sync::Arc;

use argus_source::{Files, Snapshot};

use crate::syntax::{Import, Language};

const SCRIPT_ENDINGS: [&str; 13] = [
    "",
    ".ts",
    ".tsx",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".mts",
    ".d.ts",
    "/index.ts",
    "/index.tsx",
    "/index.js",
    "/index.jsx",
];

/// A side's files, by the last part of their paths and by folder.
pub(crate) struct Paths {
    files: Arc<Files>,
    by_name: HashMap<String, Vec<String>>,
    /// Each Go module's path, and its folder.
    go_modules: Vec<(String, String)>,
}

impl Paths {
    pub fn new(snapshot: &Snapshot, files: Arc<Files>) -> Self {
        let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
        let mut go_modules = Vec::new();
        for (path, blob) in files.iter() {
            if file_name(path) == "go.mod" {
                let text = snapshot.blob_text(blob).ok().flatten().unwrap_or_default();
                let module = text.lines().find_map(|line| line.strip_prefix("module "));
                go_modules.extend(module.map(|module| (module.trim().to_owned(), folder(path).to_owned())));
            } else if Language::of(path).is_some() || file_name(path) == "Cargo.toml" {
                by_name.entry(file_name(path).to_owned()).or_default().push(path.to_owned());
            }
        }
        Self { files, by_name, go_modules }
    }

    pub fn resolve(&self, from: &str, import: &Import) -> Vec<String> {
        let module = import.module.as_str();
        match Language::of(from).map(Language::name).unwrap_or_default() {
            "python" => self.python(from, import),
            "typescript" | "tsx" | "javascript" => self.script(from, module),
            "go" => self.go(module),
            "rust" => self.rust(from, import).into_iter().collect(),
            "java" | "kotlin" | "scala" => self.class(from, import, &["java", "kt", "scala"]),
            "php" if !module.ends_with(".php") => self.class(from, import, &["php"]),
            "ruby" => self.file(from, &format!("{}.rb", module.trim_end_matches(".rb"))),
            _ => self.file(from, module),
        }
    }

    /// For `from a import b`, the module `a/b` if there is one, and `a`.
    fn python(&self, from: &str, import: &Import) -> Vec<String> {
        let named = import.module.trim_start_matches('.');
        let (dots, module) = (import.module.len() - named.len(), named.replace('.', "/"));
        let find = |module: &str| {
            [".py", "/__init__.py", ".pyi"].into_iter().find_map(|ending| {
                let tail = format!("{module}{ending}");
                if dots > 0 {
                    return self.existing(join(folder(from), &format!("{}{tail}", "../".repeat(dots - 1))));
                }
                // The inside of a package is not on the search path, so `import json` is not `package/json.py`.
                let is_root = |root: &str| self.files.get(&join(root, "__init__.py")).is_none();
                nearest(from, self.ending_with(&tail).filter(|path| is_root(&path[..path.len() - tail.len()])))
            })
        };
        let submodule = import.name.as_ref().and_then(|name| find(&join(&module, name)));
        submodule.into_iter().chain(find(&module)).collect()
    }

    fn script(&self, from: &str, module: &str) -> Vec<String> {
        // TypeScript imports a source file by the name of its output.
        let bare = [".js", ".jsx", ".mjs"].iter().find_map(|ending| module.strip_suffix(ending));
        let mut tails = [Some(module), bare]
            .into_iter()
            .flatten()
            .flat_map(|module| SCRIPT_ENDINGS.map(|ending| format!("{module}{ending}")));
        let found = match module.split_once('/') {
            _ if module.starts_with('.') => tails.find_map(|tail| self.existing(join(folder(from), &tail))),
            Some((alias, _)) if alias == "@" || alias == "src" || alias.starts_with(['~', '#', '$']) => {
                tails.find_map(|tail| nearest(from, self.ending_with(&tail[alias.len() + 1..])))
            }
            _ => None,
        };
        found.into_iter().collect()
    }

    fn go(&self, module: &str) -> Vec<String> {
        let inside = |(name, root): &(String, String)| {
            let rest = module.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((name.len(), join(root, rest)))
        };
        let Some((_, package)) = self.go_modules.iter().filter_map(inside).max() else {
            return Vec::new();
        };
        let is_source = |path: &&str| path.ends_with(".go") && !path.ends_with("_test.go");
        self.files.in_folder(&package).map(|(path, _)| path).filter(is_source).map(str::to_owned).collect()
    }

    /// The file of the innermost module in the path that has one.
    fn rust(&self, from: &str, import: &Import) -> Option<String> {
        let parts: Vec<&str> = import.module.split("::").chain(import.name.as_deref()).collect();
        let own = match file_name(from) {
            "mod.rs" | "lib.rs" | "main.rs" => folder(from),
            _ => from.trim_end_matches(".rs"),
        };
        let file_of = |module: &str| {
            let endings = [".rs", "/mod.rs", "/lib.rs", "/main.rs"];
            endings.into_iter().find_map(|ending| self.existing(format!("{module}{ending}")))
        };
        let ups = parts.iter().take_while(|part| **part == "super").count();
        let (root, rest) = match parts[0] {
            "crate" => (from[..from.rfind("src/")? + "src".len()].to_owned(), &parts[1..]),
            "self" => (own.to_owned(), &parts[1..]),
            "super" => (join(own, &"../".repeat(ups)), &parts[ups..]),
            first if file_of(&join(own, first)).is_some() => (own.to_owned(), &parts[..]),
            name => {
                let is_crate = |manifest: &&str| file_name(folder(manifest)).replace('-', "_") == name;
                (join(folder(self.ending_with("Cargo.toml").find(is_crate)?), "src"), &parts[1..])
            }
        };
        (0..=rest.len()).rev().find_map(|depth| file_of(&join(&root, &rest[..depth].join("/"))))
    }

    /// A class lives in a file of its name, in folders that end like its package. A member's class comes before it.
    fn class(&self, from: &str, import: &Import, extensions: &[&str]) -> Vec<String> {
        let mut parts: Vec<&str> = import.module.split(['.', '\\']).collect();
        parts.extend(import.name.as_deref().filter(|name| parts.last() != Some(name)));
        let find = |end: usize| {
            let tail = parts[end.saturating_sub(2)..end].join("/");
            extensions.iter().find_map(|extension| nearest(from, self.ending_with(&format!("{tail}.{extension}"))))
        };
        (1..=parts.len()).rev().find_map(find).into_iter().collect()
    }

    fn file(&self, from: &str, path: &str) -> Vec<String> {
        let beside = self.existing(join(folder(from), path));
        beside.or_else(|| nearest(from, self.ending_with(&join("", path)))).into_iter().collect()
    }

    fn existing(&self, path: String) -> Option<String> {
        self.files.get(&path).map(|_| path)
    }

    fn ending_with<'a>(&'a self, tail: &'a str) -> impl Iterator<Item = &'a str> {
        let ends =
            move |path: &&str| path.strip_suffix(tail).is_some_and(|root| root.is_empty() || root.ends_with('/'));
        self.by_name.get(file_name(tail)).into_iter().flatten().map(String::as_str).filter(ends)
    }
}

fn nearest<'a>(from: &str, paths: impl Iterator<Item = &'a str>) -> Option<String> {
    paths.min_by_key(|path| (std::cmp::Reverse(shared_folders(from, path)), path.len())).map(str::to_owned)
}

pub(crate) fn shared_folders(one: &str, other: &str) -> usize {
    folder(one).split('/').zip(folder(other).split('/')).take_while(|(one, other)| one == other).count()
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
