//! Gazebo running freely, as a real robot would: sensors out, and `cmd_vel` in and kept for ever.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use r2r::geometry_msgs::msg::TransformStamped;
use r2r::rosgraph_msgs::msg::Clock;
use r2r::sensor_msgs::msg::{CompressedImage, Image, LaserScan};
use r2r::std_msgs::msg::Bool;
use r2r::tf2_msgs::msg::TFMessage;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::link::{Link, News};
use visuomotor::core::{Stamp, Verdict};
use visuomotor::report::Paths;
use visuomotor::ros::lockstep_world::RESET;
use visuomotor::ros::messages;
use visuomotor::ros::node::{Node, Publisher};
use visuomotor::ros::parameters::Parameters;
use visuomotor::ros::topics::{Service, queue};
use visuomotor::ros::velocities::VelocitySubscription;
use visuomotor::settings::GazeboSettings;
use visuomotor::vision::{Frame, RawImage, encode_jpeg};

/// The least simulated time between messages, in nanoseconds.
const CLOCK_PERIOD: i64 = 20_000_000;
const POSE_PERIOD: i64 = 50_000_000;

const LIDAR_FRAME: &str = "lidar";

enum CameraPublisher {
    Raw(Publisher<Image>),
    Jpeg(Publisher<CompressedImage>),
}

impl CameraPublisher {
    fn new(node: &mut Node, topic: &str) -> Result<Self> {
        Ok(match topic.ends_with("/compressed") {
            true => Self::Jpeg(node.publisher(topic, queue(2))?),
            false => Self::Raw(node.publisher(topic, queue(2))?),
        })
    }

    fn send(&self, taken: Stamp, image: RawImage) -> Result<()> {
        let header = messages::header(taken, "camera");
        match self {
            Self::Raw(publisher) => publisher.send(&messages::image(header, image)),
            Self::Jpeg(publisher) => {
                let data = encode_jpeg(&Frame::Raw(image).decode()?)?;
                publisher.send(&CompressedImage { header, format: "jpeg".into(), data });
            }
        }
        Ok(())
    }
}

fn scan(at: Stamp, scan: &gz_msgs::laserscan::LaserScan) -> LaserScan {
    LaserScan {
        header: messages::header(at, LIDAR_FRAME),
        angle_min: scan.angle_min as f32,
        angle_max: scan.angle_max as f32,
        angle_increment: scan.angle_step as f32,
        range_min: scan.range_min as f32,
        range_max: scan.range_max as f32,
        ranges: scan.ranges.iter().take(scan.count as usize).map(|&range| range as f32).collect(),
        ..LaserScan::default()
    }
}

/// Gazebo's scans do not say where the lidar is. The shipped robot's is at its centre, and faces forwards.
fn mounting() -> TFMessage {
    let mut link = TransformStamped {
        header: messages::header(Stamp(0), "base_link"),
        child_frame_id: LIDAR_FRAME.into(),
        ..Default::default()
    };
    link.transform.rotation.w = 1.0;
    TFMessage { transforms: vec![link] }
}

/// True, at most once in each period. A clock that went back starts afresh.
fn is_due(last: &mut Stamp, at: Stamp, period: i64) -> bool {
    let due = !(0..period).contains(&(at.0 - last.0));
    if due {
        *last = at;
    }
    due
}

pub fn serve(
    node: &mut Node,
    parameters: &mut Parameters<GazeboSettings>,
    mut link: Link,
    paths: &mut Paths,
) -> Result<()> {
    let mut commands = VelocitySubscription::new(node, "cmd_vel", parameters.current.stamped_commands)?;
    let mut resets = Service::new(node, "reset")?;
    let (clock, images) =
        (node.publisher("/clock", queue(1))?, CameraPublisher::new(node, &parameters.current.image_topic)?);
    let (poses, bumper) = (node.publisher("odom", queue(10))?, node.publisher("bumper", queue(10))?);
    let scans = node.publisher("scan", queue(2))?;
    let transforms = node.publisher("tf_static", queue(1).transient_local())?;
    transforms.send(&mounting());
    link.set_time_scale(parameters.current.time_scale)?;
    link.listen_to_clock(true)?;
    link.listen_to_lidar()?;
    link.place_robot()?;
    link.unpause()?;

    let mut rng = ChaCha8Rng::seed_from_u64(parameters.current.seed);
    let mut in_flight: VecDeque<(Stamp, Stamp, RawImage)> = VecDeque::new();
    let (mut now, mut last_pose, mut touched) = (Stamp(0), Stamp(0), false);
    while node.spin(Duration::from_millis(3)) {
        parameters.answer();
        let settings = &parameters.current;
        commands.take(node).into_iter().for_each(|command| link.drive(command));
        resets.trigger(|| {
            paths.begin();
            link.place_robot().map(|()| RESET.into()).map_err(|error| error.to_string())
        });
        for (at, news) in link.news.try_iter() {
            match news {
                News::Clock if is_due(&mut now, at, CLOCK_PERIOD) => clock.send(&Clock { clock: messages::time(at) }),
                News::Frame(image) if rng.random::<f64>() >= settings.link.loss => {
                    let delay = settings.link.delay + settings.link.jitter * rng.random_range(-1.0..=1.0);
                    let arrival = if delay > 0.0 { Stamp(at.0 + (delay * 1e9) as i64) } else { Stamp(0) };
                    in_flight.push_back((arrival, at, image));
                }
                News::Contact => touched = true,
                News::Pose(pose) if is_due(&mut last_pose, at, POSE_PERIOD) => {
                    poses.send(&messages::odometry(at, pose));
                    bumper.send(&Bool { data: std::mem::take(&mut touched) });
                    paths.extend(pose, settings.goal.contains(pose).then_some(Verdict::Success));
                }
                News::Scan(message) => scans.send(&scan(at, &message)),
                News::Clock | News::Frame(_) | News::Pose(_) => {}
            }
        }
        while in_flight.front().is_some_and(|(arrival, ..)| *arrival <= now) {
            in_flight.pop_front().into_iter().try_for_each(|(_, taken, image)| images.send(taken, image))?;
        }
    }
    link.drive(visuomotor::core::Velocity::ZERO);
    Ok(())
}
