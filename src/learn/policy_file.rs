//! A policy as the bytes of a file: a signature, the format's version, the algorithm's name, notes on the policy, its
//! routes, its value function, and a CRC-32 of all that. Format 1 has neither notes nor routes.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::hybrid::HybridPolicy;
use super::rlvc::RlvcPolicy;
use super::route::Routes;
use super::vapi::VapiPolicy;
use super::{Algorithm, BlankStretch, Policy, ValueFunction};
use crate::core::parameters::Values;
use crate::vision::Fixtures;

const SIGNATURE: &[u8] = b"visuomotor policy\n";
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Notes {
    /// As JSON, whose values carry their own types.
    settings: String,
    revision: Option<u64>,
    fixtures: Fixtures,
    longest_blank: BlankStretch,
}

impl Notes {
    /// Format 1 does not say how long its blank stretches were. This allows a short one, and a turn on the spot.
    fn of_version_one() -> Self {
        let longest_blank = BlankStretch { travelling: 3, turning: 20 };
        Self { settings: "{}".into(), revision: None, fixtures: Fixtures::default(), longest_blank }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PolicyFileError {
    #[error("it is not a policy file")]
    NotAPolicy,
    #[error("it has format version {0}, and this program reads up to version {VERSION}")]
    Version(u32),
    #[error("it is damaged")]
    Damaged,
    #[error("it does not hold a policy for {action_count} actions and descriptors of {descriptor_width} bytes")]
    Unfit { action_count: usize, descriptor_width: usize },
}

pub fn encode_policy(policy: &Policy) -> Vec<u8> {
    let Policy { function, fixtures, longest_blank, routes, needs_routes, settings, revision } = policy.clone();
    let settings = serde_json::json!(settings).to_string();
    let head = postcard::to_stdvec(&(
        function.algorithm().name(),
        Notes { settings, revision, fixtures, longest_blank },
        (routes, needs_routes),
    ));
    let [head, body] = [head, function.to_bytes()].map(|part| part.expect("plain data, and a vector never fills up"));
    let mut bytes = [SIGNATURE, &VERSION.to_le_bytes(), &head, &body].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Whatever the bytes, a policy that this returns gives a finite value for each action.
pub fn decode_policy(bytes: &[u8], action_count: usize, descriptor_width: usize) -> Result<Policy, PolicyFileError> {
    let rest = bytes.strip_prefix(SIGNATURE).ok_or(PolicyFileError::NotAPolicy)?;
    let (version, rest) = rest.split_first_chunk().ok_or(PolicyFileError::Damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(PolicyFileError::Version(version));
    }
    let (rest, checksum) = rest.split_last_chunk().ok_or(PolicyFileError::Damaged)?;
    if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) != u32::from_le_bytes(*checksum) {
        return Err(PolicyFileError::Damaged);
    }
    let policy = read_policy(version, rest).ok_or(PolicyFileError::Damaged)?;
    let has_sound_routes = policy.routes.as_ref().is_none_or(|routes| routes.is_valid(descriptor_width));
    if !has_sound_routes || !policy.function.is_valid(action_count, descriptor_width) {
        return Err(PolicyFileError::Unfit { action_count, descriptor_width });
    }
    Ok(policy)
}

/// A policy's settings, without the cost of reading all of it. There are none in format 1, or in a damaged file.
pub fn policy_settings(bytes: &[u8]) -> Values {
    let rest = bytes.strip_prefix(SIGNATURE).and_then(|rest| rest.strip_prefix(&VERSION.to_le_bytes()));
    let notes = rest.and_then(|rest| postcard::from_bytes::<(&str, Notes)>(rest).ok());
    notes.and_then(|(_, notes)| serde_json::from_str(&notes.settings).ok()).unwrap_or_default()
}

fn read_policy(version: u32, bytes: &[u8]) -> Option<Policy> {
    let (name, rest) = postcard::take_from_bytes::<&str>(bytes).ok()?;
    let algorithm = name.parse().ok()?;
    let (Notes { settings, revision, fixtures, longest_blank }, body) = match version {
        1 => (Notes::of_version_one(), rest),
        _ => postcard::take_from_bytes(rest).ok()?,
    };
    let ((routes, needs_routes), body): ((Option<Arc<Routes>>, bool), _) =
        if version == 1 { (Default::default(), body) } else { postcard::take_from_bytes(body).ok()? };
    let function = match algorithm {
        Algorithm::Rlvc => read::<RlvcPolicy>(body, |_, rest| Some(rest)),
        Algorithm::Vapi => read::<VapiPolicy>(body, |_, rest| Some(rest)),
        Algorithm::Hybrid if version == 1 => read::<HybridPolicy>(body, |_, rest| Some(rest)),
        Algorithm::Hybrid => read(body, HybridPolicy::take_additions),
    }?;
    Some(Policy {
        function,
        fixtures,
        longest_blank,
        routes,
        needs_routes,
        settings: serde_json::from_str(&settings).ok()?,
        revision,
    })
}

fn read<'a, P: ValueFunction + DeserializeOwned + 'static>(
    body: &'a [u8],
    finish: impl FnOnce(&mut P, &'a [u8]) -> Option<&'a [u8]>,
) -> Option<Arc<dyn ValueFunction>> {
    let (mut policy, rest) = postcard::take_from_bytes::<P>(body).ok()?;
    finish(&mut policy, rest)?.is_empty().then(|| Arc::new(policy) as _)
}
