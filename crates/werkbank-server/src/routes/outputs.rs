//! What a handler may return. The type says the status, so the reply and its description agree.

use std::marker::PhantomData;

pub(crate) use axum::response::NoContent;
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::Operation;
use crate::error::Reply;

/// The result of a handler.
pub(crate) trait Output {
    fn describe(operation: &mut Operation);
}

impl<T: Output> Output for Reply<T> {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
    }
}

impl<T: ToSchema> Output for Json<T> {
    fn describe(operation: &mut Operation) {
        operation.json_reply::<T>(200);
    }
}

impl Output for NoContent {
    fn describe(operation: &mut Operation) {
        operation.reply(204, None);
    }
}

macro_rules! json_with_status {
    ($($name:ident $status:ident),+) => {$(
        pub(crate) struct $name<T>(pub T);

        impl<T: Serialize> IntoResponse for $name<T> {
            fn into_response(self) -> Response {
                (StatusCode::$status, Json(self.0)).into_response()
            }
        }

        impl<T: ToSchema> Output for $name<T> {
            fn describe(operation: &mut Operation) {
                operation.json_reply::<T>(StatusCode::$status.as_u16());
            }
        }
    )+};
}

json_with_status!(Created CREATED, Accepted ACCEPTED);

/// One of two replies with different statuses.
pub(crate) enum Either<A, B> {
    This(A),
    That(B),
}

impl<A: IntoResponse, B: IntoResponse> IntoResponse for Either<A, B> {
    fn into_response(self) -> Response {
        match self {
            Self::This(reply) => reply.into_response(),
            Self::That(reply) => reply.into_response(),
        }
    }
}

impl<A: Output, B: Output> Output for Either<A, B> {
    fn describe(operation: &mut Operation) {
        A::describe(operation);
        B::describe(operation);
    }
}

/// Names what a [`Raw`] reply may hold.
pub(crate) trait MediaTypes {
    const ALL: &'static [&'static str];
}

pub(crate) struct PlainText;

impl MediaTypes for PlainText {
    const ALL: &'static [&'static str] = &["text/plain"];
}

/// A 200 that the handler builds itself, with one of `M`'s media types.
pub(crate) struct Raw<M>(Response, PhantomData<M>);

impl<M> Raw<M> {
    pub(crate) fn new(reply: impl IntoResponse) -> Self {
        Self(reply.into_response(), PhantomData)
    }
}

impl<M> IntoResponse for Raw<M> {
    fn into_response(self) -> Response {
        self.0
    }
}

impl<M: MediaTypes> Output for Raw<M> {
    fn describe(operation: &mut Operation) {
        operation.reply(200, Some(M::ALL.iter().map(|media_type| (*media_type, json!({}))).collect()));
    }
}
