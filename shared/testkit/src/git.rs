//! Repositories made by the real `git`, and its smart HTTP server.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::response::Response;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::tools::isolated;

/// A repository on the branch `main`, in a temporary folder. The same steps always give the same commit ids.
pub struct Repo {
    folder: TempDir,
    /// Seconds since 1970, a minute later for each command.
    date: AtomicU64,
}

impl Default for Repo {
    fn default() -> Self {
        Self::new()
    }
}

impl Repo {
    pub fn new() -> Self {
        let repo = Self { folder: TempDir::new().unwrap(), date: AtomicU64::new(1_700_000_000) };
        repo.git(&["init", "--initial-branch=main", "--template="]);
        repo
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in the working tree, making its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Runs git, which must succeed, and returns its trimmed output.
    pub fn git(&self, arguments: &[&str]) -> String {
        let date = format!("{} +0000", self.date.fetch_add(60, Ordering::Relaxed));
        let mut command = isolated("git", &self.path().join(".git"));
        for (role, name) in [("AUTHOR", "author"), ("COMMITTER", "maintainer")] {
            command.env(format!("GIT_{role}_NAME"), name).env(format!("GIT_{role}_DATE"), &date);
            command.env(format!("GIT_{role}_EMAIL"), format!("{name}@example.com"));
        }
        // Background upkeep would outlive the command, and race with the test.
        command.args(["-c", "maintenance.auto=false"]);
        let output = command.current_dir(self.path()).args(arguments).output().expect("git is installed");
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "git {arguments:?} failed: {stdout}{stderr}");
        stdout.trim().to_owned()
    }

    /// Commits everything in the working tree, even if that is nothing, and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }
}

/// Answers one request of git's smart HTTP protocol. `path_info` is such as `/info/refs` or `/git-upload-pack`.
pub async fn http_backend(git_dir: &Path, path_info: &str, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap();
    let mut command = tokio::process::Command::from(isolated("git", git_dir));
    command.arg("http-backend").env("GIT_PROJECT_ROOT", git_dir).env("GIT_HTTP_EXPORT_ALL", "1");
    command.env("PATH_INFO", path_info).env("QUERY_STRING", head.uri.query().unwrap_or_default());
    command.env("REQUEST_METHOD", head.method.as_str()).env("CONTENT_LENGTH", body.len().to_string());
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ] {
        if let Some(value) = head.headers.get(header) {
            command.env(variable, value.to_str().unwrap());
        }
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut child = command.spawn().expect("git is installed");
    let mut stdin = child.stdin.take().unwrap();
    // A refusal closes the pipe early, so a failed write is no error.
    let feed = async move { stdin.write_all(&body).await.ok() };
    let (_, output) = tokio::join!(feed, child.wait_with_output());
    from_cgi(output.unwrap().stdout)
}

fn from_cgi(mut output: Vec<u8>) -> Response {
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").expect("git http-backend sends headers");
    let body = output.split_off(end + 4);
    let mut response = Response::builder();
    for (name, value) in str::from_utf8(&output).unwrap().lines().filter_map(|line| line.split_once(": ")) {
        response = if name == "Status" { response.status(&value[..3]) } else { response.header(name, value) };
    }
    response.body(Body::from(body)).unwrap()
}
