import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  {
    ignores: [
      "**/target/",
      "dist/",
      "clients/js/types/",
      "examples/cards/**/build/",
      "platform-linux/demo/roomlet",
      "examples/world/page/roomlet",
    ],
  },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  {
    files: [
      "bench/{browser,godot}/run.js",
      "bench/matches/**",
      "clients/js/src/node-socket.js",
      "clients/js/src/server/**",
      "clients/js/{bin,test}/**",
      "examples/dedicated-host/**",
      "tests/**",
    ],
    languageOptions: { globals: globals.node },
  },
];
