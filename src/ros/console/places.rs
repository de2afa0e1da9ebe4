//! Typing a place's name at the console, to give it to this spot or to be driven there.

use anyhow::Result;
use r2r::unique_identifier_msgs::msg::UUID;
use r2r::visuomotor::action::GoTo;
use r2r::visuomotor::srv::NamePlace;

use crate::ros::node::Node;
use crate::ros::topics::Client;

pub const NAME: u8 = b'p';
pub const GO: u8 = b'g';
const BACKSPACES: [u8; 2] = [0x08, 0x7f];
/// A request that is not answered in this many seconds is withdrawn, or it would act when the node came back.
const ANSWER_SECONDS: f64 = 5.0;

pub struct Places {
    naming: Client<NamePlace::Service>,
    going: Client<GoTo::SendGoal::Service>,
    /// The key that began the name, and what has been typed since.
    typing: Option<(u8, Vec<u8>)>,
    asked: f64,
}

impl Places {
    pub fn new(node: &mut Node, learner: &str) -> Result<Self> {
        let naming = Client::new(node, &format!("{learner}/name_place"))?;
        Ok(Self {
            naming,
            going: Client::new(node, &format!("{learner}/go_to/_action/send_goal"))?,
            typing: None,
            asked: 0.0,
        })
    }

    pub fn begin(&mut self, key: u8) {
        self.typing = Some((key, Vec::new()));
    }

    /// While a name is being typed.
    pub fn prompt(&self) -> Option<String> {
        let (key, typed) = self.typing.as_ref()?;
        Some(format!(
            "{} (Enter alone cancels): {}",
            if *key == NAME { "name this place" } else { "go to" },
            String::from_utf8_lossy(typed)
        ))
    }

    pub fn type_in(&mut self, byte: u8, now: f64) {
        let Some((key, typed)) = &mut self.typing else { return };
        let mut name = String::from_utf8_lossy(typed).into_owned();
        match byte {
            b'\n' | b'\r' => {
                match *key {
                    _ if name.is_empty() => {}
                    NAME => self.naming.call(NamePlace::Request { name }),
                    _ => {
                        let goal_id = UUID { uuid: rand::random::<[u8; 16]>().into() };
                        self.going.call(GoTo::SendGoal::Request { goal_id, goal: GoTo::Goal { place: name } });
                    }
                }
                (self.typing, self.asked) = (None, now);
            }
            _ if BACKSPACES.contains(&byte) => {
                name.pop();
                *typed = name.into();
            }
            _ => typed.push(byte),
        }
    }

    /// What came of the latest request, once that is known. The learner itself says why it rejects a goal.
    pub fn news(&mut self, now: f64) -> Option<String> {
        let named = self.naming.take().map(|answer| answer.map(|answer| answer.message));
        let gone = self
            .going
            .take()
            .map(|answer| answer.map(|answer| if answer.accepted { "going" } else { "not going" }.into()));
        if (self.naming.is_waiting() || self.going.is_waiting()) && now - self.asked > ANSWER_SECONDS {
            self.withdraw();
            return Some("the learner does not answer; is it running?".into());
        }
        named.or(gone).map(|(Ok(message) | Err(message))| message)
    }

    pub fn withdraw(&mut self) {
        self.naming.cancel();
        self.going.cancel();
    }
}
