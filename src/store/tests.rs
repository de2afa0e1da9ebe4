use std::io::Write;
use std::sync::Arc;

use tempfile::TempDir;

use super::FrameId;
use super::format::DATABASE_FILE;
use super::*;
use crate::core::parameters::{Leaf, Value, Values};
use crate::core::{ActionId, Chooser, End, Ending, Motion, Outcome, Step, Velocity, Verdict};
use crate::vision::{Features, Percept, Picture};

const ARC: Motion = Motion { velocity: Velocity::planar(0.2, 0.35), seconds: 0.4 };

fn percept(shade: u8, rows: usize) -> Percept {
    let pictures = vec![Picture::from_pixel(8, 8, [shade; 3].into())];
    let features =
        Features::from_rows(4, vec![shade; 4 * rows]).with_whole(crate::vision::Whole::of(&pictures[0], 32).unwrap());
    Percept { pictures, width: 32, features: Arc::new(features) }
}

fn step<'a>(episode: u64, frame: &'a Percept, next: Option<&'a Percept>, reward: f64) -> Step<&'a Percept> {
    Step { episode, frame, motion: ARC, action: ActionId(1), chooser: Chooser::Exploration, reward, next }
}

fn record(run: &RunWriter, step: &Step<&Percept>) -> Result<(), RunError> {
    run.record(step, &mut History::new(2, 4))
}

fn settings(camera: &str, duration: f64) -> Values {
    let cameras = vec![camera.to_owned()].to_value();
    Values::from([("image_topics".into(), cameras), ("step.duration".into(), Value::Float(duration))])
}

fn writer(folder: &TempDir) -> RunWriter {
    RunWriter::open(folder.path(), &settings("image", 0.5), &StorageSettings::default()).unwrap()
}

#[test]
fn steps_come_back_whole_and_a_frame_seen_twice_stands_once() {
    let folder = TempDir::new().unwrap();
    let (first, featureless) = (percept(1, 3), percept(2, 0));
    let run = writer(&folder);
    record(&run, &step(1, &first, Some(&featureless), -1.0)).unwrap();
    record(&run, &step(1, &featureless, None, 100.0)).unwrap();
    run.end_episode(&End { verdict: Some(Verdict::Success), ..End::undecided(1, Ending::Terminated) }).unwrap();
    record(&run, &step(2, &first, Some(&first), -1.0)).unwrap();

    let reader = Run::open(folder.path()).unwrap();
    let history = reader.history(2, 4).unwrap();
    let links: Vec<_> = history.experience().interactions().iter().map(|i| (i.frame.0, i.next, i.reward)).collect();
    assert_eq!(links, [(0, Some(FrameId(1)), -1.0), (1, None, 100.0), (0, Some(FrameId(0)), -1.0)]);
    assert!(history.steps().iter().all(|step| (step.motion, step.chooser) == (ARC, Chooser::Exploration)));
    assert_eq!(history.experience().frame(FrameId(0)), first.features);
    assert_eq!((reader.frame_count().unwrap(), reader.next_episode().unwrap()), (2, 3));
    assert_eq!(reader.pictures(history.key(FrameId(1))).unwrap().len(), 1);
    let episodes: Vec<_> = reader.episodes().unwrap().iter().map(|e| (e.steps, e.ending, e.succeeded)).collect();
    assert_eq!(episodes, [(2, Some(Ending::Terminated), true), (1, None, false)]);
}

#[test]
fn a_second_writer_is_refused_until_the_first_has_gone() {
    let folder = TempDir::new().unwrap();
    let first = writer(&folder);
    let second = RunWriter::open(folder.path(), &settings("image", 0.5), &StorageSettings::default());
    assert!(second.err().unwrap().to_string().contains("another program is writing"));
    drop(first);
    writer(&folder);
}

#[test]
fn parameters_with_another_meaning_are_refused_and_change_nothing() {
    let folder = TempDir::new().unwrap();
    record(&writer(&folder), &step(1, &percept(1, 1), None, 1.0)).unwrap();
    let bytes = || std::fs::read(folder.path().join(DATABASE_FILE)).unwrap();
    let before = bytes();
    let open = |settings| RunWriter::open(folder.path(), &settings, &StorageSettings::default()).map(drop);
    assert!(open(settings("image", 1.0)).unwrap_err().to_string().contains("step.duration = 0.5 (now 1.0)"));
    assert!(open(settings("rear", 0.5)).unwrap_err().to_string().contains("image_topics"));
    assert_eq!(bytes(), before);
    open(settings("/image/compressed", 0.5)).unwrap();
}

#[test]
fn at_the_size_limit_a_step_is_refused_whole() {
    let folder = TempDir::new().unwrap();
    let run = RunWriter::open(folder.path(), &Values::new(), &StorageSettings { max_megabytes: 1 }).unwrap();
    let record = |shade: u8| record(&run, &step(1, &percept(shade, 20_000), None, 0.0));
    let stored = (0..10).take_while(|&shade| record(shade).is_ok()).count() as u64;
    assert!(record(99).unwrap_err().to_string().contains("storage.max_megabytes"));
    assert!((1..10).contains(&stored));
    assert_eq!((run.interaction_count().unwrap(), run.frame_count().unwrap()), (stored, stored));
}

#[test]
fn files_that_are_not_runs_of_this_version_are_named_as_such() {
    let folder = TempDir::new().unwrap();
    let problem = || Run::open(folder.path()).err().unwrap().to_string();
    assert!(problem().contains("no run here"));
    writer(&folder).database.pragma_update(None, "user_version", 99).unwrap();
    assert!(problem().contains("version 99"));
    std::fs::write(folder.path().join(DATABASE_FILE), [7; 5000]).unwrap();
    assert!(problem().contains("not a database"));
}

#[test]
fn only_the_latest_policies_are_kept() {
    let folder = TempDir::new().unwrap();
    let policies = writer(&folder).policies();
    for count in 1..=20 {
        policies.keep("vapi", count.into(), |file| file.write_all(&[count])).unwrap();
    }
    assert_eq!(policies.kept().iter().map(|kept| kept.number).collect::<Vec<_>>(), Vec::from_iter(9..=20));
    assert_eq!(policies.read(Some(9)).unwrap(), [9]);
    assert!(policies.read(Some(8)).is_err() && policies.read(None).is_err());
}

#[test]
fn a_late_verdict_ends_the_last_step_and_every_episode_keeps_its_final_frame() {
    let folder = TempDir::new().unwrap();
    let (run, [first, second]) = (writer(&folder), [percept(1, 3), percept(2, 3)]);
    record(&run, &step(1, &first, Some(&second), -1.0)).unwrap();
    let before = run.revision().unwrap();
    run.amend(Outcome::of(100.0, true)).unwrap();
    assert!(run.revision().unwrap() > before);
    run.end_episode(&End { verdict: Some(Verdict::Success), ..End::undecided(1, Ending::Terminated) }).unwrap();
    record(&run, &step(2, &second, Some(&first), -1.0)).unwrap();
    run.end_episode(&End::undecided(2, Ending::Stopped)).unwrap();

    let steps = run.history(2, 4).unwrap().steps().to_vec();
    assert_eq!((steps[0].reward, steps[0].next, steps[1].reward), (99.0, None, -1.0));
    let finals: Vec<_> = run.ends().unwrap().iter().map(|end| end.frame).collect();
    assert_eq!(finals, [Some(FrameKey::of(&second)), Some(FrameKey::of(&first))]);
    assert_eq!(Vec::from_iter(run.goal_views(9).unwrap().into_iter().map(|(episode, ..)| episode)), [1]);
}

#[test]
fn a_history_that_was_amended_has_the_digest_of_its_run() {
    let folder = TempDir::new().unwrap();
    let (run, [first, second, third]) = (writer(&folder), [1, 2, 3].map(|shade| percept(shade, 3)));
    let mut history = run.history(2, 4).unwrap();
    run.record(&step(1, &first, Some(&second), -1.0), &mut history).unwrap();
    let before = history.digest(1);
    run.amend(Outcome::of(100.0, true)).unwrap();
    history.amend(Outcome::of(100.0, true));
    run.record(&step(2, &third, Some(&second), -1.0), &mut history).unwrap();
    assert!(history.digest(1) != before && history.digest(2).is_some());
    assert_eq!(history.digest(2), run.history(2, 4).unwrap().digest(2));
    assert_eq!(history.experience().frame(FrameId(1)), third.features);
}

#[test]
fn a_frame_that_cannot_be_read_is_reported() {
    let folder = TempDir::new().unwrap();
    let run = writer(&folder);
    record(&run, &step(1, &percept(1, 3), None, 1.0)).unwrap();
    run.database.execute("UPDATE frames SET descriptors = x'00'", []).unwrap();
    let history = run.history(2, 4).unwrap();
    assert!(history.experience().frame(FrameId(0)).is_empty());
    assert!(history.experience().check().unwrap_err().to_string().contains("damaged"));
}

/// Several batches' worth.
fn add_large_frames(intake: &Intake) -> Result<(), RunError> {
    (10..22).try_for_each(|shade| intake.add(PackedFrame::of(&percept(shade, 200_000)).unwrap()).map(drop))
}

#[test]
fn an_import_is_written_once_and_counts_only_when_it_is_whole() {
    let folder = TempDir::new().unwrap();
    let (run, size) = (writer(&folder), |name| folder.path().join(name).metadata().map_or(0, |file| file.len()));
    let failed = run.take_in(|intake| -> anyhow::Result<()> {
        assert!(run.note_import(b"tub")?);
        add_large_frames(intake)?;
        assert!(size(DATABASE_FILE) > 30 << 20 && size("run.sqlite-wal") == 0);
        assert_eq!(Run::open(folder.path())?.frame_count()?, 0);
        anyhow::bail!("a picture is missing")
    });
    assert!(failed.is_err() && size(DATABASE_FILE) < 1 << 20 && run.note_import(b"tub").unwrap());

    // A reader holds it in WAL mode.
    let reader = Run::open(folder.path()).unwrap();
    run.take_in(add_large_frames).unwrap();
    assert_eq!(reader.frame_count().unwrap(), 12);
}

#[test]
fn the_next_writer_takes_out_what_a_killed_import_left() {
    let [folder, copy] = [(); 2].map(|()| TempDir::new().unwrap());
    let run = writer(&folder);
    record(&run, &step(1, &percept(1, 3), None, 1.0)).unwrap();
    let as_if_killed = |intake: &Intake| {
        add_large_frames(intake)?;
        anyhow::Ok(std::fs::copy(folder.path().join(DATABASE_FILE), copy.path().join(DATABASE_FILE))?)
    };
    assert!(run.take_in(as_if_killed).unwrap() > 30 << 20);
    assert_eq!(writer(&copy).number("SELECT count(*) FROM pictures").unwrap(), 1);
}
