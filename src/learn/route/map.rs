//! The map: each drive is a chain of stations, and links join the chains where they meet. Poses come of adding up a
//! drive's own steps, so they drift. The robot finds itself only by those of neighbours.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::{Isometry2, Vector2};
use serde::{Deserialize, Serialize};

use super::lens::Ray;
use crate::core::Motion;

/// A place and a heading on the floor, in metres and radians.
pub type Pose = Isometry2<f32>;

/// A turn of one radian counts as this many metres along the route.
pub const METRES_PER_RADIAN: f32 = 0.2;

/// [`Station::along`] jumps by this many metres from one drive to the next, so that they are never neighbours.
pub const BETWEEN_DRIVES: f32 = 10.0;
/// A view with fewer landmarks than this is bare.
pub const FEW_LANDMARKS: usize = 20;
/// The view of a station that has none, such as the last of a drive.
pub const NO_VIEW: usize = 0;

/// In metres. Any further, and sums of squares would overflow.
const FURTHEST: f32 = 1e6;

/// Where a motion takes the robot, from where it stood.
pub fn displacement(Motion { velocity, seconds }: Motion) -> Pose {
    let [ahead, left, turn] =
        [velocity.linear_x, velocity.linear_y, velocity.angular_z].map(|speed| (speed * seconds) as f32);
    Pose::new(Pose::rotation(turn / 2.0) * Vector2::new(ahead, left), turn)
}

/// In metres, with turning counted in.
pub fn effort(step: &Pose) -> f32 {
    step.translation.vector.norm() + METRES_PER_RADIAN * step.rotation.angle().abs()
}

/// A pose as it is stored: an x, a y and a heading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coordinates(pub [f32; 3]);

impl From<Pose> for Coordinates {
    fn from(pose: Pose) -> Self {
        Self([pose.translation.x, pose.translation.y, pose.rotation.angle()])
    }
}

impl Coordinates {
    pub fn pose(self) -> Pose {
        Pose::new(self.place(), self.0[2])
    }

    pub fn place(self) -> Vector2<f32> {
        Vector2::new(self.0[0], self.0[1])
    }

    pub fn is_valid(self) -> bool {
        self.0.iter().all(|number| number.abs() < FURTHEST)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Landmark {
    pub ray: Ray,
    /// One over its distance along the floor, and the standard error of that. The far horizon is then simply zero.
    pub nearness: f32,
    pub doubt: f32,
    /// Its keypoint's.
    pub angle: f32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct View {
    /// Where it was taken.
    pub station: usize,
    pub landmarks: Arc<[Landmark]>,
    /// A row for each landmark.
    #[serde(with = "crate::core::bulk")]
    pub descriptors: Arc<[u8]>,
    /// How many drives have got past it, and how many have ended badly at it.
    pub passes: u32,
    pub failures: u32,
}

impl View {
    pub fn failure_rate(&self) -> f32 {
        self.failures as f32 / (self.failures as f32 + self.passes as f32).max(1.0)
    }
}

/// How far the floor at a station is known to be clear.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Proof {
    /// A person drove here.
    Shown,
    /// The robot strayed here, perhaps as it kept to one side.
    Stray,
    /// A venture came through here, and led to the goal.
    Found,
    ClearOnTheLeft,
    Clear,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Station {
    /// In its drive's own frame.
    pub at: Coordinates,
    /// The [`effort`] from the start of the first drive.
    pub along: f32,
    /// Where a drive repeats an earlier one, it borrows that one's views.
    pub view: usize,
    /// Where that view was taken from, in this drive's frame.
    pub viewpoint: Coordinates,
    /// Where it lies in the layout of all the drives together.
    pub laid: Coordinates,
    /// A person drove it.
    pub demonstrated: bool,
    pub proof: Proof,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Passing {
    /// To the next station of the same drive.
    Along,
    /// One drive recognised the other here.
    Seen,
    /// Likewise, and the robot went on by itself to earn the reward.
    Rewarded,
    /// The layout has them in one spot, but they face different ways or show nothing.
    Reckoned,
    /// Nobody has driven it.
    Venture,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// The one, as seen from the other.
    pub offset: Coordinates,
    pub passing: Passing,
}

impl Link {
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, offset: self.offset.pose().inverse().into(), ..self }
    }

    /// Only turning to face the other station can show that it is there.
    pub fn is_unseen(&self) -> bool {
        matches!(self.passing, Passing::Reckoned | Passing::Venture)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Map {
    pub stations: Vec<Station>,
    pub views: Vec<View>,
    pub links: Vec<Link>,
}

impl Default for Map {
    fn default() -> Self {
        Self { stations: Vec::new(), views: vec![View::default()], links: Vec::new() }
    }
}

impl Map {
    /// The stations of the same drive within so many metres along it.
    pub fn around(&self, station: usize, metres: f32) -> Range<usize> {
        let along = self.stations[station].along;
        let from = self.stations.partition_point(|other| other.along < along - metres);
        from.min(station)..self.stations.partition_point(|other| other.along <= along + metres).max(station + 1)
    }

    pub fn view(&self, station: usize) -> &View {
        &self.views[self.stations[station].view]
    }

    pub fn is_bare(&self, station: usize) -> bool {
        self.view(station).landmarks.len() < FEW_LANDMARKS
    }

    /// It is where no earlier drive had been, facing that way.
    pub fn is_original(&self, station: usize) -> bool {
        self.stations[station].view == NO_VIEW || self.view(station).station == station
    }

    /// To the next station of its drive, if there is one.
    pub fn onward(&self, from: usize) -> Option<Link> {
        let (own, next) = (&self.stations[from], self.stations.get(from + 1)?);
        let offset = || own.at.pose().inv_mul(&next.at.pose()).into();
        (next.along - own.along < BETWEEN_DRIVES / 2.0).then(|| Link {
            from,
            to: from + 1,
            offset: offset(),
            passing: Passing::Along,
        })
    }

    /// The station and those before it in its drive, the nearest first.
    pub fn back_from(&self, station: usize) -> impl Iterator<Item = usize> {
        (0..=station).rev().take_while(move |&earlier| earlier == station || self.onward(earlier).is_some())
    }

    /// Every step of every drive, and every link that was seen.
    pub fn measured(&self) -> impl Iterator<Item = Link> {
        let seen = self.links.iter().copied().filter(|link| !link.is_unseen());
        (0..self.stations.len()).filter_map(|station| self.onward(station)).chain(seen)
    }

    /// A link between two stations, as the layout has them.
    pub fn laid_link(&self, from: usize, to: usize, passing: Passing) -> Link {
        let offset = self.stations[from].laid.pose().inv_mul(&self.stations[to].laid.pose()).into();
        Link { from, to, offset, passing }
    }

    pub fn holds(&self, link: &Link) -> bool {
        link.from.max(link.to) < self.stations.len() && link.offset.is_valid()
    }

    pub fn is_valid(&self, width: usize) -> bool {
        let is_sound = |station: &Station| {
            [station.at, station.viewpoint, station.laid].into_iter().all(Coordinates::is_valid)
                && station.along.abs() < FURTHEST
                && station.view < self.views.len()
        };
        let is_whole =
            |view: &View| view.descriptors.len() == width * view.landmarks.len() && view.station < self.stations.len();
        self.stations.len() > 1
            && self.stations.is_sorted_by_key(|station| station.along)
            && self.stations.iter().all(is_sound)
            && self.views.iter().all(is_whole)
            && self.links.iter().all(|link| self.holds(link))
    }
}
