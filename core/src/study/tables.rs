//! Converts a study to format-independent sections, tables and charts, which include the papers' published results.

use super::chart::Chart;
use super::{Boundaries, Study, SuiteKind, System, compute_percentage, format_percentage};

pub struct Section {
    pub title: &'static str,
    pub description: String,
    /// The tables, as rows of cells. The first row of each table is its header.
    pub tables: Vec<Vec<Vec<String>>>,
    pub chart: Option<Chart>,
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

pub fn build_sections(study: &Study) -> Vec<Section> {
    let mut sections = vec![build_boundary_section(&study.boundaries), build_structure_section(&study.systems)];
    sections.extend((!study.systems.is_empty()).then(|| build_improvement_section(&study.systems)));
    sections
}

fn build_boundary_section(Boundaries { comparison, mutants, suites, functions }: &Boundaries) -> Section {
    let title = "BVC against MBVC";
    if functions.is_empty() {
        return build_empty_section(title, "No function combines a comparison with another condition in one decision.");
    }
    let format_fraction = |count: u32| format!("{count} ({:.0}%)", 100.0 * f64::from(count) / functions.len() as f64);
    let (bvc, mbvc) = (&suites[0], &suites[1]);
    let paper_comparison = vec![
        row!["", "here", "the paper"],
        row!["Functions", functions.len(), 74],
        row!["MBVC kills more", format_fraction(comparison.better), "42 (56%)"],
        row!["Both kill as many", format_fraction(comparison.equal), "32 (44%)"],
        row!["MBVC kills fewer", format_fraction(comparison.worse), "0 (0%)"],
        row!["Mutants", mutants.total, 4627],
        row!["Not proved unkillable", mutants.total - mutants.unkillable, "4026, estimated"],
        row!["Unknown", mutants.unknown, "-"],
        row!["Killed by BVC, raw", format_percentage(bvc.raw), "70.3%"],
        row!["Killed by MBVC, raw", format_percentage(mbvc.raw), "80.7%"],
        row!["Killed by BVC, adjusted", format_percentage(bvc.adjusted), "80.8%"],
        row!["Killed by MBVC, adjusted", format_percentage(mbvc.adjusted), "92.75%"],
        row!["More tests for MBVC", format_gain(Some(bvc.tests.into()), Some(mbvc.tests.into())), "+28.65%"],
        row!["More time for MBVC", format_gain(Some(bvc.seconds), Some(mbvc.seconds)), "+9.38%"],
    ];
    let mut suite_table = vec![row!["suite", "tests", "killed", "raw", "adjusted", "time per function"]];
    suite_table.extend(suites.iter().map(|suite| {
        let time = format!("{:.2} ms", 1000.0 * suite.seconds / functions.len() as f64);
        row![
            suite.name,
            suite.tests,
            suite.killed,
            format_percentage(suite.raw),
            format_percentage(suite.adjusted),
            time
        ]
    }));
    let chart = Chart {
        title: "Boundary mutants killed",
        series: suites.iter().map(|suite| suite.name.clone()).collect(),
        groups: vec![
            ("raw".into(), suites.iter().map(|suite| suite.raw).collect()),
            ("adjusted".into(), suites.iter().map(|suite| suite.adjusted).collect()),
        ],
    };
    let description = "\
        Every boundary mutant of each function with a compound decision, as in the first paper's Table 3. The bvc \
        and mbvc suites are plain: no packing and no minimising. The paper studied other code.";
    Section { title, description: description.into(), tables: vec![paper_comparison, suite_table], chart: Some(chart) }
}

fn build_structure_section(systems: &[System]) -> Section {
    let title = "MC/DC and program structure";
    let Some(first_system) = systems.first() else {
        return build_empty_section(title, "No function has a Boolean intermediate or a pure call to fold.");
    };
    let mut sizes = vec![row![
        "system",
        "conditions",
        "inlined",
        "obligations",
        "unknown obligations",
        "mutants",
        "unkillable",
        "unknown mutants"
    ]];
    sizes.extend(systems.iter().map(|system| {
        let (total, unkillable, unknown) = (system.mutants.total, system.mutants.unkillable, system.mutants.unknown);
        row![
            system.name,
            system.conditions,
            system.inlined_conditions,
            system.obligations,
            system.unknown_obligations,
            total,
            unkillable,
            unknown
        ]
    }));
    let mut rates = vec![row!["suite", "tests", "steps", "inlined MC/DC", "internal", "output", "adjusted"]];
    for system in systems {
        rates.push(row![system.name]);
        rates.extend(system.suites.iter().map(|suite| {
            let [mcdc, internal, output, adjusted] =
                [suite.inlined_mcdc, suite.internal.raw, suite.output.raw, suite.adjusted].map(format_percentage);
            row![
                format!("  {}", suite.name),
                suite.tests.round(),
                suite.steps.round(),
                mcdc,
                internal,
                output,
                adjusted
            ]
        }));
    }
    let build_group =
        |system: &System| (system.name.clone(), system.suites.iter().map(|suite| suite.output.raw).collect());
    let chart = Chart {
        title: "Mutants killed under the output oracle",
        series: first_system.suites.iter().map(|suite| suite.name.clone()).collect(),
        groups: systems.iter().map(build_group).collect(),
    };
    let description = "\
        Three sets of up to 200 mutants, seeded in the inlined form, and the share killed under each oracle, as in \
        the second paper's Table 3. The first two rows of a system are means over three plain suites that were \
        reduced at random. The adjusted rate is the output oracle's, without the mutants that are proved unkillable. \
        A --kill suite is made for the very mutants that it meets.";
    Section { title, description: description.into(), tables: vec![sizes, rates], chart: Some(chart) }
}

fn build_improvement_section(systems: &[System]) -> Section {
    let mut table = vec![row!["system", "MC/DC", "internal", "p", "output", "p"]];
    table.extend(systems.iter().map(|system| {
        let format_metric_gain = |get_metric: fn(&SuiteKind) -> Option<f64>| {
            format_gain(get_metric(&system.suites[0]), get_metric(&system.suites[1]))
        };
        let (internal, output) =
            (format_metric_gain(|suite| suite.internal.raw), format_metric_gain(|suite| suite.output.raw));
        row![
            system.name,
            format_metric_gain(|suite| suite.inlined_mcdc),
            internal,
            format_p_value(system.p_internal),
            output,
            format_p_value(system.p_output)
        ]
    }));
    let paper_table = vec![
        row!["the paper's system", "MC/DC", "internal", "output"],
        row!["DWM_1", "+13.7%", "+10.0%", "+19.4%"],
        row!["DWM_2", "+49.4%", "+35.2%", "+51.8%"],
        row!["DWM_3", "+635.3%", "+1489%", "+5940%"],
        row!["Latctl_Batch", "+13.3%", "+24.8%", "+32.9%"],
        row!["Vertmax_Batch", "+15.7%", "+11.5%", "+11.6%"],
    ];
    let description = "\
        The relative gain of inlined suites over those for the code as written, in MC/DC of the inlined form and in \
        mutants killed, as in the second paper's Table 4. p is from an exact one-sided permutation test on nine \
        observations a side. The paper studied other systems.";
    Section {
        title: "What inlining gains",
        description: description.into(),
        tables: vec![table, paper_table],
        chart: None,
    }
}

fn build_empty_section(title: &'static str, reason: &str) -> Section {
    Section { title, description: reason.into(), tables: Vec::new(), chart: None }
}

fn format_gain(before: Option<f64>, after: Option<f64>) -> String {
    let gain = before.zip(after).and_then(|(before, after)| compute_percentage(after - before, before));
    gain.map_or("-".into(), |gain| format!("{gain:+.1}%"))
}

fn format_p_value(p_value: f64) -> String {
    if p_value < 0.001 { "<0.001".into() } else { format!("{p_value:.3}") }
}
