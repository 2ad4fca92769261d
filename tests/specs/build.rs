//! Emits each spec as Rust, with a test that runs its cases.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use quote::{format_ident, quote};

#[path = "src/family.rs"]
mod family;

fn main() -> Result<(), Box<dyn Error>> {
    let mut tests = String::new();
    for spec in specs_in("run")? {
        tests += &test_of(&spec, &spec)?;
    }
    for spec in specs_in("../../examples")? {
        let cases = Path::new("built-in").join(spec.file_name().ok_or("no name")?);
        tests += &test_of(&spec, &cases.with_extension("cases"))?;
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for seed in 0..8 {
        let spec = out.join(format!("random_metric_{seed}.top"));
        let formula = family::metric(&mut fastrand::Rng::with_seed(seed), 3);
        let case = "// case clumps\n// given x = {\"clumps\": 60}\n// given w = [0.5, 3]";
        let text = format!("{case}\n{}", family::spec(&formula));
        // Cargo watches each spec, and would run this again after any write.
        if !fs::read_to_string(&spec).is_ok_and(|old| old == text) {
            fs::write(&spec, text)?;
        }
        tests += &test_of(&spec, &spec)?;
    }
    Ok(fs::write(out.join("tests.rs"), tests)?)
}

fn specs_in(folder: &str) -> std::io::Result<Vec<PathBuf>> {
    println!("cargo::rerun-if-changed={folder}");
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "top"));
    paths.sort();
    Ok(paths)
}

/// A module with the emitted code, and a test that calls its last function.
fn test_of(spec: &Path, cases: &Path) -> Result<String, Box<dyn Error>> {
    let emitted = top_lang::build(spec)?;
    let items = syn::parse_file(&fs::read_to_string(&emitted)?)?.items;
    let [.., syn::Item::Struct(results), syn::Item::Fn(function)] = &items[..] else {
        return Err("emitted code ends with a struct and a function".into());
    };
    let module = format_ident!("{}", spec.file_stem().ok_or("no name")?.to_string_lossy().as_ref());
    let (name, parameters) = (&function.sig.ident, 0..function.sig.inputs.len());
    let fields = results.fields.iter().map(|field| &field.ident);
    let is_generic = !function.sig.generics.params.is_empty();
    let (float, floats) = match is_generic {
        true => (quote!(::<Float>), vec![quote!(f32), quote!(f64)]),
        false => (quote!(), vec![quote!(f64)]),
    };
    let call = quote! {
        |_arguments| {
            let results = #name #float(#(crate::convert::Argument::of(&_arguments[#parameters])),*)?;
            Ok(vec![#(crate::convert::Returned::into_value(results.#fields)),*])
        }
    };
    let [emitted, spec, cases] = [&emitted, spec, cases].map(|path| path.display().to_string());
    let runs = floats.iter().map(|float| {
        quote!({
            type Float = #float;
            crate::check::run_cases::<Float>(#spec, #cases, #call);
        })
    });
    Ok(quote!(mod #module { include!(#emitted); #[test] fn cases() { #(#runs)* } }).to_string())
}
