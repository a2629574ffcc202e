//! Go's functions, methods and types.

use tree_sitter::Node;

use super::{BUILT_IN, owner, visit, visit_children, visit_field};
use crate::broken::builder::{Builder, children, fields, is_listed, items};
use crate::broken::module::{Expression, FILE, ScopeId, qualified};
use crate::broken::signature::{Parameter, Signature};

/// A method may be in any file of its package, so it is declared there as `Type.name`.
pub fn declare(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) {
    let Some(name) = node.child_by_field_name("name") else { return };
    let owner = owner(builder, scope);
    if node.kind().starts_with("type_") {
        let generic = with_type_parameters(builder, node, scope);
        let value = named_type(builder, node, generic);
        return builder.bind(owner, name, value);
    }
    let receiver = receiver_type(builder, node).split('[').next().unwrap_or_default();
    let value = function(builder, node, scope);
    builder.declare(FILE, &qualified(receiver, builder.source(name)), name, value);
}

fn receiver_type<'a>(builder: &Builder<'a>, node: Node<'_>) -> &'a str {
    let receiver = items(node, "receiver").pop();
    receiver.map_or("", |receiver| builder.field_source(receiver, "type")).trim_matches(['*', '(', ')', ' '])
}

fn with_type_parameters(builder: &mut Builder<'_>, node: Node<'_>, outer: ScopeId) -> ScopeId {
    let scope = builder.scope(Some(outer));
    for name in receiver_type(builder, node).split(['[', ',', ']']).skip(1) {
        builder.declare(scope, name.trim(), node, Expression::Unknown);
    }
    for parameter in items(node, "type_parameters") {
        fields(parameter, "name").into_iter().for_each(|name| builder.bind(scope, name, Expression::Unknown));
        visit_field(builder, parameter, "type", scope);
    }
    scope
}

fn named_type(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) -> Expression {
    let underlying = visit_field(builder, node, "type", scope);
    if node.kind() == "type_alias" || matches!(underlying, Expression::Type(_)) {
        return underlying;
    }
    let members = builder.scope(None);
    // It has the fields of the type that it is made from, but not the methods.
    if underlying.last_name().is_some_and(|name| name == "error" || !is_listed(name, BUILT_IN)) {
        builder.open(members);
    }
    Expression::Type(members)
}

pub fn function(builder: &mut Builder<'_>, node: Node<'_>, outer: ScopeId) -> Expression {
    let generic = with_type_parameters(builder, node, outer);
    let scope = builder.scope(Some(generic));
    let mut signature =
        Signature { has_receiver: matches!(node.kind(), "method_declaration" | "method_elem"), ..Signature::default() };
    let mut result = None;
    for field in ["receiver", "parameters", "result"] {
        let Some(list) = node.child_by_field_name(field) else { continue };
        if list.kind() != "parameter_list" {
            result = Some(visit(builder, list, generic).instance());
            continue;
        }
        for parameter in children(list) {
            let is_variadic = parameter.kind() == "variadic_parameter_declaration";
            let value = visit_field(builder, parameter, "type", generic).instance();
            let value = if is_variadic { Expression::Unknown } else { value };
            let names = fields(parameter, "name");
            names.iter().for_each(|name| builder.bind(scope, *name, value.clone()));
            match field {
                "result" => result = result.or(Some(value)),
                "parameters" if is_variadic => signature.takes_more_positions = true,
                "parameters" if names.is_empty() => signature.parameters.push(Parameter::positional("", true)),
                "parameters" => {
                    signature
                        .parameters
                        .extend(names.iter().map(|name| Parameter::positional(builder.source(*name), true)));
                }
                _ => {}
            }
        }
    }
    // The body shares its scope with the parameters.
    node.child_by_field_name("body").into_iter().for_each(|body| visit_children(builder, body, scope));
    Expression::Function(signature.into(), result.unwrap_or_default().into())
}

/// A struct or an interface.
pub fn members(builder: &mut Builder<'_>, node: Node<'_>, scope: ScopeId) -> Expression {
    let members = builder.scope(None);
    let list = if node.kind() == "struct_type" { children(node).pop().unwrap_or(node) } else { node };
    for member in children(list) {
        let names = fields(member, "name");
        let value = match member.kind() {
            "method_elem" => function(builder, member, scope),
            "type_elem" => {
                children(member).into_iter().map(|kind| visit(builder, kind, scope)).last().unwrap_or_default()
            }
            _ => visit_field(builder, member, "type", scope),
        };
        names.iter().for_each(|name| builder.bind(members, *name, value.clone().instance()));
        if names.is_empty() {
            if let Some(name) = value.last_name() {
                builder.declare(members, name, member, value.clone().instance());
            }
            builder.inherit(members, member, value);
        }
    }
    Expression::Type(members)
}
