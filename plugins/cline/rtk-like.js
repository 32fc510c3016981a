// The rtk-like plugin for Cline, written by `rtk-like init cline`.
import { call } from "../call.js";

/** The events do not name the working directory. @type {string | undefined} */
let cwd;

/**
 * @param {any} snapshot
 * @param {string} role
 * @returns {any[] | undefined}
 */
const lastContent = (snapshot, role) => snapshot.messages.filter((/** @type {any} */ message) => message.role === role).at(-1)?.content;

/**
 * @param {any} snapshot
 * @param {object} event
 */
const send = (snapshot, event) =>
  call("cline", { ...event, cwd, sessionKey: snapshot.conversationId, preceding_text_blocks: lastContent(snapshot, "assistant") });

/**
 * Cline counts an exception against the plugin, and unloads it after a few.
 * @param {(context: any) => Promise<unknown>} handler
 */
const guarded = (handler) => (/** @type {any} */ context) => handler(context).catch(() => undefined);

export default {
  name: "rtk-like",
  manifest: { capabilities: ["hooks"] },
  /** @param {unknown} _api @param {any} context */
  setup(_api, context) {
    cwd = context?.cwd ?? context?.workspaceInfo?.rootPath;
  },
  hooks: {
    beforeRun: guarded(async ({ snapshot }) => {
      const text = (lastContent(snapshot, "user") ?? []).map((part) => part.text ?? "").join("\n");
      const content = text.replace(/<\/?user_input\b[^>]*>/g, "");
      const { injection } = await send(snapshot, { type: "message", action: "received", context: { content } });
      if (injection) return { appendContext: Object.values(injection).join("\n\n") };
    }),

    beforeTool: guarded(async ({ snapshot, toolCall, input }) => {
      const reply = await send(snapshot, { toolCall, input });
      if (reply.block) return { skip: true, reason: reply.block };
    }),

    afterTool: guarded(async ({ snapshot, toolCall, input, result }) => {
      if (toolCall.toolName !== "run_commands" || !Array.isArray(result.output)) return;
      const condensed = async (/** @type {any} */ entry) => {
        const { output } = await send(snapshot, { toolCall, input, entry });
        return output ? { ...entry, result: output } : entry;
      };
      return { result: { ...result, output: await Promise.all(result.output.map(condensed)) } };
    }),
  },
};
