const headless = process.argv.includes("run");

export const Baton = async ({ client, directory }) => {
  const roots = new Map(), said = new Map();
  let current, failed;

  // rootOf is the session that a subagent's belongs to, or else that session itself.
  function rootOf(id) {
    if (!roots.has(id)) roots.set(id, client.session.get({ path: { id } }).then(({ data }) => data?.parentID ? rootOf(data.parentID) : id, () => id));
    return roots.get(id);
  }

  async function forward(name, id, rest) {
    const reply = await hook({ hook_event_name: name, cwd: directory, session_id: await rootOf(id), ...rest }, directory);
    if (reply.systemMessage && !headless) client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } }).catch(() => {});
    return reply;
  }

  async function endTurn(id, event) {
    const reply = await forward(event.type, id, { event, failed, last_assistant_message: said.get(id) });
    said.delete(id);
    if (headless || id !== await rootOf(id)) return;
    const prompt = (text) => client.session.promptAsync({ path: { id }, body: { ...current.as, parts: [{ type: "text", text }] } });
    if (reply.decision === "block") await prompt(reply.reason);
    else awaitMail({ hook_event_name: event.type, cwd: directory, session_id: id }, directory, (text) => current.id === id && prompt(text));
  }

  return {
    async config(config) {
      config.mcp = { baton: server, ...config.mcp };
    },
    async event({ event }) {
      const { sessionID: id, info, status } = event.properties ?? {};
      if (event.type === "session.error") failed = true;
      if (event.type === "session.idle") await endTurn(id, event).catch(() => {});
      else if (id && (/^(permission|question)\.(asked|replied)$|^session\.error$/.test(event.type) || status?.type === "retry" || event.type === "message.updated" && info.finish)) {
        await forward(event.type, id, { event });
      }
    },
    async "chat.message"(input, output) {
      const { sessionID: id, agent, model, id: messageID } = output.message;
      if (id === await rootOf(id)) [current, failed] = [{ id, as: { agent, model } }, false];
      const { additionalContext: text } = await forward("chat.message", id, { headless, input, output: { parts: output.parts.filter((part) => part.type === "text") } });
      if (text) output.parts.push({ id: `${output.parts.at(-1).id}b`, messageID, sessionID: id, type: "text", text, synthetic: true });
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      said.set(sessionID, text);
    },
    async "experimental.session.compacting"(input) {
      await forward("session.compacting", input.sessionID, { input });
    },
    async "tool.execute.before"(input, output) {
      const reply = await forward("tool.execute.before", input.sessionID, { input, output });
      if (reply.decision === "deny") throw new Error(reply.reason);
    },
    async "tool.execute.after"(input, output) {
      const { additionalContext: text } = await forward("tool.execute.after", input.sessionID, { input, output });
      if (text && output.content) output.content.push({ type: "text", text });
      else if (text) output.output += `\n\n${text}`;
    },
    async dispose() {
      if (current) await forward("dispose", current.id);
    },
  };
};
