//! The `gazebo_world` node, which joins one robot in a running Gazebo world to ROS.
//! It is no part of the library, so that the other programs run without Gazebo's libraries.

mod benchmark;
mod free;
mod link;
mod paused;

use link::Link;
use paused::PausedWorld;

use visuomotor::agent::StepSync;
use visuomotor::report::Paths;
use visuomotor::ros::lockstep_world::LockstepWorld;
use visuomotor::ros::parameters::Parameters;
use visuomotor::ros::program;
use visuomotor::settings::GazeboSettings;

fn main() -> ! {
    program::run(|node, parameters: &mut Parameters<GazeboSettings>| {
        let settings = parameters.current.clone();
        let mut paths = Paths::new(Some(settings.goal.clone()));
        let served = Link::connect(&settings, &|| node.is_running()).and_then(|link| match settings.step.sync {
            StepSync::Timed => free::serve(node, parameters, link, &mut paths),
            StepSync::Lockstep => {
                let world = PausedWorld::new(link, &settings, node.signalled())?;
                let mut timed = benchmark::Timed::new(world, settings.benchmark_steps)?;
                LockstepWorld::new(node)?.serve(node, &mut timed, &mut paths, || _ = parameters.answer())
            }
        });
        // Gazebo gets the same signal, so losing it then is no fault.
        if node.is_running() { served } else { paths.save(&settings.paths_picture) }
    })
}
