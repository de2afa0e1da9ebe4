//! The named places: how they connect, which ways are weak, and where to drive once more.

use anyhow::Result;
use maud::{Markup, html};

use super::album::embedded;
use super::{plan, widgets};
use crate::core::Actions;
use crate::learn::{Leg, Policy, Weakness};
use crate::store::Run;

fn advice(weakness: Weakness) -> &'static str {
    match weakness {
        Weakness::Failures => "Weak: drives have ended badly on it. Drive it once more, with more room.",
        Weakness::Bare => {
            "Weak: for a metre or more there is next to nothing to recognise. Put something there to see, and drive it once more."
        }
        Weakness::Reckoned => "Weak: it turns onto a drive that it has not seen from there. Drive it once, whole.",
    }
}

/// Nothing for a run with no named place.
pub fn section(run: &Run, policy: Option<&Policy>, actions: &Actions) -> Result<Markup> {
    let (names, stored) = (run.place_names()?, run.places()?);
    let mut pictures = Vec::new();
    for name in &names {
        let key =
            stored.iter().find(|(_, place)| place.name == *name).map(|(key, _)| run.pictures(*key)).transpose()?;
        pictures
            .push((name.as_str(), key.into_iter().flatten().next().map(|jpeg| embedded(&jpeg)).unwrap_or_default()));
    }
    let routes = policy.and_then(Policy::routes).filter(|_| !names.is_empty());
    let chart = routes.map(|routes| routes.chart());
    let (legs, missing) = routes.map(|routes| routes.legs(actions.spin().is_some())).unwrap_or_default();
    let card = |name: &str, picture: &str| {
        let cut_off = Vec::from_iter(missing.iter().filter(|(from, _)| from == name).map(|(_, to)| to.as_str()));
        let is_mapped = chart.iter().flat_map(|chart| &chart.places).any(|(other, _)| other == name);
        html! {
            figure {
                img.view alt="the view from this place" src=(picture);
                figcaption { strong { bdi { (name) } } }
                @if !is_mapped {
                    p.note { "The policy knows no drive that comes here. Drive here once, or run visuomotor train." }
                } @else if !cut_off.is_empty() {
                    p.note { "No way is known from here to " bdi { (cut_off.join(", ")) } ". Drive from here towards them once." }
                }
            }
        }
    };
    let body = html! {
        @if let Some(chart) = &chart { (plan::drawing(chart, &legs, &pictures)) }
        div.cards.small { @for (name, picture) in &pictures { (card(name, picture)) } }
        table {
            tr { th { "From" } th { "To" } th { "Metres" } th { "The way" } }
            @for Leg { from, to, metres, weakness, .. } in &legs {
                tr {
                    td { bdi { (from) } }
                    td { bdi { (to) } }
                    td { (format!("{metres:.1}")) }
                    td { (weakness.map_or("Sound.", |(weakness, _)| advice(weakness))) }
                }
            }
        }
    };
    let introduction = "The drives as the robot has laid them out, and its ways between neighbouring places. An orange ring \
                        is where a way is weak, and one more drive would help.";
    Ok(html! { @if !names.is_empty() { (widgets::section("places", "Places", introduction, body)) } })
}
