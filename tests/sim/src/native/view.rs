//! What a client knows of its room. It panics where the relay breaks a promise about order.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub code: String,
    pub me: u32,
    pub host: u32,
    pub started: bool,
    pub synced: bool,
    pub players: BTreeMap<u32, Value>,
    /// By owner and key.
    pub state: BTreeMap<(u32, u16), Vec<u8>>,
    gone: BTreeSet<u32>,
}

fn id(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

impl View {
    pub(super) fn new(entered: &Value) -> Self {
        Self {
            code: entered["code"].as_str().unwrap().into(),
            me: id(&entered["me"]),
            host: id(&entered["host"]),
            started: entered["status"] == "started",
            ..Self::default()
        }
    }

    pub(super) fn apply(&mut self, notice: &Value) {
        let mut fields = notice.clone();
        let kind = fields.as_object_mut().unwrap().remove("type").unwrap();
        match kind.as_str().unwrap() {
            "join" => {
                let id = id(&notice["id"]);
                assert!(id >= 2 && !self.gone.contains(&id), "an id was used again");
                assert!(self.players.insert(id, fields).is_none(), "a double");
            }
            "player" => *self.player(notice) = fields,
            "away" | "back" => {
                let away = &mut self.player(notice)["away"];
                assert_eq!(*away, kind == "back", "away and back take turns");
                *away = (kind == "away").into();
            }
            "leave" => {
                let id = id(&notice["id"]);
                assert!(self.players.remove(&id).is_some() && id != self.host && id != self.me);
                self.state.retain(|&(owner, _), _| owner != id);
                self.gone.insert(id);
            }
            "host" => self.host = id(&self.player(notice)["id"]),
            "start" => self.started = true,
            "finish" => {
                self.started = false;
                self.players.values_mut().for_each(|player| player["ready"] = false.into());
            }
            "synced" => {
                assert!(
                    self.players.contains_key(&self.me) && self.players.contains_key(&self.host)
                );
                self.synced = true;
            }
            "room" => {}
            other => panic!("a notice of type {other}"),
        }
    }

    pub fn set_state(&mut self, owner: u32, key: u16, value: Option<&[u8]>) {
        assert!(owner == 1 || self.players.contains_key(&owner), "State of a stranger");
        match value {
            Some(value) => self.state.insert((owner, key), value.to_vec()),
            None => self.state.remove(&(owner, key)),
        };
    }

    fn player(&mut self, notice: &Value) -> &mut Value {
        self.players.get_mut(&id(&notice["id"])).expect("a notice about a stranger")
    }
}
