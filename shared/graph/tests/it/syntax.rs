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
fn deep_nesting_needs_no_stack() {
    let text = "f(\n".repeat(100_000) + &")\n".repeat(100_000);
    assert_eq!(parsed("a.js", &text).unwrap().references.len(), 100_000);

    let text = "mod a {\n".repeat(100_000) + &"}\n".repeat(100_000);
    assert_eq!(parsed("a.rs", &text).unwrap().definitions[99_999].parent, Some(99_998));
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
