//! Compiling a `.top` file as part of a Rust crate: by `include_top!`, or from a build script.

use std::path::{Path, PathBuf};
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Token};

use crate::{Error, Source};

/// The expansion of `include_top!("file.top")` or `include_top!("file.top", crate = path)`.
///
/// As with `include!`, the path is relative to the file that holds the call.
pub fn include_top(input: TokenStream) -> TokenStream {
    let (file, runtime) = match arguments.parse2(input) {
        Ok(arguments) => arguments,
        Err(error) => return error.into_compile_error(),
    };
    // An editor may not tell a macro which file it is in. Most calls lie in `src`.
    let folder = file.span().local_file().and_then(|caller| Some(caller.parent()?.to_owned()));
    let folder = folder
        .unwrap_or_else(|| cargo_folder("CARGO_MANIFEST_DIR").unwrap_or_default().join("src"));
    let path = folder.join(file.value());
    let code = Source::read(&path).and_then(|source| crate::to_rust(source, &runtime.to_string()));
    let code = code.and_then(|code| code.parse().map_err(Error::plain)).unwrap_or_else(|error| {
        let message = error.to_string();
        syn::Error::new(file.span(), message.trim_start_matches("error: ")).into_compile_error()
    });
    // This makes cargo rebuild the crate when the spec changes.
    let dependency = path.is_file().then(|| {
        quote!(
            const _: &[u8] = ::core::include_bytes!(#file);
        )
    });
    quote!(#dependency #code)
}

fn arguments(input: ParseStream) -> syn::Result<(LitStr, TokenStream)> {
    let file = input.parse()?;
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok((file, crate::rust::runtime_path(input.parse()?)?.into_token_stream()))
}

/// Compiles a spec from a build script, and has cargo run the script again when the spec changes.
///
/// `build("specs/kmeans.top")` writes `kmeans.rs` into `OUT_DIR`, and returns its path. The crate
/// takes it in with `include!(concat!(env!("OUT_DIR"), "/kmeans.rs"))`.
pub fn build(spec: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let spec = spec.as_ref();
    let source = Source::read(spec)?;
    if source.name.contains(['\n', '\r']) {
        return Err(Error::plain("cargo cannot watch a file with a line break in its name"));
    }
    println!("cargo::rerun-if-changed={}", source.name);
    let code = crate::to_rust(source, "::top_runtime")?;
    let folder =
        cargo_folder("OUT_DIR").ok_or_else(|| Error::plain("`build` belongs in a build script"))?;
    let path = folder.join(spec.file_name().unwrap_or_default()).with_extension("rs");
    fs::write(&path, code)
        .map_err(|cause| Error::plain(format!("cannot write {}: {cause}", path.display())))?;
    Ok(path)
}

fn cargo_folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from)
}
