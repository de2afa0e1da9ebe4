use super::*;
use crate::agent::{Header, Reward, Shot};
use crate::vision::Picture;

#[derive(Default)]
struct Scripted {
    events: VecDeque<Event>,
    now: Now,
    velocities: Vec<Velocity>,
    endings: Vec<Ending>,
}

impl Robot for Scripted {
    fn next_event(&mut self) -> (Event, Now) {
        (self.events.pop_front().unwrap_or(Event::Tick), self.now)
    }

    fn drive(&mut self, velocity: Velocity) {
        self.velocities.push(velocity);
    }

    fn call_reset(&mut self) {}

    fn episode_ended(&mut self, _: Episode, ending: Ending) {
        self.endings.push(ending);
    }
}

fn frame() -> Event {
    Event::Frame { camera: 0, shot: Arc::new(Shot { header: Header::default(), frame: Picture::new(64, 48).into() }) }
}

#[test]
fn a_reward_that_is_waiting_at_exit_is_stored_and_moves_nothing() {
    let mut settings = ControlSettings::default();
    (settings.agent.reset.back_up, settings.agent.reset.settle) = (true, 0.0);
    let (mut control, mut robot) = (Control::in_memory(&settings, None).unwrap(), Scripted::default());
    for event in [Event::Request(Request::Start), frame()] {
        robot.now = Now { clock: robot.now.clock + 0.1, steady: robot.now.steady + 0.1 };
        robot.events.push_back(event);
        control.turn(&mut robot).unwrap();
    }
    assert!(robot.velocities.drain(..).any(|velocity| velocity != Velocity::ZERO));

    let crash = Reward { value: -10.0, terminated: true, truncated: false };
    robot.events.extend([frame(), Event::Reward { reward: crash, source: None }, Event::Request(Request::Start)]);
    control.stop(&mut robot).unwrap();

    assert_eq!((control.memory.interactions(), robot.endings), (1, vec![Ending::Terminated]));
    assert!(robot.velocities.iter().all(|&velocity| velocity == Velocity::ZERO));
}
