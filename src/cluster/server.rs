//! The NATS server, as both a learner and a worker use it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use async_nats::jetstream::object_store::ObjectStore;
use async_nats::jetstream::stream::{self, RetentionPolicy, Stream};
use async_nats::{Client, ConnectOptions, jetstream};
use serde::de::DeserializeOwned;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use url::Url;

use super::ClusterSettings;
use super::parcels::unpack;

const QUEUE: &str = "VISUOMOTOR_TASKS";
/// Each learner's tasks go under its own bucket's name.
pub const TASKS: &str = "visuomotor.tasks";
/// Workers announce each answer's name under this and the bucket's name. Watching the bucket would miss some.
pub const ANSWERS: &str = "visuomotor.answers";
/// Workers answer a request here with their version.
pub const ROLL_CALL: &str = "visuomotor.workers";
/// What a killed learner leaves behind expires after this long.
pub const MAX_AGE: Duration = Duration::from_secs(12 * 3600);

const MAX_OBJECT_BYTES: usize = 1 << 30;
/// A download that gets nothing for this long has failed.
const STALLED: Duration = Duration::from_secs(20);

pub struct Server {
    pub client: Client,
    pub jetstream: jetstream::Context,
    pub queue: Stream,
    /// Its host and port, with no secret in them.
    pub name: String,
}

/// Splits off the user and password, or the token, so that no later message can show them.
fn address(url: &str) -> Result<(Url, ConnectOptions)> {
    let url = if url.contains("://") { url.to_owned() } else { format!("nats://{url}") };
    // An unescaped `/`, `?` or `#` in a password would leave part of it in what looks like the host.
    let is_plain = |url: &Url| url.has_host() && url.path().len() <= 1 && url.query().or(url.fragment()).is_none();
    let mut url = Url::parse(&url)
        .ok()
        .filter(is_plain)
        .context("the cluster's URL must be like nats://USER:PASSWORD@HOST:PORT, with any symbols percent-encoded")?;
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let options = match (decoded(url.username()), url.password().map(decoded)) {
        (user, Some(password)) => ConnectOptions::with_user_and_password(user, password),
        (token, None) if !token.is_empty() => ConnectOptions::with_token(token),
        _ => ConnectOptions::new(),
    };
    let _ = (url.set_username(""), url.set_password(None));
    Ok((url, options))
}

impl Server {
    pub async fn connect(settings: &ClusterSettings) -> Result<Self> {
        let ClusterSettings { url, credentials, ca_certificate, certificate, key, .. } = settings;
        let (url, mut options) = address(url)?;
        if !credentials.is_empty() {
            let unreadable = |error: std::io::Error| anyhow!("could not read the credentials file: {}", error.kind());
            options = options.credentials_file(credentials).await.map_err(unreadable)?;
        }
        if !ca_certificate.is_empty() {
            options = options.add_root_certificates(ca_certificate.into()).require_tls(true);
        }
        if !certificate.is_empty() {
            options = options.add_client_certificate(certificate.into(), key.into()).require_tls(true);
        }
        let name = url.authority().to_owned();
        let connected = options.name("visuomotor").ignore_discovered_servers().connect(url.as_str()).await;
        let client = connected.map_err(|error| anyhow!("could not connect to the NATS server at {name}: {error}"))?;
        let jetstream = jetstream::new(client.clone());
        let queue = stream::Config {
            name: QUEUE.into(),
            subjects: vec![format!("{TASKS}.*")],
            retention: RetentionPolicy::WorkQueue,
            max_age: MAX_AGE,
            ..Default::default()
        };
        let queue = jetstream.get_or_create_stream(queue).await;
        let queue =
            queue.map_err(|error| anyhow!("the NATS server at {name} needs JetStream, from its -js flag: {error}"))?;
        Ok(Self { client, jetstream, queue, name })
    }
}

/// Downloads a parcel, and checks it against the hash that ends its name.
pub async fn fetch<T: DeserializeOwned>(bucket: &ObjectStore, name: &str) -> Result<T> {
    let download = async {
        let mut object = bucket.get(name).await?;
        ensure!(object.info().size <= MAX_OBJECT_BYTES, "it is over the limit of {MAX_OBJECT_BYTES} bytes");
        let mut bytes = Vec::with_capacity(object.info().size + 1);
        while timeout(STALLED, object.read_buf(&mut bytes)).await?? > 0 {
            ensure!(bytes.len() <= MAX_OBJECT_BYTES, "it is longer than it says");
        }
        Ok(bytes)
    };
    unpack(name, &download.await.map_err(|error| anyhow!("object {name} is missing or damaged: {error}"))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_url_lets_its_secret_through() {
        for url in [
            "nats://me:hunter2@127.0.0.1:1",
            "hunter2@127.0.0.1",
            "tls://me:hunter2#@127.0.0.1",
            "nats://hunter2:12/x@127.0.0.1",
        ] {
            let shown = address(url).map_or_else(|error| format!("{error:#}"), |(url, _)| url.to_string());
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }
}
