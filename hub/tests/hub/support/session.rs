use std::io::{Read, Write};
use std::net::TcpStream;

use super::{PATIENCE, Value, json, text};

const SESSION: u8 = 1;
const CONTROL: u8 = 2;
const EVENT: u8 = 3;
const STATE: u8 = 5;
const PING: u8 = 8;

/// A native connection to a relay.
pub struct Session {
    stream: TcpStream,
    pub relay: String,
    /// The last `entered`.
    pub room: Value,
    pub code: String,
    /// The room's State, as it came: key, mode and body.
    pub state: Vec<(u16, u8, Vec<u8>)>,
    /// JSON that has come, and that nobody has asked for yet. An event has the type "event".
    heard: Vec<Value>,
    token: Value,
}

impl Session {
    /// The error is the code with which it was closed.
    pub fn connect(relay: &str, ticket: &str) -> Result<Self, String> {
        Self::connect_in("tag", relay, ticket)
    }

    pub fn connect_in(game: &str, relay: &str, ticket: &str) -> Result<Self, String> {
        Self::greet(relay, json!({"type": "hello", "protocol": 1, "game": game, "ticket": ticket}))
    }

    /// Takes its seat back with only its token, as a page does after a reload. A snapshot follows.
    pub fn reload(&self) -> Result<Self, String> {
        let hello = json!({"type": "hello", "protocol": 1, "game": "tag", "token": self.token});
        let mut session = Self::greet(&self.relay, hello)?;
        session.take_room();
        session.hear("synced");
        Ok(session)
    }

    fn greet(relay: &str, hello: Value) -> Result<Self, String> {
        let stream = TcpStream::connect(relay).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let (room, code, state, heard, token) = Default::default();
        let mut session = Self { stream, relay: relay.into(), room, code, state, heard, token };
        session.send(SESSION, 0, 0, hello.to_string().as_bytes());
        let answer = session.hear_any(&["welcome", "close"]);
        session.token = answer["token"].clone();
        if answer["type"] == "welcome" { Ok(session) } else { Err(text(&answer["code"])) }
    }

    pub fn open(entry: &Value) -> Result<Self, String> {
        Self::connect(&text(&entry["relay"]), &text(&entry["ticket"]))
    }

    #[track_caller]
    pub fn enter(entry: &Value) -> Self {
        let mut session = Self::open(entry).unwrap();
        session.join(json!({"code": entry["code"]})).unwrap();
        session
    }

    pub fn join(&mut self, mut fields: Value) -> Result<(), String> {
        fields["type"] = "join".into();
        self.request(fields)?;
        self.take_room();
        Ok(())
    }

    fn take_room(&mut self) {
        self.room = self.hear("entered");
        self.code = text(&self.room["code"]);
    }

    pub fn request(&mut self, request: Value) -> Result<Value, String> {
        self.request_text(&request.to_string())
    }

    pub fn request_text(&mut self, request: &str) -> Result<Value, String> {
        self.send(CONTROL, 0, 1, request.as_bytes());
        let answer = self.hear_any(&["ok", "error", "close"]);
        if answer["type"] == "ok" { Ok(answer) } else { Err(text(&answer["code"])) }
    }

    pub fn list(&mut self, what: &str) -> Vec<Value> {
        self.list_by_text(&json!({"type": what}).to_string())
    }

    pub fn list_by_text(&mut self, request: &str) -> Vec<Value> {
        assert!(self.request_text(request).unwrap()["next"].is_null());
        self.heard.extract_if(.., |message| message["type"] == "listing").collect()
    }

    /// Returns once the relay has taken all that was sent.
    pub fn sync(&mut self) {
        self.request(json!({"type": "list", "properties": {"none": 1}})).unwrap();
    }

    /// Says whether its game has stopped running, as in a hidden tab.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.send(PING, is_paused.into(), 0, b"");
        self.sync();
    }

    pub fn move_to(&mut self, x: f32, y: f32) {
        self.send(STATE, 2, 0, &[x.to_le_bytes(), y.to_le_bytes()].concat());
        self.sync();
    }

    pub fn set_room_state(&mut self, key: u16, mode: u8, body: &[u8]) {
        self.send(STATE, mode, key, body);
        self.sync();
    }

    #[track_caller]
    pub fn assert_reaches(&mut self, other: &mut Self) {
        self.send(EVENT, 0, 0, b"hello");
        other.hear("event");
    }

    pub fn quit(mut self) {
        self.send(SESSION, 0, 0, br#"{"type":"bye"}"#);
        assert_eq!(self.hear("close")["code"], "quit");
    }

    #[track_caller]
    pub fn hear(&mut self, kind: &str) -> Value {
        self.hear_any(&[kind])
    }

    #[track_caller]
    fn hear_any(&mut self, kinds: &[&str]) -> Value {
        loop {
            let is_wanted = |message: &Value| kinds.iter().any(|kind| message["type"] == *kind);
            if let Some(position) = self.heard.iter().position(is_wanted) {
                return self.heard.remove(position);
            }
            if let Err(error) = self.read() {
                panic!("no {kinds:?} after {:?}: {error}", self.heard);
            }
        }
    }

    fn read(&mut self) -> std::io::Result<()> {
        let mut head = [0; 12];
        self.stream.read_exact(&mut head)?;
        let mut body = vec![0; u32::from_le_bytes(head[8..].try_into().unwrap()) as usize];
        self.stream.read_exact(&mut body)?;
        match head {
            [SESSION | CONTROL, ..] => self.heard.extend(serde_json::from_slice(&body).ok()),
            [EVENT, ..] => self.heard.push(json!({"type": "event"})),
            [STATE, mode @ (1 | 3), low, high, ..] => {
                self.state.push((u16::from_le_bytes([low, high]), mode, body));
                self.state.sort();
            }
            _ => {}
        }
        Ok(())
    }

    fn send(&mut self, kind: u8, mode: u8, channel: u16, body: &[u8]) {
        let len = (body.len() as u32).to_le_bytes();
        let frame = [&[kind, mode][..], &channel.to_le_bytes(), &[0; 4], &len, body].concat();
        // If the relay has closed, what is read next says why.
        let _ = self.stream.write_all(&frame);
    }
}
