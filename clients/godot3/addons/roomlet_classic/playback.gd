extends Reference
# One player's queue of Transforms, played back smoothly.
#
# Updates carry no time, and their arrival times are the very jitter to be hidden. So the queue is
# played at an even pace, chosen to reach its newest state one delay after that arrived. A steady
# stream runs one delay behind, a burst is spread out, and silence ends at the last real state.

# Two seconds of a 60 Hz stream, twice the longest delay.
const MAX_STATES := 120
# Beyond these scales 32-bit floats no longer give a clean rotation.
const MIN_SCALE := 1e-4
const MAX_SCALE := 1e6

var _states := []
# How far the playback is from `_states[0]` to `_states[1]`.
var _fraction := 0.0
var _time_left_s := 0.0
var _is_at_rest := true


func push(state: Transform, delay_s: float) -> void:
	if _states.size() == MAX_STATES:
		# The first two are on show, so losing either would be a jump.
		_states.remove(2)
	_states.append(state)
	_time_left_s = delay_s
	_is_at_rest = false


# Returns whether `current` has anything new.
func advance(elapsed_s: float) -> bool:
	if _is_at_rest:
		return false
	if elapsed_s >= _time_left_s or _states.size() == 1:
		_states = [_states.back()]
		_fraction = 0.0
		_is_at_rest = true
		return true
	_fraction += (_states.size() - 1 - _fraction) * elapsed_s / _time_left_s
	_time_left_s -= elapsed_s
	while _fraction >= 1.0:
		_states.pop_front()
		_fraction -= 1.0
	return true


func current() -> Transform:
	var from: Transform = _states[0]
	if _states.size() == 1:
		return from
	var to: Transform = _states[1]
	if _handedness(from.basis) * _handedness(to.basis) > 0:
		return from.interpolate_with(to, _fraction)
	return Transform(to.basis, from.origin.linear_interpolate(to.origin, _fraction))


# 1, or -1 if mirrored, or 0 if flat or sheared: `interpolate_with` prints errors for those.
static func _handedness(basis: Basis) -> float:
	var box_volume := 1.0
	for axis in [basis.x, basis.y, basis.z]:
		var length: float = axis.length()
		if length < MIN_SCALE or length > MAX_SCALE:
			return 0.0
		box_volume *= length
	var volume := basis.determinant()
	return sign(volume) if abs(volume) > 0.99 * box_volume else 0.0
