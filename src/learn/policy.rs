//! A policy: a learned value function, and all else that its decisions depend on. It never changes, and is shared.

use std::borrow::Cow;
use std::sync::Arc;

use super::blank::is_blank;
use super::route::Routes;
use super::{Algorithm, Assessment, BlankStretch, Evidence, ValueFunction};
use crate::core::parameters::Values;
use crate::vision::{Features, Fixtures};

/// Where in its run a policy's trainer had got to.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Bookmark {
    pub steps: usize,
    /// See [`History::digest`](crate::store::History::digest).
    pub digest: u64,
    /// For [`Trainer::resume`](super::Trainer::resume).
    #[serde(with = "crate::core::bulk")]
    pub notes: Vec<u8>,
}

#[derive(Clone)]
pub struct Policy {
    pub(super) function: Arc<dyn ValueFunction>,
    pub(super) fixtures: Fixtures,
    pub(super) longest_blank: BlankStretch,
    pub(super) routes: Option<Arc<Routes>>,
    /// It has been taught too little else to drive by its values, away from its routes.
    pub(super) needs_routes: bool,
    /// The parameters that shape its decisions, so that a later default cannot change a deployed robot.
    pub settings: Values,
    /// The revision of its run that it stands for, if that is known.
    pub revision: Option<u64>,
    /// For going on learning. It plays no part in a decision.
    pub bookmark: Option<Bookmark>,
}

impl Policy {
    pub fn algorithm(&self) -> Algorithm {
        self.function.algorithm()
    }

    /// Whether some route leads to the reward.
    pub fn has_routes(&self) -> bool {
        self.routes.as_ref().is_some_and(|routes| routes.has_goal())
    }

    pub fn routes(&self) -> Option<&Arc<Routes>> {
        self.routes.as_ref()
    }

    pub fn routes_mut(&mut self) -> Option<&mut Routes> {
        self.routes.as_mut().map(Arc::make_mut)
    }

    pub fn function(&self) -> &dyn ValueFunction {
        &*self.function
    }

    /// The features that are of the world, and not of the robot itself.
    pub fn scenery<'a>(&self, features: &'a Features) -> Cow<'a, Features> {
        if self.fixtures.is_empty() {
            Cow::Borrowed(features)
        } else {
            Cow::Owned(self.fixtures.removed_from(features))
        }
    }

    /// What it makes of one view alone. An [`Actor`](super::Actor) also remembers.
    pub fn assess(&self, features: &Features) -> Assessment {
        self.function.assess(&self.scenery(features))
    }

    /// The features that the assessment rested on.
    pub fn explain(&self, features: &Features) -> Vec<Evidence> {
        let places: Vec<usize> = self.fixtures.clear(features).collect();
        let evidence = self.function.explain(&self.scenery(features)).into_iter();
        evidence.map(|part| Evidence { feature: places[part.feature], ..part }).collect()
    }

    /// If a view shows nothing of the world: the longest stretch of such views that `policy` has crossed.
    pub fn blankness(policy: Option<&Self>, features: &Features) -> Option<BlankStretch> {
        let count = policy.map_or(features.len(), |policy| policy.fixtures.clear(features).count());
        is_blank(count).then(|| policy.map(|policy| policy.longest_blank).unwrap_or_default())
    }
}
