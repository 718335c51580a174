// Shows the results as one types. The index comes as scripts, so that the site also works from a folder.

const RESULTS_A_PAGE = 50;
const form = document.getElementById("search");
const statusLine = document.getElementById("status");
const note = document.getElementById("note");
const results = document.getElementById("results");
const moreButton = document.getElementById("more");
const fields = [form.elements.q, form.elements.mark, form.elements.auth, form.elements.capability];
const partCount = Number(form.dataset.parts);
// A server keeps its row, so that the row keeps the focus.
const rows = new Map();
let partsLoaded = 0;
let hasFailed = false;
let shownCount = history.state?.shownCount ?? RESULTS_A_PAGE;
// Where the reader left the page. It can be found again only once the whole index is there.
let placeToRestore = history.state?.place;

const say = (key, value) => form.dataset[`say_${key}`].replace("{n}", () => value);

// src/site/search.rs writes the lines. The path is given where it is not the name.
window.addServers = (lines) => {
  // The mark, the classes of authentication and the capabilities are positions in the filters.
  const [marks, auths, capabilities] = fields.slice(1).map((filter) => [...filter.options].slice(1));
  const packageIn = (word) => {
    const [registry, version, ...identifier] = word.split(":");
    return { registry, version, identifier: identifier.join(":") };
  };
  for (const line of lines) {
    const [place, name, title, description, publisher, endpoints, packages, repositories, mark, classes, abilities, key,
      findings, deprecated, path, stars, ownStars, vendor, vendorNames = "", vendorAliases = ""] = line.split("\t");
    addServer({
      name, title, description, publisher, key, findings, stars, vendor,
      place: Number(place),
      path: path || name,
      endpoints: wordsOf(endpoints),
      packages: wordsOf(packages).map(packageIn),
      repositories: wordsOf(repositories),
      mark: marks[mark],
      classes: [...classes].map((position) => auths[position]),
      capabilities: [...abilities].map((position) => capabilities[position]),
      isDeprecated: Boolean(deprecated),
      areStarsItsOwn: Boolean(ownStars),
      vendorNames: wordsOf(vendorNames),
      vendorAliases: wordsOf(vendorAliases),
    });
  }
  partsLoaded += 1;
};

// The parts are fetched together, and run in their order.
function loadParts() {
  for (let part = 0; part < partCount; part += 1) {
    const script = element("script", "", { src: `${form.dataset.index}servers-${part}.js`, async: false });
    // A host may answer with a page in place of the script, which then loads and adds nothing.
    script.onload = script.onerror = () => {
      hasFailed = partsLoaded <= part;
      show();
      if (part === partCount - 1) restorePlace();
    };
    document.body.append(script);
  }
}

function passesFilters(server) {
  const chosen = (filter, options) => filter.selectedIndex <= 0 || options.includes(filter.options[filter.selectedIndex]);
  return chosen(fields[1], [server.mark]) && chosen(fields[2], server.classes) && chosen(fields[3], server.capabilities);
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// Each part is isolated, so that a stranger's right-to-left text cannot move our words.
function paragraph(className, parts) {
  const nodes = parts.filter(Boolean).map((part) => (part instanceof Node ? part : element("bdi", part)));
  const made = element("p", "", { className });
  made.append(...nodes.flatMap((node) => [" · ", node]).slice(1));
  return nodes.length > 0 ? made : "";
}

function newRow(server) {
  const findings = wordsOf(server.findings).map((kind) => form.dataset[`finding_${kind}`]).join(", ");
  const capabilities = server.capabilities.map((option) => option.text).join(", ");
  const packages = server.packages.map(({ identifier }) => (isUrl(identifier) ? identifier.split("/").pop() : identifier));
  const isTitleNews = server.title !== server.description && server.title.toLowerCase() !== server.lastPart;
  const item = document.createElement("li");
  item.append(
    element("i", server.mark.text, { className: server.mark.value }),
    element("a", server.name, { href: `${form.dataset.servers}${server.path}/index.html` }),
    paragraph("flaws", [findings && say("finding", findings), server.isDeprecated && form.dataset.deprecated]),
    paragraph("details", [
      server.vendor && element("b", say("vendor", server.vendor), { className: "vendor" }),
      say(server.name.startsWith("io.github.") ? "account" : "domain", server.publisher),
      server.stars && say(server.areStarsItsOwn ? "stars" : "named_stars", Number(server.stars).toLocaleString("en")),
    ]),
    paragraph("description", [isTitleNews && server.title, server.description]),
    paragraph("details", [
      ...server.classes.map((option) => option.text),
      form.dataset[`key_${server.key}`],
      capabilities && say("tools_say", capabilities),
    ]),
    paragraph("address", [...server.hosts, ...new Set(packages)]),
  );
  return item;
}

function rowOf(server) {
  if (!rows.has(server)) rows.set(server, newRow(server));
  return rows.get(server);
}

// The row that has the focus is never moved or taken away, since either would lose the focus.
function showRows(wanted) {
  const focused = document.activeElement?.closest("#results li");
  if (!focused) return results.replaceChildren(...wanted);
  const at = wanted.includes(focused) ? wanted.indexOf(focused) : wanted.length;
  for (const row of [...results.children]) if (row !== focused) row.remove();
  focused.before(...wanted.slice(0, at));
  focused.after(...wanted.slice(at + 1));
}

function statusOf(count) {
  if (hasFailed) return say("failed");
  return partsLoaded < partCount ? say("loading") : say("found", count.toLocaleString("en"));
}

// That no server lists something is known only from the whole index.
function notesOn(found, passing, caveat) {
  const absence = found.length === 0 ? "nothing" : passing.length === 0 ? "filtered_out" : caveat;
  const keys = [partsLoaded === partCount && absence, form.elements.capability.value && "capability_unknown"];
  return keys.filter(Boolean).map((key) => say(key));
}

function show() {
  const { found, caveat } = findServers(form.elements.q.value);
  // What is merely like the query is shown only with the note that says so.
  const passing = caveat && partsLoaded < partCount ? [] : found.filter(passesFilters);
  statusLine.textContent = statusOf(passing.length);
  statusLine.className = hasFailed ? "notice" : "quiet";
  note.textContent = notesOn(found, passing, caveat).join(" ");
  note.hidden = !note.textContent;
  showRows(passing.slice(0, shownCount).map(rowOf));
  moreButton.hidden = passing.length <= shownCount;
}

// What is pasted may hold a key, and the page's address reaches the host's logs. So the address keeps only what the census
// lists itself, or what the page was opened with.
function shareable(text) {
  if (text === given.get("q")) return text;
  const { found, caveat, query } = findServers(text);
  if (!query || found.length === 0 || caveat) return "";
  if (query.registry) return `${query.registry} ${query.words[0]} ${/^\d[\d.]*$/.test(query.version) ? query.version : "latest"}`;
  return isUrl(query.value) ? `https://${withoutQuery(addressOf(query.value))}` : query.words.join(" ");
}

function keepState(place) {
  const query = form.elements.q.value;
  const values = fields.map((field) => [field.name, field === form.elements.q ? shareable(query) : field.value]);
  const state = new URLSearchParams(values.filter(([, value]) => value));
  const search = state.size ? `?${state}` : "";
  history.replaceState({ query, shownCount, place }, "", location.pathname + search);
  document.querySelector("header a[hreflang]").search = search;
}

function restorePlace() {
  if (!placeToRestore) return;
  results.children[placeToRestore.row]?.querySelector("a").focus({ preventScroll: true });
  scrollTo(0, placeToRestore.scrollY);
}

const given = new URLSearchParams(location.search);
for (const field of fields) {
  field.value = given.get(field.name) ?? "";
}
form.elements.q.value = history.state?.query ?? form.elements.q.value;
form.addEventListener("input", () => {
  shownCount = RESULTS_A_PAGE;
  placeToRestore = undefined;
  keepState();
  show();
});
form.addEventListener("submit", (event) => event.preventDefault());
moreButton.addEventListener("click", () => {
  const firstNew = shownCount;
  shownCount += RESULTS_A_PAGE;
  keepState();
  show();
  results.children[firstNew].querySelector("a").focus();
});
document.addEventListener("click", ({ target }) => {
  if (target.closest("a")) keepState({ scrollY, row: [...results.children].indexOf(target.closest("li")) });
});
keepState(placeToRestore);
show();
loadParts();
