//! What every node does: read its parameters, log, keep time, spin, and end cleanly on a signal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::stream::LocalBoxStream;
use futures::{FutureExt, StreamExt};
use r2r::QosProfile;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::arguments::Arguments;
use super::clock::Clock;
use super::{logging, stamps};
use crate::settings::Settings;

/// The longest that a node sleeps when nothing arrives.
pub const TICK: Duration = Duration::from_millis(10);

pub struct Node {
    pub(super) inner: r2r::Node,
    pub name: String,
    pub clock: Clock,
    arguments: Arguments,
    clock_messages: Option<LocalBoxStream<'static, r2r::rosgraph_msgs::msg::Clock>>,
    signalled: Arc<AtomicBool>,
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
    pub(super) fn create(program: &str) -> Result<Self> {
        let arguments = Arguments::of_process(program)?;
        // Before the signals are caught: rmw_zenoh may wait here for its router, and Ctrl-C has to end that.
        let context = context()?;
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&signalled))?;
        }
        // Caught, a file-size limit is an error from the write, and the robot is stopped as for any other.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let mut inner = r2r::Node::create(context, program, "")?;
        logging::start(&mut inner)?;
        let name = inner.fully_qualified_name()?;
        Ok(Self { inner, name, clock: Clock::new(false), arguments, clock_messages: None, signalled })
    }

    /// What this process's parameters say to the node of that full name.
    pub fn settings_of<S: Settings>(&self, node: &str) -> Result<S> {
        self.arguments.settings(node)
    }

    /// This node's own parameters, over other values than the defaults.
    pub fn settings_over<S: Settings>(&self, base: &S) -> Result<S> {
        self.arguments.settings_over(&self.name, base)
    }

    /// Call it before the clock is cloned.
    pub fn use_sim_time(&mut self, simulated: bool) -> Result<()> {
        if simulated {
            self.clock = Clock::new(true);
            let latest = QosProfile::default().keep_last(1).best_effort();
            self.clock_messages = Some(self.inner.subscribe("/clock", latest)?.boxed_local());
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
        if let Some(message) = self.clock_messages.as_mut().and_then(|messages| messages.next().now_or_never()?) {
            self.clock.set(stamps::stamp_of(&message.clock));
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

    pub fn listeners(&self) -> usize {
        self.0.get_inter_process_subscription_count().unwrap_or(0)
    }

    pub fn has_listeners(&self) -> bool {
        self.listeners() > 0
    }
}
