//! Turns marked nodes into facts: nests the definitions, and leaves out the uses of locals.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use argus_domain::change::Lines;

use super::marks::{Mark, Marked, Role};
use super::nodes::{Id, Nodes};
use super::{Definition, Facts, Kind, Reference, Usage};

pub fn collect(nodes: &Nodes, Marked { mut marks, imports }: Marked) -> Facts {
    let (sites, locals) = declarations(nodes, &mut marks);
    let (mut sites, mut locals) = (sites.into_iter().peekable(), locals.into_iter().peekable());
    let facts = Facts { imports, ..Facts::default() };
    let mut collector = Collector { nodes, marks: &marks, facts, open: Vec::new(), fields: HashSet::new() };
    // Where each name stops being a local.
    let mut hidden_until: HashMap<&str, Id> = HashMap::new();

    for (id, mark) in marks.iter().enumerate() {
        while collector.open.pop_if(|open| open.end <= id).is_some() {}
        while let Some(site) = sites.next_if(|site| site.start <= id) {
            collector.define(&site);
        }
        if mark.is_extension {
            let (end, within) = (nodes.list[id].end(), collector.within());
            collector.open.push(Open { node: id, end, within, is_extension: true, owner: None, supertype: None });
        }
        let Some(name) = name_at(nodes, mark, id) else { continue };
        while let Some((local, range)) = locals.next_if(|(_, range)| range.start <= id) {
            let end = hidden_until.entry(local).or_default();
            *end = range.end.max(*end);
        }
        collector.relate(mark, name);
        let member = mark.member.filter(|_| mark.is_shorthand || !matches!(mark.role, Some(Role::Define { .. })));
        if let Some(usage) = member {
            collector.refer(id, name, usage, (usage == Usage::Read).then_some("?"));
        }
        let usage = match mark.role {
            _ if member.is_some() && !mark.is_shorthand => continue,
            None => Usage::Read,
            Some(Role::Use(usage)) => usage,
            Some(_) => continue,
        };
        let is_local = || usage != Usage::Type && hidden_until.get(name).is_some_and(|&end| id < end);
        if mark.qualifier.is_some() || !(mark.is_itself || is_local()) {
            collector.refer(id, name, usage, None);
        }
    }
    collector.facts
}

fn name_at<'a>(nodes: &Nodes<'a>, mark: &Mark, id: Id) -> Option<&'a str> {
    if mark.is_identifier && !mark.is_skipped { nodes.name(id).filter(|&name| name != "_") } else { None }
}

/// A definition that has yet to learn what lies around it.
struct Site<'a> {
    start: Id,
    node: Id,
    name_node: Id,
    name: &'a str,
    kind: Kind,
}

/// A name, and the nodes among which it means a local.
type Local<'a> = (&'a str, Range<Id>);

/// Definitions and locals, each by where they start. A binding that turns out to be neither becomes a write.
fn declarations<'a>(nodes: &Nodes<'a>, marks: &mut [Mark]) -> (Vec<Site<'a>>, Vec<Local<'a>>) {
    let (mut sites, mut locals, mut globals) = (Vec::new(), Vec::new(), HashSet::new());
    for id in 0..marks.len() {
        let mark = &marks[id];
        let (Some(role), Some(name)) = (mark.role, name_at(nodes, mark, id)) else { continue };
        let site = |kind, node| Site { start: start(nodes, marks, node), node, name_node: id, name, kind };
        match (role, mark.scope.map(|scope| scope as Id)) {
            (Role::Define { kind, node }, _) => sites.push(site(kind, node as Id)),
            (Role::Global, scope) => drop(globals.insert((scope, name))),
            (Role::Bind { .. }, _)
                if mark.is_pattern && (mark.qualifier.is_some() || name.starts_with(char::is_uppercase)) =>
            {
                marks[id].role = None;
            }
            (Role::Bind { .. }, scope) if mark.qualifier.is_some() || globals.contains(&(scope, name)) => {
                marks[id].role = Some(Role::Use(Usage::Write));
            }
            (Role::Bind { from, .. }, Some(scope)) => {
                let from = if marks[scope].is_hoisted { scope } else { from as Id };
                locals.push((name, from..nodes.list[scope].end()));
            }
            (Role::Bind { node: Some(node), .. }, None) => sites.push(site(Kind::Constant, node as Id)),
            (Role::Bind { node: None, .. } | Role::Use(_), _) => {}
        }
    }
    sites.sort_by_key(|site| (site.start, site.node));
    locals.sort_by_key(|(_, range)| range.start);
    (sites, locals)
}

fn start(nodes: &Nodes, marks: &[Mark], mut id: Id) -> Id {
    let list = &nodes.list;
    while let Some(parent) = list[id].parent()
        && marks[parent].is_wrapper
        && list[parent].lines.end == list[id].lines.end
        && list[id].previous().is_none_or(|previous| list[previous].kind != list[id].kind)
    {
        id = parent;
    }
    marks[id].lead as Id
}

/// A definition or extension that the walk is inside.
struct Open<'a> {
    node: Id,
    end: Id,
    within: Option<usize>,
    is_extension: bool,
    /// What the definitions directly inside belong to.
    owner: Option<&'a str>,
    supertype: Option<&'a str>,
}

struct Collector<'a> {
    nodes: &'a Nodes<'a>,
    marks: &'a [Mark],
    facts: Facts,
    open: Vec<Open<'a>>,
    /// The members defined so far, with their parents.
    fields: HashSet<(Option<usize>, &'a str)>,
}

impl<'a> Collector<'a> {
    fn within(&self) -> Option<usize> {
        self.open.last()?.within
    }

    fn define(&mut self, site: &Site<'a>) {
        // The names of `a, b = pair` share a node, but neither is inside the other.
        self.open.pop_if(|open| open.node == site.node);
        let (list, mark) = (&self.nodes.list, &self.marks[site.name_node]);
        let (outer, parent) = (self.open.last(), self.within());
        let qualifier = mark.qualifier.filter(|_| mark.is_inherited).and_then(|id| self.nodes.name(id as Id));
        let object = parent.map(|parent| &self.facts.definitions[parent]);
        let object = object.filter(|object| matches!(object.kind, Kind::Constant | Kind::Field));
        let owner = qualifier.or(outer.and_then(|outer| outer.owner));
        let (kind, owner) = match site.kind {
            Kind::Type | Kind::Interface | Kind::Module => (site.kind, None),
            Kind::Function if owner.is_some() => (Kind::Method, owner),
            Kind::Constant if owner.is_some() => (Kind::Field, owner),
            Kind::Method | Kind::Field => (site.kind, owner.or(object.map(|object| object.name.as_str()))),
            Kind::Function | Kind::Constant => (site.kind, None),
        };
        let definition = Definition {
            name: site.name.to_owned(),
            kind,
            lines: Lines { start: list[site.start].lines.start, end: list[site.node].lines.end },
            name_line: list[site.name_node].lines.start,
            parent,
            owner: owner.map(str::to_owned),
            supertypes: outer.and_then(|outer| outer.supertype).map(str::to_owned).into_iter().collect(),
        };
        self.fields.insert((parent, site.name));
        self.open.push(Open {
            node: site.node,
            end: list[site.node].end(),
            within: Some(self.facts.definitions.len()),
            is_extension: false,
            owner: matches!(kind, Kind::Type | Kind::Interface).then_some(site.name),
            supertype: None,
        });
        self.facts.definitions.push(definition);
    }

    /// Notes an owner or a supertype on the definition or extension around it.
    fn relate(&mut self, mark: &Mark, name: &'a str) {
        match self.open.last_mut() {
            Some(open) if open.is_extension && mark.is_owner => open.owner = Some(name),
            Some(open) if open.is_extension && mark.is_supertype => open.supertype = Some(name),
            Some(&mut Open { within: Some(index), .. }) if mark.is_owner => {
                self.facts.definitions[index].owner = Some(name.to_owned());
            }
            Some(&mut Open { within: Some(index), .. }) if mark.is_supertype => {
                self.facts.definitions[index].supertypes.push(name.to_owned());
            }
            _ => {}
        }
    }

    fn refer(&mut self, id: Id, name: &'a str, usage: Usage, implied_qualifier: Option<&'a str>) {
        let qualifier = self.marks[id].qualifier.map(|qualifier| match &self.marks[qualifier as Id] {
            Mark { is_itself: true, qualifier: None, .. } => "self",
            Mark { is_itself: true, .. } if qualifier as Id == id => "self",
            mark => name_at(self.nodes, mark, qualifier as Id).unwrap_or("?"),
        });
        let line = self.nodes.list[id].lines.start;
        if usage == Usage::Write && qualifier == Some("self") {
            self.define_assigned_field(name, line);
        }
        let qualifier = qualifier.or(implied_qualifier).map(str::to_owned);
        self.facts.references.push(Reference { name: name.to_owned(), line, usage, qualifier, within: self.within() });
    }

    fn define_assigned_field(&mut self, name: &'a str, line: u32) {
        let constructor = self.open.last().filter(|open| self.marks[open.node].is_constructor);
        let Some(index) = constructor.and_then(|open| open.within) else { return };
        let method = &self.facts.definitions[index];
        if self.fields.insert((method.parent, name)) {
            self.facts.definitions.push(Definition {
                name: name.to_owned(),
                kind: Kind::Field,
                lines: Lines::single(line),
                name_line: line,
                parent: method.parent,
                owner: method.owner.clone(),
                supertypes: Vec::new(),
            });
        }
    }
}
