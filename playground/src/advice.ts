// Rewrites the advice in the engine's messages, which names the CLI's flags, so that it names the page's controls.

/** The name of the control in the Settings view that corresponds to each flag. */
const SETTING_NAMES = {
  "--effort": "Search effort",
  "--inline": "Inlined",
  "--observable": "Observable",
  "--with-callees": "With callees",
  "--from-reset": "From reset",
  "--kill": "Kill survivors",
  "--outputs": "Only these outputs",
  "--function": "Only these functions",
  "--float-tolerance": "Float tolerance",
  "--wrapping": "Wrapping",
  "--stub": "Functions to stub",
  "--target": "Target",
  "--fail-under": "Minimum scores",
  "--tests": "Measure C tests",
};

/** Replacements of whole phrases, which are applied before those of `SETTING_NAMES`. */
const PHRASES: [RegExp, string][] = [
  [
    /specify its directory with -I or --root/,
    "drop it on the page, or list its directory in “Include directories” in Settings",
  ],
  [/use -I to select others/, "“Include directories” in Settings selects others"],
  [/is a -D or an #include missing/, "is an #include missing, or one of the “Macros” in Settings"],
  [/specify it with -D or -U/, "define it in “Macros” in Settings"],
  [/the macros given with `-D`/, "“Macros”"],
  [/with `--encoding`/, "with “Convert from…” above the editor"],
  [/`buffers` in fencepost\.toml/, "“Add buffer” in Settings"],
  [/in a `function` column or with --function/, "in a `function` column"],
  [/run `fencepost accept`/, "download them, run `fencepost accept`, and import them again"],
  [/check the paths and the -D flags/, "check the files, and “Macros” in Settings"],
  [/--tests reads it back/, "Import reads it back"],
  [/`?--oracle internal`?/, "“Internal oracle” in Settings"],
  [/`?--operators (all|delay)`?/, "the choice of $1 in “Mutation operators”"],
];

/** Matches a flag with its optional backticks. In C code such as `--count`, the name is not that of a flag. */
const FLAG_PATTERN = new RegExp(`(?<=^|[ (])(\`?)(${Object.keys(SETTING_NAMES).join("|")})\\1(?![\\w-])`, "g");

export function translateAdvice(message: string): string {
  return PHRASES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), message).replace(
    FLAG_PATTERN,
    (_match, _quote, flag: keyof typeof SETTING_NAMES) => `“${SETTING_NAMES[flag]}” in Settings`,
  );
}
