//! Tells an error that may pass, such as a full disk, from input that is bad.

use std::io::ErrorKind;

use crate::process::stop::Incomplete;

/// Whether the same command may succeed later, as after a full disk. Nothing is ever left out for such a reason.
pub fn is_transient(error: &anyhow::Error) -> bool {
    let is_out_of_room = |error: &std::io::Error| {
        matches!(
            error.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge
        )
    };
    let is_database_full =
        |error: &rusqlite::Error| error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull);
    let is_transient = |cause: &(dyn std::error::Error + 'static)| {
        cause.is::<Incomplete>()
            || cause.downcast_ref().is_some_and(is_out_of_room)
            || cause.downcast_ref().is_some_and(is_database_full)
    };
    error.chain().any(is_transient)
}
