//! What every learning algorithm offers.

use std::sync::Arc;

use super::ValueFunction;
use crate::forest::GrowError;
use crate::store::{Experience, RunError};

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error("there are no interactions to learn from")]
    NoInteractions,
    #[error(transparent)]
    Grow(#[from] GrowError),
    #[error(transparent)]
    Read(#[from] RunError),
}

/// One finished iteration of a learner.
pub struct Iteration<'a> {
    pub number: usize,
    /// A few words for a progress line.
    pub summary: String,
    /// The policy so far, built on demand.
    pub policy: &'a dyn Fn() -> Arc<dyn ValueFunction>,
}

/// A learning algorithm.
///
/// ```
/// use std::sync::Arc;
///
/// use visuomotor::core::ActionId;
/// use visuomotor::learn::{Algorithm, LearnSettings};
/// use visuomotor::store::{Experience, Interaction};
/// use visuomotor::vision::Features;
///
/// // One view. Action 0 stays in it for nothing, and action 1 ends the episode with 10.
/// let view = Arc::new(Features::from_rows(16, (0..=255).collect()));
/// let mut experience = Experience::new(2, 16);
/// let frame = experience.add_frame(Arc::clone(&view));
/// for (action, reward, next) in [(0, 0.0, Some(frame)), (1, 10.0, None)].repeat(5) {
///     experience.add(Interaction { frame, action: ActionId(action), reward, next, demonstrated: false });
/// }
/// for &algorithm in Algorithm::ALL {
///     let mut learner = LearnSettings { algorithm, discount: 0.5, ..LearnSettings::default() }.new_learner(0);
///     let values = learner.refine(&experience, &mut |_| {})?.assess(&view).values;
///     assert!((values[0] - 5.0).abs() < 0.1 && (values[1] - 10.0).abs() < 0.1, "{algorithm}: {values:?}");
/// }
/// # Ok::<(), visuomotor::learn::LearnError>(())
/// ```
pub trait Learner: Send {
    /// Learns from `experience`, which must extend that of the previous call, starting from where
    /// that call left off. Threads come from the current rayon pool and never change the result.
    fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<Arc<dyn ValueFunction>, LearnError>;

    /// Whether refining costs in proportion to what is new, so that it can follow every episode.
    fn is_incremental(&self) -> bool {
        false
    }

    /// What it needs beside its latest function, to go on from there in another process.
    fn notes(&self) -> Option<Vec<u8>> {
        None
    }

    /// Goes on from a `function` and its `notes`, of an experience that this one extends. `None` if it cannot, and then
    /// it is as it was.
    fn resume(&mut self, _function: Arc<dyn ValueFunction>, _notes: &[u8], _experience: &Experience) -> Option<()> {
        None
    }
}

/// A reward cut down to a size whose discounted sum fits a 32-bit float.
pub(super) fn bounded(reward: f64) -> f64 {
    reward.clamp(-1e24, 1e24)
}
