//! Servers, hosts and cheating players who do anything in any order. Each client's own checks fail
//! if it is sent another's private State or properties.

use std::collections::{BTreeMap, BTreeSet};

use roomlet_sim::native::FOR_PLAYER;

use super::restart::restart;
use super::servers::{duel, server, server_connection};
use super::*;

const ACCOUNTS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
/// Each of these must come up, or the runs prove little.
const OUTCOMES: &str = "ok refused server_silent servers_full no_server room_closed entering \
    room_full spectators_full spectating match_failed not_host restart";

struct Client {
    player: Player,
    unanswered: usize,
    applicants: Vec<Value>,
}

struct Run {
    net: Network<'static>,
    dice: u64,
    /// The server, then the players, then the hosts.
    clients: Vec<Client>,
    codes: Vec<Value>,
    /// The card that each match's host has dealt last to each player.
    dealt: BTreeMap<(String, u32), Vec<u8>>,
    outcomes: BTreeSet<String>,
}

impl Run {
    fn new(seed: u64) -> Self {
        let (clients, codes) = (Vec::new(), vec![json!("BBBBBB")]);
        let (dealt, outcomes) = Default::default();
        let mut run = Self { net: network(), dice: seed, clients, codes, dealt, outcomes };
        let server = server(&mut run.net, 2);
        run.add(server);
        for account in ACCOUNTS {
            let (ticket, properties) = (ticket(account, |_| {}), json!({"deck": account}));
            let hello = json!({"ticket": ticket, "privateState": true, "properties": properties});
            let player = Player::hello(&mut run.net, hello);
            run.add(player);
        }
        run
    }

    fn add(&mut self, player: Player) {
        self.clients.push(Client { player, unanswered: 0, applicants: Vec::new() });
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.dice >> 33) as usize % sides
    }

    fn ask(&mut self, who: usize, message: Value) {
        self.clients[who].unanswered += 1;
        self.clients[who].player.send(&mut self.net, &request(&message));
    }

    fn step(&mut self) {
        let who = self.roll(self.clients.len());
        let (id, recent) = (2 + self.roll(4) as u32, self.roll(self.codes.len().min(2)));
        let code = self.codes.iter().nth_back(recent).cloned();
        let is_host = who > ACCOUNTS.len();
        let message = match self.roll(20) {
            0 if id == 2 && recent == 1 => return self.restart(),
            0 => return self.net.wait(4 * SECOND),
            1 => return self.clients[who].player.reconnect(&mut self.net, Peer::open),
            choice if who == 0 => json!({"type": "op_capacity", "maxMatches": choice.min(4) - 2}),
            2..5 => return self.deal(who, id),
            5 => json!({"type": "reserve", "accounts": [ACCOUNTS[self.roll(6)]], "holdMs": 6000}),
            6 => json!({"type": "move", "player": id, "code": code}),
            7 => json!({"type": "end", "failed": id == 2}),
            choice if is_host => {
                let kind = if choice < 10 { "refuse" } else { "admit" };
                json!({"type": kind, "applicant": self.clients[who].applicants.pop()})
            }
            8 => json!({"type": "leave"}),
            9 => json!({"type": "update_player", "team": 1}),
            10..14 => json!({"type": "join", "code": code, "spectate": id < 4, "teleport": true}),
            _ => duel(),
        };
        self.ask(who, message);
    }

    fn restart(&mut self) {
        restart(&mut self.net, SECOND, self.clients.iter_mut().map(|client| &mut client.player));
        self.outcomes.insert("restart".into());
    }

    /// Players try this too.
    fn deal(&mut self, who: usize, id: u32) {
        let card = self.roll(1000).to_string().into_bytes();
        let player = &mut self.clients[who].player;
        if let Some(view) = &player.room {
            if view.me == 1 && view.players.contains_key(&id) {
                self.dealt.insert((view.code.clone(), id), card.clone());
            }
            player.send(&mut self.net, &frame(STATE, FOR_PLAYER, 0, id, &card));
        }
    }

    fn hear_all(&mut self) {
        let mut given = Vec::new();
        for client in &mut self.clients {
            for heard in client.player.hear(&mut self.net) {
                match heard {
                    Heard::Answer(answer) => {
                        client.unanswered =
                            client.unanswered.checked_sub(1).expect("answered twice");
                        self.outcomes.insert(answer.err().unwrap_or("ok".into()));
                    }
                    Heard::Notice(it) if it["type"] == "op_match" => given.push(it["code"].clone()),
                    Heard::Notice(it) if it["type"] == "applicant" => {
                        client.applicants.push(it["id"].clone())
                    }
                    _ => {}
                }
            }
        }
        self.check_rooms();
        for mut ended in self.clients.split_off(ACCOUNTS.len() + 1) {
            if ended.player.room.is_some() {
                self.clients.push(ended);
            } else {
                ended.player.send(&mut self.net, &session(&json!({"type": "bye"})));
            }
        }
        for code in given {
            let host = server_connection(&mut self.net);
            self.add(host);
            self.ask(self.clients.len() - 1, json!({"type": "op_host_match", "code": code}));
            self.codes.push(code);
            self.hear_all();
        }
    }

    fn check_rooms(&self) {
        for view in self.clients.iter().filter_map(|client| client.player.room.as_ref()) {
            let spectators = view.players.values().filter(|it| it["spectator"] == true).count();
            assert!(spectators <= 1 && view.players.len() - spectators <= 2, "too many got in");
            if view.me != 1 {
                let dealt = self.dealt.get(&(view.code.clone(), view.me));
                assert_eq!(view.private_state.get(&(FOR_PLAYER, view.me, 0)), dealt);
            }
        }
    }
}

#[test]
fn each_request_is_answered_once_no_match_overfills_and_no_card_is_forged() {
    let mut outcomes = BTreeSet::new();
    for seed in 1..=30 {
        let mut run = Run::new(seed);
        for _ in 0..400 {
            run.step();
            run.hear_all();
        }
        run.net.wait(11 * SECOND);
        run.hear_all();
        assert!(run.clients.iter().all(|client| client.unanswered == 0), "seed {seed}");
        outcomes.append(&mut run.outcomes);
        run.net.assert_winds_down();
    }
    for outcome in OUTCOMES.split(' ') {
        assert!(outcomes.contains(outcome), "{outcome} never came up");
    }
}
