class_name RoomletSmoother
extends RefCounted
## Plays timed values back a little in the past, between those that have arrived.
##
## Send [method RoomletClient.now] with each value, [method push] them as they arrive, and
## [method sample] on each frame. Values are floats, vectors or transforms, all of one type.
## [RoomletTransform] does all this for a node. A transform that is mirrored, or turned right round,
## between two values flips at once, while its origin moves smoothly.

const _Turning := preload("internal/turning.gd")

# Four seconds at 60 Hz: more than any useful delay.
const _MAX_POINTS := 256

## How far in the past to play. It should cover the latency and two updates.
var delay_ms := 100.0
## A longer step is a jump, and is not smoothed.
var snap_distance := INF

var _times: Array[float] = []
var _values := []
var _jumps: Array[bool] = []


## Adds a value, unless it is older than the last or not finite. A [param jump] is not smoothed,
## however short.
func push(time_ms: float, value: Variant, jump := false) -> void:
	if value is int:
		value = float(value)
	if not is_finite(time_ms) or not (is_finite(value) if value is float else value.is_finite()):
		return
	if not _times.is_empty():
		if time_ms < _times[-1]:
			return
		jump = jump or _distance(_values[-1], value) > snap_distance
		# After a rest the move began just now, not when the last value was sent.
		if time_ms - _times[-1] > 2 * delay_ms:
			_append(time_ms - delay_ms, _values[-1], false)
	_append(time_ms, value, jump)


## The value to show, or [code]null[/code] before the first. It never runs past the newest.
func sample(now_ms: float) -> Variant:
	if _times.is_empty():
		return null
	var time_ms := now_ms - delay_ms
	var next := _times.bsearch(time_ms, false)
	if next == 0 or next == _times.size() or _jumps[next]:
		return _values[maxi(next - 1, 0)]
	var part := inverse_lerp(_times[next - 1], _times[next], time_ms)
	return _between(_values[next - 1], _values[next], part)


func _append(time_ms: float, value: Variant, jump: bool) -> void:
	_times.append(time_ms)
	_values.append(value)
	_jumps.append(jump)
	if _times.size() > _MAX_POINTS:
		_times.pop_front()
		_values.pop_front()
		_jumps.pop_front()


func _distance(from: Variant, to: Variant) -> float:
	if from is float:
		return absf(to - from)
	if from is Transform2D or from is Transform3D:
		return from.origin.distance_to(to.origin)
	return from.distance_to(to)


func _between(from: Variant, to: Variant, part: float) -> Variant:
	if (from is Transform2D or from is Transform3D) and not _can_turn(from, to):
		from.origin = from.origin.lerp(to.origin, part)
		return from
	return lerp(from, to, part)


func _can_turn(from: Variant, to: Variant) -> bool:
	if from is Transform2D:
		return _Turning.is_possible_2d(from, to)
	return _Turning.is_possible_3d(from.basis, to.basis)
