/** @import { Check, Run } from "./types.js" */
import { make } from "./dom.js";
import { duration, liveTime } from "./time.js";

const STRIP_LENGTH = 30;
const RUN_CLASSES = ["ok", "failing", "warning"];
const RUN_WORDS = ["passed", "failed", "could not run"];

/** @param {Check} check */
export const linkTo = (check) => `#/${check.kind}/${check.namespace}/${check.name}`;

/**
 * One bar for each run, as tall as it took.
 * @param {Run[]} runs
 */
export function strip(runs) {
  const longest = Math.max(1, ...runs.map(([, took]) => took));
  const bars = runs.map(([ended, took, how]) => {
    const bar = make("i", RUN_CLASSES[how] ?? "");
    // A quick failure must not be the hardest bar to see.
    bar.style.height = `${Math.max(how ? 60 : 20, (100 * took) / longest)}%`;
    bar.title = `${new Date(ended * 1000).toLocaleString()}: ${RUN_WORDS[how]}, ${duration(took)}`;
    return bar;
  });
  const blanks = Array.from({ length: STRIP_LENGTH - bars.length }, () => make("i", ""));
  const element = make("span", "strip", ...blanks, ...bars);
  element.role = "img";
  element.ariaLabel = `${runs.filter(([, , how]) => how === 0).length} of the last ${runs.length} runs passed`;
  return element;
}

/** @param {Check} check */
export function marks(check) {
  /** @type {[boolean, string, string][]} */
  const all = [
    [check.stale, "warning", "stale"],
    [check.executionError, "warning", "cannot run"],
    [check.suspended, "pending", "suspended"],
    [check.kind === "khjob", "pending", "job"],
    [check.kind === "healthcheck", "pending", "HealthCheck"],
  ];
  return all.filter(([applies]) => applies).map(([, style, text]) => make("span", `mark ${style}`, text));
}

/**
 * Rounded down, so that one failure is never shown as 100%.
 * @param {Check} check
 */
export const uptime = (check) => (check.uptime === undefined ? "–" : `${Math.floor(check.uptime * 1000) / 10}%`);

/** @param {Check} check */
export function nextRun(check) {
  if (check.running) return "running";
  return check.nextRun === undefined ? "–" : liveTime(check.nextRun, "next");
}

/**
 * @param {Check} check
 * @returns {(Node | string)[]}
 */
export function verdict(check) {
  if (check.state !== "failing") return [check.state === "ok" ? "Passing" : "No result yet"];
  return check.failingSince === undefined ? ["Failing"] : ["Failing for ", liveTime(check.failingSince, "for")];
}
