//! The `console` program: one terminal from which a person runs a lesson.

mod places;
mod terminal;

use anyhow::Result;
use places::{GO, NAME, Places};
use r2r::rcl_interfaces::msg::Log;
use r2r::rcl_interfaces::srv::GetParameters;
use r2r::std_srvs::srv::Trigger;
use r2r::visuomotor::msg::{Episode, Status};
use terminal::{Key, Terminal};

use super::clock::Every;
use super::messages::velocity_of;
use super::node::{Node, TICK};
use super::parameters::Parameters;
use super::program;
use super::topics::{Client, Subscription, queue};
use super::velocities::VelocityPublisher;
use crate::core::Velocity;
use crate::settings::ConsoleSettings;

const HELP: [&str; 11] = [
    "s start or carry on",
    "d demonstrate",
    "SPACE stop",
    "e end the episode",
    "y success",
    "n failure",
    "p name this place",
    "g go to a place",
    "q stop and quit",
    "k stand still",
    "arrows or digits drive while held",
];
const STOP: u8 = b' ';
const REVERSE: Velocity = Velocity::planar(-0.1, 0.0);
/// A key that is not answered in this many seconds is withdrawn, or it would act when the node came back.
const ANSWER_SECONDS: f64 = 2.0;
/// The level of a warning in rcl_interfaces/Log.
const WARN: u8 = 30;

pub fn main() -> ! {
    program::run(serve)
}

struct Button {
    key: u8,
    service: String,
    client: Client<Trigger::Service>,
    pressed: f64,
}

impl Button {
    fn press(&mut self, now: f64) {
        self.client.call(Trigger::Request {});
        self.pressed = now;
    }

    /// What went wrong, once that is known.
    fn problem(&mut self, now: f64) -> Option<String> {
        let outcome = self.client.take_outcome();
        if self.client.is_waiting() && now - self.pressed > ANSWER_SECONDS {
            self.client.cancel();
            return Some(format!("{} does not answer; is its node running?", self.service));
        }
        outcome?.err().map(|reason| format!("{} refused: {reason}", self.service))
    }
}

fn buttons(node: &mut Node, ConsoleSettings { learner, referee, .. }: &ConsoleSettings) -> Result<Vec<Button>> {
    let services = [
        (STOP, learner, "stop"),
        (b's', learner, "start"),
        (b'd', learner, "demonstrate"),
        (b'e', learner, "end_episode"),
        (b'y', referee, "success"),
        (b'n', referee, "failure"),
    ];
    let button = |(key, owner, name)| {
        let service = format!("{owner}/{name}");
        Ok(Button { key, client: Client::new(node, &service)?, service, pressed: 0.0 })
    };
    services.into_iter().map(button).collect()
}

/// The arrows pick from the learner's own actions, so that what is driven can be stored.
fn command(key: Key, status: &Status) -> Option<Velocity> {
    let actions = status.action_commands.iter().map(velocity_of);
    let most = |merit: fn(&Velocity) -> f64| {
        actions.clone().filter(|v| merit(v) > 0.0).max_by(|a, b| merit(a).total_cmp(&merit(b)))
    };
    match key {
        Key::Up => most(|v| v.linear_x / (1.0 + 100.0 * v.angular_z.abs())),
        Key::Down => most(|v| -v.linear_x).or(Some(REVERSE)),
        Key::Left => most(|v| v.angular_z),
        Key::Right => most(|v| -v.angular_z),
        Key::Letter(b'k') => Some(Velocity::ZERO),
        Key::Letter(digit @ b'1'..=b'9') => actions.clone().nth(usize::from(digit - b'1')),
        Key::Letter(_) => None,
    }
}

fn status_line(status: &Status) -> String {
    let Status { state, episode, steps, total_reward, familiarity, interactions, progress, .. } = status;
    let (name, share) = if progress.is_nan() { ("familiarity", familiarity) } else { ("along route", progress) };
    let share = if share.is_nan() { "-".into() } else { format!("{:.0}%", 100.0 * share) };
    format!(
        "{state:9} episode {episode}  step {steps}  return {total_reward:.0}  {name} {share}  stored {interactions}"
    )
}

fn serve(node: &mut Node, parameters: &mut Parameters<ConsoleSettings>) -> Result<()> {
    let settings = parameters.current.clone();
    let learner = &settings.learner;
    node.use_sim_time(settings.use_sim_time)?;
    let terminal = Terminal::open()?;
    terminal.list(HELP.map(String::from));
    let mut places = Places::new(node, learner)?;
    // A logger is named as its node is, with dots.
    let loggers = [learner, &settings.referee, "watchdog"].map(|name| node.resolve(name)[1..].replace('/', "."));
    let mut buttons = buttons(node, &settings)?;
    let mut statuses = Subscription::<Status>::fixed(node, &format!("{learner}/status"), queue(1))?;
    let mut episodes = Subscription::<Episode>::fixed(node, &format!("{learner}/episode"), queue(10))?;
    let mut logs = Subscription::<Log>::fixed(node, "/rosout", queue(100))?;
    let mut asking = Client::<GetParameters::Service>::new(node, &format!("{learner}/get_parameters"))?;
    let (mut teleop, mut status, mut heard) = (None, Status::default(), f64::NEG_INFINITY);
    let (mut redraw, mut ask) = (Every::new(0.1), Every::new(1.0));

    while node.spin(TICK) {
        parameters.answer();
        let now = node.clock.steady();
        if teleop.is_none() && ask.is_due() {
            asking.call(GetParameters::Request { names: vec!["stamped_commands".into()] });
        }
        if let Some(Ok(answer)) = asking.take() {
            let stamped = answer.values.first().is_some_and(|value| value.bool_value);
            teleop = Some(VelocityPublisher::new(node, "teleop", stamped, "base_link")?);
        }
        if let Some(latest) = statuses.take_waiting() {
            if latest.action_names != status.action_names {
                terminal.list((1..=9).zip(&latest.action_names).map(|(digit, name)| format!("{digit} {name}")));
            }
            (status, heard) = (latest, now);
        }
        match terminal.key().map(|key| (key, key.in_lower_case())) {
            Some((Key::Letter(byte), _)) if places.prompt().is_some() => places.type_in(byte, now),
            Some((_, Key::Letter(b'q'))) => break,
            Some((_, Key::Letter(key @ (NAME | GO)))) => {
                // While a name is being typed, SPACE is a part of it.
                let is_moving = matches!(&*status.state, "driving" | "resetting");
                buttons
                    .iter_mut()
                    .filter(|button| is_moving && button.key == STOP)
                    .for_each(|button| button.press(now));
                terminal.list(status.places.iter().filter(|_| key == GO).cloned());
                places.begin(key);
            }
            Some((_, key)) => {
                if key == Key::Letter(STOP) {
                    places.withdraw();
                }
                buttons.iter_mut().filter(|button| Key::Letter(button.key) == key).for_each(|button| button.press(now));
                teleop.iter().zip(command(key, &status)).for_each(|(teleop, command)| teleop.send(command));
            }
            None => {}
        }
        buttons
            .iter_mut()
            .filter_map(|button| button.problem(now))
            .chain(places.news(now))
            .for_each(|problem| terminal.say(&problem));
        if let Some(Episode { number, steps, total_reward, ending, .. }) = episodes.take_waiting() {
            terminal.say(&format!("episode {number}: {ending} after {steps} steps, return {total_reward:.0}"));
        }
        if let Some(log) = logs.take_waiting().filter(|log| log.level >= WARN && loggers.contains(&log.name)) {
            terminal.say(&format!("{}: {}", log.name, log.msg));
        }
        if redraw.is_due() {
            let absent = format!("waiting for {}", node.resolve(learner));
            let line = if now - heard < ANSWER_SECONDS { status_line(&status) } else { absent };
            terminal.show(&places.prompt().unwrap_or(line));
        }
    }

    // Nobody is watching the robot any more.
    places.withdraw();
    if let Some(stop) = buttons.iter_mut().find(|button| button.key == STOP) {
        stop.press(node.clock.steady());
        while stop.client.is_waiting() {
            node.spin(TICK);
            stop.problem(node.clock.steady()).into_iter().for_each(|problem| terminal.say(&problem));
        }
    }
    Ok(())
}
