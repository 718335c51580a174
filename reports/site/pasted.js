// Reads what a reader has typed or pasted, and spells packages and addresses in one way.
"use strict";

// The registry of the package that each program starts or installs.
const RUNNERS = new Map(Object.entries({ npx: "npm", bunx: "npm", pnpx: "npm", uvx: "pypi", pipx: "pypi", dnx: "nuget" }));
// These are ordinary words too, and begin a command only before one of the verbs.
const MANAGERS = new Map(Object.entries({
  npm: "npm", pnpm: "npm", yarn: "npm", bun: "npm", pip: "pypi", pip3: "pypi", uv: "pypi", docker: "oci", podman: "oci",
}));
const VERBS = new Set(["install", "i", "add", "exec", "dlx", "x", "run", "pull", "tool", "pip"]);
// What follows one of these is not the package.
const OPTIONS_WITH_A_VALUE = {
  npm: ["--registry", "--cache", "--prefix"],
  pypi: ["--with", "--python", "-p", "--index", "--index-url", "-i", "--extra-index-url", "--env-file", "--directory"],
  nuget: ["--source", "--version"],
  oci: [
    "-e", "--env", "--env-file", "-v", "--volume", "--mount", "--name", "--network", "--platform", "--pull", "-p", "--publish",
    "-u", "--user", "-w", "--workdir", "--entrypoint", "--add-host", "-l", "--label", "-m", "--memory", "--cap-add", "--cap-drop",
  ],
};
// They only connect a client to the endpoint that follows.
const BRIDGES = /^(mcp-remote|mcp-proxy|supergateway)(@|$)/;
const PACKAGE_PAGES = [
  ["npm", /^npmjs\.(?:com|org)\/package\/((?:@[^/]+\/)?[^/]+)/],
  ["pypi", /^pypi\.(?:python\.)?org\/(?:project|p|pypi|simple)\/([^/]+)/],
  ["nuget", /^nuget\.org\/packages\/([^/]+)/],
  ["oci", /^hub\.docker\.com\/(?:r|_|repository\/docker)\/([^/]+(?:\/[^/]+)?)/],
  ["", /^crates\.io\/crates\/([^/]+)/],
];

const wordsOf = (text) => text.split(/\s+/).filter(Boolean);
const isUrl = (text) => /^([a-z+]+:\/\/|git@)/.test(text);
const hostOf = (address) => address.split(/[/?]/)[0];
const withoutQuery = (address) => address.replace(/\/*\?.*/, "");
// PyPI takes `-`, `_` and `.` for one another. No other registry does.
const pypiSpelling = (name) => name.replace(/[-_.]+/g, "-");

// Without its scheme, its user, its fragment and its last slash.
function addressOf(url) {
  const address = url.replace(/^([a-z+]+:\/\/([^/@]*@)?)/, "").replace(/^git@([^:/]+):/, "$1/").replace(/#.*/, "");
  return address.replace(/^([^/]+):443(?=\/|$)/, "$1").replace(/\/+(?=\?|$)/, "");
}

// Without its version, its tag or its digest, and without Docker Hub's host, which may be left out.
function packageOf(identifier) {
  const name = identifier.replace(/(?<=[^/])@[^/]*$/, "").replace(/[=<>~!]=.*|[<>].*/, "").replace(/(?<=\/.*):[^/]*$/, "");
  return name.replace(/^((index\.|registry-1\.)?docker\.io\/)(library\/)?/, "");
}

// A repository's address, and the folders below it that the link goes on to.
function repositoryOf(address) {
  const path = withoutQuery(address).replace(/^www\./, "");
  const parts = path.match(/^(github\.com\/[^/]+\/[^/]+)(.*)/) ?? path.match(/^(.*?)(\/(?:-|tree|blob|src|releases|issues)(?:\/.*)?)?$/);
  return { repository: parts[1].replace(/(\.git)?(@[^/]*)?$/, ""), folders: (parts[2] ?? "").split("/").slice(3) };
}

// Quotes, and the punctuation of JSON, Markdown and a sentence, are no part of a value. Nor are a Python package's extras.
function tokensOf(query) {
  const bare = query.toLowerCase().replace(/(?<=\w)\[[\w,-]*\]/g, "").replace(/["'`“”‘’[\]]|,(?=\s|$)/g, " ");
  const tokens = wordsOf(bare).map((token) => token.replace(/^[<(]+|[>).;]+$/g, ""));
  return tokens.filter((token) => /[\p{L}\p{N}]/u.test(token));
}

// The package that a command starts, or null if the tokens hold no command.
function startedBy(tokens) {
  const programs = tokens.map((token) => token.replace(/^(\/|[a-z]:\\).*[/\\]/, "").replace(/\.(cmd|exe)$/, ""));
  const afterProgram = (at) => tokens.slice(at + 1).filter((token) => !/^args:?$/.test(token));
  const start = programs.findIndex((program, at) => RUNNERS.has(program) || (MANAGERS.has(program) && VERBS.has(afterProgram(at)[0])));
  if (start < 0) return null;
  const registry = RUNNERS.get(programs[start]) ?? MANAGERS.get(programs[start]);
  const rest = afterProgram(start).flatMap((token) => token.match(/^(--from|--package|--spec)=(.+)/)?.slice(1) ?? token);
  for (let at = 0; at < rest.length; at += 1) {
    const token = rest[at];
    if (OPTIONS_WITH_A_VALUE[registry].includes(token)) {
      at += 1;
    } else if (!token.startsWith("-") && !VERBS.has(token)) {
      const endpoint = BRIDGES.test(token) && rest.find(isUrl);
      return endpoint ? { value: endpoint } : { value: token, registry: isUrl(token) ? "" : registry };
    }
  }
  return null;
}

function packageAt(url) {
  const address = withoutQuery(addressOf(url)).replace(/^www\./, "").replaceAll("%40", "@").replaceAll("%2f", "/");
  const [registry, page] = PACKAGE_PAGES.find(([, pattern]) => pattern.test(address)) ?? [];
  return page ? { value: address.match(page)[1], registry } : null;
}

// A server's page prints a package as its registry, its identifier and its version. Either end may be missing.
function printedPackage(tokens, registries) {
  const hasRegistry = tokens.length > 1 && registries.has(tokens[0]);
  const [value, version, ...more] = tokens.slice(hasRegistry ? 1 : 0);
  // "oauth 2.1" and "npm audit" are words.
  const versionShape = hasRegistry ? /^(v?\d|latest$)/ : /^v?\d+\.\d+\.\d/;
  const isPackage = version ? versionShape.test(version) : hasRegistry && /[-_/:@]/.test(value);
  return isPackage && more.length === 0 ? { value, version, registry: hasRegistry ? tokens[0] : "" } : null;
}

// `value` is the one thing that the query names, if it names one. `registry` and `version` are empty unless it gives them.
// `isPasted` tells a whole command, package or URL from words, which may be half typed.
function readQuery(query, registries) {
  const tokens = tokensOf(query);
  const url = tokens.find(isUrl);
  const page = packageAt(url ?? tokens[0] ?? "");
  const pasted = startedBy(tokens) ?? printedPackage(tokens, registries) ?? page ?? (url && { value: url });
  const value = pasted?.value ?? (tokens.length === 1 ? tokens[0] : "");
  const words = value ? [packageOf(withoutQuery(addressOf(value)))] : tokens;
  const version = pasted?.version ?? value.match(/(?:@|==)(\d[^/]*)$/)?.[1] ?? "";
  return { value, version, registry: pasted?.registry ?? "", isPasted: Boolean(pasted), words };
}

// A query for each token that is spelled like a package or a URL, without a `name=` before it.
function valuesIn(text) {
  const tokens = tokensOf(text).map((token) => token.replace(/^[\w-]+=(?!=)|:$/g, ""));
  return tokens.filter((token) => /[-/@]/.test(token)).map((token) => ({ ...readQuery(token, new Set()), isPasted: true }));
}
