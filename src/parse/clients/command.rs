//! What a command line would start. It is only read, and where it is in doubt the target is unknown.

use super::target::{Package, Target};
use crate::text::pattern;

const DEEPEST_WRAPPING: usize = 4;

/// How one runner's options are read.
struct Runner {
    /// The options that name the package. What follows them is then a command within it.
    package_options: &'static [&'static str],
    /// The options that take no value. Any other option that has no `=` is taken to have one.
    switches: &'static str,
    /// The options that fetch code from elsewhere, so that a listing says nothing of what is started.
    other_sources: &'static [&'static str],
    package: fn(&str) -> Option<Package>,
}

const NPM: Runner = Runner {
    package_options: &["-p", "--package"],
    switches: "-y --yes --no -q --quiet -s --silent --bun -b --verbose --offline --prefer-online --prefer-offline \
        --ignore-scripts --ignore-existing --legacy-peer-deps --force -f",
    other_sources: &["--registry", "--userconfig", "-c", "--call"],
    package: Package::of_npm,
};

const PYTHON: Runner = Runner {
    package_options: &["--from", "--spec"],
    switches: "-q --quiet -v --verbose -n -U --upgrade --refresh --reinstall --isolated --offline --native-tls \
        --system-certs --managed-python --compile-bytecode --system-site-packages",
    other_sources: &[
        "--index",
        "--index-url",
        "-i",
        "--default-index",
        "--extra-index-url",
        "--find-links",
        "-f",
        "--path",
        "--pip-args",
    ],
    package: Package::of_pypi,
};

const DOCKER: Runner = Runner {
    package_options: &[],
    switches: "-i -t -d -it -ti -id -di -itd -dit -P -q --rm --init --interactive --tty --detach --privileged --read-only \
        --quiet --publish-all --sig-proxy --oom-kill-disable --use-api-socket",
    other_sources: &[],
    package: Package::of_image,
};

pub fn target(words: &[String]) -> Target {
    target_within(words, DEEPEST_WRAPPING).unwrap_or(Target::Unknown)
}

fn target_within(words: &[String], wrappers_left: usize) -> Option<Target> {
    let inner = |words: &[String]| target_within(words, wrappers_left.checked_sub(1)?);
    let (program, arguments) = words.split_first()?;
    let leading: Vec<_> = arguments.iter().take(2).map(String::as_str).collect();
    match (name_of(program).as_str(), &leading[..]) {
        ("npx" | "bunx" | "pnpx" | "pnx", _) => NPM.target(arguments),
        ("pnpm" | "yarn", ["dlx", ..]) | ("npm" | "bun", ["exec" | "x", ..]) => {
            NPM.target(&arguments[1..])
        }
        ("pnpm", [option, "dlx"]) if option.starts_with("--") => {
            NPM.target(&[&arguments[..1], &arguments[2..]].concat())
        }
        ("uvx", _) => PYTHON.target(arguments),
        ("uv", ["tool", "run"]) => PYTHON.target(&arguments[2..]),
        ("pipx", ["run", ..]) => PYTHON.target(&arguments[1..]),
        ("docker" | "podman", ["run", ..]) => DOCKER.target(&arguments[1..]),
        ("docker" | "podman", ["container", "run"]) => DOCKER.target(&arguments[2..]),
        ("mcp-remote", _) => remote_among(arguments),
        ("cmd" | "sh" | "bash" | "zsh" | "powershell" | "pwsh", _) => {
            let opens_the_script =
                |word: &String| pattern!(r"(?i)^(/[ck]|-[il]*c|-command)$").is_match(word);
            let script = &arguments[arguments.iter().position(opens_the_script)? + 1..];
            // A second command could start anything.
            let is_one_command = !script
                .iter()
                .any(|word| pattern!(r"[;|`\n]|\$\(|&&|(^|\s)&").is_match(word));
            inner(script).filter(|_| is_one_command)
        }
        ("env" | "wsl" | "exec", _) => {
            let is_the_program = |word: &String| !word.starts_with('-') && !word.contains('=');
            inner(&arguments[arguments.iter().position(is_the_program)?..])
        }
        // Cursor takes a whole line as the command, and so does a shell.
        _ if program.contains(' ') => {
            inner(&[&shell_words::split(program).ok()?, arguments].concat())
        }
        _ => None,
    }
}

/// `C:\Program Files\nodejs\npx.cmd` is `npx`.
fn name_of(program: &str) -> String {
    let is_a_path =
        !program.contains(' ') || pattern!(r#"^"?([A-Za-z]:)?[/\\~$%]"#).is_match(program);
    let file = if is_a_path {
        program.trim_matches('"').rsplit(['/', '\\']).next()
    } else {
        None
    };
    let file = file.unwrap_or_default().to_lowercase();
    pattern!(r"\.(exe|cmd|bat|ps1)$")
        .replace(&file, "")
        .into_owned()
}

fn remote_among(arguments: &[String]) -> Option<Target> {
    let mut targets = arguments.iter().map(|word| Target::of_url(word));
    targets.find(|target| *target != Target::Unknown)
}

impl Runner {
    fn target(&self, arguments: &[String]) -> Option<Target> {
        let mut named = Vec::new();
        let mut rest = arguments.iter();
        let first = loop {
            let word = rest.next()?;
            if !word.starts_with('-') {
                break word;
            }
            let is_a_switch = word == "--"
                || word.starts_with("--no-")
                || self.switches.split_whitespace().any(|it| it == word);
            let (option, value) = match word.split_once('=') {
                Some(pair) => pair,
                None if is_a_switch => continue,
                // A short option may have its value attached, as in `-p8080:80`.
                None if !word.starts_with("--") && word.len() > 2 => word.split_at_checked(2)?,
                None => (word.as_str(), rest.next()?.as_str()),
            };
            if self.other_sources.contains(&option) || option.ends_with(":registry") {
                return None;
            }
            if self.package_options.contains(&option) {
                named.push(value);
            }
        };
        let package = match named[..] {
            [] => (self.package)(first)?,
            [spec] => (self.package)(spec)?,
            _ => return None,
        };
        if package.name == "mcp-remote" {
            return remote_among(rest.as_slice());
        }
        Some(Target::Package(package))
    }
}
