; What JavaScript and TypeScript share.

; Imports
(import_statement) @skip
(import_statement
  (import_clause
    [(identifier) @import.default @import.alias
     (namespace_import (identifier) @import.alias)
     (named_imports
       [(import_specifier name: (_) @import.name alias: (_) @import.alias)
        (import_specifier name: (_) @import.name !alias)])])
  source: (_) @import.module)
(import_statement source: (_) @import.module)
(export_statement source: (_)) @skip @reexport
(export_statement
  ["*" @import.all
   (namespace_export (_) @import.alias)
   (export_clause
     [(export_specifier name: (_) @import.name alias: (_) @import.alias)
      (export_specifier name: (_) @import.name !alias)])]
  source: (_) @import.module)
(export_specifier alias: (_) @skip)
(variable_declarator
  name: [(identifier) @import.alias
         (object_pattern
           [(shorthand_property_identifier_pattern) @import.name
            (pair_pattern key: (_) @import.name value: (identifier) @import.alias)])]
  value: [(call_expression function: (identifier) @word arguments: (arguments . (string) @import.module))
          (await_expression (call_expression function: (import) @word arguments: (arguments . (string) @import.module)))]
  (#any-of? @word "require" "import")) @skip
(variable_declarator
  name: (identifier) @import.alias
  value: (member_expression
    object: (call_expression function: (identifier) @word arguments: (arguments . (string) @import.module))
    property: (_) @import.name)
  (#any-of? @word "require")) @skip
(assignment_expression
  left: (member_expression) @word
  right: (call_expression) @reexport
  (#any-of? @word "module.exports"))
(call_expression
  function: [(identifier) (import)] @word
  arguments: (arguments . (string) @import.module)
  (#any-of? @word "require" "import"))

; Definitions
[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @definition.function
(class_declaration name: (_) @name) @definition.type
(method_definition name: (_) @word (#any-of? @word "constructor")) @constructor
(method_definition name: (_) @name) @definition.method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.function
(variable_declarator name: (identifier) @name value: (class)) @definition.type
(variable_declarator name: (_) @name) @definition.variable
(pair
  key: [(property_identifier) (string)] @name @identifier
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.method
(export_statement "default" @name @identifier value: [(arrow_function) (function_expression)]) @definition.function
(export_statement "default" @name @identifier value: (class)) @definition.type
(assignment_expression
  left: (member_expression object: (_) @word property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)]
  (#any-of? @word "exports" "module.exports")) @definition.function
(assignment_expression
  left: (member_expression object: (_) @word property: (_) @name)
  (#any-of? @word "exports" "module.exports")) @definition.constant
(assignment_expression
  left: (member_expression) @word
  right: (function_expression name: (_) @name) @definition.function
  (#any-of? @word "module.exports"))
(assignment_expression
  left: (member_expression object: (member_expression object: (_) @owner property: (_) @word) property: (_) @name)
  right: [(arrow_function) (function_expression) (generator_function)]
  (#any-of? @word "prototype")) @definition.method
(class name: (_) @name) @definition.type
(call_expression
  function: [(identifier) @word (member_expression object: (identifier) @word)]
  arguments: (arguments . [(string) (template_string)] @name @identifier [(arrow_function) (function_expression)])
  (#any-of? @word "it" "test" "describe" "suite")) @definition.function
[(export_statement) (lexical_declaration) (variable_declaration) (expression_statement)] @wrapper
[(comment) (decorator)] @attached

; Locals
[(function_declaration) (generator_function_declaration) (function_expression) (generator_function) (arrow_function)
 (method_definition) (for_statement) (for_in_statement) (catch_clause) (switch_body) (statement_block)] @scope.hoisted
[(formal_parameters (_) @local) (arrow_function parameter: (_) @local) (catch_clause parameter: (_) @local)
 (for_in_statement left: (_) @local) (function_expression name: (_) @local) (generator_function name: (_) @local)]
[(object_pattern (_) @head) (array_pattern (_) @head) (rest_pattern (_) @head) (pair_pattern value: (_) @head)
 (assignment_pattern left: (_) @head) (object_assignment_pattern left: (_) @head)]

; References
[(identifier) (property_identifier) (private_property_identifier)] @identifier
(this) @self
(super) @identifier
(member_expression object: (_) @qualifier property: (_) @head)
[(call_expression function: (_) @call) (new_expression constructor: (_) @call) (decorator (_) @call)]
[(assignment_expression left: (_) @write) (augmented_assignment_expression left: (_) @write)
 (update_expression argument: (_) @write)]
(pair key: (property_identifier) @member.write value: (_))
(shorthand_property_identifier) @identifier @member.write @shorthand
(pair_pattern key: (property_identifier) @member.read)
(shorthand_property_identifier_pattern) @identifier @member.read @shorthand
