/** @import { Check, Overview } from "./types.js" */

const TOKEN_KEY = "kuberhealthy-token";

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** @param {string} token Empty forgets it. */
export function setToken(token) {
  if (token) sessionStorage.setItem(TOKEN_KEY, token);
  else sessionStorage.removeItem(TOKEN_KEY);
}

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * The list carries only the start of long errors.
 * @param {Check} check
 */
export async function wholeErrorsOf(check) {
  const response = await fetch(`ui/checks?${new URLSearchParams({ namespace: check.namespace, healthcheck: check.name })}`);
  /** @type {Overview} */
  const { checks } = await response.json();
  return checks.find((each) => each.kind === check.kind)?.errors ?? check.errors;
}

/**
 * Throws a Refusal unless the answer is a success.
 * @param {string} route
 * @param {Check} check
 * @param {{ method?: string, pod?: string, signal?: AbortSignal }} options
 */
export async function ask(route, check, { method = "GET", pod, signal } = {}) {
  const query = new URLSearchParams({ namespace: check.namespace, healthcheck: check.name, kind: check.kind });
  if (pod) query.set("pod", pod);
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(`api/${route}?${query}`, { method, headers, signal });
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response;
}
