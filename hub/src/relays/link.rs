//! The operator's connection to one relay. It never resumes, even after a restart that kept the rooms:
//! a new one lists everything afresh.

use std::collections::VecDeque;
use std::io::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use roomlet_core::Ticket;
use roomlet_internal::frame::{HEADER_BYTES, Kind, VERSION};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use super::frame::{Frame, Record};
use super::relay::{Answer, Batch, Relay};
use crate::error::warn_rarely;
use crate::hub::Hub;
use crate::store::RelayRecord;

const PING_TIME: Duration = Duration::from_secs(1);
/// A link ends after this much silence, so that a dead machine's rooms leave the list within 10 s.
const MAX_SILENCE: Duration = Duration::from_secs(6);
const RETRY_TIME: Duration = Duration::from_millis(500);
/// The link's ticket lasts long enough for a relay whose clock is off.
const TICKET_LIFE: Duration = Duration::from_secs(300);
const ACK_BYTES: usize = 16 << 10;

type Waiting = Mutex<VecDeque<oneshot::Sender<Answer>>>;

pub async fn keep(hub: Arc<Hub>, record: Arc<Mutex<RelayRecord>>) {
    let RelayRecord { name, address, .. } = record.lock().clone();
    loop {
        let (batches, queue) = mpsc::unbounded_channel();
        let relay = Arc::new(Relay::new(&record, batches));
        let Err(fault) = run(&hub, &relay, &address, queue).await else { return };
        hub.relays.set_linked(&record, None);
        if !relay.view().is_stopping {
            warn_rarely(format!("no link to relay {name} at {address}: {fault}"));
        }
        sleep(RETRY_TIME).await;
    }
}

async fn run(
    hub: &Arc<Hub>,
    relay: &Arc<Relay>,
    address: &str,
    queue: mpsc::UnboundedReceiver<Batch>,
) -> Result<()> {
    let mut stream = timeout(MAX_SILENCE, TcpStream::connect(address)).await??;
    stream.set_nodelay(true)?;
    stream.write_all(&hello(hub, &relay.name)?.bytes()).await?;
    let (input, output) = stream.split();
    let (waiting, (acks, to_ack)) = (Waiting::default(), watch::channel(0));
    let learn = async {
        // Watching starts first so that no change is missed, and rooms are listed before their
        // players.
        let listed = async {
            relay.catch_up().await?;
            relay.list("op_rooms").await?;
            relay.list("op_players").await
        };
        listed.await.map_err(|error| Error::other(error.message))?;
        hub.relays.set_linked(&relay.record, Some(Arc::clone(relay)));
        log::info!("linked to relay {} at {address}", relay.name);
        Ok(())
    };
    let read = read(hub, relay, BufReader::new(input), &waiting, acks);
    tokio::try_join!(read, write(output, queue, &waiting, to_ack), learn).map(drop)
}

/// The hello's ticket names the relay, so a wrong name or address shows at once.
fn hello(hub: &Hub, relay: &str) -> Result<Frame> {
    let mut ticket = Ticket::default();
    (ticket.account, ticket.relay_name, ticket.operator) = ("hub", Some(relay), true);
    let ticket = hub.keys.sign(ticket, TICKET_LIFE).map_err(|error| Error::other(error.message))?;
    let hello = json!({"type": "hello", "protocol": VERSION, "game": "hub", "ticket": ticket});
    Ok(Frame::json(Kind::Session, 0, &hello))
}

async fn read(
    hub: &Arc<Hub>,
    relay: &Arc<Relay>,
    mut input: impl AsyncRead + Unpin,
    waiting: &Waiting,
    acks: watch::Sender<u32>,
) -> Result<()> {
    let (mut answer, mut count, mut unacked_bytes) = (Answer::default(), 0_u32, 0);
    loop {
        let frame = timeout(MAX_SILENCE, Frame::read(&mut input)).await?.map_err(explained)?;
        let is_counted = matches!(frame.kind(), Some(Kind::Control | Kind::Record));
        count = count.wrapping_add(is_counted.into());
        unacked_bytes += HEADER_BYTES + frame.body.len();
        // A Pong also causes an Ack, so no frame waits for one much longer than a second.
        if (!is_counted || unacked_bytes >= ACK_BYTES) && *acks.borrow() != count {
            acks.send_replace(count);
            unacked_bytes = 0;
        }
        match frame.kind() {
            Some(Kind::Session) => check_session(relay, &serde_json::from_slice(&frame.body)?)?,
            Some(Kind::Record) => answer.records.push(Record {
                mode: frame.header.mode,
                key: frame.header.channel,
                body: frame.body,
            }),
            Some(Kind::Control) => {
                // A host can set a property, such as 1e999, that serde_json does not take.
                let Some(message) = parse_leniently(&frame.body) else { continue };
                if message["type"] != "ok" && message["type"] != "error" {
                    let changes = relay.view().apply(message);
                    changes.into_iter().for_each(|change| hub.note_change(relay, change));
                    continue;
                }
                answer.next = message["next"].as_u64();
                if message["type"] == "error" {
                    answer.refusal.get_or_insert(message);
                }
                if frame.header.channel != 0
                    && let Some(asker) = waiting.lock().pop_front()
                {
                    let _ = asker.send(std::mem::take(&mut answer));
                }
            }
            _ => {}
        }
    }
}

/// A field that cannot be read becomes an empty object, so that the rest is not lost with it.
fn parse_leniently(body: &[u8]) -> Option<Value> {
    serde_json::from_slice(body).ok().or_else(|| {
        let fields: std::collections::BTreeMap<String, &serde_json::value::RawValue> =
            serde_json::from_slice(body).ok()?;
        let read = |raw: &str| serde_json::from_str(raw).unwrap_or_else(|_| json!({}));
        Some(fields.into_iter().map(|(key, raw)| (key, read(raw.get()))).collect())
    })
}

fn explained(error: Error) -> Error {
    if error.kind() == ErrorKind::UnexpectedEof { Error::other("it hung up") } else { error }
}

fn check_session(relay: &Relay, message: &Value) -> Result<()> {
    if message["type"] == "close" {
        relay.view().is_stopping |= message["code"] == "stopping";
        Err(Error::other(format!("it closed with {}: {}", message["code"], message["message"])))
    } else if message["type"] == "welcome" && message["operator"] != true {
        Err(Error::other("it was started without --ticket-key-file"))
    } else {
        Ok(())
    }
}

async fn write(
    mut output: impl AsyncWrite + Unpin,
    mut queue: mpsc::UnboundedReceiver<Batch>,
    waiting: &Waiting,
    mut to_ack: watch::Receiver<u32>,
) -> Result<()> {
    let mut pings = interval(PING_TIME);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let bytes = tokio::select! {
            _ = pings.tick() => Frame::ping().bytes(),
            Ok(()) = to_ack.changed() => Frame::ack(*to_ack.borrow_and_update()).bytes(),
            Some(batch) = queue.recv() => {
                waiting.lock().extend(batch.waiting);
                batch.bytes
            }
        };
        output.write_all(&bytes).await?;
    }
}
