//! The subcommand `study`, which runs the two papers' experiments on the user's code.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Instant;

use fencepost_core::format::Style;
use fencepost_core::request::Options;
use fencepost_core::study::Study;
use fencepost_core::workspace::{Project, Workspace};

use super::override_list;
use crate::arguments::StudyArguments;
use crate::destination::Destination;
use crate::error::{EXIT_INTERRUPTED, EXIT_SUCCESS, Result, create_error};
use crate::executor::Executor;
use crate::overwrite_guard::OverwriteGuard;
use crate::project::load_project;
use crate::{save, schedule, terminal};

struct OutputFile {
    path: PathBuf,
    /// If this is `None` or not one of [`Study::FORMATS`], the format is `text`.
    format: Option<String>,
}

pub fn execute_study(arguments: &StudyArguments) -> Result<u8> {
    let outputs = arguments.output.iter().map(|output| resolve_output(output, arguments.format.as_deref()));
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    let executor = &Executor::new(arguments.jobs);
    let (project, settings_paths) = load_project(&arguments.sources, executor)?;
    let guard = OverwriteGuard::new(&project, &settings_paths, &[]);
    let check_outputs = |project: &Project| {
        for output in &outputs {
            guard.check_output(&project.program, &output.path, None)?;
        }
        save::check_overwrites(outputs.iter().map(|output| &*output.path), arguments.force)
    };
    check_outputs(&project)?;
    let configured = project.config.create_options(&project.program);
    let options = Options {
        functions: arguments.function.clone(),
        outputs: override_list(&arguments.output_names, configured.outputs),
        from_reset: arguments.from_reset || configured.from_reset,
        effort: arguments.effort.unwrap_or(configured.effort),
        ..configured
    };
    let workspace = Workspace::new(project, options)?;
    let project = workspace.project();
    terminal::print_warnings(&[project.list_warnings(), workspace.list_study_warnings()].concat());

    let (project_copy, _) = load_project(&arguments.sources, executor)?;
    let start_time = Instant::now();
    let get_seconds = || start_time.elapsed().as_secs_f64();
    let study = workspace.run_study(project_copy.program, arguments.seed, &get_seconds, |functions, task| {
        let batch = schedule::map_functions(project, functions, executor, task)?;
        Ok((!batch.is_interrupted).then_some(batch.results))
    })?;
    let Some(study) = study else {
        terminal::print_status("interrupted: a partial study would be misleading, so no output is written");
        return Ok(EXIT_INTERRUPTED);
    };

    check_outputs(project)?;
    let stdout_format = if outputs.is_empty() { arguments.format.as_deref() } else { None };
    terminal::write_stdout(render_study(&study, stdout_format, terminal::detect_style(&std::io::stdout())).as_bytes())?;
    let files = (outputs.iter())
        .map(|output| (output.path.clone(), render_study(&study, output.format.as_deref(), Style::default())));
    save::write_files(&Vec::from_iter(files), executor)?;
    Ok(EXIT_SUCCESS)
}

fn render_study(study: &Study, format: Option<&str>, style: Style) -> String {
    let rendered = format.and_then(|format| study.render(format, style));
    rendered.or_else(|| study.render("text", style)).unwrap_or_default()
}

/// Takes the format from the prefix of `destination` (as in `json:out`), else from `format_flag`, else from the extension.
fn resolve_output(destination: &Destination, format_flag: Option<&str>) -> Result<OutputFile> {
    let path = PathBuf::from(&destination.path);
    let prefix = destination.format.map(|format| format.name);
    if prefix.is_some_and(|name| !Study::FORMATS.contains(&name)) {
        return Err(create_error(format!("the formats of a study are {}", Study::FORMATS.join(", "))));
    }
    let format = prefix.or(format_flag).or(path.extension().and_then(OsStr::to_str)).map(str::to_lowercase);
    Ok(OutputFile { path, format })
}
