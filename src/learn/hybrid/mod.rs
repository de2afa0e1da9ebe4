//! The hybrid learner: V-API's forest on raw descriptors says which views are alike, and a small model like
//! RLVC's is solved on them. docs/hybrid.md explains each part.

mod atlas;
mod caution;
mod cues;
mod format_one;
mod index;
mod learner;
mod marks;
mod model;
mod numbering;
mod policy;
mod recall;
mod settings;
mod shelves;
mod solution;
mod steering;
#[cfg(test)]
mod tests;
mod twins;

pub(super) use format_one::FormatOne;
pub(super) use index::Index;
pub use learner::Hybrid;
pub use policy::HybridPolicy;
pub(super) use recall::Search;
pub use settings::HybridSettings;
