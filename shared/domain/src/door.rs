//! The one way for text to leave Argus.

/// Text that may be posted. Only a [`Door`] makes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SafeText(String);

impl SafeText {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Default)]
pub struct Door {}

impl Door {
    /// One line for a field that shows no Markdown, such as a status description.
    pub fn plain(&self, text: &str, max_bytes: usize) -> SafeText {
        SafeText(crate::text::shorten(&crate::text::one_line(text), max_bytes))
    }
}
