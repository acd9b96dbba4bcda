//! Lets only the operator through.

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};

use crate::{
    error::{ApiError, Reply},
    gates::bearer,
    router::App,
};

pub(crate) async fn require_admin_token(State(app): State<App>, request: Request, next: Next) -> Reply<Response> {
    match (&app.gates.admin_token, bearer(request.headers())) {
        (Some(token), Some(presented)) if token.matches(presented) => Ok(next.run(request).await),
        _ => Err(ApiError::unauthorized("the admin token")),
    }
}
