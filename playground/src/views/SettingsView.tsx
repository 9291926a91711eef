// The settings view. The lists of criteria, operators and targets come from the engine.

import { catalogue, type Options } from "fencepost";
import type { ComponentChildren } from "preact";
import { Checkbox, Select } from "../components/controls.tsx";
import { IntegerField, ListField, ToleranceField } from "../components/fields.tsx";
import { getOwnValue } from "../dictionary.ts";
import { jobStatus } from "../state/analysis.ts";
import { findConfigFile } from "../state/config.ts";
import { classifySources } from "../state/projectFiles.ts";
import { updateBuild, updateOptions, updateTarget, updateWorkspace, workspace } from "../state/workspace.ts";
import { Constraints } from "./Constraints.tsx";

const HELP = {
  bvc: "Each comparison just below, at and just above its boundary.",
  mbvc: "The same, while the comparison is decisive.",
  statement: "Each statement runs.",
  decision: "Each decision true and false, and each case.",
  condition: "Each condition true and false.",
  mcdc: "Each condition true and false while decisive.",
  "mcdc-short-circuit": "MC/DC as gcc measures it.",
  "mcdc-unique": "MC/DC as clang measures it.",
  boundary: "Another comparison, or its right side ± 1.",
  relational: "Another comparison.",
  arithmetic: "Another arithmetic operator.",
  boolean: "&&, || and exclusive or, swapped.",
  negation: "A condition or decision negated.",
  constant: "A number ± 1.",
  variable: "Another variable of the same type.",
  delay: "A value from the previous step.",
};

type BooleanOptionKey = { [Key in keyof Options]-?: Options[Key] extends boolean ? Key : never }[keyof Options];

export function SettingsView() {
  const { options, build, include, defines, linked, files, measuresCTests, gates } = workspace.value;
  const configFile = findConfigFile(files);
  const { criteria, operators, targets } = catalogue();
  const renderToggle = (key: BooleanOptionKey, label: string, help: string) => (
    <Checkbox
      label={label}
      help={help}
      checked={options[key]}
      onChange={(isChecked) => updateOptions({ [key]: isChecked })}
    />
  );
  const renderChoices = (key: "criteria" | "operators", names: string[]) => {
    const selectedNames = options[key].includes("all") ? names : options[key];
    return names.map((name) => (
      <Checkbox
        key={name}
        label={name}
        help={getOwnValue(HELP, name)}
        checked={selectedNames.includes(name)}
        onChange={(isChecked) =>
          updateOptions({
            [key]: names.filter((other) => (other === name ? isChecked : selectedNames.includes(other))),
          })
        }
      />
    ));
  };
  const setSample = (count: number, seed: number) => updateOptions({ sample: count > 0 ? { count, seed } : null });
  return (
    <div class="stack">
      {configFile && (
        <p class="muted">
          These settings come from <code>{configFile.path}</code>, and your changes are written to it.
        </p>
      )}
      <SettingsGroup title="Criteria">{renderChoices("criteria", criteria)}</SettingsGroup>
      <SettingsGroup title="Obligations and suite">
        {renderToggle("inline", "Inlined", "Fold Boolean variables and pure calls into decisions.")}
        {renderToggle("observable", "Observable", "A condition counts only if it changes an output.")}
        {renderToggle("with_callees", "With callees", "Add the obligations of called functions.")}
        {renderToggle("from_reset", "From reset", "Reach file-scope state by steps, not by setting it.")}
        {renderToggle("kill", "Kill survivors", "Add a test for each mutant that the suite misses.")}
        {renderToggle("plain", "One test per goal", "Leave the suite as found, without making it smaller.")}
        <ToleranceField
          label="Float tolerance"
          value={options.float_tolerance}
          onChange={(tolerance) => updateOptions({ float_tolerance: tolerance })}
        />
      </SettingsGroup>
      <SettingsGroup title="Mutation operators">{renderChoices("operators", operators)}</SettingsGroup>
      <SettingsGroup title="Oracle">
        <Checkbox
          label="Internal oracle"
          help="Compare local variables and all state too."
          checked={options.oracle === "internal"}
          onChange={(isChecked) => updateOptions({ oracle: isChecked ? "internal" : "output" })}
        />
        <ListField
          label="Only these outputs"
          example="return motor_on"
          value={options.outputs}
          onChange={(outputs) => updateOptions({ outputs })}
        />
      </SettingsGroup>
      <Constraints />
      <SettingsGroup title="Build">
        <div class="field">
          Target
          <Select
            label="Target"
            options={targets}
            value={(configFile && jobStatus.value?.target) ?? build.target}
            onChange={updateTarget}
          />
        </div>
        <ListField
          label="Macros"
          example="NDEBUG CELLS=12"
          value={defines}
          onChange={(defines) => updateWorkspace({ defines })}
        />
        <ListField
          label="Include directories"
          example="src/config"
          value={include}
          onChange={(include) => updateWorkspace({ include })}
        />
        <ListField
          label="Functions to stub"
          example="read_adc"
          value={build.stubs}
          onChange={(stubs) => updateBuild({ stubs })}
        />
        <ListField
          label="Assertion macros"
          example="REQUIRE"
          value={build.assert_macros}
          onChange={(names) => updateBuild({ assert_macros: names })}
        />
        <ListField
          label="Only these functions"
          example="step update"
          value={options.functions}
          onChange={(functions) => updateOptions({ functions })}
        />
        <ListField
          label="Function that starts each test"
          example="init"
          value={options.init ? [options.init] : []}
          onChange={(words) => updateOptions({ init: words.join(" ") || null })}
        />
        <Checkbox
          label="All source files together"
          help="Calls run into the other files, and exports hold them all."
          checked={linked}
          onChange={(linked) => updateWorkspace({ linked })}
        />
        {classifySources(files).testPaths.length > 0 && (
          <Checkbox
            label="Measure C tests"
            help="Score the Unity tests among the files, instead of generating tests."
            checked={measuresCTests}
            onChange={(measuresCTests) => updateWorkspace({ measuresCTests })}
          />
        )}
        {renderToggle("wrapping", "Wrapping", "Signed overflow and shifts wrap, as with -fwrapv.")}
      </SettingsGroup>
      <SettingsGroup title="Gates">
        <ListField
          label="Minimum scores"
          example="mcdc=100 mutation=90"
          value={gates}
          onChange={(gates) => updateWorkspace({ gates })}
        />
      </SettingsGroup>
      <SettingsGroup title="Effort">
        <IntegerField
          label="Search effort"
          minimum={1}
          value={options.effort}
          onChange={(effort) => updateOptions({ effort })}
        />
        <IntegerField
          label="Mutants to sample (0 for all)"
          minimum={0}
          value={options.sample?.count ?? 0}
          onChange={(count) => setSample(count, options.sample?.seed ?? 0)}
        />
        {options.sample && (
          <IntegerField
            label="Seed of the sample"
            minimum={0}
            value={options.sample.seed}
            onChange={(seed) => setSample(options.sample?.count ?? 0, seed)}
          />
        )}
      </SettingsGroup>
    </div>
  );
}

function SettingsGroup({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      <div class="fields">{children}</div>
    </section>
  );
}
