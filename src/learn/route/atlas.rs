//! The routes of a run: each drive in which a person reached the goal.

use serde::{Deserialize, Serialize};

use super::lens::Lens;
use super::map::{Pose, Route};
use super::parallax::{Passage, passage};
use super::survey::Drive;
use crate::core::Motion;
use crate::store::{Experience, Interaction};
use crate::vision::{Features, Thumbnail};

/// The longest so many are kept, since a robot that is looking for itself compares its view with all of them.
const MOST_ROUTES: usize = 12;
/// In metres.
const SHORTEST: f32 = 0.5;
/// With this many successes, or this share of its steps on no route, a run has taught more than its routes.
const MANY_SUCCESSES: usize = 3;
const MUCH_ELSE: f64 = 0.5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routes {
    pub(super) lens: Lens,
    pub(super) routes: Vec<Route>,
    /// How long a step lasts.
    pub(super) seconds: f64,
    /// How many steps they were made of.
    steps: usize,
}

type Steered<'a> = (&'a Interaction, Motion);

impl Routes {
    /// A number that changes whenever an experience's routes may have.
    pub fn basis(experience: &Experience) -> usize {
        experience.steered().iter().filter(|(step, _)| experience.interactions()[*step].outcome().is_success()).count()
    }

    /// `None` if no drive makes one.
    pub fn of(experience: &Experience) -> Option<Self> {
        let steered: Vec<Steered> =
            experience.steered().iter().map(|&(step, motion)| (&experience.interactions()[step], motion)).collect();
        let centre =
            Thumbnail::centre(experience.frame(steered.iter().find(|(step, _)| step.outcome().is_success())?.0.frame))?;
        // A pause or a lost frame breaks the chain of steps, but the robot is still where it was.
        let follows = |(step, _): &Steered, (following, _): &Steered| {
            let is_near = |next: &Features| {
                matches!(
                    passage(&Lens::usual(centre), next, experience.frame(following.frame), &Pose::identity()),
                    Passage::Seen(_)
                )
            };
            step.next.is_some_and(|next| next == following.frame || is_near(experience.frame(next)))
        };
        let successes =
            steered.chunk_by(follows).filter(|drive| drive.last().is_some_and(|(step, _)| step.outcome().is_success()));
        let drive_of =
            |steps: &[Steered]| Drive::of(steps.iter().map(|(step, motion)| (experience.frame(step.frame), *motion)));
        let mut drives = Vec::from_iter(
            successes.map(|steps| (drive_of(steps), steps)).filter(|(drive, _)| drive.length() >= SHORTEST),
        );
        drives.sort_by(|a, b| b.0.length().total_cmp(&a.0.length()));
        let (longest, steps) = drives.first()?;
        let (lens, seconds) = (
            longest.calibrate(centre),
            steps.iter().map(|(_, motion)| motion.seconds).sum::<f64>() / steps.len() as f64,
        );
        let surveyed =
            drives.iter().take(MOST_ROUTES).filter_map(|(drive, steps)| Some((drive.survey(&lens)?, steps.len())));
        let (routes, steps): (Vec<Route>, Vec<usize>) = surveyed.unzip();
        let found = Self { lens, routes, seconds, steps: steps.iter().sum() };
        Some(found).filter(|found| !found.routes.is_empty() && found.is_valid(experience.descriptor_width()))
    }

    /// Whether they are all that the experience has taught, so that its values are no guide away from them.
    pub fn are_all_of(&self, experience: &Experience) -> bool {
        let steps = experience.interactions();
        let successes = steps.iter().filter(|step| step.outcome().is_success()).count();
        let shown = steps.iter().filter(|step| step.demonstrated).count();
        successes < MANY_SUCCESSES && self.steps as f64 > (1.0 - MUCH_ELSE) * shown as f64
    }

    pub fn is_valid(&self, width: usize) -> bool {
        self.lens.is_valid()
            && (1e-3..1e3).contains(&self.seconds)
            && self.routes.iter().all(|route| route.is_valid(width))
    }
}
