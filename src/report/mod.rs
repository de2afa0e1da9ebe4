//! Pictures of what a policy has learned, and the HTML report of a run.

mod attention;
mod chart;
mod debug;
mod html;
mod marks;
mod maze;
mod palette;
mod paths;

pub use attention::HidingTest;
pub use chart::{Series, line_chart};
pub use debug::debug_picture;
pub use html::report_page;
pub use maze::{maze_policy, maze_values};
pub use paths::Paths;
