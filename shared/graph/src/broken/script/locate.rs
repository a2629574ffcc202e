//! The files that a script's import surely means: by its path, by an alias, or as a workspace's package.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use argus_source::{Files, Snapshot};
use tree_sitter::Node;

use crate::broken::builder::{children, is_listed, unquoted};
use crate::broken::sources::{Location, folders_above};
use crate::resolve::{file_name, folder, join};
use crate::syntax::Language;

const EXTENSIONS: &str = "ts tsx mts cts js jsx mjs cjs d.ts";
const OUTPUT_FOLDERS: &str = "dist build out lib";
const MAX_EXTENDS: usize = 4;
const MAX_KEY_DEPTH: usize = 5;

/// The strings of a JSON file in order, each under its keys, which are joined by spaces.
type Settings = Rc<Vec<(String, String)>>;

/// The settings files of one side, each read once.
#[derive(Default)]
pub struct Projects {
    settings: RefCell<HashMap<String, Settings>>,
    /// The folders of the packages with each name.
    packages: OnceCell<HashMap<String, Vec<String>>>,
}

impl Projects {
    pub fn locate(&self, snapshot: &Snapshot, files: &Files, from: &str, module: &str) -> Location {
        if module.starts_with('.') {
            return at(files, &join(folder(from), module));
        }
        let settings = |path: &str| {
            let mut known = self.settings.borrow_mut();
            known
                .entry(path.to_owned())
                .or_insert_with(|| read(snapshot, files, path).unwrap_or_default().into())
                .clone()
        };
        aliased(files, from, module, &settings)
            .or_else(|| mapped(files, from, module, &settings))
            .or_else(|| self.packaged(files, from, module, &settings))
            .unwrap_or(Location::Elsewhere)
    }

    fn packaged(
        &self,
        files: &Files,
        from: &str,
        module: &str,
        settings: &dyn Fn(&str) -> Settings,
    ) -> Option<Location> {
        let parts: Vec<&str> = module.split('/').collect();
        let (name, rest) = parts.split_at_checked(if module.starts_with('@') { 2 } else { 1 })?;
        let (name, rest) = (name.join("/"), rest.join("/"));
        // Any other version may be one that was published earlier.
        let is_linked =
            |version: &str| version == "*" || ["workspace:", "file:", "link:"].iter().any(|it| version.starts_with(it));
        folders_above(from).map(|above| settings(&join(above, "package.json"))).find(|manifest| {
            manifest.iter().any(|(key, version)| key.ends_with(&format!("ependencies {name}")) && is_linked(version))
        })?;

        let packages = self.packages.get_or_init(|| {
            let mut packages: HashMap<String, Vec<String>> = HashMap::new();
            for (path, _) in files.iter().filter(|(path, _)| file_name(path) == "package.json") {
                let name = value(&settings(path), "name").unwrap_or_default().to_owned();
                packages.entry(name).or_default().push(folder(path).to_owned());
            }
            packages
        });
        let [root] = &packages.get(&name)?[..] else { return None };
        let manifest = settings(&join(root, "package.json"));
        let export = if rest.is_empty() { ".".to_owned() } else { format!("./{rest}") };
        let is_entry = |key: &str| {
            key.split(' ').take(2).eq(["exports", &export]) || rest.is_empty() && is_listed(key, "exports main types")
        };
        let entries = manifest.iter().filter(|(key, _)| is_entry(key)).flat_map(|(_, entry)| {
            // Output is not committed, and mirrors the package or its `src`.
            let entry = join("", &entry.replace(".d.ts", ".js"));
            let built = entry.split_once('/').filter(|(first, _)| is_listed(first, OUTPUT_FOLDERS));
            let sources = built.map(|(_, source)| [source.to_owned(), join("src", source)]);
            [entry.clone()].into_iter().chain(sources.into_iter().flatten())
        });
        entries.map(|entry| at(files, &join(root, &entry))).find(|location| matches!(location, Location::Files(_)))
    }
}

fn aliased(files: &Files, from: &str, module: &str, settings: &dyn Fn(&str) -> Settings) -> Option<Location> {
    let configs =
        folders_above(from).flat_map(|above| ["tsconfig.json", "jsconfig.json"].map(|name| join(above, name)));
    let nearest = configs.into_iter().find(|path| files.get(path).is_some())?;
    // A root that only lists references keeps its options in the first of them.
    let chain = std::iter::successors(Some(nearest), |path| {
        let config = settings(path);
        let next = value(&config, "extends").or(value(&config, "references path"))?;
        Some(join(folder(path), &format!("{}.json", next.trim_end_matches(".json"))))
    });
    let chain: Vec<(String, Settings)> =
        chain.take(MAX_EXTENDS).map(|path| (folder(&path).to_owned(), settings(&path))).collect();
    let base = chain.iter().find_map(|(folder, config)| Some(join(folder, value(config, "compilerOptions baseUrl")?)));

    const PATHS: &str = "compilerOptions paths ";
    let (folder, config) = chain.iter().find(|(_, config)| config.iter().any(|(key, _)| key.starts_with(PATHS)))?;
    let mut targets: Vec<(&str, String)> = Vec::new();
    for (pattern, target) in config.iter().filter_map(|(key, target)| Some((key.strip_prefix(PATHS)?, target))) {
        let prefix = pattern.trim_end_matches('*');
        if let Some(rest) = module.strip_prefix(prefix).filter(|rest| rest.is_empty() || prefix != pattern) {
            targets.push((prefix, join(base.as_ref().unwrap_or(folder), &target.replace('*', rest))));
        }
    }
    let longest = targets.iter().map(|(prefix, _)| prefix.len()).max().filter(|length| *length > 0)?;
    let found = targets.iter().filter(|(prefix, _)| prefix.len() == longest).map(|(_, target)| at(files, target));
    found.min_by_key(|location| *location == Location::Missing)
}

/// An entry of `imports` in the nearest package.json, unless it depends on conditions.
fn mapped(files: &Files, from: &str, module: &str, settings: &dyn Fn(&str) -> Settings) -> Option<Location> {
    let root = folders_above(from).find(|above| files.get(&join(above, "package.json")).is_some())?;
    let manifest = settings(&join(root, "package.json"));
    let target = value(&manifest, &format!("imports {module}")).filter(|target| target.starts_with('.'))?;
    Some(at(files, &join(root, target)))
}

/// All the files that the path may mean. TypeScript names a source file by its output.
fn at(files: &Files, path: &str) -> Location {
    let bare =
        path.rsplit_once('.').filter(|(_, extension)| is_listed(extension, EXTENSIONS)).map_or(path, |(bare, _)| bare);
    let with_extensions = |bare: &str| -> Vec<String> {
        EXTENSIONS
            .split(' ')
            .map(|extension| format!("{bare}.{extension}"))
            .filter(|path| files.get(path).is_some())
            .collect()
    };
    let mut found = with_extensions(bare);
    if found.is_empty() && bare == path {
        found = with_extensions(&join(path, "index"));
    }
    let is_other = files.get(path).is_some()
        || ["/package.json", ".json", ".node", ".vue", ".svelte"]
            .iter()
            .any(|end| files.get(&format!("{path}{end}")).is_some());
    match found.is_empty() {
        false => Location::Files(found),
        true if is_other => Location::Elsewhere,
        true => Location::Missing,
    }
}

fn value<'a>(settings: &'a Settings, wanted: &str) -> Option<&'a str> {
    settings.iter().find(|(key, _)| key == wanted).map(|(_, value)| value.as_str())
}

/// Parsed as JavaScript, since a tsconfig may hold comments and trailing commas.
fn read(snapshot: &Snapshot, files: &Files, path: &str) -> Option<Vec<(String, String)>> {
    let text = format!("({}\n)", snapshot.blob_text(files.get(path)?).ok()??);
    let tree = Language::of("settings.js")?.parse(&text).ok()?;
    let source = |node: Node<'_>| unquoted(text.get(node.byte_range()).unwrap_or_default());
    let (mut strings, mut unvisited) = (Vec::new(), vec![(Vec::new(), tree.root_node())]);
    while let Some((keys, node)) = unvisited.pop() {
        match (node.kind(), &children(node)[..]) {
            ("string", _) => strings.push((keys.join(" "), source(node).to_owned())),
            ("pair", _) if keys.len() == MAX_KEY_DEPTH => {}
            ("pair", [key, value]) => unvisited.push(([&keys[..], &[source(*key)]].concat(), *value)),
            (_, parts) => unvisited.extend(parts.iter().rev().map(|part| (keys.clone(), *part))),
        }
    }
    Some(strings)
}
