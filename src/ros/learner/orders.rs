//! What the ROS thread asks of the control loop beside its events: new settings, and names for places.

use anyhow::Result;
use r2r::ServiceRequest;
use r2r::visuomotor::srv::NamePlace;

use super::outputs::Outputs;
use super::shared::Shared;
use crate::agent::Mode;
use crate::control::Control;
use crate::core::parameters::ParameterError;
use crate::settings::LearnerSettings;
use crate::store::{PlaceName, Run, RunWriter};

pub enum Order {
    Retune(Box<LearnerSettings>),
    Name(ServiceRequest<NamePlace::Service>),
}

impl Order {
    pub fn carry_out(self, control: &mut Control, outputs: &mut Outputs) -> Result<()> {
        match self {
            Self::Retune(settings) if settings.control.agent.mode == control.status().mode => {
                control.retune(&settings.control)
            }
            Self::Retune(settings) => {
                control.change_mode(&settings.control, &settings.run_folder(), &settings.remembered(), outputs)?;
                tracing::info!("mode {}", settings.control.agent.mode);
            }
            Self::Name(request) => {
                // The newest frame may still be waiting.
                control.turn(outputs)?;
                let named = name(control, &request.message.name);
                // First, so that a goal which follows the answer finds the name.
                outputs.report(control);
                let (success, Ok(message) | Err(message)) = (named.is_ok(), named);
                tracing::info!("{message}");
                let _ = request.respond(NamePlace::Response { success, message });
            }
        }
        Ok(())
    }
}

fn name(control: &mut Control, text: &str) -> Result<String, String> {
    let name: PlaceName = text.parse()?;
    let moved =
        if control.places().iter().any(|known| known == name.as_str()) { ", and no longer where it was" } else { "" };
    control.name_place(&name).map_err(|error| error.to_string())?;
    Ok(format!("\"{}\" is here{moved}", name.as_str()))
}

/// Refuses a change of parameters that the run could not follow. The node `has_written` once it has been in learn mode.
pub fn allow(
    before: &LearnerSettings,
    after: &LearnerSettings,
    shared: &Shared,
    has_written: bool,
) -> Result<(), ParameterError> {
    let (was, is) = (&before.control.agent, &after.control.agent);
    if is.mode == Mode::Learn && !has_written {
        let free = Run::open(&after.run_folder()).and_then(|run| RunWriter::check_free(&run));
        free.map_err(|error| ParameterError::new("mode", format!("cannot be learn: {error}")))?;
    }
    let board = shared.board();
    if is.place != was.place && !is.place.is_empty() && board.status.is_some() {
        PlaceName::among(&is.place, &board.places)
            .map_err(|why| ParameterError::new("place", format!("is unknown: {why}")))?;
    }
    Ok(())
}
