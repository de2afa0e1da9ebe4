//! The learners, behind one [`Learner`] trait and one [`Policy`] trait.

mod policy;

use std::sync::Arc;

pub use policy::{Assessment, Evidence, Policy};

use crate::experience::Experience;

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error("there are no interactions to learn from")]
    NoInteractions,
}

/// One finished iteration of a learner.
pub struct Iteration<'a> {
    pub number: usize,
    /// A few words for a progress line.
    pub summary: String,
    /// The policy so far, built on demand.
    pub policy: &'a dyn Fn() -> Arc<dyn Policy>,
}

pub trait Learner: Send {
    /// Learns from `experience`, which must extend that of the previous call, starting from where
    /// that call left off. Threads come from the current rayon pool and never change the result.
    fn refine(
        &mut self,
        experience: &Experience,
        watch: &mut dyn FnMut(Iteration),
    ) -> Result<Arc<dyn Policy>, LearnError>;

    /// Whether refining costs in proportion to what is new, so that it can follow every episode.
    fn is_incremental(&self) -> bool {
        false
    }
}
