//! What Argus remembers and has yet to do: a store, queues, blobs and secrets.
