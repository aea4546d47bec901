class_name RoomletClient
extends RefCounted
## A player's connection to a roomlet relay, or to a hub and its relays.
##
## It runs by itself, also while the game is paused and across scenes, and resumes by itself when
## the link breaks. It ends with [method close], with the game, or when it is in no room or queue
## and nothing refers to it.
## [codeblock]
## var client := RoomletClient.new()
## var error := await client.open("localhost", {game = "tag", name = "Ada"})
## if not error:
##     error = await client.quick_match({max_players = 4})
## if error:
##     print(error.message)
## else:
##     client.room.send("hello".to_utf8_buffer())
## [/codeblock]

# The route emits these.
@warning_ignore_start("unused_signal")
## The link broke. Events and requests queue until it is back.
signal reconnecting
## The link is back. No event was doubled, and none was lost unless [signal gap] follows. On a hub
## this also comes when the room was lost instead, after its [signal RoomletRoom.left].
signal reconnected
## Events were lost while the link was down, and [member room] has been brought up to date by its
## usual signals. This comes only with the option [code]allow_gaps[/code] of [method open].
## Announcements can be lost too. A placed key that was deleted meanwhile has only
## [signal RoomletRoom.key_exited_view], unless you were the host.
signal gap
## The connection ended. [param error] is [code]null[/code] after [method close].
signal closed(error: RoomletError)
## The relay's operator says something, in a room or out of one.
signal announcement(text: String)
## The relay will stop by this time of [method now], or once all its rooms have ended.
signal stopping(stops_at: int)
## You are in [param new_room] without your asking: the relay's Rules put you there, a hub has
## moved your world, or you have followed your party. Any old room has emitted
## [signal RoomletRoom.left]. You do not follow a world that has moved if you have entered another
## room meanwhile, on this device or another.
signal teleported(new_room: RoomletRoom)
## A wait in a queue has begun, or has a new [member RoomletWait.waiting]. At its end
## [param new_wait] is [code]null[/code].
signal wait_changed(new_wait: RoomletWait)
## Your party could not all get into a room, so you are not in it. The error is the room's own for
## whoever it refused, and [code]refused[/code] for the others.
signal follow_failed(error: RoomletError)
@warning_ignore_restore("unused_signal")

const _Address := preload("internal/address.gd")
const _Caller := preload("internal/caller.gd")
const _Conditions := preload("internal/bad_link/conditions.gd")
const _HubRoute := preload("internal/hub_route.gd")
const _Life := preload("internal/life.gd")
const _Monitors := preload("internal/monitors.gd")
const _Options := preload("internal/options.gd")
const _Route := preload("internal/route.gd")
const _Session := preload("internal/session.gd")
const _Signals := preload("internal/signals.gd")
const _Traffic := preload("internal/traffic.gd")

const _HELLO := "game version name properties ticket device token"
const _OPEN := _HELLO + " storage timeout_ms tls udp allow_gaps hold_ms bad_link"
const _FIXED := "max_players max_spectators cell_size tick_rate"
const _SETTINGS := _FIXED + " locked join_after_start properties"
const _OPEN_ROOM := _SETTINGS + " host_migration host_grace_ms teleport"
const _ANY_ROOM := _OPEN_ROOM + " private password"
const _DEDICATED_ROOM := _SETTINGS + " private password standing host_only guarded"
# How many matches a quick match tries, before it opens one.
const _MATCH_TRIES := 8
# What can become of a match while a player waits for its server.
const _MOVED_ON: Array[String] = ["room_closed", "room_started", "room_locked"]
# A Godot game is not written to change its server, unless it says so.
const _ROOM_DEFAULTS := {"host_migration": false}

## The room that you are in, or [code]null[/code].
var room: RoomletRoom:
	get:
		return _route.room()
## The account and its saves, or [code]null[/code] on a plain relay.
var hub: RoomletHub:
	get:
		return _route.hub
## The party that you are in, or [code]null[/code].
var party: RoomletParty:
	get:
		return _hub_route.matchmaker.party if _hub_route and _hub_route.matchmaker else null
## Your wait in a queue, or your party's, or [code]null[/code].
var wait: RoomletWait:
	get:
		return _hub_route.matchmaker.wait if _hub_route and _hub_route.matchmaker else null
## The player's name.
var name: String:
	get:
		if room and room.me in room.players:
			return room.players[room.me].name
		return _route.caller.name if _route.caller else ""
## Who the ticket or the hub says that you are, or empty.
var account: String:
	get:
		return _route.account()
## The relay's limits, such as [code]body_bytes[/code] and [code]hold_ms[/code]. On a hub, it is
## empty until the first room.
var limits: Dictionary[String, int]:
	get:
		return _session.limits if _session else _no_limits
## The round-trip time to the relay, in milliseconds.
var rtt: float:
	get:
		return _session.clock.rtt_ms if _session else 0.0
## The secret of this player's seat. A game that saves it, and passes it to [method open] after a
## crash or a page reload, gets the seat back while it is held. On a hub, read it after each entry.
var token: String:
	get:
		return _route.token()

var _traffic := _Traffic.new()
var _route := _Route.new(null)
var _hub_route: _HubRoute:
	get:
		return _route as _HubRoute
var _session: _Session:
	get:
		return _route.connection.session if _route.connection else null
var _no_limits: Dictionary[String, int] = {}


func _init() -> void:
	# There is no tree yet while a SceneTree script's members, or static variables, are being made.
	_follow_tree.call_deferred()


## Connects. A bare host, such as [code]"example.com"[/code] or [code]"10.0.0.5:6754"[/code], means
## TCP, or WebSocket in a web export. [code]ws://[/code] and [code]wss://[/code] mean WebSocket
## everywhere. [code]http://[/code] and [code]https://[/code] mean a hub, where it takes up the
## remembered login, or else makes a guest. [param address] may also be a [RoomletHub].
## A login is remembered for each address, and clients that one game opens at once share one guest.
## [br][br]
## Outside a browser, a name is looked up for each connection, so a relay on dynamic DNS is found
## after it moves. If the name has several addresses, the next is tried after 250 ms without an
## answer. While DNS is down, the address that worked last is used.
## [br][br]
## The options:
## [br]- [code]game[/code] (required) and [code]version[/code]: strings. Players of different games
## or versions never meet.
## [br]- [code]name[/code] and [code]properties[/code]: how the player appears in rooms.
## [br]- [code]ticket[/code]: says who the player is, to a relay that asks.
## [br]- [code]device[/code]: what a kick can bar. By default random, and kept in
## [code]user://[/code]. In a debug build, each copy of the game that is running has its own.
## [br]- [code]token[/code]: the [member token] of an earlier run. If its seat is still held,
## [member room] is set when this returns.
## [br]- [code]storage[/code]: where a hub's login is remembered. See [RoomletHub].
## [br]- [code]timeout_ms[/code]: the time that connecting may take, 10,000 by default.
## [br]- [code]tls[/code]: [TLSOptions], to trust a certificate of your own.
## [br]- [code]udp[/code]: [code]false[/code] keeps everything on the stream. See [method uses_udp].
## [br]- [code]allow_gaps[/code]: [code]true[/code] keeps the seat even if a resume loses events.
## See [signal gap].
## [br]- [code]hold_ms[/code]: how long the relay holds this player's seat after it vanishes, as an
## int of at least 1,000. It can only shorten the relay's own time, which is 30,000 by default. A
## game that runs no frames for that long, as in a hidden tab, loses its seat too.
## [br]- [code]bad_link[/code]: makes the link to the relay worse, to try a game with lag and
## resumes on one computer. It is a dictionary with any of [code]delay_ms[/code] (added each way),
## [code]jitter_ms[/code] (up to this much more), [code]loss[/code] (a share from 0 to 1),
## [code]cut_every_ms[/code] (the time between cuts) and [code]cut_ms[/code] (2,000 by default).
## Frames can add up to two more frames' time to the round trip. Datagrams are really lost and
## reordered. On TCP and WebSocket, a lost piece instead comes a round trip late, and at least
## 200 ms, and holds up all that is behind it. Calls to a hub itself are not affected.
func open(address: Variant, options := {}) -> RoomletError:
	if _route.is_running():
		return RoomletError.new("already_open", "The client is open already. Close it first.")
	var error := _Options.only(options, _OPEN)
	if not error:
		error = _Conditions.check(options.get("bad_link", {}))
	if error:
		return error
	_Monitors.watch(stats)
	var caller := _Caller.new(self, options)
	var is_hub := address is RoomletHub or _Address.is_hub(str(address))
	# This may be a handler of one of its signals.
	_Life.keep(_route)
	_route = _HubRoute.new(caller) if is_hub else _Route.new(caller)
	_Signals.forward(_route, self, _Route.SIGNALS + " " + _Route.HUB_SIGNALS)
	return await _route.open(address, options)


## Whether it is connected or reconnecting.
func is_open() -> bool:
	return _route.is_open()


## Whether State and unreliable events go in datagrams now, as they do whenever those get through:
## in UDP beside TCP, in encrypted UDP beside [code]wss://[/code], and by WebTransport in a browser.
## [br][br]
## After WebTransport fails, it is tried again in 5 s, and that wait doubles up to 5 minutes. The
## relay stops sending datagrams to a hidden tab after 2 s, and the tab keeps the latest 256.
func uses_udp() -> bool:
	return _session and _session.sender.uses_udp()


## What this client has sent to relays and had from them, over its whole life. A debug build shows
## the same in the debugger's Monitors tab.
## [br]- [code]bytes_sent[/code], [code]bytes_received[/code]: without the transport's overhead.
## [br]- [code]messages_sent[/code], [code]messages_received[/code]: frames, pings among them.
## [br]- [code]messages_dropped[/code]: unreliable messages and State that it discarded unsent,
## because the link was down or slow, or newer State replaced it. Losses on the way are not counted.
## [br]- [code]bytes_waiting[/code]: what it has queued now. A peer's packet counts once for each
## receiver that it waits for.
## [br]- [code]path[/code]: what carries State and unreliable events now: [code]"tcp"[/code],
## [code]"websocket"[/code], [code]"udp"[/code] or [code]"webtransport"[/code]. It is empty while
## there is no link.
## [br]- [code]rtt[/code]: as [member rtt].
func stats() -> Dictionary:
	var waiting := _session.sender.waiting_bytes() if _session and _route.connection.running else 0
	if room and room._seat.held_bytes.is_valid():
		waiting += room._seat.held_bytes.call()
	return {
		"bytes_sent": _traffic.bytes_sent,
		"bytes_received": _traffic.bytes_received,
		"messages_sent": _traffic.messages_sent,
		"messages_received": _traffic.messages_received,
		"messages_dropped": _traffic.messages_dropped,
		"bytes_waiting": waiting,
		"path": _session.transport() if _session else "",
		"rtt": rtt,
	}


## Opens a room, with you as its host, and sets [member room]. The options are
## [code]max_players[/code] (8), [code]private[/code], [code]password[/code], [code]locked[/code],
## [code]join_after_start[/code] (true), [code]host_migration[/code] (false),
## [code]host_grace_ms[/code] (5,000), [code]cell_size[/code], [code]tick_rate[/code],
## [code]max_spectators[/code] (0) and [code]properties[/code]. See [RoomletRoomInfo].
## [br][br]
## With a [code]mode[/code], it opens a match that the game's server runs. The mode then sets all
## but [code]private[/code], [code]password[/code] and [code]properties[/code].
## [br][br]
## With [code]teleport = true[/code], this and the other ways in work from inside a room. What you
## send there meanwhile waits for the answer: it goes out after a refusal, and is otherwise dropped.
## On a hub it goes to the old room instead. If the new room is on another relay, the old room's
## players see you leave with [code]quit[/code].
func create(options := {}) -> RoomletError:
	return await _enter("create", options, _ANY_ROOM + " mode", _ROOM_DEFAULTS)


## Joins a room by its code, in any letter case. The options are [code]password[/code],
## [code]teleport[/code], [code]spectate[/code] to only watch, and a newer [code]ticket[/code] of
## the same account.
func join(code: String, options := {}) -> RoomletError:
	if options.get("ticket") is String:
		options = options.merged({"ticket": options.ticket.strip_edges()}, true)
	var fields := {"code": _Options.half_width(code)}
	return await _enter("join", options, "password teleport spectate ticket", fields)


## Joins the room of this name, or creates it with the options of [method create].
func join_or_create(room_name: String, options := {}) -> RoomletError:
	var fields := _ROOM_DEFAULTS.merged({"name": room_name})
	return await _enter("join_or_create", options, _ANY_ROOM, fields)


## Joins a public room with the given [code]mode[/code], [code]properties[/code] and
## [code]max_players[/code], or creates one. The options are those of [method create], without
## [code]private[/code] and [code]password[/code].
func quick_match(options := {}) -> RoomletError:
	if not options.get("mode"):
		return await _enter("quick_match", options, _OPEN_ROOM + " mode", _ROOM_DEFAULTS)
	var except := []
	for attempt: int in _MATCH_TRIES:
		var error := await _enter("quick_match", options, _OPEN_ROOM + " mode", {"except": except})
		if error and error._room:
			except.append(error._room)
		elif not error or error.code not in _MOVED_ON:
			return error
	return await create(options)


## On a hub, enters the room where the player last was, or else their last world. See
## [member RoomletRoom.return_position]. The option is the room's [code]password[/code].
func return_to_room(options := {}) -> RoomletError:
	return await _enter("return", options, "password", {})


## Enters a room as its dedicated host, whose id is 1, and opens it if there is none of this name.
## The name starts with [code]@[/code], and the client needs an operator's ticket. The options are
## [code]standing[/code], [code]host_only[/code], [code]guarded[/code], and those of
## [method create] but [code]host_migration[/code],
## [code]host_grace_ms[/code] and [code]teleport[/code]. A hub refuses this, so open the client on
## the room's relay. For a room that exists, the options of [method RoomletRoom.update] are applied,
## and any other that differs gets [code]name_taken[/code].
func host(room_name: String, options := {}) -> RoomletError:
	return await _enter("op_host", options, _DEDICATED_ROOM, {"name": room_name})


## Lists public rooms. The options are a [code]mode[/code] and [code]properties[/code] to have,
## [code]limit[/code] (20, up to 100), and [code]after[/code], from [member RoomletPage.next].
func list(options := {}) -> RoomletPage:
	var failed := RoomletPage.new()
	failed.error = _check(options, "mode properties after limit")
	return failed if failed.error else await _route.list(options)


## Waits in a hub's queue, with the party if you lead one, and enters the room that it makes. It
## works from inside a room too. The option is [code]properties[/code], of those that the queue has.
## If a match is called off before you have entered, the wait goes on. A second call meanwhile
## returns [code]entering[/code].
func queue(queue_name: String, options := {}) -> RoomletError:
	var error := _check_hub(options, "properties")
	if error:
		return error
	var wish := options.merged({"queue": queue_name}).duplicate(true)
	return await _Life.hold(self, _hub_route.follower.queue.bind(wish))


## Cancels your wait, or your party's. [method queue] then returns [code]queue_cancelled[/code].
func leave_queue() -> RoomletError:
	var error := _check_hub({}, "")
	return error if error else await _Life.hold(self, _hub_route.follower.leave_queue)


## On a hub, makes a party that follows you into rooms and queues, and sets [member party].
## Its members need the same game and version. Your quick matches then pass over rooms that cannot
## seat them all.
func create_party() -> RoomletError:
	return await _ask_for_party("/party/create", {})


## Joins a party by its code, in any letter case, and sets [member party]. You leave any other.
func join_party(code: String) -> RoomletError:
	return await _ask_for_party("/party/join", {"code": _Options.half_width(code)})


## After a restart of the game, sets [member party] if the account is still in one. If the party is
## waiting in a queue, its room comes by [signal teleported].
func restore_party() -> RoomletError:
	return await _ask_for_party("/matchmaking/status", {})


## Changes the player's [code]name[/code] or [code]properties[/code].
func update(changes: Dictionary) -> RoomletError:
	var error := _check(changes, "name properties")
	return error if error else await _route.update(changes.duplicate(true))


## The clock that all players of a relay share, in milliseconds. It never runs backwards, but on a
## hub each relay has its own, so compare its times only within a room.
func now() -> float:
	return _session.clock.now_ms() if _session else 0.0


## Gives up the seat, after all that was sent, leaves any party or queue, and disconnects. Quitting
## the game also gives up the seat, but loses whatever the relay's rates are still holding back. The
## account then stays in its party for 3 minutes, for [method restore_party].
func close() -> void:
	_Life.keep(self)
	_route.close()


## Sends and receives. This is called on every frame, so a game needs it only in a long loop, or
## under a [MainLoop] that is not a [SceneTree]. It runs no ticks.
## [br][br]
## In a handler of the client's or the room's signals, and straight after an [code]await[/code] of
## one of their methods, it sends but does not receive. Await a frame first if you need both.
func poll() -> void:
	if _route.is_running():
		_route.poll()
		_Life.keep(self)


func _enter(type: String, options: Dictionary, names: String, fields: Dictionary) -> RoomletError:
	var error := _check(options, names)
	if error:
		return error
	error = await _route.enter(type, options.merged(fields).duplicate(true))
	if not error and room and _was_ignored(type, options):
		await room.leave()
		return RoomletError.new("unknown_request", "This hub is too old to have modes or ticks.")
	return error


# An older hub ignores these options, and the room is then not what was asked for.
func _was_ignored(type: String, options: Dictionary) -> bool:
	if options.get("mode"):
		return not room.mode
	return type == "create" and options.get("tick_rate") and not room.tick_rate


func _ask_for_party(path: String, fields: Dictionary) -> RoomletError:
	var error := _check_hub({}, "")
	if error:
		return error
	return await _Life.hold(self, _hub_route.matchmaker.change.bind(path, fields))


func _check_hub(options: Dictionary, names: String) -> RoomletError:
	var error := _check(options, names)
	if not error and not _hub_route:
		error = RoomletError.new("unknown_request", "Only a hub has parties and queues.")
	return error


func _check(options: Dictionary, names: String) -> RoomletError:
	var error := _Options.only(options, names)
	if not error and not is_open():
		error = RoomletError.new("closed", "The client is not open.")
	return error


func _follow_tree() -> void:
	var tree := _Life.tree()
	if not tree:
		return
	tree.process_frame.connect(poll)
	tree.root.tree_exiting.connect(_on_game_exiting)
	_Life.exit_watch().tree_exiting.connect(_stop_waiting)


func _stop_waiting() -> void:
	_route.stop_waiting()


func _on_game_exiting() -> void:
	_route.exit()
	_Signals.disconnect_all(self)
