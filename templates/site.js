// Small comforts and the search page. Everything else works without this file.
const contents = document.querySelector(".contents details");
if (contents && matchMedia("(min-width: 66rem)").matches) contents.open = true;

// Opened from disk, a link to a folder would show a list of its files.
if (location.protocol === "file:") {
  for (const link of document.links) {
    if (link.protocol === "file:" && link.pathname.endsWith("/")) link.pathname += "index.html";
  }
}

const form = document.querySelector("form.search");
if (form) {
  const MOST_RESULTS = 30;
  const status = document.getElementById("search-status");
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const entry = ({ url, meta, excerpt }) => {
    const title = make("p", { className: "entry-title" });
    title.append(make("a", { href: url, textContent: meta.title }));
    const item = make("li");
    // Pagefind escapes an excerpt before it marks the matches.
    item.append(title, make("p", { innerHTML: excerpt }));
    if (meta.marks) item.append(make("p", { className: "aside", textContent: meta.marks }));
    return item;
  };

  const search = async () => {
    const query = form.q.value.trim();
    history.replaceState(null, "", query ? `?q=${encodeURIComponent(query)}` : location.pathname);
    try {
      const pagefind = await import(new URL(form.dataset.index, location.href));
      const { results } = query ? await pagefind.search(query) : { results: [] };
      const pages = await Promise.all(results.slice(0, MOST_RESULTS).map((result) => result.data()));
      if (query !== form.q.value.trim()) return;
      document.getElementById("search-results").replaceChildren(...pages.map(entry));
      status.textContent = query && `${results.length} ${results.length === 1 ? "page" : "pages"} found.`;
    } catch {
      status.textContent = "The search index could not be loaded. It needs the site to be on a web server.";
    }
  };

  form.addEventListener("input", search);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.q.value = new URLSearchParams(location.search).get("q") ?? "";
  form.q.focus();
  if (form.q.value) search();
}
