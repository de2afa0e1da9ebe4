//! The `camera_check` program: how the learner's cameras behave, and what to change. It reads the
//! learner's parameters, and has no way to move the robot.

use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::time::Instant;

use anyhow::{Result, ensure};
use statrs::statistics::{Data, OrderStatistics};

use super::cameras::Camera;
use super::node::{Node, TICK};
use super::program;
use crate::control::FEW_FEATURES;
use crate::core::Now;
use crate::settings::LearnerSettings;
use crate::vision::{FeatureSettings, Frame, Picture, VisionError};

const WATCH_SECONDS: f64 = 5.0;
/// A stamp further off than this tells of a wrong clock, not of a delay.
const BELIEVABLE_DELAY: f64 = 5.0;

pub fn main() -> ! {
    program::run_bare("camera_check", |node| {
        let settings: LearnerSettings = node.settings_of(&node.resolve("learner"))?;
        node.use_sim_time(settings.use_sim_time)?;
        let mut usable = true;
        for topic in &settings.control.agent.image_topics {
            println!("{}", node.resolve(topic));
            usable &= check(node, topic, &settings)?;
        }
        ensure!(usable, "the learner could not work with these cameras");
        Ok(())
    })
}

/// One frame, as the learner would see it.
struct Described {
    size: (u32, u32),
    picture: Picture,
    features: usize,
    seconds: f64,
}

fn describe(frame: Frame, settings: &FeatureSettings) -> Result<Described, VisionError> {
    let began = Instant::now();
    let picture = frame.decode_whole()?;
    let size = picture.dimensions();
    let mut percept = settings.perceive(vec![picture])?;
    let (features, seconds) = (percept.features.len(), began.elapsed().as_secs_f64());
    Ok(Described { size, picture: percept.pictures.swap_remove(0), features, seconds })
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    Data::new(values.collect::<Vec<_>>()).quantile(share)
}

fn check(node: &mut Node, topic: &str, settings: &LearnerSettings) -> Result<bool> {
    let mut camera = Camera::new(node, topic, settings.image_reliability)?;
    let (mut arrivals, mut until) = (Vec::<(Now, f64)>::new(), node.clock.steady() + WATCH_SECONDS);
    // Frames are described on another thread, so that their times of arrival stay true.
    let (frames, waiting) = sync_channel(0);
    let features = settings.control.features.clone();
    let describer =
        std::thread::spawn(move || waiting.iter().map(|frame| describe(frame, &features)).collect::<Vec<_>>());
    while node.spin(TICK) && node.clock.steady() < until {
        if let Some(shot) = camera.take(node) {
            let now = node.clock.now();
            if arrivals.is_empty() {
                until = now.steady + WATCH_SECONDS;
            }
            arrivals.push((now, now.clock - shot.header.stamp.0 as f64 / 1e9));
            let _ = frames.try_send(shot.frame);
        }
    }
    drop(frames);
    let (described, refused): (Vec<_>, Vec<_>) =
        describer.join().unwrap_or_default().into_iter().partition(Result::is_ok);
    let described: Vec<Described> = described.into_iter().flatten().collect();
    let refusal = refused.into_iter().find_map(Result::err).map(|error| format!("frames were refused: {error}"));
    let (Some(last), [first, .., latest]) = (described.last(), arrivals.as_slice()) else {
        println!("  change    {}", refusal.unwrap_or_else(|| camera.diagnosis(node)));
        return Ok(false);
    };

    let measured = Measured {
        rate: (arrivals.len() - 1) as f64 / (latest.0.steady - first.0.steady),
        longest_gap: arrivals
            .windows(2)
            .map(|pair| pair[1].0.steady - pair[0].0.steady)
            .fold(until - latest.0.steady, f64::max),
        delay: quantile(arrivals.iter().map(|(_, delay)| *delay), 0.5),
        worst_delay: quantile(arrivals.iter().map(|(_, delay)| *delay), 0.95),
        features: quantile(described.iter().map(|frame| frame.features as f64), 0.5),
        seconds: quantile(described.iter().map(|frame| frame.seconds), 0.5),
    };
    let saved = PathBuf::from(format!("camera-check{}.png", node.resolve(topic).replace('/', "-")));
    println!("  size      {} × {}", last.size.0, last.size.1);
    println!("  rate      {:.1} frames a second, the longest gap {:.2} s", measured.rate, measured.longest_gap);
    println!("  delay     {:.3} s, and {:.3} s at the 95th percentile", measured.delay, measured.worst_delay);
    println!("  features  {:.0} a frame, in {:.0} ms", measured.features, 1000.0 * measured.seconds);
    if last.picture.save(&saved).is_ok() {
        println!("  picture   {}", saved.display());
    }
    let advice: Vec<String> = refusal.into_iter().chain(measured.advice(settings)).collect();
    advice.iter().for_each(|change| println!("  change    {change}"));
    if advice.is_empty() {
        println!("  change    nothing");
    }
    Ok(true)
}

struct Measured {
    rate: f64,
    longest_gap: f64,
    delay: f64,
    worst_delay: f64,
    features: f64,
    seconds: f64,
}

impl Measured {
    fn advice(&self, settings: &LearnerSettings) -> Vec<String> {
        let agent = &settings.control.agent;
        let (duration, settle) = (agent.step.duration, (10.0 * self.worst_delay).ceil() / 10.0);
        let believable = (-0.05..BELIEVABLE_DELAY).contains(&self.delay);
        let advice = [
            (
                self.rate * duration < 3.0,
                format!(
                    "steps will be uneven; raise the rate to {:.0} frames a second or more",
                    (3.0 / duration).ceil()
                ),
            ),
            (
                self.longest_gap > 0.5,
                "a gap of a second stops the robot; use a /compressed topic or smaller frames".into(),
            ),
            (
                !believable,
                "the stamps are not on this machine's clock, so the delay is unknown; synchronise the clocks".into(),
            ),
            (
                believable && self.worst_delay > agent.step.settle + duration / 4.0,
                format!("frames show the past; set step.settle to {settle}"),
            ),
            (believable && self.worst_delay > agent.reset.settle, format!("set reset.settle to {settle} or more")),
            (
                self.features < (3 * FEW_FEATURES).min(settings.control.features.max_count) as f64,
                "the view has few features; add light or posters, or set features.kind to subwindows".into(),
            ),
            (
                self.seconds > duration / 2.0,
                "describing a frame is slow; lower features.width, or raise step.duration".into(),
            ),
        ];
        advice.into_iter().filter_map(|(applies, change)| applies.then_some(change)).collect()
    }
}
