// The rtk-like plugin for OpenCode, written by `rtk-like init opencode`.
import { call } from "../call.js";

/** @param {{ directory?: string, client?: any }} host */
export const RtkLike = async ({ directory: cwd, client }) => {
  /** The system prompt is built anew for every request, so each session's note is kept. @type {Map<string, string>} */
  const notes = new Map();

  /**
   * OpenCode takes any exception as a block, or as the command's output.
   * @param {(input: any, output: any) => Promise<string | void>} handler gives a reason if the call is to be blocked
   */
  const guarded = (handler) => async (/** @type {any} */ input, /** @type {any} */ output) => {
    const reason = await handler(input, output).catch(() => undefined);
    if (reason) throw new Error(reason);
  };

  return {
    "tool.execute.before": guarded(async (input, output) => {
      const reply = await call("opencode", { input, output, cwd });
      if (reply.block) return reply.block;
      if (reply.warning) await client.tui.showToast({ body: { message: reply.warning, variant: "warning" } });
    }),
    "tool.execute.after": guarded(async (input, output) => {
      if (!["bash", "glob"].includes(input.tool)) return;
      const reply = await call("opencode", { input, output, cwd });
      if (reply.output) output.output = reply.output;
    }),
    "chat.message": guarded(async ({ sessionID }, { message, parts }) => {
      const content = parts.map((/** @type {any} */ part) => part.text ?? "").join("\n");
      const event = { type: "message", action: "received", sessionKey: sessionID, cwd, context: { content } };
      const { systemPrompt, userContext } = (await call("opencode", event)).injection ?? {};
      if (systemPrompt) notes.set(sessionID, systemPrompt);
      if (userContext) {
        const id = `${parts.at(-1).id}c`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text: userContext, synthetic: true });
      }
    }),
    "experimental.chat.system.transform": guarded(async ({ sessionID }, { system }) => {
      if (notes.has(sessionID)) system.push(notes.get(sessionID));
    }),
  };
};
