//! The terminal, read a key at a time.

use std::io::{Read, Write, stdin, stdout};
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Context, Result};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};

const ESCAPE: u8 = 0x1b;
const USUAL_COLUMNS: usize = 80;
const GAP: &str = "   ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Up,
    Down,
    Right,
    Left,
    Letter(u8),
}

impl Key {
    pub fn in_lower_case(self) -> Self {
        if let Self::Letter(letter) = self { Self::Letter(letter.to_ascii_lowercase()) } else { self }
    }
}

/// Puts the terminal back as it was when dropped.
pub struct Terminal {
    before: Termios,
    keys: Receiver<Key>,
}

impl Terminal {
    pub fn open() -> Result<Self> {
        let before =
            tcgetattr(stdin()).context("the console needs a terminal; start it with `ros2 run`, not `ros2 launch`")?;
        let mut keyed = before.clone();
        keyed.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
        tcsetattr(stdin(), OptionalActions::Now, &keyed)?;
        let (sender, keys) = channel();
        std::thread::spawn(move || {
            let mut bytes = stdin().lock().bytes().map_while(Result::ok);
            while next_key(&mut bytes).is_some_and(|key| sender.send(key).is_ok()) {}
        });
        Ok(Self { before, keys })
    }

    pub fn key(&self) -> Option<Key> {
        self.keys.try_recv().ok()
    }

    /// Rewrites the bottom line.
    pub fn show(&self, line: &str) {
        let line: String = line.chars().filter(|letter| !letter.is_control()).take(self.columns() - 1).collect();
        let _ = write!(stdout(), "\r\x1b[K{line}").and_then(|()| stdout().flush());
    }

    /// Writes as many of the items on each line as fit.
    pub fn list(&self, items: impl IntoIterator<Item = String>) {
        filled(items, GAP, self.columns()).iter().for_each(|line| self.say(line));
    }

    fn columns(&self) -> usize {
        tcgetwinsize(stdout()).ok().filter(|size| size.ws_col > 0).map_or(USUAL_COLUMNS, |size| size.ws_col.into())
    }

    /// Writes text that stays, broken between words where it is too long for a line.
    pub fn say(&self, text: &str) {
        let words = text.split(|letter: char| letter == ' ' || letter.is_control()).map(String::from);
        for line in filled(words, " ", self.columns()) {
            let _ = writeln!(stdout(), "\r\x1b[K{line}");
        }
    }
}

fn filled(items: impl IntoIterator<Item = String>, gap: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.chars().count() + gap.len() + item.chars().count() < columns) {
            Some(line) => line.extend([gap, &item]),
            None => lines.push(item),
        }
    }
    lines
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = writeln!(stdout());
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.before);
    }
}

/// Other escape sequences are swallowed whole, so that their letters do not act as keys.
fn next_key(bytes: &mut impl Iterator<Item = u8>) -> Option<Key> {
    let mut escaped = false;
    loop {
        match bytes.next()? {
            ESCAPE => escaped = true,
            b'[' | b'O' if escaped => match bytes.find(|byte| (b'@'..=b'~').contains(byte))? {
                b'A' => return Some(Key::Up),
                b'B' => return Some(Key::Down),
                b'C' => return Some(Key::Right),
                b'D' => return Some(Key::Left),
                _ => escaped = false,
            },
            letter => return Some(Key::Letter(letter)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_warning_is_broken_between_words_and_loses_none() {
        let words = "nobody listens to /cmd_vel as Twist".split(' ').map(String::from);
        assert_eq!(filled(words, " ", 18), ["nobody listens to", "/cmd_vel as Twist"]);
    }
}
