; Imports
(call
  method: (identifier) @word
  arguments: (argument_list . (string) @import.module .)
  (#any-of? @word "require" "require_relative" "load")) @skip

; Definitions
(method name: (identifier) @word (#any-of? @word "initialize")) @constructor
[(method name: (_) @name) (singleton_method name: (_) @name) (alias name: (_) @name)] @definition.function
(class name: (_) @name) @definition.type
(module name: (_) @name) @definition.interface
(superclass (_) @supertype @type)
(call
  method: (identifier) @word
  arguments: (argument_list [(constant) (scope_resolution)] @supertype @type)
  (#any-of? @word "include" "extend" "prepend"))
(call
  method: (identifier) @word @skip
  arguments: (argument_list (simple_symbol) @name)
  (#any-of? @word "attr_reader" "attr_writer" "attr_accessor")) @definition.field
(call
  method: (identifier) @word
  arguments: (argument_list . (string) @name @identifier)
  block: (_)
  (#any-of? @word "it" "test" "describe" "context")) @definition.function
(assignment left: (constant) @name) @definition.constant
(assignment left: (_) @name) @definition.variable
(setter name: (_) @head)
(comment) @attached

; Locals
[(method) (singleton_method) (block) (do_block) (lambda)] @scope
[(method_parameters (_) @local) (block_parameters (_) @local) (lambda_parameters (_) @local)
 (exception_variable (_) @local) (for pattern: (_) @local) (operator_assignment left: (_) @local)]
[(optional_parameter name: (_) @head) (keyword_parameter name: (_) @head) (splat_parameter name: (_) @head)
 (hash_splat_parameter name: (_) @head) (block_parameter name: (_) @head) (destructured_parameter (_) @head)
 (left_assignment_list (_) @head) (rest_assignment (_) @head)]

; References
[(identifier) (constant) (simple_symbol) (global_variable)] @identifier
[(instance_variable) (class_variable)] @identifier @self @qualifier
(self) @self
(call receiver: (constant) @call method: (identifier) @word @skip (#any-of? @word "new"))
(call receiver: (scope_resolution) @call method: (identifier) @word @skip (#any-of? @word "new"))
[(call receiver: (_) @qualifier method: (_) @head) (call method: (_) @head)] @call
[(scope_resolution scope: (_) @qualifier name: (_) @head) (scope_resolution name: (_) @head)]
(pair key: (hash_key_symbol) @identifier @member.write)
