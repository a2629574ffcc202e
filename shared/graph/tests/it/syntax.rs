//! Input that no one should have to parse.

use argus_graph::syntax::{Facts, Language, Unparsed, facts};
use insta::assert_snapshot;

use crate::languages::{listing, samples};

fn parsed(path: &str, text: &str) -> Result<Facts, Unparsed> {
    facts(Language::of(path).unwrap(), text)
}

#[test]
fn other_files_have_no_language() {
    for path in ["README.md", "Makefile", "App.svelte", "folder.py/notes", "py"] {
        assert_eq!(Language::of(path), None, "{path}");
    }
}

#[test]
fn a_syntax_error_leaves_the_rest() {
    let text = "def before(): one()\nx = = )\ndef after(): two()\n";
    let facts = parsed("a.py", text).unwrap();
    assert!(facts.has_errors);
    let names: Vec<_> = facts.definitions.iter().map(|definition| definition.name.as_str()).collect();
    assert!(names.contains(&"before") && names.contains(&"after"), "{names:?}");
}

#[test]
fn large_and_minified_files_are_refused() {
    assert_eq!(parsed("a.js", &"f();\n".repeat(10 << 20)), Err(Unparsed::TooLarge));
    assert_eq!(parsed("a.js", &"f();".repeat(10_000)), Err(Unparsed::TooLarge));
}

#[test]
fn one_long_line_in_an_ordinary_file_is_read() {
    let text = "// A line.\n".repeat(100) + &"f();".repeat(10_000);
    let references = parsed("a.js", &text).unwrap().references;
    assert_eq!(references.iter().filter(|reference| reference.line == 101).count(), 10_000);
}

#[test]
fn a_deep_tree_needs_no_stack() {
    let text = "a\n".to_owned() + &".method()\n".repeat(50_000);
    assert_eq!(parsed("a.js", &text).unwrap().references.len(), 50_001);
}

#[test]
fn deep_nesting_is_given_up() {
    let text = |depth| "mod a {\n".repeat(depth) + &"}\n".repeat(depth);
    assert_eq!(parsed("a.rs", &text(1_000)), Err(Unparsed::TooSlow));
    assert_eq!(parsed("a.rs", &text(500)).unwrap().definitions[499].parent, Some(498));
}

#[test]
fn long_comments_do_not_add_up_to_a_deep_stack() {
    let text = ("/// A line.\n".repeat(500) + "fn a() {}\n").repeat(10);
    assert_eq!(parsed("a.rs", &text).unwrap().definitions.len(), 10);
}

#[test]
fn a_file_that_ends_inside_thousands_of_constructs_is_given_up() {
    let varied: String = (0..4_000).map(|number| format!("a{number}<\n")).collect();
    let long_last_token = "a<\n".repeat(4_000) + "/*" + &"a\n".repeat(100_000) + "*/";
    for (path, text) in [
        ("a.py", "/*\n".repeat(1_000)),
        ("a.java", "a<\n".repeat(16_000)),
        ("a.java", varied),
        ("a.java", long_last_token),
    ] {
        assert_eq!(parsed(path, &text), Err(Unparsed::TooSlow), "{}", &text[..20]);
    }
}

#[test]
fn a_file_that_is_cut_short_keeps_its_start() {
    let facts = parsed("a.py", "def before(): one()\ndef after(): two(three(\n").unwrap();
    assert!(facts.has_errors);
    assert_eq!(facts.definitions[0].name, "before");
}

#[test]
fn errors_that_the_parser_copies_again_and_again_are_given_up() {
    let text = "f(".to_owned() + &"| ) for => <\n".repeat(300);
    assert_eq!(parsed("a.ts", &text), Err(Unparsed::TooSlow));
}

#[test]
fn text_that_the_parser_reads_again_and_again_is_given_up() {
    let text = "if a:\n  b\n".to_owned() + &"  # c\n".repeat(3_000);
    assert_eq!(parsed("a.py", &text), Err(Unparsed::TooSlow));
}

#[test]
fn text_that_a_pattern_reads_again_and_again_is_given_up() {
    // From each name, the pattern has to step over all the comments to reach the module.
    let text = |count| format!("import {{ {} }} {} from 'a'", "b,\n".repeat(count), "/**/\n".repeat(count));
    assert_eq!(parsed("a.js", &text(100)).unwrap().imports.len(), 100);
    assert_eq!(parsed("a.js", &text(3_000)), Err(Unparsed::TooSlow));
}

#[test]
fn windows_line_ends_and_wide_characters_keep_their_lines() {
    let text = "\u{feff}# größer\r\ndef größe():\r\n    return 大小()\r\n";
    let listing = listing(&text.replace('\u{feff}', ""), &parsed("a.py", text).unwrap());
    assert_snapshot!(listing, @r"
    1 # größer
    2 def größe():
        » Function größe (1-3)
    3     return 大小()
        » call 大小 in größe
    ");
}

/// Others index by these numbers without checking them.
#[test]
fn facts_of_damaged_files_stay_consistent() {
    let mut random = fastrand::Rng::with_seed(1);
    for (language, sample) in samples() {
        for _ in 0..20 {
            let mut text: Vec<char> = sample.chars().collect();
            for _ in 0..3 {
                let start = random.usize(..text.len() - 20);
                let piece: Vec<char> = text.drain(start..start + random.usize(..20)).collect();
                let place = random.usize(..text.len());
                text.splice(place..place, piece);
            }
            let text: String = text.into_iter().collect();
            let Facts { definitions, references, .. } = facts(language, &text).unwrap();
            for (index, definition) in definitions.iter().enumerate() {
                assert!(definition.parent.is_none_or(|parent| parent < index), "{text}");
                assert!(definition.lines.contains(definition.name_line), "{text}");
                assert!(definition.lines.indexes().end <= text.lines().count(), "{text}");
            }
            assert!(references.is_sorted_by_key(|reference| reference.line), "{text}");
            for reference in references {
                assert!(
                    reference.within.is_none_or(|index| definitions[index].lines.contains(reference.line)),
                    "{text}"
                );
            }
        }
    }
}
