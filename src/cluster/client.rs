//! The learner's side: it stores shards and orders, queues one task for each tree, and collects the trees.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_nats::Subscriber;
use async_nats::jetstream::object_store::{self, ObjectStore};
use futures::{FutureExt, StreamExt};
use serde::Serialize;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::ClusterSettings;
use super::parcels::{Answer, Name, Order, Shard, Task, pack, version};
use super::server::{ANSWERS, MAX_AGE, ROLL_CALL, Server, TASKS, fetch};
use crate::forest::{Forest, GrowError, Grower, Job, Tree};
use crate::vision::Features;

const BUCKET_PREFIX: &str = "visuomotor-";
const SHARD_BYTES: usize = 16 << 20;
const ROLL_CALL_PERIOD: Duration = Duration::from_millis(500);
const SEARCH_PERIOD: Duration = Duration::from_secs(10);
const CLEARING_TIME: Duration = Duration::from_secs(2);
/// So many damaged trees in one sweep are grown again before giving up.
const MOST_REDONE: usize = 3;

pub struct Cluster {
    settings: ClusterSettings,
    cancelled: Arc<AtomicBool>,
    /// Made at the first job, and again after any failure.
    session: Mutex<Option<Session>>,
    runtime: Runtime,
}

impl Cluster {
    pub fn new(settings: ClusterSettings, cancelled: Arc<AtomicBool>) -> Result<Self, GrowError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(Self {
            settings,
            cancelled,
            session: Mutex::new(None),
            runtime: runtime.map_err(|e| GrowError(e.to_string()))?,
        })
    }

    fn end_session(&self) {
        if let Some(session) = self.session.lock().unwrap_or_else(PoisonError::into_inner).take() {
            self.runtime.block_on(async move { drop(timeout(CLEARING_TIME, session.clear()).await) });
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.end_session();
    }
}

impl Grower for Cluster {
    fn grow(&self, jobs: &[Job]) -> Result<Vec<Forest>, GrowError> {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let grown = self.runtime.block_on(async {
            let session = match &mut *session {
                Some(session) => session,
                none => none.insert(Session::begin(&self.settings).await?),
            };
            session.grow(jobs, Duration::from_secs_f64(self.settings.patience), &self.cancelled).await
        });
        drop(session);
        grown.map_err(|error| {
            self.end_session();
            GrowError(format!("cluster: {error}"))
        })
    }
}

/// Everything that one learner has on the server: a bucket, and the tasks under its name.
struct Session {
    server: Server,
    name: String,
    bucket: ObjectStore,
    arrivals: Subscriber,
    roll: (String, Subscriber),
    /// The frames that have been stored, and the shards that hold them.
    frames: Vec<Arc<Features>>,
    shards: Vec<Name>,
    stored: Instant,
    searched: Instant,
    tasks: u64,
}

impl Session {
    async fn begin(settings: &ClusterSettings) -> Result<Self> {
        let server = Server::connect(settings).await?;
        remove_abandoned_buckets(&server).await;
        let name = format!("{BUCKET_PREFIX}{:016x}", rand::random::<u64>());
        let config = object_store::Config { bucket: name.clone(), max_age: MAX_AGE, ..Default::default() };
        let inbox = server.client.new_inbox();
        let roll = (inbox.clone(), server.client.subscribe(inbox).await?);
        let bucket = server.jetstream.create_object_store(config).await?;
        let arrivals = server.client.subscribe(format!("{ANSWERS}.{name}")).await?;
        Ok(Self {
            server,
            name,
            bucket,
            arrivals,
            roll,
            frames: Vec::new(),
            shards: Vec::new(),
            stored: Instant::now(),
            searched: Instant::now(),
            tasks: 0,
        })
    }

    async fn clear(self) {
        let _ = self.server.queue.purge().filter(format!("{TASKS}.{}", self.name)).await;
        let _ = self.server.jetstream.delete_object_store(&self.name).await;
    }

    async fn store(&self, parcel: &impl Serialize) -> Result<Name> {
        let (name, bytes) = pack(parcel)?;
        self.bucket.put(name.to_string().as_str(), &mut bytes.as_slice()).await?;
        Ok(name)
    }

    /// Stores only the frames that are new, unless the old shards are near their expiry.
    async fn store_frames(&mut self, frames: &[Arc<Features>]) -> Result<()> {
        let extends = self.frames.iter().zip(frames).all(|(stored, frame)| Arc::ptr_eq(stored, frame));
        if !extends || self.stored.elapsed() > MAX_AGE / 2 {
            (self.frames, self.shards, self.stored) = (Vec::new(), Vec::new(), Instant::now());
        }
        let new = frames.get(self.frames.len()..).unwrap_or_default();
        let largest = new.iter().map(|frame| frame.descriptors().len()).max().unwrap_or(0);
        for shard in new.chunks((SHARD_BYTES / largest.max(1)).max(1)) {
            self.shards.push(self.store(&Shard::of(shard)).await?);
            self.frames.extend_from_slice(shard);
        }
        Ok(())
    }

    /// Returns the number that its answer will bear.
    async fn queue(&mut self, order: Name, tree: usize) -> Result<u64> {
        self.tasks += 1;
        let task = Task { version: version().into(), bucket: self.name.clone(), order, tree, number: self.tasks };
        let subject = format!("{TASKS}.{}", self.name);
        self.server.jetstream.publish(subject, serde_json::to_vec(&task)?.into()).await?.await?;
        Ok(self.tasks)
    }

    /// An answer's task and name. Announcements are lost while disconnected, so in a lull the bucket is searched.
    async fn next_answer(&mut self) -> Result<Option<(u64, String)>> {
        let numbered = |name: String| Some((name.split_once('.')?.0.parse().ok()?, name));
        if let Ok(announced) = timeout(ROLL_CALL_PERIOD, self.arrivals.next()).await {
            return Ok(numbered(String::from_utf8_lossy(&announced.context("the server has gone")?.payload).into()));
        }
        if self.searched.elapsed() < SEARCH_PERIOD {
            return Ok(None);
        }
        let search = async {
            let mut objects = self.bucket.list().await.ok()?;
            loop {
                if let Some(answer) = numbered(objects.next().await?.ok()?.name) {
                    return Some(answer);
                }
            }
        };
        let found = timeout(CLEARING_TIME, search).await.ok().flatten();
        if found.is_none() {
            self.searched = Instant::now();
        }
        Ok(found)
    }

    async fn grow(&mut self, jobs: &[Job<'_>], patience: Duration, cancelled: &AtomicBool) -> Result<Vec<Forest>> {
        let mut roll_call = RollCall { patience, answered: Instant::now(), called: None, stranger: None };
        while !roll_call.take(self).await? {
            ensure!(!cancelled.load(Ordering::Relaxed), "interrupted");
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let (mut orders, mut awaited) = (Vec::new(), HashMap::new());
        for (index, job) in jobs.iter().enumerate() {
            self.store_frames(job.frames).await?;
            orders.push(self.store(&Order::new(self.shards.clone(), &job.targets, job.recipe)).await?);
            for tree in 0..job.recipe.trees {
                awaited.insert(self.queue(orders[index], tree).await?, (index, tree));
            }
        }

        let mut trees: Vec<Vec<Option<Tree>>> = jobs.iter().map(|job| vec![None; job.recipe.trees]).collect();
        let mut redone = 0;
        roll_call.answered = Instant::now();
        while !awaited.is_empty() {
            ensure!(!cancelled.load(Ordering::Relaxed), "interrupted");
            roll_call.take(self).await?;
            let Some((number, name)) = self.next_answer().await? else { continue };
            if let Some((index, tree)) = awaited.remove(&number) {
                let width = jobs[index].frames.first().map_or(1, |frame| frame.width());
                match fetch::<Answer>(&self.bucket, &name).await {
                    Ok(Ok(grown)) if grown.is_valid(width) => trees[index][tree] = Some(grown),
                    Ok(Err(reason)) => bail!("a worker refused a task: {reason}"),
                    _ if redone == MOST_REDONE => bail!("workers keep sending damaged trees"),
                    _ => {
                        redone += 1;
                        awaited.insert(self.queue(orders[index], tree).await?, (index, tree));
                    }
                }
                roll_call.answered = Instant::now();
            }
            let _ = self.bucket.delete(&name).await;
        }
        for order in orders {
            let _ = self.bucket.delete(order.to_string()).await;
        }
        Ok(trees.into_iter().map(|forest| forest.into_iter().flatten().collect()).collect())
    }
}

/// Keeps asking whether any worker of this version is there.
struct RollCall {
    patience: Duration,
    answered: Instant,
    called: Option<Instant>,
    /// The version of a worker that answered, but cannot help.
    stranger: Option<String>,
}

impl RollCall {
    /// Whether one has answered since the last time. Fails when none has for too long.
    async fn take(&mut self, Session { server, roll: (inbox, answers), .. }: &mut Session) -> Result<bool> {
        if self.called.is_none_or(|called| called.elapsed() > ROLL_CALL_PERIOD) {
            self.called = Some(Instant::now());
            timeout(self.patience, server.client.publish_with_reply(ROLL_CALL, inbox.clone(), "".into())).await??;
        }
        let mut present = false;
        while let Some(answer) = answers.next().now_or_never().flatten() {
            match String::from_utf8_lossy(&answer.payload) {
                same if same == version() => (present, self.answered) = (true, Instant::now()),
                other if !other.is_empty() => self.stranger = Some(other.into()),
                _ => {}
            }
        }
        if self.answered.elapsed() < self.patience {
            return Ok(present);
        }
        Err(match &self.stranger {
            Some(other) => {
                anyhow!("refused a worker of version {other:?}, as this is {}; install the same on both", version())
            }
            None => anyhow!("no worker answers through {}; start `visuomotor worker`", server.name),
        })
    }
}

/// A killed learner's objects expire by themselves, but their empty bucket does not.
async fn remove_abandoned_buckets(server: &Server) {
    let mut streams = server.jetstream.streams();
    while let Some(Ok(stream)) = streams.next().await {
        let expired = SystemTime::from(stream.created).elapsed().is_ok_and(|age| age > MAX_AGE);
        if stream.config.name.starts_with(&format!("OBJ_{BUCKET_PREFIX}")) && stream.state.messages == 0 && expired {
            let _ = server.jetstream.delete_stream(&stream.config.name).await;
        }
    }
}
