//! `visuomotor worker`, and the options by which commands reach a cluster.

use anyhow::Result;
use clap::Args;

use crate::cluster::ClusterSettings;

#[derive(Args)]
pub struct ClusterOptions {
    /// A NATS server, such as nats://127.0.0.1:4222, with USER:PASSWORD@ or TOKEN@ if it needs them
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE")]
    credentials: Option<String>,
    /// The authority that signed the server's certificate. With it, TLS is required
    #[arg(long, value_name = "PEM")]
    ca_certificate: Option<String>,
    /// This machine's certificate, for a server that asks for one
    #[arg(long, value_name = "PEM", requires = "key")]
    certificate: Option<String>,
    /// That certificate's key
    #[arg(long, value_name = "PEM", requires = "certificate")]
    key: Option<String>,
}

impl ClusterOptions {
    pub fn laid_over(self, base: ClusterSettings) -> ClusterSettings {
        ClusterSettings {
            url: self.cluster.unwrap_or(base.url),
            credentials: self.credentials.unwrap_or(base.credentials),
            ca_certificate: self.ca_certificate.unwrap_or(base.ca_certificate),
            certificate: self.certificate.unwrap_or(base.certificate),
            key: self.key.unwrap_or(base.key),
            ..base
        }
    }
}

#[derive(Args)]
pub struct Worker {
    #[command(flatten)]
    cluster: ClusterOptions,
    /// How many trees to grow at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The most memory for descriptors. It must hold those of one whole run
    #[arg(long, value_name = "N", default_value_t = 4096)]
    cache_megabytes: u32,
    /// The node's parameter file, for its `cluster` settings
    #[command(flatten)]
    parameters: super::options::ParameterOptions,
}

impl Worker {
    pub fn run(self) -> Result<()> {
        let settings = self.cluster.laid_over(self.parameters.laid_over(&Default::default())?.control.cluster);
        anyhow::ensure!(!settings.url.is_empty(), "a worker needs --cluster URL");
        let threads = self.threads.map_or_else(rayon::current_num_threads, usize::from);
        crate::cluster::work(&settings, threads, self.cache_megabytes as usize * 1_000_000)
    }
}
