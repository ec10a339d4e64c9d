/** @import { Measurements } from "./types.js" */
import { make } from "./dom.js";

/**
 * @param {string[]} names
 * @param {number[]} pairs
 */
function numberList(names, pairs) {
  const items = pairs.flatMap((name, at) =>
    at % 2 ? [] : make("span", "", make("span", "quiet", `${names[name]} `), String(pairs[at + 1])),
  );
  return make("p", "numbers", ...items);
}

/** @param {Measurements} measurements */
export function measurementParts({ names, numbers, targets, dropped }) {
  const failing = targets.filter(([, ok]) => !ok).length;
  const items = targets.map(([name, ok, ...pairs]) => {
    const mark = make("span", `mark ${ok ? "ok" : "failing"}`, ok ? "passing" : "failing");
    return make("li", "", mark, " ", make("b", "", name), numberList(names, pairs));
  });
  return [
    numbers.length > 0 && make("h3", "", "Numbers of the last run"),
    numbers.length > 0 && numberList(names, numbers),
    targets.length > 0 && make("h3", "", `Targets: ${failing} of ${targets.length} failing`),
    targets.length > 0 && make("ul", "targets", ...items),
    dropped > 0 && make("p", "quiet", `Unusable or past the limits, and so left out: ${dropped}.`),
  ].filter((each) => each !== false);
}
