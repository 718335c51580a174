//! The programs that fetch a package and start it, and how each reads its options.

use super::target::Package;
use crate::model::release::Ecosystem;

/// The options of one runner. Each list is a string of options with spaces between them.
pub struct Runner {
    /// `None` for container images.
    pub ecosystem: Option<Ecosystem>,
    pub package: fn(&str) -> Option<Package>,
    /// Options that name the package. The first operand is then a command within that package.
    naming: &'static str,
    /// Options that install a further package.
    adding: &'static str,
    /// Options that name the registry.
    registries: &'static str,
    /// Options that bring in code that we cannot see.
    hiding: &'static str,
    switches: &'static str,
    /// Options that take a value, and do not change what is started.
    valued: &'static str,
}

const NPM: Runner = Runner {
    ecosystem: Some(Ecosystem::Npm),
    package: Package::of_npm,
    naming: "-p --package",
    adding: "",
    registries: "--registry --reg",
    hiding: "--userconfig --globalconfig --shell-mode --tag --before",
    switches: "-y --yes --no -q --quiet -s --silent --bun -b --verbose --offline --prefer-online --prefer-offline \
        --ignore-scripts --ignore-existing --legacy-peer-deps --force -f",
    valued: "-c --call --loglevel --cache --prefix --node-options -w --workspace --allow-build --reporter -C --dir --cwd",
};

const PYTHON: Runner = Runner {
    ecosystem: Some(Ecosystem::Pypi),
    package: Package::of_pypi,
    naming: "--from --spec",
    adding: "--with -w --with-editable",
    registries: "--index-url -i --default-index --index",
    hiding: "--extra-index-url --find-links -f --pip-args --with-requirements --config-file --overrides",
    switches: "-q -qq --quiet -v -vv --verbose -n -U --upgrade --refresh --reinstall --isolated --offline --native-tls \
        --system-certs --managed-python --compile-bytecode --system-site-packages --frozen --locked --active \
        --all-extras --script -m --module --path",
    valued: "-p --python --directory --project --env-file --cache-dir --prerelease --refresh-package --color \
        --reinstall-package --upgrade-package -P --python-preference --link-mode --resolution --exclude-newer \
        --extra --group --package -c --constraints --index-strategy --allow-insecure-host",
};

const DOCKER: Runner = Runner {
    ecosystem: None,
    package: Package::of_image,
    naming: "",
    adding: "",
    registries: "",
    hiding: "",
    switches: "-i -t -d -it -ti -id -di -itd -dit -P -q --rm --init --interactive --tty --detach --privileged --read-only \
        --quiet --publish-all --sig-proxy --oom-kill-disable --use-api-socket --replace",
    valued: "-e --env --env-file -v --volume --volumes-from --mount --tmpfs -p --publish --expose --name --network --net \
        -w --workdir -u --user --userns --group-add --platform --pull --add-host --dns -h --hostname -l --label -m \
        --memory --cpus --gpus --device --shm-size --cap-add --cap-drop --security-opt --ulimit --pids-limit --ipc \
        --pid --restart --log-driver --log-opt --log-level --runtime -a --attach --stop-timeout --context -H --host \
        --entrypoint",
};

/// What a runner's first argument is.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// The package. What follows is for the package.
    Package,
    /// The package. The runner goes on reading options after it, up to a `--`.
    PackageAmongOptions,
    /// A command of the user's own project.
    Command,
}

/// A program, the words that choose its subcommand, and how the rest is read.
const LAUNCHERS: [(&str, &[&str], &Runner, Operand); 10] = [
    ("npx bunx pnpx pnx", &[], &NPM, Operand::Package),
    ("pnpm yarn", &["dlx"], &NPM, Operand::Package),
    ("bun", &["x"], &NPM, Operand::Package),
    ("npm", &["exec x"], &NPM, Operand::PackageAmongOptions),
    ("uvx", &[], &PYTHON, Operand::Package),
    ("uv", &["tool", "run uvx"], &PYTHON, Operand::Package),
    ("uv", &["run"], &PYTHON, Operand::Command),
    ("pipx", &["run"], &PYTHON, Operand::Package),
    (
        "docker podman nerdctl finch",
        &["run"],
        &DOCKER,
        Operand::Package,
    ),
    (
        "docker podman nerdctl finch",
        &["container", "run"],
        &DOCKER,
        Operand::Package,
    ),
];

pub fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// One use of a runner.
pub struct Run<'r> {
    pub runner: &'static Runner,
    /// The packages, as they are written.
    pub specs: Vec<&'r str>,
    pub registries: Vec<&'r str>,
    /// The command that is run within the packages, if one is named.
    pub program: Option<&'r str>,
    pub arguments: &'r [String],
    pub is_in_a_project: bool,
    /// Whether an option may change what is started in a way that we cannot follow.
    pub is_in_doubt: bool,
    has_named: bool,
}

impl<'r> Run<'r> {
    /// `None` unless `program` with these arguments is a runner.
    pub fn of(program: &str, arguments: &'r [String]) -> Option<Self> {
        let mut launchers = LAUNCHERS.iter().filter(|it| is_among(it.0, program));
        launchers.find_map(|&(_, subcommand, runner, operand)| {
            let mut run = Self {
                runner,
                specs: Vec::new(),
                registries: Vec::new(),
                program: None,
                arguments,
                is_in_a_project: operand == Operand::Command,
                is_in_doubt: false,
                has_named: false,
            };
            for spellings in subcommand {
                run.next_operand()
                    .filter(|word| is_among(spellings, word))?;
            }
            let first = run.next_operand();
            if operand == Operand::PackageAmongOptions {
                run.read_later_options(arguments);
            }
            if run.has_named || run.is_in_a_project {
                run.program = run.program.or(first);
            } else {
                run.specs.extend(first);
            }
            run.is_in_doubt |= first.is_none() && !(run.has_named && run.program.is_some());
            Some(run)
        })
    }

    fn next_word(&mut self) -> Option<&'r str> {
        let (word, rest) = self.arguments.split_first()?;
        self.arguments = rest;
        Some(word)
    }

    fn next_operand(&mut self) -> Option<&'r str> {
        loop {
            match self.next_word()? {
                "--" => return self.next_word(),
                option if option.starts_with('-') => self.read_option(option),
                operand => return Some(operand),
            }
        }
    }

    fn read_later_options(&mut self, all: &[String]) {
        let rest = self.arguments;
        let has_ended = all[..all.len() - rest.len()]
            .iter()
            .any(|word| word == "--");
        while let Some(word) = self.next_word().filter(|word| !has_ended && *word != "--") {
            if word.starts_with('-') {
                self.read_option(word);
            }
        }
        self.arguments = rest;
    }

    fn read_option(&mut self, word: &'r str) {
        let runner = self.runner;
        if word.starts_with("--no-") || is_among(runner.switches, word) {
            return;
        }
        let takes_a_value = |option: &str| {
            let lists = [
                runner.naming,
                runner.adding,
                runner.registries,
                runner.hiding,
                runner.valued,
            ];
            lists.iter().any(|list| is_among(list, option)) || option.ends_with(":registry")
        };
        // A short option may have its value attached, as in `-p8080:80`.
        let attached = word
            .split_at_checked(2)
            .filter(|(option, value)| takes_a_value(option) && !value.is_empty());
        let (option, value) = match attached.or(word.split_once('=')) {
            Some((option, value)) => (option, value.trim_start_matches('=')),
            None if takes_a_value(word) => (word, self.next_word().unwrap_or_default()),
            // This option is unknown, so the next word may be either its value or the package.
            None => {
                self.is_in_doubt = true;
                return;
            }
        };
        if is_among(runner.naming, option) || is_among(runner.adding, option) {
            self.has_named |= is_among(runner.naming, option);
            self.specs.push(value);
        } else if is_among(runner.registries, option) || option.ends_with(":registry") {
            self.registries.push(value);
        } else if option == "--entrypoint"
            || (runner.ecosystem == Some(Ecosystem::Npm) && is_among("-c --call", option))
        {
            self.program = Some(value);
        } else if is_among(runner.hiding, option) {
            self.is_in_doubt = true;
        }
    }
}
