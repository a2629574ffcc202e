//! Imports and exports, of ES modules and of CommonJS.

use tree_sitter::Node;

use super::{Place, patterns, visit, visit_children};
use crate::broken::builder::{Builder, children, has_child, is_listed, unquoted};
use crate::broken::module::{EXPORTS, Expression, FILE, Need};

fn source(builder: &mut Builder<'_>, node: Node<'_>) -> Option<Expression> {
    let source = node.child_by_field_name("source")?;
    Some(builder.use_of(source, Expression::Import(unquoted(builder.source(source)).into()), Need::Static))
}

/// The name that a specifier takes, and the name that it gives.
fn specifier<'a>(builder: &Builder<'a>, node: Node<'_>) -> (&'a str, &'a str) {
    let [name, alias] = ["name", "alias"].map(|field| unquoted(builder.field_source(node, field)));
    (name, if alias.is_empty() { name } else { alias })
}

pub fn import(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    let module = source(builder, node).unwrap_or_default();
    for part in children(node).into_iter().filter(|clause| clause.kind().ends_with("_clause")).flat_map(children) {
        match part.kind() {
            "identifier" => {
                let value = builder.use_of(part, module.clone().member("default"), Need::Static);
                builder.bind(place.scope, part, value);
            }
            "namespace_import" => {
                children(part).into_iter().for_each(|name| builder.bind(place.scope, name, module.clone()))
            }
            "named_imports" => {
                for item in children(part) {
                    let (name, local) = specifier(builder, item);
                    let value = builder.use_of(item, module.clone().member(name), Need::Static);
                    builder.declare(place.scope, local, item, value);
                }
            }
            _ => {}
        }
    }
}

pub fn export(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    // What a namespace exports is not the file's.
    let exports = if place.scope == FILE { EXPORTS } else { builder.scope(None) };
    let local = |name: &str| Expression::Name(place.scope, name.into());
    let module = source(builder, node);
    let parts = children(node);
    let part = |kind: &str| parts.iter().copied().find(|part| part.kind() == kind);

    if let Some(clause) = part("export_clause") {
        for item in children(clause) {
            let (name, public) = specifier(builder, item);
            let value = module.clone().map_or_else(|| local(name), |module| module.member(name));
            let value = builder.use_of(item, value, Need::Static);
            builder.declare(exports, public, item, value);
        }
    } else if let Some(module) = module {
        match part("namespace_export") {
            Some(name) => {
                builder.declare(exports, builder.source(name).rsplit(' ').next().unwrap_or_default(), name, module)
            }
            None => builder.inherit(exports, node, module),
        }
    } else if let Some(declaration) = node.child_by_field_name("declaration") {
        let is_ambient = declaration.kind() == "ambient_declaration";
        let declaration = declaration.named_child(0).filter(|_| is_ambient).unwrap_or(declaration);
        let names = if is_listed(declaration.kind(), "lexical_declaration variable_declaration") {
            patterns::variables(builder, declaration, place)
        } else {
            visit_children(builder, node, place);
            declaration.child_by_field_name("name").or(declaration.named_child(0)).into_iter().collect()
        };
        for name in names {
            let public = if has_child(node, "default") { "default" } else { builder.source(name) };
            builder.declare(exports, public, name, local(builder.source(name)));
        }
    } else if let Some(value) = parts.last() {
        let value = visit(builder, *value, place);
        builder.declare(exports, "default", node, value);
        if has_child(node, "=") {
            builder.open(exports);
        }
    }
}

/// Whether `target` is `module.exports` or one of its members.
pub fn assign(builder: &mut Builder<'_>, target: Node<'_>, value: &Expression) -> bool {
    if builder.source(target) == "module.exports" {
        builder.module.replaces_exports = true;
        builder.declare(EXPORTS, "default", target, value.clone());
        builder.inherit(EXPORTS, target, value.clone());
        return true;
    }
    let is_export = target.kind() == "member_expression"
        && is_listed(builder.field_source(target, "object"), "exports module.exports");
    if is_export {
        builder.declare(EXPORTS, builder.field_source(target, "property"), target, value.clone());
    }
    is_export
}
