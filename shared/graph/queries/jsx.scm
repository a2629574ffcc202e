; Follows ecmascript.scm.
[(jsx_opening_element name: (_) @call) (jsx_self_closing_element name: (_) @call)]
(jsx_attribute . (property_identifier) @member.write)
(jsx_closing_element) @skip
