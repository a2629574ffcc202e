//! Python's functions, classes and annotations.

use std::sync::Arc;

use tree_sitter::Node;

use super::{Place, assign, visit, visit_field};
use crate::broken::builder::{Builder, children, is_listed, items, unquoted};
use crate::broken::module::{Expression, ScopeId};
use crate::broken::signature::{Parameter, Signature};

/// Decorators that leave alone what a function takes and what a class holds.
const TRANSPARENT: &str = "staticmethod classmethod abstractmethod override final cache lru_cache contextmanager \
                           asynccontextmanager dataclass unique runtime_checkable total_ordering";
const PROPERTIES: &str = "property cached_property setter getter deleter";
/// Bases that bring no member which a class might have declared itself.
const EMPTY_BASES: &str = "object ABC Generic Protocol";
const ENUMS: &str = "Enum IntEnum StrEnum Flag IntFlag";
const MAX_DOTTED_PARTS: usize = 16;

pub fn read(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    let mut decorators = Vec::new();
    for decorator in children(node).into_iter().filter(|child| child.kind() == "decorator") {
        visit(builder, decorator, place);
        decorators.push(builder.source(decorator));
    }
    let node = node.child_by_field_name("definition").unwrap_or(node);
    let value = match node.kind() {
        "class_definition" => class(builder, node, &decorators, place),
        _ => function(builder, node, &decorators, place),
    };
    if let Some(name) = node.child_by_field_name("name") {
        builder.bind(place.scope, name, value);
    }
}

/// `c` for `@a.b.c(d)` and for `a.c[d]`.
fn plain_name(code: &str) -> &str {
    code.split(['(', '[']).next().and_then(|path| path.rsplit(['.', '@']).next()).unwrap_or_default().trim()
}

fn any_of(decorators: &[&str], list: &str) -> bool {
    decorators.iter().any(|decorator| is_listed(plain_name(decorator), list))
}

fn is_wrapped(decorators: &[&str]) -> bool {
    decorators.iter().any(|decorator| !is_listed(plain_name(decorator), TRANSPARENT))
}

/// Declares type parameters in a scope of their own, so that the annotations can see them.
fn with_type_parameters(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Place {
    let Some(parameters) = node.child_by_field_name("type_parameters") else { return place };
    let scope = builder.scope(Some(place.visible));
    let generic = Place { scope, visible: scope, ..place };
    assign(builder, parameters, Expression::Unknown, generic);
    generic
}

fn function(builder: &mut Builder<'_>, node: Node<'_>, decorators: &[&str], place: Place) -> Expression {
    let is_method = place.is_class_body() && !any_of(decorators, "staticmethod");
    let is_on_class = any_of(decorators, "classmethod")
        || is_listed(builder.field_source(node, "name"), "__new__ __init_subclass__ __class_getitem__");
    let outer = with_type_parameters(builder, node, place);
    let scope = builder.scope(Some(outer.visible));
    let inner = Place { scope, visible: scope, is_trying: false, ..place };
    let mut signature =
        Signature { has_receiver: is_method && !is_on_class, is_wrapped: is_wrapped(decorators), ..Default::default() };

    let mut by_position = true;
    for (position, parameter) in items(node, "parameters").into_iter().enumerate() {
        let code = builder.source(parameter);
        let name = parameter.named_child(0).unwrap_or(parameter);
        visit_field(builder, parameter, "value", outer);
        let mut value =
            parameter.child_by_field_name("type").map(|kind| annotation(builder, kind, outer)).unwrap_or_default();
        if code == "/" {
            signature.parameters.iter_mut().for_each(|earlier| earlier.by_name = false);
        } else if code.starts_with('*') {
            signature.takes_more_names |= code.starts_with("**");
            signature.takes_more_positions |= code != "*" && !code.starts_with("**");
            (value, by_position) = (Expression::Unknown, false);
        } else if position == 0 && is_method {
            let class = Expression::Type(place.scope);
            value = if is_on_class { class } else { class.instance() };
        } else {
            let is_required = parameter.child_by_field_name("value").is_none();
            let name = builder.source(name).to_owned();
            signature.parameters.push(Parameter { name, is_required, by_position, by_name: true });
        }
        assign(builder, name, value, inner);
    }
    let result = node.child_by_field_name("return_type").map(|kind| annotation(builder, kind, outer));
    visit_field(builder, node, "body", inner);

    let result = result.filter(|_| !signature.is_wrapped).unwrap_or_default();
    match any_of(decorators, PROPERTIES) {
        true => Expression::Unknown,
        false => Expression::Function(signature.into(), result.into()),
    }
}

fn class(builder: &mut Builder<'_>, node: Node<'_>, decorators: &[&str], place: Place) -> Expression {
    let outer = with_type_parameters(builder, node, place);
    let scope = builder.scope(Some(outer.visible));
    let bases = items(node, "superclasses");
    let is_enum = bases.iter().any(|base| is_listed(plain_name(builder.source(*base)), ENUMS));
    let mut is_custom = is_wrapped(decorators);
    for base in bases {
        let (code, mut value) = (builder.source(base), visit(builder, base, outer));
        if base.kind() == "subscript" {
            value = visit_field(builder, base, "value", outer);
        }
        if base.kind() == "keyword_argument" {
            is_custom |= !code.ends_with("ABCMeta");
        } else if !(is_listed(plain_name(code), EMPTY_BASES) || is_enum && is_enum_base(plain_name(code))) {
            builder.inherit(scope, base, value);
        }
    }
    visit_field(builder, node, "body", Place { scope, class: Some(scope), ..outer });

    if is_enum {
        ["name", "value", "__new__"]
            .into_iter()
            .for_each(|name| builder.declare(scope, name, node, Expression::Unknown));
    }
    if is_custom || ["__getattr__", "__getattribute__", "__slots__"].iter().any(|name| builder.declares(scope, name)) {
        builder.open(scope);
    }
    if is_custom || builder.declares(scope, "__new__") {
        builder.declare(scope, "__init__", node, Expression::Unknown);
    } else if any_of(decorators, "dataclass") && !builder.declares(scope, "__init__") {
        let constructor = dataclass_constructor(builder, node, scope, decorators);
        builder.declare(scope, "__init__", node, constructor.unwrap_or_default());
    }
    builder.default_constructor(scope, node);
    Expression::Type(scope)
}

fn is_enum_base(name: &str) -> bool {
    is_listed(name, ENUMS) || is_listed(name, "str int")
}

/// `None` where the fields alone do not say what it takes.
fn dataclass_constructor(
    builder: &Builder<'_>,
    node: Node<'_>,
    class: ScopeId,
    decorators: &[&str],
) -> Option<Expression> {
    let is_adjusted = |code: &str| ["init=", "kw_only", "KW_ONLY", "alias"].iter().any(|sign| code.contains(sign));
    if !builder.module.scopes[class].bases.is_empty() || decorators.iter().any(|code| is_adjusted(code)) {
        return None;
    }
    let mut signature = Signature::default();
    for field in items(node, "body").into_iter().filter_map(|statement| statement.named_child(0)) {
        let [name, kind, value] = ["left", "type", "right"].map(|part| builder.field_source(field, part));
        if field.kind() != "assignment" || kind.is_empty() || kind.contains("ClassVar") {
            continue;
        } else if is_adjusted(builder.source(field)) {
            return None;
        }
        signature.parameters.push(Parameter { by_name: true, ..Parameter::positional(name, value.is_empty()) });
    }
    Some(Expression::Function(signature.into(), Arc::default()))
}

/// A value of the annotated type, if that is one class or else `None`.
pub fn annotation(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    visit(builder, node, place);
    let code = unquoted(builder.source(node));
    let optional = code.split_once("Optional[").filter(|(prefix, _)| !prefix.contains('['));
    let code = optional.and_then(|(_, inner)| inner.strip_suffix(']')).unwrap_or(code.trim_end_matches(" | None"));
    let mut parts = unquoted(code).split('.');
    if !parts.clone().all(|part| part.chars().all(|letter| letter.is_alphanumeric() || letter == '_')) {
        return Expression::Unknown;
    }
    let first = Expression::Name(place.scope, parts.next().unwrap_or_default().into());
    parts.take(MAX_DOTTED_PARTS).fold(first, Expression::member).instance()
}
