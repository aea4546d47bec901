extends RefCounted
# What goes in datagrams: gathered until the game's step ends, and for State kept until it is
# repeated on the stream, since a datagram can be lost.

const _Path := preload("path.gd")
const _Periodic := preload("periodic.gd")
const _Traffic := preload("traffic.gd")
const _Wire := preload("wire.gd")

# Above the interval of a key that moves at 10 Hz, which then needs no repeats.
const QUIET_MS := 200

var _traffic: _Traffic
var _events: Array[PackedByteArray] = []
# These three are by Wire.state_id.
var _states: Dictionary[int, PackedByteArray] = {}
var _owed: Dictionary[int, PackedByteArray] = {}
var _written_at_ms: Dictionary[int, int] = {}


func _init(traffic: _Traffic) -> void:
	_traffic = traffic


static func can_carry(frame: PackedByteArray, path: _Path) -> bool:
	var is_state := frame[0] == _Wire.Kind.STATE
	# A world's saves must not be lost with a host that dies just after them. Private State, whose
	# ids are higher still, takes only the stream.
	var needs_stream := _Wire.state_id_of(frame) >= _Wire.state_id(1, _Wire.FIRST_RESERVED)
	return is_state and not needs_stream and frame.size() <= path.frames_bytes


func add_events(frames: Array[PackedByteArray]) -> void:
	_events.append_array(frames)


func add_state(frame: PackedByteArray) -> void:
	var id := _Wire.state_id_of(frame)
	if id in _states:
		_traffic.messages_dropped += 1
	_states[id] = frame
	_owed[id] = frame
	_written_at_ms[id] = Time.get_ticks_msec()


func is_writing(state_id: int) -> bool:
	return state_id in _owed


# The write of a key that the stream has yet to repeat, or an empty array.
func owed(state_id: int) -> PackedByteArray:
	return _owed.get(state_id, PackedByteArray())


# The stream has this frame, which may repeat or replace a write that is kept here.
func yield_to(frame: PackedByteArray) -> void:
	var state_id := _Wire.state_id_of(frame)
	if state_id not in _owed:
		return
	if _states.get(state_id, frame) != frame:
		_traffic.messages_dropped += 1
	_states.erase(state_id)
	_owed.erase(state_id)
	_written_at_ms.erase(state_id)


# The frames to repeat on the stream, which forgets them as it takes them.
func quiet_state(quiet_ms := QUIET_MS) -> Array[PackedByteArray]:
	var frames: Array[PackedByteArray] = []
	var until_ms := Time.get_ticks_msec() - quiet_ms
	for id: int in _owed:
		if _written_at_ms[id] <= until_ms:
			frames.append(_owed[id])
	return frames


func unsent_frames() -> int:
	return _events.size() + _states.size()


func take_events() -> Array[PackedByteArray]:
	var events := _events
	_events = []
	return events


func flush(path: _Path, is_periodic: bool) -> void:
	if _events.is_empty() and _states.is_empty():
		return
	_traffic.messages_sent += unsent_frames()
	var frames := PackedByteArray()
	for frame: PackedByteArray in take_events() + _states.values():
		if frames.size() + frame.size() > path.frames_bytes:
			_send(path, frames, is_periodic)
			frames = PackedByteArray()
		frames.append_array(frame)
	_states = {}
	_send(path, frames, is_periodic)


func _send(path: _Path, frames: PackedByteArray, is_periodic: bool) -> void:
	if is_periodic:
		_Periodic.mark(frames)
	path.send(frames)
