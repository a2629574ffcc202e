//! Reads TypeScript and JavaScript. Types and values share one namespace here, so a name with both is not followed.

mod definitions;
mod exports;
mod globals;
mod locate;
mod patterns;

use std::collections::HashSet;

use tree_sitter::Node;

pub use self::globals::{is_built_in, may_add_globals};
pub use self::locate::Projects;
use super::builder::{Builder, children, has_child, is_listed, items, unquoted};
use super::dialect::Dialect;
use super::module::{EXPORTS, Expression, FILE, Need, ScopeId};
use super::signature::Arguments;

#[derive(Clone, Copy)]
struct Place {
    scope: ScopeId,
    /// Where a `var` goes.
    function: ScopeId,
    /// The class that `this` belongs to.
    class: Option<ScopeId>,
    /// An import that fails here is caught.
    is_trying: bool,
}

pub fn read(builder: &mut Builder<'_>, root: Node<'_>) {
    visit(builder, root, Place { scope: FILE, function: FILE, class: None, is_trying: false });
    let is_module = has_child(root, "import_statement") || has_child(root, "export_statement");
    if !is_module && !builder.text.contains("require(") && !builder.text.contains("exports") {
        // A plain script shares its names with all others.
        builder.open(FILE);
        let names = builder.module.scopes[FILE].names.keys().cloned();
        builder.module.dynamic_names.extend(names);
    }
    if !is_module && !builder.declares(EXPORTS, "default") {
        builder.declare(EXPORTS, "default", root, Expression::Unknown);
    }
    // A declaration file exports what it does not mark, too.
    if builder.module.path.contains(".d.") {
        builder.open(EXPORTS);
    }

    let is_excuse = |line: &str| ["@ts-expect-error", "@ts-ignore"].iter().any(|sign| line.contains(sign));
    let excused: HashSet<u32> =
        (2..).zip(builder.text.lines()).filter(|(_, line)| is_excuse(line)).map(|(next, _)| next).collect();
    builder.module.uses.retain(|usage| !excused.contains(&usage.line));
    if builder.text.contains("@ts-nocheck") {
        builder.module.dialect = Dialect::JavaScript;
    }
}

fn is_typed(builder: &Builder<'_>) -> bool {
    builder.module.dialect == Dialect::TypeScript
}

fn use_member(builder: &mut Builder<'_>, object: Expression, name: Node<'_>) -> Expression {
    let need = if is_typed(builder) { Need::Dynamic } else { Need::Lenient };
    builder.use_of(name, object.member(unquoted(builder.source(name))), need)
}

fn visit(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    builder.nested(|builder| match node.kind() {
        "identifier" | "type_identifier" | "shorthand_property_identifier" => {
            if builder.source(node) == "exports" {
                builder.open(EXPORTS);
            }
            builder.use_of(node, Expression::Name(place.scope, builder.source(node).into()), Need::Dynamic)
        }
        "this" => place.class.map(|class| Expression::Type(class).instance()).unwrap_or_default(),
        "super" => match place.class.map(|class| &builder.module.scopes[class].bases[..]) {
            Some([base]) => base.value.clone().call(),
            _ => Expression::Unknown,
        },
        "member_expression" | "nested_type_identifier" | "nested_identifier" => {
            let parts = children(node);
            let [object, .., name] = parts[..] else { return Expression::Unknown };
            if builder.source(node) == "module.exports" {
                builder.open(EXPORTS);
            }
            let object = visit(builder, object, place);
            use_member(builder, object, name)
        }
        "call_expression" | "new_expression" => call(builder, node, place),
        "parenthesized_expression"
        | "non_null_expression"
        | "await_expression"
        | "satisfies_expression"
        | "type_annotation"
        | "parenthesized_type"
        | "generic_type" => visit_children(builder, node, place).into_iter().next().unwrap_or_default(),
        "as_expression" => match &visit_children(builder, node, place)[..] {
            [constant] => constant.clone(),
            [_, kind] => kind.clone().instance(),
            _ => Expression::Unknown,
        },
        "union_type" => {
            let kinds = children(node).into_iter().filter(|kind| !is_listed(builder.source(*kind), "undefined null"));
            let kinds: Vec<_> = kinds.collect();
            let values: Vec<_> = kinds.into_iter().map(|kind| visit(builder, kind, place)).collect();
            if let [only] = &values[..] { only.clone() } else { Expression::Unknown }
        }
        "assignment_expression" | "augmented_assignment_expression" => patterns::assignment(builder, node, place),
        _ => definitions::read(builder, node, place).unwrap_or_else(|| {
            statement(builder, node, place);
            Expression::Unknown
        }),
    })
}

fn visit_field(builder: &mut Builder<'_>, node: Node<'_>, field: &str, place: Place) -> Expression {
    node.child_by_field_name(field).map(|child| visit(builder, child, place)).unwrap_or_default()
}

fn visit_children(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Vec<Expression> {
    children(node).into_iter().map(|child| visit(builder, child, place)).collect()
}

fn statement(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    match node.kind() {
        "import_statement" => exports::import(builder, node, place),
        "export_statement" => exports::export(builder, node, place),
        "lexical_declaration" | "variable_declaration" => _ = patterns::variables(builder, node, place),
        "statement_block" | "for_statement" | "for_in_statement" | "catch_clause" | "switch_body" => {
            let inner = Place { scope: builder.scope(Some(place.scope)), ..place };
            let is_hoisted = builder.field_source(node, "kind") == "var";
            for pattern in ["left", "parameter"].into_iter().filter_map(|field| node.child_by_field_name(field)) {
                let scope = if is_hoisted { place.function } else { inner.scope };
                patterns::bind(builder, pattern, Expression::Unknown, scope, inner);
            }
            visit_children(builder, node, inner);
        }
        "try_statement" => _ = visit_children(builder, node, Place { is_trying: true, ..place }),
        // These introduce a name for the rest of a type, or as a label.
        "infer_type" | "mapped_type_clause" | "index_signature" | "import_alias" | "required_parameter"
        | "optional_parameter" => {
            node.named_child(0).into_iter().for_each(|name| builder.bind(place.scope, name, Expression::Unknown));
            visit_children(builder, node, place);
        }
        "ambient_declaration" => {
            // It may add to the globals, or to any module's types.
            let words = builder.source(node).split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter));
            builder.module.dynamic_names.extend(words.map(Into::into));
            visit_children(builder, node, place);
        }
        "jsx_closing_element" | "jsx_namespace_name" => {}
        "jsx_opening_element" | "jsx_self_closing_element" => {
            let is_tag = builder.field_source(node, "name").starts_with(char::is_lowercase);
            children(node).into_iter().skip(usize::from(is_tag)).for_each(|child| _ = visit(builder, child, place));
        }
        "if_statement" | "ternary_expression" | "binary_expression" | "unary_expression" => {
            condition(builder, node, place)
        }
        _ => _ = visit_children(builder, node, place),
    }
}

/// Notes the names whose existence the code tests, and the variables whose type it narrows.
fn condition(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    let first = visit_children(builder, node, place).into_iter().next().unwrap_or_default();
    let operator = builder.field_source(node, "operator");
    let tested = match (operator, &first) {
        ("in", _) => Some(unquoted(builder.field_source(node, "left"))),
        ("typeof", _) => first.last_name(),
        ("" | "&&" | "||" | "??" | "!", Expression::Member(_, name)) if !is_typed(builder) => Some(&**name),
        ("instanceof", Expression::Name(_, name)) => {
            builder.reassigned.insert(name.clone());
            None
        }
        _ => None,
    };
    builder.module.dynamic_names.extend(tested.map(Into::into));
}

fn call(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    let Some(callee) = node.named_child(0) else { return Expression::Unknown };
    let (code, given) = (builder.source(callee), items(node, "arguments"));
    let first = given.first().map_or("", |argument| builder.source(*argument));
    if let ("require" | "import", [only]) = (code, &given[..])
        && only.kind() == "string"
    {
        let import = Expression::Import(unquoted(first).into());
        builder.guarding(place.is_trying, |builder| builder.use_of(node, import.clone(), Need::Static));
        return if code == "require" { Expression::Required(import.into()) } else { import };
    }
    if is_listed(code, "Object.assign Object.defineProperty Object.defineProperties Object.setPrototypeOf") {
        patterns::mutate(builder, first, place);
    }

    let is_optional = !is_typed(builder) && (has_child(node, "optional_chain") || has_child(node, "?."));
    let mut target = builder.guarding(is_optional, |builder| visit(builder, callee, place));
    if code == "super" {
        target = target.member("constructor");
    }
    visit_field(builder, node, "type_arguments", place);
    visit_field(builder, node, "arguments", place);
    let is_template = node.child_by_field_name("arguments").is_some_and(|list| list.kind() != "arguments");
    let positions = given.iter().filter(|argument| !is_template && argument.kind() != "spread_element").count();
    let arguments = Arguments { positions, names: Vec::new(), has_spread: is_template || positions < given.len() };
    builder.guarding(is_optional, |builder| builder.call(callee, target, Need::Dynamic, arguments))
}
