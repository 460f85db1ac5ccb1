//! Where a path leads, also if its file is yet to be made.

use std::path::{Component, Path, PathBuf};

/// Linux gives up on a path after this many symbolic links.
const MAX_LINKS: u32 = 40;

/// Gives the absolute path with every symbolic link followed, even one whose target is missing.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut links_left = MAX_LINKS;
    follow(&absolute, &mut links_left)
}

fn follow(path: &Path, links_left: &mut u32) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        if let Ok(canonical) = resolved.canonicalize() {
            resolved = canonical;
        } else if let Some(target) = resolved.read_link().ok().filter(|_| *links_left > 0) {
            *links_left -= 1;
            resolved.pop();
            resolved = follow(&resolved.join(target), links_left);
        }
    }
    resolved
}
