//! Reading and writing snapshot files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{self, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use super::envelope::{HEADER_BYTES, check_header};
use crate::error::{Error, Result};

/// The bytes of a snapshot file. Any other is refused from its first bytes and its size, unread.
pub fn read_snapshot(path: &Path) -> Result<Vec<u8>> {
    let failed = |source| Error::io(path, source);
    let mut file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();

    let mut bytes = Vec::new();
    let mut header = (&file).take(HEADER_BYTES as u64);
    header.read_to_end(&mut bytes).map_err(failed)?;
    check_header(&bytes, size)?;

    file.read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// Replaces the file whole, or fails and leaves its folder as it was.
pub(super) fn write_snapshot(path: &Path, bytes: &[u8]) -> Result<()> {
    follow_links(path)
        .and_then(|target| replace(&target, bytes))
        .map_err(|source| Error::io(path, source))
}

/// The absolute path of the file that opening `path` would write to. It need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => follow_links(&path.with_file_name(target)),
            Err(_) => path::absolute(path),
        },
        resolved => resolved,
    }
}

fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would put a plain file in the place of a device or a pipe.
    if fs::metadata(target).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(io::Error::other("not a regular file"));
    }

    let mut file = AtomicWriteFile::open(target)?;
    file.write_all(bytes)?;

    let written = Handle::from_file(file.try_clone()?)?;
    file.commit().inspect_err(|_| {
        // The caller needs the first error, and not one from cleaning up.
        let _ = remove_temporary(target, &written);
    })
}

/// A commit that fails leaves what was written beside the target, as `.<name>.<random letters>`.
fn remove_temporary(target: &Path, written: &Handle) -> io::Result<()> {
    let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
        return Ok(());
    };
    let prefix = [b".", name.as_encoded_bytes(), b"."].concat();

    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        // Another process may be saving under a like name.
        if entry.file_name().as_encoded_bytes().starts_with(&prefix)
            && Handle::from_path(entry.path()).is_ok_and(|found| found == *written)
        {
            return fs::remove_file(entry.path());
        }
    }
    Ok(())
}
