extends "route.gd"
# Gets to rooms through a hub. It is connected to a relay only while it is in a room there.

const _Address := preload("address.gd")
const _Chase := preload("chase.gd")
const _Follower := preload("follower.gd")
const _HubRooms := preload("hub_rooms.gd")
const _Life := preload("life.gd")
const _Matchmaker := preload("matchmaker.gd")
const _Turns := preload("turns.gd")

# Any other end of a connection ends only its room.
const FINAL: Array[String] = ["logged_in_elsewhere", "banned", "removed", "replaced"]

var matchmaker: _Matchmaker
var follower: _Follower
var _rooms: _HubRooms
var _is_logged_in := false
# Set before the room emits its last `left`, whose handler may open the client again.
var _is_ending := false
# Whether the game has had `reconnecting`, and no `reconnected` since.
var _is_interrupted := false
var _turns := _Turns.new()
# To another relay than that of `connection`, until it is in its room.
var _arriving: _Connection
var _chase: _Chase
# Whether `_arriving` is the chase's, and not the game's.
var _is_rejoining := false


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _rooms and not _rooms.stopped:
		matchmaker.say_goodbye()
		_rooms.stop(_Life.closing())
		matchmaker.exit()


func open(address: Variant, options: Dictionary) -> RoomletError:
	if options.get("ticket"):
		return _no_ticket()
	var settings := {}
	for option: String in ["game", "storage", "timeout_ms", "tls"]:
		if option in options:
			settings[option] = options[option]
	hub = address if address is RoomletHub else RoomletHub.new(str(address), settings)
	caller.hello.merge({"game": hub._api.game})
	_rooms = _HubRooms.new(hub._api, caller.hello, caller.timeout_ms)
	matchmaker = _Matchmaker.new(hub._api, _rooms)
	matchmaker.failed.connect(_unless_final)
	_Signals.forward(matchmaker, self, "wait_changed")
	follower = _Follower.new(self, matchmaker)
	var error := await _log_in()
	if not error:
		await _reload(str(options.get("token", "")))
	if error:
		_rooms.stop(error)
	_is_logged_in = not _rooms.stopped
	return _rooms.stopped


func is_running() -> bool:
	return _rooms and not _rooms.stopped and not _is_ending


func is_open() -> bool:
	return _is_logged_in and is_running()


func account() -> String:
	return hub.account.id if hub and hub.account else ""


func token() -> String:
	return "%s|%s|%s" % [super.account(), super(), connection.address] if room() else ""


func enter(type: String, options: Dictionary) -> RoomletError:
	if type == "op_host":
		var message := "A dedicated host connects to its relay, with an operator's ticket."
		return RoomletError.new("not_operator", message)
	if options.get("ticket"):
		return _no_ticket()
	if not room():
		_stop_chase()
		if _is_rejoining and _arriving:
			_arriving.close()
	return _unless_final(await _turns.run(_enter.bind(type, options)))


func list(options: Dictionary) -> RoomletPage:
	var page := await _rooms.list(options)
	_unless_final(page.error)
	return page


func update(changes: Dictionary) -> RoomletError:
	return await _turns.run(_update.bind(changes))


func close() -> void:
	_end(null)


func poll() -> void:
	for each: _Connection in _connections():
		each.poll()
	if connection and connection.is_idle():
		connection.close()
	if _is_interrupted and is_open() and not connection.is_resuming():
		_set_interrupted(_chase and not _chase.is_over)


func stop_waiting() -> void:
	if _rooms:
		_rooms.stop(_Life.quitting())
		matchmaker.exit()
	for each: _Connection in _connections():
		each.stop_waiting()


func exit() -> void:
	stop_waiting()
	for each: _Connection in _connections():
		each.exit()


func _log_in() -> RoomletError:
	return null if hub.account else await _rooms.unless_stopped(hub._restore_or_make_guest)


# Takes the seat of an earlier run's token(), if it is still held.
func _reload(earlier: String) -> void:
	var parts := earlier.split("|", true, 2)
	if parts.size() == 3 and parts[0] == account():
		await _move_to(caller.relay_at(parts[2]), {"token": parts[1]}, {})


func _enter(type: String, options: Dictionary) -> RoomletError:
	if room() and not room().active:
		await room().leave()
	if room() and not options.get("teleport"):
		return RoomletError.new("already_in_room", "You are in a room already. Leave it first.")
	var is_leading := type != "follow" and follower.is_leader()
	if is_leading and options.get("locked"):
		var message := "A party cannot follow into a locked room. Lock it once all are in."
		return RoomletError.new("bad_field", message, "locked")
	var fields := options.merged({"party": true}) if is_leading else options
	var error := await _rooms.enter(type, fields, _join.bind(options))
	# A hub opens no room locked, since its creator has yet to enter.
	if not error and options.get("locked") and _is_founder():
		room().update({"locked": true})
	if not error and is_leading and room():
		follower.lead(room(), options.get("password"))
	return error


func _is_founder() -> bool:
	return room() and room().is_host() and room().players.size() == 1 and not room().standing


func _join(entry: Dictionary, options := {}) -> RoomletError:
	var relay := caller.relay_at(str(entry.relay))
	if relay.error:
		relay.error.message = "The hub names a relay whose address " + relay.error.message
	# An entry has the password that the party's leader gave.
	var password: Variant = options.get("password", entry.get("password"))
	var request := {"code": entry.code, "password": password, "spectate": options.get("spectate")}
	# The room is open by now, so this only has the connection check that its relay has ticks.
	if options.get("tick_rate"):
		request.tick_rate = options.tick_rate
	var error: RoomletError
	if room() and str(connection.address) == str(relay):
		request.merge({"teleport": true, "ticket": entry.ticket})
		error = await connection.enter("join", request)
	else:
		error = await _move_to(relay, {"ticket": entry.ticket}, request)
	if not error and room() and entry.get("position") is Array:
		room().return_position = Vector2(entry.position[0] as float, entry.position[1] as float)
	return error


# The old room is left only once the new one is entered.
func _move_to(relay: _Address, secrets: Dictionary, request: Dictionary) -> RoomletError:
	if relay.error or _rooms.stopped:
		return relay.error if relay.error else _rooms.stopped
	caller.remember(room())
	# On the same relay, the new one would replace it with `logged_in_elsewhere`.
	if connection and not room():
		connection.close()
	var next := _Connection.new(relay, caller)
	_Signals.forward(next, self, "announcement stopping teleported")
	_arriving = next
	var error := await next.open(secrets)
	if not error and request:
		error = await next.enter("join", request)
	if not error and connection:
		connection.close(RoomletError.new("teleported", "You went to another room."))
	_arriving = null
	if error or _rooms.stopped:
		next.close()
		return error if error else _rooms.stopped
	_stop_chase()
	connection = next
	_Signals.forward(next, self, "gap")
	next.reconnecting.connect(_on_reconnecting)
	next.reconnected.connect(_on_reconnected)
	next.room_ending.connect(_on_room_ending)
	next.teleported.connect(follower.lead_after_move)
	next.closed.connect(_unless_final)
	return null


func _update(changes: Dictionary) -> RoomletError:
	if room():
		return await super.update(changes)
	caller.update(changes)
	return _rooms.stopped


func _on_reconnecting() -> void:
	if room():
		_start_chase(room(), null)
	_set_interrupted(true)


func _on_reconnected() -> void:
	_stop_chase()
	_set_interrupted(false)


func _on_room_gone() -> void:
	connection.close(RoomletError.new("expired", "The room's relay was lost."))


func _on_room_ending(old_room: RoomletRoom, cause: RoomletError) -> void:
	_is_ending = _is_final(cause)
	if not _Chase.follows(old_room, cause):
		_stop_chase()
	elif _chase and _chase.is_wanted():
		_chase.lose_seat(cause)
	else:
		_start_chase(old_room, cause)
		_set_interrupted(true)


func _start_chase(lost_room: RoomletRoom, cause: RoomletError) -> void:
	_chase = _Chase.new(lost_room, _rooms)
	_chase.gone.connect(_on_room_gone)
	if cause:
		_chase.lose_seat(cause)
	_Life.hold(_chase, _chase.run.bind(_rejoin_in_turn))


func _stop_chase() -> void:
	if _chase:
		_chase.is_over = true


func _rejoin_in_turn(entry: Dictionary, chase: _Chase) -> RoomletError:
	return _unless_final(await _turns.run(_rejoin.bind(entry, chase)))


func _rejoin(entry: Dictionary, chase: _Chase) -> RoomletError:
	# The game may have entered another room meanwhile.
	if room() or not chase.is_wanted():
		return null
	_is_rejoining = true
	var error := await _join(entry)
	_is_rejoining = false
	if not error:
		room().return_position = chase.position()
		teleported.emit(room())
	return error


func _set_interrupted(is_interrupted: bool) -> void:
	if is_interrupted != _is_interrupted:
		_is_interrupted = is_interrupted
		(reconnecting if is_interrupted else reconnected).emit()


func _is_final(error: RoomletError) -> bool:
	# To the hub, a slow teleport looks like a second login.
	return error and error.code in FINAL and not (_arriving and error.code == "logged_in_elsewhere")


func _unless_final(error: RoomletError) -> RoomletError:
	if _is_final(error):
		_end(error)
	return error


func _end(error: RoomletError) -> void:
	if not _rooms or _rooms.stopped:
		return
	_Life.keep(self)
	var was_open := _is_logged_in
	# After an error the account may be another device's, and so may its party.
	if not error:
		matchmaker.say_goodbye()
	_rooms.stop(error if error else _Life.closing())
	matchmaker.forget(_rooms.stopped)
	for each: _Connection in _connections():
		each.close(error)
	if was_open:
		closed.emit(error)


func _connections() -> Array:
	return [connection, _arriving].filter(is_instance_valid)


func _no_ticket() -> RoomletError:
	return RoomletError.new(
		"bad_field", 'A hub issues its own tickets: give no "ticket".', "ticket"
	)
