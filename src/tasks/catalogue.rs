//! The tasks that the simulator can serve.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::World;
use super::room::{Room, Walls, photographs};
use crate::parameters::{choice, parameters};
use crate::vision::read_picture;

choice! {
    pub enum Task {
        Room = "room",
    }
}

parameters! {
    pub struct TaskSettings {
        /// The task to serve.
        task: Task = Task::Room;
        /// Other pictures than the built-in ones. For the room: a folder of photographs, or `flat` for plain colours.
        pictures: String = String::new();
    }
}

impl TaskSettings {
    pub fn new_world(&self, seed: u64) -> anyhow::Result<Box<dyn World>> {
        Ok(match self.task {
            Task::Room => Box::new(Room::new(Arc::new(self.walls()?), seed)),
        })
    }

    pub fn walls(&self) -> anyhow::Result<Walls> {
        match self.pictures.as_str() {
            "" => Ok(Walls::hung_with(&photographs()?)?),
            "flat" => Ok(Walls::flat_colours()),
            folder => walls_from(Path::new(folder)).with_context(|| format!("pictures {folder}")),
        }
    }
}

fn walls_from(folder: &Path) -> anyhow::Result<Walls> {
    let mut files: Vec<_> = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| image::ImageFormat::from_path(file).is_ok_and(|format| format.reading_enabled()));
    files.sort();
    ensure!(!files.is_empty(), "it holds no JPEG or PNG files");
    let pictures = files.iter().take(12).map(|file| read_picture(file).with_context(|| file.display().to_string()));
    Ok(Walls::hung_with(&pictures.collect::<Result<Vec<_>, _>>()?)?)
}
