//! Fetching pull requests from git's own HTTP server.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use argus_source::{BasePack, Manifest, Side, Snapshot, SourceError, Wanted, fetch};
use argus_testkit::git::{Repo, http_backend};
use argus_testkit::server::Server;
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{branched, numbered, summary, text};

const TOKEN: &str = concat!("made-up", "-token");

/// Serves a repository at `/repo.git` to holders of the token, with a folder to fetch it into.
struct Host {
    repo: Repo,
    packs: TempDir,
    sent_bytes: Arc<AtomicUsize>,
    server: Server,
    runtime: Runtime,
}

impl Host {
    fn new(repo: Repo) -> Self {
        Self::with_fault(repo, |answer| answer)
    }

    fn with_fault(repo: Repo, fault: fn(Vec<u8>) -> Vec<u8>) -> Self {
        let (git_dir, sent_bytes) = (repo.path().join(".git"), Arc::new(AtomicUsize::new(0)));
        let counter = sent_bytes.clone();
        let serve = move |request: Request| async move {
            let uri = request.uri().to_string();
            if let Some(rest) = uri.strip_prefix("/old-name.git") {
                return (StatusCode::MOVED_PERMANENTLY, [("location", format!("/repo.git{rest}"))]).into_response();
            }
            let Some(path_info) = request.uri().path().strip_prefix("/repo.git").map(str::to_owned) else {
                return StatusCode::NOT_FOUND.into_response();
            };
            let given = request.headers().get("authorization").cloned();
            if given != Some(bearer(TOKEN)) {
                return (StatusCode::UNAUTHORIZED, format!("bad credential {given:?}")).into_response();
            }
            let (head, body) = http_backend(&git_dir, &path_info, request).await.into_parts();
            let body = fault(to_bytes(body, usize::MAX).await.unwrap().into());
            counter.fetch_add(body.len(), Ordering::Relaxed);
            Response::from_parts(head, Body::from(body))
        };
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(Server::start(Router::new().fallback(serve)));
        Self { repo, packs: TempDir::new().unwrap(), sent_bytes, server, runtime }
    }

    /// Makes `HEAD` a pull request into `main`.
    fn wanted(&self) -> Wanted {
        self.repo.git(&["update-ref", "refs/pull/1/head", "HEAD"]);
        Wanted {
            url: format!("{}repo.git", self.server.url),
            authorization: Some(bearer(TOKEN)),
            head_ref: "refs/pull/1/head".into(),
            head: self.repo.git(&["rev-parse", "HEAD"]).try_into().unwrap(),
            target_branch: "main".into(),
            trusted_branch: "main".into(),
        }
    }

    fn fetch(&self, base: Option<&BasePack>) -> (Manifest, Snapshot) {
        let manifest = fetch(&self.wanted(), self.packs.path(), base).unwrap();
        assert_eq!(manifest.merge_base.as_str(), self.repo.git(&["merge-base", "HEAD", "main"]));
        let snapshot = Snapshot::open(self.packs.path(), &manifest).unwrap();
        (manifest, snapshot)
    }

    fn failure(&self, adjust: impl FnOnce(&mut Wanted)) -> SourceError {
        let mut wanted = self.wanted();
        adjust(&mut wanted);
        let error = fetch(&wanted, self.packs.path(), None).unwrap_err();
        assert!(!format!("{error} {error:?} {:?}", error.hint()).contains(TOKEN));
        error
    }

    fn serve(&self, router: Router) -> Server {
        self.runtime.block_on(Server::start(router))
    }
}

fn bearer(token: &str) -> HeaderValue {
    format!("Bearer {token}").try_into().unwrap()
}

fn one_edit() -> Repo {
    let repo = branched(&[("file", "1\n")]);
    repo.write("file", "1\n2\n");
    repo.commit("Edit");
    repo
}

/// Adds commits to `branch`, each of which rewrites a file named after it.
fn advance(repo: &Repo, branch: &str, commits: usize) {
    repo.git(&["switch", branch]);
    let mut last = repo.git(&["rev-parse", "HEAD"]);
    for _ in 0..commits {
        repo.write(branch, last + "\n");
        last = repo.commit(branch);
    }
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_head_that_is_only_at_its_pull_ref_is_fetched_with_all_three_sides() {
    let (repo, target) = (one_edit(), "fix(ui)/#12+ü");
    repo.git(&["branch", target, "main"]);
    repo.git(&["switch", "main"]);
    repo.write("file", "trusted\n");
    repo.commit("Elsewhere");
    repo.git(&["switch", "--detach", "change"]);
    repo.git(&["branch", "--delete", "--force", "change"]);
    let host = Host::new(repo);
    let manifest = fetch(&Wanted { target_branch: target.into(), ..host.wanted() }, host.packs.path(), None).unwrap();
    assert_eq!(names_in(host.packs.path()), manifest.files().into_iter().collect());

    // As on another worker, which has a neighbour's half-written file.
    let manifest: Manifest = serde_json::from_str(&serde_json::to_string(&manifest).unwrap()).unwrap();
    fs::write(host.packs.path().join(format!("pack-{}.idx", "0".repeat(40))), "half").unwrap();
    let snapshot = Snapshot::open(host.packs.path(), &manifest).unwrap();
    assert_eq!(summary(&snapshot), ["file +1 -0"]);
    assert_eq!(
        [Side::Base, Side::Head, Side::Trusted].map(|side| text(&snapshot, side, "file")),
        ["1\n", "1\n2\n", "trusted\n"]
    );
    assert_eq!(snapshot.commit_messages(), ["Edit"]);
}

#[test]
fn history_is_deepened_to_the_merge_base_and_not_to_the_root() {
    let repo = Repo::new();
    repo.write("ancient", "gone long before the fork\n");
    repo.commit("Root");
    let ancient = gix::ObjectId::from_hex(repo.git(&["rev-parse", "HEAD:ancient"]).as_bytes()).unwrap();
    repo.git(&["rm", "ancient"]);
    advance(&repo, "main", 190);
    repo.git(&["branch", "change"]);
    advance(&repo, "main", 55);
    advance(&repo, "change", 10);
    let host = Host::new(repo);
    let (manifest, snapshot) = host.fetch(None);
    assert_eq!(summary(&snapshot), ["change +1 -0"]);
    assert_eq!(snapshot.commit_messages(), ["change"; 10]);
    for name in manifest.files() {
        let pack = gix::odb::pack::Bundle::at(host.packs.path().join(name), gix::hash::Kind::Sha1).unwrap();
        assert_eq!(pack.index.lookup(ancient), None);
    }
}

#[test]
fn the_first_common_commit_is_not_taken_for_the_merge_base() {
    // The first step reaches the fork from both sides, but the better base is deep in one side's merged branch.
    for (deep, other) in [("change", "main"), ("main", "change")] {
        let repo = branched(&[]);
        advance(&repo, other, 1);
        repo.git(&["branch", "side"]);
        advance(&repo, "side", 55);
        advance(&repo, deep, 1);
        repo.git(&["merge", "--no-ff", "side"]);
        advance(&repo, other, 1);
        repo.git(&["switch", "change"]);
        let host = Host::new(repo);
        assert_eq!(host.fetch(None).0.merge_base.as_str(), host.repo.git(&["rev-parse", &format!("{other}^")]));
    }
}

#[test]
fn unrelated_histories_have_no_merge_base() {
    let repo = one_edit();
    repo.git(&["switch", "--orphan", "unrelated"]);
    repo.commit("Another root");
    assert!(matches!(Host::new(repo).failure(|_| ()), SourceError::NoMergeBase { shallow: false }));
}

#[test]
fn later_rounds_share_the_base_pack_and_download_less() {
    let bulk: String = (0..4000).map(|number| argus_domain::text::digest([number.to_string()]) + "\n").collect();
    let repo = branched(&[("bulk", &bulk)]);
    advance(&repo, "main", 2);
    advance(&repo, "change", 1);
    let host = Host::new(repo);
    let (first, _) = host.fetch(None);
    let first_bytes = host.sent_bytes.swap(0, Ordering::Relaxed);
    let base_bytes = fs::metadata(host.packs.path().join(&first.base.files()[0])).unwrap().len() as usize;
    assert!(first_bytes < base_bytes * 11 / 10, "{first_bytes} for a base of {base_bytes}");

    advance(&host.repo, "main", 10);
    host.repo.git(&["switch", "change"]);
    host.repo.write("bulk", bulk + "more\n");
    host.repo.commit("Edit");
    let (second, snapshot) = host.fetch(Some(&first.base));
    assert_eq!(second.base, first.base);
    assert_eq!(summary(&snapshot), ["bulk +1 -0", "change +1 -0"]);
    assert!(host.sent_bytes.load(Ordering::Relaxed) < first_bytes / 10);
}

#[test]
fn history_reaches_behind_the_merge_base_however_old_the_base_pack() {
    let repo = branched(&[]);
    advance(&repo, "main", 55);
    let host = Host::new(repo);
    let base = host.fetch(None).0.base;
    for (later_commits, held) in [(0, 49), (20, 69), (60, 49)] {
        advance(&host.repo, "main", later_commits);
        host.repo.git(&["branch", "--force", "change"]);
        advance(&host.repo, "change", 1);
        let found = host.fetch(Some(&base)).1.history("main", &[], 1000).unwrap();
        let newest = host.repo.git(&["rev-list", "main", &format!("--max-count={held}"), "--"]);
        assert_eq!(Vec::from_iter(found.iter().map(|change| change.commit.as_str())), Vec::from_iter(newest.lines()));
    }
}

#[test]
fn a_base_pack_still_serves_after_its_commit_is_gone_from_the_host() {
    let repo = one_edit();
    advance(&repo, "main", 1);
    repo.git(&["switch", "change"]);
    let host = Host::new(repo);
    let (first, _) = host.fetch(None);
    host.repo.git(&["branch", "--force", "main", "main^"]);
    host.repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    host.repo.git(&["gc", "--prune=now"]);
    assert_eq!(summary(&host.fetch(Some(&first.base)).1), ["file +1 -0"]);
}

#[test]
fn a_head_that_is_the_target_changes_nothing() {
    let (_, snapshot) = Host::new(branched(&[("file", "1\n")])).fetch(None);
    assert!(summary(&snapshot).is_empty() && snapshot.commit_messages().is_empty());
}

#[test]
fn fetches_can_share_a_folder_at_once() {
    let repo = branched(&[("file", &numbered("line", 500))]);
    advance(&repo, "change", 2);
    let host = Host::new(repo);
    let (wanted, packs) = (host.wanted(), host.packs.path());
    let read = || summary(&Snapshot::open(packs, &fetch(&wanted, packs, None).unwrap()).unwrap());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(read(), ["change +1 -0"]));
        }
    });
}

#[test]
fn refs_that_moved_or_are_absent_are_told_apart() {
    let host = Host::new(one_edit());
    let head = host.wanted().head;
    let moved = host.failure(|wanted| wanted.head = "1".repeat(40).try_into().unwrap());
    assert!(matches!(moved, SourceError::HeadMoved { found } if found == Some(head)));
    let absent = host.failure(|wanted| wanted.head_ref = "refs/pull/1/hea".into());
    assert!(matches!(absent, SourceError::HeadMoved { found: None }));
    assert!(matches!(host.failure(|wanted| wanted.target_branch = "mai".into()), SourceError::UnknownRevision { .. }));
}

#[test]
fn failures_say_whether_to_try_again_and_show_no_token() {
    let host = Host::new(one_edit());
    let wrong = host.failure(|wanted| wanted.authorization = Some(bearer(&format!("{TOKEN}-expired"))));
    assert!(matches!(wrong, SourceError::Unauthorized));

    let busy = host.serve(Router::new().fallback(async || (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "60")])));
    assert!(matches!(host.failure(|wanted| wanted.url = busy.url.to_string()), SourceError::Unreachable(_)));

    let website = host.serve(Router::new().fallback(async || "Sign in"));
    for url in [
        website.url.to_string(),
        format!("{}other.git", host.server.url),
        host.wanted().url.replace("://", &format!("://user:{TOKEN}@")),
        format!("file://{}", host.repo.path().display()),
    ] {
        assert!(matches!(host.failure(|wanted| wanted.url = url), SourceError::Unfetchable(_)));
    }
}

#[test]
fn a_pack_that_is_cut_off_is_worth_a_retry_and_leaves_nothing() {
    let host = Host::with_fault(one_edit(), |mut answer| {
        if answer.windows(4).any(|bytes| bytes == b"PACK") {
            answer.truncate(answer.len() - 40);
        }
        answer
    });
    assert!(matches!(host.failure(|_| ()), SourceError::Unreachable(_)));
    assert!(names_in(host.packs.path()).is_empty());
}

#[test]
fn a_redirect_is_followed_only_within_its_origin() {
    let host = Host::new(one_edit());
    let renamed = Wanted { url: format!("{}old-name.git", host.server.url), ..host.wanted() };
    assert_eq!(fetch(&renamed, host.packs.path(), None).unwrap().head, renamed.head);

    let visits = Arc::new(AtomicUsize::new(0));
    let counter = visits.clone();
    let other = host.serve(Router::new().fallback(async move || counter.fetch_add(1, Ordering::Relaxed).to_string()));
    let target = other.url.to_string();
    let redirecting = host.serve(Router::new().fallback(async move || Redirect::temporary(&target)));
    let error = host.failure(|wanted| wanted.url = redirecting.url.to_string());
    assert!(error.to_string().contains("refused to follow"), "{error}");
    assert_eq!(visits.load(Ordering::Relaxed), 0);
}
