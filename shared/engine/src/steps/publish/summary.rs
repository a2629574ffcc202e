//! Keeps one summary comment up to date.

use argus_domain::comments;
use argus_domain::door::{Marker, SafeText};
use argus_domain::host::CommentId;
use argus_domain::report::{Problem, Report};
use argus_domain::text::digest;
use argus_forges::HostError;

use super::Visit;
use crate::error::StepError;
use crate::records::PostedSummary;

impl Visit<'_> {
    pub(super) async fn post_summary(&self, report: &Report, notes: &[Problem]) -> Result<(), StepError> {
        let body = comments::summary(&self.door, report, notes, &self.round.settings.review, self.forge.capabilities());
        let digest = digest([self.round.id.to_string().as_str(), body.as_str()]);
        let id = match self.rounds.book(&self.round.id.subject).await?.0.summary {
            Some(posted) if posted.digest == digest => return Ok(()),
            Some(posted) if self.edit(&posted.id, &body).await? => posted.id,
            _ => self.find_or_create(&body).await?,
        };
        Ok(self
            .update_book(|book| book.summary = Some(PostedSummary { id: id.clone(), digest: digest.clone() }))
            .await?)
    }

    async fn find_or_create(&self, body: &SafeText) -> Result<CommentId, HostError> {
        let name = &self.pull.request.name;
        let own = self.forge.own_comments(name).await?;
        match own.into_iter().find(|comment| Marker::of(&comment.body) == Some(Marker::Summary)) {
            Some(comment) if self.edit(&comment.id, body).await? => Ok(comment.id),
            _ => self.forge.create_comment(name, body).await,
        }
    }

    /// Whether the comment is still there.
    async fn edit(&self, id: &CommentId, body: &SafeText) -> Result<bool, HostError> {
        match self.forge.edit_comment(&self.pull.request.name, id, body).await {
            Err(HostError::NotFound { .. }) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}
