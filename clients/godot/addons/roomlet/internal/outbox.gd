extends RefCounted
# Keeps counted frames until the relay acknowledges them.

const _Link := preload("link.gd")
const _Pace := preload("pace.gd")
const _Traffic := preload("traffic.gd")
const _Wire := preload("wire.gd")

# The most that may wait for the relay's Ack, sent or not.
const QUEUE_BYTES := 16 << 20
# The most in flight. The rest waits here, where newer State can still replace older.
const WINDOW_BYTES := 256 << 10
# State goes stale, so it waits sooner: at twice what the relay leaves unacknowledged.
const STATE_WINDOW_BYTES := 32 << 10
# The slot of a last move whose key has been written again.
const MOVE_SLOT := -1

var pace := _Pace.new()
# From a resume until we know which room the frames would reach.
var is_held := false
var _traffic: _Traffic
# In order, by slot. State's slot is its Wire.state_id, and any other frame has a negative one.
var _waiting: Dictionary[int, PackedByteArray] = {}
var _last_slot := MOVE_SLOT
# The slot that the player's last move was put in.
var _move_slot := MOVE_SLOT
var _sent: Array[PackedByteArray] = []
var _acked := 0
# How many writes of each State key are waiting or in flight.
var _writes: Dictionary[int, int] = {}
var _bytes := 0
var _sent_bytes := 0
var _sent_weight := 0
# Requests that nothing may follow until they are answered, and whether each has been sent.
var _gates: Dictionary[int, bool] = {}


func _init(traffic: _Traffic) -> void:
	_traffic = traffic


static func is_move(frame: PackedByteArray) -> bool:
	return frame[0] == _Wire.Kind.STATE and frame[1] == _Wire.PLACED


# Returns false if there is no space.
func add(frame: PackedByteArray) -> bool:
	var id := _Wire.state_id_of(frame)
	var replaced_bytes := _waiting[id].size() if id >= 0 and id in _waiting else 0
	if _bytes + frame.size() - replaced_bytes > QUEUE_BYTES:
		return false
	_count(frame, 1)
	var unless_replaced := _waiting.size() + 1
	_queue(frame)
	_traffic.messages_dropped += unless_replaced - _waiting.size()
	return true


func is_writing(state_id: int) -> bool:
	return state_id in _writes


func waiting_bytes() -> int:
	return _bytes - _sent_bytes


func has_waiting() -> bool:
	return not _waiting.is_empty() and not is_held and true not in _gates.values()


# Whether a large frame can go now, and still leave the way clear for small ones.
func has_spare() -> bool:
	var is_clear := _waiting.is_empty() and not has_gate()
	return is_clear and 2 * _sent_bytes < WINDOW_BYTES and pace.has_spare()


# For a teleport, since only its answer tells which room would get the frames after it.
func add_gate(request: int) -> void:
	_gates[request] = false


func remove_gate(request: int) -> void:
	_gates.erase(request)


func has_gate() -> bool:
	return is_held or not _gates.is_empty()


# What a drop has lost waits again, ahead of the rest.
func rewind() -> void:
	var frames := _sent + _waiting.values()
	_sent = []
	_waiting = {}
	_move_slot = MOVE_SLOT
	_sent_bytes = 0
	_sent_weight = 0
	for frame: PackedByteArray in frames:
		_queue(frame)
		_mark_gate(frame, false)


func unacknowledged_requests() -> Dictionary[int, bool]:
	var requests: Dictionary[int, bool] = {}
	for frame: PackedByteArray in _sent + _waiting.values():
		if frame[0] == _Wire.Kind.CONTROL:
			requests[frame.decode_u16(2)] = true
	return requests


# Removes the frames that have not been sent. State among them is never added again.
func take_waiting() -> Array[PackedByteArray]:
	var frames: Array[PackedByteArray] = _waiting.values()
	for slot: int in _waiting.keys():
		if slot >= MOVE_SLOT:
			_traffic.messages_dropped += 1
		_discard(slot)
	return frames


func flush(link: _Link, ignore_window := false) -> void:
	while has_waiting():
		var slot := _first_slot()
		var frame := _waiting[slot]
		var is_full := (
			_sent_bytes >= (WINDOW_BYTES if slot < 0 else STATE_WINDOW_BYTES)
			or pace.cost_ms(_sent_weight, _sent_bytes) >= _Pace.AHEAD_MS
		)
		if (is_full and not ignore_window) or not pace.spend(frame):
			return
		link.write(frame)
		_waiting.erase(slot)
		_sent.append(frame)
		_sent_bytes += frame.size()
		_sent_weight += _Pace.weight(frame)
		_mark_gate(frame, true)


# Returns false if the count covers more than was sent.
func acknowledge(count: int) -> bool:
	var covered := (count - _acked) & _Wire.U32
	if covered > _sent.size():
		return false
	for index: int in covered:
		_count(_sent[index], -1)
		_sent_bytes -= _sent[index].size()
		_sent_weight -= _Pace.weight(_sent[index])
	_sent = _sent.slice(covered)
	_acked = count
	return true


# A player's last move must arrive, whatever becomes of its key, and after all other moves.
func _queue(frame: PackedByteArray) -> void:
	var slot := _Wire.state_id_of(frame)
	if slot == _Wire.NOT_STATE:
		_last_slot -= 1
		slot = _last_slot
	elif is_move(frame):
		if slot != _move_slot:
			_discard(slot)
		_move_slot = slot
	elif slot == _move_slot:
		_move_slot = MOVE_SLOT
		if slot in _waiting:
			_discard(MOVE_SLOT)
			_waiting[MOVE_SLOT] = _waiting[slot]
			_waiting.erase(slot)
	if slot in _waiting:
		_count(_waiting[slot], -1)
	_waiting[slot] = frame


func _discard(slot: int) -> void:
	if slot in _waiting:
		_count(_waiting[slot], -1)
		_waiting.erase(slot)


# `change` is 1 for a frame that comes, and -1 for one that goes.
func _count(frame: PackedByteArray, change: int) -> void:
	_bytes += change * frame.size()
	var id := _Wire.state_id_of(frame)
	if id != _Wire.NOT_STATE:
		_writes[id] = _writes.get(id, 0) + change
		if _writes[id] == 0:
			_writes.erase(id)


func _mark_gate(frame: PackedByteArray, is_sent: bool) -> void:
	if frame[0] == _Wire.Kind.CONTROL and frame.decode_u16(2) in _gates:
		_gates[frame.decode_u16(2)] = is_sent


func _first_slot() -> int:
	for slot: int in _waiting:
		return slot
	return MOVE_SLOT
