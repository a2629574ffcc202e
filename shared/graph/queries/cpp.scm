; Comes before c.scm.

; Definitions
[(class_specifier name: (_) @name body: (_)) (alias_declaration name: (_) @name)] @definition.type
(concept_definition name: (_) @name) @definition.interface
(namespace_definition name: (namespace_identifier) @name) @definition.module
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @supertype)
(field_declaration
  declarator: [(function_declarator declarator: (operator_name))
               (reference_declarator (function_declarator))] @name) @definition.method
(declaration
  declarator: [(function_declarator declarator: [(destructor_name) (operator_name)])
               (reference_declarator (function_declarator))] @name) @definition.function
[(reference_declarator (_) @head) (structured_binding_declarator (_) @head)]
(destructor_name (_) @skip) @identifier
(operator_name) @identifier
(template_declaration) @wrapper

; Locals
[(lambda_expression) (for_range_loop) (catch_clause)] @scope
[(optional_parameter_declaration declarator: (_) @local) (for_range_loop declarator: (_) @local)]
(type_parameter_declaration) @skip

; References
(namespace_identifier) @identifier
(this) @self
(qualified_identifier name: (_) @head)
(qualified_identifier scope: [(namespace_identifier) @qualifier (template_type name: (_) @qualifier)] name: (_) @head)
[(template_type name: (_) @head) (template_function name: (_) @head) (template_method name: (_) @head)]
(new_expression type: (_) @call)
(field_initializer . (field_identifier) @member.write)
