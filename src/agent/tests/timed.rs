use super::*;

#[test]
fn by_default_nothing_moves_until_start() {
    let mut rig = Rig::new(|_| {});
    rig.film(3.0);
    rig.tell(Event::Teleop(FORWARD));
    assert!(rig.velocity.is_zero() && rig.decided.is_empty());
}

#[test]
fn a_step_ends_at_the_first_frame_after_its_duration_and_takes_its_rewards() {
    let mut rig = Rig::driving(|_| {});
    rig.reward(1.0, false, false);
    rig.film(0.375);
    rig.reward(2.0, false, false);
    rig.film(0.625);
    assert_eq!(rig.steps(), [(500, 3.0, Some(1000)), (1000, 0.0, Some(1500))]);
}

#[test]
fn a_reward_that_comes_while_looking_belongs_to_the_step_before() {
    let mut rig = Rig::driving(|_| {});
    rig.darkness(0.5);
    rig.frame(0, 1000);
    rig.tell(Event::Tick);
    rig.reward(5.0, false, false);
    rig.answer_looks();
    assert_eq!(rig.steps(), [(500, 5.0, Some(1000))]);
}

#[test]
fn settling_stands_still_before_the_frame_is_taken() {
    let mut rig = Rig::driving(|settings| settings.step.settle = 0.25);
    rig.film(0.5);
    assert!(rig.velocity.is_zero() && rig.stored.is_empty());
    rig.film(0.25);
    assert_eq!((rig.velocity, rig.steps()), (FORWARD, vec![(500, 0.0, Some(1250))]));
}

#[test]
fn a_terminal_reward_ends_the_step_at_once_and_later_ones_are_dropped() {
    let mut rig = Rig::driving(|settings| settings.reset_service = "reset".into());
    rig.reward(-20.0, true, true);
    rig.reward(-20.0, true, false);
    assert_eq!((rig.velocity, rig.resets, &rig.endings[..]), (Velocity::ZERO, 2, &[Ending::Terminated][..]));
    rig.film(1.0);
    rig.tell(Event::ResetDone(Ok(())));
    rig.reward(7.0, false, false);
    rig.film(1.0);
    assert_eq!(rig.steps(), [(500, -20.0, None), (2000, 0.0, Some(2500))]);
}

#[test]
fn a_truncation_waits_for_one_more_frame_and_then_for_start() {
    let mut rig = Rig::driving(|_| {});
    rig.reward(1.0, false, true);
    rig.turn();
    assert!(rig.velocity.is_zero() && rig.endings.is_empty());
    rig.film(2.0);
    assert_eq!((rig.steps(), rig.state()), (vec![(500, 1.0, Some(625))], State::Waiting));
    assert_eq!(rig.endings, [Ending::Truncated]);
}

#[test]
fn an_episode_is_cut_at_max_steps() {
    let mut rig = Rig::driving(|settings| settings.episode.max_steps = 2);
    rig.film(3.0);
    assert_eq!((rig.stored.len(), rig.velocity, &rig.endings[..]), (2, Velocity::ZERO, &[Ending::MaxSteps][..]));
}

#[test]
fn a_silent_camera_stops_the_robot_and_after_ten_seconds_needs_start() {
    let mut rig = Rig::driving(|_| {});
    rig.darkness(1.125);
    assert_eq!((rig.velocity, &rig.concerns[..]), (Velocity::ZERO, &[Concern::Camera][..]));
    rig.film(0.625);
    assert_eq!((rig.velocity, rig.steps()), (FORWARD, vec![(1750, 0.0, Some(2250))]));
    rig.darkness(10.25);
    rig.film(2.0);
    assert_eq!((rig.velocity, rig.state()), (Velocity::ZERO, State::Stopped));
}

#[test]
fn a_start_lapses_if_no_camera_ever_appears() {
    let mut rig = Rig::new(|_| {});
    rig.ask(Request::Start);
    rig.darkness(11.0);
    rig.film(2.0);
    assert!(rig.decided.is_empty());
}

#[test]
fn one_silent_camera_of_two_is_enough_to_stop() {
    let mut rig = Rig::new(|settings| settings.image_topics.push("rear".into()));
    rig.ask(Request::Start);
    rig.pass(1.0, |rig| [0, 1].into_iter().for_each(|camera| rig.frame(camera, rig.millisecond())));
    assert_eq!(rig.velocity, FORWARD);
    rig.film(1.125);
    assert_eq!((rig.velocity, rig.stored.len()), (Velocity::ZERO, 1));
}

#[test]
fn unreadable_frames_count_as_silence_and_the_next_good_one_works() {
    let mut rig = Rig::driving(|_| {});
    rig.readable = false;
    rig.film(1.75);
    assert!(rig.velocity.is_zero());
    rig.readable = true;
    rig.film(0.125);
    assert_eq!((rig.velocity, rig.stored.len()), (FORWARD, 0));
}

#[test]
fn a_frozen_clock_stops_the_robot_though_frames_keep_coming() {
    let mut rig = Rig::driving(|_| {});
    rig.pass(1.25, |rig| {
        rig.now.clock -= FRAME;
        rig.frame(0, rig.millisecond());
    });
    assert_eq!((rig.velocity, &rig.concerns[..]), (Velocity::ZERO, &[Concern::Clock][..]));
}

#[test]
fn a_clock_jump_drops_the_step_and_does_not_stall_the_robot() {
    for jump in [-500.0, 500.0] {
        let mut rig = Rig::driving(|_| {});
        rig.now.clock += jump;
        rig.film(1.125);
        assert_eq!(rig.steps(), [(1125, 0.0, Some(1625))]);
    }
}

#[test]
fn an_emergency_stop_beats_a_look_in_progress_and_needs_release_and_then_start() {
    let mut rig = Rig::driving(|settings| settings.autostart = true);
    rig.darkness(0.5);
    rig.frame(0, 1000);
    rig.tell(Event::Tick);
    rig.tell(Event::Estop(true));
    rig.answer_looks();
    rig.ask(Request::Start);
    rig.film(1.0);
    rig.tell(Event::Estop(false));
    rig.film(1.0);
    assert_eq!((rig.velocity, rig.decided.len()), (Velocity::ZERO, 1));
    rig.ask(Request::Start);
    rig.film(0.5);
    assert_eq!(rig.velocity, FORWARD);
}

#[test]
fn a_reward_that_is_not_finite_is_refused_but_its_ending_is_obeyed() {
    let mut rig = Rig::driving(|_| {});
    rig.reward(f64::NAN, false, false);
    rig.reward(1.0, false, false);
    rig.film(0.5);
    rig.reward(f64::INFINITY, true, false);
    assert_eq!((rig.steps(), rig.velocity), (vec![(500, 1.0, Some(1000))], Velocity::ZERO));
    assert_eq!(rig.concerns, [Concern::RewardValues; 2]);
}

#[test]
fn a_failed_reset_waits_for_start() {
    let mut rig = Rig::new(|settings| settings.reset_service = "reset".into());
    rig.ask(Request::Start);
    rig.tell(Event::ResetDone(Err("jammed".into())));
    rig.film(2.0);
    assert_eq!((rig.state(), rig.resets, &rig.concerns[..]), (State::Waiting, 1, &[Concern::Reset][..]));
}

#[test]
fn backing_up_follows_failure_alone_and_is_not_stored() {
    let mut rig = Rig::driving(|settings| settings.reset.back_up = true);
    rig.reward(-20.0, true, false);
    assert!(rig.velocity.linear_x < 0.0);
    rig.film(5.0);
    assert_eq!(rig.velocity, FORWARD);
    assert!(rig.stored[1..].iter().all(|step| step.frame >= 3000 && step.episode == 2));
    rig.reward(100.0, true, false);
    assert_eq!((rig.velocity, rig.state()), (Velocity::ZERO, State::Waiting));
}

#[test]
fn a_robot_that_is_stuck_gives_up_backing_up() {
    let mut rig = Rig::driving(|settings| settings.reset.back_up = true);
    rig.pass(60.0, |rig| {
        rig.frame(0, rig.millisecond());
        rig.reward(-20.0, true, false);
    });
    assert_eq!((rig.state(), rig.endings.len()), (State::Waiting, 8));
}

#[test]
fn acting_stores_nothing_and_stops_on_arriving_or_when_lost() {
    let mut rig = Rig::driving(|settings| settings.mode = Mode::Act);
    rig.arrived = true;
    rig.film(0.5);
    assert!(rig.velocity.is_zero());
    (rig.arrived, rig.lost) = (false, true);
    rig.ask(Request::Start);
    rig.film(2.0);
    assert_eq!((rig.decided.len(), rig.stored.len()), (1, 0));
    assert_eq!((&rig.endings[..], &rig.concerns[..]), (&[Ending::Arrived, Ending::Lost][..], &[Concern::Lost][..]));
}

#[test]
fn acting_drives_through_a_few_unfamiliar_views_and_no_more() {
    let mut rig = Rig::driving(|settings| settings.mode = Mode::Act);
    rig.lost = true;
    rig.film(5.0);
    assert_eq!((rig.decided.len(), rig.velocity), (3, Velocity::ZERO));
}
