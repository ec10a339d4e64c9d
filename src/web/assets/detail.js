/** @import { Check, CheckEvent, Overview } from "./types.js" */
import { ask, hasToken, reasonOf, Refusal, setToken, wholeErrorsOf } from "./api.js";
import { make, part, redraw, setText, typed } from "./dom.js";
import { followLog, stopLog } from "./log.js";
import { linkTo, marks, nextRun, strip, uptime, verdict } from "./parts.js";
import { duration, liveTime, span } from "./time.js";

const pods = typed("pod", HTMLSelectElement);
const token = typed("token", HTMLInputElement);
const runButton = part("run");
/** @type {Overview | undefined} */
let overview;
/** @type {Check | undefined} */
let shown;
// Empty follows the newest pod, whichever that is.
let chosenPod = "";
/** @type {{ of: string, errors?: string[] }} */
let whole = { of: "" };

/**
 * The check with its errors whole, once they have come.
 * @param {Check} check
 */
function withWholeErrors(check) {
  if (!check.errorsCut) return check;
  const of = JSON.stringify([linkTo(check), check.errors, check.runs.at(-1)]);
  if (whole.of !== of) {
    const asked = (whole = { of, errors: /** @type {string[] | undefined} */ (undefined) });
    wholeErrorsOf(check).then(
      (errors) => {
        asked.errors = errors;
        showDetail(overview);
      },
      () => (asked.of = ""),
    );
  }
  return { ...check, errors: whole.errors ?? [...check.errors, "…"] };
}

/** @param {Check} check */
function facts(check) {
  const last = check.runs.at(-1);
  /** @type {[string, ...(Node | string)[]][]} */
  const pairs = [
    ["State", ...verdict(check)],
    ["Last run", last ? liveTime(last[0] * 1000, "ago") : "–"],
    ["It took", last ? duration(last[1]) : "–"],
    ["Next run", nextRun(check)],
    ["24 h uptime", uptime(check)],
    ["Interval", check.intervalMs === undefined ? "–" : span(check.intervalMs)],
    ["Timeout", span(check.timeoutMs)],
    ["Node", check.node || "–"],
  ];
  return [
    make("p", "identity", make("span", "quiet", check.namespace), ...marks(check)),
    make("ul", "errors failing", ...check.errors.map((error) => make("li", "", error))),
    make("dl", "", ...pairs.map(([name, ...value]) => make("div", "", make("dt", "", name), make("dd", "", ...value)))),
    make("h3", "", "Last 30 runs"),
    strip(check.runs),
  ];
}

/** @param {CheckEvent} event */
function eventItem(event) {
  const reason = make("span", `mark ${event.type === "Normal" ? "ok" : "warning"}`, event.reason);
  const when = make("span", "quiet", liveTime(event.lastTimestamp * 1000, "ago"));
  return make("li", "", reason, when, make("p", "", event.message));
}

/** @param {unknown} error */
function forgetRefusedToken(error) {
  if (!(error instanceof Refusal && error.status === 401 && hasToken())) return;
  setToken("");
  setText(part("answer"), "The API server does not accept that token.");
  showDetail(overview);
}

/** @param {Check} check */
async function loadEvents(check) {
  /** @type {CheckEvent[]} */
  let events = [];
  let note = "None lately.";
  try {
    events = await (await ask("events", check)).json();
  } catch (error) {
    note = reasonOf(error);
    forgetRefusedToken(error);
  }
  if (!shown || linkTo(shown) !== linkTo(check)) return;
  redraw(part("events"), [events, note], () => (events.length ? events.map(eventItem) : [make("li", "quiet", note)]));
}

/** @param {Check} check */
function showPrivateParts(check) {
  if (!check.pods.includes(chosenPod)) chosenPod = "";
  redraw(pods, check.pods, () => [new Option("Newest pod", ""), ...check.pods.map((pod) => new Option(pod, pod))]);
  if (pods.value !== chosenPod) pods.value = chosenPod;
  pods.hidden = check.pods.length === 0;
  followLog(check, chosenPod || (check.pods[0] ?? ""));
  loadEvents(check);
}

/**
 * Shows the check that the address names, if it names one.
 * @param {Overview | undefined} latest
 */
export function showDetail(latest) {
  overview = latest;
  const before = shown;
  const check = (shown = latest?.checks.find((each) => linkTo(each) === location.hash));
  const open = latest !== undefined && location.hash.startsWith("#/");
  if (!before || !check || linkTo(before) !== linkTo(check)) {
    setText(part("answer"), "");
    redraw(part("events"), null, () => []);
  }
  part("detail").hidden = !open;
  document.body.classList.toggle("has-detail", open);
  setText(part("title"), check?.name ?? "There is no such check");
  const detailed = check && withWholeErrors(check);
  redraw(part("facts"), detailed ?? null, () => (detailed ? facts(detailed) : []));

  const access = check && latest ? latest.apiAccess : "off";
  const allowed = access === "open" || (access === "token" && hasToken());
  part("sign-in").hidden = allowed || access !== "token";
  part("sign-out").hidden = access !== "token";
  part("private").hidden = !allowed;
  runButton.hidden = access === "off" || check?.kind === "khjob";
  // Not `disabled`, which would take the keyboard's focus away.
  runButton.ariaDisabled = String(check?.running ?? false);
  if (check && allowed) showPrivateParts(check);
  else stopLog();
}

runButton.addEventListener("click", async () => {
  if (!shown || shown.running) return;
  if (!part("sign-in").hidden) {
    setText(part("answer"), "Give your token first.");
    token.focus();
    return;
  }
  try {
    await ask("run", shown, { method: "POST" });
    chosenPod = "";
    setText(part("answer"), `Asked to run at ${new Date().toLocaleTimeString()}.`);
    document.dispatchEvent(new Event("run-asked"));
  } catch (error) {
    setText(part("answer"), reasonOf(error));
    forgetRefusedToken(error);
  }
});

part("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(token.value.trim());
  token.value = "";
  setText(part("answer"), "");
  showDetail(overview);
  runButton.focus();
});

part("sign-out").addEventListener("click", () => {
  setToken("");
  showDetail(overview);
  token.focus();
});

pods.addEventListener("change", () => {
  chosenPod = pods.value;
  showDetail(overview);
});
