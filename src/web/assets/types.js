/**
 * When it ended (Unix seconds), how long it took (ms), and how: 0 passed, 1 failed, 2 could not be made.
 * @typedef {[number, number, number]} Run
 */

/**
 * Times are Unix milliseconds.
 * @typedef {object} Check
 * @property {"khcheck" | "khjob" | "healthcheck"} kind
 * @property {string} namespace
 * @property {string} name
 * @property {"ok" | "failing" | "pending"} state
 * @property {string[]} errors
 * @property {boolean} errorsCut Only the start of the errors is here.
 * @property {boolean} executionError
 * @property {boolean} stale
 * @property {boolean} suspended
 * @property {boolean} running
 * @property {number} timeoutMs
 * @property {string[]} pods Newest first.
 * @property {string} node
 * @property {Run[]} runs Oldest first.
 * @property {number} [intervalMs]
 * @property {number} [failingSince]
 * @property {number} [nextRun]
 * @property {number} [uptime] The share of the last 24 hours' runs that passed.
 */

/**
 * The answer of `ui/checks`.
 * @typedef {object} Overview
 * @property {number} now
 * @property {boolean} ok
 * @property {string[]} problems Why checks are not running.
 * @property {string} master
 * @property {"token" | "open" | "off"} apiAccess
 * @property {Check[]} checks
 */

/**
 * @typedef {object} CheckEvent
 * @property {string} message
 * @property {string} reason
 * @property {string} type
 * @property {number} lastTimestamp Unix seconds.
 */

export {};
