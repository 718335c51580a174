//! Keeps files from the machine's other users, whatever the umask. Windows has no modes: there, a file is as private as
//! the folder that it is made in.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

use crate::process::progress;

/// Options that make a new file for its owner alone.
pub fn file_options() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Makes a folder for its owner alone. One that is already there may be the user's own, and keeps its mode.
pub fn make_folder(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Closes a file or a whole folder of ours to other users. Links are not followed.
///
/// Some file systems have no modes, so a failure is only a warning.
pub fn make_private(path: &Path) {
    match close_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => progress::warn_once(
            "modes".into(),
            format!(
                "cannot keep other users from reading {}: {error}",
                path.display()
            ),
        ),
        _ => {}
    }
}

#[cfg(unix)]
fn close_all(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    for entry in walkdir::WalkDir::new(path).follow_root_links(false) {
        let entry = entry?;
        let mode = entry.metadata()?.permissions().mode();
        if mode & 0o077 != 0 && !entry.path_is_symlink() {
            fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode & !0o077))?;
        }
    }
    Ok(())
}

/// Elsewhere a file is as private as its folder.
#[cfg(not(unix))]
fn close_all(_: &Path) -> io::Result<()> {
    Ok(())
}
