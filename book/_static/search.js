// Additions to Sphinx's search: Arabic spellings, summaries that cannot fail, and matches that are visible.

// The same replacements as the package's cleaning, and the two spellings of a final yeh.
const normalizeArabic = (text) =>
  text.replace(/[\u0640\u064b-\u0652]/g, "").replace(/[آأإ]/g, "ا").replace(/ة/g, "ه").replace(/ى/g, "ي");

// Merges the index's entries for all spellings of a word, and returns the spellings of each.
function mergeSpellings(terms) {
  const spellings = {};
  for (const term of Object.keys(terms)) {
    const key = normalizeArabic(term);
    if (key === term) continue;
    (spellings[key] ??= []).push(term);
    terms[key] = [...new Set([terms[key] ?? [], terms[term]].flat())];
  }
  return spellings;
}

function extendSearch() {
  const { query, makeSearchSummary } = Search;
  Search.query = (text) => {
    const spellings = mergeSpellings(Search._index.terms);
    const words = normalizeArabic(text);
    query(words);
    const variants = words.split(/\s+/).flatMap((word) => (Object.hasOwn(spellings, word) ? spellings[word] : []));
    localStorage.setItem("sphinx_highlight_terms", [localStorage.getItem("sphinx_highlight_terms"), ...variants].join(" "));
  };
  // Sphinx gives no summary for an empty anchor, and then fails to append it. From disk, it may not fetch a page at all.
  Search.makeSearchSummary = (...values) => makeSearchSummary(...values) ?? document.createElement("p");
  if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
}

// Sphinx highlights only on a page that lacks its search script, and the theme loads that everywhere.
function showMatches() {
  SphinxHighlight.highlightSearchWords();
  setTimeout(revealFirstMatch, 50); // Sphinx highlights after a timeout of 10 ms
}

function revealFirstMatch() {
  const matches = [...document.querySelectorAll("article .highlighted")];
  if (!matches.length || matches.some((match) => match.checkVisibility())) return;
  // A figure's description and a chapter's code are hidden by default.
  matches[0].closest("[hidden]")?.removeAttribute("hidden");
  matches[0].closest("details")?.setAttribute("open", "");
  matches[0].scrollIntoView({ block: "center" });
}

const isSearchPage = location.pathname.endsWith("/search.html");
// This event comes before the one on which Sphinx runs the query.
if (isSearchPage) document.addEventListener("readystatechange", extendSearch, { once: true });
else document.addEventListener("DOMContentLoaded", showMatches);
