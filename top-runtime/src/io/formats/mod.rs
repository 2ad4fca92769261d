//! The formats that are cargo features.

#[cfg(any(feature = "clouds", feature = "parquet"))]
mod guard;
#[cfg(feature = "clouds")]
mod las;
#[cfg(feature = "clouds")]
mod laz;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "clouds")]
mod pcd;
#[cfg(feature = "images")]
mod picture;
#[cfg(feature = "clouds")]
mod ply;
#[cfg(feature = "clouds")]
mod records;

use super::{Selection, Table, error::Fault};

pub(super) type Reader = fn(Vec<u8>, &Selection) -> Result<Table, Fault>;

/// The reader of the file that starts with `head`, if it has one of these formats.
pub(super) fn reader(head: &[u8]) -> Option<Result<Reader, Fault>> {
    macro_rules! behind {
        ($feature:literal, $read:path) => {{
            #[cfg(feature = $feature)]
            let reader = Ok($read as Reader);
            #[cfg(not(feature = $feature))]
            let reader =
                Err(Fault::new(concat!("this format needs the cargo feature `", $feature, "`")));
            Some(reader)
        }};
    }
    let is_pcd = || {
        let first = head.split(|&byte| byte == b'\n').find(|line| !line.starts_with(b"#"));
        let has = |word: &[u8]| memchr::memmem::find(head, word).is_some();
        let starts = |line: &[u8]| line.starts_with(b"VERSION ") || line.starts_with(b"FIELDS ");
        first.is_some_and(starts) && has(b"\nDATA ")
    };
    match head {
        [b'p', b'l', b'y', b'\n' | b'\r', ..]
            if memchr::memmem::find(head, b"\nformat ").is_some() =>
        {
            behind!("clouds", ply::read)
        }
        [b'L', b'A', b'S', b'F', ..] if head.contains(&0) => behind!("clouds", las::read),
        [b'P', b'A', b'R', b'1', ..] if head.contains(&0) => behind!("parquet", parquet::read),
        [0x89, b'P', b'N', b'G', ..] => behind!("images", picture::read_png),
        [0xff, 0xd8, 0xff, ..] => behind!("images", picture::read_jpeg),
        _ if is_pcd() => behind!("clouds", pcd::read),
        _ => None,
    }
}

/// Makes a library's error the fault of a file in this `format`.
#[cfg(any(feature = "clouds", feature = "images", feature = "parquet"))]
fn unreadable<E: std::fmt::Display>(format: &str) -> impl Fn(E) -> Fault {
    move |error| {
        let cause: String =
            error.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
        Fault::new(format!("cannot read this {format} file: {cause}"))
    }
}
