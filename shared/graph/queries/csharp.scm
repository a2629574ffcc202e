; Imports
(using_directive) @skip
(using_directive name: (_) @import.alias (_) @import.path .)
(using_directive !name (_) @import.module @import.all .)

; Definitions
[(namespace_declaration name: (_) @skip) (file_scoped_namespace_declaration name: (_) @skip)]
[(class_declaration name: (_) @name) (struct_declaration name: (_) @name) (record_declaration name: (_) @name)
 (enum_declaration name: (_) @name) (delegate_declaration name: (_) @name)] @definition.type
(interface_declaration name: (_) @name) @definition.interface
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)] @definition.method
(local_function_statement name: (_) @name) @definition.function
[(property_declaration name: (_) @name) (event_declaration name: (_) @name) (enum_member_declaration name: (_) @name)
 (field_declaration (variable_declaration (variable_declarator name: (_) @name)))
 (event_field_declaration (variable_declaration (variable_declarator name: (_) @name)))] @definition.field
(record_declaration (parameter_list (parameter name: (_) @name) @definition.field))
(base_list (_) @supertype @type)
[(comment) (documentation_comment)] @attached

; Locals
[(method_declaration) (constructor_declaration) (local_function_statement) (lambda_expression) (block) (for_statement)
 (foreach_statement) (catch_clause) (using_statement) (query_expression)] @scope
[(variable_declarator name: (_) @local) (parameter name: (_) @local) (parameter_list name: (_) @local)
 (foreach_statement left: (_) @local) (catch_declaration name: (_) @local) (declaration_expression name: (_) @local)
 (declaration_pattern name: (_) @local) (from_clause name: (_) @local) (let_clause name: (_) @local)]
(implicit_parameter) @identifier @local
(type_parameter) @skip

; References
(identifier) @identifier
"this" @self
[(member_access_expression expression: [(_) "this" "base"] @qualifier name: (_) @head)
 (qualified_name qualifier: (_) @qualifier name: (_) @head)
 (member_binding_expression name: (_) @head) @qualifier]
[(generic_name (identifier) @head) (nullable_type type: (_) @head) (array_type type: (_) @head)
 (primary_constructor_base_type type: (_) @head)]
[(invocation_expression function: (_) @call) (object_creation_expression type: (_) @call)]
[(variable_declaration type: (_) @type) (parameter type: (_) @type) (method_declaration returns: (_) @type)
 (property_declaration type: (_) @type) (cast_expression type: (_) @type) (typeof_expression type: (_) @type)
 (catch_declaration type: (_) @type) (declaration_pattern type: (_) @type) (foreach_statement type: (_) @type)
 (as_expression right: (_) @type) (type_argument_list (_) @type) (attribute name: (_) @type)]
(initializer_expression (assignment_expression left: (identifier) @member.write))
(assignment_expression left: (_) @write)
(argument name: (_) @member.write)
