//! The `simulator` node: a built-in task, served over topics.

use std::time::Duration;

use anyhow::Result;
use r2r::rosgraph_msgs::msg::Clock;

use super::lockstep_world::{LockstepWorld, RESET, Scene, Stage};
use super::node::Node;
use super::parameters::Parameters;
use super::topics::{Service, queue};
use super::velocities::VelocitySubscription;
use super::{messages, program};
use crate::agent::StepSync;
use crate::core::{Outcome, Stamp, Velocity};
use crate::report::Paths;
use crate::settings::SimulatorSettings;
use crate::tasks::{Goal, Task, World};

pub fn main() -> ! {
    program::run(|node, parameters: &mut Parameters<SimulatorSettings>| {
        let settings = parameters.current.clone();
        let mut simulation = Simulation::new(&settings)?;
        let mut paths = Paths::new((settings.task.task == Task::Room).then(Goal::default));
        match settings.step.sync {
            StepSync::Lockstep => {
                LockstepWorld::new(node)?.serve(node, &mut simulation, &mut paths, || _ = parameters.answer())?
            }
            StepSync::Timed => run_freely(node, parameters, &mut simulation, &mut paths)?,
        }
        paths.save(&settings.paths_picture)
    })
}

struct Simulation {
    world: Box<dyn World>,
    step_seconds: f64,
    /// In a world of whole moves, the command being held and for how long.
    held: (Velocity, f64),
}

impl Simulation {
    fn new(settings: &SimulatorSettings) -> Result<Self> {
        Ok(Self {
            world: settings.task.new_world(settings.seed)?,
            step_seconds: settings.step.duration,
            held: (Velocity::ZERO, 0.0),
        })
    }

    fn scene(&self, outcome: Outcome) -> Scene {
        Scene { image: self.world.view().into(), pose: self.world.pose(), outcome }
    }

    /// A whole move is made halfway through each step's time, well clear of the frames at its ends.
    fn run(&mut self, command: Velocity, seconds: f64) -> Outcome {
        if self.world.is_continuous() {
            return self.world.advance(command, seconds);
        }
        let before = if self.held.0 == command { self.held.1 } else { 0.0 };
        self.held = (command, before + seconds);
        let moves = |held: f64| (held / self.step_seconds).round();
        if moves(self.held.1) > moves(before) {
            self.world.advance(command, self.step_seconds)
        } else {
            Outcome::default()
        }
    }
}

impl Stage for Simulation {
    fn reset(&mut self) -> Result<Scene> {
        self.world.reset();
        Ok(self.scene(Outcome::default()))
    }

    fn step(&mut self, command: Velocity) -> Result<Scene> {
        let outcome = self.world.advance(command, self.step_seconds);
        Ok(self.scene(outcome))
    }
}

/// Like a real robot, it knows only `cmd_vel`, and keeps the last command for ever.
fn run_freely(
    node: &mut Node,
    parameters: &mut Parameters<SimulatorSettings>,
    simulation: &mut Simulation,
    paths: &mut Paths,
) -> Result<()> {
    let settings = parameters.current.clone();
    let mut commands = VelocitySubscription::new(node, "cmd_vel", settings.stamped_commands)?;
    let mut resets = Service::new(node, "reset")?;
    let (images, rewards) = (node.publisher("image", queue(2))?, node.publisher("reward", queue(100))?);
    let poses = node.publisher("odom", queue(10))?;
    let clock = settings.use_sim_time.then(|| node.publisher::<Clock>("/clock", queue(1))).transpose()?;
    let period = 1.0 / settings.frame_rate;
    let real_period = if settings.use_sim_time { period / settings.time_scale } else { period };

    let (mut command, mut over, mut time, mut due) = (Velocity::ZERO, false, 0.0, node.clock.steady());
    let mut noise = 0;
    paths.begin();
    while node.spin(Duration::from_secs_f64((due - node.clock.steady()).clamp(0.0, 0.05))) {
        parameters.answer();
        command = commands.take(node).unwrap_or(command);
        resets.trigger(|| {
            simulation.world.reset();
            paths.begin();
            (command, over) = (Velocity::ZERO, false);
            Ok(RESET.into())
        });
        if node.clock.steady() < due {
            continue;
        }
        due = (due + real_period).max(node.clock.steady());
        time += period;
        let stamp = if settings.use_sim_time { Stamp((time * 1e9) as i64) } else { node.clock.stamp() };
        clock.iter().for_each(|clock| clock.send(&Clock { clock: messages::time(stamp) }));
        // Once the episode is over the robot stays where it is, until it is reset.
        if !over && !command.is_zero() {
            let outcome = simulation.run(command, period);
            over = outcome.verdict.is_some();
            rewards.send(&messages::reward(stamp, outcome));
            paths.extend(simulation.world.pose(), outcome.verdict);
        }
        let mut picture = simulation.world.view();
        // A camera that never changes by a bit has frozen, so this one has the least noise that there can be.
        noise ^= 1;
        picture.iter_mut().take(1).for_each(|level| *level ^= noise);
        images.send(&messages::image(messages::header(stamp, "camera"), picture.into()));
        poses.send(&messages::odometry(stamp, simulation.world.pose()));
    }
    Ok(())
}
