; Imports
[(package_clause) (import_declaration)] @skip
(import_spec name: (dot) @import.all path: (_) @import.module)
(import_spec name: [(package_identifier) (blank_identifier)] @import.alias path: (_) @import.module)
(import_spec path: (_) @import.module)

; Definitions
(function_declaration name: (_) @name) @definition.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @definition.method
(method_elem name: (_) @name) @definition.method
(type_spec name: (_) @name type: (interface_type)) @definition.interface
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @definition.type
(type_spec type: (struct_type (field_declaration_list (field_declaration type: (_) @supertype !name))))
(type_spec type: (interface_type (type_elem . (_) @supertype .)))
(field_declaration name: (_) @name) @definition.field
[(const_spec name: (identifier) @name) (var_spec name: (identifier) @name)] @definition.variable
[(type_declaration) (const_declaration) (var_declaration)] @wrapper
(comment) @attached

; Locals
[(function_declaration) (method_declaration) (func_literal) (function_type) (method_elem) (block) (if_statement)
 (for_statement) (expression_switch_statement) (type_switch_statement) (expression_case) (type_case)
 (communication_case) (default_case)] @scope
[(parameter_declaration name: (_) @local) (variadic_parameter_declaration name: (_) @local)
 (type_parameter_declaration name: (_) @local)
 (short_var_declaration left: (_) @local right: (_) @value)
 (range_clause left: (_) @local right: (_) @value)
 (receive_statement left: (_) @local right: (_) @value)
 (type_switch_statement alias: (_) @local value: (_) @value)]
(expression_list (_) @head)

; References
[(identifier) (field_identifier) (package_identifier)] @identifier
(type_identifier) @identifier @type
(selector_expression operand: (_) @qualifier field: (_) @head)
(qualified_type package: (_) @qualifier name: (_) @head)
[(pointer_type (_) @head) (generic_type type: (_) @head)]
(call_expression function: (_) @call)
; The grammar cannot tell `f[T](x)` from a conversion, or `f[T]()` from a call of an element.
(type_conversion_expression type: (generic_type) @call)
(call_expression function: (index_expression operand: (_) @call))
[(assignment_statement left: (_) @write) (inc_statement (_) @write) (dec_statement (_) @write)]
(keyed_element key: (literal_element (identifier) @member.write))
