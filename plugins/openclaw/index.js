// The rtk-like plugin for OpenClaw, written by `rtk-like init openclaw`.
import { call } from "../call.js";

/**
 * What each session's tool and message events lack. The system prompt is built anew for every turn, so the note is
 * kept too.
 * @type {Map<string, { id?: string, cwd?: string, model?: string, note?: string, said?: unknown }>}
 */
const sessions = new Map();

/**
 * OpenClaw takes an exception before a call as a block, and after one it drops the output.
 * @param {(event: any, ctx: any) => Promise<unknown>} handler
 */
const guarded = (handler) => (/** @type {any} */ event, /** @type {any} */ ctx) =>
  handler(event, ctx ?? {}).catch(() => undefined);

/**
 * @param {string} action
 * @param {any} ctx
 * @param {object} [context]
 */
function message(action, ctx, context) {
  const { id, cwd, model } = sessions.get(ctx.sessionKey) ?? {};
  const sessionKey = ctx.sessionId ?? id ?? ctx.sessionKey;
  return call("openclaw", { type: "message", action, sessionKey, cwd, context: { model, channelId: ctx.channelId, ...context } });
}

export default {
  id: "rtk-like",
  name: "rtk-like",
  /** @param {any} api */
  register(api) {
    /** @type {(name: string, handler: Parameters<typeof guarded>[0]) => void} */
    const on = (name, handler) => api.on(name, guarded(handler));

    // The agent's message is written to the transcript before its calls run. This hook has to be synchronous.
    api.on("before_message_write", (/** @type {any} */ event, /** @type {any} */ ctx) => {
      const session = sessions.get(ctx?.sessionKey ?? event?.sessionKey);
      if (session && event?.message?.role === "assistant") session.said = event.message.content;
    });

    on("before_tool_call", async (event, { sessionKey, sessionId, toolKind }) => {
      const { cwd, said } = sessions.get(sessionKey) ?? {};
      const ctx = { sessionKey, sessionId, toolKind, workspaceDir: cwd };
      const reply = await call("openclaw", { event, ctx, preceding_text_blocks: said });
      if (reply.warning) api.logger?.warn?.(reply.warning);
      if (reply.block) return { block: true, blockReason: reply.block };
      if (reply.ask) return { requireApproval: { title: "Run this command?", description: reply.ask } };
    });

    const replace = guarded(async (event, { sessionKey, sessionId }) => {
      if (!["exec", "process"].includes(event.toolName)) return;
      const { output } = await call("openclaw", { event, ctx: { sessionKey, sessionId } });
      if (output) return { result: { ...event.result, content: [{ type: "text", text: output }] } };
    });
    api.registerAgentToolResultMiddleware(replace, { runtimes: ["openclaw"] });

    // The message events only observe, so this is where a received message can be answered with context.
    on("before_prompt_build", async ({ prompt }, ctx) => {
      const session = { ...sessions.get(ctx.sessionKey), id: ctx.sessionId, cwd: ctx.workspaceDir, model: ctx.modelId };
      sessions.set(ctx.sessionKey, session);
      const { systemPrompt, userContext } = (await message("received", ctx, { content: prompt })).injection ?? {};
      session.said = undefined;
      session.note = systemPrompt ?? session.note;
      return { appendSystemContext: session.note, prependContext: userContext };
    });

    on("message_sent", async ({ content }, ctx) => void (await message("sent", ctx, { content })));
    on("after_compaction", async (_event, ctx) => void (await message("compacted", ctx)));
  },
};
