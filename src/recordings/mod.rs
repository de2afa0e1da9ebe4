//! Recordings in, interactions out.

mod csv_import;
mod csv_table;

pub use csv_import::import_rows;
pub use csv_table::{Row, read_rows};
