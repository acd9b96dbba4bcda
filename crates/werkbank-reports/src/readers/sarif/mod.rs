//! SARIF 2.1.0: logs, runs, and whether a run is complete.

mod locations;
mod messages;
mod model;
mod packages;
mod results;
mod rules;

use self::{
    locations::Locations,
    model::{Invocation, Log, Run},
    results::RunReader,
    rules::Rules,
};
use crate::{Format, ReadError, draft::Draft, json::Document};

pub(super) fn read(json: Document<'_>, draft: &mut Draft<'_>) -> Result<(), ReadError> {
    let log: Log = json.parse()?;
    if !log.version.is_empty() && !log.version.starts_with("2.1") {
        return Err(ReadError::invalid(
            Format::Sarif,
            "its `version` is not 2.1.0; have the scanner write SARIF 2.1.0",
        ));
    }
    if log.runs.get() != "null" {
        json.each(log.runs.get(), |run: Run| read_run(json, &run, draft))?;
    }
    if draft.scanners.is_empty() {
        draft.fail("the report holds no run");
    }
    Ok(())
}

fn read_run<'a>(json: Document<'a>, run: &Run<'a>, draft: &mut Draft<'_>) -> Result<(), ReadError> {
    let driver = &run.tool.driver;
    // A scanner's name is part of a finding's identity, and these change with the release or with a login.
    let tool = match driver.name.trim().to_lowercase().as_str() {
        "semgrep oss" | "semgrep pro" => "semgrep".to_owned(),
        "owasp zap" | "zaproxy" => "zap".to_owned(),
        name => name.to_owned(),
    };
    if tool.is_empty() && draft.options.scanner.is_none() {
        return Err(ReadError::invalid(Format::Sarif, "a run has no `tool.driver.name`; name it with --scanner"));
    }
    if run.external_property_file_references.as_ref().is_some_and(|files| !files.results.0.is_empty()) {
        return Err(ReadError::invalid(Format::Sarif, "a run keeps its results in other files; merge them into one"));
    }
    let scanner = draft.ran(&tool, driver.semantic_version.clone().or(driver.version.clone()).some());
    let reader = RunReader::new(run, tool, scanner, Rules::new(run), Locations::new(run));
    for invocation in &run.invocations.0 {
        check(invocation, &reader, draft);
    }
    match run.results {
        Some(results) => json.each(results.get(), |result| reader.add(result, draft)),
        None => {
            draft.fail(format!("{} did not run: the report has no `results`", reader.scanner));
            Ok(())
        }
    }
}

/// An error about one file leaves that file unread. Any other error fails the run (§3.20.21, §3.20.22).
fn check(invocation: &Invocation, reader: &RunReader<'_>, draft: &mut Draft<'_>) {
    let mut error = None;
    for notification in
        invocation.tool_execution_notifications.0.iter().chain(&invocation.tool_configuration_notifications.0)
    {
        let physical = notification.locations.0.as_ref().and_then(|location| location.physical_location.as_ref());
        let path = physical.and_then(|physical| reader.locations.path(physical.artifact_location.as_ref()?, draft));
        let is_error = notification.level.is("error");
        match path {
            Some(path) if is_error => drop(draft.unread_paths.insert(path)),
            None if is_error => error = error.or(Some(notification.message.as_ref())),
            _ => {}
        }
    }
    if error.is_some() || invocation.execution_successful.is("false") {
        let error = error.flatten().map(|message| messages::text(message, None, &reader.run.tool.driver, 1_000));
        let reasons = [
            error.as_deref().unwrap_or(""),
            &invocation.process_start_failure_message,
            &invocation.exit_code_description,
        ];
        let reason = reasons.into_iter().find(|reason| !reason.is_empty()).unwrap_or("`executionSuccessful` is false");
        draft.fail(format!("{} reports that its run failed: {reason}", reader.scanner));
    }
}
