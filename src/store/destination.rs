//! Writes our output into a folder that the user names. Only files that we wrote are ever replaced or deleted there.
//!
//! New files go into a draft folder inside the destination, so that the destination can be a mount point, and a full
//! disk leaves the old files as they were. One rename marks the draft as finished. If the process dies after that, the
//! next one to open the destination moves the files into place. An unchanged file can be left out of the draft, and is
//! then not touched.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{files, private};
use crate::process::threads;

const DRAFT: &str = ".mcp-census-draft";
const FINISHED: &str = ".mcp-census-finished";
/// This file of a finished draft lists the earlier files that the draft has no new version of.
const OBSOLETE: &str = ".mcp-census-obsolete";
/// Earlier releases listed here the files that they were writing. A killed process left the list behind.
const JOURNAL: &str = ".mcp-census-journal";

pub type Paths = BTreeSet<String>;

/// What a destination holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// Files that only their owner may read, and that are theirs to edit.
    Private,
    /// Files to be served, whose modes follow the umask.
    Public,
}

impl Output {
    fn make_folder(self, path: &Path) -> io::Result<()> {
        match self {
            Self::Private => private::make_folder(path),
            Self::Public => fs::create_dir_all(path),
        }
    }
}

pub struct Destination {
    pub path: PathBuf,
    output: Output,
    /// The files in it that we wrote.
    own: Paths,
    /// Whether an earlier process was stopped while moving its files into place. Opening has finished that move.
    pub was_interrupted: bool,
    _lock: File,
}

impl Destination {
    /// Waits for any other process that writes there. `own_files` tells which files an earlier run of `command` wrote.
    pub fn open(
        path: &Path,
        command: &str,
        output: Output,
        own_files: impl Fn(&Path) -> Paths,
    ) -> Result<Self> {
        let failed = || format!("cannot write into {}", path.display());
        output.make_folder(path).with_context(failed)?;
        let lock = lock(path).with_context(failed)?;
        let was_interrupted = path.join(FINISHED).exists();
        if was_interrupted {
            if output == Output::Private {
                spare_edits(path, &own_files(path))?;
            }
            put_in_place(path).with_context(failed)?;
        }
        let mut own = own_files(path);
        let journal = fs::read_to_string(path.join(JOURNAL)).unwrap_or_default();
        own.extend(journal.lines().map(str::to_owned));
        let within = own
            .into_par_iter()
            .filter(|file| is_file_within(path, file));
        let own: Paths = threads::pool()?.install(|| within.collect());
        // A new file system has `lost+found`, and a fresh checkout `.git`.
        let entries = fs::read_dir(path).with_context(failed)?.flatten();
        let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let stranger = names.find(|name| !name.starts_with('.') && name != "lost+found");
        if let Some(stranger) = stranger.filter(|_| own.is_empty() && journal.is_empty()) {
            bail!(
                "{} holds {stranger}, which `{command}` did not write; choose an empty folder",
                path.display()
            );
        }
        if output == Output::Private {
            // Earlier releases left our files open to others. The folder may be the user's, so it keeps its mode.
            let tops = own.iter().filter_map(|file| file.split('/').next());
            for top in BTreeSet::from_iter(tops) {
                private::make_private(&path.join(top));
            }
        }
        Ok(Self {
            path: path.to_owned(),
            output,
            own,
            was_interrupted,
            _lock: lock,
        })
    }

    /// Leaves the files under these folders as they are, though we wrote them.
    pub fn keep(&mut self, folders: &[&str]) {
        self.own.retain(|file| {
            !folders
                .iter()
                .any(|folder| Path::new(file).starts_with(folder))
        });
    }

    /// An empty folder in which to write all the files.
    pub fn draft(self) -> Result<Draft> {
        let path = self.path.join(DRAFT);
        let new_permissions = files::remove_folder(&path)
            .and_then(|()| self.output.make_folder(&path))
            .and_then(|()| permissions_of_a_new_file(&path))
            .with_context(|| format!("cannot write into {}", self.path.display()))?;
        Ok(Draft {
            path,
            new_permissions,
            kept: Mutex::default(),
            placed: Mutex::default(),
            destination: self,
        })
    }
}

/// New files that are not yet in their place. A draft is thrown away unless it is committed.
pub struct Draft {
    pub path: PathBuf,
    new_permissions: Permissions,
    /// The earlier files that stay as they are.
    kept: Mutex<Paths>,
    /// The files that have been given a place in the draft.
    placed: Mutex<Vec<String>>,
    destination: Destination,
}

impl Draft {
    /// Writes a file, unless the destination has ours with the same bytes.
    pub fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        let holds_them = |earlier: File| {
            let mut held = Vec::with_capacity(bytes.len() + 1);
            earlier
                .take(bytes.len() as u64 + 1)
                .read_to_end(&mut held)
                .is_ok()
                && held == bytes
        };
        if self.earlier(file).is_some_and(holds_them) {
            self.keep(file);
            return Ok(());
        }
        files::write(&self.place(file), bytes)
    }

    /// The path at which the caller must write a new file.
    pub fn place(&self, file: &str) -> PathBuf {
        self.placed.lock().push(file.to_owned());
        self.path.join(file)
    }

    /// Leaves our earlier file as it is.
    pub fn keep(&self, file: &str) {
        self.kept.lock().insert(file.to_owned());
    }

    /// Our earlier file, if it has the permissions that a new one would get.
    pub fn earlier(&self, file: &str) -> Option<File> {
        let Destination { path, own, .. } = &self.destination;
        let earlier = File::open(path.join(own.get(file)?)).ok()?;
        (earlier.metadata().ok()?.permissions() == self.new_permissions).then_some(earlier)
    }

    /// The present path of a file that was written or kept.
    pub fn path_of(&self, file: &str) -> PathBuf {
        let is_kept = self.kept.lock().contains(file);
        if is_kept {
            &self.destination.path
        } else {
            &self.path
        }
        .join(file)
    }

    /// The files that were written, placed or kept so far.
    pub fn files(&self) -> Paths {
        let (kept, placed) = (self.kept.lock(), self.placed.lock());
        kept.iter().chain(placed.iter()).cloned().collect()
    }

    /// Fails if a file of the draft would overwrite one that is not ours.
    pub fn check(&self) -> Result<()> {
        check_room(&self.path, &self.destination.path, &self.destination.own).map(drop)
    }

    /// Puts its files in the place of the earlier ones.
    pub fn commit(self) -> Result<()> {
        let Destination {
            path, own, output, ..
        } = &self.destination;
        let obsolete: String = own
            .difference(&check_room(&self.path, path, own)?)
            .filter(|file| !self.kept.lock().contains(*file))
            .map(|file| format!("{file}\n"))
            .collect();
        files::write(&self.path.join(OBSOLETE), obsolete)?;
        if *output == Output::Private {
            private::make_private(&self.path);
        }
        let committed =
            fs::rename(&self.path, path.join(FINISHED)).and_then(|()| put_in_place(path));
        committed.with_context(|| format!("cannot write into {}", path.display()))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // What cannot be removed now is removed before the next draft.
        let _ = files::remove_folder(&self.path);
    }
}

fn permissions_of_a_new_file(draft: &Path) -> io::Result<Permissions> {
    let trial = draft.join(OBSOLETE);
    let permissions = File::create(&trial)?.metadata()?.permissions();
    fs::remove_file(trial)?;
    Ok(permissions)
}

/// The files in `draft` that could meet one in `folder`, or an error if one would overwrite a file that is not among `own`.
fn check_room(draft: &Path, folder: &Path, own: &Paths) -> Result<Paths> {
    // Nothing can lie under a name that `folder` lacks, so a first draft need not be walked.
    let new = Paths::from_iter(files::all_under(draft, |top| {
        folder.join(top).symlink_metadata().is_ok()
    })?);
    let is_taken = |file: &&String| {
        let mut parents = Path::new(file)
            .ancestors()
            .skip(1)
            .filter(|parent| *parent != Path::new(""));
        let is_there = folder.join(file).symlink_metadata().is_ok();
        (is_there && !is_ours_in_another_case(folder, file, own))
            || parents.any(|parent| folder.join(parent).is_symlink())
    };
    if let Some(file) = new.difference(own).find(is_taken) {
        bail!(
            "{} is not as mcp-census wrote it, and would be overwritten; move it away",
            folder.join(file).display()
        );
    }
    Ok(new)
}

/// A disk that ignores case shows our earlier file under every spelling of its name.
fn is_ours_in_another_case(folder: &Path, file: &str, own: &Paths) -> bool {
    let real = |file: &str| folder.join(file).canonicalize().ok();
    let mut alike = own.iter().filter(|ours| ours.eq_ignore_ascii_case(file));
    real(file).is_some_and(|path| alike.any(|ours| real(ours).as_ref() == Some(&path)))
}

/// Checks a finished draft again, since files may have been edited after its process was killed.
fn spare_edits(folder: &Path, unedited: &Paths) -> Result<()> {
    let finished = folder.join(FINISHED);
    check_room(&finished, folder, unedited)?;
    let list = finished.join(OBSOLETE);
    let Ok(obsolete) = fs::read_to_string(&list) else {
        return Ok(());
    };
    let removable = obsolete.lines().filter(|file| unedited.contains(*file));
    files::replace(&list, Vec::from_iter(removable).join("\n").as_bytes())
}

/// Every step can be repeated, so this also finishes what a killed process began.
fn put_in_place(folder: &Path) -> io::Result<()> {
    let finished = folder.join(FINISHED);
    let list = finished.join(OBSOLETE);
    if list.exists() {
        for file in fs::read_to_string(&list)?.lines().chain([JOURNAL]) {
            remove_with_empty_folders(folder, file)?;
        }
        fs::remove_file(list)?;
    }
    move_into(&finished, folder)?;
    fs::remove_dir_all(finished)
}

fn remove_with_empty_folders(folder: &Path, file: &str) -> io::Result<()> {
    if !is_file_within(folder, file) {
        return Ok(());
    }
    fs::remove_file(folder.join(file))?;
    let parents = Path::new(file)
        .ancestors()
        .skip(1)
        .filter(|parent| *parent != Path::new(""));
    // Removing a folder fails, as it should, while anything is in it.
    let _ = parents
        .map(|parent| folder.join(parent))
        .try_for_each(fs::remove_dir);
    Ok(())
}

fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    let mut entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    // Hidden files move last. One of them lists the unedited files, and must stay as long as any old file does.
    entries.sort_by_key(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
    for entry in entries {
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && target.is_dir() {
            move_into(&entry.path(), &target)?;
        } else {
            fs::rename(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Locks the folder itself on Unix. Windows cannot lock a folder, so a file in it is locked there.
fn lock(folder: &Path) -> io::Result<File> {
    let file = if cfg!(unix) {
        File::open(folder)?
    } else {
        super::open_lock_file(&folder.join(".lock"))?
    };
    file.lock()?;
    Ok(file)
}

/// Whether `file` is a plain file inside `folder`. Our list of files may have been tampered with, so a path that climbs
/// out or leads through a link does not count.
pub fn is_file_within(folder: &Path, file: &str) -> bool {
    let mut path = folder.to_owned();
    let mut is_a_file = false;
    for part in Path::new(file).components() {
        path.push(part);
        let is_a_name = matches!(part, std::path::Component::Normal(_));
        match path.symlink_metadata() {
            Ok(found) if is_a_name && !found.is_symlink() => is_a_file = found.is_file(),
            _ => return false,
        }
    }
    is_a_file
}

/// The text of a list that `sha256sum -c` checks, of every file under `folder` but the hidden ones.
/// `known` has files whose hashes need not be taken again.
pub fn checksums_of(folder: &Path, known: &[(&str, &str)]) -> Result<String> {
    let line = |path: String| {
        let hash = match known.iter().find(|(file, _)| *file == path) {
            Some((_, hash)) => hash.to_string(),
            None => files::sha256(&folder.join(&path))?,
        };
        Ok(format!("{hash}  {path}\n"))
    };
    files::under(folder)?.into_iter().map(line).collect()
}

/// Reads a list of checksums, as pairs of a file and its hash.
pub fn read_checksums(list: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(list).unwrap_or_default();
    let lines = text.lines().filter_map(|line| line.split_once("  "));
    lines
        .map(|(hash, file)| (file.to_owned(), hash.to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(folder: &Path, own: &[&str], new: &[&str]) -> Result<()> {
        let own_files = |_: &Path| own.iter().map(|file| file.to_string()).collect();
        let draft = Destination::open(folder, "test", Output::Public, own_files)?.draft()?;
        for file in new {
            files::write(&draft.path.join(file), "new")?;
        }
        draft.commit()
    }

    fn files_in(folder: &Path) -> Vec<String> {
        let mut found = files::all_under(folder, |_| true).unwrap();
        // On Windows a destination also holds its lock.
        found.retain(|file| !file.ends_with(".lock"));
        found
    }

    #[test]
    fn only_our_own_files_are_deleted() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("out");
        write(&folder, &[], &["a/old", "b/old"]).unwrap();
        for stranger in ["out/a/.notes", "outside"] {
            files::write(&home.path().join(stranger), "theirs").unwrap();
        }
        write(&folder, &["a/old", "b/old", "../outside"], &["c"]).unwrap();
        assert_eq!(files_in(home.path()), ["out/a/.notes", "out/c", "outside"]);
    }

    #[test]
    fn a_strangers_file_is_never_overwritten_and_a_failure_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        files::write(&folder.path().join("theirs"), "theirs").unwrap();
        assert!(
            write(folder.path(), &[], &["ours"])
                .unwrap_err()
                .to_string()
                .contains("did not write")
        );
        files::write(&folder.path().join("ours"), "old").unwrap();
        assert!(
            write(folder.path(), &["ours"], &["theirs"])
                .unwrap_err()
                .to_string()
                .contains("overwritten")
        );
        assert_eq!(files_in(folder.path()), ["ours", "theirs"]);
    }

    #[test]
    fn a_finished_draft_is_put_in_place_by_the_next_process() {
        let folder = tempfile::tempdir().unwrap();
        let finished = folder.path().join(FINISHED);
        files::write(
            &finished.join(OBSOLETE),
            "a/gone\nremoved-before-the-kill\n",
        )
        .unwrap();
        files::write(&finished.join("b/kept"), "new").unwrap();
        for old in ["a/gone", "b/kept"] {
            files::write(&folder.path().join(old), "old").unwrap();
        }
        let opened = Destination::open(folder.path(), "test", Output::Public, |_| {
            ["b/kept".to_owned()].into()
        });
        assert!(opened.unwrap().was_interrupted);
        assert_eq!(files_in(folder.path()), ["b/kept"]);
        assert_eq!(
            fs::read_to_string(folder.path().join("b/kept")).unwrap(),
            "new"
        );
    }

    #[test]
    fn a_file_that_was_edited_after_a_kill_is_neither_replaced_nor_deleted() {
        let folder = tempfile::tempdir().unwrap();
        let at = |file: &str| folder.path().join(file);
        files::write(&at(FINISHED).join(OBSOLETE), "gone\nwanted\n").unwrap();
        files::write(&at(FINISHED).join("a/letter"), "new").unwrap();
        for (file, text) in [
            ("gone", "old"),
            ("wanted", "edited"),
            ("a/letter", "edited"),
        ] {
            files::write(&at(file), text).unwrap();
        }
        let unedited = |_: &Path| ["gone", "moved"].map(String::from).into();
        let open = || Destination::open(folder.path(), "test", Output::Private, unedited);
        assert!(open().is_err_and(|error| error.to_string().contains("overwritten")));
        assert_eq!(fs::read_to_string(at("a/letter")).unwrap(), "edited");

        fs::rename(at("a/letter"), at("moved")).unwrap();
        open().unwrap();
        assert_eq!(files_in(folder.path()), ["a/letter", "moved", "wanted"]);
    }

    #[test]
    fn only_our_own_file_is_kept_for_having_the_same_bytes() {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), &[], &["a/same", "a/other", "gone", "theirs"]).unwrap();
        let draft = || {
            let own = |_: &Path| ["a/same", "a/other", "gone"].map(String::from).into();
            Destination::open(folder.path(), "test", Output::Public, own)
                .unwrap()
                .draft()
                .unwrap()
        };
        let refused = draft();
        refused.write("theirs", b"new").unwrap();
        assert!(refused.commit().is_err());

        let draft = draft();
        draft.write("a/same", b"new").unwrap();
        draft.write("a/other", b"now").unwrap();
        assert_eq!(files_in(&draft.path), ["a/other"]);
        draft.commit().unwrap();
        assert_eq!(files_in(folder.path()), ["a/other", "a/same", "theirs"]);
        assert_eq!(fs::read(folder.path().join("a/other")).unwrap(), b"now");
    }

    #[test]
    fn our_file_may_change_the_case_of_its_name() {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), &[], &["Ann/page"]).unwrap();
        write(folder.path(), &["Ann/page"], &["ann/page"]).unwrap();
        assert_eq!(files_in(folder.path()), ["ann/page"]);
    }

    #[test]
    fn two_at_once_take_turns() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| write(folder.path(), &["a", "b/c"], &["a", "b/c"]).unwrap());
            }
        });
        assert_eq!(files_in(folder.path()), ["a", "b/c"]);
    }
}
