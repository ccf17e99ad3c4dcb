export default function baton(pi) {
  // told waits for a moment at which the model can hear it. response and last are the provider's latest.
  let told = [], response, last;

  const about = (event, ctx) => ({
    hook_event_name: event.type,
    event,
    argv: process.argv,
    ctx: { cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId(), contextUsage: ctx.getContextUsage() },
  });

  async function forward(event, ctx) {
    const reply = await hook(about(event, ctx), ctx.cwd);
    if (reply.systemMessage && ctx.hasUI) ctx.ui.notify(reply.systemMessage, "warning");
    if (reply.additionalContext) told.push(reply.additionalContext);
    return reply;
  }

  const take = () => told.splice(0).join("\n\n");
  const watch = (ctx) => ctx.hasUI && awaitMail(about({ type: "agent_settled" }, ctx), ctx.cwd, (text) => pi.sendUserMessage(text, { deliverAs: "followUp" }));

  pi.on("session_start", async (event, ctx) => { await forward(event, ctx); watch(ctx); });
  pi.on("session_shutdown", async (event, ctx) => { await forward(event, ctx); });
  pi.on("session_before_compact", async ({ type, reason }, ctx) => { await forward({ type, reason }, ctx); });
  pi.on("input", async ({ type, text, source }, ctx) => { await forward({ type, text, source }, ctx); });
  pi.on("before_agent_start", () => told.length > 0 ? { message: { customType: "baton", content: take(), display: false } } : undefined);
  pi.on("after_provider_response", ({ status, headers }) => { response = { status, headers }; });
  pi.on("message_end", async ({ type, message }, ctx) => {
    if (message.role !== "assistant") return;
    last = message;
    await forward({ type, usage: message.usage }, ctx);
  });
  pi.on("tool_call", async (event, ctx) => {
    const { decision, reason } = await forward(event, ctx);
    return decision === "deny" ? { block: true, reason } : undefined;
  });
  pi.on("tool_result", async ({ content, ...event }, ctx) => {
    await forward(event, ctx);
    return told.length > 0 ? { content: [...content, { type: "text", text: take() }], structuredContent: event.structuredContent } : undefined;
  });
  pi.on("agent_before_settle", async ({ type, outcome, entries }, ctx) => {
    const { decision, reason } = await forward({ type, outcome, response, last }, ctx);
    return decision === "block" ? { continue: true, entries: [...entries, { type: "custom_message", customType: "baton", content: reason, display: true }] } : undefined;
  });
  pi.on("agent_settled", async (event, ctx) => {
    if (event.aborted) await forward(event, ctx);
    watch(ctx);
  });
}
