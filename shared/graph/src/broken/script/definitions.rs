//! Functions, classes, object literals and types in TypeScript and JavaScript.

use tree_sitter::Node;

use super::{Place, patterns, visit, visit_children, visit_field};
use crate::broken::builder::{Builder, children, has_child, is_listed, items, unquoted};
use crate::broken::module::{Expression, ScopeId};
use crate::broken::signature::{Parameter, Signature};

/// `None` if the node is no definition.
pub fn read(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Option<Expression> {
    let kind = node.kind();
    let value = match kind {
        "arrow_function" | "function_type" | "constructor_type" | "call_signature" | "construct_signature" => {
            function(builder, node, place)
        }
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "function_expression"
        | "generator_function" => function(builder, node, Place { class: None, ..place }),
        "class" | "class_declaration" | "abstract_class_declaration" | "interface_declaration" | "enum_declaration" => {
            class(builder, node, place)
        }
        "object" | "object_type" => {
            let scope = builder.scope(None);
            members(builder, node, scope, place, None);
            if kind == "object" { Expression::Type(scope).instance() } else { Expression::Type(scope) }
        }
        "type_alias_declaration" => {
            let inner = inside(builder, node, place);
            visit_field(builder, node, "value", inner)
        }
        "internal_module" | "module" => {
            let inner = inside(builder, node, place);
            visit_field(builder, node, "body", Place { function: inner.scope, ..inner });
            Expression::Unknown
        }
        _ => return None,
    };
    if let Some(name) = node.child_by_field_name("name").filter(|_| !is_expression(node)) {
        builder.bind(place.scope, name, value.clone());
    }
    Some(value)
}

fn is_expression(node: Node<'_>) -> bool {
    is_listed(node.kind(), "class function_expression generator_function")
}

/// A scope with a definition's type parameters, and with its name if only it can see that.
fn inside(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Place {
    let inner = Place { scope: builder.scope(Some(place.scope)), ..place };
    let parameters = items(node, "type_parameters");
    for named in parameters.iter().copied().chain(is_expression(node).then_some(node)) {
        named
            .child_by_field_name("name")
            .into_iter()
            .for_each(|name| builder.bind(inner.scope, name, Expression::Unknown));
    }
    parameters.into_iter().for_each(|parameter| _ = visit_children(builder, parameter, inner));
    inner
}

fn function(builder: &mut Builder<'_>, node: Node<'_>, outer: Place) -> Expression {
    let inner = inside(builder, node, outer);
    let place = Place { function: inner.scope, is_trying: false, ..inner };
    let mut signature = Signature::default();
    for parameter in items(node, "parameters").into_iter().chain(node.child_by_field_name("parameter")) {
        let pattern = parameter.child_by_field_name("pattern").unwrap_or(parameter);
        visit_field(builder, parameter, "value", place);
        let value = visit_field(builder, parameter, "type", place).instance();
        let is_field =
            ["accessibility_modifier", "readonly", "override_modifier"].iter().any(|kind| has_child(parameter, kind));
        if let Some(class) = place.class.filter(|_| is_field) {
            builder.bind(class, pattern, value.clone());
        }
        patterns::bind(builder, pattern, value, place.scope, place);

        let is_optional = is_listed(parameter.kind(), "optional_parameter assignment_pattern")
            || parameter.child_by_field_name("value").is_some()
            || builder
                .field_source(parameter, "type")
                .trim_start_matches(':')
                .split('|')
                .any(|kind| kind.trim() == "void");
        let name = if pattern.kind() == "identifier" { builder.source(pattern) } else { "" };
        match pattern.kind() {
            "this" => {}
            "rest_pattern" => signature.takes_more_positions = true,
            _ => signature.parameters.push(Parameter::positional(name, !is_optional)),
        }
    }
    let result = visit_field(builder, node, "return_type", place).instance();
    visit_field(builder, node, "body", place);
    Expression::Function(signature.into(), result.into())
}

fn class(builder: &mut Builder<'_>, node: Node<'_>, outer: Place) -> Expression {
    let place = inside(builder, node, outer);
    let scope = builder.scope(None);
    let clauses = children(node).into_iter().flat_map(|part| match part.kind() {
        "class_heritage" | "extends_type_clause" => children(part),
        "decorator" => vec![part],
        _ => Vec::new(),
    });
    for clause in clauses {
        let base = visit(
            builder,
            clause.child_by_field_name("value").filter(|_| clause.kind() == "extends_clause").unwrap_or(clause),
            place,
        );
        match clause.kind() {
            "implements_clause" => {}
            "decorator" => builder.open(scope),
            _ => builder.inherit(scope, clause, base),
        }
    }
    if let Some(body) = node.child_by_field_name("body") {
        members(builder, body, scope, place, Some(scope));
    }
    if node.kind().contains("class") {
        builder.default_constructor(scope, node);
    }
    Expression::Type(scope)
}

/// Static and other members share `scope`. `this` is unknown in the methods of an object, which are often lent out.
fn members(builder: &mut Builder<'_>, body: Node<'_>, scope: ScopeId, outer: Place, this: Option<ScopeId>) {
    let place = Place { class: this.or(outer.class), ..outer };
    let mut is_decorated = false;
    for member in children(body) {
        let name = member.child_by_field_name("name").or(member.child_by_field_name("key"));
        let name = name.or(member.child_by_field_name("property")).unwrap_or(member);
        is_decorated |= member.kind() == "decorator" || has_child(member, "decorator");
        let mut value = match member.kind() {
            "method_definition" | "method_signature" | "abstract_method_signature" => {
                let value = function(builder, member, Place { class: this, ..outer });
                if has_child(member, "get") || has_child(member, "set") { Expression::Unknown } else { value }
            }
            "public_field_definition" | "field_definition" | "property_signature" | "pair" | "enum_assignment" => {
                patterns::typed_value(builder, member, place)
            }
            "shorthand_property_identifier" | "property_identifier" | "string" => visit(builder, member, place),
            kind => {
                visit(builder, member, place);
                if is_listed(kind, "spread_element index_signature class_static_block") {
                    builder.open(scope);
                }
                continue;
            }
        };
        if name.kind() == "computed_property_name" && !builder.source(name).starts_with("[Symbol.") {
            visit(builder, name, outer);
            builder.open(scope);
        }
        if std::mem::take(&mut is_decorated) {
            value = Expression::Unknown;
        }
        builder.declare(scope, unquoted(builder.source(name)), name, value);
    }
}
