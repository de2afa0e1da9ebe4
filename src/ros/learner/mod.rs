//! The `learner` node. This thread serves ROS, so that a stop never waits for vision or the disk;
//! another runs the control loop.

mod diagnostics;
mod go_to;
mod inputs;
mod markers;
mod odometry;
mod orders;
mod outputs;
mod painter;
mod shared;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use diagnostics::Diagnostics;
use go_to::GoToServer;
use inputs::Inputs;
use orders::{Order, allow};
use outputs::Outputs;
use shared::Shared;

use super::node::{Node, TICK};
use super::parameters::Parameters;
use super::program;
use super::topics::Service;
use super::velocities::VelocityPublisher;
use crate::agent::Mode;
use crate::control::{Control, Inbox};
use crate::core::Health;
use crate::ros::motor::Motor;
use crate::settings::LearnerSettings;

/// `ros2 launch` allows five seconds after SIGINT. A refinement that takes longer is dropped.
const CLOSING_TIME: Duration = Duration::from_secs(4);

pub fn main() -> ! {
    program::run(serve)
}

fn serve(node: &mut Node, parameters: &mut Parameters<LearnerSettings>) -> Result<()> {
    let base = LearnerSettings::base_for(&parameters.current.run_folder(), parameters.current.control.agent.mode)?;
    parameters.current = node.settings_over(&base)?;
    let settings = parameters.current.clone();
    node.use_sim_time(settings.use_sim_time)?;
    let mut inputs = Inputs::new(node, &settings)?;
    let base = VelocityPublisher::new(node, "cmd_vel", settings.stamped_commands, &settings.command_frame)?;
    let mut diagnostics = Diagnostics::new(node, base.clone())?;
    let clock = node.clock.clone();
    let shared = Arc::new(Shared {
        inbox: Inbox::new(move || clock.now()),
        motor: Motor::of(base),
        health: Health::default(),
        reset_wanted: false.into(),
        driving: false.into(),
        closing: false.into(),
        board: Default::default(),
    });
    shared.motor.stop_on_panic();

    let outputs = Outputs::new(node, &settings, Arc::clone(&shared))?;
    let (mut errands, mut namings) = (GoToServer::new(node)?, Service::new(node, "~/name_place")?);
    let (order, orders) = channel();
    let control = std::thread::spawn(move || run_control(&settings, outputs, &orders));
    let mut has_written = parameters.current.control.agent.mode == Mode::Learn;
    while node.spin(TICK) && !control.is_finished() {
        inputs.forward(node, &shared, &parameters.current.control.agent);
        errands.serve(node, &shared, inputs.is_estopped());
        namings.take().into_iter().for_each(|request| drop(order.send(Order::Name(request))));
        diagnostics.update(node, &parameters.current, &inputs, &shared);
        if parameters.answer_if(&|before, after| allow(before, after, &shared, has_written)) {
            has_written |= parameters.current.control.agent.mode == Mode::Learn;
            let _ = order.send(Order::Retune(Box::new(parameters.current.clone())));
        }
    }

    shared.closing.store(true, Ordering::Relaxed);
    errands.close();
    shared.motor.close();
    let deadline = Instant::now() + CLOSING_TIME;
    while !control.is_finished() {
        if Instant::now() > deadline {
            tracing::info!("every step is stored; the refinement in progress is left for the next start");
            signal_hook::low_level::exit(0);
        }
        std::thread::sleep(TICK);
    }
    control.join().map_err(|_| anyhow!("the control loop panicked"))?
}

fn run_control(settings: &LearnerSettings, mut outputs: Outputs, orders: &Receiver<Order>) -> Result<()> {
    let (folder, shared) = (settings.run_folder(), outputs.shared());
    let mut control = Control::open(&settings.control, &folder, &settings.remembered(), shared.health.clone())?;
    let agent = &settings.control.agent;
    tracing::info!(
        "mode {} with {} in {}; {}",
        agent.mode,
        control
            .policy()
            .filter(|_| agent.mode == Mode::Act)
            .map_or(settings.control.learn.algorithm, |policy| policy.algorithm()),
        folder.display(),
        if agent.autostart { "starting" } else { "waiting for ~/start" }
    );
    while !control.is_done() && !shared.closing.load(Ordering::Relaxed) {
        orders.try_iter().try_for_each(|order| order.carry_out(&mut control, &mut outputs))?;
        control.turn(&mut outputs)?;
        outputs.report(&control);
        shared.inbox.wait(TICK);
    }
    control.stop(&mut outputs)?;
    if control.is_done() {
        control.refine_now()?;
    }
    Ok(control.close()?)
}
