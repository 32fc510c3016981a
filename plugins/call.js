import { spawn } from "node:child_process";

const BINARY = "rtk-like";

/**
 * Sends one event to the hook and resolves to its reply. It never rejects: hosts treat an exception as a block or
 * as the command's output, so a missing, stuck or broken binary has to come back as "no opinion".
 *
 * @param {string} host
 * @param {object} event
 * @returns {Promise<{
 *   block?: string, ask?: string, output?: string, warning?: string,
 *   injection?: { systemPrompt?: string, userContext?: string },
 * }>}
 */
export function call(host, event) {
  return new Promise((resolve) => {
    try {
      const payload = JSON.stringify({ ...event, plugin: host });
      const child = spawn(BINARY, ["hook", "--host", host], { stdio: ["pipe", "pipe", "ignore"], timeout: 10_000 });
      /** @type {Buffer[]} */
      const chunks = [];
      child.on("error", () => resolve({}));
      child.stdin.on("error", () => {});
      child.stdout.on("data", (chunk) => chunks.push(chunk));
      child.on("close", () => {
        try {
          resolve(JSON.parse(Buffer.concat(chunks).toString()) ?? {});
        } catch {
          resolve({});
        }
      });
      child.stdin.end(payload);
    } catch {
      resolve({});
    }
  });
}
