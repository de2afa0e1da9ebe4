//! A worker's shards, up to a size, with the least recently used making way.

use std::collections::HashMap;
use std::sync::Arc;

use super::parcels::Name;
use crate::vision::Features;

type Frames = Vec<Arc<Features>>;

struct Entry {
    frames: Frames,
    bytes: usize,
    used: u64,
}

pub struct Cache {
    entries: HashMap<Name, Entry>,
    capacity: usize,
    /// Counts tasks. The shards of the present one are never dropped.
    turn: u64,
}

impl Cache {
    pub fn new(capacity: usize) -> Self {
        Self { entries: HashMap::new(), capacity, turn: 0 }
    }

    /// Begins a task that needs these shards.
    pub fn reserve(&mut self, shards: &[Name]) {
        self.turn += 1;
        for shard in shards {
            self.entries.entry(*shard).and_modify(|entry| entry.used = self.turn);
        }
    }

    pub fn get(&self, shard: Name) -> Option<Frames> {
        Some(self.entries.get(&shard)?.frames.clone())
    }

    /// Returns false if the present task's shards do not fit together.
    pub fn insert(&mut self, shard: Name, frames: Frames) -> bool {
        let bytes = frames.iter().map(|frame| frame.bytes()).sum();
        while self.entries.values().map(|entry| entry.bytes).sum::<usize>() + bytes > self.capacity {
            let stale = self.entries.iter().filter(|(_, entry)| entry.used < self.turn);
            let Some((&oldest, _)) = stale.min_by_key(|(_, entry)| entry.used) else { return false };
            self.entries.remove(&oldest);
        }
        self.entries.insert(shard, Entry { frames, bytes, used: self.turn });
        true
    }
}

#[cfg(test)]
mod tests {
    use super::super::parcels::pack;
    use super::*;

    #[test]
    fn old_shards_make_way_but_never_those_of_the_present_task() {
        let [a, b, c] = [1, 2, 3].map(|number| pack(&number).unwrap().0);
        let frames = || vec![Arc::new(Features::from_rows(1000, vec![0; 1000]))];
        let mut cache = Cache::new(2500);
        cache.reserve(&[a, b, c]);
        assert!(cache.insert(a, frames()) && cache.insert(b, frames()) && !cache.insert(c, frames()));
        cache.reserve(&[a, c]);
        assert!(cache.insert(c, frames()));
        assert_eq!([a, b, c].map(|shard| cache.get(shard).is_some()), [true, false, true]);
    }
}
