//! Results, and their bytes in each format.

mod csv;
mod npy;
mod numbers;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod ply;
#[cfg(feature = "images")]
mod png;
mod sheet;
mod staged;

use std::path::Path;

pub use numbers::Numbers;
pub use output::Output;
pub use staged::Staged;

/// The format of an output file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Comma-separated text with a header.
    Csv,
    /// NumPy's binary format.
    Npy,
    /// A point cloud, for points of two or three coordinates.
    Ply,
    /// Apache Parquet, with the columns of the CSV form.
    #[cfg(feature = "parquet")]
    Parquet,
    /// A picture, for a color for each pixel of one that was read.
    #[cfg(feature = "images")]
    Png,
}

impl Format {
    const ALL: &[(Self, &str)] = &[
        (Self::Csv, "csv"),
        (Self::Npy, "npy"),
        (Self::Ply, "ply"),
        #[cfg(feature = "parquet")]
        (Self::Parquet, "parquet"),
        #[cfg(feature = "images")]
        (Self::Png, "png"),
    ];

    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Some(Self::ALL.iter().find(|(_, known)| extension.eq_ignore_ascii_case(known))?.0)
    }

    /// The extension, without its dot.
    pub fn extension(self) -> &'static str {
        Self::ALL.iter().find(|(format, _)| *format == self).map_or("", |(_, extension)| extension)
    }

    /// The message for a name that [`of`](Self::of) does not know.
    #[doc(hidden)]
    pub fn expected() -> String {
        let extensions: Vec<_> = Self::ALL.iter().map(|(_, known)| format!("`.{known}`")).collect();
        format!("the name must end in one of {}", extensions.join(", "))
    }
}
