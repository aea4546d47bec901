use crate::support::*;

#[test]
fn a_bad_request_gets_a_json_error_that_names_the_cause() {
    let hub = Hub::start(&[]);
    let ada = hub.guest();
    let game = |more: &str| format!(r#"{{"game":"tag",{more}}}"#);
    let nested = |depth| {
        game(&format!(r#""properties":{{"a":{}{}}}"#, "[".repeat(depth), "]".repeat(depth)))
    };
    for (route, body, outcome, named) in [
        ("POST /v1/login", "name=ada".into(), "400 bad_json", "JSON"),
        ("POST /v1/login", "[]".into(), "400 bad_json", "object"),
        ("POST /v1/login", "".into(), "400 bad_field", "name"),
        ("POST /v1/login", r#"{"name":"a","password":7}"#.into(), "400 bad_field", "password"),
        ("POST /v1/login", " ".repeat(17 << 10), "413 too_large", "16384"),
        ("GET /v1/login", "".into(), "405 wrong_method", "method"),
        ("GET /v2/login", "".into(), "404 no_such_route", "openapi"),
        ("PUT /v1/saves/tag/gold", "{}".into(), "400 bad_field", "value"),
        ("DELETE /v1/saves/tag/gold", "".into(), "400 bad_field", "version"),
        ("GET /v1/saves/tag/%00", "".into(), "400 bad_field", "key"),
        ("GET /v1/saves/tag/%ff", "".into(), "400 bad_field", "key"),
        (&format!("GET /v1/saves/{}", "g".repeat(65)), "".into(), "400 too_long", "game"),
        ("POST /v1/rooms/create", r#"{"game":""}"#.into(), "400 bad_field", "game"),
        ("POST /v1/rooms/create", game(r#""version":1"#), "400 bad_field", "version"),
        ("POST /v1/rooms/create", game(r#""maxPlayers":"8""#), "400 bad_field", "maxPlayers"),
        ("POST /v1/rooms/create", game(r#""maxPlayers":2.5"#), "400 bad_field", "maxPlayers"),
        ("POST /v1/rooms/create", game(r#""maxPlayers":1001"#), "400 bad_field", "maxPlayers"),
        ("POST /v1/rooms/create", nested(15), "400 too_long", "properties"),
        ("POST /v1/rooms/create", nested(5000), "400 bad_field", "properties"),
        ("POST /v1/rooms/join", game(r#""code":" ""#), "400 bad_field", "code"),
        ("POST /v1/rooms/join_or_create", game(r#""name":" ""#), "400 bad_name", "name"),
        ("POST /v1/rooms/list", game(r#""limit":0"#), "400 bad_field", "limit"),
    ] {
        let (method, path) = route.split_once(' ').unwrap();
        let answer = ada.send(method, path, &body);
        assert_eq!(answer.outcome(), outcome, "{route} {body:.80}");
        assert!(answer.message().contains(named), "{route}: {}", answer.body);
    }
    assert_eq!(ada.send("POST", "/v1/login", b"{\"name\":\"\xff\"}").outcome(), "400 bad_json");
    ada.send("POST", "/v1/rooms/create", nested(14)).ok();
    let loose = format!("\u{feff}{}\r\n", game(r#""maxPlayers":40.0,"version":null,"new":1"#));
    assert_eq!(
        Session::enter(&ada.send("POST", "/v1/rooms/create", loose).ok()).room["maxPlayers"],
        40
    );
}

#[test]
fn every_route_is_described_and_refuses_those_it_is_not_for() {
    let hub = Hub::start(&[]);
    let (description, ada, operator) = (hub.get("/openapi.json").ok(), hub.guest(), hub.operator());
    let mut open = Vec::new();
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let ask = |who: &Client| {
                who.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), "").outcome()
            };
            let role = operation["security"][0].as_object().and_then(|roles| roles.keys().next());
            assert_eq!(role.is_some_and(|role| role == "operator"), path.starts_with("/v1/admin/"));
            match role.map(String::as_str) {
                Some("operator") => assert_eq!([ask(&hub), ask(&ada)], ["401 not_operator"; 2]),
                Some(_) => assert_eq!([ask(&hub), ask(&operator)], ["401 not_logged_in"; 2]),
                None => open.push(path.as_str()),
            }
        }
    }
    assert_eq!(
        open,
        [
            "/healthz",
            "/metrics",
            "/v1/accounts",
            "/v1/guests",
            "/v1/login",
            "/v1/login/platform",
            "/v1/login/recovery_code"
        ]
    );

    for reference in description.to_string().split(r##""$ref":"#"##).skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
    for code in description["components"]["schemas"]["Code"]["enum"].as_array().unwrap() {
        assert!(
            include_str!("../../../docs/reference/errors.md")
                .contains(&format!("`{}`", text(code))),
            "{code}"
        );
    }
}

#[test]
fn a_browser_may_send_a_token_and_read_errors_from_the_allowed_sites() {
    const ALLOWED: &str = "access-control-allow-origin";
    let open = Hub::start(&[]);
    let page = open.with("Origin", "https://example.com");
    let preflight =
        page.with("Access-Control-Request-Method", "PUT").send("OPTIONS", "/v1/saves/tag/gold", "");
    assert_eq!((preflight.status, preflight.header(ALLOWED)), (200, Some("*")));
    assert_eq!(
        preflight.header("access-control-allow-headers"),
        Some("authorization,content-type")
    );
    assert_eq!(preflight.header("access-control-allow-methods"), Some("GET,PUT,POST,DELETE"));
    assert_eq!(preflight.header("access-control-allow-credentials"), None);
    for path in ["/healthz", "/v1/me", "/v1/login", "/nowhere"] {
        assert_eq!(page.get(path).header(ALLOWED), Some("*"), "{path}");
        assert_eq!(page.get(path).header("cache-control"), Some("no-store"));
    }

    let strict = Hub::start(&[
        "--allow-origin",
        "https://Example.com/game/",
        "--allow-origin",
        "https://*.itch.zone",
    ]);
    for (origin, is_allowed) in [
        ("https://example.com", true),
        ("https://html.itch.zone", true),
        ("http://example.com", false),
        ("https://example.com.example.net", false),
        ("https://notitch.zone", false),
    ] {
        let answer = strict.with("Origin", origin).get("/v1/me");
        assert_eq!(answer.header(ALLOWED), is_allowed.then_some(origin));
        assert!(answer.header("vary").unwrap().contains("origin"));
    }
}

#[test]
fn with_no_relay_of_its_own_a_star_may_stand_anywhere_in_a_site() {
    let sites = ["--allow-origin", "http://localhost:*", "--allow-origin", "https://www.*.example"];
    let hub = Hub::start(&[&["--no-relay"][..], &sites].concat());
    for (origin, is_allowed) in [
        ("http://localhost:8060", true),
        ("https://www.eu.example", true),
        // The one dot must not serve both sides of the star.
        ("https://www.example", false),
    ] {
        let answer = hub.with("Origin", origin).get("/v1/me");
        assert_eq!(answer.header("access-control-allow-origin"), is_allowed.then_some(origin));
    }
}
