//! Output files that appear whole and together, or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Seek, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use tempfile::NamedTempFile;

use super::{Format, Output, npy, ply};
use crate::{
    io::{Error, error::Fault, ignore_closed_pipe},
    lock::lock,
};

/// The temporary names of every set in the process. Files are created and renamed under this lock.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A set of files, each written under a temporary name until [`commit`](Self::commit).
///
/// Dropping the set removes them and leaves older files of the same names untouched.
#[derive(Debug, Default)]
#[must_use = "nothing appears until `commit`"]
pub struct Staged {
    files: Vec<(PathBuf, Draft)>,
}

#[derive(Debug)]
enum Draft {
    /// Lies beside its destination, so that renaming it is atomic.
    Rename(NamedTempFile),
    /// For a device or a pipe, which must not be replaced.
    Copy(File),
}

impl Staged {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes the files of every set and ends the process with `status`, as after Ctrl-C. A set
    /// that is being renamed appears whole first.
    #[doc(hidden)]
    pub fn abandon_and_exit(status: i32) -> ! {
        let drafts = lock(&DRAFTS);
        drafts.iter().for_each(|draft| _ = fs::remove_file(draft));
        std::process::exit(status)
    }

    /// Stages `folder/name` with the extension of `format`, and creates the folder if need be.
    pub fn add_in(
        &mut self,
        folder: impl AsRef<Path>,
        name: &str,
        format: Format,
        output: &Output,
    ) -> Result<(), Error> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(|error| Fault::from(error).of(folder))?;
        self.add(folder.join(format!("{name}.{}", format.extension())), name, output)
    }

    /// Stages the result `name` at `path`, in the format of its extension.
    ///
    /// A relation at `a.npy` becomes `a.offsets.npy`, `a.target.npy` and `a.distance.npy`.
    pub fn add(
        &mut self,
        path: impl AsRef<Path>,
        name: &str,
        output: &Output,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        match Format::of(path) {
            Some(Format::Csv) => self.add_with(path, |out| output.write_csv(name, out)),
            Some(Format::Npy) => npy::arrays(output).iter().try_for_each(|(part, array)| {
                let extension = path.extension().unwrap_or_default().display();
                let path = path.with_extension(format!("{part}{extension}"));
                self.add_with(path, |out| array.write(out))
            }),
            Some(Format::Ply) => self.add_with(path, |out| ply::write(output, out)),
            #[cfg(feature = "parquet")]
            Some(Format::Parquet) => {
                self.add_with(path, |out| Ok(super::parquet::write(&output.sheet(name), out)?))
            }
            #[cfg(feature = "images")]
            Some(Format::Png) => self.add_with(path, |out| super::png::write(output, out)),
            None => Err(Fault::new(Format::expected()).of(path)),
        }
    }

    /// Stages whatever `write` writes, such as a report.
    pub fn add_with(
        &mut self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        self.stage(path, write).map_err(|error| Fault::from(error).of(path))
    }

    fn stage(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> io::Result<()> {
        let (destination, draft) = Draft::open(path)?;
        let replaces = matches!(draft, Draft::Rename(_));
        if replaces && self.files.iter().any(|(taken, _)| *taken == destination) {
            return Err(io::Error::other("two outputs have this name"));
        }
        let mut out = BufWriter::with_capacity(1 << 16, draft.file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        self.files.push((destination, draft));
        Ok(())
    }

    /// Gives every file its name, and returns those names.
    pub fn commit(self) -> Result<Vec<PathBuf>, Error> {
        // Copies go first: they can still fail for lack of space, while renames hardly can.
        let is_copy = |(_, draft): &(_, Draft)| matches!(draft, Draft::Copy(_));
        let (copies, renames): (Vec<_>, Vec<_>) = self.files.into_iter().partition(is_copy);
        let publish = |(path, draft): (PathBuf, Draft)| match draft.publish(&path) {
            Ok(()) => Ok(path),
            Err(error) => Err(Fault::from(error).of(path)),
        };
        let copied: Vec<_> = copies.into_iter().map(publish).collect::<Result<_, _>>()?;
        let mut drafts = lock(&DRAFTS);
        let all = copied.into_iter().map(Ok).chain(renames.into_iter().map(publish)).collect();
        drafts.retain(|draft| draft.exists());
        all
    }
}

impl Draft {
    /// Returns the destination too, with symbolic links followed so that they survive.
    fn open(path: &Path) -> io::Result<(PathBuf, Self)> {
        let old = fs::metadata(path).ok();
        let destination = match &old {
            Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(old) if !old.is_file() => {
                return Ok((path.to_owned(), Self::Copy(tempfile::tempfile()?)));
            }
            Some(_) => fs::canonicalize(path)?,
            None => std::path::absolute(path)?,
        };
        let folder = destination.parent().unwrap_or(&destination);
        // Unlike `tempfile`'s own files, this one gets the permissions of any other new file.
        let create = |path: &Path| File::create_new(path);
        let mut drafts = lock(&DRAFTS);
        let draft = tempfile::Builder::new().prefix(".top").make_in(folder, create)?;
        drafts.push(draft.path().to_owned());
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok((destination, Self::Rename(draft)))
    }

    fn file(&self) -> &File {
        match self {
            Self::Rename(draft) => draft.as_file(),
            Self::Copy(draft) => draft,
        }
    }

    fn publish(self, destination: &Path) -> io::Result<()> {
        match self {
            Self::Rename(draft) => Ok(draft.persist(destination).map(drop)?),
            Self::Copy(mut draft) => {
                draft.rewind()?;
                let mut device = File::options().write(true).open(destination)?;
                ignore_closed_pipe(io::copy(&mut draft, &mut device).map(drop))
            }
        }
    }
}
