//! Follows an expression to its definition, on either side of the change.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use argus_source::Side;

use super::dialect::Dialect;
use super::module::{Expression, FILE, Module, ScopeId, qualified};
use super::sources::{Location, Sources};
use super::value::{Found, Key, Members, Value};

const MAX_DEPTH: usize = 60;
/// For all of one side's evaluations. Past it, nothing more is known.
const MAX_STEPS: usize = 1_000_000;

/// The files that were looked in, the Go package among them, and the name.
type Lookup = (Vec<String>, Option<String>, String);

pub struct Evaluator<'a> {
    sources: &'a Sources<'a>,
    side: Side,
    /// The old path of each changed file. On the base side, the head's code is read against the old declarations.
    old_paths: HashMap<&'a str, &'a str>,
    exported: RefCell<HashMap<Lookup, Found>>,
    located: RefCell<HashMap<(String, String), Location>>,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(sources: &'a Sources<'a>, side: Side, old_paths: HashMap<&'a str, &'a str>) -> Self {
        let (exported, located) = Default::default();
        Self { sources, side, old_paths, exported, located, depth: 0.into(), steps: 0.into() }
    }

    fn bounded(&self, step: impl FnOnce() -> Found) -> Found {
        if self.depth.get() == MAX_DEPTH || self.steps.get() == MAX_STEPS {
            return Found::default();
        }
        self.steps.set(self.steps.get() + 1);
        self.depth.set(self.depth.get() + 1);
        let found = step();
        self.depth.set(self.depth.get() - 1);
        found
    }

    pub fn evaluate(&self, module: &Arc<Module>, expression: &Expression) -> Found {
        let value = |inner: &Expression| self.evaluate(module, inner).value;
        self.bounded(|| match expression {
            Expression::Unknown => Found::default(),
            Expression::Name(scope, name) => self.name(module, *scope, name),
            Expression::Member(object, name) => self.member(&value(object), name),
            Expression::Import(import) => self.import(module, import),
            Expression::Required(import) => {
                let imported = value(import);
                let Value::Package { files, .. } = &imported else { return Found::default() };
                match self.sources.module(self.side, &files[0]) {
                    Some(required) if required.replaces_exports => self.member(&imported, "default"),
                    _ => imported.into(),
                }
            }
            Expression::Call(callee) => match value(callee) {
                Value::Type(of) => Value::Instance { of, is_exact: true }.into(),
                Value::Function { module, result, .. } => self.evaluate(&module, &result).value.into(),
                _ => Found::default(),
            },
            Expression::Instance(kind) => match value(kind) {
                Value::Type(of) => Value::Instance { of, is_exact: false }.into(),
                function @ Value::Function { .. } => function.into(),
                _ => Found::default(),
            },
            Expression::Function(signature, result) => {
                let (module, signature, result) = (module.clone(), signature.clone(), result.clone());
                Value::Function { module, signature, result, wants_receiver: false }.into()
            }
            Expression::Type(scope) => Value::Type(Members { module: module.clone(), scope: *scope }).into(),
        })
    }

    fn name(&self, module: &Arc<Module>, scope: ScopeId, name: &str) -> Found {
        let mut outwards = std::iter::successors(Some(scope), |inner| module.scopes[*inner].parent);
        let scope = outwards.find(|scope| module.scopes[*scope].names.contains_key(name)).unwrap_or(FILE);
        let mut found = Found::absent(true);
        if module.dialect == Dialect::Go && scope == FILE {
            found = self.in_own_package(module, name);
        }
        let found = found.or_else(|| self.in_scope(&Members { module: module.clone(), scope }, name));
        if found.is_absent() && module.dialect.is_built_in(name, false) { Found::default() } else { found }
    }

    pub fn member(&self, object: &Value, name: &str) -> Found {
        let (Value::Type(of) | Value::Instance { of, .. }) = object else {
            let Value::Package { importer, import, files } = object else { return Found::default() };
            let found = self.exported(files.clone(), None, name);
            let found = match importer.dialect {
                Dialect::Python if import.ends_with('.') => {
                    found.or_else(|| self.import(importer, &format!("{import}{name}")))
                }
                Dialect::Python => found.or_else(|| self.import(importer, &format!("{import}.{name}"))),
                _ => found,
            };
            return if found.is_absent() && name.starts_with("__") { Found::default() } else { found };
        };
        let mut found = Found::absent(true);
        if let (Dialect::Go, Some(label)) = (of.module.dialect, &of.module.scopes[of.scope].label) {
            found = self.in_own_package(&of.module, &qualified(label, name));
        }
        let mut found = found.or_else(|| self.in_scope(of, name));
        if let Value::Function { signature, wants_receiver, .. } = &mut found.value {
            *wants_receiver = signature.has_receiver && matches!(object, Value::Type(_));
        }
        if found.is_absent() && of.module.dialect.is_built_in(name, true) { Found::default() } else { found }
    }

    fn import(&self, importer: &Arc<Module>, import: &str) -> Found {
        let key = (importer.path.clone(), import.to_owned());
        let locate = || self.sources.locate(self.side, importer, import);
        let files = match self.located.borrow_mut().entry(key).or_insert_with(locate) {
            Location::Files(files) => files.clone(),
            Location::Folder => Vec::new(),
            Location::Missing => return Found::absent(true),
            Location::Elsewhere => return Found::default(),
        };
        let trail = files.first().map(|path| Key::new(importer.dialect, path, "")).into_iter().collect();
        Found { value: Value::Package { importer: importer.clone(), import: import.into(), files }, trail }
    }

    fn in_scope(&self, members: &Members, name: &str) -> Found {
        let Members { module, scope } = &self.older(members, name).unwrap_or_else(|| members.clone());
        let held = &module.scopes[*scope];
        let mut found = match held.names.get(name) {
            // What a name holds may itself be missing, which is no sign that something else supplies the name.
            Some(declared) => self.evaluate(module, &declared.value).declared(),
            None => self.inherited(module, *scope, name),
        };
        if let Some(label) = held.label.as_ref().filter(|_| !found.is_absent()) {
            found.trail.push(Key::new(module.dialect, &module.path, &qualified(label, name)));
        }
        found
    }

    /// The same scope before the change, if it could have held the name then.
    fn older(&self, Members { module, scope }: &Members, name: &str) -> Option<Members> {
        let old = self.sources.module(Side::Base, self.old_paths.get(module.path.as_str())?)?;
        let held = &module.scopes[*scope];
        let scope = old.labelled(held.label.as_deref()?)?;
        let is_new = held.names.contains_key(name) && !old.scopes[scope].names.contains_key(name);
        (!is_new || name == module.dialect.constructor()).then_some(Members { module: old, scope })
    }

    fn inherited(&self, module: &Arc<Module>, scope: ScopeId, name: &str) -> Found {
        let held = &module.scopes[scope];
        let (mut is_sure, mut has_unknown_base, mut holders) = (!held.is_open, false, Vec::new());
        for base in &held.bases {
            match self.evaluate(module, &base.value).value {
                Value::Unknown | Value::Absent { .. } | Value::Function { .. } => has_unknown_base = true,
                base => match self.bounded(|| self.member(&base, name)) {
                    Found { value: Value::Absent { is_sure: is_also_sure, is_declared: false }, .. } => {
                        is_sure &= is_also_sure
                    }
                    found => holders.push(found),
                },
            }
        }
        // Which of several bases wins is more than we work out. Two exports of one name would be an error.
        let is_contested = has_unknown_base && !module.dialect.is_script();
        match holders.len() {
            0 => Found::absent(is_sure && !has_unknown_base),
            1 if !is_contested => holders.remove(0),
            _ => Found { value: Value::Unknown, ..holders.remove(0) },
        }
    }

    fn in_own_package(&self, module: &Module, name: &str) -> Found {
        let path = self.old_paths.get(module.path.as_str()).copied().unwrap_or(&module.path);
        self.exported(self.sources.go_package(self.side, path), Some(module.package.clone()), name)
    }

    /// What the files of one module offer under `name`. `package` is given for a Go package's own code.
    fn exported(&self, files: Vec<String>, package: Option<String>, name: &str) -> Found {
        let lookup = (files, package, name.to_owned());
        if let Some(found) = self.exported.borrow().get(&lookup) {
            return found.clone();
        }
        // A cycle of imports finds this.
        self.exported.borrow_mut().insert(lookup.clone(), Found::default());
        let offers = lookup.0.iter().map(|path| self.in_file(path, lookup.1.as_deref(), name));
        let (absent, mut holders): (Vec<Found>, Vec<Found>) = offers.partition(Found::is_absent);
        let found = match holders.len() {
            0 => Found::absent(absent.iter().all(|found| matches!(found.value, Value::Absent { is_sure: true, .. }))),
            1 => holders.remove(0),
            _ => Found { value: Value::Unknown, ..holders.remove(0) },
        };
        self.exported.borrow_mut().insert(lookup, found.clone());
        found
    }

    fn in_file(&self, path: &str, package: Option<&str>, name: &str) -> Found {
        let Some((dialect, text)) = Dialect::of(path).zip(self.sources.text(self.side, path)) else {
            return Found::absent(false);
        };
        if !dialect.may_offer(&text, name) {
            return Found::absent(true);
        }
        let Some(module) = self.sources.module(self.side, path) else { return Found::absent(false) };
        let is_visible = package.map_or(!module.package.ends_with("_test"), |package| module.package == package);
        if dialect == Dialect::Go && !(is_visible && module.scopes[FILE].names.contains_key(name)) {
            return Found::absent(!module.has_errors);
        }
        self.in_scope(&Members { module, scope: dialect.public_scope() }, name)
    }

    pub fn derives(&self, class: &Members, ancestor: &Members) -> bool {
        let mut unvisited = vec![class.clone()];
        for _ in 0..MAX_DEPTH {
            let Some(Members { module, scope }) = unvisited.pop() else { return false };
            for base in &module.scopes[scope].bases {
                match self.evaluate(&module, &base.value).value {
                    Value::Type(base) if base == *ancestor => return true,
                    Value::Type(base) => unvisited.push(base),
                    _ => {}
                }
            }
        }
        true
    }
}
