//! `visuomotor import`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{ParameterOptions, RecordingOptions, remembered_by};
use super::output::{print, print_lines};
use super::progress;
use crate::core::Actions;
use crate::core::parameters::Parameter;
use crate::recordings::{BagOptions, Plan, Recording, Stored, actions_for, import_rows, is_recording, read_rows};
use crate::settings::LearnerSettings;
use crate::store::{PlaceName, RunWriter};

/// Files that show a folder to be a recording, and what of.
const RECORDING_SIGNS: [(&str, &str); 2] = [("metadata.yaml", "bag"), ("manifest.json", "tub")];

#[derive(Args)]
pub struct Import {
    /// A rosbag2 folder or file, a Donkeycar tub or a zip of one, or a CSV file with the columns image, action, reward,
    /// next_image, terminated and, optionally, truncated
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Made if it does not exist
    run_dir: PathBuf,
    #[command(flatten)]
    recordings: RecordingOptions,
    /// Take each bag that has no rewards as one drive that ends at the goal
    #[arg(long)]
    goal_at_end: bool,
    /// Name the place where each bag ends
    #[arg(long, value_name = "NAME", requires = "goal_at_end", allow_hyphen_values = true)]
    place: Option<PlaceName>,
    #[command(flatten)]
    parameters: ParameterOptions,
}

impl Import {
    pub fn run(self) -> Result<()> {
        self.check_run_dir()?;
        let table = self.sources.iter().find(|source| self.place.is_some() && !is_recording(source));
        ensure!(table.is_none(), "--place is for bags, and {} is none", table.unwrap_or(&self.run_dir).display());
        let (given, remembered) = (self.parameters.sources()?, remembered_by(&self.run_dir)?);
        // A CSV file names its actions, and so cannot have others chosen for it.
        let is_open = remembered.is_none() && self.sources.iter().all(|source| is_recording(source));
        let derives_actions = is_open && !given.gives_actions();
        let mut base = remembered.unwrap_or_default();
        if derives_actions {
            // Until then, the default actions must not be refused for being over the limits.
            base.control.agent.actions = Actions::default().adopted();
        }
        let before = given.laid_over(&base)?;

        let options =
            BagOptions { goal_at_end: self.goal_at_end, rewards_matter: true, ..self.recordings.for_bags(&before) };
        let open = |source: &PathBuf| {
            let opened = is_recording(source).then(|| Recording::open(source, &options, &progress::bar("reading", 0)));
            opened.transpose().with_context(|| source.display().to_string())
        };
        let recordings = self.sources.iter().map(open).collect::<Result<Vec<_>>>()?;
        if derives_actions {
            base.control.agent.actions = actions_for(recordings.iter().flatten(), &before.control.agent);
        }
        if is_open {
            suit_to_tubs(&mut base, recordings.iter().flatten().collect());
        }
        let settings = given.laid_over(&base)?;

        let plan = |(source, recording): (&PathBuf, Option<Recording>)| {
            let planned = recording.map(|recording| Plan::new(recording, &settings.control.agent));
            planned.transpose().with_context(|| source.display().to_string())
        };
        let plans = self.sources.iter().zip(recordings).map(plan).collect::<Result<Vec<_>>>()?;
        self.sources.iter().zip(plans).try_for_each(|(source, plan)| match plan {
            Some(plan) => self.import_plan(source, plan, &settings).with_context(|| source.display().to_string()),
            None => self.import_table(source, &settings),
        })?;
        print_lines(choices(&before, &settings, derives_actions))
    }

    /// A pattern such as drives/* ends in a recording when the run folder is forgotten.
    fn check_run_dir(&self) -> Result<()> {
        let sign = RECORDING_SIGNS.iter().find(|(file, _)| self.run_dir.join(file).exists());
        let kind = sign.map(|(_, kind)| *kind).or(self.run_dir.is_file().then_some("file"));
        let (name, found) = (self.run_dir.display(), kind.unwrap_or_default());
        ensure!(kind.is_none(), "{name} is a {found}, but the last argument must be the run folder");
        Ok(())
    }

    fn open_run(&self, settings: &LearnerSettings) -> Result<RunWriter> {
        Ok(RunWriter::open(&self.run_dir, &settings.remembered(), &settings.control.storage)?)
    }

    fn import_table(&self, source: &Path, settings: &LearnerSettings) -> Result<()> {
        let control = &settings.control;
        let rows = read_rows(source, &control.agent.actions)?;
        let cameras = control.agent.image_topics.len();
        ensure!(cameras == 1, "a CSV file has one picture for each frame, but image_topics lists {cameras} cameras");
        let run = self.open_run(settings)?;
        let episodes = import_rows(&rows, &run, control, &progress::bar("describing", 0))
            .with_context(|| source.display().to_string())?;
        let total = run.interaction_count()?;
        print(format!("imported {} interactions in {episodes} episodes; the run holds {total}", rows.len()))
    }

    fn import_plan(&self, source: &Path, mut plan: Plan, settings: &LearnerSettings) -> Result<()> {
        let run = self.open_run(settings)?;
        let stored =
            plan.store(&run, &settings.control.features, self.place.as_ref(), &progress::bar("describing", 0))?;
        let (source, total) = (source.display(), run.interaction_count()?);
        let Some(Stored { steps, episodes, shortfall }) = stored else {
            let named =
                self.place.as_ref().map(|place| format!("its end is \"{}\"; ", place.as_str())).unwrap_or_default();
            return print_lines([format!("{source}: already imported; {named}the run holds {total}")]);
        };
        let imported = format!("imported {steps} interactions in {episodes} episodes; the run holds {total}");
        print_lines(shortfall.into_iter().chain([imported]).map(|line| format!("{source}: {line}")))?;
        print_lines(plan.remarks().iter().map(|remark| format!("  {remark}")))
    }
}

/// A run made of tubs alone takes a step for each record.
fn suit_to_tubs(base: &mut LearnerSettings, recordings: Vec<&Recording>) {
    let Some(mut periods) = recordings.iter().map(|recording| recording.period()).collect::<Option<Vec<f64>>>() else {
        return;
    };
    periods.sort_by(f64::total_cmp);
    let bounds =
        base.declarations().iter().find(|found| found.name == "step.duration").and_then(|found| found.about.bounds);
    let period = (periods[periods.len() / 2] * 1e3).round() / 1e3;
    base.control.agent.step.duration = bounds.map_or(period, |(low, high)| period.clamp(low, high));
}

/// What the recordings decided, where no parameter did.
fn choices(before: &LearnerSettings, after: &LearnerSettings, derives_actions: bool) -> Vec<String> {
    let [before, duration] = [before, after].map(|settings| settings.control.agent.step.duration);
    let mut lines =
        Vec::from_iter((duration != before).then(|| format!("step.duration is {duration}, to suit the tub")));
    if derives_actions {
        lines.push("the actions, from the driving:".into());
        lines.extend(after.control.agent.actions.iter().map(|(_, action)| {
            let (name, velocity) = (&action.name, action.velocity);
            let aside =
                if velocity.linear_y == 0.0 { String::new() } else { format!(", {:+.3} m/s aside", velocity.linear_y) };
            format!("  {name:<11} {:.3} m/s, {:+.3} rad/s{aside}", velocity.linear_x, velocity.angular_z)
        }));
    }
    lines
}
