extends "track.gd"
# The track of a Node2D.

const _Turning := preload("turning.gd")

const SNAP_PIXELS := 300.0

var _node: Node2D
var _from: Transform2D
var _to: Transform2D


func _init(node: Node2D) -> void:
	_node = node
	_update_bytes = HEAD_BYTES + 6 * 4


func play(now_ms: float, margin_ms: float, delta: float) -> void:
	_delay_ms = move_toward(_delay_ms, _lag_ms + margin_ms, delta * DRIFT_MS)
	var time_ms := now_ms - _delay_ms
	if time_ms >= _end_ms and not _waiting.is_empty():
		_advance(time_ms)
	if _is_plain and time_ms > _start_ms and time_ms < _end_ms:
		_node.set_transform(_from.interpolate_with(_to, inverse_lerp(_start_ms, _end_ms, time_ms)))
	elif _motion != _Motion.NONE:
		_show(_node, _from, _to, time_ms)


func _numbers() -> PackedFloat32Array:
	var t := _node.transform
	return [0, 0, 0, 0, 0, t.x.x, t.x.y, t.y.x, t.y.y, t.origin.x, t.origin.y]


func _mirrored_axes() -> int:
	var scale := _node.scale
	return int(scale.x < 0) | int(scale.y < 0) << 1


func _aim(n: PackedFloat32Array) -> _Motion:
	var to := Transform2D(Vector2(n[5], n[6]), Vector2(n[7], n[8]), Vector2(n[9], n[10]))
	if not to.is_finite():
		return _Motion.NONE
	_from = _to
	_to = to
	if to.origin.distance_to(_from.origin) > (snap_distance if snap_distance > 0 else SNAP_PIXELS):
		return _Motion.JUMP
	return _Motion.SMOOTH if _Turning.is_possible_2d(_from, to) else _Motion.SLIDE
