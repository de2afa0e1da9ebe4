//! The RLVC paper's figures of the maze: a policy's arrows, and its value function beside the true one.

use image::imageops;

use super::palette::{INK, WHITE, colour_of, heat};
use crate::learn::Assessment;
use crate::tasks::maze::{EXITS, GRID, MOVES, Maze, Place, WALLS, cell_centre, is_exit};
use crate::vision::{Canvas, Picture, VisionError, resize};

/// `assessments` has one for each cell of the grid, and every other one is drawn.
pub fn maze_policy(floor: &Picture, assessments: &[Assessment]) -> Result<Picture, VisionError> {
    const SIDE: u32 = 750;
    let mut floor = resize(floor, SIDE, SIDE)?;
    floor.iter_mut().for_each(|level| *level /= 2);
    let mut canvas = Canvas::over(&floor)?;
    let shown = (0..GRID * GRID).filter(|cell| cell % 2 == 1 && cell / GRID % 2 == 1 && !is_exit(cell_centre(*cell)));
    for cell in shown {
        let action = assessments[cell].best();
        let along = |share: f64| -> Place {
            std::array::from_fn(|axis| (cell_centre(cell)[axis] + share * MOVES[action.0][axis]) * f64::from(SIDE))
        };
        canvas.arrow(along(-0.12), along(0.12), INK, 5)?;
        canvas.arrow(along(-0.12), along(0.12), colour_of(action), 2)?;
    }
    draw_plan(&mut canvas, [0.0; 2], SIDE.into())?;
    canvas.finish()
}

pub fn maze_values(maze: &Maze, assessments: &[Assessment]) -> Result<Picture, VisionError> {
    const CELL: u32 = 8;
    const SIDE: u32 = CELL * GRID as u32;
    const MARGIN: u32 = 28;
    let learned = assessments.iter().map(|assessment| assessment.values[assessment.best().0]).collect();
    let panels = [("Optimal value, from the true position", maze.optimal_values()), ("Learned value", learned)];
    let highest = panels[0].1.iter().copied().fold(f64::MIN, f64::max);
    let mut figure = Picture::from_pixel(2 * SIDE + 3 * MARGIN, SIDE + 2 * MARGIN, WHITE);
    for (left, (title, values)) in [MARGIN, SIDE + 2 * MARGIN].into_iter().zip(panels) {
        let panel =
            Picture::from_fn(SIDE, SIDE, |x, y| heat(values[(y / CELL * GRID as u32 + x / CELL) as usize] / highest));
        imageops::replace(&mut figure, &panel, left.into(), MARGIN.into());
        let mut canvas = Canvas::over(&figure)?;
        canvas.text(title, [left.into(), f64::from(MARGIN) - 9.0], INK)?;
        draw_plan(&mut canvas, [left.into(), MARGIN.into()], SIDE.into())?;
        figure = canvas.finish()?;
    }
    Ok(figure)
}

/// The walls, and each exit as a crossed box.
fn draw_plan(canvas: &mut Canvas, corner: Place, side: f64) -> Result<(), VisionError> {
    let at = |place: Place| std::array::from_fn(|axis| corner[axis] + side * place[axis]);
    for [start, end] in WALLS {
        canvas.line(at(start), at(end), WHITE, 4)?;
    }
    for [low, high] in EXITS {
        let [a, b, c, d] = [[low, low], [high, low], [high, high], [low, high]].map(at);
        canvas.block(a, c, INK)?;
        for (from, to) in [(a, b), (b, c), (c, d), (d, a), (a, c), (b, d)] {
            canvas.line(from, to, WHITE, 2)?;
        }
    }
    Ok(())
}
