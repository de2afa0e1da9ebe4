//! The services behind `ros2 param`, answered from a node's declarations.

use anyhow::Result;
use r2r::QosProfile;
use r2r::rcl_interfaces::msg::{
    FloatingPointRange, IntegerRange, ListParametersResult, Parameter, ParameterDescriptor, ParameterEvent,
    ParameterValue, SetParametersResult,
};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters, SetParametersAtomically,
};

use super::clock::Clock;
use super::node::{Node, Publisher};
use super::stamps;
use super::topics::Service;
use crate::core::parameters::{Declaration, Kind, Leaf, ParameterError, Value, Values};
use crate::settings::Settings;

// The constants of rcl_interfaces/ParameterType.
const BOOL: u8 = 1;
const INTEGER: u8 = 2;
const DOUBLE: u8 = 3;
const STRING: u8 = 4;
const BOOLS: u8 = 6;
const INTEGERS: u8 = 7;
const DOUBLES: u8 = 8;
const STRINGS: u8 = 9;

/// What a secret reads as. Setting it to this changes nothing, so that a dump can be loaded.
const HIDDEN: &str = "(hidden)";

type Allow<'a, S> = &'a dyn Fn(&S, &S) -> Result<(), ParameterError>;

pub struct Parameters<S> {
    pub current: S,
    events: Events,
    list: Service<ListParameters::Service>,
    get: Service<GetParameters::Service>,
    types: Service<GetParameterTypes::Service>,
    describe: Service<DescribeParameters::Service>,
    set: Service<SetParameters::Service>,
    set_atomically: Service<SetParametersAtomically::Service>,
}

impl<S: Settings> Parameters<S> {
    pub fn serve(node: &mut Node, current: S) -> Result<Self> {
        Ok(Self {
            events: Events::begin(node, current.declarations())?,
            current,
            list: Service::new(node, "~/list_parameters")?,
            get: Service::new(node, "~/get_parameters")?,
            types: Service::new(node, "~/get_parameter_types")?,
            describe: Service::new(node, "~/describe_parameters")?,
            set: Service::new(node, "~/set_parameters")?,
            set_atomically: Service::new(node, "~/set_parameters_atomically")?,
        })
    }

    /// Answers the requests that are waiting. Returns whether any asked for a change.
    pub fn answer(&mut self) -> bool {
        self.answer_if(&|_, _| Ok(()))
    }

    /// Likewise, but `allow` may refuse a change from one set of settings to another.
    pub fn answer_if(&mut self, allow: Allow<S>) -> bool {
        let Self { current, events, list, get, types, describe, set, set_atomically } = self;
        list.answer(|request| ListParameters::Response { result: listing(&current.declarations(), request) });
        get.answer(|request| GetParameters::Response { values: each(current, &request.names, value_message) });
        types.answer(|request| GetParameterTypes::Response {
            types: each(current, &request.names, |found| type_of(found.kind)),
        });
        describe
            .answer(|request| DescribeParameters::Response { descriptors: each(current, &request.names, descriptor) });
        let mut asked = false;
        set.answer(|request| {
            asked = true;
            SetParameters::Response {
                results: request.parameters.chunks(1).map(|one| change(current, one, allow)).collect(),
            }
        });
        set_atomically.answer(|request| {
            asked = true;
            SetParametersAtomically::Response { result: change(current, &request.parameters, allow) }
        });
        if asked {
            events.announce(current.declarations());
        }
        asked
    }
}

struct Events {
    publisher: Publisher<ParameterEvent>,
    node: String,
    announced: Vec<Parameter>,
}

impl Events {
    fn begin(node: &mut Node, declared: Vec<Declaration>) -> Result<Self> {
        let publisher = node.publisher("/parameter_events", QosProfile::parameter_events())?;
        let mut events = Self { publisher, node: node.name.clone(), announced: Vec::new() };
        events.announce(declared);
        Ok(events)
    }

    /// Publishes what differs from the last announcement, if anything does.
    fn announce(&mut self, declared: Vec<Declaration>) {
        let now: Vec<_> =
            declared.into_iter().map(|found| Parameter { value: value_message(&found), name: found.name }).collect();
        let differing = now.iter().filter(|parameter| !self.announced.contains(parameter)).cloned();
        let (changed_parameters, new_parameters): (Vec<_>, Vec<_>) =
            differing.partition(|parameter| self.announced.iter().any(|was| was.name == parameter.name));
        if now != self.announced {
            self.publisher.send(&ParameterEvent {
                stamp: stamps::time(Clock::new(false).stamp()),
                node: self.node.clone(),
                new_parameters,
                changed_parameters,
                deleted_parameters: Vec::new(),
            });
        }
        self.announced = now;
    }
}

/// A name that is not declared gets the default, whose type means "not set".
fn each<T: Default>(settings: &impl Settings, names: &[String], convert: impl Fn(&Declaration) -> T) -> Vec<T> {
    let declared = settings.declarations();
    names
        .iter()
        .map(|name| declared.iter().find(|found| found.name == *name).map(&convert).unwrap_or_default())
        .collect()
}

fn listing(declared: &[Declaration], request: &ListParameters::Request) -> ListParametersResult {
    let is_shallow = |rest: &str| request.depth == 0 || (rest.matches('.').count() as u64) < request.depth;
    let is_under = |name: &str, prefix: &String| {
        name == prefix || name.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.')).is_some_and(is_shallow)
    };
    let wanted = |name: &String| match request.prefixes.as_slice() {
        [] => is_shallow(name),
        prefixes => prefixes.iter().any(|prefix| is_under(name, prefix)),
    };
    let names: Vec<String> = declared.iter().map(|found| found.name.clone()).filter(wanted).collect();
    let prefixes: std::collections::BTreeSet<&str> =
        names.iter().filter_map(|name| Some(name.rsplit_once('.')?.0)).collect();
    ListParametersResult { prefixes: prefixes.into_iter().map(String::from).collect(), names }
}

fn type_of(kind: Kind) -> u8 {
    match kind {
        Kind::Bool => BOOL,
        Kind::Integer => INTEGER,
        Kind::Float => DOUBLE,
        Kind::Text | Kind::Choice(_) => STRING,
        Kind::Texts => STRINGS,
        Kind::Floats => DOUBLES,
    }
}

fn value_message(Declaration { value, kind, about, .. }: &Declaration) -> ParameterValue {
    let mut message = ParameterValue { type_: type_of(*kind), ..ParameterValue::default() };
    match value {
        Value::Bool(flag) => message.bool_value = *flag,
        Value::Integer(number) => message.integer_value = *number,
        Value::Float(number) => message.double_value = *number,
        Value::Text(text) if about.secret && !text.is_empty() => message.string_value = HIDDEN.into(),
        Value::Text(text) => message.string_value.clone_from(text),
        Value::List(_) if *kind == Kind::Texts => {
            message.string_array_value = Leaf::from_value(value).unwrap_or_default()
        }
        Value::List(_) => {
            message.double_array_value = Leaf::from_value(value).unwrap_or_default();
        }
    }
    message
}

fn value_of(message: &ParameterValue) -> Option<Value> {
    Some(match message.type_ {
        BOOL => Value::Bool(message.bool_value),
        INTEGER => Value::Integer(message.integer_value),
        DOUBLE => Value::Float(message.double_value),
        STRING => message.string_value.to_value(),
        // ROS's tools give an empty list this type.
        BOOLS => Value::List(message.bool_array_value.iter().copied().map(Value::Bool).collect()),
        INTEGERS => Value::List(message.integer_array_value.iter().copied().map(Value::Integer).collect()),
        DOUBLES => message.double_array_value.to_value(),
        STRINGS => message.string_array_value.to_value(),
        _ => return None,
    })
}

fn descriptor(Declaration { name, kind, about, .. }: &Declaration) -> ParameterDescriptor {
    let bounds = |of: Kind| about.bounds.filter(|_| *kind == of).into_iter();
    ParameterDescriptor {
        name: name.clone(),
        type_: type_of(*kind),
        description: about.description.into(),
        additional_constraints: about.accepts(*kind),
        read_only: !about.live,
        dynamic_typing: false,
        floating_point_range: bounds(Kind::Float)
            .map(|(from_value, to_value)| FloatingPointRange { from_value, to_value, step: 0.0 })
            .collect(),
        integer_range: bounds(Kind::Integer)
            .map(|(low, high)| IntegerRange { from_value: low as i64, to_value: high as i64, step: 1 })
            .collect(),
    }
}

/// Checks the whole change first, and applies it second.
fn change<S: Settings>(settings: &mut S, asked: &[Parameter], allow: Allow<S>) -> SetParametersResult {
    let checked = || {
        let declared = settings.declarations();
        let is_as_read = |asked: &Parameter| {
            declared.iter().any(|found| found.name == asked.name && value_message(found) == asked.value)
        };
        let given = asked.iter().filter(|asked| !is_as_read(asked)).map(|Parameter { name, value }| {
            Ok((
                name.clone(),
                value_of(value).ok_or_else(|| ParameterError::new(name, "cannot take a value of that type"))?,
            ))
        });
        let changed = settings.updated(given.collect::<Result<Values, ParameterError>>()?)?;
        let after = changed.values();
        match declared.into_iter().find(|was| !was.about.live && after.get(&was.name) != Some(&was.value)) {
            Some(fixed) => Err(ParameterError::new(
                fixed.name,
                "cannot change while the node runs; set it in the file and restart",
            )),
            None => allow(settings, &changed).map(|()| changed),
        }
    };
    match checked() {
        Ok(changed) => {
            *settings = changed;
            SetParametersResult { successful: true, reason: String::new() }
        }
        Err(error) => SetParametersResult { successful: false, reason: error.to_string() },
    }
}
