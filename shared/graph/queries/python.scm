; Imports
[(import_statement) (import_from_statement) (future_import_statement)] @skip
(import_statement name: (dotted_name) @import.module)
(import_statement name: (aliased_import name: (_) @import.module alias: (_) @import.alias))
(import_from_statement
  module_name: (_) @import.module
  [(dotted_name) @import.name
   (aliased_import name: (_) @import.name alias: (_) @import.alias)
   (wildcard_import) @import.all])

; Definitions
(function_definition name: (_) @word (#any-of? @word "__init__" "__post_init__")) @constructor
(function_definition name: (_) @name) @definition.function
(class_definition name: (_) @name body: (_) @namespace) @definition.type
(class_definition superclasses: (argument_list [(identifier) (attribute)] @supertype @type))
(class_definition superclasses: (argument_list (subscript value: (_) @supertype @type)))
(type_alias_statement left: (type (identifier) @name)) @definition.type
(type_alias_statement left: (type (generic_type (identifier) @name))) @definition.type
(assignment left: (_) @name) @definition.variable
[(decorated_definition) (expression_statement)] @wrapper
(comment) @attached

; Locals
[(function_definition) (lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension)
 (generator_expression)] @scope.hoisted
[(parameters (_) @local) (lambda_parameters (_) @local) (for_statement left: (_) @local)
 (for_in_clause left: (_) @local) (named_expression name: (_) @local) (as_pattern_target (_) @local)
 (case_pattern (dotted_name . (identifier) @local .))]
(global_statement (identifier) @global)
[(default_parameter name: (_) @head) (typed_default_parameter name: (_) @head) (typed_parameter . (_) @head)
 (list_splat_pattern (_) @head) (dictionary_splat_pattern (_) @head) (pattern_list (_) @head)
 (tuple_pattern (_) @head) (list_pattern (_) @head)]
(as_pattern_target (tuple (_) @local))

; References
(identifier) @identifier
(attribute object: (identifier) @word @self (#any-of? @word "self" "cls"))
(attribute object: (_) @qualifier attribute: (_) @head)
(call function: (_) @call)
(decorator [(identifier) (attribute)] @call)
(augmented_assignment left: (_) @write)
(keyword_argument name: (_) @member.write)
(type (_) @type)
(type (binary_operator [(identifier) (attribute)] @type))
(type (subscript [(identifier) (attribute)] @type))
(generic_type . (identifier) @head)
