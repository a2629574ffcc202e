//! Reads Go. A local is declared before its uses and keeps its type, so names are bound as they are met.

mod types;

use tree_sitter::Node;

use super::builder::{Builder, children, fields, is_listed, items, unquoted};
use super::module::{Expression, FILE, Need, ScopeId};
use super::signature::Arguments;

pub const BUILT_IN: &str = "any append bool byte cap clear close comparable complex complex64 complex128 copy delete \
    error false float32 float64 imag int int8 int16 int32 int64 iota len make max min new nil panic print println real \
    recover rune string true uint uint8 uint16 uint32 uint64 uintptr _ init";
const PLATFORM_TAGS: &str = "linux darwin windows unix freebsd netbsd openbsd amd64 arm64 cgo";

pub fn read(builder: &mut Builder<'_>, root: Node<'_>) {
    let header = builder.text.lines().take_while(|line| !line.starts_with("package "));
    let constraints = header.filter_map(|line| line.strip_prefix("//go:build").or(line.strip_prefix("// +build")));
    let mut tags = constraints.flat_map(|line| line.split([' ', ',', '!', '&', '|', '(', ')']));
    // A project's own tag may leave the file out of every build, or pair it with files that are generated.
    let is_tagged = tags.any(|tag| !tag.is_empty() && !tag.starts_with("go1.") && !is_listed(tag, PLATFORM_TAGS));
    // Imports belong to the file, while the scope above them is the package's.
    let imports = builder.scope(Some(FILE));
    for node in children(root) {
        match node.kind() {
            "package_clause" => {
                builder.module.package = builder.source(node).trim_start_matches("package").trim().to_owned()
            }
            "import_declaration" => import(builder, node, imports),
            _ => _ = visit(builder, node, imports),
        }
    }
    if is_tagged {
        builder.module.uses.iter_mut().for_each(|usage| usage.need = Need::Lenient);
    }
}

fn import(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) {
    if node.kind() != "import_spec" {
        return children(node).into_iter().for_each(|child| import(builder, child, scope));
    }
    let path = unquoted(builder.field_source(node, "path"));
    let package = builder.use_of(node, Expression::Import(path.into()), Need::Static);
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    match builder.field_source(node, "name") {
        "." => builder.inherit(FILE, node, package),
        "" => {
            // The package may be named for a version, or for the folder above it.
            let mut parts = path.rsplit('/');
            for name in [parts.clone().next(), parts.find(|part| !is_version(part))].into_iter().flatten() {
                builder.declare(scope, name, node, package.clone());
            }
        }
        name => builder.declare(scope, name, node, package),
    }
}

/// Where a declaration that is made in `scope` goes.
fn owner(builder: &Builder<'_>, scope: ScopeId) -> ScopeId {
    if builder.module.scopes[scope].parent == Some(FILE) { FILE } else { scope }
}

fn visit(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) -> Expression {
    builder.nested(|builder| match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => {
            let name = builder.source(node);
            let mut outwards = std::iter::successors(Some(scope), |inner| builder.module.scopes[*inner].parent);
            let holder = outwards.find(|scope| builder.declares(*scope, name)).unwrap_or(FILE);
            builder.use_of(node, Expression::Name(holder, name.into()), Need::Static)
        }
        "selector_expression" | "qualified_type" => {
            let [object, name] = children(node)[..] else { return Expression::Unknown };
            let member = visit(builder, object, scope).member(builder.source(name));
            builder.use_of(name, member, Need::Static)
        }
        "call_expression" => call(builder, node, scope),
        "composite_literal" => {
            let (Some(kind), Some(body)) = (node.child_by_field_name("type"), node.child_by_field_name("body")) else {
                return Expression::Unknown;
            };
            literal(builder, body, Some(kind), scope)
        }
        "type_assertion_expression" => {
            visit_field(builder, node, "operand", scope);
            visit_field(builder, node, "type", scope).instance()
        }
        "unary_expression" if builder.field_source(node, "operator") == "&" => {
            visit_field(builder, node, "operand", scope)
        }
        "pointer_type" | "parenthesized_type" | "parenthesized_expression" | "generic_type" => {
            let inner: Vec<_> = children(node).into_iter().map(|child| visit(builder, child, scope)).collect();
            inner.into_iter().next().unwrap_or_default()
        }
        "func_literal" | "function_type" => types::function(builder, node, scope),
        "struct_type" | "interface_type" => types::members(builder, node, scope),
        _ => {
            statement(builder, node, scope);
            Expression::Unknown
        }
    })
}

fn visit_field(builder: &mut Builder<'_>, node: Node<'_>, field: &str, scope: ScopeId) -> Expression {
    node.child_by_field_name(field).map(|child| visit(builder, child, scope)).unwrap_or_default()
}

fn visit_children(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) {
    children(node).into_iter().for_each(|child| _ = visit(builder, child, scope));
}

fn statement(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) {
    match node.kind() {
        "function_declaration" | "method_declaration" | "type_spec" | "type_alias" => {
            types::declare(builder, node, scope)
        }
        "var_spec" | "const_spec" => {
            let kind = node.child_by_field_name("type").map(|kind| visit(builder, kind, scope).instance());
            variables(builder, fields(node, "name"), items(node, "value"), kind, scope);
        }
        "short_var_declaration" => variables(builder, items(node, "left"), items(node, "right"), None, scope),
        "range_clause" | "receive_statement" => {
            visit_field(builder, node, "right", scope);
            variables(builder, items(node, "left"), Vec::new(), None, scope);
        }
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "type_switch_statement"
        | "expression_case"
        | "type_case"
        | "default_case"
        | "communication_case" => {
            let inner = builder.scope(Some(scope));
            variables(builder, items(node, "alias"), Vec::new(), None, inner);
            visit_children(builder, node, inner);
        }
        _ => visit_children(builder, node, scope),
    }
}

fn variables(
    builder: &mut Builder<'_>,
    names: Vec<Node<'_>>,
    values: Vec<Node<'_>>,
    kind: Option<Expression>,
    scope: ScopeId,
) {
    let values: Vec<_> = values.into_iter().map(|value| visit(builder, value, scope)).collect();
    let owner = owner(builder, scope);
    for (position, name) in names.into_iter().enumerate() {
        // `:=` only assigns to a name that the scope has already.
        if !builder.declares(owner, builder.source(name)) {
            builder.bind(owner, name, kind.clone().or_else(|| values.get(position).cloned()).unwrap_or_default());
        }
    }
}

fn call(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) -> Expression {
    let Some(callee) = node.child_by_field_name("function") else { return Expression::Unknown };
    let target = visit(builder, callee, scope);
    visit_field(builder, node, "type_arguments", scope);
    let given = items(node, "arguments");
    let values: Vec<_> = given.iter().map(|argument| visit(builder, *argument, scope)).collect();
    if let ("new", [kind]) = (builder.source(callee), &values[..]) {
        return kind.clone().instance();
    }
    // A lone call may yield several values.
    let has_spread = matches!(&given[..], [only] if builder.source(*only).ends_with(')'));
    builder.call(callee, target, Need::Static, Arguments { positions: given.len(), names: Vec::new(), has_spread })
}

/// The keys of a struct's literal use its fields. The elements of a slice or map may leave out their type.
fn literal(builder: &mut Builder<'_>, body: Node<'_>, kind: Option<Node<'_>>, scope: ScopeId) -> Expression {
    let element = kind.and_then(|kind| kind.child_by_field_name("element").or(kind.child_by_field_name("value")));
    let value = kind.map(|kind| visit(builder, kind, scope)).unwrap_or_default().instance();
    for item in children(body) {
        let is_keyed = item.kind() == "keyed_element";
        let parts = if is_keyed { children(item) } else { vec![item] };
        for (position, part) in parts.into_iter().filter_map(|part| children(part).pop()).enumerate() {
            match part.kind() {
                "identifier" if is_keyed && position == 0 && element.is_none() => {
                    builder.use_of(part, value.clone().member(builder.source(part)), Need::Static)
                }
                "literal_value" => {
                    let element = element.filter(|_| !is_keyed || position == 1);
                    builder.nested(|builder| literal(builder, part, element, scope))
                }
                _ => visit(builder, part, scope),
            };
        }
    }
    value
}
