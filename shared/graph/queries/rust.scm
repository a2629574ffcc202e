; Imports
(use_declaration (visibility_modifier)) @reexport
[(use_declaration) (extern_crate_declaration) (visibility_modifier) (lifetime) (label)] @skip
(scoped_use_list path: (_) @import.prefix)
[(use_declaration argument: [(identifier) (scoped_identifier)] @import.path)
 (use_list [(identifier) (scoped_identifier) (self)] @import.path)
 (use_as_clause path: (_) @import.path alias: (_) @import.alias)
 (use_wildcard (_) @import.module @import.all)
 (use_wildcard . "*" @import.module @import.all)]
(extern_crate_declaration name: (_) @import.module alias: (_) @import.alias)
(extern_crate_declaration name: (_) @import.module)

; Definitions
[(function_item name: (_) @name) (function_signature_item name: (_) @name)
 (macro_definition name: (_) @name)] @definition.function
[(struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name) (type_item name: (_) @name)
 (associated_type name: (_) @name)] @definition.type
(trait_item name: (_) @name) @definition.interface
(trait_item bounds: (trait_bounds (_) @supertype))
(mod_item name: (_) @name) @definition.module
[(const_item name: (_) @name) (static_item name: (_) @name)] @definition.constant
[(field_declaration name: (_) @name) (enum_variant name: (_) @name)] @definition.field
(impl_item type: (_) @owner) @extension
(impl_item trait: (_) @supertype)
[(line_comment !inner) (block_comment !inner) (attribute_item)] @attached

; Locals
[(function_item) (function_signature_item) (closure_expression) (block) (match_arm) (for_expression) (if_expression)
 (while_expression)] @scope
[(let_declaration pattern: (_) @pattern value: (_) @value) (let_declaration pattern: (_) @pattern)
 (let_condition pattern: (_) @pattern value: (_) @value) (for_expression pattern: (_) @pattern value: (_) @value)
 (parameter pattern: (_) @pattern) (closure_parameters (_) @pattern) (match_pattern . (_) @pattern)]
[(tuple_pattern (_) @head) (slice_pattern (_) @head) (or_pattern (_) @head) (ref_pattern (_) @head)
 (mut_pattern (_) @head) (reference_pattern (_) @head) (captured_pattern (_) @head) (tuple_struct_pattern (_) @head)
 (struct_pattern (field_pattern) @head) (field_pattern pattern: (_) @head)]
(field_pattern name: (field_identifier) @member.read)
(field_pattern name: (shorthand_field_identifier) @identifier @head @member.read @shorthand)
(type_parameter name: (_) @skip)

; References
[(identifier) (field_identifier)] @identifier
(type_identifier) @identifier @type
[(crate) (super)] @identifier @local
(self) @self
([(identifier) (type_identifier)] @word @self (#any-of? @word "Self"))
(field_expression value: (_) @qualifier field: (_) @head)
[(scoped_identifier path: (_) @qualifier name: (_) @head) (scoped_type_identifier path: (_) @qualifier name: (_) @head)]
; In a longer path, the last part but one is the qualifier.
(scoped_identifier
  path: [(scoped_identifier name: (_) @qualifier) (generic_type type: (type_identifier) @qualifier)]
  name: (_) @head)
(scoped_type_identifier path: (scoped_identifier name: (_) @qualifier) name: (_) @head)
[(generic_type type: (_) @head) (generic_function function: (_) @head) (generic_type_with_turbofish type: (_) @head)
 (reference_type type: (_) @head) (dynamic_type trait: (_) @head)]
[(call_expression function: (_) @call) (macro_invocation macro: (_) @call)]
[(assignment_expression left: (_) @write) (compound_assignment_expr left: (_) @write)]
(field_initializer field: (_) @member.write)
(shorthand_field_initializer (identifier) @member.write @shorthand)
(attribute . (identifier) @skip)

; A macro's arguments are only tokens, so an item among them is known by its first line alone.
(token_tree "fn" . (identifier) @name @definition.function)
(token_tree ["struct" "enum"] . (identifier) @name @definition.type)
(token_tree "trait" . (identifier) @name @definition.interface)
(token_tree (_) @qualifier . ["." "::"] . (identifier) @head)
(token_tree (identifier) @call . ["!" (token_tree "(")])
