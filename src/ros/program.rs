//! A node as a program: from its command line to its exit code.

use std::io::Write;

use anyhow::Result;

use super::node::Node;
use super::parameters::Parameters;
use crate::settings::Settings;

/// Runs a node whose parameters are its own.
pub fn run<S: Settings>(body: impl FnOnce(&mut Node, &mut Parameters<S>) -> Result<()>) -> ! {
    run_bare(S::PROGRAM, |node| {
        let settings = node.settings_of(&node.name)?;
        let mut parameters = Parameters::serve(node, settings)?;
        body(node, &mut parameters)
    })
}

/// Runs a node, and turns its error into one line and an exit code.
pub fn run_bare(program: &str, body: impl FnOnce(&mut Node) -> Result<()>) -> ! {
    let one_line = |error: anyhow::Error| format!("{error:#}").replace(char::is_control, " ");
    let ended = Node::create(program)
        .map_err(|error| eprintln!("{program}: {}", one_line(error)))
        .and_then(|mut node| body(&mut node).map_err(|error| tracing::error!("{}", one_line(error))));
    // r2r never shuts its context down, and rmw_zenoh then aborts in the C library's exit handlers. The node has gone
    // and its files are closed by now, so those are skipped.
    _ = std::io::stdout().flush();
    signal_hook::low_level::exit(i32::from(ended.is_err()))
}
