// One user's machine: a home folder, a repository with a branch, and the scripted model.

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";

import { serve } from "./model.mjs";
import { MODULES, programs } from "./programs.mjs";

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

// Gemini CLI first asks a small model which model should do the work.
const ROUTE = { answer: { reasoning: "-", model_choice: "pro", complexity_reasoning: "-", complexity_score: 90 } };

/** `site.script` is what the model does. Everything goes when the test ends. */
export async function site(test, config) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "agents-")));
  const [repository, home, marks, temporary] = ["shop", "home", "marks", "tmp"].map((name) => join(root, name));
  for (const folder of [repository, home, marks, temporary]) mkdirSync(folder);
  const steps = (request) => (typeof self.script === "function" ? self.script(request) : self.script);
  const model = await serve({ script: (request) => (request.path.endsWith(":generateContent") ? [ROUTE] : steps(request)) });
  test.after(() => {
    model.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  const mark = (name) => join(marks, name);
  const env = {
    PATH: [join(MODULES, ".bin"), dirname(process.execPath), process.env.PATH].join(":"),
    HOME: home,
    TMPDIR: temporary,
    // Copilot CLI unpacks itself there, which takes seconds.
    XDG_CACHE_HOME: join(MODULES, ".cache"),
    REVIEW_GATE_TIME_SCALE: "0.1",
  };
  for (const program of Object.values(programs)) {
    Object.assign(env, program.variables(model.url));
    write(home, program.home({ repository, url: model.url, mark }));
  }
  const git = (...args) => execFileSync("git", args, { cwd: repository, env, stdio: "pipe" });

  const self = {
    script: [],
    requests: model.requests,
    url: model.url,
    /** Standard error so far. */
    complaints: "",
    atHome: (files) => write(home, files),
    mark,
    marks: () => readdirSync(marks),
    outside(name, content) {
      write(root, { [name]: content });
      return join(root, name);
    },
    commit(files = {}) {
      write(repository, files);
      git("add", "--all");
      git("commit", "--allow-empty", "--message", "Work");
    },
    async run(program, args, { input = "", variables = {} } = {}) {
      const child = spawn(program, args, { cwd: repository, env: { ...env, ...variables }, signal: test.signal });
      // A program that reads no input may be gone already.
      child.stdin.on("error", () => {}).end(input);
      const ended = new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
      self.complaints = "";
      child.stderr.setEncoding("utf8").on("data", (chunk) => (self.complaints += chunk));
      const [code, stdout] = await Promise.all([ended, text(child.stdout)]);
      return { code, said: stdout + self.complaints };
    },
    git: (...args) => git(...args).toString().trim(),
    gate: (...args) => self.run(process.env.REVIEW_GATE, args),
  };
  git("init", "--initial-branch=main");
  git("config", "user.name", "Agent");
  git("config", "user.email", "agent@example.invalid");
  self.commit({ "src/old.txt": "TEXT_INSIDE\n", ...(config && { ".github/review-gate.toml": config }) });
  git("switch", "--create", "work");
  self.commit({ "src/new.txt": "A change.\n" });
  return self;
}
