//! Variables, destructuring and assignments in TypeScript and JavaScript.

use tree_sitter::Node;

use super::{Place, exports, is_typed, use_member, visit, visit_field};
use crate::broken::builder::{Builder, children, is_listed};
use crate::broken::module::{Expression, FILE, ScopeId};

/// Returns the names that it declares.
pub fn variables<'tree>(builder: &mut Builder<'_>, node: Node<'tree>, place: Place) -> Vec<Node<'tree>> {
    let scope = if node.kind() == "variable_declaration" { place.function } else { place.scope };
    let mut names = Vec::new();
    for declarator in children(node) {
        let value = typed_value(builder, declarator, place);
        names
            .extend(declarator.named_child(0).map(|name| bind(builder, name, value, scope, place)).unwrap_or_default());
    }
    names
}

/// What a variable or field holds. Its annotation outranks its first value.
pub fn typed_value(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    let value = visit_field(builder, node, "value", place);
    node.child_by_field_name("type").map_or(value, |kind| visit(builder, kind, place).instance())
}

/// Declares the names of a pattern in `scope`, and returns them.
pub fn bind<'tree>(
    builder: &mut Builder<'_>,
    pattern: Node<'tree>,
    value: Expression,
    scope: ScopeId,
    place: Place,
) -> Vec<Node<'tree>> {
    builder.nested(|builder| match (pattern.kind(), &children(pattern)[..]) {
        ("identifier", _) => {
            builder.bind(scope, pattern, value);
            vec![pattern]
        }
        ("shorthand_property_identifier_pattern", _) => {
            let member = use_member(builder, value, pattern);
            builder.bind(scope, pattern, member);
            vec![pattern]
        }
        ("pair_pattern", [key, inner]) if key.kind() == "property_identifier" => {
            let member = use_member(builder, value, *key);
            bind(builder, *inner, member, scope, place)
        }
        ("pair_pattern", [other, inner]) | ("assignment_pattern" | "object_assignment_pattern", [inner, other]) => {
            visit(builder, *other, place);
            bind(builder, *inner, Expression::Unknown, scope, place)
        }
        ("object_pattern", parts) => {
            parts.iter().flat_map(|part| bind(builder, *part, value.clone(), scope, place)).collect()
        }
        ("array_pattern" | "rest_pattern", parts) => {
            parts.iter().flat_map(|part| bind(builder, *part, Expression::Unknown, scope, place)).collect()
        }
        _ => Vec::new(),
    })
}

pub fn assignment(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    let value = visit_field(builder, node, "right", place);
    let Some(target) = node.child_by_field_name("left") else { return value };
    if exports::assign(builder, target, &value) {
        return value;
    }
    let (object, name) = (builder.field_source(target, "object"), builder.field_source(target, "property"));
    match (target.kind(), place.class) {
        // TypeScript allows only what was declared, except through a cast or on a function.
        ("member_expression", Some(_)) if is_typed(builder) && object.starts_with("this") => {
            _ = visit(builder, target, place)
        }
        ("member_expression", Some(class)) if object == "this" => builder.declare(class, name, target, value.clone()),
        ("member_expression", _) => {
            visit_field(builder, target, "object", place);
            builder.module.dynamic_names.insert(name.into());
        }
        ("subscript_expression", _) => {
            mutate(builder, object, place);
            visit(builder, target, place);
        }
        ("identifier", _) => {
            builder.guarding(!is_typed(builder), |builder| visit(builder, target, place));
            builder.reassigned.insert(builder.source(target).into());
        }
        _ => {
            let unseen = builder.scope(None);
            for name in bind(builder, target, Expression::Unknown, unseen, place) {
                builder.reassigned.insert(builder.source(name).into());
            }
        }
    }
    value
}

/// Notes that `object` gains members which are not written out.
pub fn mutate(builder: &mut Builder<'_>, object: &str, place: Place) {
    let name = object.trim_end_matches(".prototype");
    if let ("this", Some(class)) = (name, place.class) {
        builder.open(class);
    } else if is_listed(name, "window global globalThis self") {
        builder.open(FILE);
    } else {
        let declared = builder.module.scopes[FILE].names.get(name);
        declared.and_then(|declared| declared.value.members()).into_iter().for_each(|members| builder.open(members));
        builder.reassigned.insert(name.into());
    }
}
