//! Decides for one use whether it worked before the change and cannot now.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use argus_domain::scope;

use super::dialect::Dialect;
use super::evaluate::Evaluator;
use super::module::{EXPORTS, Expression, Module, Need, Use};
use super::suspect::{Change, Suspect};
use super::value::{Found, Key, Members, Value};

/// A shorter name on an unknown object is too likely to be something else's.
const SHORTEST_TELLING_NAME: usize = 8;
const MAX_CLASSES: usize = 500;

pub struct Fault {
    /// What is wrong with the arguments. `None` if the name is gone.
    pub misfit: Option<String>,
    pub is_sure: bool,
}

pub struct Judge<'a> {
    suspects: &'a BTreeMap<Key, Suspect>,
    before: Evaluator<'a>,
    after: Evaluator<'a>,
    /// Of all the files that are examined, and of those that are not tests. What a test patches excuses only tests.
    dynamic_names: HashSet<&'a str>,
    dynamic_outside_tests: HashSet<&'a str>,
    subclasses: Vec<Members>,
    declared_names: HashSet<&'a str>,
    /// The suspects that are members, by name.
    members: BTreeMap<&'a str, (&'a Key, &'a Suspect)>,
}

impl<'a> Judge<'a> {
    pub fn new(
        suspects: &'a BTreeMap<Key, Suspect>,
        [before, after]: [Evaluator<'a>; 2],
        modules: &'a [Arc<Module>],
    ) -> Self {
        let subclasses = modules.iter().filter(|module| module.dialect != Dialect::Go).flat_map(|module| {
            let derived = (EXPORTS + 1..module.scopes.len()).filter(|scope| !module.scopes[*scope].bases.is_empty());
            derived.map(|scope| Members { module: module.clone(), scope })
        });
        let dynamic = |module: &'a Arc<Module>| module.dynamic_names.iter().map(|name| &**name);
        let declared = modules.iter().flat_map(|module| module.declarations());
        let members = suspects.iter().filter(|(_, suspect)| suspect.owner.is_some());
        Self {
            suspects,
            before,
            after,
            dynamic_names: modules.iter().flat_map(dynamic).collect(),
            dynamic_outside_tests: modules
                .iter()
                .filter(|module| !scope::is_test_or_doc(&module.path))
                .flat_map(dynamic)
                .collect(),
            subclasses: subclasses.collect(),
            declared_names: declared.filter_map(|(_, name, _)| name.rsplit('.').next()).collect(),
            members: members.map(|(key, suspect)| (suspect.name.as_str(), (key, suspect))).collect(),
        }
    }

    pub fn judge(&self, module: &Arc<Module>, usage: &Use) -> Option<(&'a Key, Fault)> {
        let now = resolve(&self.after, module, usage);
        let is_unknown = matches!(now.value, Value::Unknown);
        let fault = match &usage.target {
            // A module that has left the repository may be installed now.
            Expression::Import(_) if is_unknown => Some(Fault { misfit: None, is_sure: false }),
            _ if is_unknown && now.trail.is_empty() => return self.guess(module, usage),
            _ => fault(&now.value, module, usage),
        };
        let mut fault = fault?;
        let then = resolve(&self.before, module, usage);
        if self::fault(&then.value, module, usage).is_some() {
            return None;
        }
        let explains = |(_, suspect): &(&Key, &Suspect)| {
            fault.misfit.is_some() || !matches!(suspect.change, Change::Narrowed { .. })
        };
        let trail = now.trail.iter().filter(|_| fault.misfit.is_some()).chain(&then.trail);
        let (key, suspect) = trail.filter_map(|key| self.suspects.get_key_value(key)).find(explains)?;
        // What an ES import asks for does not depend on the rest of its file.
        let stands_alone = module.dialect.is_script() && usage.need == Need::Static && usage.target.is_imported();
        fault.is_sure &= (stands_alone || !module.has_errors) && !self.may_be_excused(module, usage, suspect, &fault);
        Some((key, fault))
    }

    fn may_be_excused(&self, module: &Arc<Module>, usage: &Use, suspect: &Suspect, fault: &Fault) -> bool {
        let dynamic =
            if scope::is_test_or_doc(&module.path) { &self.dynamic_names } else { &self.dynamic_outside_tests };
        let is_dynamic = |name: &str| dynamic.contains(name) && name != module.dialect.constructor();
        match (usage.need, &usage.target) {
            (Need::Static, _) => false,
            (Need::Lenient, _) => true,
            _ if is_dynamic(&suspect.name) || usage.target.last_name().is_some_and(is_dynamic) => true,
            // Build tools can supply imports.
            (_, Expression::Name(..)) => {
                module.dialect.is_script()
                    && suspect.file.path == module.path
                    && fault.misfit.is_none()
                    && matches!(suspect.change, Change::Removed { was_import: true })
            }
            // The compiler holds a call to the declared type, whatever derives from it.
            _ if module.dialect == Dialect::TypeScript && fault.misfit.is_some() => false,
            (_, Expression::Member(object, name)) => {
                let Value::Instance { of, is_exact: false } = self.after.evaluate(module, object).value else {
                    return false;
                };
                let may_be_mixed_in = suspect.has_moved
                    && fault.misfit.is_none()
                    && module.dialect != Dialect::TypeScript
                    && Arc::ptr_eq(&of.module, module);
                may_be_mixed_in || self.works_in_subclass(&of, name, module, usage)
            }
            _ => false,
        }
    }

    fn works_in_subclass(&self, class: &Members, name: &str, module: &Module, usage: &Use) -> bool {
        let may_differ = |subclass: &&Members| {
            let held = &subclass.module.scopes[subclass.scope];
            held.names.contains_key(name) || held.bases.len() > 1 || held.is_open
        };
        self.subclasses.iter().filter(may_differ).enumerate().any(|(position, subclass)| {
            position == MAX_CLASSES
                || self.after.derives(subclass, class) && {
                    let member = self.after.member(&Value::Instance { of: subclass.clone(), is_exact: true }, name);
                    !fault(&member.value, module, usage).is_some_and(|fault| fault.is_sure)
                }
        })
    }

    /// A member of an object whose type is not evident may be a suspect's, if the name is a telling one.
    fn guess(&self, module: &Arc<Module>, usage: &Use) -> Option<(&'a Key, Fault)> {
        let Expression::Member(object, name) = &usage.target else { return None };
        let &(key, suspect) = self.members.get(&**name).filter(|(key, _)| key.family == module.dialect.family())?;
        let receiver = self.after.evaluate(module, object);
        if name.len() < SHORTEST_TELLING_NAME || name.starts_with("__") || !matches!(receiver.value, Value::Unknown) {
            return None;
        }
        let misfit = match &suspect.change {
            Change::Narrowed { old, new } => {
                let arguments = usage.arguments.as_ref().filter(|arguments| old.misfit(arguments, false).is_none())?;
                Some(new.misfit(arguments, false)?)
            }
            _ if self.declared_names.contains(&**name) || self.dynamic_names.contains(&**name) => return None,
            _ => None,
        };
        Some((key, Fault { misfit, is_sure: false }))
    }
}

/// Calling a class calls its constructor.
fn resolve(evaluator: &Evaluator<'_>, module: &Arc<Module>, usage: &Use) -> Found {
    let found = evaluator.evaluate(module, &usage.target);
    match &found.value {
        Value::Type(of) if usage.arguments.is_some() && module.dialect != Dialect::Go => {
            let made = Value::Instance { of: of.clone(), is_exact: true };
            let constructor = evaluator.member(&made, module.dialect.constructor());
            Found { trail: [constructor.trail, found.trail].concat(), value: constructor.value }
        }
        _ => found,
    }
}

fn fault(value: &Value, user: &Module, usage: &Use) -> Option<Fault> {
    match value {
        Value::Absent { is_sure, .. } => Some(Fault { misfit: None, is_sure: *is_sure }),
        Value::Function { module, signature, wants_receiver, .. } => {
            let misfit = signature.misfit(usage.arguments.as_ref()?, *wants_receiver)?;
            let is_checked = ![user.dialect, module.dialect].contains(&Dialect::JavaScript);
            Some(Fault { misfit: Some(misfit), is_sure: is_checked && !signature.is_wrapped && !module.has_errors })
        }
        _ => None,
    }
}
