//! The core's folders import one way. Rust lets any module of a crate use any other, so this reads
//! the source.

use std::fs;
use std::path::{Path, PathBuf};

/// The layers, from the top. `src/lib.rs` has the same table.
const LAYERS: [&[&str]; 9] = [
    &["relay"],
    &["handlers"],
    &["rules"],
    &["updates"],
    &["gate", "rooms", "delivery"],
    &["memory"],
    &["base"],
    &["wire", "containers"],
    &["limits", "reason"],
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The first word of each path in `code` that starts at the crate's root.
fn modules_named(code: &str, depth: usize) -> Vec<&str> {
    let roots = ["crate::".to_owned(), "super::".repeat(depth)];
    let paths = roots.iter().flat_map(|root| code.split(root.as_str()).skip(1));
    paths.map(|path| path.split(|it: char| !it.is_alphanumeric()).next().unwrap()).collect()
}

#[test]
fn a_folder_imports_only_from_the_layers_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports = 0;
    for path in files_in(&source).into_iter().filter(|path| !path.ends_with("lib.rs")) {
        let module_path = path.strip_prefix(&source).unwrap().with_extension("");
        let module = module_path.iter().next().unwrap().to_str().unwrap();
        let layer = layer_of(module).unwrap_or_else(|| panic!("{module} is in no layer"));
        let depth = module_path.iter().filter(|&name| name != "mod").count();
        let text = fs::read_to_string(&path).unwrap();
        for code in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // A name that `lib.rs` exports is in no layer, so it is no way round the order.
            for other in modules_named(code, depth) {
                let is_allowed = other == module || layer_of(other) > Some(layer);
                assert!(is_allowed, "{} may not have `{}`", path.display(), code.trim());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}
