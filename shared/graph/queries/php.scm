; Imports
(namespace_use_declaration) @skip
(namespace_use_declaration (namespace_name) @import.prefix)
(namespace_use_clause . (_) @import.path alias: (_) @import.alias)
(namespace_use_clause . (_) @import.path)
[(require_expression [(string) (encapsed_string)] @import.module)
 (require_once_expression [(string) (encapsed_string)] @import.module)
 (include_expression [(string) (encapsed_string)] @import.module)
 (include_once_expression [(string) (encapsed_string)] @import.module)
 (require_expression (binary_expression right: (string) @import.module))
 (require_once_expression (binary_expression right: (string) @import.module))]
(namespace_name) @skip

; Definitions
(method_declaration name: (name) @word (#any-of? @word "__construct")) @constructor
(function_definition name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
[(class_declaration name: (_) @name) (enum_declaration name: (_) @name)] @definition.type
[(interface_declaration name: (_) @name) (trait_declaration name: (_) @name)] @definition.interface
(const_declaration (const_element . (name) @name)) @definition.constant
[(property_declaration (property_element name: (variable_name (name) @name)))
 (enum_case name: (_) @name)] @definition.field
(property_promotion_parameter name: (variable_name (name) @self @qualifier @head @write))
[(class_declaration [(base_clause (_) @supertype) (class_interface_clause (_) @supertype)])
 (interface_declaration (base_clause (_) @supertype)) (enum_declaration (class_interface_clause (_) @supertype))
 (use_declaration [(name) (qualified_name)] @supertype @type)]
(comment) @attached

; Variables cannot be mistaken for anything else, so they need no scopes.
(variable_name (name) @local) @identifier @local

; References
(name) @identifier
([(variable_name) (relative_scope)] @word @self (#any-of? @word "$this" "self" "static"))
(qualified_name (name) @head)
[(member_access_expression object: (_) @qualifier name: (name) @head)
 (nullsafe_member_access_expression object: (_) @qualifier name: (name) @head)
 (member_call_expression object: (_) @qualifier name: (name) @head @call)
 (nullsafe_member_call_expression object: (_) @qualifier name: (name) @head @call)
 (scoped_call_expression scope: (_) @qualifier name: (name) @head @call)
 (scoped_property_access_expression scope: (_) @qualifier name: (variable_name (name) @head @member.read))
 (class_constant_access_expression . (_) @qualifier (name) @head .)]
[(function_call_expression function: [(name) (qualified_name)] @call)
 (object_creation_expression [(name) (qualified_name)] @call)]
[(named_type (_) @type) (base_clause (_) @type) (class_interface_clause (_) @type) (attribute . (_) @type)]
[(assignment_expression left: [(member_access_expression) (scoped_property_access_expression)] @write)
 (augmented_assignment_expression left: [(member_access_expression) (scoped_property_access_expression)] @write)]
(argument name: (_) @member.write)
