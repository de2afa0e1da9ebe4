//! Which drives make a run's routes. With no named place, those in which a person reached the goal, and the robot's
//! practice on them. With one, every drive.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::atlas::Routes;
use super::belief::Belief;
use super::drives::{Outing, outings};
use super::layout::{lay_beside, lay_out};
use super::lens::Lens;
use super::map::{Passing, Pose, displacement};
use super::parallax::same_spot;
use super::plan::{Plan, Rules};
use super::revisit::{Revisit, recognise};
use super::track::Look;
use super::venture::Venture;
use super::weaving::{Joining, breaks_new_ground, weave};
use crate::core::Verdict;
use crate::store::{Experience, Place};
use crate::vision::{Features, Thumbnail};

/// Of the drives to the goal, the longest so many are kept. As many starts are tried at the start of an episode.
const MOST_ROUTES: usize = 12;
/// In metres.
const SHORTEST: f32 = 0.5;
/// With this many successes that are not just repeats, or this share of its steps on no route, a run has taught more than
/// its routes.
const MANY_SUCCESSES: usize = 3;
const MUCH_ELSE: f64 = 0.5;
/// The lens is found again from a drive that is this many times as long, until one has had so many metres.
const RECALIBRATION: (f32, f32) = (2.0, 30.0);
/// A drive of the robot's own is practice if it found the route within this many metres.
const FOUND_WITHIN: f32 = 1.0;
/// Of its own drives that try nothing, find nothing new and do not fail, so many are added to the map. Among places all
/// are, since each says where the next one begins.
const MOST_ROUTINE: usize = 8;
/// They are laid beside the others, until one in this many stations is new.
const STATIONS_FOR_EACH_NEW: usize = 50;

/// A drive that has been added.
#[derive(Serialize, Deserialize)]
struct Woven {
    steps: Range<usize>,
    first_station: usize,
    /// For each station but the last, how many of the drive's steps came before it.
    steps_before: Vec<usize>,
}

impl Woven {
    /// Where the robot was after so many of the run's steps.
    fn station_after(&self, steps: usize) -> usize {
        let passed = self.steps_before.partition_point(|before| self.steps.start + before <= steps);
        self.first_station + passed - usize::from(steps < self.steps.end)
    }
}

/// It keeps what it has made, and adds only the steps that are new.
#[derive(Default, Serialize, Deserialize)]
pub struct Weaver {
    /// The policy has them.
    #[serde(skip)]
    routes: Option<Arc<Routes>>,
    drives: Vec<Woven>,
    /// How many steps it has been through.
    read: usize,
    /// The count of demonstrated successes that it was made for, or `None` if it was made for named places.
    basis: Option<usize>,
    calibrated_on: f32,
    /// How many steps led a person to the goal.
    taught_steps: usize,
    /// The robot's own successes along the routes.
    repeats: usize,
    routine_drives: usize,
    ventured: Vec<Venture>,
    /// Where its latest practice began.
    practice_start: usize,
    /// The count of stations when the map was last laid out, and those that were named, if only routine has been added.
    laid_out: Option<(usize, Vec<usize>)>,
}

impl Weaver {
    /// `experience` must extend that of the last call. Only with `imitates` does a drive to the goal make a route to it.
    pub fn routes(&mut self, experience: &Experience, imitates: bool) -> Option<Arc<Routes>> {
        let is_success = |step: &(usize, _)| imitates && experience.interactions()[step.0].outcome().is_success();
        let basis = experience.places().is_empty().then(|| experience.steered().filter(is_success).count());
        if basis != self.basis {
            *self = Self { basis, ..Self::default() };
        }
        let centre = experience.frames().take_while(|_| basis != Some(0)).find_map(|frame| Thumbnail::centre(&frame));
        let usual = Lens::usual(centre?);
        match basis {
            Some(_) => self.add_lessons(experience, &usual),
            None => self.add_everything(experience, &usual, imitates),
        }
        self.read = experience.interactions().len();
        if !self.is_all_of(experience)
            && let Some(routes) = self.routes.as_mut().filter(|routes| routes.venture.is_some())
        {
            Arc::make_mut(routes).venture = None;
        }
        self.routes.clone().filter(|routes| routes.is_valid(experience.descriptor_width()))
    }

    /// One that was read from a file, with the `routes` that it had made, if it suits them and the experience.
    pub fn resumed(self, routes: Option<&Arc<Routes>>, experience: &Experience) -> Option<Self> {
        let steps = experience.interactions().len();
        let Some(map) = routes.map(|routes| &routes.map) else {
            // With places, it has to find its lens again.
            return Some(Self {
                read: self.basis.map_or(0, |_| self.read.min(steps)),
                basis: self.basis,
                ..Self::default()
            });
        };
        let fits = |drive: &Woven| {
            drive.steps.start < drive.steps.end
                && drive.steps.end <= steps
                && drive.steps_before.first() == Some(&0)
                && drive.steps_before.iter().all(|&before| before < steps)
                && drive.first_station.saturating_add(drive.steps_before.len()) < map.stations.len()
        };
        let is_sound = [self.read, self.repeats, self.taught_steps].iter().all(|&count| count <= steps)
            && self.practice_start < map.stations.len()
            && self.drives.iter().all(fits)
            && self.ventured.iter().all(|venture| venture.is_valid(map));
        is_sound.then(|| Self { routes: routes.cloned(), ..self })
    }

    /// Whether the routes are all that the experience has taught, so that its values are no guide away from them.
    pub fn is_all_of(&self, experience: &Experience) -> bool {
        let successes = experience.interactions().iter().filter(|step| step.outcome().is_success()).count();
        successes < MANY_SUCCESSES + self.repeats && self.is_most_of_what_was_shown(experience)
    }

    fn is_most_of_what_was_shown(&self, experience: &Experience) -> bool {
        self.taught_steps as f64 > (1.0 - MUCH_ELSE) * experience.steered().count() as f64
    }

    fn add_lessons(&mut self, experience: &Experience, usual: &Lens) {
        if self.read == 0 {
            let mut lessons = outings(experience, experience.steered().map(|(step, _)| step), usual, false);
            lessons.retain(|lesson| lesson.verdict == Some(Verdict::Success) && lesson.drive.length() >= SHORTEST);
            lessons.sort_by(|a, b| b.drive.length().total_cmp(&a.drive.length()));
            lessons.first().into_iter().for_each(|longest| self.calibrate(longest, usual));
            lessons.iter().take(MOST_ROUTES).for_each(|lesson| self.add(lesson, None, true));
            self.finish(experience);
        }
        let shown = experience.steered().filter(|(step, _)| experience.interactions()[*step].outcome().is_success());
        let Some(first) =
            self.drives.iter().map(|lesson| lesson.steps.end).min().filter(|_| shown.count() < MANY_SUCCESSES)
        else {
            return;
        };
        let own = (first.max(self.read)..experience.interactions().len())
            .filter(|&at| !experience.interactions()[at].demonstrated);
        let successes = |before: usize| {
            experience.interactions()[..before].iter().filter(|step| step.outcome().is_success()).count()
        };
        for outing in outings(experience, own, usual, true) {
            if successes(outing.steps.start) >= MANY_SUCCESSES + self.repeats {
                break;
            } else if let Some(joining) = self.as_practice(&outing, experience) {
                self.add(&outing, Some(joining), false);
                self.finish(experience);
            }
        }
    }

    fn add_everything(&mut self, experience: &Experience, usual: &Lens, imitates: bool) {
        let mut new = outings(experience, self.read..experience.interactions().len(), usual, true);
        if let Some(longest) = new.iter().max_by(|a, b| a.drive.effort().total_cmp(&b.drive.effort()))
            && longest.drive.length() >= SHORTEST
            && longest.drive.effort() >= RECALIBRATION.0 * self.calibrated_on
            && self.calibrated_on < RECALIBRATION.1
        {
            *self = Self::default();
            self.calibrate(longest, usual);
            new = outings(experience, 0..experience.interactions().len(), usual, true);
        }
        for outing in &new {
            let succeeded = imitates && outing.verdict == Some(Verdict::Success);
            let practice = (succeeded && !outing.demonstrated).then(|| self.as_practice(outing, experience)).flatten();
            let joining =
                practice.unwrap_or(Joining { revisit: Revisit::default(), carries_on: None, passing: Passing::Seen });
            let carries_on = self.turn_since_last_drive(experience, &outing.drive.features(0));
            self.add(outing, Some(Joining { carries_on, ..joining }), succeeded && outing.demonstrated);
        }
        self.finish(experience);
    }

    fn calibrate(&mut self, outing: &Outing, usual: &Lens) {
        self.routes = Some(Arc::new(Routes::empty(outing.drive.calibrate(usual.centre), outing.seconds)));
        self.calibrated_on = outing.drive.effort();
    }

    /// How to join a drive of the robot's own, if it soon found itself on a route to the goal. That also tries
    /// the way that was planned.
    fn as_practice(&mut self, outing: &Outing, experience: &Experience) -> Option<Joining> {
        let routes = self.routes.as_ref().filter(|routes| routes.has_goal())?;
        let (mut belief, mut travelled, mut motion) = (Belief::default(), 0.0, Default::default());
        for step in outing.steps.clone() {
            belief.see(routes, &experience.frame(experience.interactions()[step].frame), motion, &|_| true);
            motion = experience.trace(step)?.motion;
            travelled += displacement(motion).translation.vector.norm();
            if belief.leader.is_some() || travelled > FOUND_WITHIN {
                break;
            }
        }
        self.practice_start = belief.leader?.track.station;
        let succeeded = outing.verdict == Some(Verdict::Success);
        self.repeats += usize::from(succeeded);
        let routes = Arc::make_mut(self.routes.as_mut()?);
        let rules = Rules::for_practice(routes.venture.map(|venture| venture.link));
        let way = Plan::to(&routes.goals, &routes.map, &rules).way_from(&routes.map, self.practice_start);
        if let Some(way) = way.filter(|_| outing.verdict.is_some()) {
            way.note_trial(&mut routes.map, (!succeeded).then(|| outing.drive.length()));
        }
        let passing = if succeeded { Passing::Rewarded } else { Passing::Seen };
        Some(Joining { revisit: Revisit::from(&routes.map, self.practice_start), carries_on: None, passing })
    }

    /// What the robot may have seen as a drive ended. A step that ends in a verdict keeps only the view before it.
    fn last_views(experience: &Experience, drive: &Woven) -> impl Iterator<Item = Arc<Features>> {
        let (end, last) = (drive.steps.end, experience.interactions()[drive.steps.end - 1]);
        let named = experience.places().iter().filter(move |place| place.was_driven_to && place.steps_before == end);
        named.map(|place| Arc::clone(&place.view)).chain([experience.frame(last.next.unwrap_or(last.frame))])
    }

    /// If a `view` is from the spot where the last drive ended.
    fn turn_since_last_drive(&self, experience: &Experience, view: &Features) -> Option<Pose> {
        let lens = &self.routes.as_ref()?.lens;
        Self::last_views(experience, self.drives.last()?).find_map(|last| same_spot(lens, &last, view))
    }

    fn add(&mut self, outing: &Outing, joining: Option<Joining>, ends_at_goal: bool) {
        let Some(survey) = self.routes.as_ref().and_then(|routes| outing.drive.survey(&routes.lens)) else { return };
        let Some(routes) = self.routes.as_mut().map(Arc::make_mut) else { return };
        let (first_station, views, links) = (routes.map.stations.len(), routes.map.views.len(), routes.map.links.len());
        let gazetteer = routes.gazetteer.clone();
        let passed = weave(routes, outing, &survey, joining);
        let tried = routes.venture.filter(|venture| passed.contains(&routes.map.stations[venture.link.from].view));
        let is_routine = !outing.demonstrated && outing.verdict != Some(Verdict::Failure) && tried.is_none();
        let is_routine = is_routine && !breaks_new_ground(&routes.map, first_station);
        self.routine_drives = self.routine_drives.saturating_add(is_routine.into());
        if is_routine && self.routine_drives > MOST_ROUTINE && self.basis.is_some() {
            // Only its passes are kept, so that a map stops growing once it is known.
            routes.map.stations.truncate(first_station);
            routes.map.views.truncate(views);
            routes.map.links.truncate(links);
            routes.gazetteer = gazetteer;
            return;
        }
        self.laid_out.take_if(|_| !is_routine || lay_beside(&mut routes.map, first_station).is_none());
        self.ventured.extend(tried);
        routes.goals.extend(ends_at_goal.then_some(routes.map.stations.len() - 1));
        self.taught_steps += if ends_at_goal { outing.steps.len() } else { 0 };
        self.drives.push(Woven {
            steps: outing.steps.clone(),
            first_station,
            steps_before: outing.drive.steps_before.clone(),
        });
    }

    fn finish(&mut self, experience: &Experience) {
        let spots =
            Vec::from_iter(experience.places().iter().map(|place| (&place.name, self.station_at(place, experience))));
        // Successes that are yet to be woven must not count, or reading a run again would give other ventures.
        let is_narrow = self.is_most_of_what_was_shown(experience);
        let Some(routes) = self.routes.as_mut().filter(|_| !self.drives.is_empty()).map(Arc::make_mut) else { return };
        let named = Vec::from_iter(spots.iter().filter_map(|(_, station)| *station));
        let stations = routes.map.stations.len();
        let will_do = |(then, were_named): &(usize, _)| {
            *were_named == named && STATIONS_FOR_EACH_NEW * stations.saturating_sub(*then) < stations
        };
        if !self.laid_out.as_ref().is_some_and(will_do) {
            lay_out(&mut routes.map, &named);
            self.laid_out = Some((stations, named));
        }
        routes.gazetteer.catch_up(&routes.map, experience.descriptor_width());
        let taught = self
            .drives
            .iter()
            .map(|drive| drive.first_station)
            .filter(|&first| routes.map.stations[first].demonstrated);
        routes.starts = taught.take(MOST_ROUTES).chain(spots.first().map(|_| routes.map.stations.len() - 1)).collect();
        routes.places.clear();
        for (name, station) in spots {
            match routes.places.iter_mut().find(|(other, _)| other == name) {
                Some((_, stations)) => stations.extend(station),
                None => routes.places.push((name.clone(), station.into_iter().collect())),
            }
        }
        routes.venture =
            is_narrow.then(|| Venture::next(&routes.map, &routes.goals, self.practice_start, &self.ventured)).flatten();
    }

    /// Where the robot was driven to, or else where the drive before ended or the next began, or where it looks like.
    fn station_at(&self, place: &Place, experience: &Experience) -> Option<usize> {
        let (routes, steps) = (self.routes.as_ref()?, place.steps_before);
        let is_here = |view: Arc<Features>| same_spot(&routes.lens, &place.view, &view).is_some();
        let before = self.drives.iter().find(|drive| (drive.steps.start + 1..=drive.steps.end).contains(&steps));
        let before = before.filter(|drive| place.was_driven_to || Self::last_views(experience, drive).any(is_here));
        let after = || {
            let next = self.drives.iter().find(|drive| drive.steps.start >= steps)?;
            is_here(experience.frame(experience.interactions()[next.steps.start].frame)).then_some(next.first_station)
        };
        let by_sight = || recognise(routes, &Look::at(&place.view, &routes.lens));
        before.map(|drive| drive.station_after(steps)).or_else(after).or_else(by_sight)
    }
}
