use std::io::{self, Read, Write};
use std::net::TcpStream;

use super::{PATIENCE, Session, Value, json, text, wait_for};

/// Someone who asks a hub.
#[derive(Clone)]
pub struct Client {
    pub address: String,
    /// Its account, once it has logged in.
    pub id: String,
    pub token: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Response {
    fn read(mut stream: TcpStream) -> io::Result<Self> {
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        let answer = String::from_utf8(answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(Self { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.header("content-type"), Some("application/json"), "{self:?}");
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.json()
    }

    /// Such as "404 save_not_found", or "200".
    #[track_caller]
    pub fn outcome(&self) -> String {
        match self.status {
            200 => "200".into(),
            status => format!("{status} {}", text(&self.json()["code"])),
        }
    }

    pub fn message(&self) -> String {
        text(&self.json()["message"])
    }
}

impl Client {
    pub fn new(address: &str) -> Self {
        let headers = vec![("Host".into(), address.into())];
        Self { address: address.into(), id: String::new(), token: String::new(), headers }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|header| header.0 != name);
        client.headers.push((name.into(), value.into()));
        client
    }

    pub fn bearing(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.with("Authorization", &format!("Bearer {token}")) }
    }

    pub fn at(&self, other: &Client) -> Self {
        Self { address: other.address.clone(), ..self.clone() }
    }

    pub fn try_send(&self, method: &str, path: &str, body: &[u8]) -> io::Result<Response> {
        let mut stream = self.connect()?;
        // A hub that refuses early may hang up before it has read all.
        let _ = stream.write_all(&[self.head(method, path, body.len()).as_bytes(), body].concat());
        Response::read(stream)
    }

    /// Returns once the hub has checked the token and waits for the body. The result sends that.
    pub fn begin_post(&self, path: &str, body: Value) -> impl FnOnce() -> Response + use<> {
        const CONTINUE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n";
        let (mut stream, body) = (self.connect().unwrap(), body.to_string());
        let head = self.with("Expect", "100-continue").head("POST", path, body.len());
        stream.write_all(head.as_bytes()).unwrap();
        let mut heard = [0; CONTINUE.len()];
        stream.read_exact(&mut heard).unwrap();
        assert_eq!(heard, CONTINUE);
        move || {
            stream.write_all(body.as_bytes()).unwrap();
            Response::read(stream).unwrap()
        }
    }

    /// Sends a request, and does not read the answer. To drop the result is to hang up.
    pub fn send_unread(&self, method: &str, path: &str, body: Value) -> TcpStream {
        let (mut stream, body) = (self.connect().unwrap(), body.to_string());
        stream.write_all((self.head(method, path, body.len()) + &body).as_bytes()).unwrap();
        stream
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(stream)
    }

    fn head(&self, method: &str, path: &str, body_bytes: usize) -> String {
        let mut head = format!("{method} {path} HTTP/1.1\r\nConnection: close\r\n");
        self.headers.iter().for_each(|(name, value)| head += &format!("{name}: {value}\r\n"));
        head + &format!("Content-Length: {body_bytes}\r\n\r\n")
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.try_send(method, path, body.as_ref()).unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, "")
    }

    pub fn delete(&self, path: &str) -> Response {
        self.send("DELETE", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Response {
        self.send("POST", path, body.to_string())
    }

    pub fn put(&self, path: &str, body: Value) -> Response {
        self.send("PUT", path, body.to_string())
    }

    #[track_caller]
    pub fn logged_in(&self, response: Response) -> Self {
        let login = response.ok();
        Self { id: text(&login["account"]["id"]), ..self.bearing(&text(&login["token"])) }
    }

    #[track_caller]
    pub fn guest(&self) -> Self {
        self.logged_in(self.post("/v1/guests", json!({})))
    }

    pub fn register(&self, name: &str, password: &str) -> Response {
        self.post("/v1/accounts", json!({"name": name, "password": password}))
    }

    pub fn log_in(&self, name: &str, password: &str) -> Response {
        self.post("/v1/login", json!({"name": name, "password": password}))
    }

    #[track_caller]
    pub fn create_recovery_code(&self) -> String {
        text(&self.post("/v1/me/recovery_code", json!({})).ok()["recoveryCode"])
    }

    pub fn recover(&self, code: &str) -> Response {
        self.post("/v1/login/recovery_code", json!({"recoveryCode": code}))
    }

    /// Asks about rooms of the game "tag".
    pub fn ask(&self, way: &str, body: Value) -> Response {
        self.in_game(&format!("rooms/{way}"), body)
    }

    /// Posts to a route whose body names the game, which is "tag" by default.
    pub fn in_game(&self, route: &str, mut body: Value) -> Response {
        body.as_object_mut().unwrap().entry("game").or_insert("tag".into());
        self.post(&format!("/v1/{route}"), body)
    }

    /// Asks again while the hub says to, as a game would.
    #[track_caller]
    pub fn entry(&self, way: &str, body: Value) -> Value {
        let answer = wait_for("the hub is available", || {
            let answer =
                Some(self.ask(way, body.clone())).filter(|it| ![429, 503].contains(&it.status));
            answer.is_none().then(|| std::thread::sleep(std::time::Duration::from_millis(500)));
            answer
        });
        answer.ok()
    }

    #[track_caller]
    pub fn enter(&self, way: &str, body: Value) -> Session {
        Session::enter(&self.entry(way, body))
    }

    /// Asks for the status as a game does, until its `field` is there, and returns that.
    #[track_caller]
    pub fn watch_for(&self, field: &str, wait_id: Option<&str>) -> Value {
        let mut stamp = Value::Null;
        wait_for(&format!("the status has {field}"), || {
            let mut status =
                self.in_game("matchmaking/status", json!({"stamp": stamp, "waitId": wait_id})).ok();
            stamp = status["stamp"].take();
            Some(status[field].take()).filter(|value| !value.is_null())
        })
    }

    pub fn rooms(&self) -> Vec<Value> {
        self.ask("list", json!({"limit": 100})).ok()["rooms"].as_array().unwrap().clone()
    }

    /// The sum of the samples whose lines start with `name`.
    pub fn metric(&self, name: &str) -> f64 {
        let (page, name) = (self.get("/metrics").body, format!("roomlet_hub_{name}"));
        let lines = page.lines().filter(|line| line.starts_with(&name));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }
}
