extends RefCounted
# The path for datagrams beside one link: whether it works, and which datagrams may be heeded.
# These rules are the same on every carrier.

const _Carrier := preload("carrier.gd")
const _Frame := preload("frame.gd")
const _FrameReader := preload("frame_reader.gd")
const _Traffic := preload("traffic.gd")
const _Wire := preload("wire.gd")

const PROBE_MS := 500
const TRUST_MS := 2000
const MARKED: Array[int] = [
	_Wire.Kind.CONTROL, _Wire.Kind.UNRELIABLE, _Wire.Kind.STATE, _Wire.Kind.DELETE
]


# A place in one direction of the stream, among the frames that a datagram must not pass.
class _Marks:
	var barriers := 0
	var states := 0

	func count(kind: int) -> void:
		if kind == _Wire.Kind.CONTROL or kind == _Wire.Kind.UNRELIABLE:
			barriers += 1
		elif kind == _Wire.Kind.STATE or kind == _Wire.Kind.DELETE:
			states += 1


# The most bytes of frames in one datagram.
var frames_bytes: int
var sent_marks := _Marks.new()
var _received_marks := _Marks.new()
var _carrier: _Carrier
var _traffic: _Traffic
# The counters of the last datagram each way, and of the last that the relay has had.
var _sent := 0
var _received := 0
var _confirmed := 0
var _trusted_until_ms := 0
var _probe_at_ms := 0
var _arrived: Array[PackedByteArray] = []
# For each key, the last of the stream's State frames that a datagram has passed.
var _overtaken: Dictionary[int, int] = {}


func _init(carrier: _Carrier, traffic: _Traffic) -> void:
	_carrier = carrier
	_traffic = traffic
	frames_bytes = carrier.frames_bytes


func works() -> bool:
	return Time.get_ticks_msec() < _trusted_until_ms


func send(frames: PackedByteArray) -> void:
	_sent += 1
	_traffic.bytes_sent += _Carrier.HEADER_BYTES + frames.size()
	var header := [_carrier.id, _sent, _received, sent_marks.barriers, sent_marks.states]
	_carrier.send(PackedInt32Array(header).to_byte_array() + frames)


func poll() -> void:
	if Time.get_ticks_msec() >= _probe_at_ms:
		_probe_at_ms = Time.get_ticks_msec() + PROBE_MS
		send(PackedByteArray())
	for datagram: PackedByteArray in _carrier.receive():
		# One with an id is our own, which somebody has sent back.
		if datagram.decode_u32(0) == 0:
			_arrived.append(datagram)
			_traffic.bytes_received += datagram.size()


func has_arrivals() -> bool:
	return not _arrived.is_empty()


# The frames that have arrived. Those ahead of the stream wait until it has been read.
func take_frames(stream_was_read: bool) -> Array[_Frame]:
	var frames: Array[_Frame] = []
	var taken := 0
	for datagram: PackedByteArray in _arrived:
		var barriers_ahead := _ahead(datagram.decode_u32(12), _received_marks.barriers)
		var states_ahead := _ahead(datagram.decode_u32(16), _received_marks.states)
		if (barriers_ahead > 0 or states_ahead > 0) and not stream_was_read:
			break
		taken += 1
		if _is_new(datagram) and barriers_ahead == 0 and states_ahead >= 0:
			var carried := _FrameReader.read_datagram(datagram, _Carrier.HEADER_BYTES)
			if states_ahead > 0:
				_note_overtaking(carried, _received_marks.states + states_ahead)
			frames.append_array(carried)
	if taken > 0:
		_arrived = _arrived.slice(taken)
	return frames


# Counts a frame of the stream. Returns whether it is State that a datagram has outdated.
func count_received(frame: _Frame) -> bool:
	_received_marks.count(frame.kind)
	if not frame.is_state() or frame.is_private():
		return false
	var last: int = _overtaken.get(_key_of(frame), 0)
	if last <= _received_marks.states:
		_overtaken.erase(_key_of(frame))
	return last >= _received_marks.states


func _note_overtaking(frames: Array[_Frame], states: int) -> void:
	for bundle: _Frame in frames:
		for frame: _Frame in bundle.unbundle():
			if frame.kind == _Wire.Kind.STATE:
				_overtaken[_key_of(frame)] = states


func _is_new(datagram: PackedByteArray) -> bool:
	if _ahead(datagram.decode_u32(4), _received) <= 0:
		return false
	_received = datagram.decode_u32(4)
	if _ahead(datagram.decode_u32(8), _confirmed) > 0:
		_confirmed = datagram.decode_u32(8)
		_trusted_until_ms = Time.get_ticks_msec() + TRUST_MS
	return true


func _key_of(frame: _Frame) -> int:
	return frame.peer << 16 | frame.channel


# The difference of two counts that wrap at 32 bits.
func _ahead(count: int, other: int) -> int:
	return ((count - other + (1 << 31)) & _Wire.U32) - (1 << 31)
