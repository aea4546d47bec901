extends RefCounted
# A connection to one relay, and the room that it is in. It is opened once.

signal reconnecting
signal reconnected
signal gap
# Only after it has opened. `error` is null after close().
signal closed(error: RoomletError)
signal announcement(text: String)
signal stopping(stops_at: int)
signal teleported(new_room: RoomletRoom)
# A relay has opened a match for this server.
signal match_given(notice: Dictionary)
# Just before the room's own `left`.
signal room_ending(old_room: RoomletRoom, cause: RoomletError)

signal _open_finished(error: RoomletError)

const _Address := preload("address.gd")
const _Caller := preload("caller.gd")
const _CatchUp := preload("catch_up.gd")
const _Frame := preload("frame.gd")
const _FrameReader := preload("frame_reader.gd")
const _Life := preload("life.gd")
const _Mirror := preload("mirror.gd")
const _Request := preload("request.gd")
const _Requests := preload("requests.gd")
const _Seat := preload("seat.gd")
const _Session := preload("session.gd")
const _Signals := preload("signals.gd")
const _Wire := preload("wire.gd")

var address: _Address
var session: _Session
var room: RoomletRoom:
	get:
		return _mirror.room if _mirror and _mirror.live else null
var running := false
# Why it ended.
var cause: RoomletError
var _caller: _Caller
var _requests: _Requests
var _mirror: _Mirror
var _polling := false
var _polled_at_ms := Time.get_ticks_msec()
# From a teleport's `left` to its `entered`.
var _between_rooms := false
var _is_in_gap := false
# What has come since a gap, until its snapshot is whole.
var _after_gap: Array[_Frame] = []
# The error that open() will end with when its time is up, or null once it has ended.
var _too_late: RoomletError
var _time_left_ms := 0


func _init(its_address: _Address, caller: _Caller) -> void:
	address = its_address
	_caller = caller


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and running:
		session.quit()


# `secrets` may have a `ticket` and a `token`.
func open(secrets: Dictionary) -> RoomletError:
	_time_left_ms = _caller.timeout_ms
	var message := "%s did not answer in %d ms." % [address, _time_left_ms]
	_too_late = RoomletError.new("connect_timeout", message)
	session = _Session.new(address, _caller.hello.merged(secrets), _caller.traffic)
	_requests = _Requests.new(session)
	running = true
	session.opened.connect(_on_opened)
	session.received.connect(_on_received)
	session.reconnecting.connect(_on_link_changed.bind(reconnecting))
	session.reconnected.connect(_on_link_changed.bind(reconnected))
	session.skipped.connect(_on_skipped)
	session.ended.connect(_end)
	return await _open_finished


func is_open() -> bool:
	return running and not _too_late


func is_resuming() -> bool:
	return is_open() and not session.online


# Whether it has no room, and nothing is on its way.
func is_idle() -> bool:
	var has_seat := _mirror and _mirror.seat.client
	return is_open() and not has_seat and not _between_rooms and _requests.is_idle()


func enter(type: String, options: Dictionary) -> RoomletError:
	# An older relay would ignore these options.
	for option: String in ["guarded", "mode", "spectate", "max_spectators", "tick_rate"]:
		var is_known := session.has_ticks if option == "tick_rate" else session.has_matches
		if options.get(option) and not is_known:
			var message := 'This relay is too old to have "%s".' % option
			return RoomletError.new("unknown_request", message)
	if options.get("teleport"):
		_yield_room()
	return (await ask(type, options, _Requests.About.ENTERING)).error


func ask(type: String, options: Dictionary, about := _Requests.About.CLIENT) -> RoomletPage:
	if is_open():
		return await _requests.ask(type, options, about)
	var page := RoomletPage.new()
	page.error = cause
	return page


# The room and open requests end with `why`, if there is one.
func close(why: RoomletError = null) -> void:
	_yield_room()
	if running:
		session.quit()
		_end(why)


func poll() -> void:
	if not running:
		return
	var elapsed_ms := _Life.frame_ms(_polled_at_ms)
	_polled_at_ms = Time.get_ticks_msec()
	_time_left_ms -= elapsed_ms
	# A handler is polling. What has been read already must reach the game before anything newer.
	if _polling:
		session.write(elapsed_ms)
		return
	_polling = true
	session.poll(elapsed_ms)
	_polling = false
	if _too_late and _time_left_ms <= 0:
		session.stop()
		_end(_too_late)
	_Life.keep(self)


func stop_waiting() -> void:
	if _too_late:
		session.quit(true)
		_end(_Life.quitting())
	else:
		_requests.fail_all(_Life.quitting())
		if _mirror:
			_mirror.room._match_channel.fail_all(_Life.quitting())


# Unlike close(), this leaves unsent the despawns that tearing down the tree has just made.
func exit() -> void:
	if running and room:
		_mirror.seat.exiting.emit()
	if running:
		running = false
		cause = _Life.quitting()
		session.quit(true)
		if _mirror:
			_mirror.seat.client = null
			_Signals.disconnect_all(_mirror.room)
		stop_waiting()


func _yield_room() -> void:
	if running and room:
		_mirror.seat.yielding.emit()
		_mirror.seat.sending.emit()


func _on_opened(in_room: bool) -> void:
	if in_room:
		_hand_over_room()
	else:
		_finish_opening(null)


func _on_skipped(in_room: bool) -> void:
	_is_in_gap = true
	_after_gap = []
	if not in_room:
		_close_gap()


func _on_received(frame: _Frame) -> void:
	if not _is_in_gap:
		_receive(frame)
		return
	_after_gap.append_array(frame.unbundle())
	if frame.type == "synced" or frame.type == "left":
		_close_gap()


# Brings the game's room up to date, or ends it.
func _close_gap() -> void:
	var frames := _after_gap
	_after_gap = []
	_is_in_gap = false
	var at := frames.find_custom(func(frame: _Frame) -> bool: return frame.type == "entered")
	var entered := frames[at].json if at >= 0 else {}
	var lost := _requests.withdraw_acknowledged()
	if _mirror:
		_mirror.note_gap()
	if room and entered and room.code == entered.code and room.me == entered.me:
		session.sender.outbox.is_held = false
		_mirror.seat.events_lost.emit()
		_CatchUp.new(room, _receive).run(entered, frames)
	else:
		_lose_room("teleported" if entered else "gap")
		session.sender.outbox.is_held = false
		for frame: _Frame in frames:
			_receive(frame)
	for request: _Request in lost:
		request.answered.emit()
	# A reload may be waiting for its room.
	if _too_late and not entered and session.clock.is_set():
		_finish_opening(null)
	if running:
		gap.emit()


func _lose_room(code: String) -> void:
	var error := RoomletError.new(code, "You left the room while the link was down.")
	if room:
		_receive(_FrameReader.notice("left", {"code": code, "message": error.message}))
	elif _mirror:
		_mirror.end(error)
	_mirror = null
	_between_rooms = false


func _receive(frame: _Frame) -> void:
	if not running:
		return
	var mirror := _mirror
	if frame.kind == _Wire.Kind.CONTROL and frame.channel != 0:
		_requests.receive(frame)
	elif frame.type == "entered":
		_between_rooms = false
		_mirror = _Mirror.new(
			frame.json, _Seat.new(_caller.client, session, _requests, frame.json.me)
		)
	elif frame.type == "announcement":
		announcement.emit(frame.json.text)
	elif frame.type == "op_match":
		match_given.emit(frame.json)
	elif frame.type == "stopping":
		stopping.emit(frame.json.stopsAt)
	elif mirror and frame.type == "left":
		_between_rooms = frame.json.code == "teleported"
		_note_room_ending(_Wire.error_from(frame.json))
		var withdrawn := _requests.withdraw_from_room()
		mirror.receive(frame)
		for request: _Request in withdrawn:
			request.answered.emit()
	elif mirror:
		mirror.receive(frame)
	_hand_over_room()
	if frame.kind == _Wire.Kind.CONTROL:
		var is_host := room and room.is_host()
		session.set_guests(room.player_count + room.spectator_count - 1 if is_host else 0)


func _hand_over_room() -> void:
	var mirror := _mirror
	if not running or not mirror or not mirror.synced:
		return
	if _requests.is_entering():
		mirror.open(_requests.entered)
	elif _too_late:
		if session.clock.is_set():
			mirror.open(_finish_opening.bind(null))
	elif not mirror.opened and not _requests.may_enter():
		mirror.open(teleported.emit.bind(mirror.room))


func _finish_opening(error: RoomletError) -> void:
	_too_late = null
	_open_finished.emit(error)


func _on_link_changed(change: Signal) -> void:
	if _mirror:
		_mirror.resuming = true
	change.emit()


func _note_room_ending(why: RoomletError) -> void:
	if room:
		_caller.remember(room)
		room_ending.emit(room, why)


func _end(error: RoomletError) -> void:
	_Life.keep(self)
	running = false
	cause = error if error else _Life.closing()
	var was_opening := _too_late != null
	_note_room_ending(cause)
	if _mirror:
		_mirror.end(cause)
	_requests.fail_all(cause)
	if was_opening:
		_finish_opening(cause)
	else:
		closed.emit(error)
