//! Which files of a folder belong to its package: those that a fresh clone would have, and those that could be added.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ignore::WalkBuilder;

use super::sources::is_never_read;
use crate::model::limits;
use crate::model::package::ArchiveStatus::Unreadable;
use crate::model::package::NotRead;

/// The paths within `folder`. Links are not followed. The search stops once there are more than a package may have.
pub fn files(folder: &Path) -> Result<BTreeSet<PathBuf>, NotRead> {
    // A user who names an ignored folder, such as a build, wants all of it read.
    let follows_git = git(folder, &["check-ignore", "--quiet", "."]).is_none();
    let root = folder.to_owned();
    let walk = WalkBuilder::new(folder)
        .standard_filters(follows_git)
        .hidden(false)
        .ignore(false)
        .filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
            !is_folder || entry.path().strip_prefix(&root).is_ok_and(is_entered)
        })
        .build();
    let mut files = tracked_files(folder);
    for entry in walk {
        let entry = match entry {
            Ok(entry) => entry,
            // Git too passes over a pattern that it cannot read.
            Err(error) if !error.is_io() => continue,
            Err(error) => return Err(Unreadable.because(error)),
        };
        if entry.file_type().is_some_and(|it| it.is_file()) {
            files.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
        }
        if files.len() > limits::ARCHIVE_ENTRIES {
            break;
        }
    }
    Ok(files)
}

/// A path as an archive would write it.
pub fn with_slashes(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/")
}

fn is_entered(inner: &Path) -> bool {
    let inner = with_slashes(inner);
    !is_never_read(&inner) && !inner.split('/').any(|part| part.starts_with('.'))
}

/// Git never ignores a file that it tracks, whatever the patterns say.
fn tracked_files(folder: &Path) -> BTreeSet<PathBuf> {
    let arguments = [
        "ls-files",
        "-z",
        "--cached",
        "--ignored",
        "--exclude-standard",
    ];
    let listed = git(folder, &arguments).unwrap_or_default();
    let Ok(root) = folder.canonicalize() else {
        return BTreeSet::new();
    };
    let is_a_plain_file = |inner: &PathBuf| {
        let path = root.join(inner);
        inner.is_relative() && path.is_file() && path.canonicalize().is_ok_and(|real| real == path)
    };
    String::from_utf8_lossy(&listed)
        .split_terminator('\0')
        .map(PathBuf::from)
        .filter(|inner| inner.parent().is_some_and(is_entered))
        .filter(is_a_plain_file)
        .collect()
}

/// What Git prints, if it is installed and succeeds.
fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    let output = Command::new("git")
        // A checkout's own settings must not make Git run a program or fetch anything.
        .args(["-c", "core.fsmonitor=", "-C"])
        .arg(folder)
        .args(arguments)
        .env("GIT_ALLOW_PROTOCOL", "")
        // Git sets these for a hook, and they would point at the hook's repository instead of `folder`.
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_git_ignores_is_left_out() {
        let home = tempfile::tempdir().unwrap();
        let root = home.path();
        for (path, text) in [
            (".gitignore", "dist/\n*.gen.js\n"),
            (".ignore", "src/\n"),
            ("dist/kept.js", ""),
            ("dist/stale.js", ""),
            ("src/a.gen.js", ""),
            ("src/a.js", ""),
        ] {
            std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            std::fs::write(root.join(path), text).unwrap();
        }
        let scripts = |folder: &Path| {
            let paths = files(folder)
                .unwrap()
                .into_iter()
                .map(|it| with_slashes(&it));
            Vec::from_iter(paths.filter(|it| it.ends_with(".js")))
        };
        assert_eq!(scripts(root).len(), 4, "it is no checkout yet");
        git(root, &["init"]).unwrap();
        assert_eq!(scripts(root), ["src/a.js"]);
        assert_eq!(scripts(&root.join("src")), ["a.js"]);
        assert_eq!(scripts(&root.join("dist")), ["kept.js", "stale.js"]);
        git(root, &["add", "--force", "dist/kept.js"]).unwrap();
        assert_eq!(scripts(root), ["dist/kept.js", "src/a.js"]);
    }
}
