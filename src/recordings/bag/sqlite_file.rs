//! Reads one of rosbag2's SQLite files, in the order that it was written, and without changing it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, OpenFlags};

use super::sqlite_salvage::CutOffFile;
use super::storage::{Entry, MAX_MESSAGE_BYTES, Message, Topic};

pub fn read(path: &Path, visit: &mut dyn FnMut(Entry)) -> Result<()> {
    let database =
        Connection::open_with_flags(address(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    // Without this SQLite refuses outright a file that is shorter than its header says. It still cannot write.
    database.pragma_update(None, "writable_schema", true)?;
    let tables = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name IN ('topics', 'messages')";
    if database.query_row(tables, [], |row| row.get::<_, u32>(0))? != 2 {
        bail!("it is an SQLite database, but not a bag");
    }
    let mut query = database.prepare("SELECT id, name, type, serialization_format FROM topics")?;
    let topics = query.query_map([], |row| {
        Ok((row.get(0)?, Topic::new(row.get(1)?, &row.get::<_, String>(2)?, &row.get::<_, String>(3)?)))
    })?;
    let topics: HashMap<i64, Topic> = topics.collect::<Result<_, _>>()?;
    topics.values().for_each(|topic| visit(Entry::Topic(topic)));

    if let Some(file) = CutOffFile::open(path)?.filter(|_| !has_journal(path)) {
        file.for_each_message(|topic, time, stored, share| {
            topics
                .get(&topic)
                .into_iter()
                .for_each(|topic| visit(Entry::Message(Message { topic, time, stored }, share)));
        });
        bail!("it is cut off");
    }
    let last: i64 = database.query_row("SELECT max(id) FROM messages", [], |row| row.get(0)).unwrap_or(i64::MAX);
    let mut query =
        database.prepare("SELECT id, topic_id, timestamp, iif(length(data) <= ?, data, NULL) FROM messages")?;
    let mut rows = query.query([MAX_MESSAGE_BYTES as i64])?;
    while let Some(row) = rows.next().ok().context("it is damaged")? {
        let topic = topics.get(&row.get(1)?).context("a message names no known topic")?;
        let stored = row.get_ref(3)?.as_blob().ok();
        let stored = stored.with_context(|| format!("a message is not bytes, or over {MAX_MESSAGE_BYTES} of them"))?;
        let share = row.get::<_, i64>(0)? as f64 / last as f64;
        visit(Entry::Message(Message { topic, time: row.get(2)?, stored }, share.clamp(0.0, 1.0)));
    }
    Ok(())
}

/// `immutable` opens a file on read-only media and leaves nothing beside it, but would pass over the journal
/// in which a recorder that was killed left its last messages.
fn address(path: &Path) -> Result<String> {
    let path = std::path::absolute(path)?;
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    Ok(format!("file:{escaped}{}", if has_journal(&path) { "" } else { "?immutable=1" }))
}

fn has_journal(path: &Path) -> bool {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-wal");
    Path::new(&journal).metadata().is_ok_and(|journal| journal.len() > 0)
}
