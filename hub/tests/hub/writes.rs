//! A write is stored or refused, and reads do not depend on it.

use std::collections::BTreeSet;

use crate::platform::start_platform;
use crate::support::*;
use crate::worlds::add_town;

on_both_databases!(no_route_answers_ok_when_its_commit_fails, reads_go_on_beside_a_slow_write);

const PASSWORD: &str = "correct horse";

/// These keep nothing in the database.
const PASSING_ROUTES: [&str; 7] = [
    "/v1/rooms/",
    "/v1/matchmaking/status",
    "/v1/queue/",
    "/v1/party/lead",
    "/v1/party/recall",
    "/v1/admin/announce",
    "/v1/admin/accounts/{id}/kick",
];

/// While the table `full_disk` has a row, each statement succeeds, and then its commit fails.
fn lay_trap(database: &Database) {
    let tables = database.sql(match database.is_sqlite() {
        true => "SELECT name FROM sqlite_master WHERE type = 'table'",
        false => "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = 'public'",
    });
    let mut sql =
        "CREATE TABLE full_disk (id BIGINT); CREATE TABLE nothing_ (id BIGINT PRIMARY KEY);
        CREATE TABLE trap (id BIGINT REFERENCES nothing_ (id) DEFERRABLE INITIALLY DEFERRED);"
            .to_owned();
    let spring = "INSERT INTO trap SELECT id FROM full_disk;";
    if !database.is_sqlite() {
        sql += &format!(
            "CREATE FUNCTION spring() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {spring} RETURN NULL; END';"
        );
    }
    let action = match database.is_sqlite() {
        true => format!("BEGIN {spring} END"),
        false => "EXECUTE FUNCTION spring()".into(),
    };
    for (table, deed) in
        tables.iter().flat_map(|it| ["INSERT", "UPDATE", "DELETE"].map(|deed| (it, deed)))
    {
        sql += &format!(
            "CREATE TRIGGER {table}_{deed} AFTER {deed} ON {table} FOR EACH ROW {action};"
        );
    }
    wait_until("the trap is laid", || database.try_sql(&format!("BEGIN; {sql} COMMIT")).is_ok());
}

fn no_route_answers_ok_when_its_commit_fails(database: Database) {
    let hub = Hub::on(database, &["--platform-url", &start_platform()]);
    let (operator, guest, member) = (hub.operator(), hub.guest(), hub.guest());
    let (ada, code) = (hub.logged_in(hub.register("Ada", PASSWORD)), guest.create_recovery_code());
    let party = member.in_game("party/create", json!({})).ok()["party"]["code"].take();
    ada.put("/v1/saves/tag/x", json!({"value": 1})).ok();
    operator.put("/v1/admin/documents/tag/x", json!({"value": 1})).ok();
    operator.put("/v1/admin/queues/tag/x", json!({})).ok();
    operator.put("/v1/admin/boards/tag/x", json!({"playersWrite": true})).ok();
    ada.post("/v1/boards/tag/x", json!({"score": 1})).ok();
    let relay = json!({"address": format!("127.0.0.1:{}", free_port())});
    operator.put("/v1/admin/relays/x", relay.clone()).ok();
    add_town(&hub);
    hub.get("/healthz").ok();
    hub.database().sql("UPDATE tokens SET used_at = used_at - 2 * 86400");
    lay_trap(hub.database());
    hub.database().sql("INSERT INTO full_disk VALUES (1)");

    let login = |name: &str| json!({"name": name, "password": PASSWORD});
    let (none, save) = (json!({}), json!({"value": 2, "version": 1}));
    let result = json!({"id": "1", "ladder": "x", "teams": [[ada.id], [guest.id]]});
    let writes = [
        (&guest, "POST /v1/guests", &none),
        (&guest, "POST /v1/accounts", &login("Bo")),
        (&guest, "POST /v1/login", &login("Ada")),
        (&guest, "POST /v1/login/platform", &json!({"token": "ada"})),
        (&guest, "POST /v1/login/recovery_code", &json!({"recoveryCode": code})),
        (&guest, "POST /v1/logout", &none),
        (&member, "POST /v1/me/recovery_code", &none),
        (&member, "POST /v1/me/password", &login("Bo")),
        (&member, "POST /v1/me/delete", &none),
        (&ada, "PUT /v1/saves/{game}/{key}", &save),
        (&ada, "DELETE /v1/saves/{game}/{key}", &none),
        (&ada, "POST /v1/boards/{game}/{board}", &json!({"score": 2})),
        (&ada, "POST /v1/party/create", &json!({"game": "tag"})),
        (&ada, "POST /v1/party/join", &json!({"game": "tag", "code": party})),
        (&member, "POST /v1/party/leave", &json!({"game": "tag"})),
        (&operator, "POST /v1/admin/accounts", &login("Bo")),
        (&operator, "DELETE /v1/admin/accounts/{id}", &none),
        (&operator, "PUT /v1/admin/accounts/{id}/ban", &none),
        (&operator, "DELETE /v1/admin/accounts/{id}/ban", &none),
        (&operator, "PUT /v1/admin/accounts/{id}/name", &login("Bo")),
        (&operator, "PUT /v1/admin/accounts/{id}/password", &login("Bo")),
        (&operator, "POST /v1/admin/accounts/{id}/recovery_code", &none),
        (&operator, "PUT /v1/admin/accounts/{id}/saves/{game}/{key}", &save),
        (&operator, "DELETE /v1/admin/accounts/{id}/saves/{game}/{key}", &none),
        (&operator, "PUT /v1/admin/documents/{game}/{key}", &save),
        (&operator, "DELETE /v1/admin/documents/{game}/{key}", &none),
        (&operator, "PUT /v1/admin/queues/{game}/{queue}", &none),
        (&operator, "DELETE /v1/admin/queues/{game}/{queue}", &none),
        (&operator, "PUT /v1/admin/boards/{game}/{board}", &none),
        (&operator, "DELETE /v1/admin/boards/{game}/{board}", &none),
        (&operator, "DELETE /v1/admin/boards/{game}/{board}/{id}", &none),
        (&operator, "POST /v1/admin/results/{game}", &result),
        (&operator, "PUT /v1/admin/relays/{name}", &relay),
        (&operator, "DELETE /v1/admin/relays/{name}", &none),
        (&operator, "PUT /v1/admin/relays/{name}/drain", &none),
        (&operator, "DELETE /v1/admin/relays/{name}/drain", &none),
        (&operator, "POST /v1/admin/worlds", &json!({"game": "tag", "name": "@Cave"})),
        (&operator, "DELETE /v1/admin/worlds/{game}/{name}", &none),
    ];
    for (asker, route, body) in writes {
        let (method, pattern) = route.split_once(' ').unwrap();
        let fill = |part| match part {
            "{game}" => "tag",
            "{id}" if route.ends_with("recovery_code") => &guest.id,
            "{id}" => &ada.id,
            "{name}" if route.contains("worlds") => "@Town",
            _ if str::starts_with(part, '{') => "x",
            _ => part,
        };
        let path = pattern.split('/').map(fill).collect::<Vec<_>>().join("/");
        let query = if method == "DELETE" && route.ends_with("{key}") { "?version=1" } else { "" };
        let answer = asker.send(method, &(path + query), body.to_string());
        assert_eq!(answer.outcome(), "503 unavailable", "{route}");
    }
    let tried = BTreeSet::from(writes.map(|(_, route, _)| route));
    for (path, methods) in hub.get("/openapi.json").ok()["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().filter(|method| *method != "get") {
            let route = format!("{} {path}", method.to_uppercase());
            let is_passing = PASSING_ROUTES.iter().any(|start| path.starts_with(start));
            assert!(is_passing || tried.contains(&*route), "{route} was not tried");
        }
    }

    assert_eq!(ada.get("/v1/saves/tag/x").ok()["value"], 1);
    ada.enter("quick_match", json!({}));
    wait_until("its health says so", || hub.get("/healthz").body.contains("takes no writes"));
    hub.database().sql("DELETE FROM full_disk");
    ada.put("/v1/saves/tag/x", save.clone()).ok();
    wait_until("it is well", || hub.get("/healthz").status == 200);
}

fn reads_go_on_beside_a_slow_write(database: Database) {
    let hub = Hub::on(database, &[]);
    let ada = hub.guest();
    ada.put("/v1/saves/tag/gold", json!({"value": 7})).ok();
    hub.database().while_writing(|| {
        // These are more than the hub has connections.
        let write = |n| ada.send_unread("PUT", &format!("/v1/saves/tag/{n}"), json!({"value": n}));
        let _waiting: Vec<_> = (0..20).map(write).collect();
        for _ in 0..10 {
            assert_eq!(ada.get("/v1/saves/tag/gold").ok()["value"], 7);
        }
        ada.enter("create", json!({}));
    });
}
