// Small comforts, the filter and the search page. Everything else works without this file.
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const contents = document.querySelector(".contents details");
if (contents && matchMedia("(min-width: 66rem)").matches) contents.open = true;

// Opened from disk, a link to a folder would show a list of its files.
if (location.protocol === "file:") {
  for (const link of document.links) {
    if (link.protocol === "file:" && link.pathname.endsWith("/")) link.pathname += "index.html";
  }
}

// A site that was built with no address learns it here.
const example = document.querySelector("#python + pre code");
if (example && location.protocol !== "file:") {
  const own = `"${new URL("..", location.href)}"`;
  example.textContent = example.textContent.replace(/"http:\/\/127\.0\.0\.1:\d+\/" +#.*/, () => own);
}

// The stylesheet opens folds in print, but only in newer browsers.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll(".fold:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});

for (const box of document.querySelectorAll(".scroll")) {
  const hint = make("p", { className: "scroll-hint", hidden: true });
  box.before(hint);
  new ResizeObserver(() => {
    const ways = [
      box.scrollWidth > box.clientWidth + 1 && "sideways for more columns →",
      box.scrollHeight > box.clientHeight + 1 && "down for more rows ↓",
    ].filter(Boolean);
    Object.assign(hint, { textContent: `Scroll the table ${ways.join(" and ")}`, hidden: !ways.length });
  }).observe(box);
}

const filter = document.querySelector("form.filter");
if (filter) {
  const entries = [...document.querySelectorAll(".entries > li")];
  const apply = () => {
    const chosen = [...new FormData(filter)].filter(([, value]) => value.trim());
    const passes = (entry, [name, value]) =>
      name === "words"
        ? folded(value).split(/\s+/).every((word) => folded(`${entry.textContent} ${entry.dataset.words}`).includes(word))
        : entry.dataset[name].split(" ").includes(value);
    for (const entry of entries) entry.hidden = !chosen.every((each) => passes(entry, each));
    const shown = entries.filter((entry) => !entry.hidden).length;
    filter.querySelector("[role=status]").textContent = chosen.length ? `${shown} of ${counted(entries.length, "result")}.` : "";
    history.replaceState(null, "", (chosen.length ? `?${new URLSearchParams(chosen)}` : location.pathname) + location.hash);
  };
  for (const [name, value] of new URLSearchParams(location.search)) {
    const field = filter.elements.namedItem(name);
    if (field) field.value = value;
  }
  filter.addEventListener("input", apply);
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.hidden = false;
  apply();
}

const form = document.querySelector("form.search");
if (form) {
  const AT_A_TIME = 30;
  const [status, list] = ["status", "results"].map((name) => document.getElementById(`search-${name}`));
  const more = make("button", { id: "search-more", type: "button", textContent: "Show more", hidden: true });
  list.after(more);
  const index = new URL(form.dataset.index, location.href);
  const bare = (word) => folded(word).replace(/[^\p{L}\p{N}]/gu, "");
  let library, latest, failures = 0;

  // Pagefind finds nothing, with no error, when a part of its index does not arrive. So its requests are watched.
  const plainFetch = fetch;
  window.fetch = async (address, options) => {
    const answer = plainFetch(address, options);
    if (String(address).includes("/pagefind/") && !(await answer.catch(() => null))?.ok) failures += 1;
    return answer;
  };
  const load = async () => {
    // A browser remembers a failed import, so a new try needs a new address.
    const pagefind = await import(failures ? `${index}?${failures}` : index);
    await pagefind.options({ noWorker: true });
    return pagefind;
  };

  // For a word that it lacks, Pagefind drops letters until something matches: "P300" finds "P3".
  // It does so for all of a word's hits or for none, so a few of them tell whether the word is on the site.
  const isOnSite = async (pagefind, word) => {
    const stem = bare(word).replace(/(?<=\p{L}{3})(ations?|ions?|ing|ies|ers?|ed|es|ly|[sey])$/u, "");
    const { results } = await pagefind.search(word);
    const pages = await Promise.all(results.slice(0, 3).map((result) => result.data()));
    const words = pages.flatMap(({ content }) => content.split(/\s+/));
    return words.some((each) => bare(each).startsWith(stem) || (bare(each).includes(stem) && stem.length > 2));
  };

  const find = async (query) => {
    const before = failures;
    const pagefind = await (library ??= load());
    const words = query.split(/\s+/).filter(bare);
    const present = await Promise.all(words.map((word) => isOnSite(pagefind, word)));
    const [known, unknown] = [true, false].map((side) => words.filter((_, at) => present[at] === side));
    const { results } = known.length ? await pagefind.search(known.join(" ")) : { results: [] };
    if (failures > before) throw new Error("A part of the index is missing.");
    return { results, known, unknown };
  };

  const summary = ({ results, known, unknown }) => {
    const quoted = (words) => `“${words.join(" ")}”`;
    const lacking = unknown.length ? `No page has ${unknown.map((word) => quoted([word])).join(" or ")}. ` : "";
    if (!results.length) {
      const apart = known.length > 1 ? "No page has all of the other words. " : "";
      return `${lacking ? lacking + apart : "No page has all of these words. "}Try fewer or other words, or the list of results.`;
    }
    const found = `${counted(results.length, "page")} found${lacking && ` for ${quoted(known)}`}.`;
    return lacking + found + (list.children.length < results.length ? ` Showing the first ${list.children.length}.` : "");
  };

  const entry = ({ url, meta, excerpt }) => {
    const title = make("p", { className: "entry-title" });
    title.append(make("a", { href: url, textContent: meta.title }));
    const lines = JSON.parse(meta.details ?? "[]").map((textContent) => make("p", { textContent }));
    const item = make("li");
    // Pagefind escapes an excerpt before it marks the matches.
    item.append(title, ...lines, make("p", { className: "excerpt", innerHTML: excerpt }));
    if (meta.marks) item.append(make("p", { className: "aside", textContent: meta.marks }));
    return item;
  };

  const show = async (finding, count) => {
    latest = finding;
    try {
      const found = await finding;
      const pages = await Promise.all(found.results.slice(0, count).map((result) => result.data()));
      if (finding !== latest) return;
      const stale = ({ meta }) => Number(meta.marks?.startsWith("Superseded") ?? false);
      list.replaceChildren(...pages.sort((one, other) => stale(one) - stale(other)).map(entry));
      more.hidden = pages.length === found.results.length;
      status.textContent = form.q.value.trim() && summary(found);
    } catch {
      if (finding !== latest) return;
      failures += 1;
      library = null;
      list.replaceChildren();
      more.hidden = true;
      status.textContent =
        location.protocol === "file:"
          ? "Search needs the site to be on a web server."
          : "The search index could not be loaded. Check your connection, and try again.";
    }
  };

  const search = () => {
    const query = form.q.value.trim();
    history.replaceState(null, "", query ? `?q=${encodeURIComponent(query)}` : location.pathname);
    show(query ? find(query) : Promise.resolve({ results: [] }), AT_A_TIME);
  };

  form.addEventListener("input", search);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  more.addEventListener("click", () => show(latest, list.children.length + AT_A_TIME));
  form.q.value = new URLSearchParams(location.search).get("q") ?? "";
  form.q.focus();
  if (form.q.value) search();
}
