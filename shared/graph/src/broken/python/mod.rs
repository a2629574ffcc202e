//! Reads Python. Order is ignored, so a name that a scope binds twice is not followed.

mod definitions;
mod imports;

use tree_sitter::Node;

pub use self::imports::locate;
use super::builder::{Builder, children, is_listed, items, unquoted};
use super::module::{Expression, FILE, Need, ScopeId};
use super::signature::Arguments;

const BUILT_IN: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod \
    compile complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset \
    getattr globals hasattr hash help hex id input int isinstance issubclass iter len license list locals map max \
    memoryview min next object oct open ord pow print property quit range repr reversed round set setattr slice sorted \
    staticmethod str sum super tuple type vars zip _ Ellipsis NotImplemented BaseException BaseExceptionGroup Exception \
    ExceptionGroup GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit";
/// Each of these is built in with `Error` after it.
const BUILT_IN_ERRORS: &str = "Arithmetic Assertion Attribute BlockingIO BrokenPipe Buffer ChildProcess Connection \
    ConnectionAborted ConnectionRefused ConnectionReset EOF Environment FileExists FileNotFound FloatingPoint IO Import \
    Indentation Index Interrupted IsADirectory Key Lookup Memory ModuleNotFound Name NotADirectory NotImplemented OS \
    Overflow Permission ProcessLookup Recursion Reference Runtime Syntax System Tab Timeout Type UnboundLocal Unicode \
    UnicodeDecode UnicodeEncode UnicodeTranslate Value Windows ZeroDivision";
/// Code that names one of these expects a name to be missing, or a call not to fit.
const EXPECTED_FAILURES: [&str; 5] = ["ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "TypeError"];

pub fn is_built_in(name: &str, is_member: bool) -> bool {
    let is_error = name.strip_suffix("Error").is_some_and(|kind| is_listed(kind, BUILT_IN_ERRORS));
    name.starts_with("__") && name.ends_with("__")
        || !is_member && (is_listed(name, BUILT_IN) || is_error || name.ends_with("Warning"))
}

#[derive(Clone, Copy)]
struct Place {
    scope: ScopeId,
    /// What a function that is defined here can see: the same, unless this is the body of a class.
    visible: ScopeId,
    class: Option<ScopeId>,
    /// An import that fails here is caught.
    is_trying: bool,
}

impl Place {
    fn is_class_body(self) -> bool {
        self.class == Some(self.scope)
    }
}

pub fn read(builder: &mut Builder<'_>, root: Node<'_>) {
    visit(builder, root, Place { scope: FILE, visible: FILE, class: None, is_trying: false });
    if builder.declares(FILE, "__getattr__") || builder.text.contains("modules[__name__]") {
        builder.open(FILE);
    }
}

fn visit(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    builder.nested(|builder| match node.kind() {
        "identifier" => builder.use_of(node, Expression::Name(place.scope, builder.source(node).into()), Need::Dynamic),
        "attribute" | "member_type" => attribute(builder, node, place),
        "call" => call(builder, node, place),
        "parenthesized_expression" | "type" | "await" => {
            children(node).into_iter().map(|child| visit(builder, child, place)).last().unwrap_or_default()
        }
        "keyword_argument" => visit_field(builder, node, "value", place),
        _ => {
            statement(builder, node, place);
            Expression::Unknown
        }
    })
}

fn visit_field(builder: &mut Builder<'_>, node: Node<'_>, field: &str, place: Place) -> Expression {
    node.child_by_field_name(field).map(|child| visit(builder, child, place)).unwrap_or_default()
}

fn visit_children(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    children(node).into_iter().for_each(|child| _ = visit(builder, child, place));
}

fn statement(builder: &mut Builder<'_>, node: Node<'_>, place: Place) {
    let names_any = |code: &str, signs: &[&str]| signs.iter().any(|sign| code.contains(sign));
    match node.kind() {
        "import_statement" | "import_from_statement" => {
            builder.guarding(place.is_trying, |builder| imports::read(builder, node, place.scope));
        }
        "future_import_statement" => {}
        "function_definition" | "class_definition" | "decorated_definition" | "lambda" => {
            definitions::read(builder, node, place);
        }
        "assignment" => {
            let assigned = visit_field(builder, node, "right", place);
            let annotated = node.child_by_field_name("type").map(|kind| definitions::annotation(builder, kind, place));
            // A function that is assigned in a class's body turns into a method.
            let is_alias = place.is_class_body() && assigned.last_name().is_some();
            let value = annotated.unwrap_or(if is_alias { Expression::Unknown } else { assigned });
            node.child_by_field_name("left").into_iter().for_each(|left| assign(builder, left, value.clone(), place));
        }
        "for_statement" | "for_in_clause" | "named_expression" | "type_alias_statement" => {
            for (position, child) in children(node).into_iter().enumerate() {
                match position {
                    0 => assign(builder, child, Expression::Unknown, place),
                    _ => _ = visit(builder, child, place),
                }
            }
        }
        "as_pattern" => {
            let [value, target] = children(node)[..] else { return };
            let entered = visit(builder, value, place).member("__enter__").call();
            let target = children(target).pop().unwrap_or(target);
            assign(builder, target, entered, place);
        }
        "case_pattern" => assign(builder, node, Expression::Unknown, place),
        "global_statement" | "nonlocal_statement" => {
            for name in children(node) {
                builder.bind(FILE, name, Expression::Unknown);
                builder.reassigned.insert(builder.source(name).into());
            }
        }
        "try_statement" => {
            let parts = children(node);
            let caught = parts.iter().filter(|part| part.kind() == "except_clause");
            let caught: Vec<&str> = caught.map(|handler| builder.field_source(*handler, "value")).collect();
            let is_expected = caught.iter().any(|kinds| names_any(kinds, &EXPECTED_FAILURES));
            // A handler of everything around a function's real work is not there for its imports.
            let is_for_imports =
                place.scope == FILE || items(node, "body").iter().all(|it| it.kind().starts_with("import_"));
            let trying = Place { is_trying: !caught.is_empty() && is_for_imports || place.is_trying, ..place };
            builder.guarding(is_expected, |builder| parts.iter().for_each(|part| _ = visit(builder, *part, trying)));
        }
        "with_statement" => {
            let head = node.named_child(0).map_or("", |clause| builder.source(clause));
            let is_expected = names_any(head, &EXPECTED_FAILURES) || names_any(head, &["(Exception", "create=True"]);
            builder.guarding(is_expected, |builder| visit_children(builder, node, place));
        }
        "if_statement" => {
            let signs = ["version_info", "PY2", "PY3"];
            let is_for_some = names_any(builder.field_source(node, "condition"), &signs);
            builder.guarding(is_for_some, |builder| visit_children(builder, node, place));
        }
        _ => visit_children(builder, node, place),
    }
}

fn assign(builder: &mut Builder<'_>, target: Node<'_>, value: Expression, place: Place) {
    builder.nested(|builder| match target.kind() {
        "identifier" => builder.bind(place.scope, target, value),
        "attribute" => {
            visit_field(builder, target, "object", place);
            let name = builder.field_source(target, "attribute");
            match place.class.filter(|_| is_listed(builder.field_source(target, "object"), "self cls")) {
                Some(class) => builder.declare(class, name, target, value),
                None => _ = builder.module.dynamic_names.insert(name.into()),
            }
        }
        "subscript" => visit_children(builder, target, place),
        _ => children(target).into_iter().for_each(|part| assign(builder, part, Expression::Unknown, place)),
    });
}

fn attribute(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    let [object, name] = children(node)[..] else { return Expression::Unknown };
    if let ("self", "__dict__", Some(class)) = (builder.source(object), builder.source(name), place.class) {
        builder.open(class);
    }
    let member = visit(builder, object, place).member(builder.source(name));
    builder.use_of(name, member, Need::Dynamic)
}

fn call(builder: &mut Builder<'_>, node: Node<'_>, place: Place) -> Expression {
    let Some(callee) = node.child_by_field_name("function") else { return Expression::Unknown };
    let target = visit(builder, callee, place);
    visit_field(builder, node, "arguments", place);
    let given = items(node, "arguments");
    let [first, second] = [0, 1].map(|position| given.get(position).map_or("", |argument| builder.source(*argument)));
    match (target.last_name().unwrap_or_default(), place.class) {
        ("super", Some(class)) => {
            return match &builder.module.scopes[class].bases[..] {
                [only] if given.is_empty() => only.value.clone().call(),
                _ => Expression::Unknown,
            };
        }
        ("setattr" | "__setattr__", class) if !second.starts_with(['"', '\'']) => {
            class.into_iter().for_each(|class| builder.open(class));
            builder.reassigned.insert(first.into());
        }
        ("setattr" | "__setattr__" | "hasattr", _) => _ = builder.module.dynamic_names.insert(unquoted(second).into()),
        ("globals" | "exec", _) if callee.kind() == "identifier" => builder.open(FILE),
        ("locals" | "vars", _) if place.scope == FILE && given.is_empty() => builder.open(FILE),
        ("isinstance", _) => _ = builder.reassigned.insert(first.into()),
        _ => {}
    }

    let mut arguments = Arguments::default();
    if node.child_by_field_name("arguments").is_some_and(|list| list.kind() == "generator_expression") {
        arguments.positions = 1;
    } else {
        for argument in given {
            match argument.kind() {
                "keyword_argument" => arguments.names.push(builder.field_source(argument, "name").to_owned()),
                // The grammar takes the star of `*a.b()` for a part of the operand.
                _ if builder.source(argument).starts_with('*') => arguments.has_spread = true,
                _ => arguments.positions += 1,
            }
        }
    }
    builder.call(callee, target, Need::Dynamic, arguments)
}
