//! Lockstep in Gazebo: a paused world, run on from one camera frame to the next.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::link::{Link, News};
use visuomotor::core::{Outcome, Velocity};
use visuomotor::ros::lockstep_world::{Scene, Stage};
use visuomotor::settings::GazeboSettings;
use visuomotor::tasks::{Goal, Pose, Scoring};
use visuomotor::vision::RawImage;

/// Gazebo's loop keeps to its real-time factor even while paused, and flat out it would take a whole core.
const STEPPING_SCALE: f64 = 1000.0;
const IDLE_LOOP_SECONDS: f64 = 0.002;
/// With no frame for this long, the camera's time has been missed by rounding, and physics is nudged on.
const NUDGE_AFTER: Duration = Duration::from_secs(5);
/// With no news for this long, Gazebo has done what it was asked.
const QUIET: Duration = Duration::from_secs(1);

pub struct PausedWorld {
    link: Link,
    settings: (Goal, Scoring),
    signalled: Arc<AtomicBool>,
    /// In nanoseconds of simulated time.
    step: i64,
    now: i64,
    frame_time: i64,
    pose: Option<Pose>,
    touched: bool,
}

impl PausedWorld {
    pub fn new(mut link: Link, settings: &GazeboSettings, signalled: Arc<AtomicBool>) -> Result<Self> {
        link.listen_to_clock(true)?;
        let running = || !signalled.load(Ordering::Relaxed);
        let clock = link.wait_for(&link.news, &running, |(at, news)| matches!(news, News::Clock).then_some(at));
        let now = clock.context("Gazebo publishes no clock")?.0;
        link.listen_to_clock(false)?;
        let (step, scoring) =
            ((settings.step.duration * 1e9) as i64, (settings.goal.clone(), settings.rewards.clone()));
        let mut world =
            Self { link, settings: scoring, signalled, step, now, frame_time: now, pose: None, touched: false };
        // The camera exists only once it has rendered. Then it is slowed to one frame for each step.
        world.find_frame_time()?;
        world.link.set_camera_rate(1.0 / settings.step.duration);
        world.find_frame_time()?;
        Ok(world)
    }

    /// Runs for a whole step, which must hold a frame, and notes the time of the last one.
    fn find_frame_time(&mut self) -> Result<()> {
        self.frame_time = self.now;
        self.next_frame(0, self.step)?;
        while let Ok((at, news)) = self.link.news.recv_timeout(QUIET) {
            if let News::Frame(_) = news {
                self.frame_time = at.0;
            }
        }
        Ok(())
    }

    /// Runs to one step after the last frame, and waits for a frame at least `least` later than that one.
    /// If none comes, it runs on by `nudge`.
    fn next_frame(&mut self, least: i64, nudge: i64) -> Result<RawImage> {
        let (from, began) = (self.now, Instant::now());
        let mut due = (self.frame_time + self.step).max(self.now + 1);
        self.touched = false;
        loop {
            let ticks = (due - self.now).unsigned_abs().div_ceil(self.link.tick.unsigned_abs());
            self.link.set_time_scale(STEPPING_SCALE)?;
            self.link.run_for(ticks as u32)?;
            self.now += ticks as i64 * self.link.tick;
            let asked = Instant::now();
            while asked.elapsed() < NUDGE_AFTER {
                ensure!(!self.signalled.load(Ordering::Relaxed), "interrupted");
                match self.link.news.recv_timeout(Duration::from_millis(100)) {
                    Ok((at, News::Frame(image))) if at.0 > self.frame_time + least => {
                        self.frame_time = at.0;
                        self.link.set_time_scale(self.link.tick as f64 / 1e9 / IDLE_LOOP_SECONDS)?;
                        return Ok(image);
                    }
                    Ok((_, News::Pose(pose))) => self.pose = Some(pose),
                    Ok((at, News::Contact)) => self.touched |= at.0 > from,
                    _ => {}
                }
            }
            let names = self.link.names();
            if began.elapsed() < 2 * NUDGE_AFTER {
                tracing::info!("waiting for a frame on {}", names.camera);
            }
            ensure!(
                began.elapsed().as_secs_f64() < names.patience,
                "no frame came on {}; check gazebo.camera and its update_rate",
                names.camera
            );
            due = self.now + nudge;
        }
    }

    fn scene(&mut self) -> Result<Scene> {
        let image = self.next_frame(self.step - 2 * self.link.tick, self.link.tick)?;
        let topic = &self.link.names().odometry;
        let pose = self.pose.with_context(|| format!("no pose came on {topic}; check gazebo.odometry"))?;
        let (goal, scoring) = &self.settings;
        Ok(Scene { image, pose, outcome: scoring.score(1.0, goal.contains(pose), self.touched) })
    }
}

impl Stage for PausedWorld {
    fn reset(&mut self) -> Result<Scene> {
        self.link.place_robot()?;
        Ok(Scene { outcome: Outcome::default(), ..self.scene()? })
    }

    fn step(&mut self, command: Velocity) -> Result<Scene> {
        self.link.drive(command);
        self.scene()
    }
}
