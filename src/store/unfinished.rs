//! The mark of an import that is under way, by which all that it has added can be taken out again.

use super::Run;
use super::error::Problem;

/// What an import adds to before its last transaction.
const TABLES: [&str; 3] = ["frames", "imports", "cameras"];

pub(super) const FINISH: &str = "DELETE FROM properties WHERE name LIKE '%_before_import'";

pub(super) fn mark_unfinished(run: &Run) -> Result<(), Problem> {
    for table in TABLES {
        let mark =
            format!("INSERT INTO properties SELECT '{table}_before_import', coalesce(max(rowid), -1) FROM {table}");
        run.database.execute(&mark, [])?;
    }
    Ok(())
}

pub(super) fn undo_unfinished(run: &Run) -> Result<(), Problem> {
    let mark = |table| format!("(SELECT value FROM properties WHERE name = '{table}_before_import')");
    if run.number(&format!("SELECT {} NOT NULL", mark("frames")))? == 0 {
        return Ok(());
    }
    // Otherwise each frame that goes is looked for in every step. None can use it.
    run.database.pragma_update(None, "foreign_keys", false)?;
    // Zeroing what is about to be cut off would need as much room again, for the journal.
    run.database.pragma_update(None, "secure_delete", "FAST")?;
    let transaction = run.database.unchecked_transaction()?;
    for table in ["pictures", "other_features"] {
        transaction.execute(&format!("DELETE FROM {table} WHERE frame > {}", mark("frames")), [])?;
    }
    for table in TABLES {
        transaction.execute(&format!("DELETE FROM {table} WHERE rowid > {}", mark(table)), [])?;
    }
    transaction.execute(FINISH, [])?;
    transaction.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    transaction.commit()?;
    Ok(run.database.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?)
}
