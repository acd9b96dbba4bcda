//! The `plc-provision` job: reads, checks, runs and probes every program under a directory.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    io,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use compliance_core::{
    fingerprint::Fingerprint,
    models::{
        DastFinding,
        werkbank::{JobResult, ResultStatus},
    },
};

use crate::{
    DYNAMIC_SCANNER, STATIC_SCANNER, on_large_stack,
    plan::{self, Plan},
    probe,
    program::Program,
    project::{Names, Project},
    rules::{self, Flaw},
    source::Diagnostic,
    syntax::ast::Name,
};

/// How many reasons `error` spells out. `unread_paths` is always whole.
const REASONS_SHOWN: usize = 50;

/// Scans the PLC files under `root`. It blocks until it is done or `cancel` is set, and leaves nothing running.
pub fn scan(root: &Path, cancel: &AtomicBool) -> JobResult {
    let result = on_large_stack(|| scan_project(&Project::load(root, cancel), None, cancel));
    let mut result = result.unwrap_or_else(|error| JobResult::failed(format!("the PLC scan stopped: {error}"), false));
    result.scanner_version = Some(env!("CARGO_PKG_VERSION").to_owned());
    result
}

pub(crate) fn scan_project(project: &Project, budget: Option<u64>, cancel: &AtomicBool) -> JobResult {
    let mut job = Job {
        project,
        budget,
        cancel,
        flaws: Vec::new(),
        dynamic: Vec::new(),
        unread: BTreeSet::new(),
        reasons: Vec::new(),
        used: BTreeSet::new(),
        not_executed: Vec::new(),
        executed: BTreeSet::new(),
        ran: false,
    };
    let outcome = job.run();
    if cancel.load(Ordering::Relaxed) {
        return JobResult::new(ResultStatus::Cancelled);
    }
    match outcome {
        Ok(()) => job.result(),
        Err(error) => JobResult::failed(format!("the soft PLC could not be probed on a loopback port: {error}"), true),
    }
}

/// Why a file is unread.
#[derive(PartialEq, Eq, Hash)]
enum Reason {
    At(Diagnostic),
    Plain(String),
}

struct Job<'j> {
    project: &'j Project,
    /// The probe's, in place of the usual one.
    budget: Option<u64>,
    cancel: &'j AtomicBool,
    flaws: Vec<Flaw>,
    dynamic: Vec<(DastFinding, Fingerprint)>,
    unread: BTreeSet<String>,
    reasons: Vec<Reason>,
    /// The files that some program draws on.
    used: BTreeSet<u32>,
    not_executed: Vec<(Name, Diagnostic)>,
    /// POUs, by file and name.
    executed: BTreeSet<(u32, String)>,
    ran: bool,
}

impl Job<'_> {
    fn run(&mut self) -> io::Result<()> {
        let project = self.project;
        for (path, reason) in &project.unloaded {
            self.unread.insert(path.clone());
            self.reasons.push(Reason::Plain(reason.clone()));
        }
        for file in &project.files[1..] {
            rules::text::check_file(file, &mut self.flaws);
            if let Err(diagnostic) = &file.unit {
                self.leave_unread(&[diagnostic.span.file], Some(Reason::At(diagnostic.clone())));
            }
        }
        let some_did_not_parse = !self.unread.is_empty();
        let names = Names::new(project);
        let plans = plan::plans(project, &names);
        for plan in plans.iter().take_while(|_| !self.cancel.load(Ordering::Relaxed)) {
            self.check(plan, &names)?;
        }
        // A library's POU may compile only as part of the program that supplies its globals.
        for (name, Diagnostic { span, message }) in std::mem::take(&mut self.not_executed) {
            if !self.executed.contains(&(name.span.file, name.text.clone())) {
                let message = format!("`{}` was not executed: {message}", name.text);
                self.leave_unread(&[name.span.file], Some(Reason::At(Diagnostic { span, message })));
            }
        }
        // What a library's findings are depends on its callers, and the file that did not parse may be one.
        for plan in plans.iter().filter(|plan| some_did_not_parse && !self.used.contains(&plan.file)) {
            let path = &project.files[plan.file as usize].source.path;
            if !plan.unit.pous.is_empty() && self.unread.insert(path.clone()) {
                self.reasons
                    .push(Reason::Plain(format!("{path}: not executed: no program that could be read uses it")));
            }
        }
        Ok(())
    }

    fn leave_unread(&mut self, files: &[u32], why: Option<Reason>) {
        self.unread.extend(files.iter().map(|file| self.project.files[*file as usize].source.path.clone()));
        self.reasons.extend(why);
    }

    fn check<'p>(&mut self, plan: &Plan<'p>, names: &Names<'p>) -> io::Result<()> {
        let program = plan.compile(names);
        rules::text::check_unit(plan.file, plan.unit, names, self.cancel, &mut self.flaws);
        rules::check_program(self.project, &program, &mut self.flaws);
        self.not_executed.extend(program.not_executed.iter().cloned());
        self.executed.extend(program.pous.iter().filter(|pou| pou.live).map(|pou| (pou.span.file, pou.name.clone())));
        if let Some(why) = &program.incomplete {
            let told = program.not_executed.iter().any(|(_, known)| known == why);
            let reason = Reason::At(Diagnostic { message: format!("not executed: {}", why.message), ..*why });
            self.leave_unread(&program.files, (!told).then_some(reason));
        }
        if program.pous.iter().any(|pou| pou.live) {
            self.used.extend(&program.files);
            self.examine(&program, &self.project.files[plan.file as usize].source.path)?;
        }
        Ok(())
    }

    fn examine(&mut self, program: &Program, path: &str) -> io::Result<()> {
        let mut analysis = rules::flow::analyse(program, self.cancel);
        self.flaws.append(&mut analysis.flaws);
        let budget = self.budget.unwrap_or_else(|| probe::budget(self.project, program));
        let probed = probe::probe(self.project, program, &analysis, budget, self.cancel)?;
        self.ran |= probed.own_fault.is_none() || !probed.findings.is_empty();
        self.dynamic.extend(probed.findings);
        if let Some(fault) = probed.own_fault {
            let message = format!("the program stops by itself, with every input at its initial value: {}", fault.kind);
            self.leave_unread(&program.files, Some(Reason::At(Diagnostic { span: fault.span, message })));
        }
        let cuts = [
            (!analysis.complete).then(|| "the value analysis was cut short by its budget".to_owned()),
            probed
                .cut_short
                .map(|progress| format!("the probe was cut short by its budget of {budget} steps: {progress}")),
        ];
        for cut in cuts.into_iter().flatten() {
            self.leave_unread(&program.files, Some(Reason::Plain(format!("{path}: {cut}"))));
        }
        Ok(())
    }

    fn result(mut self) -> JobResult {
        let mut result = JobResult::new(if self.ran { ResultStatus::Succeeded } else { ResultStatus::Failed });
        if self.ran {
            result.covered = vec![STATIC_SCANNER.to_owned(), DYNAMIC_SCANNER.to_owned()];
        } else if self.reasons.is_empty() {
            let what = if self.project.files.len() > 1 {
                "the files hold no PROGRAM"
            } else {
                "there is no .st or PLCopen .xml file"
            };
            self.reasons.push(Reason::Plain(format!("nothing was executed: {what}")));
        }
        result.error = self.error();
        result.findings = rules::report::findings(self.project, self.flaws);
        result.unread_paths = self.unread.into_iter().collect();
        // Two programs that share a file see the same flaw; two that only share their names are twins.
        let (mut seen, mut twins) = (BTreeSet::new(), HashMap::new());
        for (mut finding, fingerprint) in self.dynamic {
            if seen.insert((finding.file_path.clone(), fingerprint.to_string())) {
                let twin = twins.entry(fingerprint).and_modify(|twin| *twin += 1).or_insert(1);
                finding.fingerprint = Some(fingerprint.with_twin(*twin).to_string());
                result.dast_findings.push(finding);
            }
        }
        result
    }

    fn error(&self) -> Option<String> {
        let mut seen = HashSet::new();
        let mut distinct = self.reasons.iter().filter(|reason| seen.insert(*reason));
        let describe = |reason: &Reason| match reason {
            Reason::At(diagnostic) => self.project.describe(diagnostic),
            Reason::Plain(text) => compliance_core::text::single_line(text).into_owned(),
        };
        let mut lines: Vec<String> = distinct.by_ref().take(REASONS_SHOWN).map(describe).collect();
        let more = distinct.count();
        lines.extend((more > 0).then(|| format!("and {more} more")));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;

    #[test]
    fn a_probe_that_runs_out_of_budget_says_so_and_leaves_the_file_unread() {
        let source = |name, text: &str| Source::structured_text(name, text.to_owned());
        let project = Project::new([
            source("blocks.st", include_str!("../../../examples/pump-station/blocks.st")),
            source("station.st", include_str!("../../../examples/pump-station/station.st")),
        ]);
        let result = scan_project(&project, Some(50_000), &AtomicBool::new(false));
        assert!(result.error.unwrap().starts_with("station.st: the probe was cut short by its budget of 50000 steps"));
        assert_eq!(result.unread_paths, ["blocks.st", "station.st"]);
        assert!(!result.dast_findings.is_empty());
    }
}
