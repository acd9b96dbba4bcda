//! Adding a target: by upload, git URL, web URL or report.

use axum::response::Response;
use compliance_core::models::{NewTarget, Target};
use maud::html;
use werkbank_service::Error;

use super::{ADD_PATH, PATH, form, import, page::start_scan};
use crate::console::{
    fields::{Fields, link},
    problem::{Answer, Problem},
    upload::Uploaded,
    view::{self, Section, Tab},
    visitor::Visitor,
};

const WAYS: [(&str, &str); 4] =
    [("", "Upload"), ("git", "Git repository"), ("web", "Web application"), ("report", "Report")];

pub(crate) async fn show(visitor: Visitor, query: Fields) -> Answer {
    page(&visitor, &query, &Fields::default(), None).await
}

async fn page(visitor: &Visitor, query: &Fields, fields: &Fields, problem: Option<&Problem>) -> Answer {
    let from = WAYS.iter().map(|way| way.0).find(|way| Some(*way) == query.get("from")).unwrap_or("");
    let here = |way| link(ADD_PATH, &[("from", way)]);
    let tabs = WAYS.map(|(way, text)| Tab { href: here(way), text: text.into(), count: None, current: way == from });
    let scanners = form::scanners(visitor, fields).await?;
    let body = html! {
        (view::crumbs(&[(PATH, "Targets")]))
        (view::heading("Add target", "A target is one branch of one code base, or one application.", html! {}))
        (view::tabs("Source", tabs))
        form.panel.stack.padded.narrow method="post" action=(here(from)) enctype="multipart/form-data" {
            (visitor.form_token())
            (view::refusal(problem))
            (form::name(fields))
            @match from {
                "git" => { (form::git(fields)) (scanners) (form::labels(fields)) (form::schedule(fields)) }
                "web" => { (form::web(fields)) (scanners) (form::labels(fields)) (form::schedule(fields)) }
                "report" => (import::inputs(fields)),
                _ => { (scanners) (form::labels(fields)) (form::files()) }
            }
            .row {
                button.button.primary { @if from == "report" { "Add and import" } @else { "Add and scan" } }
                a.button href=(PATH) { "Cancel" }
            }
        }
    };
    Ok(visitor.page(Section::Targets, "Add target", body))
}

pub(crate) async fn save(query: Fields, mut upload: Uploaded) -> Answer<Response> {
    let added = match query.get("from") {
        Some("report") => with_report(&mut upload).await,
        from => match with_source(from, &mut upload).await {
            // The target now exists, so a scan that is refused must not bring this form back.
            Ok(target) => return start_scan(&upload.visitor, &target.id).await,
            Err(error) => Err(error.into()),
        },
    };
    match added {
        Ok(response) => Ok(response),
        Err(problem) => Ok(problem.with(page(&upload.visitor, &query, &upload.fields, Some(&problem)).await?)),
    }
}

async fn with_source(from: Option<&str>, upload: &mut Uploaded) -> Result<Target, Error> {
    let uploaded = upload.source().await?;
    let fields = &upload.fields;
    let mut new = NewTarget::new(fields.get("name").unwrap_or(""));
    new.source = Some(match from {
        Some("git") => form::git_source(fields),
        Some("web") => form::web_source(fields),
        _ => uploaded.ok_or_else(form::no_files)?,
    });
    (new.job_types, new.labels) = (form::some_job_types(fields)?, fields.list("labels"));
    (new.schedule, new.time_zone) = (fields.text("schedule"), fields.text("time_zone"));
    upload.visitor.scope.create_target(new).await
}

async fn with_report(upload: &mut Uploaded) -> Answer<Response> {
    let report = upload.report().await?;
    let target = upload.visitor.scope.create_target(NewTarget::new(upload.fields.get("name").unwrap_or(""))).await?;
    import::land(&upload.visitor, &upload.fields, &target.id, Ok(report)).await
}
