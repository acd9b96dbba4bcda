//! The description of one route, as its handler's arguments and result fill it in.

use std::collections::BTreeMap;

use compliance_core::models::Role;
use serde_json::{Value, json};
use utoipa::ToSchema;

#[derive(Default)]
pub(crate) struct Operation {
    /// The least role that may call it.
    pub role: Option<Role>,
    /// The schemas of the ids in the path, in order.
    pub(super) ids: Vec<Value>,
    pub(super) parameters: Vec<Value>,
    pub(super) body: Option<Value>,
    pub(super) replies: BTreeMap<u16, Value>,
    /// The named schemas that it refers to.
    pub(super) schemas: BTreeMap<String, Value>,
}

impl Operation {
    /// A reference to `T`'s schema. A generic type has no name of its own, so it is spelled out.
    pub(crate) fn schema<T: ToSchema>(&mut self) -> Value {
        let mut schema = self.spelled_out::<T>();
        let Some((_, parameter)) = std::any::type_name::<T>().split_once('<') else {
            return if schema["type"] == "string" { schema } else { self.named(&T::name(), schema) };
        };
        // utoipa does not tell the name of what a page or a batch holds, and generated clients want one.
        if let Some(item) = schema.pointer_mut("/properties/items/items").filter(|_| !parameter.contains('<')) {
            let name = parameter.trim_end_matches('>').rsplit("::").next().unwrap_or(parameter);
            *item = self.named(name, item.take());
        }
        schema
    }

    fn named(&mut self, name: &str, schema: Value) -> Value {
        self.schemas.insert(name.to_owned(), schema);
        reference(name)
    }

    fn spelled_out<T: ToSchema>(&mut self) -> Value {
        let mut parts = Vec::new();
        T::schemas(&mut parts);
        self.schemas.extend(parts.into_iter().map(|(name, schema)| (name, json!(schema))));
        json!(T::schema())
    }

    pub(crate) fn path_id<T: ToSchema>(&mut self) {
        let schema = self.schema::<T>();
        self.ids.push(schema);
    }

    /// One query parameter for each field of `T`.
    pub(crate) fn query<T: ToSchema>(&mut self) {
        let schema = self.spelled_out::<T>();
        let fields = schema["properties"].as_object().expect("query parameters are a struct without flattened fields");
        for (name, field) in fields {
            let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let mut field = without_null(field);
            let description = field.as_object_mut().and_then(|field| field.remove("description"));
            let mut parameter = json!({"name": name, "in": "query", "required": required, "schema": field});
            if let Some(description) = description {
                parameter["description"] = description;
            }
            self.parameters.push(parameter);
        }
    }

    pub(crate) fn header(&mut self, name: &str) {
        self.parameters.push(json!({"name": name, "in": "header", "required": true, "schema": {"type": "string"}}));
    }

    pub(crate) fn body(&mut self, media_type: &str, schema: Value) {
        self.body = Some(json!({"required": true, "content": {media_type: {"schema": schema}}}));
    }

    pub(crate) fn json_reply<T: ToSchema>(&mut self, status: u16) {
        let content = json!({"application/json": {"schema": self.schema::<T>()}});
        self.reply(status, Some(content));
    }

    /// `content` is an OpenAPI map from media types to their schemas.
    pub(crate) fn reply(&mut self, status: u16, content: Option<Value>) {
        let reason = axum::http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        let mut reply = json!({"description": reason});
        if let Some(content) = content {
            reply["content"] = content;
        }
        self.replies.insert(status, reply);
    }
}

pub(super) fn reference(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

/// An optional field may be `null` in JSON, but a query has no way to say that.
fn without_null(field: &Value) -> Value {
    if let Some(value) = field["oneOf"].as_array().and_then(|any| any.iter().find(|one| one["type"] != "null")) {
        return value.clone();
    }
    let mut field = field.clone();
    if let Some(kind) = field["type"].as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null")).cloned() {
        field["type"] = kind;
    }
    field
}
