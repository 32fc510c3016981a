// The rtk-like extension for pi, written by `rtk-like init pi`.
import { call } from "../call.js";

/** @param {{ on: (name: string, handler: (event: any, ctx: any) => Promise<unknown>) => void }} pi */
export default function (pi) {
  /**
   * pi takes an exception before a call as a block.
   * @param {string} name
   * @param {(event: any, send: (event: object) => ReturnType<typeof call>, ctx: any) => Promise<unknown>} handler
   */
  const on = (name, handler) =>
    pi.on(name, (event, ctx) => {
      const send = async (/** @type {object} */ event) =>
        call("pi", { ...event, cwd: ctx?.cwd, hasUI: ctx?.hasUI, sessionKey: ctx?.sessionManager?.getSessionId?.() });
      return handler(event, send, ctx).catch(() => undefined);
    });

  /** The content of the agent's last message, which ends before its calls run. @type {unknown} */
  let said;
  on("message_end", async ({ message }) => {
    if (message.role === "assistant") said = message.content;
  });

  on("tool_call", async (event, send, ctx) => {
    const reply = await send({ ...event, preceding_text_blocks: said });
    const approved = async (/** @type {string} */ question) => ctx.ui.confirm("Run this command?", question);
    const refusal = reply.ask && !(await approved(reply.ask).catch(() => false)) ? reply.ask : reply.block;
    if (refusal) return { block: true, reason: refusal };
    if (reply.warning) ctx.ui.notify(reply.warning, "warning");
  });

  on("tool_result", async (event, send) => {
    const { output } = ["bash", "grep", "find"].includes(event.toolName) ? await send(event) : {};
    if (output) return { content: [{ type: "text", text: output }] };
  });

  on("before_agent_start", async ({ prompt }, send) => {
    const { injection } = await send({ type: "message", action: "received", context: { content: prompt } });
    if (!injection) return;
    return { message: { customType: "rtk-like", content: Object.values(injection).join("\n\n"), display: false } };
  });

  on("session_compact", (_event, send) => send({ type: "message", action: "compacted" }));
}
