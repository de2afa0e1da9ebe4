use super::*;

impl Rig {
    pub(super) fn lockstep(adjust: impl FnOnce(&mut AgentSettings)) -> Self {
        let mut rig = Self::new(|settings| {
            (settings.step.sync, settings.reset_service) = (StepSync::Lockstep, "reset".into());
            adjust(settings);
        });
        rig.ask(Request::Start);
        rig
    }

    fn stamped_reward(&mut self, topic: usize, stamp: i64, value: f64, terminated: bool) {
        let reward = Reward { value, terminated, truncated: false };
        self.tell(Event::Reward { reward, source: Some((topic, Stamp(stamp))) });
        self.turn();
    }

    pub(super) fn offer(&mut self, stamp: i64, value: f64, terminated: bool) {
        self.frame(0, stamp);
        self.stamped_reward(0, stamp, value, terminated);
    }

    pub(super) fn finish_reset(&mut self) {
        self.tell(Event::ResetDone(Ok(())));
        self.darkness(0.5);
    }
}

#[test]
fn a_repeat_gets_the_same_decision_and_an_older_stamp_is_dropped() {
    let mut rig = Rig::lockstep(|_| {});
    rig.offer(1, 0.0, false);
    assert!(rig.decided.is_empty());
    rig.finish_reset();
    for stamp in [2, 2, 1] {
        rig.offer(stamp, -1.0, false);
    }
    rig.darkness(60.0);
    rig.offer(3, -2.0, false);
    assert_eq!((&rig.decided[..], rig.steps()), (&[1, 2, 2, 3][..], vec![(1, -1.0, Some(2)), (2, -2.0, Some(3))]));
}

#[test]
fn an_ending_is_answered_by_a_reset_and_no_decision() {
    let mut rig = Rig::lockstep(|settings| settings.episode.max_steps = 2);
    rig.finish_reset();
    rig.offer(1, 0.0, false);
    rig.offer(2, 100.0, true);
    rig.finish_reset();
    rig.offer(2, 100.0, true);
    (3..=5).for_each(|stamp| rig.offer(stamp, 0.0, false));
    assert_eq!((&rig.decided[..], rig.resets), (&[1, 3, 4][..], 3));
    assert_eq!(rig.steps(), [(1, 100.0, None), (3, 0.0, Some(4)), (4, 0.0, Some(5))]);
    assert_eq!(rig.endings, [Ending::Terminated, Ending::MaxSteps]);
}

#[test]
fn a_frame_from_before_the_first_reset_is_not_taken_for_the_start() {
    let mut rig = Rig::lockstep(|_| {});
    rig.tell(Event::ResetDone(Ok(())));
    rig.offer(7, 0.0, false);
    rig.offer(8, 0.0, false);
    rig.darkness(0.5);
    assert_eq!((&rig.decided[..], rig.stored.len()), (&[8][..], 0));
}

#[test]
fn a_step_waits_for_every_reward_topic_and_adds_them() {
    let mut rig = Rig::lockstep(|settings| settings.reward_topics.push("bonus".into()));
    rig.finish_reset();
    rig.stamped_reward(1, 1, 0.0, false);
    rig.offer(1, 0.0, false);
    rig.reward(4.0, false, false);
    rig.offer(2, 1.0, false);
    assert!(rig.stored.is_empty());
    rig.stamped_reward(1, 2, 2.0, false);
    assert_eq!(rig.steps(), [(1, 7.0, Some(2))]);
}

#[test]
fn a_reset_that_is_never_answered_is_asked_for_again() {
    let mut rig = Rig::lockstep(|_| {});
    rig.darkness(11.0);
    assert_eq!(rig.resets, 2);
}
