// A scripted model on loopback, for Claude Code, Codex, Gemini CLI and Copilot CLI.
//
//   node model.mjs SCRIPT.json LOG.jsonl     prints its URL, then serves until it is ended
//   const model = await serve({ script })    gives { url, requests, close }
//
// A script is a list of steps:
//
//   { "tool": "Read", "input": {...} }    call a tool (Codex's free-form tools take a string)
//   { "text": "..." }                     answer in plain text
//   { "answer": {...} }                   answer in JSON, through StructuredOutput if it is offered
//   { "status": 429, "message": "..." }   fail, with optional "code" and "headers"
//   { "hang": true }                      never reply
//   { "drop": true }                      close the connection
//   { "broken": true }                    start a reply, and close the connection in the middle of it
//
// For Gemini, a tool step may also have "text", which is said before the call.
//
// The number of tool results in a request picks its step, so a retry gets the same reply and
// several runs can share one server. The last step repeats. `script` may also be a function from
// a request, { api, path, headers, body, results }, to a list of steps.

import { appendFileSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const TOKENS_IN = 100;
const TOKENS_OUT = 20;

const textOf = (step) => step.text ?? JSON.stringify(step.answer);

function sendJson(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}

function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/** Sends the first half of what `reply` writes. */
function breakOff(response, reply) {
  let text = "";
  const write = (chunk = "") => (text += chunk);
  reply({ writeHead: (...head) => response.writeHead(...head), write, end: write });
  response.write(text.slice(0, text.length / 2), () => response.destroy());
}

const anthropic = {
  name: "anthropic",
  path: /\/v1\/messages$/,
  results: (body) =>
    body.messages.flatMap((message) => message.content).filter((part) => part.type === "tool_result"),
  error: ({ status, code, message }) => ({
    type: "error",
    error: {
      type: code ?? { 401: "authentication_error", 429: "rate_limit_error" }[status] ?? "api_error",
      message,
    },
  }),
  reply(response, step, { body }, id) {
    if (step.answer && body.tools?.some((tool) => tool.name === "StructuredOutput")) {
      step = { tool: "StructuredOutput", input: step.answer };
    }
    const [content_block, delta] = step.tool
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: step.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(step.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: textOf(step) },
        ];
    const usage = { input_tokens: TOKENS_IN, output_tokens: TOKENS_OUT };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage };
    sendEvents(response, [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: step.tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]);
  },
};

const openai = {
  name: "openai",
  path: /\/v1\/responses$/,
  results: (body) => body.input.filter((item) => item.type?.endsWith("_call_output")),
  error: ({ status, code, message }) => ({
    error: {
      type: code ?? (status >= 500 ? "server_error" : "invalid_request_error"),
      code: code ?? { 401: "invalid_api_key", 429: "rate_limit_exceeded" }[status],
      message,
    },
  }),
  reply(response, step, _request, id) {
    const call = { call_id: `call_${id}`, name: step.tool, namespace: step.namespace };
    let item;
    if (!step.tool) {
      const content = [{ type: "output_text", text: textOf(step) }];
      item = { type: "message", id: `msg_${id}`, role: "assistant", content };
    } else if (typeof step.input === "string") {
      item = { type: "custom_tool_call", ...call, input: step.input };
    } else {
      item = { type: "function_call", ...call, arguments: JSON.stringify(step.input) };
    }
    const usage = { input_tokens: TOKENS_IN, output_tokens: TOKENS_OUT, total_tokens: TOKENS_IN + TOKENS_OUT };
    sendEvents(response, [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ]);
  },
};

const chat = {
  name: "chat",
  path: /\/chat\/completions$/,
  results: (body) => body.messages.filter((message) => message.role === "tool"),
  error: openai.error,
  reply(response, step, { body }, id) {
    const input = typeof step.input === "string" ? step.input : JSON.stringify(step.input);
    const call = { index: 0, id: `call_${id}`, type: "function", function: { name: step.tool, arguments: input } };
    const message = { role: "assistant", ...(step.tool ? { content: null, tool_calls: [call] } : { content: textOf(step) }) };
    const choice = { index: 0, finish_reason: step.tool ? "tool_calls" : "stop" };
    const usage = { prompt_tokens: TOKENS_IN, completion_tokens: TOKENS_OUT, total_tokens: TOKENS_IN + TOKENS_OUT };
    const reply = { id: `chat_${id}`, created: 1, model: body.model, usage };
    if (body.stream) sendEvents(response, [{ ...reply, object: "chat.completion.chunk", choices: [{ ...choice, delta: message }] }]);
    else sendJson(response, 200, { ...reply, object: "chat.completion", choices: [{ ...choice, message }] });
  },
};

const gemini = {
  name: "gemini",
  path: /:(generateContent|streamGenerateContent)$/,
  results: (body) => body.contents.flatMap((turn) => turn.parts).flatMap((part) => part.functionResponse ?? []),
  error: ({ status, code, message }) => ({
    error: {
      code: status,
      status: code ?? { 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED" }[status] ?? "INTERNAL",
      message,
    },
  }),
  reply(response, step, { path }) {
    const parts = [];
    if (step.text || !step.tool) parts.push({ text: textOf(step) });
    if (step.tool) parts.push({ functionCall: { name: step.tool, args: step.input } });
    const reply = {
      candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: TOKENS_IN,
        candidatesTokenCount: TOKENS_OUT,
        totalTokenCount: TOKENS_IN + TOKENS_OUT,
      },
    };
    if (path.endsWith(":streamGenerateContent")) sendEvents(response, [reply]);
    else sendJson(response, 200, reply);
  },
};

/** Starts the model on a free port. Each request is added to `requests`, and to the file `log` if given. */
export async function serve({ script, log }) {
  const requests = [];

  async function handle(incoming, response) {
    const path = incoming.url.split("?")[0];
    const body = await json(incoming).catch(() => null);
    const api = body && [anthropic, openai, chat, gemini].find((api) => api.path.test(path));
    const request = { api: api?.name, path, headers: incoming.headers, body, results: api?.results(body) ?? [] };
    requests.push(request);
    if (log) appendFileSync(log, `${JSON.stringify(request)}\n`);
    // On 426 Codex gives up WebSockets at once. On any other status it tries for seconds.
    if (incoming.headers.upgrade) return sendJson(response, 426, {});
    if (!api) return sendJson(response, 404, { error: { message: `not scripted: ${path}` } });

    const steps = typeof script === "function" ? await script(request) : script;
    const step = steps[request.results.length] ?? steps.at(-1);
    if (step.hang) return;
    if (step.drop) return response.destroy();
    if (step.status) return sendJson(response, step.status, api.error(step), step.headers);
    if (step.broken) return breakOff(response, (whole) => api.reply(whole, { text: "Looking" }, request, requests.length));
    api.reply(response, step, request, requests.length);
  }

  const server = createServer((incoming, response) =>
    handle(incoming, response).catch((error) => {
      console.error(error);
      response.destroy();
    }),
  );
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const [script, log] = process.argv.slice(2);
  if (!script) {
    console.error("usage: node model.mjs SCRIPT.json [LOG.jsonl]");
    process.exit(2);
  }
  const model = await serve({ script: JSON.parse(readFileSync(script, "utf8")), log });
  console.log(model.url);
}
