; Imports
(command name: (command_name) @word @skip . argument: (_) @import.module (#any-of? @word "source" "."))

; Definitions
(function_definition name: (_) @name @identifier) @definition.function
(program
  [(variable_assignment name: (variable_name) @name)
   (declaration_command (variable_assignment name: (variable_name) @name))] @definition.constant)
(comment) @attached

; Locals
(function_definition) @scope
(declaration_command ["local" "declare"] [(variable_name) @local (variable_assignment name: (_) @local)])
(for_statement variable: (_) @local)

; References
(variable_name) @identifier
((variable_name) @word @skip (#any-of? @word "0" "1" "2" "3" "4" "5" "6" "7" "8" "9"))
(command_name (word) @identifier @member.call)
(variable_assignment name: (_) @write)
(subscript name: (_) @head)
