//! A stranger's name as a path that is safe on any disk.

use std::collections::HashSet;

use super::{fingerprint, head_of, pattern};

const LONGEST_PART: usize = 200;

/// A file name for `name`. It is `name` itself if that is safe and not yet in `taken`, ignoring case. Otherwise it is a
/// safe spelling followed by a hash of `name`, which no other name can collide with.
pub fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    if is_safe(name) && taken.insert(name.to_lowercase()) {
        return name.to_owned();
    }
    let readable = pattern!(r"[^A-Za-z0-9-]+").replace_all(head_of(name, 80), "_");
    format!("{readable}~{}", fingerprint([name]))
}

/// Whether each part between slashes means the same on every system, and needs no escape in a URL.
pub fn is_safe(name: &str) -> bool {
    let is_safe_part = |part: &str| {
        let is_a_device =
            pattern!(r"(?i-u)^(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)").is_match(part);
        pattern!(r"^[A-Za-z0-9_-][A-Za-z0-9._-]*$").is_match(part)
            && !part.ends_with('.')
            && part.len() <= LONGEST_PART
            && !is_a_device
    };
    name.split('/').count() <= 2 && name.split('/').all(is_safe_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_kept_unless_it_is_unsafe_or_collides() {
        let mut taken = HashSet::new();
        assert_eq!(
            unique("io.github.Ann/Tool", &mut taken),
            "io.github.Ann/Tool"
        );
        let mut changed = HashSet::new();
        for name in [
            "io.github.ann/tool",
            "../x",
            "/x",
            "a/b/c",
            "a/nul.txt",
            "a/b.",
            "a\\b",
            "a/b?c",
            "",
            "가/나",
            "가/다",
        ] {
            let path = unique(name, &mut taken);
            assert!(
                path.contains('~') && !path.contains(['/', '\\', '.']),
                "{path}"
            );
            assert!(changed.insert(path));
        }
    }
}
