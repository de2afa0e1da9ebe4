//! The report of a run: one HTML file with its pictures inside it, and no script.
//! Maud escapes all text, so nothing that a user named can become markup.

mod album;
mod decisions;
mod imitation;
mod places;
mod plan;
mod progress;
mod tree;
mod widgets;

use album::Album;
use anyhow::Result;
use maud::{DOCTYPE, PreEscaped, html};
use widgets::section;

use crate::control::{ControlSettings, load_policy};
use crate::learn::rlvc::RlvcPolicy;
use crate::store::Run;

const CONTENT_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// Only reads the run, so the node may be writing to it.
pub fn report_page(run: &Run, settings: &ControlSettings) -> Result<String> {
    let history = run.history(settings.action_count(), settings.descriptor_width())?;
    let (episodes, actions) = (run.episodes()?, &settings.agent.actions);
    let album = Album { run, history: &history, settings };
    let policy = run.policies().has_current().then(|| load_policy(run, None, settings));
    let folder = std::fs::canonicalize(run.folder())?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();

    let explanation = match &policy {
        None => section(
            "policy",
            "The policy",
            "This run has no policy yet. The command visuomotor train makes one.",
            html! {},
        ),
        Some(Err(error)) => section("policy", "The policy", &error.to_string(), html! {}),
        Some(Ok(_)) if history.experience().interactions().is_empty() => {
            section("policy", "The policy", "This run has a policy, but no stored views to show it on.", html! {})
        }
        Some(Ok(policy)) => html! {
            (decisions::samples(&album, policy)?)
            @if let Some(tree) = RlvcPolicy::behind(policy.function()) { (tree::section(&album, tree)?) }
            (decisions::largest_residuals(&album, policy)?)
        },
    };
    let places = places::section(run, policy.as_ref().and_then(|policy| policy.as_ref().ok()), actions)?;
    let algorithm = policy.and_then(Result::ok).map_or("none", |policy| policy.algorithm().name());
    let parameters = html! {
        details {
            summary { "All parameters" }
            table { @for (name, value) in run.settings()? { tr { th { (name) } td { (value) } } } }
        }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (name) " · visuomotor" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { p { "visuomotor report" } h1 { (name) } (progress::headline(&episodes, algorithm)) }
                (places)
                (progress::learning_curve(&episodes)?)
                div.pair { (progress::outcomes(&episodes)) (progress::action_use(history.experience(), actions)) }
                @if let Some(held_out) = settings.held_out(&history)? { (imitation::held_out(&held_out)?) }
                (explanation)
                (section("settings", "Settings", "The parameters that the run was last written with.", parameters))
            }
        }
    };
    history.experience().check()?;
    Ok(page.into_string())
}
