// The Compare view: generates suites for the selected function under two settings and scores both on the same mutants.

import { signal } from "@preact/signals";
import { catalogue, computeScore, type FunctionReport, type Options } from "fencepost";
import { useMemo } from "preact/hooks";
import { Checkbox, SegmentedControl, Select } from "../components/controls.tsx";
import { Diagnostic } from "../components/Diagnostic.tsx";
import { JobProgress } from "../components/JobProgress.tsx";
import { CATEGORY_NAMES, formatCategory, formatPercentage, ScoreBar, ScoreBarLegend } from "../components/ScoreBar.tsx";
import { usePagination } from "../components/usePagination.tsx";
import { LineLink, StatusBadge } from "../components/Verdict.tsx";
import type { Job } from "../engine/protocol.ts";
import { useJob } from "../engine/useJob.ts";
import { formatCount } from "../formatting.ts";
import { currentJob } from "../state/analysis.ts";

type Setting = Pick<Options, "inline" | "observable" | "oracle"> & { criterion: string };
type SettingPair = [Setting, Setting];

const BASE_SETTING: Setting = { criterion: "mbvc", inline: false, observable: false, oracle: "output" };
const MCDC_SETTING = { ...BASE_SETTING, criterion: "mcdc" };

const PRESETS = {
  Masking: [{ ...BASE_SETTING, criterion: "bvc" }, BASE_SETTING],
  Inlining: [MCDC_SETTING, { ...MCDC_SETTING, inline: true }],
  Propagation: [BASE_SETTING, { ...BASE_SETTING, observable: true }],
  Oracles: [BASE_SETTING, { ...BASE_SETTING, oracle: "internal" }],
} satisfies Record<string, SettingPair>;

const PRESET_NAMES = Object.keys(PRESETS) as (keyof typeof PRESETS)[];
const settings = signal<SettingPair>(PRESETS.Masking);

export function CompareView({ label }: { label: string }) {
  const [first, second] = settings.value;
  const jobs = [useSettingJob(label, first), useSettingJob(label, second)];
  const statuses = jobs.map(({ status }) => status);
  const resumeJobs = () => {
    for (const { resumeJob } of jobs) resumeJob();
  };
  const entries = statuses.map((status) => status?.entries.find((entry) => entry.label === label));
  const [reportA, reportB] = entries.map((entry) => entry?.report);
  const error = entries.find((entry) => entry?.error)?.error ?? statuses.find((status) => status?.error)?.error;
  return (
    <div class="stack">
      <div class="toolbar">
        <SegmentedControl
          label="Comparison"
          options={PRESET_NAMES}
          value={PRESET_NAMES.find((name) => PRESETS[name] === settings.value) ?? ""}
          onChange={(name) => {
            if (name) settings.value = PRESETS[name];
          }}
        />
      </div>
      <div class="setting-pair">
        <SettingEditor name="A" setting={first} createPair={(changed) => [changed, second]} />
        <SettingEditor name="B" setting={second} createPair={(changed) => [first, changed]} />
      </div>
      {error && <Diagnostic title="The comparison cannot run." message={error} />}
      {reportA && reportB && <Chart reports={[reportA, reportB]} />}
      {reportA && reportB && <Differences reportA={reportA} reportB={reportB} />}
      {!error && !(reportA && reportB) && (
        <JobProgress text="Generating both suites…" statuses={statuses} onResume={resumeJobs} />
      )}
    </div>
  );
}

function useSettingJob(label: string, setting: Setting): ReturnType<typeof useJob> {
  const baseJob = currentJob.value;
  return useJob(
    useMemo((): Job => {
      const { criterion, ...modifiers } = setting;
      const options = {
        ...baseJob.options,
        ...modifiers,
        criteria: [criterion],
        kill: false,
        details: false,
      };
      return { ...baseJob, options, inputs: { ...baseJob.inputs, c_tests: [] }, tests: {}, onlyLabel: label };
    }, [baseJob, label, setting]),
  );
}

function SettingEditor({
  name,
  setting,
  createPair,
}: {
  name: string;
  setting: Setting;
  createPair: (changed: Setting) => SettingPair;
}) {
  const updateSetting = (fields: Partial<Setting>) => {
    settings.value = createPair({ ...setting, ...fields });
  };
  return (
    <section class="card" aria-label={`Setting ${name}`}>
      <div class="toolbar">
        <span class="setting-name">{name}</span>
        <Select
          label="Criterion"
          options={catalogue().criteria}
          value={setting.criterion}
          onChange={(criterion) => updateSetting({ criterion })}
        />
      </div>
      <div class="toolbar">
        <Checkbox label="Inlined" checked={setting.inline} onChange={(inline) => updateSetting({ inline })} />
        <Checkbox
          label="Observable"
          checked={setting.observable}
          onChange={(observable) => updateSetting({ observable })}
        />
        <Checkbox
          label="Internal oracle"
          checked={setting.oracle === "internal"}
          onChange={(isInternal) => updateSetting({ oracle: isInternal ? "internal" : "output" })}
        />
      </div>
    </section>
  );
}

function Chart({ reports }: { reports: FunctionReport[] }) {
  const operators = [...new Set(reports.flatMap((report) => report.mutants.map((mutant) => mutant.operator)))];
  const maxTestCount = Math.max(...reports.map((report) => report.tests.length), 1);
  const renderSettingName = (index: number) => <span class="setting-name">{"AB"[index]}</span>;
  const renderScoreBars = (title: string, operator?: string) => (
    <div class="chart" key={title}>
      <h2>{title}</h2>
      {reports.map((report, index) => {
        const score = computeScore(report.mutants.filter((mutant) => !operator || mutant.operator === operator));
        return (
          <div key={index}>
            {renderSettingName(index)}
            <ScoreBar score={score} names={CATEGORY_NAMES.mutants} />
            <span>
              {!operator && <b>{formatPercentage(score, "adjusted")}</b>} {score.met}{" "}
              {formatCategory("met", score, CATEGORY_NAMES.mutants)}
            </span>
          </div>
        );
      })}
    </div>
  );
  return (
    <section class="card" aria-label="Chart">
      {renderScoreBars("Mutation score")}
      {operators.length > 1 && operators.map((operator) => renderScoreBars(operator, operator))}
      <ScoreBarLegend names={CATEGORY_NAMES.mutants} />
      <div class="chart">
        <h2>Size of the suite</h2>
        {reports.map(({ tests }, index) => (
          <div key={index}>
            {renderSettingName(index)}
            <div class="bar">
              <span class="size" style={{ width: `${(100 * tests.length) / maxTestCount}%` }} />
            </div>
            <span>{formatCount(tests.length, "test")}</span>
          </div>
        ))}
      </div>
    </section>
  );
}

function Differences({ reportA, reportB }: { reportA: FunctionReport; reportB: FunctionReport }) {
  // Both reports use the same mutation operators, so they list the same mutants in the same order.
  const differences = reportA.mutants.flatMap((mutant, index) => {
    const other = reportB.mutants[index];
    return other && other.status !== mutant.status ? [{ mutant, other }] : [];
  });
  const { items, pager } = usePagination(differences, 30, "mutants");
  return (
    <section class="card">
      <h2>{differences.length > 0 ? "Where they differ" : "Every mutant has the same verdict under both"}</h2>
      {differences.length > 0 && (
        <table class="simple-table">
          <thead>
            <tr>
              <th>Mutant</th>
              <th>A</th>
              <th>B</th>
            </tr>
          </thead>
          <tbody>
            {items.map(([index, { mutant, other }]) => (
              <tr key={index}>
                <td>
                  <code>{mutant.replacement}</code> <LineLink location={mutant.location} />
                </td>
                <td>
                  <StatusBadge status={mutant.status} />
                </td>
                <td>
                  <StatusBadge status={other.status} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {pager}
    </section>
  );
}
