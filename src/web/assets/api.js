/** @import { Check, Overview } from "./types.js" */

const TOKEN_KEY = "kuberhealthy-token";
const PATIENCE_MS = 10000;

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
 * While checks are not running, a pass is only what was last heard.
 * @param {Check} check
 * @returns {Check}
 */
const withoutPass = (check) => (check.checkState === "passing" ? { ...check, checkState: "unknown" } : check);

/**
 * Throws on any answer that is not our own overview, as a proxy's may be JSON too, and may be a 200.
 * @param {Check} [only] That check alone, with its errors whole and its pods' containers.
 * @returns {Promise<Overview>}
 */
export async function loadOverview(only) {
  const query = only ? `?${new URLSearchParams({ namespace: only.namespace, healthcheck: only.name })}` : "";
  const response = await fetch(`ui/checks${query}`, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  const body = await response.json().catch(() => null);
  if (typeof body?.now === "number" && [body.checks, body.problems, body.blindSpots, body.warnings].every(Array.isArray))
    return { ...body, checks: body.problems.length ? body.checks.map(withoutPass) : body.checks };
  throw new Error(`status ${response.status}, from something other than this release of Kuberhealthy`);
}

/**
 * Throws a Refusal unless the answer is a success.
 * @param {string} route
 * @param {Check} check
 * @param {{ method?: string, parameters?: Record<string, string>, signal?: AbortSignal }} options
 */
export async function ask(
  route,
  check,
  { method = "GET", parameters, signal = AbortSignal.timeout(PATIENCE_MS) } = {},
) {
  const query = new URLSearchParams({
    namespace: check.namespace,
    healthcheck: check.name,
    kind: check.kind,
    ...parameters,
  });
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(`api/${route}?${query}`, { method, headers, signal, cache: "no-store" });
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response;
}
