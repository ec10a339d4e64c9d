/** @import { Check, Overview } from "./types.js" */
import { reasonOf } from "./api.js";
import { showDetail } from "./detail.js";
import { make, part, redraw, setText } from "./dom.js";
import { drawList, focusRow, showChecks } from "./list.js";
import { setClock } from "./time.js";

const REFRESH_MS = 5000;
const HURRIED_MS = 700;
const HURRY_FOR_MS = 10000;
const PATIENCE_MS = 10000;

/** @type {Overview | undefined} */
let overview;
let timer = 0;
let hurryUntil = 0;
let requests = 0;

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
function showVerdict({ checks, problems, master }) {
  /** @param {(check: Check) => boolean} test */
  const count = (test) => checks.filter(test).length;
  const failing = count((check) => check.state === "failing");
  const passing = count((check) => check.state === "ok");
  const counts = {
    failing,
    passing,
    "with no result yet": checks.length - failing - passing,
    stale: count((check) => check.stale),
    suspended: count((check) => check.suspended),
  };
  if (problems.length) announce("failing", "Checks are not running", problems);
  else if (failing) announce("failing", failing === 1 ? "1 check is failing" : `${failing} checks are failing`, []);
  else if (passing) announce("ok", passing === checks.length ? "All checks pass" : "No check is failing", []);
  else announce("pending", checks.length ? "No results yet" : "No checks yet", []);
  const present = Object.entries(counts).filter(([, number]) => number > 0);
  setText(part("tally"), present.map(([what, number]) => `${number} ${what}`).join(" · "));
  setText(part("master"), master ? `Master: ${master}` : "No master");
}

/** @returns {Promise<Overview>} */
async function load() {
  const response = await fetch("ui/checks", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  // A 503 that is JSON is a replica that has yet to read the cluster, and says so.
  if (response.headers.get("content-type") !== "application/json") throw new Error(`status ${response.status}`);
  return response.json();
}

async function refresh() {
  clearTimeout(timer);
  const number = ++requests;
  const answer = await load().catch(reasonOf);
  if (number !== requests) return;
  timer = setTimeout(refresh, Date.now() < hurryUntil ? HURRIED_MS : REFRESH_MS);
  document.body.classList.toggle("outdated", typeof answer === "string");
  if (typeof answer === "string") {
    const age = overview ? ` What is shown is from ${new Date(overview.now).toLocaleTimeString()}.` : "";
    announce("warning", "Kuberhealthy cannot be reached", [`Trying again (${answer}).${age}`]);
    return;
  }
  overview = answer;
  setClock(answer.now);
  showVerdict(answer);
  showChecks(answer.checks);
  showDetail(answer);
}

addEventListener("hashchange", (event) => {
  drawList();
  showDetail(overview);
  if (part("detail").hidden) focusRow(new URL(event.oldURL).hash);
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
refresh();
