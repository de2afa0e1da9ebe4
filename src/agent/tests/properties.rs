//! What must hold whatever the order of events.

use proptest::prelude::*;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[derive(Clone, Debug)]
enum Happening {
    Film(u32),
    Darkness(u32),
    ClockJump(f64),
    /// A look begins, and is answered only at the next turn.
    SlowLook,
    Readable(bool),
    Reward {
        terminated: bool,
        truncated: bool,
    },
    Ask(Request),
    Estop(bool),
    Teleop(f64, f64),
    ResetDone,
    GoTo,
    Blocked,
}

fn happenings() -> impl Strategy<Value = Vec<Happening>> {
    let requests =
        [Request::Start, Request::Start, Request::Start, Request::Demonstrate, Request::Stop, Request::EndEpisode];
    let one = prop_oneof![
        12 => (1..10_u32).prop_map(Happening::Film),
        2 => (1..14_u32).prop_map(Happening::Darkness),
        1 => prop_oneof![Just(-30.0), Just(30.0)].prop_map(Happening::ClockJump),
        3 => Just(Happening::SlowLook),
        1 => prop::bool::weighted(0.7).prop_map(Happening::Readable),
        5 => (prop::bool::weighted(0.15), prop::bool::weighted(0.1)).prop_map(|(terminated, truncated)| Happening::Reward { terminated, truncated }),
        5 => prop::sample::select(requests.to_vec()).prop_map(Happening::Ask),
        1 => prop::bool::weighted(0.3).prop_map(Happening::Estop),
        3 => (prop_oneof![Just(0.0), Just(0.2), -2.0..2.0], prop_oneof![Just(0.0), -3.0..3.0]).prop_map(|(x, z)| Happening::Teleop(x, z)),
        4 => Just(Happening::ResetDone),
        1 => Just(Happening::GoTo),
        1 => Just(Happening::Blocked),
    ];
    prop::collection::vec(one, 1..80)
}

fn rig(with_reset: bool) -> Rig {
    Rig::new(|settings| {
        settings.reset_service = if with_reset { "reset".into() } else { String::new() };
        (settings.reset.back_up, settings.episode.max_steps) = (!with_reset, 6);
    })
}

impl Rig {
    fn undergo(&mut self, happening: &Happening, reward: f64) {
        match *happening {
            Happening::Film(frames) => self.film(f64::from(frames) * FRAME),
            Happening::Darkness(frames) => self.darkness(f64::from(frames) * FRAME),
            Happening::ClockJump(seconds) => self.now.clock += seconds,
            Happening::SlowLook => {
                self.frame(0, self.millisecond());
                self.tell(Event::Tick);
            }
            Happening::Readable(readable) => self.readable = readable,
            Happening::Reward { terminated, truncated } => self.reward(reward, terminated, truncated),
            Happening::Ask(request) => self.ask(request),
            Happening::Estop(engaged) => self.tell(Event::Estop(engaged)),
            Happening::Teleop(forward, turn) => self.tell(Event::Teleop(Velocity::planar(forward, turn))),
            Happening::GoTo => self.tell(Event::GoTo(Errand { number: 0, place: "dock".into() })),
            Happening::Blocked => self.tell(Event::Blocked),
            Happening::ResetDone => self.tell(Event::ResetDone(Ok(()))),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_robot_moves_only_when_started_within_its_limits_and_able_to_see(happenings in happenings(), with_reset: bool) {
        let mut rig = rig(with_reset);
        let (mut started, mut estop, mut last_frame) = (false, false, f64::NEG_INFINITY);
        for happening in &happenings {
            rig.undergo(happening, -1.0);
            match *happening {
                Happening::Estop(engaged) => (estop, started) = (engaged, started && !engaged),
                Happening::Ask(Request::Stop) => started = false,
                Happening::Ask(Request::Start | Request::Demonstrate) | Happening::GoTo => started = !estop,
                Happening::Film(_) | Happening::SlowLook => last_frame = rig.now.steady,
                _ => {}
            }
            let may_move = started && (rig.now.steady - last_frame <= 1.0 || matches!(rig.state(), State::Manual | State::Waiting));
            prop_assert!(may_move || rig.velocity.is_zero());
            prop_assert!(rig.velocity.linear_speed() <= 0.25 + 1e-9 && rig.velocity.angular_speed() <= 1.5 + 1e-9);
        }
    }

    #[test]
    fn no_stored_step_spans_a_gap_a_reset_a_stop_or_a_clock_jump(happenings in happenings(), with_reset: bool) {
        let mut rig = rig(with_reset);
        let (mut breaks, mut last_frame) = (Vec::new(), 0);
        for happening in &happenings {
            let (before, resets, jumped) = (rig.millisecond(), rig.resets, rig.now.clock);
            rig.undergo(happening, -1.0);
            // Two jumps with no event between them could cancel, unseen by anyone.
            rig.reward(0.0, false, false);
            let is_break = rig.resets > resets && before == rig.millisecond()
                || (rig.now.clock - jumped).abs() > 10.0
                || matches!(happening, Happening::Ask(Request::Stop) | Happening::Estop(true))
                || matches!(happening, Happening::Darkness(_)) && rig.millisecond() - last_frame > 1000;
            breaks.extend(is_break.then_some(rig.millisecond()));
            if matches!(happening, Happening::Film(_) | Happening::SlowLook) {
                last_frame = rig.millisecond();
            }
        }
        for step in &rig.stored {
            let next = step.next.unwrap_or(step.frame);
            prop_assert!(next >= step.frame && !breaks.iter().any(|&at| step.frame < at && at < next), "{step:?} {breaks:?}");
        }
    }

    #[test]
    fn no_reward_counts_twice(happenings in happenings(), with_reset: bool) {
        let mut rig = rig(with_reset);
        let mut given = 0;
        for happening in &happenings {
            // Each reward is a bit of its own.
            rig.undergo(happening, if given < 39 { (1_u64 << given) as f64 } else { 0.0 });
            given += u32::from(matches!(happening, Happening::Reward { .. }));
        }
        let sum: f64 = rig.stored.iter().map(|step| step.reward).sum();
        prop_assert_eq!(sum as u64, rig.stored.iter().fold(0, |bits, step| bits | step.reward as u64));
    }

    #[test]
    fn no_reward_is_lost_while_the_robot_drives(bursts in prop::collection::vec((0..40_u32, 1..6_u32, any::<bool>()), 1..30)) {
        let mut rig = Rig::driving(|_| {});
        for &(rewards, frames, while_looking) in &bursts {
            if while_looking {
                rig.undergo(&Happening::SlowLook, 0.0);
            }
            (0..rewards).for_each(|_| rig.reward(1.0, false, false));
            rig.film(f64::from(frames) * FRAME);
        }
        rig.reward(0.0, true, false);
        let given: u32 = bursts.iter().map(|burst| burst.0).sum();
        prop_assert_eq!(rig.stored.iter().map(|step| step.reward).sum::<f64>(), f64::from(given));
    }

    #[test]
    fn a_zero_or_reverse_command_never_produces_forward_motion(
        before in happenings(),
        forward in prop_oneof![Just(0.0), Just(f64::NAN), -5.0..-0.01],
        turn in prop_oneof![Just(0.0), Just(0.6), -3.0..-0.03, 0.03..3.0],
        after in happenings(),
        with_reset: bool,
    ) {
        let mut rig = rig(with_reset);
        before.iter().for_each(|happening| rig.undergo(happening, -1.0));
        // A pause, so that this is not one more of an idle keyboard's zeros.
        rig.film(0.75);
        rig.undergo(&Happening::SlowLook, 0.0);
        rig.tell(Event::Teleop(Velocity::planar(forward, turn)));
        prop_assert!(rig.velocity.linear_x <= 0.0);
        // Only being told to carry on, or to go forwards, may undo it.
        for happening in after.iter().filter(|h| !matches!(h, Happening::Ask(Request::Start) | Happening::GoTo | Happening::Teleop(1e-300.., _))) {
            rig.undergo(happening, -1.0);
            prop_assert!(rig.velocity.linear_x <= 0.0, "after {happening:?}");
        }
    }
}
