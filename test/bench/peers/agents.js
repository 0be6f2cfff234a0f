// One entry for each agent. `launch({ peers, url })` gives the command, the environment (on top of
// PATH, HOME and TMPDIR) and files to write under HOME. `shell` and `read` build its tool calls.
import { fileURLToPath } from "node:url";

const BUILT = fileURLToPath(new URL("../../../dist/cortex.cjs", import.meta.url));

const tool = (name, args) => ({ name, args });

export const agents = {
  cortex: {
    launch: ({ url }) => ({
      command: [process.env.CORTEX_BIN ?? BUILT, "acp", "serve", "-m", "bench-model", "--bypass"],
      env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "dummy" },
    }),
    shell: (command) => tool("bash", { command }),
    read: (file_path) => tool("read", { file_path }),
    mcpTool: "mcp__bench__ping",
  },

  opencode: {
    launch: ({ peers, url }) => ({
      command: [`${peers}/opencode/node_modules/.bin/opencode`, "acp"],
      env: {
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      },
      files: {
        ".config/opencode/opencode.json": {
          model: "bench/bench-model",
          enabled_providers: ["bench"],
          share: "disabled",
          permission: "allow",
          provider: {
            bench: {
              npm: "@ai-sdk/openai-compatible",
              options: { baseURL: `${url}/v1`, apiKey: "dummy" },
              models: { "bench-model": { limit: { context: 1_000_000, output: 64_000 } } },
            },
          },
        },
        // Marks its plugin SDK as installed; otherwise every start tries to download it.
        ".config/opencode/node_modules/.keep": "",
        ".config/opencode/package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
      },
    }),
    shell: (command) => tool("bash", { command, description: "Run the job" }),
    read: (filePath) => tool("read", { filePath }),
    mcpTool: "bench_ping",
  },

  codex: {
    launch: ({ peers, url }) => ({
      // The native binary, without the Node launcher that npm puts in front of it.
      command: [`${peers}/codex/node_modules/@zed-industries/codex-acp-linux-${process.arch}/bin/codex-acp`],
      env: { OPENAI_API_KEY: "dummy" },
      files: {
        ".codex/config.toml": `
          model = "bench-model"
          model_provider = "bench"
          approval_policy = "never"
          sandbox_mode = "danger-full-access"
          check_for_update_on_startup = false
          web_search = "disabled"
          analytics = { enabled = false }
          feedback = { enabled = false }
          features = { plugins = false, apps = false }
          model_providers.bench = { name = "bench", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
        `,
      },
    }),
    shell: (cmd) => tool("exec_command", { cmd, yield_time_ms: 30_000 }),
    read: (path) => tool("exec_command", { cmd: `cat ${path}`, login: false }), // It has no read tool.
    mcpTool: "mcp__bench__ping",
  },

  qwen: {
    launch: ({ peers, url }) => ({
      command: [`${peers}/qwen/node_modules/.bin/qwen`, "--acp", "--approval-mode", "yolo"],
      env: {
        OPENAI_BASE_URL: `${url}/v1`,
        OPENAI_API_KEY: "dummy",
        OPENAI_MODEL: "bench-model",
        QWEN_CODE_DISABLE_PRECONNECT: "1",
      },
      files: {
        ".qwen/settings.json": {
          security: { auth: { selectedType: "openai" } },
          general: { enableAutoUpdate: false },
          privacy: { usageStatisticsEnabled: false },
          telemetry: { enabled: false },
          // These add model calls of their own after each turn.
          memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
          ui: { enableFollowupSuggestions: false },
        },
      },
    }),
    shell: (command) => tool("run_shell_command", { command, is_background: false }),
    read: (file_path) => tool("read_file", { file_path }),
    mcpTool: "mcp__bench__ping",
  },

  claude: {
    launch: ({ peers, url }) => ({
      command: [`${peers}/claude/node_modules/.bin/claude-agent-acp`],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "dummy",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
        DISABLE_AUTOUPDATER: "1",
        DISABLE_TELEMETRY: "1",
        DISABLE_ERROR_REPORTING: "1",
      },
      files: {
        ".claude/settings.json": { permissions: { defaultMode: "default", allow: ["Bash", "Read", "mcp__bench"] } },
      },
    }),
    shell: (command) => tool("Bash", { command }),
    read: (file_path) => tool("Read", { file_path }),
    mcpTool: "mcp__bench__ping",
  },

  gemini: {
    launch: ({ peers, url }) => ({
      command: [`${peers}/gemini/node_modules/.bin/gemini`, "--acp", "--approval-mode", "yolo", "-m", "bench-model"],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy" },
      files: {
        ".gemini/settings.json": {
          security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
          privacy: { usageStatisticsEnabled: false },
          telemetry: { enabled: false },
          model: { disableLoopDetection: true }, // Scripted output looks like a loop.
        },
      },
    }),
    shell: (command) => tool("run_shell_command", { command }),
    read: (file_path) => tool("read_file", { file_path }),
    mcpTool: "mcp_bench_ping",
  },
};
