//! Every stored type. A change that an older release could misread raises that type's version.

use std::collections::BTreeMap;
use std::ops::Range;

use argus_domain::change::{ChangedFile, Sha};
use argus_domain::clock::Timestamp;
use argus_domain::contract::{Class, Contract};
use argus_domain::finding::{Dropped, Finding};
use argus_domain::gate::Verdict;
use argus_domain::host::{CommentId, PullRequest, RepoId, StatusContext};
use argus_domain::job::{RoundId, TaskId};
use argus_domain::ledger::{FindingId, Ledger};
use argus_domain::model::ModelChoice;
use argus_domain::report::{Arrow, BlastRadius, FileReport, Problem, Report, Usage};
use argus_domain::round::{BatchId, Done};
use argus_domain::settings::{ReviewSettings, Settings};
use argus_domain::triage::Sorted;
use argus_domain::usage::MicroUsd;
use argus_models::Response;
use argus_source::{BasePack, Manifest};
use argus_state::Stored;
use serde::{Deserialize, Serialize};

use crate::prompts::Prompts;

macro_rules! versions {
    ($($record:ty = $version:literal),* $(,)?) => {
        $(impl Stored for $record {
            const VERSION: u32 = $version;
        })*
    };
}

versions! {
    Latest = 1, Round = 1, History = 1, Book = 1, Acted = 1, Lease = 1, HeadVerdict = 1, SharedPack = 1,
    Ended = 1, Inputs = 1, Coverage = 1, Batch = 1, Reviewed = 1, Verified = 1, Budget = 1, Answer = 1,
}

/// The number of a subject's newest round.
#[derive(Serialize, Deserialize)]
pub struct Latest(pub u32);

/// What dispatch froze when it opened a round.
#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    pub id: RoundId,
    pub event: String,
    pub opened_at: Timestamp,
    /// The repository, for the journal.
    pub repo: String,
    /// `None` for a local change.
    pub pull: Option<Pull>,
    pub mode: Mode,
    pub settings: Settings,
    /// The reviewer's, if a model is to read the change.
    pub model: Option<ModelChoice>,
    pub reuses_answers: bool,
    /// Otherwise nothing goes to the host, and the round's records all expire.
    pub posts: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Pull {
    pub request: PullRequest,
    pub context: StatusContext,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Review,
    /// The operator's choice, and its reason.
    ChecksOnly(String),
    /// Nothing is read, and the status stays pending with this text.
    Held(String),
    Closed,
}

impl Round {
    pub fn head(&self) -> Option<&Sha> {
        self.pull.as_ref().map(|pull| &pull.request.head)
    }

    pub fn repo_id(&self) -> Option<&RepoId> {
        self.pull.as_ref().map(|pull| &pull.request.repo_id)
    }

    pub fn is_read_by_model(&self) -> bool {
        self.mode == Mode::Review && self.model.is_some()
    }

    pub fn has_tasks(&self) -> bool {
        matches!(self.mode, Mode::Review | Mode::ChecksOnly(_))
    }
}

#[derive(Serialize, Deserialize)]
pub struct History(pub Report);

/// A subject's ledger, and what the host is known to show of it. Only publish writes it.
#[derive(Default, Serialize, Deserialize)]
pub struct Book {
    pub ledger: Ledger,
    pub summary: Option<PostedSummary>,
    /// The commits on which this pull request has a verdict: one, except while it moves.
    pub heads: Vec<(Sha, StatusContext)>,
}

#[derive(Serialize, Deserialize)]
pub struct PostedSummary {
    pub id: CommentId,
    pub digest: String,
}

/// What the opt-in actions last did.
#[derive(Default, Serialize, Deserialize)]
pub struct Acted {
    /// The digest of the description's section.
    pub section: String,
    pub labels: Vec<String>,
    /// An approval or a request for changes may be on the host, whatever the settings say now.
    pub took_stance: bool,
    /// The reviews that Argus itself withdrew.
    pub withdrawn: Vec<String>,
}

/// Held while posting. Queues keep one server's or one stack's publishers apart, but not a CLI run beside them.
#[derive(Serialize, Deserialize)]
pub struct Lease {}

/// One pull request's share in a commit's status.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct HeadVerdict {
    pub verdict: Verdict,
    pub url: String,
    /// The host's status has taken this verdict into account.
    pub is_written: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SharedPack(pub BasePack);

/// A task that ended, well or badly, or a milestone.
#[derive(Default, Serialize, Deserialize)]
pub struct Ended {
    pub done: Done,
    pub problems: Vec<Problem>,
    /// When it ran, counted from the opening of the round.
    pub milliseconds: Range<u64>,
    /// The longest chain of model calls that ends with its last.
    pub serial_calls: u32,
}

/// What every model job of a round starts from.
#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub manifest: Option<Manifest>,
    pub prompts: Prompts,
    /// The date and what the change is for.
    pub introduction: String,
    pub contract: Contract,
    /// With what the repository may set.
    pub review: ReviewSettings,
    pub batches: Vec<Outline>,
}

/// The plan's account of every changed file, and what it found with no model.
#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    /// The merge base and the head.
    pub basis: String,
    pub files: Vec<CoveredFile>,
    pub found: Vec<Finding>,
    pub blast_radius: BlastRadius,
    pub notes: Vec<String>,
    pub moved: Vec<(FindingId, Finding)>,
    pub fixed: Vec<FindingId>,
    pub upheld: Vec<FindingId>,
}

#[derive(Serialize, Deserialize)]
pub struct CoveredFile {
    pub change: ChangedFile,
    /// Holds if all of `batches` get reviewed.
    pub report: FileReport,
    pub batches: Vec<BatchId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Review,
    Light,
    CrossFile,
    Brief,
}

/// A batch without its code.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub id: BatchId,
    pub purpose: Purpose,
    pub files: Vec<Sorted>,
}

/// The code for a set of reviewers and their verifier.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Batch {
    pub purpose: Purpose,
    pub text: String,
    pub files: Vec<ChangedFile>,
    /// Findings from earlier heads, for the verifier to judge again.
    pub earlier: Vec<(FindingId, Finding)>,
}

impl Batch {
    pub fn is_for_specialists(&self) -> bool {
        self.purpose == Purpose::Review && !self.files.is_empty()
    }
}

/// What a model says a change does.
#[derive(Default, Serialize, Deserialize)]
pub struct Description {
    pub summary: String,
    pub class: Option<Class>,
    /// By path.
    pub notes: BTreeMap<String, String>,
    pub flow: Vec<Arrow>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reviewed {
    pub description: Description,
    pub candidates: Vec<Finding>,
    pub dropped: Vec<Dropped>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Verified {
    pub confirmed: Vec<Finding>,
    /// Confirmed as critical, and waiting for the second verifier.
    pub for_sceptic: Vec<Finding>,
    pub unsure: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    pub fixed: Vec<FindingId>,
    pub upheld: Vec<FindingId>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Budget {
    /// As the providers reported it, by stage.
    pub stages: BTreeMap<String, Usage>,
    /// What counts against the ceilings: that usage, plus the worst case for calls whose usage never arrived.
    pub charged: Amount,
    pub holds: BTreeMap<TaskId, Hold>,
}

/// Tokens count only for a model with no price.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Amount {
    pub tokens: u64,
    pub cost: MicroUsd,
}

/// The worst case of one call in flight.
#[derive(Serialize, Deserialize)]
pub struct Hold {
    pub stage: String,
    pub amount: Amount,
    pub until: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct Answer(pub Response);
