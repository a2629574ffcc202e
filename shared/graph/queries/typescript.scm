; Follows ecmascript.scm.

; Imports
(import_require_clause (identifier) @import.alias source: (_) @import.module)

; Definitions
(function_signature name: (_) @name) @definition.function
[(abstract_class_declaration name: (_) @name) (type_alias_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @definition.type
(interface_declaration name: (_) @name) @definition.interface
[(internal_module name: (_) @name @identifier body: (_) @namespace)
 (module name: (_) @name @identifier body: (_) @namespace)] @definition.module
(ambient_declaration (statement_block) @namespace)
[(method_signature name: (_) @name) (abstract_method_signature name: (_) @name)
 (public_field_definition name: (_) @name value: [(arrow_function) (function_expression)])] @definition.method
[(public_field_definition name: (_) @name) (enum_assignment name: (_) @name)] @definition.field
(enum_body name: (_) @name @definition.field)
(interface_body (property_signature name: (_) @name) @definition.field)
(type_alias_declaration
  value: [(object_type (property_signature name: (_) @name) @definition.field)
          (intersection_type (object_type (property_signature name: (_) @name) @definition.field))
          (union_type (object_type (property_signature name: (_) @name) @definition.field))])
; The members of any other object type are not worth a definition each.
(property_signature name: (_) @write)
[(extends_clause value: (_) @supertype @type) (implements_clause (_) @supertype) (extends_type_clause type: (_) @supertype)]
(ambient_declaration) @wrapper

; Locals
[(function_signature) (method_signature) (abstract_method_signature) (function_type) (constructor_type)
 (call_signature) (construct_signature) (index_signature)] @scope
[(required_parameter pattern: (_) @head) (optional_parameter pattern: (_) @head)]
[(index_signature name: (_) @local) (type_parameter name: (_) @skip) (required_parameter name: (_) @skip)]
; `constructor(private a)` declares a field as well.
[(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @self @qualifier @head @member.write)
 (optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @self @qualifier @head @member.write)]

; References
(type_identifier) @identifier @type
(nested_type_identifier module: (_) @qualifier name: (_) @head)
(nested_identifier object: (_) @qualifier property: (_) @head)
[(generic_type name: (_) @head) (non_null_expression (_) @head)]
; The grammar reads `await f<T>()` as `(await f)<T>()`.
(call_expression function: (await_expression (_) @call))
