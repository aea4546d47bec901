/** @import { RoomletError } from "./error.js" */
/** @import { Room } from "./room.js" */

/** @typedef {Record<string, any>} Properties JSON. In an update, `null` removes an entry. */
/** @typedef {string | ArrayBuffer | ArrayBufferView} Bytes A string goes as UTF-8. */
/**
 * @typedef {ReturnType<Uint8Array["slice"]>} OwnBytes A `Uint8Array<ArrayBuffer>`, which is what a
 *   `Blob` takes, in words that TypeScript before 5.7 can read too. To assign a plain `Uint8Array`
 *   to a listener's parameter, declare that as `bytes: Uint8Array`.
 */
/** @typedef {readonly [x: number, y: number]} Position A place in a room, rounded to 32-bit floats. */
/** @typedef {number | string} Cursor A place in the list of rooms. Only pass it back. */
/**
 * @typedef {object} Teleport
 * @property {boolean} [teleport] Goes from the room that you are in, which emits `left` with
 *   `teleported`. If the new room refuses you, the old one goes on. What you send to the old room
 *   meanwhile waits for the answer: it goes out after a refusal, and is otherwise dropped, with
 *   `not_in_room` for a request. Unreliable events are dropped either way.
 */
/**
 * @typedef {"others" | "all" | "host" | "near" | number | { except: number } | { team: number } |
 *   { near: number }} Audience Who gets an event. `near` means those who have you, or that player,
 *   in view.
 */
/** @typedef {number | { team: number }} PrivateTo Who gets private State: a player's id, or a team. */

/**
 * @typedef {Readonly<PlayerFields>} Player Someone in a room. The fields follow the relay's.
 * @typedef {object} PlayerFields
 * @property {number} id Never reused in a room.
 * @property {string} name Need not be unique.
 * @property {string | null} account From their ticket, so the relay vouches for it.
 * @property {string | null} accountName What they registered as. Only they and a guarded room's host see it.
 * @property {number} team 0 to 255.
 * @property {boolean} ready For the match to start.
 * @property {boolean} away Dropped, and the seat is held.
 * @property {Readonly<Properties>} properties The game's own fields.
 * @property {ReadonlyMap<number, OwnBytes>} state By key.
 * @property {Position | null} position That of their last placed value. Give a position with only
 *   one key of a player, since keys can arrive in any order.
 * @property {boolean} inView Whether you get their State. It is always `true` for yourself, for a
 *   dedicated host, and in a room with neither a grid nor `hostOnly`.
 */

/**
 * @typedef {object} Settings
 * @property {number} maxPlayers From 1 to 1,000, and 8 by default. A held seat counts.
 * @property {boolean} private Keeps the room out of lists and quick matches.
 * @property {boolean} locked Nobody may join.
 * @property {boolean} joinAfterStart Whether a started match can be joined, `true` by default.
 * @property {boolean} hostMigration Whether the room outlives its host, `true` by default.
 * @property {number} hostGraceMs How long a missing host stays the host, 5,000 by default.
 * @property {number | null} cellSize Gives the room a grid of such squares.
 * @property {Properties} properties The game's own settings.
 */

/**
 * @typedef {Partial<Settings> & { password?: string, maxSpectators?: number,
 *   tickRate?: number | null }} RoomOptions
 *   How a new room is set up.
 * @typedef {Pick<RoomOptions, "private" | "password" | "locked" | "joinAfterStart" |
 *   "properties">} Changes
 * @typedef {Settings & { code: string, name: string, playerCount: number, hasPassword: boolean,
 *   status: "waiting" | "started", startedAt: number | null } &
 *   Record<"standing" | "dedicated" | "hostOnly" | "hostAway", boolean> &
 *   { guarded?: boolean, mode?: string, spectatorCount?: number, maxSpectators?: number,
 *   tickRate?: number }} Listing
 *   A room in the list.
 * @typedef {Readonly<Record<"bodyBytes" | "controlBytes" | "textBytes" | "propertyBytes" | "roomPlayers" |
 *   "playerStateBytes" | "roomStateBytes" | "backlogBytes" | "messagesPerSecond" |
 *   "bytesPerSecond" | "holdMs", number>>} Limits What a relay takes.
 */

/**
 * @typedef {object} ConnectOptions
 * @property {string} game Players of different games or versions never meet.
 * @property {string} [version] The game's version.
 * @property {string} [name] What room-mates see.
 * @property {Properties} [properties] More for room-mates to see.
 * @property {string} [ticket] Says who the player is, to a relay that asks. It is never stored.
 *   A hub makes its own, and takes none.
 * @property {string} [device] What a kick can bar. By default it is random. A browser keeps it in
 *   `localStorage`, for each tab on localhost, and Node makes one for each connection.
 * @property {import("./storage.js").Store | null} [storage] Keeps the seat, and a hub's token.
 *   A browser uses `sessionStorage` and `localStorage` by default, and `null` keeps nothing. Node
 *   keeps nothing unless you give an object with `getItem`, `setItem` and `removeItem`. After a
 *   reload, several connections of one page get their seats back in the order that they connect.
 *   Without this option, each tab or frame on `localhost`, `*.localhost`, `127.x.x.x` or `[::1]` is a
 *   player of its own. A new tab becomes the first of those whom no open tab is using, with that
 *   player's saves.
 * @property {number} [timeoutMs] The time that connecting may take, 10,000 by default.
 * @property {boolean} [allowGaps] Keeps the seat even if a resume loses events. See the event `gap`.
 * @property {number} [holdMs] Loses the seat after so long away or silent, if the relay's is longer.
 *   It is at least 1,000. The client then reconnects after about two thirds of it with no answer.
 * @property {boolean} [udp] `false` keeps everything on the WebSocket. See `usesUdp`.
 * @property {BadLink | null} [badLink] Makes the link to the relay worse, to try a game on it.
 */

/**
 * @typedef {object} BadLink
 * @property {number} [delayMs] Added each way.
 * @property {number} [jitterMs] Up to this much more is added, at random.
 * @property {number} [loss] The share of packets that are lost, from 0 to 1.
 * @property {number} [cutEveryMs] How long the link is up before each cut. With 0 there are none.
 * @property {number} [cutMs] How long a cut lasts, 2,000 by default.
 */

/**
 * @typedef {object} Stats
 * @property {number} bytesSent Without the overhead of TCP, TLS, WebSocket or QUIC.
 * @property {number} bytesReceived
 * @property {number} messagesSent Frames of every kind, pings and requests too.
 * @property {number} messagesReceived
 * @property {number} messagesDropped Unreliable events and State that this client never sent, such
 *   as a value that a newer one replaced. Losses on the way, those of `badLink` too, are not counted.
 * @property {number} bytesWaiting Queued in this client, and not yet sent.
 * @property {"websocket" | "webtransport" | null} path What carries State and unreliable events now,
 *   or `null` while there is no link.
 * @property {number} rtt The round-trip time, in ms.
 */

/**
 * @typedef {Readonly<{ id: string, name: string | null,
 *   kind: "guest" | "password" | "platform", hasRecoveryCode?: boolean }>} Account
 *   Room-mates see its `id` as `account`.
 * @typedef {{ key: string, version: number, public: boolean, bytes: number,
 *   updatedAt: number }} SaveInfo `updatedAt` is in seconds since 1970.
 * @typedef {SaveInfo & { value: any }} Save A save, with its JSON value.
 */

/**
 * @typedef {Readonly<{ account: string, name: string | null, away: boolean }>} PartyMember Of a party.
 * @typedef {Readonly<{ queue: string, waitedMs: number, waiting: number }>} Wait
 *   `waiting` counts the players and parties who wait for the same, and is up to 15 s old.
 * @typedef {{ rating: number, uncertainty: number, matches: number }} Rating
 * @typedef {{ keep: "best" | "latest" | "sum", better: "higher" | "lower",
 *   period: "all_time" | "daily" | "weekly", playersWrite: boolean }} BoardSettings
 * @typedef {{ top?: number, around?: number, account?: string, ago?: number }} BoardOptions
 *   `top` is how many of the best to give, 10 by default. `account` is whose score is `me`, by
 *   default the player's. `around` is how many to give on each side of that, none by default. Both
 *   counts can be up to 100. `ago` goes back so many days or weeks.
 * @typedef {{ rank: number, account: string, name: string | null, score: number,
 *   reachedAt: number }} Score
 * @typedef {BoardSettings & { name: string, count: number, startsAt: number | null,
 *   endsAt: number | null, top: Score[], me: Score | null, around: Score[] }} Standings
 *   A leaderboard, as it was read.
 */

/**
 * @typedef {object} ClientEvents
 * @property {[]} reconnecting The link broke. `reconnected` or `closed` will follow. On a hub, the
 *   client asks about the room every 2 s meanwhile. If the hub has given the room up, the room emits
 *   `left` with `expired`.
 * @property {[]} reconnected The link is back. What has queued goes out once all that you missed has
 *   arrived. On a hub, this also comes after the room was lost. `room` is then `null`, unless
 *   `teleported` has given you a world's next room.
 * @property {[]} gap Events were lost, and `room` is up to date again. Only with `allowGaps`.
 *   Announcements can be lost too. A placed key that was deleted meanwhile has only
 *   `keyExitedView`, unless you were the host.
 * @property {[error: RoomletError | null]} closed The end. `error` is `null` after `close()`.
 * @property {[text: string]} announcement From the relay's operator.
 * @property {[stopsAt: number]} stopping The relay will stop by this time of `now()`.
 * @property {[room: Room]} teleported You are in a room that you did not ask for: the relay's Rules
 *   put you there, a hub moved your world, or you followed your party. Any old room has emitted `left`,
 *   and what was still queued for it is dropped. You do not follow a world that has moved if you ask
 *   for another room meanwhile.
 * @property {[wait: Wait | null]} waitChanged A wait has begun or ended, or has a new `waiting`.
 * @property {[error: RoomletError]} followFailed The party could not all get into a room. The error is
 *   the room's own for whoever it refused, and `refused` for the others.
 */

/**
 * @typedef {object} RoomEvents
 * @property {[bytes: OwnBytes, from: number, channel: number]} eventReceived `from` is 1 for a
 *   dedicated host or Rules, which are not in `players`.
 * @property {[key: number, bytes: OwnBytes, from: number, position: Position | null]} stateChanged
 *   A player wrote a key. The same value can come twice.
 * @property {[key: number, from: number]} stateDeleted A player deleted a key.
 * @property {[key: number, bytes: OwnBytes, position: Position | null]} roomStateChanged
 *   The host wrote a key of the room's State.
 * @property {[key: number]} roomStateDeleted The host deleted a key of the room's State.
 * @property {[key: number, bytes: OwnBytes, to: PrivateTo]} privateStateChanged The host wrote a
 *   key of private State.
 * @property {[key: number, to: PrivateTo]} privateStateDeleted The host deleted the key, or you
 *   have left the team that it is for.
 * @property {[player: Player]} playerEnteredView Their State has yet to arrive, so draw them on
 *   `stateChanged`. Those who are in view when you get the room have no such event.
 * @property {[player: Player]} playerExitedView Their State and position are forgotten.
 * @property {[key: number]} keyEnteredView A placed key came into view. Draw it on `roomStateChanged`.
 * @property {[key: number]} keyExitedView The key is forgotten, unless you are the host. A host
 *   keeps every placed key until `hostChanged`.
 * @property {[player: Player]} playerJoined Those who were there before you have no such event.
 * @property {[player: Player]} playerChanged Their name, team, ready flag or properties changed.
 * @property {[player: Player]} playerAway Their link broke, and their seat is held.
 * @property {[player: Player]} playerBack They have resumed.
 * @property {[player: Player, code: AnyErrorCode]} playerLeft They are gone, and `code` says why.
 * @property {[spectator: Player]} spectatorJoined Someone came in to watch.
 * @property {[spectator: Player, code: AnyErrorCode]} spectatorLeft A spectator is gone.
 * @property {[]} hostLost What you sent to the dedicated host lately may never have reached it.
 * @property {[result: any]} ended The server has ended the match. `left` follows.
 * @property {[number: number]} tick Time to send periodic updates. Only a room with a `tickRate` has it.
 *   `number` only rises. What the listeners send before they return or await leaves in one write.
 * @property {[id: number]} hostChanged Another player, or you, became the host. If you did so
 *   during a drop, this waits until the room's State is up to date.
 * @property {[]} changed The room's settings changed.
 * @property {[]} started The host started the match.
 * @property {[]} finished The host finished the match. Nobody is ready.
 * @property {[error: RoomletError]} left You are out of the room, and `error.code` says why.
 * @property {[error: RoomletError]} refused The relay refused an event or State of yours. If nobody
 *   listens, this goes to the console.
 */

/**
 * @typedef {(
 *   "account_not_found" | "already_in_room" | "bad_address" | "bad_field" | "bad_frame" |
 *   "bad_json" | "bad_name" | "bad_position" | "bad_snapshot" | "bad_ticket" | "bad_websocket" |
 *   "banned" | "barred" | "closed" | "connect_failed" | "connect_timeout" | "disconnected" |
 *   "entering" | "expired" | "gap" | "handshake_timeout" | "host_left" | "kicked" | "left" |
 *   "logged_in_elsewhere" | "match_ended" | "match_failed" | "mode_required" | "name_taken" |
 *   "no_platform" | "no_server" | "no_such_route" | "not_a_match" | "not_a_player" |
 *   "not_all_ready" | "not_guarded" | "not_host" | "not_in_room" | "not_logged_in" |
 *   "not_operator" | "out_of_order" | "overloaded" | "platform_failed" | "player_not_found" |
 *   "queue_full" | "quit" | "refused" | "relay_not_found" | "removed" | "replaced" | "request_failed" |
 *   "resume_failed" | "room_closed" | "room_full" | "room_locked" | "room_not_found" |
 *   "room_started" | "save_not_found" | "saves_full" | "server_full" | "server_only" |
 *   "server_silent" | "servers_full" | "spectating" | "spectators_full" | "stalled" |
 *   "state_full" | "stopping" | "teleported" | "ticket_algorithm" | "ticket_early" |
 *   "ticket_expired" | "ticket_required" | "ticket_signature" | "ticket_wrong_game" |
 *   "ticket_wrong_relay" | "ticket_wrong_room" | "timeout" | "too_fast" | "too_large" |
 *   "too_long" | "too_many_attempts" | "too_many_bans" | "too_many_bars" | "too_many_connections" |
 *   "too_many_rooms" | "too_slow" | "unavailable" | "unknown_request" | "unsupported_protocol" |
 *   "version_conflict" | "version_mismatch" | "weak_password" | "wrong_account_kind" |
 *   "board_in_use" | "board_not_found" | "guests_disabled" | "member_away" | "not_leader" |
 *   "party_changed" | "party_full" | "party_not_found" | "party_too_large" | "queue_cancelled" |
 *   "queue_not_found" | "registration_disabled" | "score_not_found" | "too_many_no_shows" |
 *   "wrong_login" | "wrong_method" | "wrong_password" | "wrong_status"
 * )} ErrorCode Every code of this version's relay, hub and client.
 * @typedef {ErrorCode | (string & {})} AnyErrorCode A newer relay or hub can send others.
 */

export {};
