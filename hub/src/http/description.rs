//! Completes `/openapi.json` with what all routes have in common: how to log in, failures, and the
//! limits on fields. A field's name has one meaning throughout, so its limits are stated once.

use roomlet_internal::bounds::{
    HOST_GRACE_MS, MAX_CELL_SIZE, MAX_LONG_TEXT_BYTES, MAX_PROPERTY_ENTRIES, MAX_ROOM_PLAYERS,
    MAX_TEXT_BYTES, TICK_RATES,
};
use serde_json::{Value, json};
use utoipa::openapi::OpenApi;

use super::{accounts, relays, rooms};
use crate::options::OWN_RELAY;
use crate::passwords;
use crate::store::MAX_SCORE;

const ABOUT: &str = "Bodies are JSON, whatever their `Content-Type`, and `4.0` is a whole number. \
    Unknown fields are ignored, unless a schema forbids them. A body may have 16 KiB, or more for \
    a save or a result, and must arrive in 20 s. An idle connection is closed after 30 s. Times \
    are in seconds since 1970. A write is answered with 200 only once it is on disk.\n\n\
    A player sends a login's `token` as the bearer token. Routes under `/v1/admin` take an \
    operator's ticket instead, which needs no `sub` and may have no `aud`. A ticket that names a \
    `game` reaches only that game's saves, worlds and ranked play, and the relays' addresses.\n\n\
    Percent-encode what goes in a path. A browser or a proxy can still change a part that has a \
    slash, a backslash or only dots. So write `%7F` in its place, and give each such text in order \
    as a `part` in the query: `/v1/saves/tag/%7F?part=levels%2F1`.\n\n\
    Each `maxLength` counts bytes of UTF-8, once typed text is trimmed. \
    `maxPlayers` and `maxSpectators` may be 1,000 together. A name must have something to see. \
    Room `properties` may have 1,024 bytes, and a save's `value` 256 KiB. A `null` field is absent.";
const CONTROL: &str = r"\x00-\x1f\x7f-\x9f";

pub fn completed(description: OpenApi) -> Value {
    let mut all = json!(description);
    all["info"]["description"] = ABOUT.into();
    let bearer = json!({"type": "http", "scheme": "bearer"});
    all["components"]["securitySchemes"] = json!({"player": bearer, "operator": bearer});
    let schemas = all["components"]["schemas"].clone();
    for (_, schema) in entries(&mut all["components"]["schemas"]) {
        open_flattened(schema, &schemas);
    }
    let schemas = all["components"]["schemas"].clone();
    for (path, operations) in entries(&mut all["paths"]) {
        entries(operations).for_each(|(_, operation)| complete(operation, path, &schemas));
    }
    all
}

fn complete(operation: &mut Value, path: &str, schemas: &Value) {
    let error = json!({"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}});
    operation["responses"]["default"] = json!({"description": "A failure", "content": error});
    for parameter in items(operation, "parameters") {
        let limits = match (parameter["in"].as_str(), parameter["name"].as_str()) {
            (Some("path"), _) => text(1, MAX_TEXT_BYTES),
            // A filter takes any text, and then finds nothing.
            (_, Some("game" | "room")) => json!({}),
            (_, name) => limits(name.unwrap_or_default(), path),
        };
        add(&mut parameter["schema"], limits);
        if path.contains("/relays/") {
            parameter["schema"]["not"] = json!({"const": OWN_RELAY});
        }
    }
    if let Some(body) = operation.get_mut("requestBody") {
        let schema = &mut body["content"]["application/json"]["schema"];
        let requires_fields = limit(schema, path, schemas);
        // An empty body is an empty object.
        body["required"] = requires_fields.into();
    }
}

/// Gives the fields of a request their limits, and returns whether it requires any. The schemas that
/// it refers to are copied in, since answers and other routes share them.
fn limit(schema: &mut Value, path: &str, schemas: &Value) -> bool {
    if let Some(referred) = referred(schema, schemas) {
        *schema = referred.clone();
    }
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    for (name, field) in schema.get_mut("properties").into_iter().flat_map(entries) {
        limit(field, path, schemas);
        add(field, limits(name, path));
        if !required.contains(&name.as_str().into())
            && field["type"].as_str().is_some_and(|it| it != "null")
        {
            field["type"] = json!([field["type"], "null"]);
            if let Some(Value::Array(values)) = field.get_mut("enum") {
                values.push(Value::Null);
            }
        }
    }
    if let Some(item) = schema.get_mut("items") {
        limit(item, path, schemas);
    }
    let parts: Vec<_> = items(schema, "allOf").map(|part| limit(part, path, schemas)).collect();
    !required.is_empty() || parts.contains(&true)
}

fn limits(name: &str, path: &str) -> Value {
    let range = |min: i64, max: i64| json!({"minimum": min, "maximum": max});
    let is_room = path.contains("/rooms/") || path.contains("/party/");
    match name {
        "mode" if path.ends_with("/worlds") || path.ends_with("/join_or_create") => {
            json!({"type": "null"})
        }
        "mode" if path.ends_with("/list") => json!({}),
        "game" | "mode" | "queue" | "ladder" | "board" | "account" | "id" | "waitId" => {
            text(1, MAX_TEXT_BYTES)
        }
        "version" if path.contains("{key}") => json!({}),
        "version" | "fromVersion" => text(0, MAX_TEXT_BYTES),
        "name" if path.ends_with("/worlds") => shaped(MAX_TEXT_BYTES, "@"),
        "name" => shaped(MAX_TEXT_BYTES, &format!(r"[^\s{CONTROL}]")),
        "code" | "room" => shaped(MAX_TEXT_BYTES, "[0-9A-Za-z]"),
        "reason" => text(0, MAX_LONG_TEXT_BYTES),
        "text" => shaped(MAX_LONG_TEXT_BYTES, &format!(r"[^\s{CONTROL}]")),
        "token" => shaped(accounts::MAX_PLATFORM_TOKEN_BYTES, &format!(r"[^\s{CONTROL}]")),
        "address" => json!({"maxLength": relays::MAX_ADDRESS_BYTES, "pattern": r"^[^\s/@]+:\d+$"}),
        "publicAddress" => text(1, relays::MAX_ADDRESS_BYTES),
        "password" if path.ends_with("/worlds") => json!({"type": "null"}),
        "password" if is_room => text(0, MAX_TEXT_BYTES),
        "password" if path.ends_with("/password") || path.ends_with("/accounts") => {
            json!({"minLength": passwords::MIN_CHARACTERS, "maxLength": passwords::MAX_BYTES})
        }
        "password" | "oldPassword" => json!({"maxLength": passwords::MAX_BYTES}),
        "properties" => json!({"maxProperties": MAX_PROPERTY_ENTRIES}),
        "maxPlayers" => range(1, MAX_ROOM_PLAYERS.into()),
        "maxSpectators" => range(0, i64::from(MAX_ROOM_PLAYERS) - 1),
        "hostGraceMs" => range((*HOST_GRACE_MS.start()).into(), (*HOST_GRACE_MS.end()).into()),
        "cellSize" => range(1, MAX_CELL_SIZE.into()),
        "tickRate" => range((*TICK_RATES.start()).into(), (*TICK_RATES.end()).into()),
        "limit" => range(1, rooms::MAX_PAGE as i64),
        "score" => range(-MAX_SCORE, MAX_SCORE),
        "range" | "widen" | "maxRange" => range(0, u32::MAX.into()),
        _ => json!({}),
    }
}

fn text(min: usize, max: usize) -> Value {
    json!({"minLength": min, "maxLength": max, "pattern": format!("^[^{CONTROL}]*$")})
}

/// Text whose first character, after any spaces, matches `first`.
fn shaped(max: usize, first: &str) -> Value {
    json!({"minLength": 1, "maxLength": max, "pattern": format!("^ *{first}[^{CONTROL}]*$")})
}

/// Settings take no unknown field in a request. In an answer they stand among other fields.
fn open_flattened(schema: &mut Value, schemas: &Value) {
    for part in items(schema, "allOf") {
        if let Some(closed) =
            referred(part, schemas).filter(|it| it["additionalProperties"] == false)
        {
            *part = closed.clone();
            part["additionalProperties"] = true.into();
        }
    }
}

fn referred<'s>(schema: &Value, schemas: &'s Value) -> Option<&'s Value> {
    schemas.get(schema["$ref"].as_str()?.rsplit('/').next()?)
}

fn add(schema: &mut Value, mut limits: Value) {
    entries(&mut limits).for_each(|(name, value)| schema[name] = value.take());
}

fn entries(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}

fn items<'v>(object: &'v mut Value, name: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    object.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
}
