// Searches the index as one types. The index comes as scripts, so that the site also works from a folder.
"use strict";

const RESULTS_A_PAGE = 50;
// Nearly every server has one of these, so they tell none apart.
const COMMON_PREFIXES = /^(io\.github\.|github\.com\/|ghcr\.io\/|docker\.io\/)/;
const form = document.getElementById("search");
const statusLine = document.getElementById("status");
const results = document.getElementById("results");
const moreButton = document.getElementById("more");
const fields = [form.elements.q, form.elements.mark, form.elements.auth];
const partCount = Number(form.dataset.parts);
const servers = [];
let partsLoaded = 0;
let hasFailed = false;
let shownCount = RESULTS_A_PAGE;

const wordsOf = (text) => text.split(/\s+/).filter(Boolean);
const plain = (text) => text.toLowerCase().replace(COMMON_PREFIXES, "");

// The mark and the classes of authentication are positions in the filters. The path is given where it is not the name.
window.addServers = (lines) => {
  for (const line of lines) {
    const [name, title, endpoints, packages, repositories, mark, classes, path] = line.split("\t");
    const namespace = name.split("/")[0];
    const publisher = namespace.startsWith("io.github.") ? "" : namespace.split(".").reverse().join(".");
    const hosts = [...new Set(wordsOf(endpoints).map((endpoint) => endpoint.split("/")[0]))];
    const keys = [name, title, ...[endpoints, packages, repositories].flatMap(wordsOf)].map(plain);
    servers.push({
      name,
      title,
      keys,
      hosts,
      packages: wordsOf(packages),
      mark: form.elements.mark.options[Number(mark) + 1],
      classes: [...classes].map((position) => form.elements.auth.options[Number(position) + 1]),
      path: path || name,
      text: [...keys, publisher.toLowerCase()].join("\n"),
    });
  }
  partsLoaded += 1;
};

function loadNextPart() {
  const part = partsLoaded;
  if (part < partCount) {
    const script = document.createElement("script");
    script.src = `${form.dataset.index}servers-${part}.js`;
    // A host may answer with a page in place of the script, which then loads and adds nothing.
    script.onload = script.onerror = () => {
      hasFailed = partsLoaded === part;
      show();
      if (!hasFailed) loadNextPart();
    };
    document.body.append(script);
  }
}

// A pasted URL or package, spelled as the index has it.
function keyOf(word) {
  const address = word.toLowerCase().replace(/^([a-z+]+:\/\/|git@)(www\.(?=github))?/, "").replace(/^github\.com:/, "github.com/");
  const bare = address.replace(/[?#].*/, "").replace(/\/+$/, "").replace(/\.git$/, "");
  const repository = bare.match(/^(www\.)?(github\.com\/[^/]+\/[^/]+)/);
  const withoutVersion = bare.replace(/(?<=.)(@|==)(v?\d[\w.+-]*|latest)$/, "");
  return plain(repository ? repository[2] : withoutVersion);
}

// 0 is best.
function rankOf(server, key) {
  const isLastPart = server.keys[0].endsWith(`/${key}`);
  const tests = [server.keys[0] === key, server.keys.includes(key), server.hosts.includes(key) || isLastPart, true];
  return tests.indexOf(true);
}

function matches() {
  const [query, mark, auth] = fields.map((field) => field.value.trim());
  const filtered = servers.filter((server) =>
    (!mark || server.mark.value === mark) && (!auth || server.classes.some((option) => option.value === auth)));
  const having = (words) => filtered.filter((server) => words.every((word) => server.text.includes(word)));
  const words = wordsOf(query).map(keyOf);
  let found = having(words);
  // An endpoint that nobody lists may be another path on a listed host.
  if (found.length === 0 && words.length === 1) {
    found = filtered.filter((server) => server.hosts.includes(words[0].split("/")[0]));
  }
  const ranked = found.map((server) => ({ server, rank: rankOf(server, words.join(" ")) }));
  return ranked.sort((one, other) => one.rank - other.rank).map(({ server }) => server);
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function row(server) {
  const details = [server.title, ...server.hosts, ...server.packages, ...server.classes.map((option) => option.text)];
  const item = document.createElement("li");
  item.append(
    element("i", server.mark.text, { className: server.mark.value }),
    element("a", server.name, { href: `${form.dataset.servers}${server.path}/index.html` }),
    element("p", details.filter(Boolean).join(" · ")),
  );
  return item;
}

function statusOf(count) {
  const counted = form.dataset.found.replace("{n}", count.toLocaleString("en"));
  if (hasFailed) return form.dataset.failed;
  return partsLoaded < partCount ? form.dataset.loading : counted;
}

function show() {
  const found = matches();
  statusLine.textContent = statusOf(found.length);
  statusLine.className = hasFailed ? "notice" : "quiet";
  results.replaceChildren(...found.slice(0, shownCount).map(row));
  moreButton.hidden = found.length <= shownCount;
}

function keepInUrl() {
  const state = new URLSearchParams(fields.filter((field) => field.value).map((field) => [field.name, field.value]));
  const search = state.size ? `?${state}` : "";
  history.replaceState(null, "", location.pathname + search);
  document.querySelector("header a[hreflang]").search = search;
}

const given = new URLSearchParams(location.search);
for (const field of fields) {
  field.value = given.get(field.name) ?? "";
}
form.addEventListener("input", () => {
  shownCount = RESULTS_A_PAGE;
  keepInUrl();
  show();
});
form.addEventListener("submit", (event) => event.preventDefault());
moreButton.addEventListener("click", () => {
  const firstNew = shownCount;
  shownCount += RESULTS_A_PAGE;
  show();
  results.children[firstNew].querySelector("a").focus();
});
keepInUrl();
show();
loadNextPart();
