/** @import { Check } from "./types.js" */
import { make, part, redraw, setText, typed } from "./dom.js";
import { errorsOf, linkTo, LOOKS, marks, nextRun, strip, tally, uptime, verdict, wordsOf } from "./parts.js";

// Only so many rows are drawn at first, which keeps the page quick however many checks there are.
const PAGE = 100;
const ORDER = Object.keys(LOOKS);

const search = typed("search", HTMLInputElement);
const namespace = typed("namespace", HTMLSelectElement);
const list = part("checks");
let chosenNamespace = "";
let limit = PAGE;
/** @type {Check[]} */
let checks = [];
/** @type {Map<string, HTMLAnchorElement>} */
let rows = new Map();

/** @param {Check} check */
function cells(check) {
  const sign = make("span", "sign", LOOKS[check.checkState].sign);
  sign.role = "img";
  sign.ariaLabel = check.checkState;
  const name = [make("b", "", check.name), make("span", "quiet", check.namespace)];
  const drawn = [
    make("span", "identity", sign, ...name, ...marks(check)),
    strip(check.runs),
    make("span", "figure", uptime(check)),
    make("span", "figure quiet", nextRun(check)),
  ];
  if (check.state !== "failing" && check.checkState !== "unconfirmed") return drawn;
  return [...drawn, make("span", "why", make("b", "", ...verdict(check)), errorsOf(check).join(" · ").slice(0, 500))];
}

/**
 * A row keeps its element, and so its focus, from one refresh to the next.
 * @param {Check} check
 */
function rowFor(check) {
  const link = linkTo(check);
  const row = rows.get(link) ?? make("li", "").appendChild(make("a", ""));
  row.href = link;
  row.className = `row ${LOOKS[check.checkState].style}${check.blockedBy ? " blocked" : ""}`;
  row.ariaCurrent = link === location.hash ? "true" : null;
  redraw(row, check, () => cells(check));
  return row;
}

/** @param {Check} check */
function matches(check) {
  if (chosenNamespace && check.namespace !== chosenNamespace) return false;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const text = words.length ? wordsOf(check).toLowerCase() : "";
  return words.every((word) => text.includes(word));
}

function drawNamespaces() {
  const names = [...new Set([chosenNamespace, "", ...checks.map((check) => check.namespace)])].sort();
  redraw(namespace, names, () => names.map((name) => new Option(name || "All namespaces", name)));
  if (namespace.value !== chosenNamespace) namespace.value = chosenNamespace;
}

export function drawList() {
  const found = checks.filter(matches);
  const focused = document.activeElement;
  // The open check and the focused one keep their rows, wherever the order puts them.
  const wanted = [location.hash, focused?.getAttribute("href")];
  limit = Math.max(limit, found.findLastIndex((check) => wanted.includes(linkTo(check))) + 1);
  rows = new Map(found.slice(0, limit).map((check) => [linkTo(check), rowFor(check)]));
  const items = [...rows.values()].flatMap((row) => row.parentElement ?? []);
  if (items.length !== list.children.length || items.some((item, index) => item !== list.children[index])) {
    list.replaceChildren(...items);
    if (focused instanceof HTMLElement && list.contains(focused)) focused.focus({ preventScroll: true });
  }
  part("found").hidden = found.length === checks.length || found.length === 0;
  setText(part("found"), `${found.length} of ${checks.length} match: ${tally(found)}`);
  part("empty").hidden = found.length > 0;
  setText(part("empty"), checks.length ? "No check matches." : "There are no checks.");
  part("more").hidden = found.length <= limit;
  setText(part("more"), `Show more (${found.length - limit} left)`);
  drawNamespaces();
}

/** @param {Check[]} latest */
export function showChecks(latest) {
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  /** @param {Check} check */
  const rank = (check) => ORDER.indexOf(check.checkState);
  const sorted = [...latest].sort(
    (a, b) => rank(a) - rank(b) || byName(a.namespace, b.namespace) || byName(a.name, b.name),
  );
  const links = new Set(sorted.map(linkTo));
  /** @type {Map<string, Check[]>} */
  const byCause = new Map();
  for (const check of sorted) {
    const cause = links.has(`#/${check.blockedBy}`) ? `#/${check.blockedBy}` : "";
    byCause.set(cause, byCause.get(cause) ?? []).get(cause)?.push(check);
  }
  /** @type {(cause: string) => Check[]} */
  const under = (cause) => (byCause.get(cause) ?? []).flatMap((check) => [check, ...under(linkTo(check))]);
  // Each blocked check follows its cause.
  checks = [...new Set([...under(""), ...sorted])];
  drawList();
}

/** @param {string} link */
export const focusRow = (link) => (rows.get(link) ?? search).focus();

/** The address has the last word, as Back and Forward change it. */
export function readFilter() {
  const given = new URLSearchParams(location.search);
  search.value = given.get("q") ?? "";
  chosenNamespace = given.get("namespace") ?? "";
  drawNamespaces();
}

function showMore() {
  limit += 2 * PAGE;
  drawList();
}

function filter() {
  chosenNamespace = namespace.value;
  limit = PAGE;
  const used = Object.entries({ q: search.value, namespace: chosenNamespace }).filter(([, value]) => value);
  const url = new URL(location.href);
  url.search = new URLSearchParams(used).toString();
  history.replaceState(null, "", url);
  drawList();
}

search.addEventListener("input", filter);
namespace.addEventListener("change", filter);
part("more").addEventListener("click", () => {
  const firstNew = rows.size;
  showMore();
  [...rows.values()][firstNew]?.focus();
});
part("list").addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step === 1 && event.target === [...rows.values()].at(-1)) showMore();
  const stops = [search, ...rows.values()];
  const index = stops.findIndex((stop) => stop === event.target);
  if (!step || index < 0) return;
  event.preventDefault();
  stops[index + step]?.focus();
});
