//! What every node does: read its parameters, log, keep time, spin, and end cleanly on a signal.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use r2r::QosProfile;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::arguments::Arguments;
use super::clock::Clock;
use super::parameters::Parameters;
use super::topics::{Subscription, queue};
use super::{logging, messages};
use crate::settings::Settings;

/// The longest that a node sleeps when nothing arrives.
pub const TICK: Duration = Duration::from_millis(10);

pub struct Node {
    pub(super) inner: r2r::Node,
    pub name: String,
    pub clock: Clock,
    arguments: Arguments,
    clock_messages: Option<Subscription<r2r::rosgraph_msgs::msg::Clock>>,
    signalled: Arc<AtomicBool>,
}

/// Runs a node whose parameters are its own.
pub fn run<S: Settings>(body: impl FnOnce(&mut Node, &mut Parameters<S>) -> Result<()>) -> ExitCode {
    run_bare(S::PROGRAM, |node| {
        let settings = node.settings_of(&node.name)?;
        let mut parameters = Parameters::serve(node, settings)?;
        body(node, &mut parameters)
    })
}

/// Runs a node, and turns its error into one line and an exit code.
pub fn run_bare(program: &str, body: impl FnOnce(&mut Node) -> Result<()>) -> ExitCode {
    let one_line = |error: anyhow::Error| format!("{error:#}").replace(char::is_control, " ");
    match Node::create(program).map(|mut node| body(&mut node).map_err(|error| tracing::error!("{}", one_line(error))))
    {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(())) => {}
        Err(error) => eprintln!("{program}: {}", one_line(error)),
    }
    ExitCode::FAILURE
}

/// r2r panics on an argument that ROS refuses.
fn context() -> Result<r2r::Context> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let context = std::panic::catch_unwind(r2r::Context::create);
    std::panic::set_hook(report);
    let refused =
        |panic: Box<dyn std::any::Any + Send>| anyhow!(panic.downcast_ref::<String>().cloned().unwrap_or_default());
    Ok(context.map_err(refused).context("ROS could not start")??)
}

impl Node {
    fn create(program: &str) -> Result<Self> {
        let arguments = Arguments::of_process(program)?;
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&signalled))?;
        }
        // Caught, a file-size limit is an error from the write, and the robot is stopped as for any other.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let mut inner = r2r::Node::create(context()?, program, "")?;
        logging::start(&mut inner)?;
        let name = inner.fully_qualified_name()?;
        Ok(Self { inner, name, clock: Clock::new(false), arguments, clock_messages: None, signalled })
    }

    /// What this process's parameters say to the node of that full name.
    pub fn settings_of<S: Settings>(&self, node: &str) -> Result<S> {
        self.arguments.settings(node)
    }

    /// Call it before the clock is cloned.
    pub fn use_sim_time(&mut self, simulated: bool) -> Result<()> {
        if simulated {
            self.clock = Clock::new(true);
            self.clock_messages = Some(Subscription::fixed(self, "/clock", queue(1).best_effort())?);
        }
        Ok(())
    }

    pub fn resolve(&self, topic: &str) -> String {
        self.arguments.resolve(&self.name, topic)
    }

    /// Set once a signal has asked the node to end.
    pub fn signalled(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.signalled)
    }

    pub fn is_running(&self) -> bool {
        !self.signalled.load(Ordering::Relaxed)
    }

    /// Waits for messages, for `patience` at most. Returns false once a signal has asked the node to end.
    pub fn spin(&mut self, patience: Duration) -> bool {
        self.inner.spin_once(patience);
        if let Some(message) = self.clock_messages.as_mut().and_then(Subscription::take_waiting) {
            self.clock.set(messages::stamp_of(&message.clock));
        }
        self.is_running()
    }

    pub fn publisher<T: r2r::WrappedTypesupport + 'static>(
        &mut self,
        topic: &str,
        qos: QosProfile,
    ) -> Result<Publisher<T>> {
        Ok(Publisher(self.inner.create_publisher(topic, qos).map_err(|_| bad_name("topic", topic))?))
    }
}

pub(super) fn bad_name(kind: &str, name: &str) -> anyhow::Error {
    anyhow!("ROS refuses the {kind} {name:?}: it is not a valid name, or this node uses it with another type")
}

#[derive(Clone)]
pub struct Publisher<T: r2r::WrappedTypesupport>(r2r::Publisher<T>);

impl<T: r2r::WrappedTypesupport + 'static> Publisher<T> {
    /// Publishing fails only once the node has gone, when there is nothing to be done about it.
    pub fn send(&self, message: &T) {
        let _ = self.0.publish(message);
    }

    pub fn has_listeners(&self) -> bool {
        self.0.get_inter_process_subscription_count().is_ok_and(|count| count > 0)
    }
}
