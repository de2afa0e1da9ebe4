//! A run's steps as a [`History`], whose frames stay on the disk.

use std::collections::HashMap;
use std::sync::Arc;

use rusqlite::Row;

use super::archive::Archive;
use super::error::{Problem, damaged, within};
use super::experience::Slot;
use super::{Experience, FrameKey, History, Run, RunError, RunWriter};
use crate::core::{ActionId, Motion, Step, Velocity, is_usable_reward};
use crate::vision::Percept;

const STEPS: &str = "SELECT episode, frame, seconds, action, chooser, reward, next_frame,
    linear_x, linear_y, linear_z, angular_x, angular_y, angular_z FROM interactions ORDER BY id";

fn step(row: &Row) -> Result<Step<i64>, Problem> {
    let velocity = Velocity::from_axes(std::array::from_fn(|axis| row.get(7 + axis).unwrap_or(f64::NAN)));
    Ok(Step {
        episode: row.get::<_, u32>(0)?.into(),
        frame: row.get(1)?,
        motion: Motion { velocity, seconds: row.get(2)? },
        action: ActionId(row.get::<_, u32>(3)? as usize),
        chooser: row.get::<_, String>(4)?.parse().map_err(damaged)?,
        reward: row.get(5)?,
        next: row.get(6)?,
    })
}

impl Run {
    /// Every step, in the order that it was stored.
    pub fn history(&self, action_count: usize, descriptor_width: usize) -> Result<History, RunError> {
        within(&self.folder, || {
            let archive = Arc::new(Archive::of(&self.folder, descriptor_width));
            let mut history = History::of(Experience::new(action_count, descriptor_width).reading(archive));
            // One snapshot, since the node may be adding steps.
            let snapshot = self.database.unchecked_transaction()?;
            let keys: HashMap<i64, FrameKey> = snapshot
                .prepare("SELECT id, key FROM frames")?
                .query_map([], |row| Ok((row.get(0)?, FrameKey(row.get(1)?))))?
                .collect::<Result<_, _>>()?;
            for step in snapshot.prepare(STEPS)?.query_and_then([], step)? {
                let step = step?;
                if step.action.0 >= action_count || !is_usable_reward(step.reward) || !step.motion.velocity.is_finite()
                {
                    return Err(damaged(format!(
                        "episode {} has an impossible action, velocity or reward",
                        step.episode
                    )));
                }
                history.add(&step.try_map(|&row| {
                    let key = keys.get(&row).ok_or_else(|| damaged(format!("frame {row} is missing")));
                    key.map(|key| (*key, Slot::Stored(row)))
                })?);
            }
            history.places_mut().extend(self.stored_places()?.into_iter().map(|(_, place)| place));
            Ok(history)
        })
    }
}

impl RunWriter {
    /// Stores a step with its frames, and adds it to this run's `history`.
    pub fn record(&self, step: &Step<&Percept>, history: &mut History) -> Result<(), RunError> {
        let stored = self.atomically(|| {
            let stored = step.try_map(|percept| self.put_frame(percept))?;
            self.add_step(&stored.map(|(key, _)| *key)).map(|()| stored)
        })?;
        history.add(&stored.map(|&(key, row)| (key, Slot::Stored(row))));
        Ok(())
    }
}
