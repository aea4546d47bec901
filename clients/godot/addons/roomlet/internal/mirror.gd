extends RefCounted
# Keeps a RoomletRoom in step with the relay, and emits its signals.

const _Frame := preload("frame.gd")
const _Json := preload("json.gd")
const _MatchChannel := preload("match_channel.gd")
const _MirrorState := preload("mirror_state.gd")
const _Requests := preload("requests.gd")
const _Seat := preload("seat.gd")
const _Signals := preload("signals.gd")
const _Ticker := preload("ticker.gd")
const _Wire := preload("wire.gd")

const VIEW_NOTICES: Array[String] = ["in_view", "out_of_view"]
const SNAPSHOT_NOTICES: Array[String] = ["join", "in_view", "out_of_view"]

var room: RoomletRoom
var seat: _Seat
var synced := false
# Whether the game has the room, and is still in it.
var live := false
# From a drop until the relay has sent all State again.
var resuming := false
# Whether the game has ever had the room.
var opened := false
var _state: _MirrorState
var _ticker: _Ticker
var _tick_phase_us: int
# What came before the game had the room, and is no part of the snapshot.
var _early: Array[_Frame] = []
# Held back, so that a new host has the room's State before it acts.
var _deferred: Array[_Frame] = []


func _init(entered: Dictionary, its_seat: _Seat) -> void:
	seat = its_seat
	room = RoomletRoom.new(seat)
	_state = _MirrorState.new(room, seat)
	room.me = entered.me
	room.host = entered.host
	_read_settings(entered)
	if room.tick_rate:
		_tick_phase_us = entered.tickPhaseUs
	seat.session.keep_pace(room.host_grace_ms)


# `hand_over` gives the room to the game, which can then connect signals and miss nothing.
func open(hand_over: Callable) -> void:
	live = true
	opened = true
	if room.tick_rate:
		_ticker = _Ticker.new(room, _tick_phase_us)
	var snapshot := _state.snapshot() + room._private_state.snapshot(room)
	hand_over.call()
	for step: Callable in snapshot:
		if live:
			step.call()
	for frame: _Frame in _early:
		receive(frame)
	_early = []


func receive(frame: _Frame) -> void:
	var completes := frame.type == "synced" or frame.type == "left"
	if completes:
		resuming = false
	if not opened:
		synced = synced or completes
		if synced or not (frame.is_state() or frame.type in SNAPSHOT_NOTICES):
			_early.append(frame)
			return
	elif not live:
		return
	var promotes: bool = resuming and frame.type == "host" and frame.json.id == room.me
	if (promotes or not _deferred.is_empty()) and not _is_about_room_state(frame):
		_deferred.append(frame)
		if completes:
			var frames := _deferred
			_deferred = []
			for deferred: _Frame in frames:
				receive(deferred)
	elif frame.is_private():
		# A value from the relay can cross with a newer write of our own.
		if not seat.session.sender.is_writing(
			_Wire.private_id(frame.mode, frame.peer, frame.channel)
		):
			room._private_state.receive(room, frame)
	elif frame.is_state():
		_state.receive(frame)
	elif frame.kind == _Wire.Kind.CONTROL:
		_notice(frame.type, frame.json)
	elif _MatchChannel.carries(frame):
		room._match_channel.receive(room, frame)
	elif frame.channel >= _Wire.FIRST_RESERVED:
		seat.reserved_event.emit(frame.body, frame.peer, frame.channel)
	elif frame.kind != _Wire.Kind.SESSION:
		room.event_received.emit(frame.body, frame.peer, frame.channel)


# After a gap, the snapshot says who the host is, and answers may be lost.
func note_gap() -> void:
	_deferred = []
	room._match_channel.fail_all(_Requests.lost())


func end(error: RoomletError) -> void:
	seat.client = null
	_ticker = null
	seat.session.keep_pace()
	seat.session.sender.forget_room()
	if live:
		live = false
		room._match_channel.fail_all(error)
		room.left.emit(error)
		_Signals.disconnect_all(room)


# A key's view notices must keep their order with its values, or a value would be forgotten.
func _is_about_room_state(frame: _Frame) -> bool:
	return frame.is_of_room() or (frame.type in VIEW_NOTICES and "key" in frame.json)


func _read_settings(json: Dictionary) -> void:
	room.started_at = 0
	_Json.fill(room, json)
	_count_members()


func _count_members() -> void:
	room.player_count = room.players.size()
	room.spectator_count = room.spectators.size()


func _notice(type: String, json: Dictionary) -> void:
	match type:
		"join", "player", "away", "back", "leave":
			_player_notice(type, json)
		"in_view", "out_of_view":
			_state.change_view(json, type == "in_view")
		"host":
			if room.is_host() and json.id != room.me:
				_state.forget_unseen_keys()
			room.host = json.id
			room.host_changed.emit(room.host)
		"host_lost":
			room.host_lost.emit()
		"applicant":
			room._match_channel.applicant_arrived.emit(json)
		"room":
			_read_settings(json)
			room.changed.emit()
		"start":
			room.status = "started"
			room.started_at = json.startedAt
			room.started.emit()
		"finish":
			room.status = "waiting"
			room.started_at = 0
			for player: RoomletPlayer in room.players.values():
				player.ready = false
			room.finished.emit()
		"left":
			end(_Wire.error_from(json))
		"error":
			# A host that was replaced cannot help writing until it hears of that.
			if room.refused.get_connections().is_empty() and json.get("code") != "not_host":
				push_error("roomlet: ", _Wire.error_from(json))
			room.refused.emit(_Wire.error_from(json))


func _player_notice(type: String, json: Dictionary) -> void:
	var id: int = json.id
	var members := (
		room.spectators if json.get("spectator") or id in room.spectators else room.players
	)
	if type == "join" and id not in members:
		members[id] = RoomletPlayer.new()
		members[id].in_view = _state.always_sees(id)
	var player: RoomletPlayer = members.get(id)
	if not player:
		return
	_Json.fill(player, json)
	if type == "away" or type == "back":
		player.away = type == "away"
	if type == "leave":
		members.erase(id)
		seat.forget(id)
	_count_members()
	if type == "leave" or id == room.me:
		room._private_state.prune(room)
	match [type, player.spectator]:
		["join", false]:
			room.player_joined.emit(player)
		["join", true]:
			room.spectator_joined.emit(player)
		["player", false]:
			room.player_changed.emit(player)
		["away", false]:
			room.player_away.emit(player)
		["back", false]:
			room.player_back.emit(player)
		["leave", false]:
			room.player_left.emit(player, json.code)
		["leave", true]:
			room.spectator_left.emit(player, json.code)
