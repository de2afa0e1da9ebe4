//! A worker: it takes one tree at a time for each of its threads, for as long as it runs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::context::GetStreamErrorKind;
use async_nats::jetstream::object_store::ObjectStore;
use async_nats::jetstream::{AckKind, ErrorCode, Message};
use futures::StreamExt;
use tokio::sync::Mutex;
use tokio::time::sleep;

use super::ClusterSettings;
use super::cache::Cache;
use super::parcels::{Answer, Name, Order, Shard, Task, pack, version};
use super::server::{ANSWERS, ROLL_CALL, Server, fetch};
use crate::forest::{Job, Tree};

const CONSUMER: &str = "workers";
/// A task whose worker has been silent for this long is given to another.
const ACK_WAIT: Duration = Duration::from_secs(6);
const HEARTBEAT: Duration = Duration::from_secs(2);

struct Worker {
    server: Server,
    /// One lock for both, held while downloading, so that nothing is fetched twice.
    held: Mutex<(Cache, LatestOrder)>,
}

type LatestOrder = Option<(Name, Arc<Order>)>;

/// Returns only if it cannot begin. A server that goes away later is waited for.
pub fn work(settings: &ClusterSettings, threads: usize, cache_bytes: usize) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let worker =
            Worker { server: Server::connect(settings).await?, held: Mutex::new((Cache::new(cache_bytes), None)) };
        let mut roll_calls = worker.server.client.subscribe(ROLL_CALL).await?;
        eprintln!("working for {} with {threads} threads, as version {}", worker.server.name, version());
        let answering = async {
            while let Some(call) = roll_calls.next().await {
                if let Some(caller) = call.reply {
                    let _ = worker.server.client.publish(caller, version().into()).await;
                }
            }
        };
        futures::join!(answering, futures::future::join_all((0..threads).map(|_| worker.serve())));
        Ok(())
    })
}

impl Worker {
    async fn serve(&self) {
        loop {
            if let Err(error) = self.take_tasks().await {
                eprintln!("{error}; trying again");
                sleep(ACK_WAIT).await;
            }
        }
    }

    async fn take_tasks(&self) -> Result<(), async_nats::Error> {
        let config = pull::Config { durable_name: Some(CONSUMER.into()), ack_wait: ACK_WAIT, ..Default::default() };
        // The server may have lost the queue in a restart.
        let queue = self.server.jetstream.get_or_create_stream(self.server.queue.cached_info().config.clone()).await?;
        let consumer: PullConsumer = queue.get_or_create_consumer(CONSUMER, config).await?;
        // One at a time, so that no task waits here while another worker is idle.
        while let Some(message) = consumer.batch().max_messages(1).expires(ACK_WAIT).messages().await?.next().await {
            let message = message?;
            let heartbeat = async {
                loop {
                    sleep(HEARTBEAT).await;
                    let _ = message.ack_with(AckKind::Progress).await;
                }
            };
            let verdict = tokio::select! { verdict = self.take(&message) => verdict?, never = heartbeat => never };
            message.ack_with(verdict).await?;
        }
        Ok(())
    }

    async fn take(&self, message: &Message) -> Result<AckKind, async_nats::Error> {
        let task = serde_json::from_slice::<Task>(&message.payload).ok();
        let Some(task) = task.filter(|task| task.version == version()) else {
            if message.info()?.delivered == 1 {
                eprintln!("left a task of another version to other workers; this is {}", version());
            }
            return Ok(AckKind::Nak(Some(HEARTBEAT)));
        };
        if let Err(error) = self.server.jetstream.get_stream(format!("OBJ_{}", task.bucket)).await {
            let gone = matches!(error.kind(), GetStreamErrorKind::JetStream(e) if e.error_code() == ErrorCode::STREAM_NOT_FOUND);
            return if gone { Ok(AckKind::Term) } else { Err(error.into()) };
        }
        let bucket = self.server.jetstream.get_object_store(&task.bucket).await?;
        let grown = self.grow(&task, &bucket).await;
        let answer: Answer =
            grown.map_err(|error| error.to_string()).inspect_err(|error| eprintln!("refused a task: {error}"));
        let (hash, bytes) = pack(&answer)?;
        let name = format!("{}.{}.{hash}", task.number, message.info()?.delivered);
        bucket.put(name.as_str(), &mut bytes.as_slice()).await?;
        self.server.client.publish(format!("{ANSWERS}.{}", task.bucket), name.into()).await?;
        Ok(AckKind::Ack)
    }

    async fn grow(&self, task: &Task, bucket: &ObjectStore) -> Result<Tree> {
        let mut held = self.held.lock().await;
        let (cache, latest) = &mut *held;
        let order = match latest {
            Some((name, order)) if *name == task.order => Arc::clone(order),
            _ => Arc::clone(&latest.insert((task.order, Arc::new(fetch(bucket, &task.order.to_string()).await?))).1),
        };
        cache.reserve(&order.shards);
        let mut frames = Vec::new();
        for &shard in &order.shards {
            if cache.get(shard).is_none() {
                let fetched = fetch::<Shard>(bucket, &shard.to_string()).await?.into_frames();
                ensure!(cache.insert(shard, fetched), "the job does not fit a worker's cache; raise --cache-megabytes");
            }
            frames.extend(cache.get(shard).into_iter().flatten());
        }
        drop(held);
        ensure!(
            frames.windows(2).all(|pair| pair[0].width() == pair[1].width()),
            "its shards have rows of different widths"
        );

        let (index, began) = (task.tree, Instant::now());
        let grow = move || Job { frames: &frames, targets: order.targets(), recipe: order.recipe }.grow_tree(index);
        let tree = tokio::task::spawn_blocking(grow).await?;
        let traffic = self.server.client.statistics();
        let [received, sent] = [&traffic.in_bytes, &traffic.out_bytes].map(|bytes| bytes.load(Ordering::Relaxed));
        let seconds = began.elapsed().as_secs_f64();
        eprintln!("grew tree {} in {seconds:.3} s; {received} bytes received and {sent} sent so far", task.number);
        Ok(tree)
    }
}
