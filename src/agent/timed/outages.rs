//! What the mere passing of time brings in timed steps: motion to account for, and senses that have failed.

use super::senses::{Cause, Outage, SILENCE_SECONDS};
use super::step::TimedStep;
use super::{Phase, Timed};
use crate::agent::ledger::Ledger;
use crate::core::{Concern, Ending, Now};

/// After an outage this long, the robot waits for `~/start`.
const ABANDON_SECONDS: f64 = 10.0;
/// So it does when this many of its steps in a row have lost their next view.
const MOST_BROKEN_STEPS: u32 = 3;

impl<F: Clone, V: Clone> Timed<F, V> {
    /// Acts on whatever the mere passing of time has brought.
    pub(super) fn watch(&mut self, now: Now, ledger: &mut Ledger<F, V>) {
        match self.senses.time_passed(now, SILENCE_SECONDS + ledger.settings.step.duration) {
            Some(seconds) => self.note_driven(seconds, now, ledger),
            None => {
                self.senses.pass_over_frames();
                self.break_off(now.clock + ledger.settings.reset.settle, "the clock keeps jumping", ledger);
            }
        }
        match self.senses.outage(now).filter(|_| self.senses.has_seen()) {
            Some(outage) => self.suffer(&outage, now, ledger),
            None => self.outage.take().into_iter().for_each(|cause| ledger.clear(cause.concern())),
        }
        // Only `autostart` waits for as long as a simulator takes to come up.
        if !self.senses.has_seen() && !ledger.settings.autostart && self.has_waited_too_long(f64::INFINITY, now) {
            self.give_up("no frame has come from a camera", ledger);
        }
        self.hand.expire(now, &ledger.settings);
        self.follow_hand(now, ledger);
        if matches!(self.phase, Phase::BackingUp(back_up) if back_up.velocity(now.clock).is_none()) {
            self.resume(false, now, ledger);
        }
    }

    fn note_driven(&mut self, seconds: f64, now: Now, ledger: &mut Ledger<F, V>) {
        let moved = if ledger.commanded.is_zero() { 0.0 } else { seconds };
        ledger.executed.add(ledger.commanded, moved);
        self.senses.note_motion(moved);
        self.blind += if self.phase == Phase::Driving && ledger.commanded.travels() { seconds } else { 0.0 };
        match self.step.as_mut().filter(|step| step.is_held()) {
            Some(step) => step.note_driven(ledger.commanded, seconds, now),
            None => self.strayed += moved,
        }
    }

    fn suffer(&mut self, &Outage { cause, seconds }: &Outage, now: Now, ledger: &mut Ledger<F, V>) {
        if self.outage != Some(cause) {
            self.outage.replace(cause).into_iter().for_each(|earlier| ledger.clear(earlier.concern()));
            // Whoever could not use a frame has said why.
            if cause != Cause::Unreadable {
                ledger.raise(cause.concern(), cause.message(&ledger.settings));
            }
        }
        if cause.casts_doubt() && ledger.episode.steps > 0 {
            self.step.take_if(|step| !step.is_cut_short());
        }
        if self.step.as_ref().is_some_and(TimedStep::needs_view) || matches!(self.phase, Phase::BackingUp(_)) {
            let why = match cause {
                Cause::Camera(_, None) => "frames come over a second apart; raise the camera's rate".into(),
                _ => cause.message(&ledger.settings),
            };
            self.break_off(now.clock, &why, ledger);
        }
        if self.has_waited_too_long(seconds, now) {
            self.give_up(&cause.message(&ledger.settings), ledger);
        }
    }

    fn has_waited_too_long(&self, silence: f64, now: Now) -> bool {
        let on_its_own = matches!(self.phase, Phase::Driving | Phase::Resetting { .. });
        on_its_own && silence.min(now.steady - self.started) > ABANDON_SECONDS
    }

    fn give_up(&mut self, why: &str, ledger: &mut Ledger<F, V>) {
        ledger.raise(Concern::Stop, format!("stopped until ~/start: {why}"));
        self.stop(ledger);
    }

    /// Gives up the step or the move in progress, so that nothing stored spans a gap.
    fn break_off(&mut self, frames_from: f64, why: &str, ledger: &mut Ledger<F, V>) {
        (self.frames_from, self.looking) = (frames_from, None);
        match (&mut self.step, self.phase) {
            (Some(step), _) if step.is_cut_short() => self.end(Ending::Truncated, ledger),
            (Some(step), phase) => {
                self.broken_steps += u32::from(phase == Phase::Driving && step.is_held());
                step.break_off();
                if self.broken_steps >= MOST_BROKEN_STEPS {
                    self.give_up(why, ledger);
                }
            }
            (None, Phase::BackingUp(_)) => self.phase = Phase::Driving,
            (None, _) => {}
        }
    }
}
