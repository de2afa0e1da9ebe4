//! Subscriptions, services and clients that are polled after each spin. r2r takes one message for
//! each in a spin, so polling that often keeps its ten-message buffers from ever dropping one.

use anyhow::Result;
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use futures::{FutureExt, StreamExt};
use r2r::qos::{DurabilityPolicy, ReliabilityPolicy};
use r2r::std_srvs::srv::Trigger;
use r2r::{QosProfile, ServiceRequest, WrappedServiceTypeSupport, WrappedTypesupport};

use super::clock::Every;
use super::node::{Node, bad_name};

const GRAPH_SECONDS: f64 = 0.2;

/// Reliable, keeping the latest `depth` messages.
pub fn queue(depth: usize) -> QosProfile {
    QosProfile::default().keep_last(depth)
}

/// A publisher, as the graph shows it.
pub struct Peer {
    pub kind: String,
    pub best_effort: bool,
    pub latched: bool,
}

/// Who publishes on a topic.
pub fn peers(node: &Node, topic: &str) -> Vec<Peer> {
    let found = node.inner.get_publishers_info_by_topic(&node.resolve(topic), false).unwrap_or_default();
    let peers = found.into_iter().map(|publisher| Peer {
        kind: publisher.topic_type,
        best_effort: publisher.qos_profile.reliability == ReliabilityPolicy::BestEffort,
        latched: publisher.qos_profile.durability == DurabilityPolicy::TransientLocal,
    });
    peers.collect()
}

/// A message type's name in ROS, such as `std_msgs/msg/Bool`.
pub fn kind_of<T>() -> String {
    let path: Vec<&str> = std::any::type_name::<T>().split("::").collect();
    path[path.len().saturating_sub(3)..].join("/")
}

pub struct Subscription<T> {
    topic: String,
    qos: QosProfile,
    messages: LocalBoxStream<'static, T>,
    /// When to look at the publishers again, if the reliability follows theirs.
    matching: Option<Every>,
}

impl<T: WrappedTypesupport + 'static> Subscription<T> {
    pub fn fixed(node: &mut Node, topic: &str, qos: QosProfile) -> Result<Self> {
        let messages = node.inner.subscribe(topic, qos.clone()).map_err(|_| bad_name("topic", topic))?.boxed_local();
        Ok(Self { topic: topic.into(), qos, messages, matching: None })
    }

    /// Reliable, but best-effort while any publisher is: a reliable subscriber would hear nothing from it.
    pub fn matching(node: &mut Node, topic: &str, depth: usize) -> Result<Self> {
        Ok(Self { matching: Some(Every::new(GRAPH_SECONDS)), ..Self::fixed(node, topic, queue(depth))? })
    }

    pub fn take_waiting(&mut self) -> Option<T> {
        self.messages.next().now_or_never().flatten()
    }

    pub fn take(&mut self, node: &mut Node) -> Option<T> {
        let message = self.take_waiting();
        if self.matching.as_mut().is_some_and(Every::is_due) {
            self.match_publishers(node);
        }
        message
    }

    fn match_publishers(&mut self, node: &mut Node) {
        let own_kind: Vec<Peer> =
            peers(node, &self.topic).into_iter().filter(|peer| peer.kind == kind_of::<T>()).collect();
        let best_effort = own_kind.iter().any(|peer| peer.best_effort);
        let wanted = if best_effort { self.qos.clone().best_effort() } else { self.qos.clone().reliable() };
        if !own_kind.is_empty()
            && wanted != self.qos
            && let Ok(other) = Self::fixed(node, &self.topic, wanted)
        {
            (self.qos, self.messages) = (other.qos, other.messages);
        }
    }

    pub fn has_publisher(&self, node: &Node) -> bool {
        peers(node, &self.topic).iter().any(|peer| peer.kind == kind_of::<T>())
    }

    /// Why the topic's publishers cannot be heard, if there are some and they cannot.
    pub fn mismatch(&self, node: &Node) -> Option<String> {
        let (topic, kind, peers) = (node.resolve(&self.topic), kind_of::<T>(), peers(node, &self.topic));
        let mut own_kind = peers.iter().filter(|peer| peer.kind == kind).peekable();
        if own_kind.peek().is_none() {
            return peers.first().map(|peer| format!("{topic} has the type {}, not {kind}", peer.kind));
        }
        let deaf = self.matching.is_none() && self.qos.reliability == ReliabilityPolicy::Reliable;
        (deaf && own_kind.all(|peer| peer.best_effort))
            .then(|| format!("{topic} has best-effort QoS, which a reliable subscriber cannot hear"))
    }
}

pub struct Service<T: WrappedServiceTypeSupport>(LocalBoxStream<'static, ServiceRequest<T>>);

impl<T: WrappedServiceTypeSupport + 'static> Service<T> {
    pub fn new(node: &mut Node, name: &str) -> Result<Self> {
        let requests = node.inner.create_service(name, QosProfile::services_default());
        Ok(Self(requests.map_err(|_| bad_name("service", name))?.boxed_local()))
    }

    /// Answers a request, if one is waiting. Its client may have gone, which is no error.
    pub fn answer(&mut self, respond: impl FnOnce(&T::Request) -> T::Response) {
        if let Some(request) = self.take() {
            let response = respond(&request.message);
            let _ = request.respond(response);
        }
    }

    /// A request that is waiting, to be answered later.
    pub fn take(&mut self) -> Option<ServiceRequest<T>> {
        self.0.next().now_or_never().flatten()
    }
}

impl Service<Trigger::Service> {
    /// `act` says what it did, or why it did not.
    pub fn trigger(&mut self, act: impl FnOnce() -> Result<String, String>) {
        self.answer(|_| match act() {
            Ok(message) => Trigger::Response { success: true, message },
            Err(message) => Trigger::Response { success: false, message },
        });
    }
}

/// Makes one call at a time. A new call takes the place of one that is still waiting.
pub struct Client<T: WrappedServiceTypeSupport> {
    client: std::rc::Rc<r2r::Client<T>>,
    call: Option<LocalBoxFuture<'static, r2r::Result<T::Response>>>,
}

impl<T: WrappedServiceTypeSupport + 'static> Client<T> {
    pub fn new(node: &mut Node, name: &str) -> Result<Self> {
        let client = node.inner.create_client(name, QosProfile::services_default());
        Ok(Self { client: client.map_err(|_| bad_name("service", name))?.into(), call: None })
    }

    /// The request goes out once the service is there.
    pub fn call(&mut self, request: T::Request) {
        let client = std::rc::Rc::clone(&self.client);
        let call = async move {
            r2r::Node::is_available(&*client)?.await?;
            client.request(&request)?.await
        };
        self.call = Some(call.boxed_local());
    }

    pub fn cancel(&mut self) {
        self.call = None;
    }

    pub fn is_waiting(&self) -> bool {
        self.call.is_some()
    }

    pub fn take(&mut self) -> Option<Result<T::Response, String>> {
        let response = self.call.as_mut()?.now_or_never()?;
        self.call = None;
        Some(response.map_err(|error| error.to_string()))
    }
}

impl Client<Trigger::Service> {
    pub fn take_outcome(&mut self) -> Option<Result<(), String>> {
        Some(self.take()?.and_then(|response| if response.success { Ok(()) } else { Err(response.message) }))
    }
}
