//! Refining, on its own threads and on a snapshot, and saving the policies that come of it.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::keeper::{Keeper, Unsaved};
use super::settings::RefineSettings;
use super::{ControlError, ControlSettings};
use crate::agent::StepSync;
use crate::core::parameters::Values;
use crate::core::{Concern, Health};
use crate::learn::{Policy, Trainer};
use crate::store::Experience;

/// In timed steps, refining gives way to control and to the robot's other programs.
const NICENESS: i32 = 10;
/// As `top -H` shows it.
const THREAD_NAME: &str = "refining";

/// A snapshot to learn from, and what the policy is to say of itself.
pub(super) struct Lesson {
    pub experience: Experience,
    /// See [`History::digest`](crate::store::History::digest).
    pub digest: u64,
    pub revision: u64,
    pub settings: Values,
}

enum Job {
    Refine(Lesson),
    /// Answer when the earlier jobs are done, and if `closing`, the policy is saved and the learner gone.
    Report {
        closing: bool,
        done: Sender<()>,
    },
}

type Slot = Arc<Mutex<Option<Arc<Policy>>>>;

pub(super) struct Refiner {
    jobs: Sender<Job>,
    latest: Slot,
    incremental: bool,
    /// How many interactions the latest policy stands for, and the run's revision then.
    learned_from: Option<(usize, u64)>,
}

impl Refiner {
    pub fn start(
        settings: &ControlSettings,
        trainer: Trainer,
        policy: Option<Arc<Policy>>,
        learned_from: Option<(usize, u64)>,
        keeper: Option<Keeper>,
        health: Health,
    ) -> Result<Self, ControlError> {
        let gives_way = keeper.is_some() && settings.agent.step.sync == StepSync::Timed;
        let pool = ThreadPoolBuilder::new()
            .num_threads(settings.refine.threads)
            .thread_name(|_| THREAD_NAME.into())
            .start_handler(move |_| {
                if gives_way {
                    // On Linux this affects the calling thread alone.
                    let _ = rustix::process::nice(NICENESS);
                }
            })
            .build()
            .map_err(not_started)?;
        let (jobs, queue) = channel();
        let refiner =
            Self { jobs, latest: Arc::new(Mutex::new(policy)), incremental: trainer.is_incremental(), learned_from };
        let worker = Worker { trainer, pool, latest: Arc::clone(&refiner.latest), keeper, health };
        std::thread::Builder::new()
            .name(THREAD_NAME.into())
            .spawn(move || worker.serve(&queue))
            .map_err(not_started)?;
        Ok(refiner)
    }

    pub fn policy(&self) -> Option<Arc<Policy>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Growing by a share each time keeps the total cost near-linear.
    pub fn is_due(&self, interactions: usize, schedule: &RefineSettings) -> bool {
        let learned = self.learned_from.map_or(0, |(interactions, _)| interactions);
        let wanted = (learned as f64 * schedule.growth).max(schedule.min_interactions as f64);
        self.incremental || (interactions - learned) as f64 >= wanted
    }

    pub fn is_incremental(&self) -> bool {
        self.incremental
    }

    /// Whether the run has steps, and has changed since they were last learned from.
    pub fn is_behind(&self, interactions: usize, revision: u64) -> bool {
        interactions > 0 && self.learned_from != Some((interactions, revision))
    }

    /// Returns at once.
    pub fn refine(&mut self, lesson: Lesson) {
        self.learned_from = Some((lesson.experience.interactions().len(), lesson.revision));
        let _ = self.jobs.send(Job::Refine(lesson));
    }

    /// It hangs up when the jobs so far are done.
    pub fn report(&self, closing: bool) -> Receiver<()> {
        let (done, answer) = channel();
        let _ = self.jobs.send(Job::Report { closing, done });
        answer
    }

    pub fn wait(&self, closing: bool) {
        let _ = self.report(closing).recv();
    }
}

fn not_started(error: impl ToString) -> ControlError {
    ControlError::Threads(error.to_string())
}

struct Worker {
    trainer: Trainer,
    pool: ThreadPool,
    latest: Slot,
    keeper: Option<Keeper>,
    health: Health,
}

impl Worker {
    fn serve(mut self, queue: &Receiver<Job>) {
        loop {
            let first = queue.recv_timeout(Duration::from_secs(1));
            if first.as_ref().is_err_and(|error| *error == std::sync::mpsc::RecvTimeoutError::Disconnected) {
                return;
            }
            let (mut newest, mut waiting, mut closing) = (None, Vec::new(), false);
            for job in first.into_iter().chain(queue.try_iter()) {
                match job {
                    Job::Refine(lesson) => newest = Some(lesson),
                    Job::Report { closing: last, done } => {
                        closing |= last;
                        waiting.push(done);
                    }
                }
            }
            if let Some(lesson) = newest {
                self.refine(lesson);
            }
            if let Some(Err(error)) = self.keeper.as_mut().map(|keeper| keeper.save(&self.trainer, closing)) {
                self.health.raise(Concern::Learning, format!("could not save the policy: {error}"));
            }
            if closing {
                // Before anyone is woken, so that it clears its things off the cluster.
                return drop(self);
            }
            // Dropping the senders wakes those who wait.
            drop(waiting);
        }
    }

    fn refine(&mut self, Lesson { experience, digest, revision, settings }: Lesson) {
        let (began, count) = (Instant::now(), experience.interactions().len());
        let Self { trainer, pool, .. } = self;
        match pool.install(|| trainer.refine(&experience, &mut |_, _| {})) {
            Ok(mut policy) => {
                (policy.revision, policy.settings) = (Some(revision), settings);
                let policy = Arc::new(policy);
                tracing::debug!("refined on {count} interactions in {:.2} s", began.elapsed().as_secs_f64());
                self.health.clear(Concern::Learning);
                self.keeper.iter_mut().for_each(|keeper| {
                    keeper.unsaved = Some(Unsaved { policy: Arc::clone(&policy), steps: count, digest })
                });
                // The old policy is freed after the lock is let go.
                let _old = self.latest.lock().unwrap_or_else(PoisonError::into_inner).replace(policy);
            }
            Err(error) => self.health.raise(Concern::Learning, format!("refining failed: {error}")),
        }
    }
}
