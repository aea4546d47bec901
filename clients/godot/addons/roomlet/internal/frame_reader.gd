extends RefCounted
# Cuts a stream into frames.

const _Frame := preload("frame.gd")
const _Json := preload("json.gd")
const _Wire := preload("wire.gd")

# Far above any frame of the relay's. A longer one means that this is some other server.
const MAX_BODY_BYTES := 1 << 20
# In a header's first four bytes: the kind, the mode, and the bits that all reserved keys have.
const BUNDLE_BITS := _Wire.FIRST_RESERVED << 16 | 0xFFFF

var broken := false
var _rest := PackedByteArray()


# A notice as if the relay had sent it.
static func notice(type: String, fields: Dictionary) -> _Frame:
	var frame := _Frame.new()
	frame.kind = _Wire.Kind.CONTROL
	frame.type = type
	frame.json = fields
	return frame


# The frames of a datagram, from `at` on. RoomletTransforms send many small ones, so these are
# bundled, and the layers above do their work once for each bundle.
static func read_datagram(bytes: PackedByteArray, at: int) -> Array[_Frame]:
	var frames: Array[_Frame] = []
	while _is_sound(bytes, at):
		var end := at + _Wire.HEADER_BYTES + bytes.decode_u32(at + 8)
		if end > bytes.size():
			break
		var frame := _decode(bytes, at, end)
		frames.append(frame)
		var is_reserved := frame.kind == _Wire.Kind.STATE and frame.channel >= _Wire.FIRST_RESERVED
		at = _bundle(frame, bytes, at) if is_reserved and frame.mode < _Wire.FOR_PLAYER else end
	return frames


func read(chunk: PackedByteArray) -> Array[_Frame]:
	var frames: Array[_Frame] = []
	var at := 0
	_rest.append_array(chunk)
	while _rest.size() - at >= _Wire.HEADER_BYTES:
		var end := at + _Wire.HEADER_BYTES + _rest.decode_u32(at + 8)
		broken = not _is_sound(_rest, at)
		if broken or end > _rest.size():
			break
		frames.append(_decode(_rest, at, end))
		at = end
	if at > 0:
		_rest = _rest.slice(at)
	return frames


# Whether a whole header that a relay might send starts at `at`.
static func _is_sound(bytes: PackedByteArray, at: int) -> bool:
	return (
		bytes.size() - at >= _Wire.HEADER_BYTES
		and bytes[at] >= _Wire.Kind.SESSION
		and bytes[at] <= _Wire.Kind.PONG
		and bytes.decode_u32(at + 8) <= MAX_BODY_BYTES
	)


static func _decode(bytes: PackedByteArray, at: int, end: int) -> _Frame:
	var frame := _Frame.new()
	var kind := bytes[at]
	frame.kind = kind
	frame.mode = bytes[at + 1]
	frame.channel = bytes.decode_u16(at + 2)
	frame.peer = bytes.decode_u32(at + 4)
	at += _Wire.HEADER_BYTES
	if kind == _Wire.Kind.STATE and frame.mode & _Wire.PLACED and end - at >= _Wire.POSITION_BYTES:
		frame.position = Vector2(bytes.decode_float(at), bytes.decode_float(at + 4))
		at += _Wire.POSITION_BYTES
	frame.body = bytes.slice(at, end)
	if kind <= _Wire.Kind.CONTROL:
		frame.json = _Json.decode(frame.body)
		frame.type = str(frame.json.get("type", ""))
	return frame


# Makes a bundle of `first`, which starts at `at`, and of the frames after it whose headers differ
# from its own in nothing but a reserved key. Returns where they end.
static func _bundle(first: _Frame, bytes: PackedByteArray, at: int) -> int:
	var head := bytes.decode_u32(at) & BUNDLE_BITS
	var peer_and_length := bytes.decode_s64(at + 4)
	var step := _Wire.HEADER_BYTES + bytes.decode_u32(at + 8)
	var value_at := step - first.body.size()
	var last_at := bytes.size() - step
	var values := {first.channel: first.body}
	at += step
	while at <= last_at and bytes.decode_s64(at + 4) == peer_and_length:
		var its_head := bytes.decode_u32(at)
		if its_head & BUNDLE_BITS != head:
			break
		values[its_head >> 16] = bytes.slice(at + value_at, at + step)
		at += step
	if first.position != null:
		var place_at := at - step + _Wire.HEADER_BYTES
		first.position = Vector2(bytes.decode_float(place_at), bytes.decode_float(place_at + 4))
	first.bundled = values
	return at
