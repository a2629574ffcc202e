//! Blobs in one S3 bucket, whose lifecycle rule deletes old ones under `cache/`.

use std::path::Path;

use argus_state::{Blobs, StagedFile, StateError, check_blob_name};
use async_trait::async_trait;
use aws_sdk_s3::Client;
use aws_sdk_s3::primitives::{ByteStream, ByteStreamError};
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};

use crate::failure;

/// Each read or write of a file is handed to another thread, so small ones are slow.
const FILE_BUFFER_BYTES: usize = 256 * 1024;

pub struct S3Blobs {
    pub client: Client,
    pub bucket: String,
}

impl S3Blobs {
    async fn upload(&self, name: &str, body: ByteStream) -> Result<(), StateError> {
        check_blob_name(name)?;
        let request = self.client.put_object().bucket(&self.bucket).key(name).body(body);
        request.send().await.map(drop).map_err(|error| failure("write to S3", &error))
    }

    async fn download(&self, name: &str) -> Result<Option<ByteStream>, StateError> {
        check_blob_name(name)?;
        match self.client.get_object().bucket(&self.bucket).key(name).send().await {
            Ok(object) => Ok(Some(object.body)),
            // S3 says this only to a role that may list the bucket; others are denied.
            Err(error) if error.as_service_error().is_some_and(|error| error.is_no_such_key()) => Ok(None),
            Err(error) => Err(failure("read from S3", &error)),
        }
    }
}

#[async_trait]
impl Blobs for S3Blobs {
    async fn put(&self, name: &str, bytes: Vec<u8>) -> Result<(), StateError> {
        self.upload(name, bytes.into()).await
    }

    async fn get(&self, name: &str) -> Result<Option<Vec<u8>>, StateError> {
        match self.download(name).await? {
            Some(body) => Ok(Some(body.collect().await.map_err(cut_short)?.to_vec())),
            None => Ok(None),
        }
    }

    async fn put_file(&self, name: &str, from: &Path) -> Result<(), StateError> {
        let body = ByteStream::read_from().path(from).buffer_size(FILE_BUFFER_BYTES).build().await;
        self.upload(name, body.map_err(|error| StateError::at_path(from, &error))?).await
    }

    async fn get_file(&self, name: &str, to: &Path) -> Result<bool, StateError> {
        let Some(mut body) = self.download(name).await? else {
            return Ok(false);
        };
        let on_disk = |error: std::io::Error| StateError::at_path(to, &error);
        let staged = StagedFile::beside(to).map_err(on_disk)?;
        let mut file = BufWriter::with_capacity(FILE_BUFFER_BYTES, File::create(staged.path()).await.map_err(on_disk)?);
        while let Some(chunk) = body.try_next().await.map_err(cut_short)? {
            file.write_all(&chunk).await.map_err(on_disk)?;
        }
        file.flush().await.map_err(on_disk)?;
        staged.finish(to).map(|()| true).map_err(on_disk)
    }

    async fn delete(&self, name: &str) -> Result<(), StateError> {
        check_blob_name(name)?;
        let request = self.client.delete_object().bucket(&self.bucket).key(name);
        request.send().await.map(drop).map_err(|error| failure("delete from S3", &error))
    }
}

fn cut_short(error: ByteStreamError) -> StateError {
    StateError::cannot("finish reading from S3", &error)
}
