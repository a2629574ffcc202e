; Imports
[(package_declaration) (import_declaration) (module_declaration)] @skip
(import_declaration (scoped_identifier) @import.module (asterisk) @import.all)
(import_declaration (scoped_identifier) @import.path)

; Definitions
[(class_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name)] @definition.type
[(interface_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @definition.interface
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)
 (compact_constructor_declaration name: (_) @name)
 (annotation_type_element_declaration name: (_) @name)] @definition.method
[(field_declaration declarator: (variable_declarator name: (_) @name))
 (constant_declaration declarator: (variable_declarator name: (_) @name))
 (enum_constant name: (_) @name)] @definition.field
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @name) @definition.field))
[(superclass (_) @supertype) (super_interfaces (type_list (_) @supertype))
 (extends_interfaces (type_list (_) @supertype))]
[(line_comment) (block_comment)] @attached

; Locals
[(method_declaration) (constructor_declaration) (lambda_expression) (block) (for_statement) (enhanced_for_statement)
 (catch_clause) (try_with_resources_statement)] @scope
[(variable_declarator name: (_) @local) (formal_parameter name: (_) @local) (catch_formal_parameter name: (_) @local)
 (enhanced_for_statement name: (_) @local) (resource name: (_) @local) (instanceof_expression name: (_) @local)
 (lambda_expression parameters: (identifier) @local) (inferred_parameters (_) @local)
 (type_pattern (identifier) @local) (record_pattern_component (identifier) @local)]
[(type_parameter (type_identifier) @skip) (labeled_statement (identifier) @skip) (break_statement (identifier) @skip)
 (continue_statement (identifier) @skip)]

; References
(identifier) @identifier
(type_identifier) @identifier @type
(this) @self
(super) @identifier @local
[(field_access object: (_) @qualifier field: (_) @head) (scoped_identifier scope: (_) @qualifier name: (_) @head)
 (method_invocation object: (_) @qualifier name: (_) @head)
 (scoped_type_identifier . (_) @qualifier (type_identifier) @head .)
 (method_reference . (_) @qualifier (identifier) @head @call .)]
(generic_type . (_) @head)
(method_invocation name: (_) @member.call)
[(object_creation_expression type: (_) @call) (method_reference . (_) @call "new")]
[(annotation name: (_) @type) (marker_annotation name: (_) @type)]
[(assignment_expression left: (_) @write) (update_expression (_) @write)]
(element_value_pair key: (_) @member.write)
