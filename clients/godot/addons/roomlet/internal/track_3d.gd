extends "track.gd"
# The track of a Node3D.

const _Turning := preload("turning.gd")

const SNAP_METRES := 5.0

var _node: Node3D
var _from: Transform3D
var _to: Transform3D


func _init(node: Node3D) -> void:
	_node = node
	_update_bytes = HEAD_BYTES + 12 * 4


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
	var x := _node.basis.x
	var y := _node.basis.y
	var z := _node.basis.z
	var o := _node.position
	return [0, 0, 0, 0, 0, x.x, x.y, x.z, y.x, y.y, y.z, z.x, z.y, z.z, o.x, o.y, o.z]


func _mirrored_axes() -> int:
	var scale := _node.scale
	return int(scale.x < 0) | int(scale.y < 0) << 1 | int(scale.z < 0) << 2


func _aim(n: PackedFloat32Array) -> _Motion:
	var to := Transform3D(
		Vector3(n[5], n[6], n[7]),
		Vector3(n[8], n[9], n[10]),
		Vector3(n[11], n[12], n[13]),
		Vector3(n[14], n[15], n[16])
	)
	if not to.is_finite():
		return _Motion.NONE
	_from = _to
	_to = to
	if to.origin.distance_to(_from.origin) > (snap_distance if snap_distance > 0 else SNAP_METRES):
		return _Motion.JUMP
	return _Motion.SMOOTH if _Turning.is_possible_3d(_from.basis, to.basis) else _Motion.SLIDE
