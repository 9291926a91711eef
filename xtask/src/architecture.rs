//! Checks the imports of the Rust sources: no cycle among sibling modules, and no import against the layers that
//! `docs/architecture.md` lists.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use syn::visit::{self, Visit};

const SOURCE_DIRECTORIES: [&str; 7] =
    ["grammar/src", "core/solver/src", "core/report/src", "core/src", "cli/src", "wasm/src", "xtask/src"];
const LAYERED_DIRECTORY: &str = "core/src";
const LAYERS_HEADING: &str = "## Modules of the core";

type ModulePath = Vec<String>;
/// For each module, the siblings that it or one of its descendants imports from.
type ImportGraph = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

pub fn check_imports(workspace: &Path) -> Result<()> {
    let mut violations = Vec::new();
    for directory in SOURCE_DIRECTORIES {
        let graph = build_import_graph(&read_modules(&workspace.join(directory))?)?;
        violations.extend(list_cycles(&graph).into_iter().map(|cycle| format!("{directory}: {cycle}")));
        if directory == LAYERED_DIRECTORY {
            violations.extend(check_layers(&graph, &fs::read_to_string(workspace.join("docs/architecture.md"))?));
        }
    }
    ensure!(violations.is_empty(), "imports that break the architecture:\n{}", violations.join("\n"));
    Ok(())
}

/// Returns the source text of each module under `directory`, apart from test modules.
fn read_modules(directory: &Path) -> Result<BTreeMap<ModulePath, String>> {
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(directory) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let relative_path = path.strip_prefix(directory)?.with_extension("");
            let segments = relative_path.iter().map(|segment| segment.to_string_lossy().into_owned());
            let module = Vec::from_iter(segments.filter(|segment| !["mod", "lib", "main"].contains(&&**segment)));
            if !module.iter().any(|segment| segment == "tests") {
                *modules.entry(module).or_insert_with(String::new) += &fs::read_to_string(&path)?;
            }
        }
    }
    Ok(modules)
}

fn build_import_graph(modules: &BTreeMap<ModulePath, String>) -> Result<ImportGraph> {
    let mut graph = ImportGraph::from_iter(modules.keys().map(|module| (module.clone(), BTreeSet::new())));
    for (module, source) in modules {
        let mut collector = PathCollector::default();
        collector.visit_file(&syn::parse_file(source).with_context(|| format!("can't parse `{}`", module.join("::")))?);
        for target in collector.paths.iter().filter_map(|path| resolve_path(module, path)) {
            let depth = module.iter().zip(&target).take_while(|(left, right)| left == right).count();
            if depth < module.len() && depth < target.len() && modules.contains_key(&target[..=depth]) {
                graph.entry(module[..=depth].to_vec()).or_default().insert(target[..=depth].to_vec());
            }
        }
    }
    Ok(graph)
}

/// Returns `path` relative to the crate's root, if it starts with `crate` or `super` in `module`.
fn resolve_path(module: &[String], path: &[String]) -> Option<ModulePath> {
    match path.iter().take_while(|segment| *segment == "super").count() {
        0 => path.split_first().filter(|(first, _)| *first == "crate").map(|(_, rest)| rest.to_vec()),
        count => Some([&module[..module.len().checked_sub(count)?], &path[count..]].concat()),
    }
}

/// Describes each import in `graph` that is part of a cycle.
fn list_cycles(graph: &ImportGraph) -> Vec<String> {
    let is_reachable = |start: &ModulePath, goal: &ModulePath| {
        let (mut stack, mut visited) = (vec![start], BTreeSet::new());
        while let Some(module) = stack.pop() {
            stack.extend(graph[module].iter().filter(|target| visited.insert(*target)));
        }
        visited.contains(goal)
    };
    let imports = graph.iter().flat_map(|(module, targets)| targets.iter().map(move |target| (module, target)));
    let cyclic_imports = imports.filter(|(module, target)| is_reachable(target, module));
    cyclic_imports
        .map(|(module, target)| format!("`{}` imports `{}` in a cycle", module.join("::"), target.join("::")))
        .collect()
}

/// Describes each top-level module that the table in `page` lacks, and each import from a later row of that table.
fn check_layers(graph: &ImportGraph, page: &str) -> Vec<String> {
    let section =
        page.split_once(LAYERS_HEADING).map_or("", |(_, rest)| rest).split("\n## ").next().unwrap_or_default();
    let first_cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let layers = Vec::from_iter(first_cells.map(|cell| Vec::from_iter(cell.split(['`', ',', ' ']))));
    let find_layer = |name: &str| layers.iter().position(|layer| layer.contains(&name));
    let mut violations = Vec::new();
    for (module, targets) in graph {
        let [name] = &module[..] else { continue };
        let Some(layer) = find_layer(name) else {
            violations.push(format!("the architecture page doesn't list `{name}`"));
            continue;
        };
        let later_targets = targets.iter().filter(|target| find_layer(&target[0]) > Some(layer));
        violations
            .extend(later_targets.map(|target| format!("`{name}` imports `{}`, which is in a later layer", target[0])));
    }
    violations
}

/// Collects the paths in `use` items and in code. Inline modules hold tests, and are skipped.
#[derive(Default)]
struct PathCollector {
    paths: Vec<ModulePath>,
    prefix: ModulePath,
}

impl Visit<'_> for PathCollector {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        let depth = self.prefix.len();
        if let syn::UseTree::Path(syn::UsePath { ident, .. })
        | syn::UseTree::Name(syn::UseName { ident })
        | syn::UseTree::Rename(syn::UseRename { ident, .. }) = tree
        {
            self.prefix.push(ident.to_string());
            self.paths.push(self.prefix.clone());
        }
        visit::visit_use_tree(self, tree);
        self.prefix.truncate(depth);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_graph(sources: &[(&str, &str)]) -> ImportGraph {
        let modules =
            sources.iter().map(|(path, source)| (path.split("::").map(String::from).collect(), source.to_string()));
        build_import_graph(&modules.collect()).unwrap()
    }

    #[test]
    fn a_cycle_through_a_nested_module_is_reported() {
        let sources =
            [("a", "use crate::{b::Item, c};"), ("b", ""), ("b::inner", "fn f() { super::super::a::g() }"), ("c", "")];
        assert_eq!(list_cycles(&build_graph(&sources)), ["`a` imports `b` in a cycle", "`b` imports `a` in a cycle"]);
        assert!(list_cycles(&build_graph(&sources[..2])).is_empty());
    }

    #[test]
    fn an_import_from_a_later_layer_and_an_unlisted_module_are_reported() {
        let graph = build_graph(&[("a", "use crate::b::Item;"), ("b", ""), ("c", "use crate::a::Item;")]);
        let violations = check_layers(&graph, &format!("{LAYERS_HEADING}\n| `a` | First |\n| `b` | Second |\n"));
        assert_eq!(
            violations,
            ["`a` imports `b`, which is in a later layer", "the architecture page doesn't list `c`"]
        );
    }
}
