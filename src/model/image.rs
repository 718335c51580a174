//! A container image, spelled so that equal ones compare equal.

pub struct Image {
    /// The image's name in lower case, without Docker Hub's host or its `library/`.
    pub name: String,
    /// The tag, or else the digest.
    pub version: Option<String>,
    pub has_digest: bool,
}

impl Image {
    pub fn parse(reference: &str) -> Self {
        let (tagged, digest) = match reference.split_once('@') {
            Some((tagged, digest)) => (tagged, Some(digest)),
            None => (reference, None),
        };
        // A colon before a slash is that of a port.
        let (name, tag) = match tagged.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (tagged, None),
        };
        let hub = crate::text::pattern!(r"^((index\.|registry-1\.)?docker\.io/)?(library/)?");
        Self {
            name: hub.replace(&name.to_lowercase(), "").into_owned(),
            version: tag.or(digest).map(str::to_owned),
            has_digest: digest.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_same_at_any_tag_and_with_or_without_the_default_host() {
        for reference in [
            "acme/notes",
            "docker.io/acme/notes:1.2",
            "acme/notes:1@sha256:0a",
        ] {
            assert_eq!(Image::parse(reference).name, "acme/notes");
        }
        let private = Image::parse("images.test:5000/notes");
        assert_eq!(
            (private.name.as_str(), private.version),
            ("images.test:5000/notes", None)
        );
    }
}
