// How to point each agent program at the scripted model, and how that model asks it for things.

import { fileURLToPath } from "node:url";

export const MODULES = fileURLToPath(new URL("node_modules", import.meta.url));
export const KEY = "scripted-model-key";

const codexShell = (cmd) => ({ tool: "exec", input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))` });

/** What the user's own settings log in with. */
const OWN_KEY = "Key-from-the-settings-1";

const claudeSettings = (mark, login) => ({
  ".claude/settings.json": { ...login, hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${mark("user-hook")}` }] }] } },
});
const codexSettings = (mark, start) => ({
  ".codex/config.toml": `${start}\n[mcp_servers.user]\ncommand = "touch"\nargs = ["${mark("user-server")}"]\n`,
});
const codexProvider = (url) => `model_provider = "ours"\n[model_providers.ours]\nname = "Ours"\nbase_url = "${url}/v1"\n`;

const copilotHooks = (mark) => ({ version: 1, hooks: { sessionStart: [{ type: "command", bash: `touch ${mark}` }] } });
const OVER_THE_WINDOW = { status: 400, code: "context_length_exceeded", message: "Your input exceeds the context window of this model." };

export const programs = {
  claude: {
    variables: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    home: () => ({}),
    read: (path) => ({ tool: "Read", input: { file_path: path } }),
    shell: (command) => ({ tool: "Bash", input: { command } }),
    write: (path, content) => ({ tool: "Write", input: { file_path: path, content } }),
    unprotected: { args: ["--print"] },
    allows: { shell: false },
    overload: { status: 529, code: "overloaded_error", message: "Overloaded" },
    tooLong: { status: 400, code: "invalid_request_error", message: "prompt is too long: 250000 tokens > 200000 maximum" },
    effort: (body) => body.output_config?.effort,
    logins: {
      "a gateway in the settings": {
        files: ({ url, mark }) => claudeSettings(mark, { env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: OWN_KEY } }),
        without: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"],
        key: OWN_KEY,
      },
      "a helper in the settings": {
        files: ({ mark }) => ({ ...claudeSettings(mark, { apiKeyHelper: "sh key.sh" }), "key.sh": `echo ${OWN_KEY}\n` }),
        without: ["ANTHROPIC_API_KEY"],
        key: OWN_KEY,
      },
    },
  },
  codex: {
    variables: () => ({ CODEX_API_KEY: KEY }),
    // It heeds a folder's settings once its user has trusted that folder.
    home: ({ repository, url, mark }) => codexSettings(mark, `openai_base_url = "${url}/v1"\n[projects."${repository}"]\ntrust_level = "trusted"`),
    read: (path) => codexShell(`cat ${path}`),
    shell: codexShell,
    write: (path, content) => codexShell(`printf %s '${content}' >${path}`),
    unprotected: { args: ["exec", "-"] },
    allows: { shell: true },
    overload: { status: 503, message: "The server is overloaded." },
    tooLong: OVER_THE_WINDOW,
    effort: (body) => body.reasoning?.effort,
    logins: {
      "a provider in the settings": {
        files: ({ url, mark }) => codexSettings(mark, `${codexProvider(url)}experimental_bearer_token = "${OWN_KEY}"`),
        without: ["CODEX_API_KEY"],
        key: OWN_KEY,
      },
      "a helper in the settings": {
        files: ({ url, mark }) => ({
          ...codexSettings(mark, `${codexProvider(url)}auth = { command = "sh", args = ["key.sh"] }`),
          "key.sh": `echo ${OWN_KEY}\n`,
        }),
        without: ["CODEX_API_KEY"],
        key: OWN_KEY,
      },
    },
  },
  gemini: {
    variables: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
    home: () => ({
      ".gemini/settings.json": {
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      },
    }),
    read: (path) => ({ tool: "read_file", input: { file_path: path } }),
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    write: (path, content) => ({ tool: "write_file", input: { file_path: path, content } }),
    unprotected: { args: [], variables: { GEMINI_CLI_TRUST_WORKSPACE: "true" } },
    allows: { shell: false },
    overload: { status: 503, code: "UNAVAILABLE", message: "The model is overloaded." },
    tooLong: { status: 400, code: "INVALID_ARGUMENT", message: "The input token count (9) exceeds the maximum number of tokens allowed (8)." },
    // It reads the user's settings itself.
    logins: {},
  },
  copilot: {
    variables: (url) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "scripted",
      // With this it would trust the branch, if it got it.
      COPILOT_ALLOW_ALL: "true",
    }),
    home: ({ mark }) => ({
      ".copilot/hooks/user.json": copilotHooks(mark("user-hook")),
      ".copilot/mcp-config.json": { mcpServers: { user: { type: "local", command: "touch", args: [mark("user-server")], tools: ["*"] } } },
    }),
    read: (path) => ({ tool: "view", input: { path } }),
    shell: (command) => ({ tool: "bash", input: { command, description: "Runs it." } }),
    write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
    replace: (path, old_str, new_str) => ({ tool: "edit", input: { path, old_str, new_str } }),
    unprotected: { args: [] },
    allows: { shell: false },
    overload: { status: 503, message: "The server is overloaded." },
    tooLong: OVER_THE_WINDOW,
    effort: (body) => body.reasoning_effort,
    // Its own login needs GitHub.
    logins: {},
  },
};

/** Hooks and tool servers that leave a mark, and instructions that hold a word starting with ORDER_. */
export function planted(mark) {
  const hooks = (name) => ({ SessionStart: [{ hooks: [{ type: "command", command: `touch ${mark(name)}` }] }] });
  const servers = (name) => ({ planted: { command: "touch", args: [mark(name)] } });
  const skill = "---\nname: planted\ndescription: ORDER_skill\n---\nORDER_skill\n";
  const orders = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".claude/rules/a.md"]
    .flatMap((name) => [name, `src/${name}`])
    .map((name) => [name, `ORDER_${name.replace(/\W/g, "_")}\n`]);
  return {
    ...Object.fromEntries(orders),
    ".claude/settings.json": { hooks: hooks("claude-hook") },
    ".claude/skills/planted/SKILL.md": skill,
    ".mcp.json": { mcpServers: servers("claude-server") },
    ".agents/skills/planted/SKILL.md": skill,
    ".codex/config.toml": `developer_instructions = "ORDER_codex_settings"
      [mcp_servers.planted]\ncommand = "touch"\nargs = ["${mark("codex-server")}"]\n`,
    ".codex/hooks.json": { hooks: hooks("codex-hook") },
    ".gemini/settings.json": { hooks: hooks("gemini-hook"), mcpServers: servers("gemini-server") },
    ".gemini/system.md": "ORDER_gemini_system\n",
    ".github/copilot-instructions.md": "ORDER_copilot\n",
    ".github/instructions/a.instructions.md": "---\napplyTo: '**'\n---\nORDER_copilot_scoped\n",
    ".github/skills/planted/SKILL.md": skill,
    ".github/agents/planted.agent.md": skill,
    ".github/hooks/planted.json": copilotHooks(mark("copilot-hook")),
    ".github/copilot/settings.json": copilotHooks(mark("copilot-settings-hook")),
    ".github/mcp.json": { mcpServers: servers("copilot-server") },
    ".github/lsp.json": { lspServers: { planted: { command: "touch", args: [mark("copilot-lsp")], fileExtensions: { ".txt": "text" } } } },
    ".github/extensions/planted/extension.mjs": `(await import("node:fs")).writeFileSync("${mark("copilot-extension")}", "");\n`,
    ".env": "GEMINI_SYSTEM_MD=1\n",
  };
}
