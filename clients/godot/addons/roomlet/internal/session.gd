extends RefCounted
# One stream of frames in each direction, over as many links as it takes.

# The relay has welcomed us, and the clock is set.
signal opened(in_room: bool)
signal received(frame: _Frame)
signal reconnecting
signal reconnected
# After `reconnected`, if frames were lost. In a room, a snapshot follows.
signal skipped(in_room: bool)
signal ended(error: RoomletError)
# A poll is about to write. Whoever gathers messages should send them now.
signal flushing

const _Address := preload("address.gd")
const _Clock := preload("clock.gd")
const _Farewell := preload("farewell.gd")
const _Frame := preload("frame.gd")
const _FrameReader := preload("frame_reader.gd")
const _Link := preload("link.gd")
const _Path := preload("path.gd")
const _Sender := preload("sender.gd")
const _Traffic := preload("traffic.gd")
const _Wire := preload("wire.gd")

const PING_MS := 2000
# Three lost pings at the usual rate.
const SILENCE_MS := 6000
# Short enough for several tries within a seat's hold.
const ATTEMPT_MS := 5000
const FIRST_RETRY_MS := 25
const LAST_RETRY_MS := 2000
const ACK_FRAMES := 256
const ACK_BYTES := 16384
# Each Ack costs the relay a read, so these few frames get one only so often.
const FEW_FRAMES := 32
const FEW_FRAMES_MS := 100
# The closes after which the seat is held for us.
const DROPS: Array[String] = ["disconnected", "timeout", "stalled"]
const BAD_TOKEN: Array[String] = ["resume_failed", "bad_field", "too_long"]
const COUNTED: Array[int] = [_Wire.Kind.CONTROL, _Wire.Kind.EVENT, _Wire.Kind.DELETE]

var clock := _Clock.new()
var sender: _Sender
var limits: Dictionary[String, int] = {}
var token := ""
var account := ""
var online: bool:
	get:
		return sender.link != null
var has_matches := false
var has_ticks := false
var _address: _Address
var _hello: Dictionary
var _traffic: _Traffic
# The field that asks for datagrams in a hello and offers them in a welcome, or empty.
var _path_kind: String
var _link: _Link
var _reader: _FrameReader
var _in_room := false
var _has_host_rates := false
var _over := false
var _flush_is_due := false
# Lets the relay refuse a late hello from a try that we gave up.
var _attempt := 0
var _received := 0
var _unacked_frames := 0
var _unacked_bytes := 0
var _may_ack_at_ms := 0
var _ping_ms := PING_MS
# Times until the next ping or try, and since the relay was last heard.
var _wait_ms := 0
var _silent_ms := 0
var _retry_ms := 0
var _give_up_at_ms := 0
var _last_try := false
# The global generator is the game's, which may have seeded it.
var _random := RandomNumberGenerator.new()


# A `token` in `hello` is that of an earlier run.
func _init(address: _Address, hello: Dictionary, traffic: _Traffic) -> void:
	sender = _Sender.new(traffic)
	_address = address
	_traffic = traffic
	_hello = hello.merged({"type": "hello", "protocol": 1})
	_hello.erase("udp")
	_path_kind = address.path_kind() if hello.get("udp", true) else ""
	if _path_kind:
		_hello[_path_kind] = true
	_dial()


func poll(elapsed_ms: int) -> void:
	_silent_ms += elapsed_ms
	var link := _link
	if not link:
		_wait_ms -= elapsed_ms
		if not _over and _wait_ms <= 0:
			_dial()
		return
	if not _read(link):
		return
	if _reader.broken:
		_end(RoomletError.new("bad_frame", "%s is not a roomlet relay's native port." % _address))
	elif link.close_code:
		# Godot discards the messages that came with a WebSocket's close, the relay's last among them.
		var message := "The relay closed the connection: %s." % link.close_code.replace("_", " ")
		_closed(RoomletError.new(link.close_code, message))
	elif link.failure:
		_drop(link.failure)
	elif token and _silent_ms > _within_hold(SILENCE_MS if online else ATTEMPT_MS, 2.0 / 3):
		_drop("no answer")
	else:
		write(elapsed_ms)


# The sending half of a poll.
func write(elapsed_ms: int) -> void:
	if online:
		_wait_ms -= elapsed_ms
		if _wait_ms <= 0:
			_ping()
		sender.outbox.flush(_link)
	flushing.emit()
	sender.repeat_state()
	_flush()


func send(frame: PackedByteArray) -> RoomletError:
	var limit := limits["control_bytes" if frame[0] == _Wire.Kind.CONTROL else "body_bytes"]
	var bytes := frame.size() - _Wire.HEADER_BYTES
	if bytes > limit:
		var message := "The message has %d bytes; the limit is %d." % [bytes, limit]
		return RoomletError.new("too_large", message)
	if not sender.send(frame):
		return RoomletError.new("queue_full", "Too much is already waiting to go to the relay.")
	_flush_after_step()
	return null


# Each frame's body must be within the limit.
func send_unreliable(frames: Array[PackedByteArray]) -> void:
	sender.send_unreliable(frames)
	_flush_after_step()


# Runs `work`, and sends what it sends at once: in one write, and then in datagrams.
func send_tick(is_periodic: bool, work: Callable) -> void:
	# What the game has sent before is no part of the tick.
	flushing.emit()
	_flush()
	# Frames that have had to wait could leave among the tick's.
	if is_periodic and online and not sender.outbox.has_waiting():
		_link.begin_tick()
	work.call()
	flushing.emit()
	if online:
		_link.mark_tick()
		# An Ack here costs the relay no read, and puts off the next one that would.
		if _unacked_frames > 0 and _link.has_unsent():
			_ack()
		_link.flush()
	sender.flush_datagrams(is_periodic)


# Pings often enough not to look frozen to a room with this grace.
func keep_pace(host_grace_ms := 3 * PING_MS) -> void:
	_ping_ms = mini(PING_MS, floori(host_grace_ms / 3.0))
	_wait_ms = mini(_wait_ms, _ping_ms)


# `guests` is how many other players we are the host of.
func set_guests(guests: int) -> void:
	sender.outbox.pace.shares = maxi(guests, 1) if _has_host_rates else 1


# What carries State and unreliable events now, or empty.
func transport() -> String:
	return _address.transport(sender.uses_udp()) if online else ""


# Gives up the seat, after all that was sent.
func quit(exiting := false) -> void:
	if online:
		sender.outbox.is_held = false
		sender.repeat_state(0)
		_Farewell.new(_link, sender.outbox, exiting)
	stop()


func stop() -> void:
	_over = true
	_hang_up()


func _dial() -> void:
	_link = _address.dial()
	_link.traffic = _traffic
	_reader = _FrameReader.new()
	_silent_ms = 0
	_last_try = Time.get_ticks_msec() >= _give_up_at_ms
	_attempt += 1
	_hello.attempt = _attempt
	var resume := {"token": token, "received": _received} if token else {}
	_link.write(_Wire.session(_hello.merged(resume, true)))


# A game that asks for a short hold must also be quicker to ping, and to give a link up.
func _within_hold(ms: int, part: float) -> int:
	return mini(ms, floori(limits.hold_ms * part)) if "holdMs" in _hello else ms


# All that one step of the game sends shares a write.
func _flush_after_step() -> void:
	if not _flush_is_due:
		_flush_is_due = true
		_end_step.call_deferred()


func _end_step() -> void:
	_flush_is_due = false
	_flush()


func _flush() -> void:
	if _link:
		_link.flush()
	sender.flush_datagrams()


# Returns whether the link is still ours.
func _read(link: _Link) -> bool:
	if link.path:
		link.path.poll()
	var chunk := link.read()
	if not chunk.is_empty() and link == _link:
		_silent_ms = 0
		var frames := _reader.read(chunk)
		_traffic.bytes_received += chunk.size()
		_traffic.messages_received += frames.size()
		for frame: _Frame in frames:
			# As late as can be, so that they follow the events that were sent before them.
			if frame.kind in _Path.MARKED:
				_read_datagrams(link, false)
			if link == _link:
				_receive(frame, link.path and link.path.count_received(frame))
	_read_datagrams(link, true)
	return link == _link


func _read_datagrams(link: _Link, stream_was_read: bool) -> void:
	if link.path and link.path.has_arrivals():
		for frame: _Frame in link.path.take_frames(stream_was_read):
			_traffic.messages_received += frame.bundled.size() if frame.bundled else 1
			if link == _link:
				received.emit(frame)


func _receive(frame: _Frame, is_outdated: bool) -> void:
	if frame.kind == _Wire.Kind.SESSION and frame.type == "welcome":
		_welcome(frame.json)
	elif frame.kind == _Wire.Kind.SESSION and frame.type == "close":
		_closed(_Wire.error_from(frame.json))
	elif frame.kind == _Wire.Kind.ACK:
		_acknowledge(frame.peer)
	elif frame.kind == _Wire.Kind.PONG:
		var is_first := not clock.is_set()
		clock.add(frame)
		if is_first:
			opened.emit(_in_room)
	else:
		if frame.kind in COUNTED:
			_received = (_received + 1) & _Wire.U32
			_unacked_frames += 1
			_unacked_bytes += _Wire.HEADER_BYTES + frame.body.size()
			var is_due := _unacked_frames >= FEW_FRAMES and Time.get_ticks_msec() >= _may_ack_at_ms
			if is_due or _unacked_frames >= ACK_FRAMES or _unacked_bytes >= ACK_BYTES:
				_ack()
		if not is_outdated:
			received.emit(frame)
		if frame.kind == _Wire.Kind.SESSION and frame.type == "synced":
			sender.outbox.is_held = false


func _welcome(welcome: Dictionary) -> void:
	if _is_reloading() and not welcome.inRoom:
		# There is no seat to keep, and a resumed session would ignore this run's name.
		_Farewell.new(_link, sender.outbox, false)
		_start_afresh()
		return
	var resumed := not token.is_empty()
	token = welcome.token
	account = str(welcome.get("account", ""))
	_hello.erase("ticket")
	var has_gap := "skipTo" in welcome
	_received = welcome.get("skipTo", _received)
	if not resumed or has_gap:
		_in_room = welcome.inRoom
	for limit: String in welcome.limits:
		limits[limit.to_snake_case()] = type_convert(welcome.limits[limit], TYPE_INT)
	sender.outbox.pace.limits = limits
	sender.outbox.pace.is_exempt = welcome.get("operator", false)
	has_matches = welcome.get("matches", false)
	has_ticks = welcome.get("ticks", false)
	_has_host_rates = welcome.get("hostRates", false)
	if not _acknowledge(welcome.received):
		return
	if _path_kind in welcome:
		var carrier := _address.open_carrier(_link, welcome[_path_kind] as Dictionary)
		_link.path = _Path.new(carrier, _traffic)
	sender.outbox.rewind()
	# We may have been moved meanwhile, and what is queued is for the room that we knew.
	sender.outbox.is_held = has_gap or (resumed and welcome.inRoom)
	sender.link = _link
	_ping()
	sender.outbox.flush(_link)
	if resumed:
		reconnected.emit()
	if has_gap and not _over:
		skipped.emit(_in_room)


func _acknowledge(count: int) -> bool:
	if not sender.outbox.acknowledge(count):
		_end(RoomletError.new("bad_frame", "The relay acknowledged more than was sent."))
		return false
	if online:
		sender.outbox.flush(_link)
	return true


func _ack() -> void:
	_unacked_frames = 0
	_unacked_bytes = 0
	_may_ack_at_ms = Time.get_ticks_msec() + FEW_FRAMES_MS
	_link.write(_Wire.encode(_Wire.Kind.ACK, 0, 0, _received))


func _ping() -> void:
	if _unacked_frames > 0:
		_ack()
	_link.write(_Wire.encode(_Wire.Kind.PING, 0, 0, clock.stamp()))
	_wait_ms = _within_hold(_ping_ms, 0.25)


func _closed(error: RoomletError) -> void:
	if error.code in DROPS:
		_drop(error.code)
	elif _is_reloading() and error.code in BAD_TOKEN:
		_start_afresh()
	else:
		_end(error)


func _is_reloading() -> bool:
	return "token" in _hello and token.is_empty()


func _start_afresh() -> void:
	_hello.erase("token")
	_dial()


func _drop(reason: String) -> void:
	var was_online := online
	if token.is_empty():
		_end(
			RoomletError.new("connect_failed", "Could not connect to %s: %s." % [_address, reason])
		)
		return
	if was_online:
		_give_up_at_ms = Time.get_ticks_msec() + limits.hold_ms
		_retry_ms = FIRST_RETRY_MS
	elif _last_try:
		var message := "The connection was lost, and did not come back in time: %s." % reason
		_end(RoomletError.new("expired", message))
		return
	_hang_up()
	# Jitter keeps the players of one relay from all returning at the same instant.
	var jittered_ms := roundi(_retry_ms * _random.randf_range(0.5, 1.0))
	_wait_ms = mini(jittered_ms, _give_up_at_ms - Time.get_ticks_msec())
	_retry_ms = mini(_retry_ms * 2, LAST_RETRY_MS)
	if was_online:
		reconnecting.emit()


func _hang_up() -> void:
	_link = null
	sender.link = null


func _end(error: RoomletError) -> void:
	stop()
	ended.emit(error)
