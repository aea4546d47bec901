extends RefCounted
# Decides which frame runs which tick. The ticks that no frame is near are skipped.
#
# `node bench/godot/ticks.js` measures how far from its moment a tick runs, by the client's own
# clock, over 200 ticks of a headless Godot. On two cores of an AMD EPYC, the median and the 95th
# percentile are 8.3 and 16.1 ms at 30 frames a second, 4.3 and 8.0 ms at 60, 1.7 and 3.3 ms at 144,
# and 0.02 and 0.04 ms uncapped, with an empty scene.

# A dedicated host allows for the relay's wait of 4 ms, and for the players' jitter.
const HOST_MARGIN_MS := 10.0
# How much the last frame counts in the guess at the next one's length.
const FRAME_WEIGHT := 0.2

# The latest tick. It only rises, even if a pong moves the moments.
var number := 0
var _period_ms: float
var _phase_ms: float
var _is_dedicated_host: bool
var _frame_ms := 0.0
var _last_frame_at_ms := NAN


func _init(rate: int, phase_us: int, is_dedicated_host: bool) -> void:
	_period_ms = 1000.0 / rate
	_phase_ms = phase_us / 1000.0
	_is_dedicated_host = is_dedicated_host


# Call it once in each frame. Returns whether `number` is a new tick, which this frame should run.
func advance(now_ms: float, one_way_ms: float) -> bool:
	var is_first := is_nan(_last_frame_at_ms)
	if not is_first:
		# A stall says little about the next frame, and must not bring a tick far forward.
		_frame_ms = lerpf(_frame_ms, minf(now_ms - _last_frame_at_ms, _period_ms), FRAME_WEIGHT)
	_last_frame_at_ms = now_ms
	var margin_ms := minf(HOST_MARGIN_MS, _period_ms / 2)
	var lead_ms := -one_way_ms - margin_ms if _is_dedicated_host else one_way_ms
	var latest := floori((now_ms + lead_ms + _frame_ms / 2 - _phase_ms) / _period_ms)
	if latest <= number and not is_first:
		return false
	number = latest
	return not is_first
