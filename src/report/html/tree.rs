//! RLVC's tree as nested lists of "if this patch is seen", each patch cut from the stored frame that matches best.

use anyhow::Result;
use maud::{Markup, html};
use rayon::prelude::*;

use super::album::Album;
use super::widgets::chip;
use crate::learn::rlvc::{Node, RlvcPolicy};
use crate::store::FrameId;
use crate::vision::matching::{Queries, nearest};

/// The tests nearest the root are shown, up to this many, and this deeply nested.
const MOST_TESTS: usize = 2000;
const MOST_NESTING: usize = 40;

struct Drawing<'a> {
    album: &'a Album<'a>,
    tree: &'a RlvcPolicy,
    /// For each node that is a test and is shown.
    patches: Vec<Option<Markup>>,
}

pub fn section(album: &Album, tree: &RlvcPolicy) -> Result<Markup> {
    let introduction = format!(
        "{} tests sort views into {} classes. Read from the top: the first patch that is in view decides, or opens \
         further tests.",
        tree.test_count(),
        tree.classes().len()
    );
    let drawing = Drawing { album, tree, patches: patches(album, tree)? };
    Ok(super::section("tree", "The tree", &introduction, html! { div.tree { (drawing.branch(0, 0)) } }))
}

fn patches(album: &Album, tree: &RlvcPolicy) -> Result<Vec<Option<Markup>>> {
    let experience = album.history.experience();
    let tests = tree.nodes().iter().enumerate().filter_map(|(at, node)| match node {
        Node::Test { feature, .. } => Some((at, feature.as_slice())),
        Node::Leaf { .. } => None,
    });
    let (places, features): (Vec<usize>, Vec<&[u8]>) = tests.take(MOST_TESTS).unzip();
    let queries = Queries::new(experience.descriptor_width(), &features.concat());
    let each_frame = experience.frames_from(0).enumerate().map(|(id, frame)| -> Vec<(u32, usize)> {
        queries.nearest_distances(frame.descriptors()).into_iter().map(|distance| (distance, id)).collect()
    });
    let sources = each_frame.reduce_with(|a, b| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect());

    let mut patches = vec![None; tree.nodes().len()];
    for ((at, feature), (_, frame)) in places.into_iter().zip(features).zip(sources.unwrap_or_default()) {
        let percept = album.percept(FrameId(frame))?;
        patches[at] = nearest(feature, &percept.features).map(|near| album.patch(&percept, near.index)).transpose()?;
    }
    Ok(patches)
}

impl Drawing<'_> {
    /// Tests that follow on "absent" stand in one list, so only "present" nests.
    fn branch(&self, mut at: usize, nesting: usize) -> Markup {
        let mut rows = Vec::new();
        while let (&Node::Test { present, absent, .. }, Some(patch)) = (&self.tree.nodes()[at], &self.patches[at]) {
            rows.push(match self.tree.nodes()[present] {
                Node::Test { .. } if nesting < MOST_NESTING => html! {
                    details open[nesting == 0 && rows.is_empty()] {
                        summary { "if " (patch) span.more { "further tests" } }
                        (self.branch(present, nesting + 1))
                    }
                },
                _ => html! { div.rule { "if " (patch) (self.verdict(present)) } },
            });
            at = absent;
        }
        html! { ol { @for row in rows { li { (row) } } li { div.rule { "otherwise " (self.verdict(at)) } } } }
    }

    fn verdict(&self, at: usize) -> Markup {
        let Node::Leaf { class: number } = self.tree.nodes()[at] else {
            return html! { span.note { "further tests, not shown" } };
        };
        let class = &self.tree.classes()[number];
        let (value, interactions) = (class.values[class.best().0], class.interactions());
        html! {
            (chip(&self.album.settings.agent.actions, class.best()))
            span.note { (format!("class {number}, value {value:.1}, {interactions} interactions")) }
        }
    }
}
