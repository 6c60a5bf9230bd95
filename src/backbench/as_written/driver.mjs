// Runs calls on a JavaScript file. Only `script()` runs its demonstration. reflection.py describes the requests and the replies.

import fs from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import readline from "node:readline";
import { pathToFileURL } from "node:url";
import vm from "node:vm";

const path = process.argv[2];
const MAX_DEPTH = 6;
const EXIT = Symbol("process.exit");
// What the language throws at a slip. Any other error is deliberate.
const SLIPS = /^(Type|Range|Reference|Syntax|Assertion)Error$/;
const FUNCTION = String.raw`(async\s*)?(function\b|class\b|(\([^]*?\)|\w+)\s*=>)`;
const DEFINITION = new RegExp(String.raw`^((var\s+)?[\w$.]+\s*=\s*)?${FUNCTION}|^(module\.)?exports\b|(\brequire|\$import)\(`);
// Data that is written into a variable, in whose place a call may put its own.
const DATA = /\b(?:const|let|var)\s+([\w$]+)\s*=(?=\s*(?:(?:[2-9]|[1-9]\d+)[ \t]*[;,\r\n]|[[{][\s[{]*(?:[-\d'"]|true|false|\w+\s*:)))/g;
const MAKERS = /^(create|make|init|new|build)/i;

const words = (code) => new Set(code.replace(/\/\/.*|\/\*[^]*?\*\/|".*?"|'.*?'/g, "").match(/[\w$]+/g));
const declared = (code) => {
  const names = code.match(/^(?:(?:async\s+)?function[\s*]+|class\s+|var\s+|(?=[\w$]+\s*=[^=]))([\w$]+)/)?.slice(1) ?? [];
  const more = DEFINITION.test(code) ? [] : [...code.matchAll(/,\s*([A-Za-z_$][\w$]*)\s*=[^=>]/g)].map((match) => match[1]);
  return [...names, ...more];
};

/** Turn a module into a script, line for line. */
function asScript(source) {
  const bindings = (names) => names.replace(/\*\s*as\s+/, "").replace(/\s+as\s+/g, ": ");
  return source
    .replace(/^\uFEFF?(#!.*)?/, "")
    .replace(/^[ \t]*import\s+([^'"]+?)\s+from\s+(['"].+?['"])/gm, (_, names, from) =>
      /^\w+$/.test(names) ? `var ${names} = (await $import(${from})).default` : `var ${bindings(names)} = await $import(${from})`)
    .replace(/^[ \t]*export\s*\{[^}]*\}.*/gm, (list) => list.replace(/.+/g, ""))
    .replace(/^[ \t]*export\s+(default\s+)?(?=(async\s+)?(function[\s*]+|class\s+|const\s|let\s|var\s)[\w$])/gm, "")
    .replace(/^[ \t]*export\s+default\s/gm, "module.exports = ")
    .replace(/\bimport\.meta\b/g, "({})")
    .replace(DATA, "$& $$given.$1 ??");
}

/** Split a script into its statements. One ends where the text so far compiles and the next line does not go on. */
function statementsOf(script) {
  const lines = script.split("\n"), statements = [];
  let start = 0;
  for (let end = 1; end <= lines.length; end++) {
    const next = lines.slice(end).find((line) => line.trim() && !/^\s*\/\//.test(line)) ?? "";
    if (/^\s*(else\b|catch\b|finally\b|[.{?:,&|=])/.test(next) && lines[end - 1].trim()) continue;
    const text = lines.slice(start, end).join("\n");
    try {
      new vm.Script(`(async () => {${text}\n})`, { filename: path, lineOffset: start });
    } catch (error) {
      if (end < lines.length) continue;
      throw error;
    }
    // As `var`, a variable can be set, and outlives a `try` around it.
    statements.push(text.replace(/^(\s|\/\/.*|\/\*[^]*?\*\/)*/, (blank) => blank.replace(/.+/g, "")).replace(/^(\s*)(const|let)\b/, "$1var"));
    start = end;
  }
  return statements;
}

/** Compile the whole file, or its definitions and the statements that set the variables which those depend on. Lines keep their numbers. */
function compile(statements, isWhole) {
  const isDefinition = (text) => DEFINITION.test(text.trim()) && !/^\s*(if|for|while)\b/.test(text);
  const definitions = statements.filter(isDefinition), names = statements.flatMap((text) => declared(text.trim()));
  const functions = definitions.flatMap((text) => declared(text.trim())).filter((name) => !MAKERS.test(name));
  const needed = new Set(definitions.flatMap((text) => [...words(text)]));
  const kept = [...statements].reverse().map((text) => {
    if (isDefinition(text)) return `${text}\n`;
    const settable = text.replace(/^(\s*var\s+([\w$]+)\s*=)/, '$1 "$2" in $given ? $given.$2 :');
    if (isWhole) return `${settable}\n;`;
    const used = words(text), isDemonstration = used.has("console") || functions.some((name) => used.has(name));
    if (isDemonstration || !names.some((name) => used.has(name) && needed.has(name))) return `${text.replace(/.+/g, "")}\n`;
    used.forEach((name) => needed.add(name));
    return `try {${settable}\n} catch {}`;
  });
  const variables = [...new Set(names)].filter((name) => !functions.includes(name) && !MAKERS.test(name));
  const head = `(async (require, module, exports, $import, $given) => {var ${["$value", ...variables]};`;
  const code = `${head}${kept.reverse().join("")}\n;return ($code, $value) => eval($code)})`;
  return { load: vm.runInThisContext(code, { filename: path }), names: new Set(names), needed };
}

/** Run the file afresh, as a script is run once, and return a function that gets or sets its variables. */
async function loadFile(file, given) {
  const require = createRequire(path), module = { exports: {} };
  const importing = (name) => import(name.startsWith(".") ? pathToFileURL(require.resolve(name)) : name);
  const inFile = await file.load(require, module, module.exports, importing, given);
  const exported = typeof module.exports === "function" ? { [module.exports.name || "solve"]: module.exports } : module.exports;
  const others = { script: () => {}, ...exported };
  return new Proxy(others, {
    get: (_, name) => (file.names.has(name) ? inFile(name) : others[name]),
    set: (_, name, value) => (file.names.has(name) ? inFile(`${name} = $value`, value) : (others[name] = value), true),
  });
}

const methodsOf = (object) =>
  Object.entries(Object.getOwnPropertyDescriptors(object ?? {}))
    .filter(([name, { value }]) => name !== "constructor" && typeof value === "function")
    .map(([name, { value }]) => [name, value]);
const isClass = (value) =>
  /^class\b/.test(value) || methodsOf(value.prototype).length > 0 || (/^[A-Z]/.test(value.name) && /\bthis\./.test(value));
const depthOf = (value) => (Array.isArray(value) ? (depthOf(value[0]) ?? 0) + 1 : typeof value === "number" ? 0 : null);

/** Each function as its class, its name, whether it is static, and its source. A constructor has no name. */
function outline(scope) {
  const functions = [], variables = [], source = fs.readFileSync(path, "utf8");
  for (const name of new Set([...file.names, ...Object.keys(scope)])) {
    const value = scope[name];
    if (typeof value !== "function") {
      if (file.needed.has(name)) variables.push([name, [0, 1, -1].includes(value) ? null : depthOf(value)]);
    } else if (isClass(value)) {
      functions.push([name, "", false, `${value}`]);
      for (const isStatic of [false, true])
        for (const [method, code] of methodsOf(isStatic ? value : value.prototype)) functions.push([name, method, isStatic, `${code}`]);
    } else if (name !== "script" && source.includes(`${value}`.slice(0, 20).split("\n")[0])) functions.push(["", name, false, `${value}`]);
  }
  return { functions, variables };
}

function evaluate(node, scope) {
  if (Array.isArray(node)) return node.map((entry) => evaluate(entry, scope));
  if (!node?.do) return node;
  if (node.do === "outline") return outline(scope);
  const on = evaluate(node.on, scope) ?? scope, values = evaluate(node.with, scope);
  if (node.do === "map") return Object.fromEntries(values);
  if (node.do === "set") return void (on[node.name] = values[0]);
  const found = on[node.name];
  if (node.do === "get") return found;
  if (typeof found !== "function") throw new ReferenceError(`there is no function ${node.name}`);
  return on === scope && isClass(found) ? new found(...values) : found.apply(node.on ? on : {}, values);
}

/** Any collection becomes a list, and any other object its fields. */
function plain(value, depth) {
  if (typeof value === "bigint") return Number(value);
  if (value === null || typeof value !== "object") return typeof value === "function" ? null : value;
  if (!depth) return null;
  if (Symbol.iterator in value && !(value instanceof Map)) return Array.from(value, (entry) => plain(entry, depth - 1));
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, entry]) => [key, plain(entry, depth - 1)]));
}

function describe(error) {
  const line = `${error?.stack}`.split(`${path}:`)[1]?.match(/^\d+/), type = error?.name ?? "Error";
  const message = `${error?.message ?? error}${line ? ` (${basename(path)}, line ${line})` : ""}`;
  return { type, message, deliberate: !SLIPS.test(type) };
}

// The code gets an empty standard input, and what it prints is kept.
const requests = fs.createReadStream("", { fd: fs.openSync("/dev/stdin", "r") });
fs.closeSync(0);
fs.openSync("/dev/null", "r");
const reply = process.stdout.write.bind(process.stdout);
let printed = "";
process.stdout.write = (text) => ((printed += text), true);
process.exit = () => {
  throw EXIT;
};

const statements = statementsOf(asScript(fs.readFileSync(path, "utf8")));
const file = compile(statements, false), wholeFile = compile(statements, true);
await loadFile(file, {});
reply("ready\n");
for await (const line of readline.createInterface({ input: requests })) {
  const steps = JSON.parse(line.replaceAll("Infinity", "1e999"));
  let outcome = {};
  try {
    // A variable that the call sets replaces the file's own, so that what is made from it fits.
    const pins = steps.filter((step) => step?.do === "set" && !step.on && !JSON.stringify(step.with).includes('"on"'));
    const given = Object.fromEntries(pins.map((step) => [step.name, evaluate(step.with[0])]));
    const isWhole = line.includes('"name": "script"') && !file.names.has("script");
    printed = "";
    const scope = await loadFile(isWhole ? wholeFile : file, given);
    if (!isWhole) printed = "";
    const rest = isWhole ? steps.filter((step) => !pins.includes(step)) : steps;
    outcome = { returned: plain(await rest.map((step) => evaluate(step, scope)).at(-1), MAX_DEPTH) };
  } catch (error) {
    if (error !== EXIT) outcome = { error: describe(error) };
  }
  reply(`${JSON.stringify({ printed, ...outcome })}\n`);
}
