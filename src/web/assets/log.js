/** @import { Check } from "./types.js" */
import { ask, reasonOf, Refusal } from "./api.js";
import { part, setText } from "./dom.js";

const LONGEST_LOG = 200000;
const RETRY_MS = 1000;

const view = part("log");
const state = part("log-state");
let following = "";
let controller = new AbortController();

/**
 * @param {ReadableStream<Uint8Array>} body
 * @param {AbortSignal} signal
 */
async function show(body, signal) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (let piece = await reader.read(); !piece.done && !signal.aborted; piece = await reader.read()) {
    text = (text + decoder.decode(piece.value, { stream: true })).slice(-LONGEST_LOG);
    const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 8;
    view.textContent = text.length === LONGEST_LOG ? `[earlier lines are not shown]\n${text}` : text;
    if (atEnd) view.scrollTop = view.scrollHeight;
  }
}

/**
 * @param {Check} check
 * @param {string} pod
 * @param {AbortSignal} signal
 */
async function stream(check, pod, signal) {
  try {
    const { body } = await ask("logs/stream", check, { pod, signal });
    setText(state, "Following…");
    if (body) await show(body, signal);
    if (!signal.aborted) setText(state, view.textContent ? "The log has ended." : "The log is empty.");
  } catch (error) {
    if (signal.aborted) return;
    setText(state, reasonOf(error));
    // 400 is a container that has yet to start.
    const final = error instanceof Refusal && error.status > 400 && error.status < 500;
    if (!final) setTimeout(() => stream(check, pod, signal), RETRY_MS);
  }
}

export function stopLog() {
  controller.abort();
  following = "";
  view.textContent = "";
}

/**
 * @param {Check} check
 * @param {string} pod Empty if the check has none.
 */
export function followLog(check, pod) {
  const wanted = `${check.namespace}/${pod}`;
  if (wanted === following) return;
  stopLog();
  following = wanted;
  controller = new AbortController();
  setText(state, pod ? "Connecting…" : "This check has no pod now. Run it to see a log.");
  if (pod) stream(check, pod, controller.signal);
}
