//! Packs the built-in pages into one archive, minified and compressed. `src/pages.rs` unpacks it.
//!
//! It also sets `cfg(web)` in the builds that have tokio and `--pages`: all but the plain relay of Linux.

use std::path::PathBuf;
use std::{env, fs, io};

/// Each folder, the site that it belongs to, and the path that it is served under.
const FOLDERS: [(&str, &str, &str); 3] =
    [("admin", "admin", "/"), ("demo", "demo", "/"), ("demo/roomlet", "client", "/roomlet/")];
/// The files of the JavaScript client that a game in a browser never loads.
const LEFT_OUT: [&str; 5] =
    ["node-socket.js", "operator.js", "snapshot.js", "ticket.js", "types.js"];

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(web)");
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    if !is_linux || env::var_os("CARGO_FEATURE_TLS").is_some() {
        println!("cargo::rustc-cfg=web");
    }

    let mut fields = Vec::new();
    for (folder, site, base) in FOLDERS {
        let folder = follow_link(folder.into())?;
        println!("cargo::rerun-if-changed={}", folder.display());
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_page = [".html", ".css", ".js"].iter().any(|ending| name.ends_with(ending));
            if is_page && !LEFT_OUT.contains(&name.as_str()) {
                let path = format!("{base}{}", name.trim_end_matches("index.html"));
                fields.extend([
                    site.into(),
                    path,
                    minify(&name, fs::read_to_string(entry.path())?),
                ]);
            }
        }
    }
    let archive = miniz_oxide::deflate::compress_to_vec(fields.join("\0").as_bytes(), 10);
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("pages"), archive)
}

/// Git for Windows checks a symbolic link out as a file that holds the link's target.
fn follow_link(path: PathBuf) -> io::Result<PathBuf> {
    Ok(if path.is_file() { path.with_file_name(fs::read_to_string(&path)?) } else { path })
}

/// Styles are left alone, since the minifier drops the spaces that a sum in `clamp()` needs.
fn minify(name: &str, text: String) -> String {
    if !name.ends_with(".js") {
        return text;
    }
    let minified = minifier::js::minify(&text);
    minified.unwrap_or_else(|error| panic!("cannot minify {name}: {error}")).to_string()
}
