// Finds the servers that match a query, and puts the best first.

// Nearly every server has one of these, so they tell none apart.
const COMMON_PREFIXES = /^(io\.github\.|(www\.)?github\.com\/|ghcr\.io\/)/;
// Servers come in the order of soundness and stars. `place` is a server's place in that order, which equals share.
const servers = [];
const registries = new Set();
// For each name, package, endpoint and repository, the servers that list it, with the registry and the version of a package.
const listers = new Map();

const plain = (text) => text.replace(COMMON_PREFIXES, "");

function addServer(server) {
  const add = (key, registry, version) => {
    if (!listers.has(key)) listers.set(key, []);
    listers.get(key).push({ server, registry, version });
  };
  const name = server.name.toLowerCase();
  const endpoints = server.endpoints.map((endpoint) => addressOf(endpoint.toLowerCase()));
  const names = [plain(name), server.title.toLowerCase(), server.publisher.toLowerCase(), ...server.vendorNames];
  add(`name ${name}`);
  for (const endpoint of endpoints) {
    add(`address ${endpoint}`);
    if (endpoint.includes("?")) add(`path ${withoutQuery(endpoint)}`);
  }
  for (const repository of server.repositories) add(`repository ${repository}`);
  for (const listed of server.packages) {
    const [registry, version, identifier] = [listed.registry, listed.version, listed.identifier].map((part) => part.toLowerCase());
    registries.add(registry);
    if (isUrl(identifier)) {
      add(`address ${addressOf(identifier)}`, registry, version);
      continue;
    }
    const bare = packageOf(identifier);
    add(`package ${bare}`, registry, version);
    if (bare !== identifier) add(`address ${identifier}`, registry, version);
    if (registry === "pypi") add(`pypi ${pypiSpelling(bare)}`, registry, version);
    names.push(plain(bare));
  }
  server.lastPart = name.slice(name.indexOf("/") + 1);
  server.hosts = [...new Set(endpoints.map(hostOf))];
  server.names = names.join("\n");
  server.addresses = [...endpoints, ...server.repositories.map(plain)].join("\n");
  server.prose = server.description.toLowerCase();
  servers.push(server);
}

// The keys of `listers` that a query may mean, the closest first.
function keysOf({ value, registry }) {
  const address = addressOf(value);
  const path = withoutQuery(address);
  const keys = [`name ${value}`];
  // Anyone can list the endpoint https://github/, so a plain word is no address.
  if (/[./:]/.test(value)) keys.push(`address ${address}`, `address ${path}`, `path ${path}`);
  if (!isUrl(value) || registry === "oci") {
    const name = packageOf(registry === "oci" ? address.replace(/^([^/:]+):[^/]*$/, "$1") : address);
    keys.push(`package ${name}`, `pypi ${pypiSpelling(name)}`, `name io.github.${value}`, `repository github.com/${value}`);
  }
  return [...keys, `repository ${repositoryOf(address).repository}`];
}

// Whether `word` stands in `text` with no letter or digit beside it.
function wholeWord(word) {
  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, "u");
}

// Each server that lists the very thing, with its rank. A rank is a list of numbers, and the lowest is best.
function exactMatches(query) {
  const ranks = new Map();
  const { repository, folders } = repositoryOf(addressOf(query.value));
  const folderWords = folders.filter(Boolean).map(wholeWord);
  const partsOfFolders = [...new Set(folders.join(" ").match(/[\p{L}\p{N}]+/gu))].map(wholeWord);
  keysOf(query).forEach((key, closeness) => {
    for (const { server, registry, version } of listers.get(key) ?? []) {
      // A package of the same name in another registry may be anyone's.
      if (ranks.has(server) || (query.registry && registry !== query.registry)) continue;
      // The servers of one repository differ in their folders, which their names mostly repeat.
      const folder = Math.max(folders.lastIndexOf(server.lastPart) + 0.5, folderWords.findLastIndex((word) => word.test(server.names)));
      const isOwner = repository.startsWith(`github.com/${server.publisher.toLowerCase()}/`);
      const parts = partsOfFolders.filter((part) => part.test(server.lastPart)).length;
      ranks.set(server, [0, closeness, -folder, -parts, server.vendor || isOwner ? 0 : 1, query.version && version !== query.version ? 1 : 0]);
    }
  });
  return ranks;
}

// Adds each other server that has all the words.
function addWordMatches(ranks, words) {
  const patterns = words.map(wholeWord);
  for (const server of servers) {
    const isNamed = (word) => server.names.includes(word) || server.addresses.includes(word);
    if (ranks.has(server) || !words.every((word) => isNamed(word) || server.prose.includes(word))) continue;
    const areWholeIn = (...texts) => patterns.every((pattern) => texts.some((text) => pattern.test(text)));
    const tests = [
      () => words.some((word) => server.vendorNames.includes(word) || server.vendorAliases.includes(word)),
      () => areWholeIn(server.names),
      () => areWholeIn(server.names, server.addresses),
      () => words.every(isNamed),
      () => areWholeIn(server.names, server.addresses, server.prose),
      () => true,
    ];
    ranks.set(server, [1, tests.findIndex((test) => test()), 0, 0, 0, 0]);
  }
}

function bestFirst(ranks, words) {
  const phrase = words.join("-");
  for (const [server, rank] of ranks) rank.push(server.place, server.lastPart === phrase ? 0 : 1);
  const compare = ([, one], [, other]) => {
    const at = one.findIndex((number, index) => number !== other[index]);
    return at < 0 ? 0 : one[at] - other[at];
  };
  return [...ranks].sort(compare).map(([server]) => server);
}

// `caveat` is a key of `[search]` in site.toml, where what was found is not what was asked for.
function matchesOf(query) {
  const words = query.words.map(plain).filter(Boolean);
  const ranks = query.value ? exactMatches(query) : new Map();
  const isExact = ranks.size > 0;
  if (query.isPasted && isExact) return { found: bestFirst(ranks, words) };
  const host = hostOf(addressOf(query.value));
  const onTheHost = () => ({ found: servers.filter((server) => server.hosts.includes(host)), caveat: "host_only" });
  if (isUrl(query.value) && onTheHost().found.length > 0) return onTheHost();
  if (words.length > 0) addWordMatches(ranks, words);
  if (ranks.size === 0 && host) return onTheHost();
  return { found: bestFirst(ranks, words), caveat: query.isPasted ? "similar_only" : "" };
}

// `query` is what the text was taken for. Where the whole finds nothing, as one line of a config, its values are tried.
function findServers(text) {
  if (!text.trim()) return { found: servers };
  const query = readQuery(text, registries);
  const whole = { ...matchesOf(query), query };
  if (whole.found.length > 0 || query.isPasted) return whole;
  const listed = valuesIn(text).find((value) => exactMatches(value).size > 0);
  return listed ? { ...matchesOf(listed), query: listed } : whole;
}
