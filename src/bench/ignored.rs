//! Brings the user's ignored files to the bench, such as `node_modules` and `.venv`: as a layer, or else as copies.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::bubblewrap::white_out;
use crate::model::limits;
use crate::system::{console, files};
use crate::text::untrusted::quoted;

/// A folder of the user's, and the bench's folder that stands for it.
pub struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// `.env*` holds secrets, and Python may take a stale `__pycache__` for the patched code.
pub fn is_withheld(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == "__pycache__" || name.starts_with(".env") && !is_virtual_environment(path)
}

pub fn is_virtual_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

/// Cargo's, which is too large to copy, too slow to make for each run, and never stale. `root` has the tracked files.
pub fn is_build_cache(root: &Path, path: &Path) -> bool {
    path.ends_with("target") && root.join(path).with_file_name("Cargo.toml").is_file()
}

/// Writes the layer `mask`, through which only the `ignored` files of `checkout` show.
pub fn mask(checkout: &Path, ignored: &[PathBuf], mask: &Path) -> Result<()> {
    let ignored: BTreeSet<&Path> = ignored.iter().map(PathBuf::as_path).collect();
    let above = ignored.iter().flat_map(|path| path.ancestors().skip(1));
    let above: BTreeSet<_> = above.collect();
    for folder in &above {
        for entry in fs::read_dir(checkout.join(folder))? {
            let path = folder.join(entry?.file_name());
            if !ignored.contains(&*path) && !above.contains(&*path) {
                white_out(&mask.join(path))?;
            }
        }
    }
    let mut folders: Vec<PathBuf> = ignored.into_iter().map(PathBuf::from).collect();
    while let Some(folder) = folders.pop() {
        let real = checkout.join(&folder);
        let is_installed = folder.ends_with("node_modules")
            || is_virtual_environment(&real)
            || is_build_cache(checkout, &folder);
        if is_installed || real.is_symlink() {
            continue;
        }
        for entry in fs::read_dir(real).into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            if is_withheld(&entry.path()) {
                white_out(&mask.join(path))?;
            } else if entry.file_type()?.is_dir() {
                folders.push(path);
            }
        }
    }
    Ok(())
}

/// Copies each of `paths`, which are from `place.from`. Nothing that is there already is replaced.
/// `elsewhere` are the folders that the commands will not find at their own paths.
pub fn copy(place: &Move, paths: &[PathBuf], elsewhere: &[Move]) -> Result<()> {
    let mut room = limits::IGNORED_BYTES;
    for path in paths {
        let from = place.from.join(path);
        let to = place.to.join(path);
        let is_behind_link = to
            .ancestors()
            .take_while(|it| *it != place.to)
            .any(Path::is_symlink);
        if is_build_cache(&place.from, path) || is_behind_link {
            continue;
        }
        let name = quoted(&files::name(&from));
        let Some(left) = room_after(&from, room) else {
            let most = limits::IGNORED_BYTES >> 30;
            console::complain(&format!(
                "warning: the tests run without {name}, since at most {most} GiB of ignored files are copied\n"
            ));
            continue;
        };
        room = left;
        fs::create_dir_all(to.parent().unwrap_or(&place.to))?;
        copy_all(&from, &to, elsewhere)
            .with_context(|| format!("cannot copy {name} for the tests"))?;
    }
    Ok(())
}

fn room_after(path: &Path, mut room: u64) -> Option<u64> {
    let Ok(about) = path.symlink_metadata() else {
        return Some(room);
    };
    if about.is_dir() {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            room = room_after(&entry.path(), room)?;
        }
    }
    room.checked_sub(about.len())
}

fn copy_all(from: &Path, to: &Path, elsewhere: &[Move]) -> Result<()> {
    let Ok(about) = from.symlink_metadata() else {
        return Ok(());
    };
    let is_taken = to
        .symlink_metadata()
        .is_ok_and(|it| !it.is_dir() || !about.is_dir());
    if is_taken || is_withheld(from) {
        return Ok(());
    }
    if about.is_symlink() {
        files::link(&moved(&fs::read_link(from)?, elsewhere), to)?;
    } else if about.is_dir() {
        fs::create_dir_all(to)?;
        // A container may have left a folder that the user cannot read either.
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            copy_all(&entry.path(), &to.join(entry.file_name()), elsewhere)?;
        }
        if is_virtual_environment(to) {
            relocate(to, elsewhere)?;
        }
    } else if about.is_file() && File::open(from).is_ok() {
        fs::copy(from, to)?;
        // Build tools go by it. Windows sets it by itself, and refuses this.
        let _ = File::open(to)?.set_modified(about.modified()?);
    }
    Ok(())
}

pub fn moved(path: &Path, moves: &[Move]) -> PathBuf {
    for Move { from, to } in moves {
        if let Ok(inside) = path.strip_prefix(from) {
            return to.components().chain(inside.components()).collect();
        }
    }
    path.into()
}

/// A virtual environment has absolute paths in its scripts and its editable installs. They must lead to the copies.
fn relocate(environment: &Path, moves: &[Move]) -> Result<()> {
    let list = |folder: PathBuf| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path())
    };
    let packages =
        list(environment.join("lib")).flat_map(|python| list(python.join("site-packages")));
    let is_pointer = |file: &PathBuf| {
        let name = file.file_name().and_then(OsStr::to_str).unwrap_or_default();
        name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("_editable_")
    };
    for file in list(environment.join("bin")).chain(packages.filter(is_pointer)) {
        if file.is_symlink() {
            continue;
        }
        let Ok(text) = fs::read_to_string(&file) else {
            continue;
        };
        let mut new = text.clone();
        for Move { from, to } in moves {
            let whole_path = format!(r#"(?m){}([/'"]|$)"#, regex::escape(&from.to_string_lossy()));
            let replace = |found: &regex::Captures| format!("{}{}", to.display(), &found[1]);
            new = regex::Regex::new(&whole_path)?
                .replace_all(&new, replace)
                .into_owned();
        }
        if new != text {
            fs::write(file, new)?;
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::system::scratch;

    #[test]
    fn a_copied_environment_leads_to_the_bench_and_no_secret_comes_along() -> Result<()> {
        let folder = scratch::folder()?;
        let moves = [Move {
            from: folder.path().join("shop"),
            to: folder.path().join("bench"),
        }];
        let shop = moves[0].from.display();
        let pointer = ".venv/lib/python3/site-packages/shop.pth";
        folder.write("shop/.venv/pyvenv.cfg", "")?;
        folder.write("shop/.venv/bin/pip", format!("#!{shop}/.venv/bin/python"))?;
        folder.write(&format!("shop/{pointer}"), format!("{shop}\n{shop}ping\n"))?;
        folder.write("shop/local/deep/.env.test", "KEY=1")?;
        copy(&moves[0], &[".venv".into(), "local".into()], &moves)?;

        let bench = &moves[0].to;
        let read = |name| fs::read_to_string(bench.join(name));
        assert_eq!(
            read(".venv/bin/pip")?,
            format!("#!{}/.venv/bin/python", bench.display())
        );
        assert_eq!(read(pointer)?, format!("{}\n{shop}ping\n", bench.display()));
        assert_eq!(fs::read_dir(bench.join("local/deep"))?.count(), 0);
        Ok(())
    }
}
