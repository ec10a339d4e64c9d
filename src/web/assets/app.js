/** @import { Overview } from "./types.js" */
import { loadOverview, reasonOf } from "./api.js";
import { showDetail } from "./detail.js";
import { make, part, redraw, setText } from "./dom.js";
import { drawList, focusRow, readFilter, showChecks } from "./list.js";
import { tally } from "./parts.js";
import { setClock } from "./time.js";

const REFRESH_MS = 5000;
const HURRIED_MS = 700;
const HURRY_FOR_MS = 10000;

/** @type {Overview | undefined} */
let overview;
let timer = 0;
let hurryUntil = 0;
let requests = 0;
let openLink = location.hash;

/**
 * @param {string} style
 * @param {string} headline
 * @param {string[]} problems
 */
function announce(style, headline, problems) {
  part("verdict").className = style;
  setText(part("headline"), headline);
  redraw(part("problems"), problems, () => problems.map((problem) => make("li", "", problem)));
  document.title = `${headline} · Kuberhealthy`;
}

/** @param {Overview} latest */
function showVerdict({ checks, problems, blindSpots, master }) {
  const failing = checks.filter((check) => check.state === "failing").length;
  const passing = checks.filter((check) => check.checkState === "passing").length;
  const unconfirmed = checks.some((check) => check.checkState === "unconfirmed");
  const recurring = checks.filter((check) => check.intervalMs !== undefined || check.schedule);
  const allSuspended = recurring.length > 0 && recurring.every((check) => check.suspended);
  const notes = [...blindSpots, ...(allSuspended ? ["All checks are suspended, so nothing is being checked."] : [])];
  if (problems.length) announce("failing", "Checks are not running", problems);
  else if (failing) announce("failing", failing === 1 ? "1 check is failing" : `${failing} checks are failing`, notes);
  else if (blindSpots.length) announce("warning", "Kuberhealthy may not read its checks", blindSpots);
  else if (allSuspended) announce("warning", "All checks are suspended", ["Nothing is being checked."]);
  else if (unconfirmed) announce("warning", "A failure is not confirmed yet", []);
  else if (passing) announce("ok", passing === checks.length ? "All checks pass" : "No check is failing", []);
  else announce("pending", checks.length ? "No results yet" : "No checks yet", []);
  setText(part("tally"), checks.length ? `In the whole cluster: ${tally(checks)}` : "");
  setText(part("master"), master ? `Master: ${master}` : "No master");
}

async function refresh() {
  clearTimeout(timer);
  const number = ++requests;
  const answer = await loadOverview().catch(reasonOf);
  if (number !== requests) return;
  timer = setTimeout(refresh, Date.now() < hurryUntil ? HURRIED_MS : REFRESH_MS);
  document.body.classList.toggle("outdated", typeof answer === "string");
  if (typeof answer === "string") {
    const age = overview ? ` What is shown is from ${new Date(overview.now).toLocaleTimeString()}.` : "";
    announce("warning", "Kuberhealthy cannot be reached", [`Trying again (${answer}).${age}`]);
    return;
  }
  const first = !overview;
  overview = answer;
  setClock(answer.now);
  showVerdict(answer);
  showChecks(answer.checks);
  showDetail(answer);
  if (first && !part("detail").hidden) part("title").focus();
}

// Not hashchange, which is left out when Back changes the filter too.
addEventListener("popstate", () => {
  const closed = openLink;
  openLink = location.hash;
  readFilter();
  if (!overview) return;
  drawList();
  showDetail(overview);
  if (part("detail").hidden) focusRow(closed);
  else part("title").focus();
});

addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && !part("detail").hidden) location.hash = "";
  if (event.key !== "/") return;
  event.preventDefault();
  part("search").focus();
});

document.addEventListener("run-asked", () => {
  hurryUntil = Date.now() + HURRY_FOR_MS;
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
readFilter();
refresh();
