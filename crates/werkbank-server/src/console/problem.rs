//! How a console request ends: with a page, a redirect, or a page that says what went wrong.

use std::time::Duration;

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Redirect, Response},
};
use maud::{Markup, html};

use super::{
    cookies,
    view::{self, Icon},
};
use crate::error::ApiError;

pub(super) type Answer<T = Html<String>> = Result<T, Problem>;

/// The API's error, with the same status, for people.
#[derive(Clone)]
pub(super) struct Problem {
    pub status: StatusCode,
    pub message: String,
}

impl<E: Into<ApiError>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        Self { status: error.status, message: view::sentence(&error.body.error.message) }
    }
}

impl Problem {
    pub(crate) fn title(&self) -> &'static str {
        match self.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::PAYMENT_REQUIRED => "Not allowed",
            status if status.is_server_error() => "The server has a problem",
            _ => "That did not work",
        }
    }

    pub(crate) fn panel(&self) -> Markup {
        html! {
            .panel.empty {
                (Icon::Warning)
                h1 { (self.title()) }
                p { (self.message) }
                .row { a.button href="/console" { "Go to the overview" } }
            }
        }
    }

    /// Answers with the form that was refused, so that nothing typed is lost.
    pub(crate) fn with(&self, page: Html<String>) -> Response {
        (self.status, page).into_response()
    }
}

impl IntoResponse for Problem {
    /// Behind the gate, this is replaced by the same message within the visitor's frame.
    fn into_response(self) -> Response {
        let mut response = self.with(view::door(self.title(), view::Theme::System, self.panel()));
        response.extensions_mut().insert(self);
        response
    }
}

/// Sends the browser on to `path`, which then says `notice` once.
pub(super) fn done(path: &str, notice: &str) -> Response {
    let mut response = Redirect::to(path).into_response();
    cookies::NOTICE.set(&mut response, notice, Duration::from_secs(30), false);
    response
}
