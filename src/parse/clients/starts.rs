//! Works out everything that a config's entry may start or connect to, without running any of it.

use super::runners::{Run, is_among};
use super::server::Launch;
use super::shell::{self, has_a_variable, is_a_path, name_of};
use super::target::{Address, Package, Target};
use crate::model::release::Ecosystem;
use crate::text::pattern;

const DEEPEST_WRAPPING: usize = 8;

/// Programs that only prepare the environment for a command among their arguments.
const WRAPPERS: &str = "env exec command call start sudo doas nohup nice time timeout stdbuf setsid wsl mise rtx asdf \
    fnm nvm nvm-exec volta corepack direnv dotenv dotenvx cross-env op doppler infisical aws-vault conda xargs";
/// Commands in a shell's line that start no server.
const BUILT_INS: &str = "cd pushd pwd export set unset source . echo printf cat true sleep mkdir which dirname \
    test [ chcp nvm fnm tee exit";
const SHELLS: &str = "sh bash zsh dash ash ksh fish cmd powershell pwsh";
/// Programs that pass messages on to a URL or a command, and are not servers themselves.
const BRIDGES: &str =
    "mcp-remote mcp-proxy supergateway supercorp/supergateway ghcr.io/sparfenyuk/mcp-proxy";

/// Arguments that are never read as a package, even if someone lists a package of that name.
const COMMON_WORDS: &str = "mcp server serve start stdio sse http run exec node python";

#[derive(Debug, Default)]
pub struct Starts {
    /// What the entry starts or connects to.
    pub targets: Vec<Target>,
    /// What else the entry names. If such a thing is listed, its problems count, but it never vouches for the entry.
    pub mentions: Vec<Target>,
    /// The registries that it tells a runner to use.
    pub registries: Vec<(Ecosystem, String)>,
    /// Whether it may also start or reach something that we cannot name.
    pub is_in_doubt: bool,
    depth: usize,
}

impl Starts {
    pub fn of_target(target: Target) -> Self {
        Self {
            targets: vec![target],
            ..Self::default()
        }
    }

    pub fn of<'v>(
        launches: &[Launch],
        variables: impl Iterator<Item = (&'v str, &'v str)>,
    ) -> Self {
        let mut starts = Self {
            is_in_doubt: launches.len() != 1,
            ..Self::default()
        };
        for launch in launches {
            match launch {
                Launch::Url(url) => starts.url(url),
                Launch::Command(words) => {
                    starts.command(words);
                    words.iter().for_each(|word| starts.mention_within(word));
                }
            }
        }
        for (name, value) in variables {
            starts.variable(name, value);
            starts.mention_within(value);
        }
        if starts.targets.is_empty() && !starts.is_in_doubt {
            starts.targets.push(Target::Local);
        }
        starts
    }

    fn url(&mut self, url: &str) {
        match Address::of(url).filter(|it| !has_a_variable(&it.key) && !it.key.contains("%7B")) {
            Some(address) => self.targets.push(Target::Url(address)),
            None if pattern!(r"^(unix|pipe)://|^\w+://(localhost|127\.0\.0\.1):[^@]*$")
                .is_match(url) =>
            {
                self.targets.push(Target::Local)
            }
            None => self.is_in_doubt = true,
        }
    }

    /// A variable can send a runner to another registry, or to another package.
    fn variable(&mut self, name: &str, value: &str) {
        if pattern!(r"(?i)^(p?npm_config_(.*:)?registry|bun_config_registry|yarn_(npm_)?registry(_server)?)$").is_match(name) {
            self.registries.push((Ecosystem::Npm, value.to_owned()));
        } else if pattern!(r"(?i)^(uv|pip)_(default_)?index(_url)?$").is_match(name) {
            self.registries.push((Ecosystem::Pypi, value.to_owned()));
        } else if pattern!(r"(?i)^(npm_config_(package|call|tag|userconfig|globalconfig)|(uv|pip)_(extra_index_url|find_links|config_file|override))$").is_match(name) {
            self.doubt(&[value.to_owned()]);
        }
    }

    fn command(&mut self, words: &[String]) {
        if self.depth == DEEPEST_WRAPPING {
            return self.doubt(words);
        }
        self.depth += 1;
        let assignments = words
            .iter()
            .take_while(|word| pattern!(r"^\w+=").is_match(word));
        if let Some((program, arguments)) = words[assignments.count()..].split_first() {
            self.program(program, arguments);
        }
        self.depth -= 1;
    }

    fn program(&mut self, program: &str, arguments: &[String]) {
        let name = name_of(program);
        if is_a_line(program) {
            // Cursor takes a whole line as the command.
            self.line(&format!("{program} {}", shell_words::join(arguments)));
        } else if let Some(run) = Run::of(&name, arguments) {
            self.run(&run);
        } else if let Some(line) = shell::line_of(&name, arguments) {
            self.line(&line);
            arguments
                .iter()
                .skip_while(|word| **word != line)
                .skip(1)
                .for_each(|word| self.mention(word));
        } else if is_among(BRIDGES, &name) {
            self.mention(&name);
            self.bridge(arguments);
        } else if is_among(WRAPPERS, &name) {
            self.wrapper(arguments);
        } else if has_a_variable(&name) || fetches_code(&name, arguments) {
            self.doubt(arguments);
            self.inner_command(arguments);
        } else if pattern!(r"^(node(js)?|bun|deno|tsx|ts-node|py|python[0-9.]*w?)$").is_match(&name)
            || is_among(SHELLS, &name)
        {
            self.interpreter(&name, arguments);
        } else {
            self.file(program);
            if !is_a_path(program)
                || pattern!(r"(?i)[/\\](\.?bin|scripts|npm)[/\\][^/\\]+$").is_match(program)
            {
                self.mention(&name);
            }
            // It may be a launcher or a proxy that we do not know.
            arguments.iter().for_each(|word| self.mention(word));
            self.arguments(&name, arguments);
        }
    }

    fn line(&mut self, line: &str) {
        let Some(commands) = shell::commands(line) else {
            return self.doubt(&[line.to_owned()]);
        };
        let mut starting = 0;
        for words in &commands {
            let is_a_keyword = |word: &&String| is_among("if then else fi do done { } !", word);
            let words = &words[words.iter().take_while(is_a_keyword).count()..];
            let known = self.targets.len();
            match words {
                [program, rest @ ..] if is_among(BUILT_INS, program) => {
                    if is_among("nvm fnm", program) {
                        self.inner_command(rest);
                    }
                }
                _ => self.command(words),
            }
            starting += usize::from(self.targets[known..].iter().any(|it| *it != Target::Local));
        }
        self.is_in_doubt |= starting > 1;
    }

    fn run(&mut self, run: &Run) {
        if let Some(ecosystem) = run.runner.ecosystem {
            self.registries.extend(
                run.registries
                    .iter()
                    .map(|url| (ecosystem, (*url).to_owned())),
            );
        }
        let mut name = run.program.map(name_of).unwrap_or_default();
        let mut is_a_bridge = false;
        for spec in &run.specs {
            let spec = shell::with_defaults(spec);
            match (run.runner.package)(&spec) {
                _ if is_a_path(&spec) && run.runner.ecosystem.is_some() => self.file(&spec),
                Some(package) if is_among(BRIDGES, &package.name) && !run.is_in_a_project => {
                    is_a_bridge = true;
                    self.mentions.push(Target::Package(package));
                }
                Some(package) => {
                    name += &package.name;
                    self.targets.push(Target::Package(package));
                }
                None if spec.ends_with(".py") && !spec.contains("://") => self.file(&spec),
                None => self.doubt(&[spec.into_owned()]),
            }
        }
        if run.is_in_doubt {
            self.doubt(run.arguments);
        }
        let program = run.program.map(str::to_owned);
        let command = Vec::from_iter(program.into_iter().chain(run.arguments.iter().cloned()));
        if is_a_bridge {
            self.bridge(run.arguments);
        } else if run.is_in_a_project || (run.program.is_some() && run.runner.ecosystem.is_none()) {
            self.command(&command);
        } else {
            // An image's first argument may be a command too.
            if run.program.is_some() || run.runner.ecosystem.is_none() {
                command
                    .iter()
                    .take(1)
                    .for_each(|program| self.mention(program));
            }
            self.arguments(&name, &command);
        }
    }

    fn wrapper(&mut self, arguments: &[String]) {
        if self.inner_command(arguments) {
            return;
        }
        arguments.iter().for_each(|word| self.mention(word));
        let is_a_program = |word: &String| !word.starts_with('-') && !word.contains('=');
        let after_dashes = arguments
            .iter()
            .position(|word| word == "--")
            .map(|at| at + 1);
        if let Some(at) = after_dashes.or(arguments.iter().position(is_a_program)) {
            self.command(&arguments[at..]);
        }
    }

    fn bridge(&mut self, arguments: &[String]) {
        let known = self.targets.len();
        self.arguments("bridge", arguments);
        if self.targets.len() > known {
            return;
        }
        match arguments
            .iter()
            .position(|word| is_among("-- --stdio", word))
        {
            Some(at) if at + 1 < arguments.len() => self.command(&arguments[at + 1..]),
            _ => self.doubt(arguments),
        }
    }

    fn interpreter(&mut self, name: &str, arguments: &[String]) {
        let is_the_script = |word: &String| !word.starts_with('-') && word != "run";
        let names_a_source =
            |word: &String| name == "deno" && pattern!("^(npm|jsr|https?):").is_match(word);
        let Some(at) = arguments
            .iter()
            .position(names_a_source)
            .or(arguments.iter().position(is_the_script))
        else {
            return self.doubt(arguments);
        };
        let (options, script, rest) = (&arguments[..at], &arguments[at], &arguments[at + 1..]);
        let has = |list| options.iter().any(|word| is_among(list, word));
        let of_npm = pattern!(r"^npm:((?:@[^/]+/)?[^/]+)")
            .captures(script)
            .and_then(|found| Package::of_npm(&found[1]));
        if let Some(package) = of_npm {
            self.targets.push(Target::Package(package));
        } else if has("-m") || pattern!(r"(^|[/\\])np[mx](-cli\.js)?$").is_match(script) {
            return self.program(&script.replace("-cli.js", ""), rest);
        } else if has("-e --eval -p --print -c")
            || script == "eval"
            || pattern!(r"^\w{3,}:").is_match(script)
        {
            self.doubt(arguments);
        } else {
            self.file(script);
        }
        self.arguments(name, rest);
    }

    /// A file within an installed package counts as that package, at an unknown version.
    fn file(&mut self, path: &str) {
        self.is_in_doubt |= path.contains("://");
        self.targets
            .push(Package::of_path(path).map_or(Target::Local, Target::Package));
    }

    /// The arguments of the server, or of the proxy, that is called `name`.
    fn arguments(&mut self, name: &str, arguments: &[String]) {
        let is_a_proxy = pattern!("proxy|bridge|remote|gateway").is_match(name);
        let mut before = "";
        for word in arguments {
            let (option, value) = word
                .split_once('=')
                .filter(|_| word.starts_with('-'))
                .unwrap_or((before, word));
            let value = shell::with_defaults(value);
            let is_an_endpoint =
                pattern!(r"^https?://(mcp\.|.*/(mcp|sse)/?(\?|$))").is_match(&value);
            let is_a_setting =
                pattern!(r"(?i)^--.*(base|auth|issuer|origin|resource|proxy)").is_match(option);
            if pattern!(r"^(?i)https?://").is_match(&value)
                && (is_an_endpoint || (is_a_proxy && !is_a_setting))
            {
                self.url(&value);
            } else if is_a_proxy
                && has_a_variable(&value)
                && !is_a_path(&value)
                && pattern!(r"(?i)url|endpoint").is_match(&value)
            {
                self.is_in_doubt = true;
            } else if is_a_proxy || is_among("run exec -- --stdio", option) || value.contains('@') {
                self.mention(&value);
            }
            before = word;
        }
        self.inner_command(arguments);
    }

    /// Reads the first command among `words` that a runner or a shell starts, and says whether there is one.
    fn inner_command(&mut self, words: &[String]) -> bool {
        for (at, word) in words.iter().enumerate() {
            let value = pattern!(r"^--[\w-]+=").replace(word, "");
            let (name, rest) = (name_of(&value), &words[at + 1..]);
            if is_a_line(&value) {
                let parts = Vec::from_iter(
                    value
                        .split_whitespace()
                        .map(|it| it.trim_matches(['"', '\'']).to_owned()),
                );
                if (0..parts.len()).any(|at| launches(&name_of(&parts[at]), &parts[at + 1..])) {
                    self.command(&[value.into_owned()]);
                    return true;
                }
            } else if launches(&name, rest) {
                self.command(&[&[value.into_owned()], rest].concat());
                return true;
            }
        }
        false
    }

    fn doubt(&mut self, words: &[String]) {
        self.is_in_doubt = true;
        let parts = words
            .iter()
            .flat_map(|word| pattern!(r#"[^\s"'`;&|(),]+"#).find_iter(word));
        parts.for_each(|part| self.mention(part.as_str()));
    }

    fn mention(&mut self, word: &str) {
        if is_among(COMMON_WORDS, word) {
            return;
        }
        let spec = pattern!(r"^(--?[\w-]+=|(.*@)?npm:|(pypi|pipx):|(npx|uvx|docker)://)")
            .replace(word, "");
        let image = Package::of_image(&spec).filter(|_| spec.contains('/'));
        let readings = [Package::of_npm(&spec), Package::of_pypi(&spec), image];
        self.mentions
            .extend(readings.into_iter().flatten().map(Target::Package));
    }

    /// URLs, installed packages and variables count wherever they stand.
    fn mention_within(&mut self, text: &str) {
        let urls = pattern!(r#"(?i)https?://[^\s"'`;|,<>]+"#).find_iter(text);
        self.mentions.extend(
            urls.filter_map(|url| Address::of(url.as_str()))
                .map(Target::Url),
        );
        for spec in pattern!(r"\bnpm:[@\w][\w./@-]*").find_iter(text) {
            self.mention(spec.as_str());
        }
        let installed = text.split_whitespace().filter_map(Package::of_path);
        self.mentions.extend(installed.map(Target::Package));
        for found in pattern!(r#"(\w+)\s?=\s?["']?([^\s"';&]*)"#).captures_iter(text) {
            self.variable(&found[1], &found[2]);
        }
    }
}

fn launches(name: &str, arguments: &[String]) -> bool {
    !arguments.is_empty()
        && (Run::of(name, arguments).is_some() || shell::line_of(name, arguments).is_some())
}

/// Whether `word` is a whole command line. A path may hold spaces too, as in `C:\Program Files\nodejs\npx.cmd`.
fn is_a_line(word: &str) -> bool {
    let Some((first, rest)) = word.trim().split_once(char::is_whitespace) else {
        return false;
    };
    let is_one_path = is_a_path(first)
        && !pattern!(r"(^|\s)[-@/&|;]").is_match(rest)
        && rest.contains(['/', '\\']);
    !is_one_path
}

/// Whether the program fetches code in a way that we do not follow.
fn fetches_code(name: &str, arguments: &[String]) -> bool {
    let has = |list| arguments.iter().any(|word| is_among(list, word));
    match name {
        "curl" | "wget" | "iwr" | "irm" | "iex" | "eval" | "dnx" | "jbang" | "pkgx" | "nix"
        | "nix-shell" | "thv" | "docker-compose" => true,
        "docker" | "podman" | "nerdctl" | "finch" => true,
        "npm" | "pnpm" | "yarn" | "bun" | "pip" | "pip3" | "pipx" | "uv" | "cargo" | "gem" => {
            has("install i add create init exec x dlx tool")
        }
        "go" => arguments.iter().any(|word| word.contains('@')),
        "dotnet" => has("dnx tool"),
        "powershell" | "pwsh" => !arguments.iter().any(|word| word.ends_with(".ps1")),
        "cmd" => true,
        _ => false,
    }
}
