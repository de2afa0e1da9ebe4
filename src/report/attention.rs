//! Which regions and colours of a view decided. Each region is hidden in turn, and the policy is asked again.

use image::Rgb;
use rand::Rng;
use rand::seq::IteratorRandom;

use crate::learn::{Assessment, Policy};
use crate::vision::{Cover, FeatureSettings, Percept, Region, VisionError};

const MOST_REGIONS: usize = 3;
/// A region counts if hiding it does this share of what hiding the weightiest does,
const WEIGHTY: f64 = 0.3;
/// and its colour counts if taking that alone away does this share of what hiding it does.
const COLOURFUL: f64 = 0.5;

pub struct Deciding {
    pub region: Region,
    /// How much the decision rests on it, beside the weightiest region, which has 1.
    pub weight: f64,
    /// Its boldest colour, if colour is what mattered.
    pub colour: Option<Rgb<u8>>,
}

/// The weightiest first.
pub fn deciding_regions(percept: &Percept, policy: &Policy) -> Result<Vec<Deciding>, VisionError> {
    // Described again as the hidden ones will be, since a stored picture is not quite the one that was described.
    let whole = policy.assess(&percept.with_first_picture(|_| {})?);
    let effect = |region, cover| Ok::<_, VisionError>(loss(&whole, &policy.assess(&percept.hiding(region, cover)?)));
    let mut effects: Vec<(Region, f64)> = percept
        .regions()
        .map(|region| Ok((region, effect(region, Cover::All)?)))
        .collect::<Result<_, VisionError>>()?;
    effects.sort_by(|a, b| b.1.total_cmp(&a.1));
    let most = effects.first().map_or(0.0, |(_, most)| *most);
    let weighty = effects.into_iter().take(MOST_REGIONS).filter(|&(_, lost)| lost > 0.0 && lost >= WEIGHTY * most);
    let describe = |(region, lost): (Region, f64)| {
        let by_colour = effect(region, Cover::Colour)? >= COLOURFUL * lost;
        let colour = region.boldest_colour(&percept.pictures[region.camera]).filter(|_| by_colour);
        Ok(Deciding { region, weight: lost / most, colour })
    };
    weighty.map(describe).collect()
}

/// How far hiding something moved the steering, or else how much of its lead the best action lost.
fn loss(whole: &Assessment, hidden: &Assessment) -> f64 {
    match whole.steering {
        Some(way) => (way.angular_z - hidden.steering.map_or(0.0, |way| way.angular_z)).abs(),
        None => whole.lead(whole.best()) - hidden.lead(whole.best()),
    }
}

/// How often hiding regions in the pictures themselves changes the best action.
#[derive(Default)]
pub struct HidingTest {
    /// Views in which some region was said to decide.
    pub views: u32,
    /// Of those, how many changed with those regions hidden, and how many with as many others.
    pub by_deciding: u32,
    pub by_others: u32,
}

impl HidingTest {
    pub fn add(
        &mut self,
        percept: &Percept,
        policy: &Policy,
        features: &FeatureSettings,
        rng: &mut impl Rng,
    ) -> Result<(), VisionError> {
        let deciding = Vec::from_iter(deciding_regions(percept, policy)?.into_iter().map(|found| found.region));
        let others = percept.regions().filter(|region| !deciding.contains(region)).sample(rng, deciding.len());
        let best = policy.assess(&percept.features).best();
        let changes = |regions: &[Region]| {
            let mut pictures = percept.pictures.clone();
            regions.iter().for_each(|region| region.cover(&mut pictures[region.camera], Cover::All));
            features.perceive(pictures).map(|seen| u32::from(policy.assess(&seen.features).best() != best))
        };
        self.views += u32::from(!deciding.is_empty());
        self.by_deciding += changes(&deciding)?;
        self.by_others += changes(&others)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::learn::box_world::{RED, Scene, learned};

    #[test]
    fn the_thing_that_decides_is_marked_with_its_colour_and_hiding_it_changes_the_decision() {
        let (policy, rng) = (learned(Scene::anywhere, Scene::approach), &mut ChaCha8Rng::seed_from_u64(1));
        let (mut test, mut red) = (HidingTest::default(), 0);
        for _ in 0..40 {
            let percept = Scene::anywhere(rng).percept();
            test.add(&percept, &policy, &FeatureSettings::default(), rng).unwrap();
            red +=
                u32::from(deciding_regions(&percept, &policy).unwrap().iter().any(|found| found.colour == Some(RED)));
        }
        let HidingTest { by_deciding, by_others, .. } = test;
        assert!(red >= 25 && by_deciding >= 15 && by_deciding > 4 * by_others, "{red}, {by_deciding}, {by_others}");
    }
}
