//! One robot in Gazebo, over gz-transport.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gz_msgs::boolean::Boolean;
use gz_msgs::empty::Empty;
use gz_msgs::image::PixelFormatType;
use gz_msgs::physics::Physics;
use gz_msgs::twist::Twist;
use gz_msgs::vector3d::Vector3d;
use gz_msgs::world_control::WorldControl;
use gz_msgs_common::GzMessage;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use visuomotor::core::{Stamp, Velocity};
use visuomotor::settings::{GazeboNames, GazeboSettings};
use visuomotor::tasks::{Goal, Pose, Slip, Starts};
use visuomotor::vision::RawImage;

const ANSWER_TIME: Duration = Duration::from_secs(20);
const DISCOVERY_TIME: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(200);

/// Something that Gazebo has published. Its time comes beside it.
pub enum News {
    Clock,
    Frame(RawImage),
    Pose(Pose),
    Contact,
    Scan(Box<gz_msgs::laserscan::LaserScan>),
}

pub struct Link {
    node: gz_transport::Node,
    names: GazeboNames,
    commands: gz_transport::Publisher<Twist>,
    sender: Sender<(Stamp, News)>,
    pub news: Receiver<(Stamp, News)>,
    /// The height at which the model was put into the world.
    height: f64,
    gravity: Vector3d,
    starts: (Starts, Goal, ChaCha8Rng),
    /// This episode's, the most that it can be, and what it is drawn from.
    slip: (Slip, f64, ChaCha8Rng),
    /// The length of one step of physics, in nanoseconds.
    pub tick: i64,
}

fn stamp(time: &gz_msgs::time::Time) -> Stamp {
    Stamp(time.sec * 1_000_000_000 + i64::from(time.nsec))
}

fn vector(x: f64, y: f64, z: f64) -> Vector3d {
    Vector3d { x, y, z, ..Default::default() }
}

fn frame(image: gz_msgs::image::Image) -> News {
    let encoding = match image.pixel_format_type.enum_value_or_default() {
        PixelFormatType::RGB_INT8 => "rgb8".into(),
        PixelFormatType::BGR_INT8 => "bgr8".into(),
        PixelFormatType::RGBA_INT8 => "rgba8".into(),
        PixelFormatType::L_INT8 => "mono8".into(),
        PixelFormatType::L_INT16 => "mono16".into(),
        // The learner then refuses it by this name.
        other => format!("{other:?}"),
    };
    News::Frame(RawImage {
        width: image.width,
        height: image.height,
        encoding,
        is_bigendian: false,
        step: image.step,
        data: image.data,
    })
}

fn pose(pose: &gz_msgs::pose::Pose) -> News {
    let turn = &pose.orientation;
    News::Pose(Pose { x: pose.position.x, y: pose.position.y, heading: 2.0 * turn.z.atan2(turn.w) })
}

/// A link has an element of that name too, which is true or false.
fn gravity_in(world: &str) -> Vector3d {
    let numbers = |rest: &str| {
        let words = rest.split('<').next()?.split_whitespace();
        words.map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>()?.try_into().ok()
    };
    let [x, y, z] = world.split("<gravity>").skip(1).find_map(numbers).unwrap_or([0.0, 0.0, -9.8]);
    vector(x, y, z)
}

/// Waits for the named world, or for the only one.
fn find_world(node: &gz_transport::Node, names: &GazeboNames, running: &dyn Fn() -> bool) -> Result<String> {
    let began = Instant::now();
    loop {
        let services = node.service_list();
        let worlds = services.iter().filter_map(|service| {
            service.strip_prefix("/world/")?.strip_suffix("/control").filter(|name| !name.contains('/'))
        });
        let worlds: Vec<&str> = worlds.collect();
        match (names.world.as_str(), worlds.as_slice()) {
            (_, []) => {}
            ("", [only]) => return Ok((*only).into()),
            (wanted, _) if worlds.contains(&wanted) => return Ok(wanted.into()),
            (wanted, _) => bail!("gazebo.world is {wanted:?}, but Gazebo's worlds are: {}", worlds.join(", ")),
        }
        ensure!(
            running() && began.elapsed().as_secs_f64() < names.patience,
            "found no Gazebo world; start one, with the same GZ_PARTITION"
        );
        std::thread::sleep(POLL);
    }
}

impl Link {
    /// Leaves the world paused.
    pub fn connect(settings: &GazeboSettings, running: &dyn Fn() -> bool) -> Result<Self> {
        let mut node = gz_transport::Node::new().context("could not start gz-transport")?;
        let names = GazeboNames { world: find_world(&node, &settings.gazebo, running)?, ..settings.gazebo.clone() };
        let commands = node.advertise(&names.commands).context("gazebo.commands is not a valid topic")?;
        let (sender, news) = channel();
        let starts = (settings.starts.clone(), settings.goal.clone(), ChaCha8Rng::seed_from_u64(settings.seed));
        let slip = (Slip::default(), settings.slip, ChaCha8Rng::seed_from_u64(!settings.seed));
        let (height, gravity, tick) = Default::default();
        let mut link = Self { node, names: names.clone(), commands, sender, news, height, gravity, starts, slip, tick };

        link.measure_tick(running)?;
        let world: gz_msgs::stringmsg::StringMsg =
            link.ask("generate_world_sdf", &gz_msgs::sdf_generator_config::SdfGeneratorConfig::new())?;
        link.check_systems(&world.data)?;
        link.gravity = gravity_in(&world.data);
        let scene: gz_msgs::scene::Scene = link.ask("scene/info", &Empty::new())?;
        let model = scene.model.iter().find(|model| model.name == names.model).with_context(|| {
            let models: Vec<&str> = scene.model.iter().map(|model| model.name.as_str()).collect();
            format!("gazebo.model is {:?}, but the world's models are: {}", names.model, models.join(", "))
        })?;
        link.height = model.pose.position.z;

        link.listen(&names.camera, |image: gz_msgs::image::Image| Some((stamp(&image.header.stamp), frame(image))))?;
        link.listen(&names.odometry, |odometry: gz_msgs::odometry::Odometry| {
            Some((stamp(&odometry.header.stamp), pose(&odometry.pose)))
        })?;
        link.listen(&names.contacts, |contacts: gz_msgs::contacts::Contacts| {
            (!contacts.contact.is_empty()).then(|| (stamp(&contacts.header.stamp), News::Contact))
        })?;
        Ok(link)
    }

    fn measure_tick(&mut self, running: &dyn Fn() -> bool) -> Result<()> {
        self.run_for(1)?;
        let topic = format!("/world/{}/stats", self.names.world);
        let (sender, stats) = channel::<gz_msgs::world_stats::WorldStatistics>();
        ensure!(self.node.subscribe(&topic, move |latest| drop(sender.send(latest))), "could not listen to {topic}");
        let tick = |latest: gz_msgs::world_stats::WorldStatistics| {
            stamp(&latest.sim_time).0.checked_div(latest.iterations as i64)
        };
        self.tick = self
            .wait_for(&stats, running, |latest| tick(latest).filter(|tick| *tick > 0))
            .context("Gazebo does not step")?;
        _ = self.node.unsubscribe(&topic);
        Ok(())
    }

    /// The first of some `messages` that is `wanted`, within `gazebo.patience`.
    pub fn wait_for<M, T>(
        &self,
        messages: &Receiver<M>,
        running: &dyn Fn() -> bool,
        wanted: impl FnMut(M) -> Option<T>,
    ) -> Option<T> {
        let began = Instant::now();
        let is_patient = || running() && began.elapsed().as_secs_f64() < self.names.patience;
        std::iter::from_fn(|| is_patient().then(|| messages.recv_timeout(POLL).ok())).flatten().find_map(wanted)
    }

    /// Once the world has stepped, its systems have made themselves known. Only the camera may take longer, so for that
    /// the world's own text is asked too.
    fn check_systems(&self, world: &str) -> Result<()> {
        let began = Instant::now();
        loop {
            let serves =
                |service: &str| self.node.service_list().contains(&format!("/world/{}/{service}", self.names.world));
            let has_sensors = world.contains("systems::Sensors") || self.node.topic_list().contains(&self.names.camera);
            let systems = [
                ("UserCommands", serves("set_pose")),
                ("SceneBroadcaster", serves("scene/info")),
                ("Sensors", has_sensors),
            ];
            let lacking = Vec::from_iter(systems.into_iter().filter(|(_, is_there)| !is_there).map(|(name, _)| name));
            if lacking.is_empty() {
                return Ok(());
            }
            ensure!(
                began.elapsed() < DISCOVERY_TIME,
                "the world lacks these systems: {}; add their plugins, as in worlds/room.sdf",
                lacking.join(", ")
            );
            std::thread::sleep(POLL);
        }
    }

    fn listen<T: GzMessage>(&mut self, topic: &str, read: fn(T) -> Option<(Stamp, News)>) -> Result<()> {
        let sender = self.sender.clone();
        let forward = move |message| read(message).into_iter().for_each(|news| drop(sender.send(news)));
        ensure!(topic.is_empty() || self.node.subscribe(topic, forward), "{topic:?} is not a valid Gazebo topic");
        Ok(())
    }

    /// Gazebo publishes its clock at every step of physics, which is costly, so only on request.
    pub fn listen_to_clock(&mut self, listen: bool) -> Result<()> {
        let topic = format!("/world/{}/clock", self.names.world);
        if listen {
            return self.listen(&topic, |clock: gz_msgs::clock::Clock| Some((stamp(&clock.sim), News::Clock)));
        }
        _ = self.node.unsubscribe(&topic);
        Ok(())
    }

    pub fn listen_to_lidar(&mut self) -> Result<()> {
        let topic = self.names.lidar.clone();
        self.listen(&topic, |scan: gz_msgs::laserscan::LaserScan| {
            Some((stamp(&scan.header.stamp), News::Scan(scan.into())))
        })
    }

    fn ask<Answer: GzMessage>(&mut self, service: &str, request: &impl GzMessage) -> Result<Answer> {
        let service = format!("/world/{}/{service}", self.names.world);
        match self.node.request(&service, request, ANSWER_TIME) {
            Some((answer, true)) => Ok(answer),
            _ => bail!("Gazebo did not answer {service}; is it still running?"),
        }
    }

    fn order(&mut self, service: &str, request: &impl GzMessage) -> Result<()> {
        self.ask::<Boolean>(service, request).map(drop)
    }

    pub fn drive(&mut self, velocity: Velocity) {
        let [x, y, z, roll, pitch, yaw] = self.slip.0.applied_to(velocity).axes();
        let (linear, angular) = (Some(vector(x, y, z)).into(), Some(vector(roll, pitch, yaw)).into());
        let _ = self.commands.publish(&Twist { linear, angular, ..Default::default() });
    }

    /// Puts the robot at a new start. Its velocity would survive that, so it is stopped too.
    pub fn place_robot(&mut self) -> Result<()> {
        self.drive(Velocity::ZERO);
        let (slip, most, rng) = &mut self.slip;
        *slip = Slip::draw(*most, rng);
        let (starts, goal, rng) = &mut self.starts;
        let start = starts.draw(goal, rng);
        let (z, w) = (start.heading / 2.0).sin_cos();
        let pose = gz_msgs::pose::Pose {
            name: self.names.model.clone(),
            position: Some(vector(start.x, start.y, self.height)).into(),
            orientation: Some(gz_msgs::quaternion::Quaternion { z, w, ..Default::default() }).into(),
            ..Default::default()
        };
        self.order("set_pose", &pose)
    }

    /// Runs so many steps of physics, and then stays paused. It returns before they are done.
    pub fn run_for(&mut self, ticks: u32) -> Result<()> {
        self.order("control", &WorldControl { pause: true, multi_step: ticks, ..Default::default() })
    }

    pub fn unpause(&mut self) -> Result<()> {
        self.order("control", &WorldControl::default())
    }

    pub fn set_time_scale(&mut self, real_time_factor: f64) -> Result<()> {
        let max_step_size = self.tick as f64 / 1e9;
        // Newer releases take a gravity that is left out for none at all.
        let gravity = Some(self.gravity.clone()).into();
        self.order("set_physics", &Physics { real_time_factor, max_step_size, gravity, ..Default::default() })
    }

    /// It can only be lowered. Gazebo never answers this service.
    pub fn set_camera_rate(&mut self, data: f64) {
        let (service, rate) =
            (format!("{}/set_rate", self.names.camera), gz_msgs::double::Double { data, ..Default::default() });
        self.node.request::<_, Empty>(&service, &rate, Duration::from_millis(500));
    }

    pub fn names(&self) -> &GazeboNames {
        &self.names
    }
}
