; Imports
[(package_identifier) (import_declaration)] @skip
(import_declaration (identifier) @import.prefix . ".")
[(import_declaration (identifier) @import.path .) (namespace_selectors (identifier) @import.path)
 (arrow_renamed_identifier name: (_) @import.path alias: (_) @import.alias)
 (as_renamed_identifier name: (_) @import.path alias: (_) @import.alias)]
(namespace_wildcard) @import.module @import.all

; Definitions
[(class_definition name: (_) @name) (object_definition name: (_) @name) (enum_definition name: (_) @name)
 (type_definition name: (_) @name)] @definition.type
(trait_definition name: (_) @name) @definition.interface
(package_object name: (_) @name) @definition.module
[(function_definition name: (_) @name) (function_declaration name: (_) @name)] @definition.function
[(class_parameter name: (_) @name) (simple_enum_case name: (_) @name) (full_enum_case name: (_) @name)] @definition.field
[(val_definition pattern: (_) @name) (var_definition pattern: (_) @name) (val_declaration name: (_) @name)
 (var_declaration name: (_) @name) (given_definition name: (_) @name)] @definition.variable
(extends_clause type: (_) @supertype)
(template_body) @namespace
[(comment) (block_comment)] @attached

; Locals
[(function_definition) (function_declaration) (lambda_expression) (block) (indented_block) (case_clause)
 (for_expression)] @scope
[(parameter name: (_) @local) (binding name: (_) @local) (lambda_expression parameters: (identifier) @local)
 (case_clause pattern: (_) @pattern) (enumerator . (_) @pattern)]
[(tuple_pattern (_) @head) (identifiers (_) @head) (case_class_pattern pattern: (_) @head)
 (typed_pattern pattern: (_) @head) (capture_pattern (_) @head) (alternative_pattern (_) @head)]
[(type_parameters name: (_) @skip) (interpolated_string_expression interpolator: (_) @skip)]

; References
[(identifier) (operator_identifier)] @identifier
(type_identifier) @identifier @type
((identifier) @word @self (#any-of? @word "this"))
[(field_expression value: (_) @qualifier field: (_) @head) (stable_type_identifier . (_) @qualifier (_) @head .)
 (stable_identifier . (_) @qualifier (_) @head .)]
[(generic_type type: (_) @head) (generic_function function: (_) @head) (compound_type (_) @head)]
[(call_expression function: (_) @call) (instance_expression . (_) @call)]
(infix_expression operator: [(identifier) @member.call (operator_identifier) @skip])
(arguments (assignment_expression left: (identifier) @member.write))
(assignment_expression left: (_) @write)
