//! Runs the Gitea binary in a temporary folder.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::Command;

use crate::host::MAINTAINER;
use crate::server::free_port;
use crate::tools::isolated;

/// Gitea refuses to run as root, so root runs it as this user.
const NOBODY: u32 = 65_534;

/// Of every account.
pub const PASSWORD: &str = concat!("made-up-", "for-tests");

pub struct Process {
    /// With no slash at its end.
    pub address: String,
    child: std::process::Child,
    folder: TempDir,
}

impl Process {
    /// Makes a database with one administrator, and starts the server. It does not answer yet.
    pub async fn start(binary: &Path, prefix: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let home = folder.path();
        let is_root = home.metadata().unwrap().uid() == 0;
        // Gitea's git hooks run the binary again, and its user may not be able to reach the tools folder.
        let reachable = home.join("gitea");
        if fs::hard_link(binary.canonicalize().unwrap(), &reachable).is_err() {
            // A copy written by this process could be "busy" in a child that another test forks meanwhile.
            succeed(Command::new("cp").arg(binary).arg(&reachable)).await;
        }
        let port = free_port();
        let address = format!("http://127.0.0.1:{port}{prefix}");
        let settings = home.join("app.ini");
        fs::write(&settings, settings_text(home, port, &address, !prefix.is_empty())).unwrap();
        if is_root {
            for path in [home, &settings] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }

        let gitea = |arguments: &[&str]| {
            let mut command = isolated(if is_root { Path::new("setpriv") } else { &reachable }, home);
            if is_root {
                command.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")]);
                command.arg("--clear-groups").arg(&reachable);
            }
            command.current_dir(home).env("USER", "git").stdin(Stdio::null());
            command.arg("--config").arg(&settings).args(arguments);
            command
        };
        succeed(&mut gitea(&["migrate"]).into()).await;
        let mut create = gitea(&["admin", "user", "create", "--admin", "--must-change-password=false"]);
        create.args(["--username", MAINTAINER, "--password", PASSWORD, "--email", "maintainer@example.com"]);
        succeed(&mut create.into()).await;
        let log = File::create(home.join("web.log")).unwrap();
        let child = gitea(&["web"]).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Self { address, child, folder }
    }

    pub fn assert_running(&mut self) {
        if let Some(status) = self.child.try_wait().unwrap() {
            panic!("Gitea ended with {status}:\n{}", fs::read_to_string(self.folder.path().join("web.log")).unwrap());
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

async fn succeed(command: &mut Command) {
    let output = command.output().await.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} failed: {stdout}{stderr}");
}

fn settings_text(home: &Path, port: u16, address: &str, has_prefix: bool) -> String {
    let home = home.display();
    format!(
        "WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {address}/
LOCAL_ROOT_URL = {address}/
USE_SUB_URL_PATH = {has_prefix}
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
PAGING_NUM = 200
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"
    )
}
