use super::*;

impl Rig {
    fn go(&mut self, number: u64) {
        self.tell(Event::GoTo(Errand { number, place: "kitchen".into() }));
    }

    /// In learn mode, exploring as much as it can, with a reset at hand.
    fn on_an_errand(adjust: impl FnOnce(&mut AgentSettings)) -> Self {
        let mut rig = Self::new(|settings| {
            (settings.exploration.epsilon_start, settings.reset_service) = (1.0, "reset".into());
            adjust(settings);
        });
        rig.go(1);
        rig.film(FRAME);
        assert_eq!(rig.velocity, FORWARD);
        rig
    }

    /// Behind a watchdog that vetoes all travel. Returns for how many frames the robot was told to travel.
    fn film_blocked(&mut self, seconds: f64) -> usize {
        let mut pushes = 0;
        self.pass(seconds, |rig| {
            rig.frame(0, rig.millisecond());
            if rig.velocity.travels() {
                pushes += 1;
                rig.tell(Event::Blocked);
            }
        });
        pushes
    }
}

#[test]
fn an_errand_begins_at_once_never_explores_and_ends_standing_with_no_reset() {
    let mut rig = Rig::on_an_errand(|_| {});
    rig.film(5.0);
    rig.arrived = true;
    rig.film(3.0);
    assert!(rig.stored.len() > 8 && rig.stored.iter().all(|step| step.chooser == Chooser::Policy));
    assert_eq!((&rig.errands[..], rig.resets, rig.velocity), (&[(1, Ending::Arrived)][..], 0, Velocity::ZERO));
}

#[test]
fn every_stop_rule_ends_an_errand_and_says_how() {
    type Happening = fn(&mut Rig);
    let rules: [(Happening, Ending); 9] = [
        (|rig| rig.ask(Request::Stop), Ending::Stopped),
        (|rig| rig.tell(Event::Estop(true)), Ending::Stopped),
        (|rig| rig.tell(Event::Teleop(LEFT)), Ending::Stopped),
        (|rig| rig.darkness(11.0), Ending::Stopped),
        (|rig| rig.ask(Request::EndEpisode), Ending::Truncated),
        (|rig| rig.reward(-20.0, true, false), Ending::Terminated),
        (|rig| rig.lost = true, Ending::Lost),
        (|rig| rig.has_no_way = true, Ending::NoWay),
        (|rig| rig.film(10.0), Ending::MaxSteps),
    ];
    for (happen, ending) in rules {
        let mut rig = Rig::on_an_errand(|settings| (settings.episode.max_steps, settings.reset.back_up) = (10, true));
        happen(&mut rig);
        rig.film(1.0);
        assert_eq!((&rig.errands[..], rig.resets, rig.velocity), (&[(1, ending)][..], 0, Velocity::ZERO));
    }
}

#[test]
fn a_long_way_is_allowed_more_steps() {
    let mut rig = Rig::on_an_errand(|settings| settings.episode.max_steps = 10);
    rig.seconds_left = Some(140.0);
    rig.film(30.0);
    assert_eq!((rig.stored.len(), &rig.errands[..]), (30, &[(1, Ending::MaxSteps)][..]));
}

#[test]
fn a_new_errand_takes_over_but_not_from_a_person_or_an_emergency_stop() {
    let mut rig = Rig::on_an_errand(|_| {});
    rig.go(2);
    rig.film(FRAME);
    assert_eq!((&rig.errands[..], rig.velocity), (&[(1, Ending::Stopped)][..], FORWARD));
    rig.tell(Event::Teleop(LEFT));
    rig.go(3);
    assert_eq!((rig.state(), rig.velocity), (State::Manual, LEFT));
    rig.tell(Event::Estop(true));
    rig.go(4);
    rig.film(2.0);
    assert_eq!((rig.errands, rig.velocity), (Vec::from_iter((1..=4).map(|at| (at, Ending::Stopped))), Velocity::ZERO));
}

#[test]
fn it_stands_for_a_passer_by_stores_nothing_of_that_and_gives_up_on_what_stays() {
    let mut rig = Rig::on_an_errand(|_| {});
    assert!(rig.film_blocked(8.0) <= 8 && rig.stored.is_empty());
    rig.film(3.0);
    assert_eq!((rig.velocity, rig.obstructions), (FORWARD, 0));
    rig.film_blocked(9.5);
    assert_eq!((rig.obstructions, rig.errands.len()), (0, 0));
    rig.has_no_way = true;
    rig.film_blocked(2.0);
    assert_eq!((rig.obstructions, &rig.errands[..], rig.velocity), (1, &[(1, Ending::Blocked)][..], Velocity::ZERO));
}

#[test]
fn in_lockstep_errands_follow_each_other_from_the_frame_at_which_the_world_waits() {
    let mut rig = Rig::lockstep(|_| {});
    rig.finish_reset();
    rig.offer(1, 0.0, false);
    rig.go(1);
    rig.offer(1, 0.0, false);
    rig.offer(2, 0.0, false);
    rig.arrived = true;
    rig.offer(3, 0.0, false);
    rig.arrived = false;
    rig.go(2);
    rig.turn();
    assert_eq!((&rig.decided[..], &rig.errands[..], rig.resets), (&[1, 2, 3][..], &[(1, Ending::Arrived)][..], 1));
    // After a crash the world takes no more steps.
    rig.offer(4, -20.0, true);
    rig.go(3);
    rig.turn();
    assert_eq!((rig.errands[1], rig.resets), ((2, Ending::Terminated), 2));
}
