//! The one way for text to reach a host. Whatever an author or a model wrote stays text: it mentions nobody, runs no
//! quick action, loads no image, forges no marker and shows no secret.

use crate::secret::Masker;
use crate::text;

/// Invisible, but enough to stop a host from seeing a mention, a reference, a link or a command.
const BREAK: char = '\u{200b}';

/// Text that may be posted. Only a [`Door`] makes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SafeText(String);

impl SafeText {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A hidden first line by which Argus knows a comment again. It counts only in a comment by Argus's own user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Marker {
    Summary,
    Review,
    Finding { fingerprint: String },
}

impl Marker {
    pub fn of(body: &str) -> Option<Self> {
        match body.strip_prefix("<!-- argus:")?.split_once(" -->")?.0 {
            "summary" => Some(Self::Summary),
            "review" => Some(Self::Review),
            other => Some(Self::Finding { fingerprint: other.strip_prefix("finding:")?.to_owned() }),
        }
    }
}

#[derive(Clone, Default)]
pub struct Door {
    masker: Masker,
}

impl Door {
    pub fn new(masker: Masker) -> Self {
        Self { masker }
    }

    /// One line for a field that shows no Markdown, such as a status description.
    pub fn plain(&self, text: &str, max_bytes: usize) -> SafeText {
        SafeText(text::shorten(&text::one_line(&self.clean(text)), max_bytes))
    }

    pub fn markdown(&self, marker: &Marker) -> Markdown<'_> {
        let name = match marker {
            Marker::Summary => "summary".to_owned(),
            Marker::Review => "review".to_owned(),
            Marker::Finding { fingerprint } => format!("finding:{fingerprint}"),
        };
        Markdown { door: self, text: format!("<!-- argus:{name} -->\n") }
    }

    /// Whether `code` comes out of a fence as it went in, so that it can be committed.
    pub fn passes_unchanged(&self, code: &str) -> bool {
        self.clean(code) == code.replace("\r\n", "\n")
    }

    fn clean(&self, text: &str) -> String {
        text::printable(&self.masker.mask(text))
    }
}

/// A comment being written. Only literals in the source can add markup.
pub struct Markdown<'a> {
    door: &'a Door,
    text: String,
}

impl Markdown<'_> {
    pub fn markup(&mut self, markup: &'static str) -> &mut Self {
        self.text += markup;
        self
    }

    /// Untrusted text on the current line. Its code spans stay code.
    pub fn words(&mut self, words: &str) -> &mut Self {
        self.push_line(&text::one_line(&self.door.clean(words)));
        self
    }

    /// Untrusted paragraphs, from the start of a line. Their code spans and fenced blocks stay code.
    pub fn prose(&mut self, prose: &str) -> &mut Self {
        let prose = self.door.clean(prose);
        let mut lines = prose.trim().lines();
        while let Some(line) = lines.next().map(str::trim) {
            let ticks = &line[..line.len() - line.trim_start_matches('`').len()];
            if ticks.len() >= 3 && !line[ticks.len()..].contains('`') {
                let code: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != ticks).collect();
                self.fence("", &code.join("\n"));
            } else {
                self.push_line(line);
                self.text.push('\n');
            }
        }
        self
    }

    pub fn code(&mut self, code: &str) -> &mut Self {
        self.push_span(&self.door.clean(code).replace('\n', " "));
        self
    }

    /// A block from the start of a line, inside a fence longer than any that it holds.
    pub fn fence(&mut self, language: &'static str, code: &str) -> &mut Self {
        let ending = if code.contains("\r\n") { "\r\n" } else { "\n" };
        let code = self.door.clean(code).replace('\n', ending);
        let fence = "`".repeat(longest_tick_run(&code).max(2) + 1);
        let last_ending = if code.is_empty() { "" } else { ending };
        self.text += &format!("{fence}{language}\n{code}{last_ending}{fence}\n");
        self
    }

    pub fn finish(self) -> SafeText {
        SafeText(self.text)
    }

    fn push_line(&mut self, line: &str) {
        let mut rest = line;
        // Besides quick actions, this stops a list or a heading, whose indentation would change what a fence holds.
        if line.starts_with(|c: char| matches!(c, '/' | '-' | '+' | '=' | ':' | '0'..='9')) && self.text.ends_with('\n')
        {
            self.text.push(BREAK);
        }
        while let Some((before, code, after)) = first_span(rest) {
            self.push_escaped(before);
            self.push_span(code);
            rest = after;
        }
        self.push_escaped(rest);
    }

    fn push_span(&mut self, code: &str) {
        let ticks = "`".repeat(longest_tick_run(code) + 1);
        let padding = if ticks.len() > 1 || code.is_empty() { " " } else { "" };
        if self.text.ends_with('`') {
            self.text.push(BREAK);
        }
        self.text += &format!("{ticks}{padding}{code}{padding}{ticks}");
    }

    fn push_escaped(&mut self, plain: &str) {
        for (index, character) in plain.char_indices() {
            match character {
                '<' => self.text += "&lt;",
                '>' => self.text += "&gt;",
                '&' => self.text += "&amp;",
                '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => self.text.extend(['\\', character]),
                _ => self.text.push(character),
            }
            let (before, after) = plain.split_at(index + character.len_utf8());
            let is_reference = matches!(character, '#' | '!') && after.starts_with(|c: char| c.is_ascii_digit());
            let is_link =
                (character == ':' && after.starts_with("//")) || (before.ends_with("www") && after.starts_with('.'));
            if character == '@' || is_reference || is_link {
                self.text.push(BREAK);
            }
        }
    }
}

/// Splits `line` around its first code span.
fn first_span(line: &str) -> Option<(&str, &str, &str)> {
    let start = line.find('`')?;
    let inside = line[start..].trim_start_matches('`');
    let ticks = &line[start..line.len() - inside.len()];
    let (code, after) = inside.split_once(ticks)?;
    Some((&line[..start], code, after))
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

    use super::*;

    fn written(write: impl FnOnce(&mut Markdown)) -> String {
        let door = Door::new(Masker::knowing(["host-token-value".to_owned()]));
        let mut markdown = door.markdown(&Marker::Summary);
        write(&mut markdown);
        markdown.finish().as_str().split_once('\n').unwrap().1.to_owned()
    }

    #[test]
    fn code_spans_stay_and_the_rest_is_text() {
        let text = written(|markdown| _ = markdown.words("`Vec<u8>` <b> @team\n#12 ![x](http://e) host-token-value"));
        assert_eq!(text.replace(BREAK, "·"), r"`Vec<u8>` &lt;b&gt; @·team \#·12 !\[x\](http:·//e) \[MASKED\]");
    }

    #[test]
    fn a_fence_outgrows_the_fences_inside_it() {
        let text = written(|markdown| _ = markdown.fence("suggestion", "``` and ````"));
        assert_eq!(text, "`````suggestion\n``` and ````\n`````\n");
    }

    #[test]
    fn a_fence_keeps_crlf() {
        assert_eq!(written(|markdown| _ = markdown.fence("", "a\r\nb")), "```\na\r\nb\r\n```\n");
    }

    #[test]
    fn a_marker_counts_only_at_the_start() {
        let marker = Marker::Finding { fingerprint: "abc".into() };
        let body = Door::default().markdown(&marker).finish();
        assert_eq!(Marker::of(body.as_str()), Some(marker));
        assert_eq!(Marker::of(&format!("> {}", body.as_str())), None);
    }

    fn hostile() -> impl Strategy<Value = String> {
        let pieces = [
            "`",
            "``",
            "```",
            "```suggestion",
            "~~~",
            "\n",
            "\r",
            "\n\n",
            "    ",
            " ",
            "\\",
            "@team",
            "/close",
            "- ",
            "1. ",
            "> ",
            "# ",
            "===",
            "|",
            "<img src=x>",
            "<!-- argus:summary -->",
            "![a](http://e)",
            "[a]: http://e",
            "*",
            "a",
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, ..crate::seeded() })]

        #[test]
        fn untrusted_text_renders_as_text_or_code(words in hostile(), code in hostile(), prose in hostile()) {
            let text = written(|markdown| {
                markdown.markup("Title ").words(&words).markup(" ").code(&code).markup("\n\n").prose(&prose);
                markdown.markup("\n").fence("", &code).markup("\nEnd");
            });
            let mut in_block = false;
            for event in Parser::new_ext(&text, Options::all()) {
                match event {
                    Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if language.is_empty() => in_block = true,
                    Event::End(_) => in_block = false,
                    Event::Text(plain) => prop_assert!(in_block || !plain.contains("@team"), "{text:?}"),
                    Event::Start(Tag::Paragraph) | Event::Code(_) | Event::SoftBreak | Event::HardBreak => {}
                    other => prop_assert!(false, "{other:?} in {text:?}"),
                }
            }
            prop_assert!(text.ends_with("\n\nEnd") && !in_block);
            prop_assert!(!written(|markdown| _ = markdown.prose(&prose.replace('`', ""))).lines().any(|line| line.starts_with('/')));
        }
    }
}
