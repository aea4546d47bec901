//! Starting, stopping and watching a hub.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::*;

/// The exit code and the log of a hub that should not start.
pub fn fail(flags: &[&str]) -> (i32, String) {
    let folder = Folder::new();
    let mut command = Command::new(BINARY);
    command.args(["--listen", "127.0.0.1:0"]).args(flags).current_dir(&folder.0).env_clear();
    let mut process = Process::spawn(command);
    process.wait_for_line("error: ");
    (process.finish().code().unwrap(), process.log())
}

#[test]
fn with_nothing_set_up_it_makes_a_private_key_and_keeps_its_players() {
    let folder = Folder::new();
    let data = folder.file("my data?#%41");
    let key_file = format!("{data}/ticket.key");
    let mut hub = Hub::launch(&["--data", &data], &key_file);
    let mode = |path: &str| std::fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&data), mode(&key_file)], [0o700, 0o600]);
    assert!(std::fs::exists(format!("{data}/hub.sqlite")).unwrap());
    assert!(fail(&["--data", &data]).1.contains("another hub is using"));

    let ticket = Command::new(BINARY).args(["ticket", "--data", &data, "--operator"]).output();
    let glued =
        Command::new(BINARY).args(["ticket", &format!("--data={data}"), "--operator"]).output();
    assert!(glued.unwrap().status.success());
    let operator = hub.bearing(str::from_utf8(&ticket.unwrap().stdout).unwrap().trim());
    assert_eq!(operator.put("/v1/admin/relays/own/drain", json!({})).outcome(), "400 bad_name");
    let ada = hub.logged_in(hub.register("Ada", "correct horse"));
    let entry = ada.entry("quick_match", json!({}));
    Session::enter(&entry).quit();
    assert!(hub.process.stop(Signal::INT).success());
    let (log, key) = (hub.process.log(), std::fs::read_to_string(&key_file).unwrap());
    for secret in [key.trim(), &ada.token, &text(&entry["ticket"]), "correct horse", "warning"] {
        assert!(!log.contains(secret), "{log}");
    }
    hub.start_again();
    ada.enter("quick_match", json!({}));
    assert_eq!(operator.get("/v1/admin/relays").ok()["relays"][0]["status"], "up");
}

#[test]
fn clients_are_sent_to_the_hostname_by_which_they_came_unless_another_is_named() {
    let hub = Hub::start(&["--", "--max-players", "5"]);
    hub.process.wait_for_line("up to 5 players");
    let port: u16 = hub.address.rsplit(':').next().unwrap().parse().unwrap();
    for (hostname, relay) in
        [("games.example:8080", "games.example"), ("[2001:db8::1]", "[2001:db8::1]")]
    {
        let entry = hub.guest().with("Host", hostname).entry("create", json!({}));
        assert_eq!(entry["relay"], format!("{relay}:{}", port - 1));
    }
    let hub =
        Hub::start(&["--public-relay", "wss://games.example", "--relay-listen", "127.0.0.1:0"]);
    assert_eq!(hub.guest().entry("create", json!({}))["relay"], "wss://games.example");
}

#[test]
fn its_own_relay_has_its_origins_and_proxies_and_no_demo() {
    let relay = format!("127.0.0.1:{}", free_port());
    let access = ["--allow-origin", "https://example.com", "--proxy", "127.0.0.1"];
    let hub = Hub::start(&[&["--relay-listen", &relay][..], &access].concat());
    assert_eq!(Client::new(&relay).get("/").status, 404);
    let upgrade = [
        ("Connection", "upgrade"),
        ("Upgrade", "websocket"),
        ("Sec-WebSocket-Version", "13"),
        ("Sec-WebSocket-Key", "a key"),
        ("Origin", "https://example.net"),
        ("X-Forwarded-For", "192.0.2.7"),
    ];
    let page =
        upgrade.iter().fold(Client::new(&relay), |page, (name, value)| page.with(name, value));
    assert_eq!(page.get("/").status, 403);
    hub.process.wait_for_line("192.0.2.7");
}

#[test]
fn a_new_key_is_taken_without_a_restart() {
    let hub = Hub::start(&[]);
    let old = hub.operator();
    std::fs::write(
        hub.database().folder.file("data/ticket.key"),
        "a new key, which is long enough too",
    )
    .unwrap();
    hub.process.signal(Signal::HUP);
    wait_until("the old key is refused", || old.get("/v1/admin/relays").status == 401);
    hub.process.wait_for_line("read the key file again");
    hub.guest().enter("create", json!({}));
}

#[test]
fn a_bad_flag_or_a_missing_store_is_named_and_its_password_is_not() {
    let (folder, closed) = (Folder::new(), free_port());
    let key = folder.file("ticket.key");
    std::fs::write(&key, "a key that is only for these tests").unwrap();
    let [postgres, valkey] =
        ["postgres", "redis"].map(|kind| format!("{kind}://me:hunter2@127.0.0.1:{closed}"));
    for (flags, code, cause) in [
        (&["--lisen", "80"][..], 2, "there is no option --lisen"),
        (&["--listen", "nowhere"], 2, "--listen needs a port"),
        (&["--relay-listen", "nowhere"], 2, "--relay-listen needs a port"),
        (&["--allow-origin", "wss://example.com"], 2, "--allow-origin must be one site"),
        (&["--save-every", "0"], 2, "--save-every needs seconds"),
        (&["--", "--max-players", "0"], 2, "--max-players"),
        (&["--no-relay", "--keep-rooms"], 2, "give --keep-rooms to each relay"),
        (&["--database", "mysql://me:hunter2@127.0.0.1"], 2, "--database needs"),
        (&["--platform-url", "http://me:hunter2@127.0.0.1"], 2, "--platform-url needs"),
        (&["--directory", &valkey], 2, "--ticket-key-file"),
        (&["--ticket-key-file", "missing"], 1, "cannot read \"missing\""),
        (&["--database", &postgres], 1, "cannot open the database"),
        (&["--directory", &valkey, "--ticket-key-file", &key], 2, "the cluster's --database"),
        (
            &["--directory", &valkey, "--ticket-key-file", &key, "--database", &postgres],
            1,
            "cannot reach the directory",
        ),
    ] {
        let (exited, log) = fail(flags);
        assert!(
            exited == code && log.contains(cause) && !log.contains("hunter2"),
            "{exited}: {log}"
        );
    }
}

#[test]
fn metrics_count_requests_by_route_and_show_nothing_that_a_client_typed() {
    let hub = Hub::start(&[]);
    let ada = hub.guest();
    let _session = ada.enter("create", json!({}));
    ada.get("/v1/saves/tag/diary");
    ada.get("/diary");
    assert_eq!(hub.metric(r#"requests_total{route="/v1/saves/{game}/{key}",status="404"}"#), 1.0);
    wait_until("the player is counted", || hub.metric("players") == 1.0);
    assert_eq!(
        ["rooms", "relays_linked", "relays_down"].map(|name| hub.metric(name)),
        [1.0, 1.0, 0.0]
    );
    assert!(!hub.get("/metrics").body.contains("diary"));
}
