//! Which changed files a model reads, and which first.

use globset::GlobSet;

use crate::change::{ChangedFile, Content};
use crate::settings::{FileSettings, SettingsError};
use crate::text;

const LOCK_FILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json \
                          Package.resolved bun.lockb gradle.lockfile .terraform.lock.hcl";
const VENDOR_FOLDERS: &str = "vendor node_modules third_party third-party bower_components Pods";
const GENERATED_ENDINGS: &str = ".pb.go .pb.cc .pb.h _pb2.py _pb2.pyi _pb2_grpc.py .g.dart .freezed.dart .designer.cs \
                                 .Designer.cs .js.map .css.map";
const MINIFIED_ENDINGS: &str = ".min.js .min.mjs .min.css";
const SOURCE_EXTENSIONS: &str = "bash bat c cc cjs cmd cpp cs dart ex exs go h hpp html java js json jsx kt kts lua m mjs \
                                 php pl ps1 py rb rs scala sh sql svelte swift tf toml ts tsx vue xml yaml yml zsh";
const MEDIA_EXTENSIONS: &str = "7z avi bin bz2 dll dylib exe gguf gif gz iso jar jpeg jpg mov mp3 mp4 onnx parquet pdf png \
                                psd pt safetensors so tar tgz wasm wav webm webp xz zip zst";
const RISKY_WORDS: &str = "auth login password token secret crypt permission session payment billing invoice refund \
                           migration sql security workflows deploy";

/// What happens to a changed file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    Read,
    /// It comes from a path that is skipped, so even its unchanged lines are new to review.
    ReadWhole,
    /// Not worth a model's time. The round can still pass.
    Skip(&'static str),
    /// Should be read but cannot be, which makes the round incomplete.
    Unreadable(&'static str),
}

/// What `.gitattributes` said of a file before the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Generated,
    Vendored,
}

pub struct Scope {
    include: GlobSet,
    exclude: GlobSet,
}

impl Scope {
    pub fn new(settings: &FileSettings) -> Result<Self, SettingsError> {
        let (include, exclude) = settings.globs()?;
        Ok(Self { include, exclude })
    }

    /// A reason to skip must have held before the change too, so that a change cannot hide itself.
    pub fn route(&self, file: &ChangedFile, old: &str, new: &str, mark: Option<Mark>) -> Route {
        let sides = [file.before, file.after];
        if let (Some(reason), Some(_)) = (self.by_path(&file.path), self.by_path(file.old_path())) {
            return Route::Skip(reason);
        }
        match file.after {
            Some(Content::Submodule) => return Route::Skip("submodule: only the pointer moved"),
            Some(Content::Binary) => return route_binary(file),
            Some(Content::TooLarge) if has_extension(&file.path, MEDIA_EXTENSIONS) => return Route::Skip("binary"),
            Some(Content::TooLarge) => return Route::Unreadable("over the size limit for one file"),
            Some(Content::Filtered { by_lfs: true }) => return Route::Skip("stored in Git LFS"),
            Some(Content::Filtered { by_lfs: false }) => {
                return Route::Unreadable("has a git filter; stage it to review what git stores");
            }
            _ if sides.contains(&Some(Content::Missing)) => return Route::Unreadable("its git object is missing"),
            _ => {}
        }
        let still = |holds: fn(&str) -> bool| holds(old) && (file.after.is_none() || holds(new));
        match mark {
            _ if !new.is_empty() && self.by_path(file.old_path()).is_some() => Route::ReadWhole,
            _ if file.edits.is_empty() => Route::Skip(why_no_lines(file)),
            Some(Mark::Generated) => Route::Skip("generated"),
            Some(Mark::Vendored) => Route::Skip("vendored"),
            None if still(has_generated_notice) => Route::Skip("generated"),
            None if has_extension(&file.path, "js mjs cjs css") && still(is_minified) => Route::Skip("minified"),
            None if has_extension(file.old_path(), "svg") && is_picture(&file.path, new) => Route::Skip("image"),
            None => Route::Read,
        }
    }

    fn by_path(&self, path: &str) -> Option<&'static str> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if self.exclude.is_match(path) {
            Some("excluded by files.exclude")
        } else if !self.include.is_empty() {
            // The operator asked for these by name, which outranks the guesses below.
            (!self.include.is_match(path))
                .then_some("not in files.include")
                .or(is_lock_file(name).then_some("lock file"))
        } else {
            third_party(path).or(ends_with_any(name, GENERATED_ENDINGS).then_some("generated"))
        }
    }

    /// Whether an unchanged file may be shown as context. With an empty `text`, its path alone decides.
    pub fn is_context(&self, path: &str, text: &str) -> bool {
        self.by_path(path).is_none() && !has_generated_notice(text) && !is_minified(text)
    }
}

fn third_party(path: &str) -> Option<&'static str> {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    if is_lock_file(name) {
        Some("lock file")
    } else if folders.split('/').any(|folder| is_listed(folder, VENDOR_FOLDERS)) {
        Some("vendored")
    } else {
        ends_with_any(name, MINIFIED_ENDINGS).then_some("minified")
    }
}

/// Not worth searching for the names in a change.
pub fn is_bulk(path: &str) -> bool {
    third_party(path).is_some() || has_extension(path, MEDIA_EXTENSIONS) || has_extension(path, "svg map")
}

fn ends_with_any(name: &str, endings: &str) -> bool {
    endings.split(' ').any(|ending| name.ends_with(ending))
}

/// One NUL byte makes git call a file binary, while most interpreters still run it.
fn route_binary(file: &ChangedFile) -> Route {
    let should_be_text = match file.before {
        Some(Content::Binary) => {
            !has_extension(file.old_path(), SOURCE_EXTENSIONS) && has_extension(&file.path, SOURCE_EXTENSIONS)
        }
        Some(Content::Text | Content::LossyText) => !has_extension(&file.path, MEDIA_EXTENSIONS),
        _ => has_extension(&file.path, SOURCE_EXTENSIONS),
    };
    if should_be_text { Route::Unreadable("holds NUL bytes; save it as UTF-8") } else { Route::Skip("binary") }
}

fn why_no_lines(file: &ChangedFile) -> &'static str {
    match (file.before, file.after) {
        (Some(Content::Binary | Content::TooLarge), None) => "binary or very large file, deleted",
        (Some(Content::Submodule), None) => "submodule, removed",
        _ if file.renamed_from.is_some() => "renamed without edits",
        _ if file.mode_changed => "only its mode changed",
        _ => "empty file",
    }
}

fn is_lock_file(name: &str) -> bool {
    name.ends_with(".lock") || is_listed(name, LOCK_FILES)
}

fn has_generated_notice(content: &str) -> bool {
    let top = text::lines(text::cut(content, 1000)).take(5).collect::<String>().to_ascii_lowercase();
    top.contains("@generated") || (top.contains("generated") && top.contains("do not edit"))
}

fn is_minified(content: &str) -> bool {
    content.len() > 2000 && content.len() / content.lines().count() > 500
}

fn is_picture(path: &str, content: &str) -> bool {
    let content = content.to_ascii_lowercase();
    has_extension(path, "svg")
        && !["<script", "javascript:", "onload", "onerror"].iter().any(|code| content.contains(code))
}

fn has_extension(path: &str, extensions: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| is_listed(&extension.to_ascii_lowercase(), extensions))
}

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn is_prose(path: &str) -> bool {
    let is_list = path.ends_with("CMakeLists.txt") || path.contains("requirements");
    has_extension(path, "md mdx rst adoc") || (has_extension(path, "txt") && !is_list)
}

pub fn is_test_or_doc(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    // Inside source code, a folder of such a name is as likely a feature.
    let is_sample = !folders.split('/').any(|folder| is_listed(folder, "src lib app pkg internal"))
        && folders.split('/').any(|folder| is_listed(folder, "doc docs example examples spec specs"));
    let names_tests = |name: &str| {
        name.to_ascii_lowercase()
            .split(['.', '_', '-'])
            .any(|word| is_listed(word, "test tests testdata fixture fixtures"))
    };
    is_sample
        || folders.split('/').chain([name]).any(names_tests)
        || name.contains(".spec.")
        || name.ends_with("_spec.rb")
        || is_prose(path)
}

/// Higher is read first, so that a ceiling or a cap cuts off the files that matter least.
pub fn risk(path: &str) -> u8 {
    let lower = path.to_ascii_lowercase();
    match RISKY_WORDS.split(' ').any(|word| lower.contains(word)) {
        _ if is_test_or_doc(path) => 0,
        false => 1,
        true => 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::Edit;

    const NOTICE: &str = "// Code generated by protoc. DO NOT EDIT.\n";

    fn edited(path: &str) -> ChangedFile {
        ChangedFile {
            path: path.into(),
            renamed_from: None,
            before: Some(Content::Text),
            after: Some(Content::Text),
            mode_changed: false,
            edits: vec![Edit { old: 0..1, new: 0..1 }],
        }
    }

    fn route(file: &ChangedFile, old: &str, new: &str) -> Route {
        let settings = FileSettings { exclude: vec!["docs/".into(), "*.snap".into()], ..Default::default() };
        Scope::new(&settings).unwrap().route(file, old, new, None)
    }

    #[test]
    fn paths_give_reasons() {
        for (path, reason) in [
            ("web/package-lock.json", "lock file"),
            ("Cargo.lock", "lock file"),
            ("a/vendor/x.go", "vendored"),
            ("app.min.js", "minified"),
            ("api.pb.go", "generated"),
            ("logo.svg", "image"),
            ("docs/a/b.md", "excluded by files.exclude"),
            ("src/a.snap", "excluded by files.exclude"),
        ] {
            assert_eq!(route(&edited(path), "a", "b"), Route::Skip(reason), "{path}");
        }
        assert_eq!(route(&edited("src/vendor.rs"), "a", "b"), Route::Read);
        assert_eq!(route(&edited("logo.svg"), "a", "<SCRIPT>"), Route::Read);
    }

    #[test]
    fn a_change_cannot_hide_itself() {
        let minified = "a;".repeat(2000);
        let moved = ChangedFile { renamed_from: Some("src/x.go".into()), ..edited("vendor/x.go") };
        assert_eq!(route(&moved, "a", "b"), Route::Read);
        let released =
            ChangedFile { renamed_from: Some("vendor/x.go".into()), edits: Vec::new(), ..edited("src/x.go") };
        assert_eq!(route(&released, "a", "a"), Route::ReadWhole);
        let handwritten = "# Helpers for auto-generated invoice numbers";
        assert_eq!(route(&edited("x.py"), handwritten, handwritten), Route::Read);
        assert_eq!(route(&edited("x.go"), "a", NOTICE), Route::Read);
        assert_eq!(route(&edited("x.go"), NOTICE, NOTICE), Route::Skip("generated"));
        assert_eq!(route(&edited("x.js"), "a", &minified), Route::Read);
        assert_eq!(route(&edited("x.js"), &minified, &minified), Route::Skip("minified"));
    }

    #[test]
    fn a_nul_byte_does_not_hide_source_code() {
        let binary = |path, before| ChangedFile { before, after: Some(Content::Binary), ..edited(path) };
        assert!(matches!(route(&binary("run", Some(Content::Text)), "a", ""), Route::Unreadable(_)));
        assert!(matches!(route(&binary("new.js", None), "", ""), Route::Unreadable(_)));
        assert_eq!(route(&binary("a.tgz", None), "", ""), Route::Skip("binary"));
    }

    #[test]
    fn a_filtered_file_is_not_reviewed_unless_it_is_only_large() {
        let filtered = |by_lfs| ChangedFile { after: Some(Content::Filtered { by_lfs }), ..edited("data") };
        assert!(matches!(route(&filtered(false), "a", ""), Route::Unreadable(_)));
        assert!(matches!(route(&filtered(true), "a", ""), Route::Skip(_)));
    }

    #[test]
    fn risky_code_ranks_above_code_and_tests() {
        assert_eq!(["src/auth/login.rs", "src/view.rs", "tests/auth.rs"].map(risk), [2, 1, 0]);
    }
}
