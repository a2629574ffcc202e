//! A real `llama-server` with a very small model. It speaks both protocols, and its answers mean nothing.

use std::fs::{self, File};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::server::free_port;
use crate::tools::{installed, isolated};

const START_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Llama {
    process: Child,
    origin: String,
    http: reqwest::Client,
    home: TempDir,
}

impl Llama {
    /// `None` if the server or the model is not installed.
    pub async fn start() -> Option<Self> {
        let (program, model) = (installed("llama/bin/llama-server")?, installed("smollm.gguf")?);
        let (home, port) = (TempDir::new().unwrap(), free_port().to_string());
        let process = isolated(program, home.path())
            .arg("--model")
            .arg(model)
            .args(["--host", "127.0.0.1", "--port", &port, "--ctx-size", "8192", "--offline", "--metrics"])
            // Its threads spin while they wait for each other, which is very slow on a busy machine.
            .args(["--threads", "1", "--parallel", "1", "--seed", "1"])
            .stdout(Stdio::null())
            .stderr(File::create(home.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut llama = Self { process, origin: format!("http://127.0.0.1:{port}"), http, home };

        let deadline = Instant::now() + START_TIMEOUT;
        while llama.get("health").await.is_err() {
            let is_starting = llama.process.try_wait().unwrap().is_none() && Instant::now() < deadline;
            let log = || fs::read_to_string(llama.home.path().join("log")).unwrap();
            assert!(is_starting, "llama-server did not start:\n{}", log());
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Some(llama)
    }

    /// The base address, which ends in `/v1`.
    pub fn url(&self) -> String {
        format!("{}/v1", self.origin)
    }

    /// The server's own count so far of prompt tokens that it did not have cached, and of tokens that it wrote.
    pub async fn counted_tokens(&self) -> (u64, u64) {
        let metrics = self.get("metrics").await.unwrap();
        let count = |name: &str| metrics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap();
        (count("llamacpp:prompt_tokens_total"), count("llamacpp:tokens_predicted_total"))
    }

    async fn get(&self, path: &str) -> reqwest::Result<String> {
        self.http.get(format!("{}/{path}", self.origin)).send().await?.error_for_status()?.text().await
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
