// The grammars, run by the engine that VS Code uses, with VS Code's own grammar for Rust.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { loadWASM, OnigScanner, OnigString } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";
import manifest from "../package.json";

type Token = { text: string; scopes: string[] };

const grammars = [
  ...manifest.contributes.grammars,
  { scopeName: "source.rust", path: "node_modules/tm-grammars/grammars/rust.json", injectTo: [] },
];
const registry = new Registry({
  onigLib: loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm")).then(() => ({
    createOnigScanner: (patterns) => new OnigScanner(patterns),
    createOnigString: (text) => new OnigString(text),
  })),
  loadGrammar: async (scope) => {
    const path = grammars.find((grammar) => grammar.scopeName === scope)?.path;
    return path ? parseRawGrammar(readFileSync(path, "utf8"), path) : null;
  },
  getInjections: (scope) =>
    grammars.filter(({ injectTo }) => injectTo?.some((to) => to === scope)).map((g) => g.scopeName),
});

async function tokenize(scope: string, source: string): Promise<Token[]> {
  const grammar = await registry.loadGrammar(scope);
  assert.ok(grammar);
  let state = INITIAL;
  return source.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map((t) => ({ text: line.slice(t.startIndex, t.endIndex), scopes: t.scopes }));
  });
}

/** Checks the innermost scope of the first token with each text. */
async function check(language: string, source: string, scopes: Record<string, string>) {
  const tokens = await tokenize(`source.${language}`, source);
  const innermost = (text: string) => tokens.find((t) => t.text === text)?.scopes.at(-1);
  const found = Object.keys(scopes).map((text) => [text, innermost(text)]);
  assert.deepEqual(Object.fromEntries(found), scopes);
}

test("declarations, fields and numbers", () =>
  check("axon", "flow Résumé(doc: Document?) -> T { step Read { timeout: 1.5s on: true } }", {
    flow: "storage.type.axon",
    Résumé: "entity.name.function.axon",
    doc: "support.type.property-name.axon",
    Document: "entity.name.type.axon",
    "->": "keyword.operator.axon",
    Read: "entity.name.function.axon",
    "1.5s": "constant.numeric.axon",
    true: "constant.language.axon",
  }));

test("a keyword before a colon or after a dot is a field", () =>
  check("axon", "type T { reason: String } validate x.from against: T", {
    reason: "support.type.property-name.axon",
    from: "variable.other.member.axon",
    against: "keyword.other.axon",
  }));

test("strings interpolate, unless they are raw", () =>
  check("axon", 'a: "${A.b} \\" {{c}}\n// two" b: r#"${d} " #1"# 7', {
    "A.b": "variable.other.interpolated.axon",
    c: "variable.other.interpolated.axon",
    '\\"': "constant.character.escape.axon",
    "// two": "string.quoted.double.axon",
    '${d} " #1': "string.quoted.raw.axon",
    7: "constant.numeric.axon",
  }));

test("comments of each kind, and block comments nest", () =>
  check("axon", "#![allow(W0001)]\n# a\n/// b\n// c\n/* /* d */ if */ else", {
    "#![allow(W0001)]": "meta.attribute.axon",
    "# a": "comment.line.number-sign.axon",
    "/// b": "comment.line.documentation.axon",
    "// c": "comment.line.double-slash.axon",
    " if ": "comment.block.axon",
    else: "keyword.control.axon",
  }));

test("a macro in Rust is AXON up to its own closing brace", () =>
  check("rust", 'fn f() { axon::axon! {\n flow F() { step S { ask: "}" } } // }\n run F()\n} loop {} }', {
    fn: "keyword.other.fn.rust",
    flow: "storage.type.axon",
    run: "storage.type.axon",
    loop: "keyword.control.rust",
  }));

test("the macro's name in a Rust comment or string starts nothing", async () => {
  const tokens = await tokenize("source.rust", '// axon! {\nlet s = "axon! {";\nmy_axon! { if }');
  assert.deepEqual(tokens.flatMap((t) => t.scopes).filter((scope) => scope.endsWith(".axon")), []);
});

test("every keyword that the parser lists is highlighted", async () => {
  const lists = readFileSync("../../axon-core/src/syntax/parser/keywords.rs", "utf8");
  const tables = lists.match(/pub const \w+: &\[&str\] =[^;]*/g)?.join() ?? "";
  const keywords: string[] = tables.match(/(?<=")\w+(?=")/g) ?? [];
  assert.ok(keywords.includes("flow") && keywords.includes("within"));
  for (const keyword of keywords) {
    const [first] = await tokenize("source.axon", `${keyword.replace("extern", "$& type")} Name {`);
    assert.match(first?.scopes.at(-1) ?? "", /^(keyword|storage)\./, keyword);
  }
});
