; Imports
(preproc_include path: [(string_literal) (system_lib_string)] @import.module)

; Definitions. A prototype counts as one, since that is what a header offers.
(compound_statement (declaration declarator: (_) @local))
[(function_definition declarator: (_) @name) (preproc_function_def name: (_) @name)
 (declaration
   declarator: [(function_declarator declarator: (identifier))
                (pointer_declarator declarator: (function_declarator))] @name)] @definition.function
[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))
 (enum_specifier name: (_) @name body: (_)) (type_definition declarator: (_) @name)] @definition.type
[(preproc_def name: (_) @name) (enumerator name: (_) @name)] @definition.constant
(field_declaration
  declarator: [(function_declarator declarator: (field_identifier))
               (pointer_declarator declarator: (function_declarator))] @name) @definition.method
[(function_declarator declarator: (_) @head) (pointer_declarator declarator: (_) @head)
 (array_declarator declarator: (_) @head) (init_declarator declarator: (_) @head) (parenthesized_declarator (_) @head)]
(comment) @attached

; Locals
[(function_definition) (compound_statement) (for_statement)] @scope
(parameter_declaration declarator: (_) @local)
(preproc_params) @skip

; References
[(identifier) (field_identifier)] @identifier
(type_identifier) @identifier @type
(field_expression argument: (_) @qualifier field: (_) @head)
(call_expression function: (_) @call)
[(assignment_expression left: (_) @write) (update_expression argument: (_) @write)]
(field_designator (_) @member.write)

; What is declared, and is none of the above.
(field_declaration declarator: (_) @name) @definition.field
(declaration declarator: (_) @name) @definition.variable
