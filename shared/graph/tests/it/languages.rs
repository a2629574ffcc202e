//! One sample of each language, in `languages/`. Its snapshot shows each line with the facts found on it.

use std::fmt::Write;
use std::path::Path;

use argus_graph::syntax::{Facts, Language, facts};

fn sample(file: &str) -> (Language, String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/languages").join(file);
    (Language::of(file).unwrap(), std::fs::read_to_string(path).unwrap())
}

fn check(name: &str, file: &str) {
    let (language, text) = sample(file);
    let facts = facts(language, &text).unwrap();
    assert_eq!((language.name(), facts.has_errors), (name, false));
    insta::with_settings!({ snapshot_path => "languages", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, listing(&text, &facts));
    });
}

pub fn listing(text: &str, facts: &Facts) -> String {
    let part = |before: &str, part: Option<&str>, after: &str| {
        part.map(|part| format!("{before}{part}{after}")).unwrap_or_default()
    };
    let inside = |index: Option<usize>| part(" in ", index.map(|index| facts.definitions[index].name.as_str()), "");
    let mut listing = String::new();
    for (line, source) in (1..).zip(text.lines()).filter(|(_, source)| !source.is_empty()) {
        writeln!(listing, "{line:2} {source}").unwrap();
        let mut note = |note: String| writeln!(listing, "     » {note}").unwrap();
        for import in facts.imports.iter().filter(|import| import.line == line) {
            let verb = if import.is_reexport { "Reexport" } else { "Import" };
            let (name, alias) = (part("", import.name.as_deref(), " from "), part(" as ", import.alias.as_deref(), ""));
            note(format!("{verb} {name}{}{alias}", import.module));
        }
        for definition in facts.definitions.iter().filter(|definition| definition.name_line == line) {
            let name = part("", definition.owner.as_deref(), ".") + &definition.name;
            let supertypes: String = definition.supertypes.iter().map(|name| format!(" < {name}")).collect();
            note(format!(
                "{:?} {name}{supertypes} ({}){}",
                definition.kind,
                definition.lines,
                inside(definition.parent)
            ));
        }
        let references: Vec<_> = facts.references.iter().filter(|reference| reference.line == line).collect();
        for group in references.chunk_by(|one, other| one.within == other.within) {
            let uses = group.iter().map(|reference| {
                let usage = format!("{:?}", reference.usage).to_lowercase();
                format!("{usage} {}{}", part("", reference.qualifier.as_deref(), "."), reference.name)
            });
            note(uses.collect::<Vec<_>>().join(", ") + &inside(group[0].within));
        }
    }
    listing
}

macro_rules! samples {
    ($($name:ident: $file:literal,)*) => {
        pub fn samples() -> Vec<(Language, String)> {
            vec![$(sample($file)),*]
        }

        $(#[test]
        fn $name() {
            check(stringify!($name), $file);
        })*
    };
}

samples! {
    bash: "sample.sh",
    c: "sample.c",
    cpp: "sample.cpp",
    csharp: "sample.cs",
    go: "sample.go",
    java: "sample.java",
    javascript: "sample.js",
    kotlin: "sample.kt",
    php: "sample.php",
    python: "sample.py",
    ruby: "sample.rb",
    rust: "sample.rs",
    scala: "sample.scala",
    swift: "sample.swift",
    tsx: "sample.tsx",
    typescript: "sample.ts",
}
