extends RefCounted
# One node's updates: their bytes, and their playback by the rules of a RoomletSmoother. This runs
# for every node in every frame, so track_2d.gd and track_3d.gd do the arithmetic with exact types.
#
# An update is: u64 tag, f64 time in ms, u32 count of jumps, then 6 or 12 f32.
# The count's top three bits say which axes have a negative scale, which a transform does not tell.
# The first release takes a change in them for a jump.

signal view_changed(is_in_view: bool)

# How a node gets to an update. One that cannot turn into it slides: only its origin moves.
enum _Motion { NONE, JUMP, SLIDE, SMOOTH }

const HEAD_BYTES := 20
const JUMP_BITS := 29
const JUMP_MASK := (1 << JUMP_BITS) - 1
const FIRST_DELAY_MS := 100.0
# An older update is the last word of a node at rest, and says nothing about the link.
const MAX_LAG_MS := 1000.0
# The delay changes by this much in a second, so playback runs a tenth faster or slower meanwhile.
const DRIFT_MS := 100.0
# Four seconds at 60 Hz. Only a node that is paused gathers so many.
const MAX_WAITING := 256

# The player whose updates count.
var author := 0
# 0 means the default.
var snap_distance := 0.0
var _update_bytes := 0
var _lag_ms := 0.0
var _delay_ms := FIRST_DELAY_MS
# Updates are decoded only when playback reaches them.
var _waiting: Array[PackedByteArray] = []
var _newest_ms := -INF
# The span that is playing, between the last two updates that were decoded.
var _start_ms := -INF
var _end_ms := -INF
var _start_count := 0
var _end_count := 0
var _motion := _Motion.NONE
# Whether the span is smooth and not mirrored.
var _is_plain := false


func encode(tag: int, time_ms: float, jumps: int) -> PackedByteArray:
	var bytes := _numbers().to_byte_array()
	bytes.encode_s64(0, tag)
	bytes.encode_double(8, time_ms)
	bytes.encode_u32(16, _mirrored_axes() << JUMP_BITS | jumps & JUMP_MASK)
	return bytes


func add(bytes: PackedByteArray, owner: int, now_ms: float) -> void:
	if owner != author or bytes.size() != _update_bytes:
		return
	var time_ms := bytes.decode_double(8)
	var age_ms := now_ms - time_ms
	if age_ms < -MAX_LAG_MS or not is_finite(age_ms):
		return
	if age_ms < MAX_LAG_MS:
		# Quick to rise and slow to fall, so that it follows the later updates.
		_lag_ms += (age_ms - _lag_ms) * (0.3 if age_ms > _lag_ms else 0.05)
	if time_ms < _newest_ms:
		return
	var is_first := _newest_ms == -INF
	_newest_ms = time_ms
	_waiting.append(bytes)
	if _waiting.size() > MAX_WAITING:
		_waiting.remove_at(0)
	if is_first:
		view_changed.emit(true)


# Forgets the path, so that the node snaps when it is back in view.
func hide() -> void:
	_delay_ms = FIRST_DELAY_MS
	_waiting = []
	_newest_ms = -INF
	_end_ms = -INF
	_motion = _Motion.NONE
	_is_plain = false
	view_changed.emit(false)


# Moves the node to where it was before `now_ms`, by the link's lag and `margin_ms`.
func play(_now_ms: float, _margin_ms: float, _delta: float) -> void:
	pass


# The node's transform, after five numbers that leave space for the head.
func _numbers() -> PackedFloat32Array:
	return []


# A bit for each axis of the node that has a negative scale.
func _mirrored_axes() -> int:
	return 0


# Starts a span that ends at the transform in these numbers. With NONE it was not finite, and
# nothing has changed.
func _aim(_its_numbers: PackedFloat32Array) -> _Motion:
	return _Motion.NONE


# Decodes updates until the span ends after `time_ms`, or none is left.
func _advance(time_ms: float) -> void:
	while _end_ms <= time_ms and not _waiting.is_empty():
		var bytes := _waiting[0]
		_waiting.remove_at(0)
		var motion := _aim(bytes.to_float32_array())
		if motion == _Motion.NONE:
			continue
		_start_ms = _end_ms
		_end_ms = bytes.decode_double(8)
		_start_count = _end_count
		_end_count = bytes.decode_u32(16)
		if _motion == _Motion.NONE:
			# The first update has no span, and shows at once.
			_aim(bytes.to_float32_array())
			_start_count = _end_count
			motion = _Motion.JUMP
		# After a rest the move began just now, not when the last update was sent.
		if _end_ms - _start_ms > 2 * _delay_ms:
			_start_ms = _end_ms - _delay_ms
		_motion = _Motion.JUMP if (_start_count ^ _end_count) & JUMP_MASK else motion
		_is_plain = _motion == _Motion.SMOOTH and _start_count <= JUMP_MASK


# Plays any span, plain or not.
func _show(node: Node, from: Variant, to: Variant, time_ms: float) -> void:
	var transform: Variant = from if time_ms < _end_ms else to
	var mirrored := (_start_count if time_ms < _end_ms else _end_count) >> JUMP_BITS
	if _motion != _Motion.JUMP and time_ms > _start_ms and time_ms < _end_ms:
		var part := inverse_lerp(_start_ms, _end_ms, time_ms)
		if _motion == _Motion.SMOOTH:
			transform = lerp(from, to, part)
		else:
			transform.origin = from.origin.lerp(to.origin, part)
	if mirrored == 0:
		node.set(&"transform", transform)
		return
	# Given a mirrored transform, Godot would pick its own axis: scale.x = -1 would come out as
	# scale.y = -1 and a half turn.
	var signs: Variant = node.get(&"scale")
	for axis: int in 2 if node is Node2D else 3:
		signs[axis] = -1 if mirrored & 1 << axis else 1
	node.set(&"transform", transform.scaled_local(signs))
	node.set(&"scale", node.get(&"scale") * signs)
