use super::*;
use crate::core::ActionId;

impl Rig {
    /// As a joystick does, or a keyboard that repeats its last speed.
    pub(super) fn hold(&mut self, command: Velocity, seconds: f64) {
        self.pass(seconds, |rig| {
            rig.frame(0, rig.millisecond());
            rig.tell(Event::Teleop(command));
        });
    }

    pub(super) fn demonstrating() -> Self {
        let mut rig = Self::new(|_| {});
        rig.ask(Request::Demonstrate);
        rig.film(1.0);
        assert!(rig.velocity.is_zero());
        rig
    }
}

#[test]
fn a_person_takes_over_and_the_robot_stands_still_when_they_let_go() {
    let mut rig = Rig::driving(|_| {});
    rig.hold(LEFT, 1.125);
    assert_eq!(rig.velocity, LEFT);
    assert!(
        rig.stored.len() == 2
            && rig.stored.iter().all(|step| step.chooser == Chooser::Person && step.action == ActionId(1))
    );
    rig.film(3.0);
    assert_eq!((rig.velocity, rig.state()), (Velocity::ZERO, State::Manual));
    rig.ask(Request::Start);
    rig.film(0.5);
    assert_eq!((rig.velocity, rig.endings.len()), (FORWARD, 0));
}

#[test]
fn one_key_press_is_one_step() {
    let mut rig = Rig::demonstrating();
    for _ in 0..3 {
        rig.tell(Event::Teleop(FORWARD));
        rig.turn();
        rig.film(2.0);
        assert!(rig.velocity.is_zero());
    }
    assert_eq!(
        rig.stored.iter().map(|step| (step.frame, step.next)).collect::<Vec<_>>(),
        [1000, 3000, 5000].map(|at| (at, Some(at + 500)))
    );
}

#[test]
fn what_a_person_drives_while_a_frame_is_described_counts_for_the_step_from_that_frame() {
    let mut rig = Rig::demonstrating();
    rig.tell(Event::Teleop(LEFT));
    rig.tell(Event::Tick);
    rig.now = Now { clock: rig.now.clock + FRAME, steady: rig.now.steady + FRAME };
    rig.answer_looks();
    rig.hold(LEFT, 0.5);
    assert_eq!((rig.steps(), rig.stored[0].motion.seconds), (vec![(1000, 0.0, Some(1625))], 0.625));
}

#[test]
fn an_idle_keyboard_that_repeats_zero_does_not_block_the_policy() {
    let mut rig = Rig::driving(|_| {});
    rig.hold(Velocity::ZERO, 1.0);
    assert!(rig.velocity.is_zero());
    rig.ask(Request::Start);
    rig.hold(Velocity::ZERO, 1.0);
    assert_eq!(rig.velocity, FORWARD);
}

#[test]
fn a_command_in_a_way_that_no_action_goes_is_obeyed_within_the_limits_and_not_stored() {
    let mut rig = Rig::demonstrating();
    rig.hold(Velocity::planar(-1.0, 2.0), 2.0);
    assert_eq!((rig.velocity, rig.stored.len()), (Velocity::planar(-0.25, 0.5), 0));
    assert!(rig.concerns.contains(&Concern::Teleop));
}

#[test]
fn success_given_after_stopping_at_the_goal_rewards_the_last_step() {
    let mut rig = Rig::demonstrating();
    rig.hold(FORWARD, 1.375);
    rig.hold(Velocity::planar(0.05, 0.0), 0.125);
    rig.hold(Velocity::ZERO, 4.0);
    rig.reward(100.0, true, false);
    assert_eq!(rig.steps(), [(1125, 0.0, Some(1625)), (1625, 0.0, Some(2125)), (2125, 100.0, None)]);
}

#[test]
fn a_crash_after_long_reversing_is_not_blamed_on_the_last_action() {
    let mut rig = Rig::demonstrating();
    rig.hold(FORWARD, 0.5);
    rig.hold(FORWARD.scaled(-1.0), 2.0);
    rig.reward(-20.0, true, false);
    assert_eq!((rig.steps(), &rig.verdicts[..]), (vec![(1125, 0.0, Some(1625))], &[Some(Verdict::Failure)][..]));
}

#[test]
fn driving_back_to_the_start_is_not_stored_and_a_stop_beats_a_held_key() {
    let mut rig = Rig::demonstrating();
    rig.hold(FORWARD, 0.25);
    rig.reward(100.0, true, false);
    rig.hold(FORWARD, 3.0);
    assert_eq!((rig.velocity, rig.stored.len()), (FORWARD, 1));
    rig.ask(Request::Stop);
    rig.hold(FORWARD, 1.0);
    assert!(rig.velocity.is_zero());
}

#[test]
fn a_verdict_after_a_tap_on_reverse_or_a_camera_hiccup_ends_the_last_step() {
    let tap = |rig: &mut Rig| {
        rig.tell(Event::Teleop(FORWARD.scaled(-0.5)));
        rig.film(2.0);
    };
    let hiccup = |rig: &mut Rig| {
        rig.darkness(1.5);
        rig.film(0.5);
    };
    let parking = |rig: &mut Rig| rig.hold(FORWARD.scaled(-1.0), 5.0);
    let cases =
        [(&tap as &dyn Fn(&mut Rig), 100.0), (&tap, -20.0), (&hiccup, 100.0), (&hiccup, -20.0), (&parking, 100.0)];
    for (interlude, verdict) in cases {
        let mut rig = Rig::demonstrating();
        rig.hold(FORWARD, 1.5);
        interlude(&mut rig);
        rig.reward(verdict, true, false);
        let last = rig.stored.last().unwrap();
        assert_eq!((last.reward, last.next, &rig.goals[..]), (verdict, None, &[Some(rig.millisecond())][..]));
    }
}

#[test]
fn smooth_steering_is_stored_with_the_velocity_that_was_driven() {
    let mut rig = Rig::demonstrating();
    let turn = |seconds: f64| 0.5 * (seconds / 2.0).sin();
    for _ in 0..100 {
        rig.hold(Velocity::planar(0.2, turn(rig.now.steady)), FRAME);
    }
    assert_eq!(rig.stored.len(), 24);
    for step in &rig.stored {
        let driven = turn(step.frame as f64 / 1000.0 + 0.06);
        assert!((step.motion.velocity.angular_z - driven).abs() < 0.01 && step.motion.seconds == 0.5, "{step:?}");
    }
    assert!([1, 2].iter().all(|&turning| rig.stored.iter().filter(|step| step.action.0 == turning).count() >= 3));
}

#[test]
fn a_drifting_stick_neither_takes_over_nor_moves_the_robot() {
    let mut rig = Rig::driving(|_| {});
    rig.hold(Velocity::planar(0.0, 0.004), 2.0);
    assert_eq!((rig.velocity, rig.state()), (FORWARD, State::Driving));
    rig.hold(LEFT, 0.5);
    rig.hold(Velocity::planar(0.001, 0.004), 0.125);
    assert_eq!((rig.velocity, rig.state()), (Velocity::ZERO, State::Manual));
}

#[test]
fn an_idle_tools_zeros_between_a_drivers_commands_are_passed_over_and_a_real_stop_is_not() {
    let mut rig = Rig::demonstrating();
    for _ in 0..33 {
        rig.hold(FORWARD, FRAME);
        rig.tell(Event::Teleop(Velocity::ZERO));
    }
    assert_eq!((rig.velocity, rig.stored.len()), (FORWARD, 8));
    assert!(rig.said.contains("idle tool"));
    rig.film(0.25);
    assert!(rig.velocity.is_zero());
}
