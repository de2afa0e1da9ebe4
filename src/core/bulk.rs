//! For `#[serde(with)]`: a long array of plain numbers as its own bytes, which is many times faster to write and read.
//! It goes in pieces, so that a reader needs only a small buffer.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use serde::de::{DeserializeSeed, Error, SeqAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};

const PIECE_BYTES: usize = 1 << 16;

const _: () = assert!(cfg!(target_endian = "little"), "files hold numbers with their low byte first");

struct Piece<'a>(&'a [u8]);

impl Serialize for Piece<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

pub fn serialize<T: Pod, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(items.chunks(PIECE_BYTES / size_of::<T>()).map(|piece| Piece(bytemuck::cast_slice(piece))))
}

pub fn deserialize<'de, T: Pod, A: From<Vec<T>> + AsRef<[T]>, D: Deserializer<'de>>(from: D) -> Result<A, D::Error> {
    from.deserialize_seq(Pieces(PhantomData)).map(A::from)
}

struct Pieces<T>(PhantomData<T>);

impl<'de, T: Pod> Visitor<'de> for Pieces<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("pieces of an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pieces: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while pieces.next_element_seed(Appended(&mut items))?.is_some() {}
        items.shrink_to_fit();
        Ok(items)
    }
}

struct Appended<'a, T>(&'a mut Vec<T>);

impl<'de, T: Pod> DeserializeSeed<'de> for Appended<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_byte_buf(self)
    }
}

impl<T: Pod> Visitor<'_> for Appended<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the bytes of whole items")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<(), E> {
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(E::invalid_length(bytes.len(), &self));
        }
        self.0.extend(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
        Ok(())
    }
}
