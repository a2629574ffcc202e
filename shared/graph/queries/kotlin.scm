; Imports
[(package_header) (import)] @skip
(import (qualified_identifier) @import.module "*" @import.all)
(import (qualified_identifier) @import.path (identifier) @import.alias)
(import (qualified_identifier) @import.path)

; Definitions
(class_declaration "interface" name: (_) @name) @definition.interface
[(class_declaration name: (_) @name) (object_declaration name: (_) @name)
 (type_alias type: (_) @name)] @definition.type
(function_declaration name: (_) @name) @definition.function
(secondary_constructor "constructor" @name @identifier) @definition.method
[(class_parameter ["val" "var"] (identifier) @name) (enum_entry (identifier) @name)] @definition.field
(property_declaration [(variable_declaration) (multi_variable_declaration)] @name) @definition.variable
(class_declaration (delegation_specifiers (_) @supertype))
(object_declaration (delegation_specifiers (_) @supertype))
(class_body) @namespace
[(line_comment) (block_comment)] @attached

; Locals
[(function_declaration) (secondary_constructor) (anonymous_function) (lambda_literal) (block) (for_statement)
 (catch_block) (when_expression) (setter)] @scope
[(parameter . (identifier) @local) (class_parameter (identifier) @local . ":") (catch_block (identifier) @local)
 (setter (identifier) @local)]
[(variable_declaration (identifier) @head) (multi_variable_declaration (_) @head)] @local
(type_parameter (identifier) @skip)

; References
(identifier) @identifier
(this_expression) @self
(navigation_expression . (_) @qualifier (identifier) @head .)
[(user_type (identifier) @head .) (user_type (identifier) @head . (type_arguments))] @type
[(delegation_specifier . (_) @head) (constructor_invocation . (_) @head) (explicit_delegation . (_) @head)]
(call_expression . (_) @call)
(callable_reference (identifier) @member.call .)
(assignment left: (_) @write)
(value_argument . (identifier) @member.write . "=")
