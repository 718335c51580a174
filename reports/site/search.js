// Searches the index as one types. The index comes as scripts, so that the site also works from a folder.
"use strict";

const MOST_SHOWN = 50;
const form = document.getElementById("search");
const statusLine = document.getElementById("status");
const results = document.getElementById("results");
const fields = [form.elements.q, form.elements.mark, form.elements.auth];
const servers = [];
let partsLoaded = 0;

// Each line is a name, its hosts, its mark and authentication as positions in the filters, and its path if that differs.
window.addServers = (lines) => {
  for (const line of lines) {
    const [name, hosts, [mark, auth], path] = line.split("\t");
    const publisher = name.split("/")[0].split(".").reverse().join(".");
    servers.push({
      name,
      hosts,
      mark: form.elements.mark.options[Number(mark) + 1],
      auth: form.elements.auth.options[Number(auth) + 1],
      path: path ?? name,
      text: `${name} ${hosts} ${publisher}`.toLowerCase(),
    });
  }
  partsLoaded += 1;
  show();
  loadNextPart();
};

function loadNextPart() {
  if (partsLoaded < Number(form.dataset.parts)) {
    const script = document.createElement("script");
    script.src = `${form.dataset.index}servers-${partsLoaded}.js`;
    script.onerror = () => { statusLine.textContent = form.dataset.failed; };
    document.body.append(script);
  }
}

function matches() {
  const [query, mark, auth] = fields.map((field) => field.value.trim().toLowerCase());
  // A pasted URL stands for its host.
  const words = query.split(/\s+/).map((word) => word.replace(/^https?:\/\/([^/:]+).*/, "$1"));
  const found = servers.filter((server) =>
    (!mark || server.mark.value === mark) && (!auth || server.auth.value === auth)
    && words.every((word) => server.text.includes(word)));
  const isExact = (server) => server.text.startsWith(`${query} `) || server.text.includes(`/${query} `);
  return [...found.filter(isExact), ...found.filter((server) => !isExact(server))];
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function row(server) {
  const item = document.createElement("li");
  item.append(
    element("i", server.mark.text, { className: server.mark.value }),
    element("a", server.name, { href: `${form.dataset.servers}${server.path}/index.html` }),
    element("p", [server.hosts, server.auth.text].filter(Boolean).join(" · ")),
  );
  return item;
}

function show() {
  const found = matches();
  const sentence = found.length > MOST_SHOWN ? form.dataset.shown : form.dataset.found;
  const isLoading = partsLoaded < Number(form.dataset.parts);
  statusLine.textContent = sentence.replace("{n}", found.length.toLocaleString("en")) + (isLoading ? " …" : "");
  results.replaceChildren(...found.slice(0, MOST_SHOWN).map(row));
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
form.addEventListener("input", () => { keepInUrl(); show(); });
form.addEventListener("submit", (event) => event.preventDefault());
keepInUrl();
loadNextPart();
