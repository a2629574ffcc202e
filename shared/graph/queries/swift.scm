; Imports
(import_declaration (identifier) @import.module) @skip

; Definitions
(class_declaration (user_type) @owner) @extension
[(class_declaration (type_identifier) @name) (typealias_declaration (type_identifier) @name)
 (associatedtype_declaration (type_identifier) @name)] @definition.type
(protocol_declaration (type_identifier) @name) @definition.interface
[(function_declaration "func" . (simple_identifier) @name)
 (protocol_function_declaration "func" . (simple_identifier) @name)] @definition.function
(init_declaration "init" @name @identifier) @definition.method
[(enum_entry name: (simple_identifier) @name) (protocol_property_declaration (pattern) @name)] @definition.field
(property_declaration (pattern) @name) @definition.variable
(inheritance_specifier (user_type) @supertype)
[(class_body) (enum_class_body)] @namespace
[(comment) (multiline_comment)] @attached

; Locals
[(function_declaration) (protocol_function_declaration) (init_declaration) (subscript_declaration) (lambda_literal)
 (computed_property) (if_statement) (for_statement) (while_statement) (switch_entry) (catch_block)] @scope
[(parameter (simple_identifier) @local) (lambda_parameter (simple_identifier) @local)
 (for_statement item: (_) @local) (catch_block error: (_) @local)
 (switch_pattern (pattern bound_identifier: (_) @local)) (pattern (pattern bound_identifier: (_) @local))
 (if_statement bound_identifier: (_) @local) (guard_statement bound_identifier: (_) @local)
 (while_statement bound_identifier: (_) @local)]
(pattern [(simple_identifier) (pattern)] @head)
(type_parameter (type_identifier) @skip)

; References
(simple_identifier) @identifier
(type_identifier) @identifier @type
(self_expression) @self
(navigation_expression . (_) @qualifier (navigation_suffix (simple_identifier) @head))
[(user_type (type_identifier) @head .) (user_type (type_identifier) @head . (type_arguments))
 (directly_assignable_expression (_) @head)]
[(call_expression . (_) @call (call_suffix [(value_arguments "(") (lambda_literal)]))
 (constructor_expression (user_type) @call)]
(assignment target: (_) @write)
(value_argument_label (simple_identifier) @member.write)
