//! The `watchdog` node, which stands between the learner and the base, on the robot itself.

use anyhow::{Result, ensure};
use r2r::std_msgs::msg::Bool;

use super::clock::Every;
use super::motor::Motor;
use super::node::{Node, TICK};
use super::parameters::Parameters;
use super::program;
use super::reporter::Reporter;
use super::scans::Scans;
use super::topics::queue;
use super::velocities::{VelocityPublisher, VelocitySubscription};
use crate::core::{Concern, Health};
use crate::safety::{Guard, Ruling};
use crate::settings::WatchdogSettings;

const CONCERNS: [Concern; 6] =
    [Concern::Commands, Concern::Lidar, Concern::Sight, Concern::Mounting, Concern::Obstacle, Concern::Base];
/// How often `blocked` and `withheld` are repeated, in seconds.
const REPEAT_SECONDS: f64 = 0.1;
/// How often the graph is searched for faults, in seconds. The first search waits as long, for discovery.
const CHECK_SECONDS: f64 = 3.0;

pub fn main() -> ! {
    program::run(serve)
}

fn serve(node: &mut Node, parameters: &mut Parameters<WatchdogSettings>) -> Result<()> {
    let WatchdogSettings { use_sim_time, stamped_commands, command_frame, scan_topic, limits, .. } =
        parameters.current.clone();
    let output = node.resolve("cmd_vel");
    ensure!(
        node.resolve("cmd_vel_raw") != output,
        "cmd_vel_raw and cmd_vel are both {output}, so it would obey itself for ever"
    );
    node.use_sim_time(use_sim_time)?;
    let mut commands = VelocitySubscription::new(node, "cmd_vel_raw", stamped_commands)?;
    let mut scans = (!scan_topic.is_empty()).then(|| Scans::new(node, &scan_topic, &command_frame)).transpose()?;
    let (blocked, mut reporter) = (node.publisher("blocked", queue(10))?, Reporter::new(node, CONCERNS)?);
    let withheld = node.publisher("withheld", queue(10))?;
    let base = VelocityPublisher::new(node, "cmd_vel", stamped_commands, &command_frame)?;
    let motor = Motor::of(base.clone());
    motor.stop_on_panic();
    let veto = scans.as_ref().map_or("scan_topic is empty, so obstacles are not vetoed".into(), |scans| {
        format!("obstacles on {} are vetoed", scans.topic)
    });
    tracing::info!("holding {output} to {} m/s and {} rad/s; {veto}", limits.linear, limits.angular);

    let (mut guard, health) = (Guard::new(limits, scans.is_some()), Health::default());
    let (mut latest, mut repeat, mut check) = (Ruling::Silent, Every::new(REPEAT_SECONDS), Every::new(CHECK_SECONDS));
    check.restart();
    while node.spin(TICK) {
        parameters.answer();
        let (settings, now) = (&parameters.current.guard, node.clock.now());
        commands.take_unchecked(node).into_iter().for_each(|command| guard.command(command, now));
        let sight = scans.as_mut().and_then(|scans| scans.take(node, &settings.footprint, &health));
        sight.into_iter().for_each(|sight| guard.see(sight, settings, now));

        let ruling = guard.rule(settings, now);
        let before = std::mem::replace(&mut latest, ruling);
        // A stop that comes after a silence is news, and a veto lasts as long as the command does.
        if ruling != Ruling::Silent && (before == Ruling::Silent || !matches!(ruling, Ruling::Pass(_))) {
            motor.break_silence();
        }
        if ruling.velocity() != before.velocity() {
            motor.drive(ruling.velocity());
        }
        motor.keep_going();
        let is_blocked = matches!(ruling, Ruling::Blocked(_));
        if repeat.is_due() || is_blocked != matches!(before, Ruling::Blocked(_)) {
            blocked.send(&Bool { data: is_blocked });
            withheld.send(&Bool { data: matches!(ruling, Ruling::Blind(_)) });
        }

        health.set(Concern::Commands, guard.bad_command(settings, now).map(|fault| fault.to_string()));
        scans.iter().for_each(|scans| explain(ruling, &scans.topic, &health));
        if check.is_due() {
            health.set(Concern::Base, base.unheard(node, "cmd_vel").or_else(|| commands.mismatch(node)));
            health.set(Concern::Lidar, scans.as_ref().and_then(|scans| scans.problem(node)));
        }
        let speeds =
            [("linear speed", ruling.velocity().linear_speed()), ("angular speed", ruling.velocity().angular_speed())];
        reporter.report(node, &health, || speeds.map(|(name, speed)| (name, format!("{speed:.3}"))).into());
    }
    motor.close();
    Ok(())
}

/// Names the cause of a veto for as long as it lasts.
fn explain(ruling: Ruling, topic: &str, health: &Health) {
    let (blind, blocked) = match ruling {
        Ruling::Blind(cause) => (Some(format!("travel is vetoed: on {topic}, {cause}")), None),
        Ruling::Blocked(place) => (None, Some(format!("travel is blocked by an obstacle on {topic}, {place}"))),
        Ruling::Pass(_) | Ruling::Silent => (None, None),
    };
    health.set(Concern::Sight, blind);
    health.set(Concern::Obstacle, blocked);
}
